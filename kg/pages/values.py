"""Frontmatter values, and the links in them."""

import re

from kg.pages.markdown import URL_PATTERN, MarkdownScanner
from kg.pages.records import Link, Scalar

_SINGLE_WIKILINK = re.compile(r"\[\[([^\[\]|:\\\n`$<%]+)\]\]")
_BETWEEN_LINKS = re.compile(r"[\s,;，、\[\]\"']*")
_MAX_SEARCH_CHARACTERS = 4096


def parse_scalar(text: str, offset: int, quoted: bool, source: str) -> Scalar:
    """Parse the links in the value `text`, which starts at `offset` in the page text `source`."""
    if "[" not in text:
        return Scalar(text, offset, quoted)
    if (single_link := _SINGLE_WIKILINK.fullmatch(text)) and (target := single_link[1].strip()):
        start = _find_link_offset(source, text, offset)
        return Scalar(text, offset, quoted, (Link("wiki", target, start, start + len(text)),), True)
    links = []
    only_links = True
    previous_end = 0
    cursor = offset
    for link in MarkdownScanner(text, 0).links:
        if link.syntax:  # These syntaxes apply only to the body.
            continue
        only_links = only_links and bool(_BETWEEN_LINKS.fullmatch(text, previous_end, link.offset))
        cursor = _find_link_offset(source, text[link.offset : link.end], cursor)
        links.append(link._replace(offset=cursor, end=cursor + link.end - link.offset))
        previous_end = link.end
        cursor += 1
    only_links = only_links and bool(links and _BETWEEN_LINKS.fullmatch(text, previous_end))
    return Scalar(text, offset, quoted, tuple(links), only_links)


def _find_link_offset(source: str, markup: str, start: int) -> int:
    """Return the offset of `markup` in `source`, or `start` if YAML folded or unescaped it."""
    offset = source.find(markup, start, start + len(markup) + _MAX_SEARCH_CHARACTERS)
    return start if offset < 0 else offset


def make_bare_link(text: str, offset: int) -> Link:
    """Return a link for `text`, a value at `offset` that has no link markup."""
    return Link("url" if URL_PATTERN.match(text) else "bare", text, offset, offset + len(text))
