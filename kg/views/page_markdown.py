"""Conversion of a page's body to the standard Markdown that the explorer renders."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from kg.pages.link_checker import get_link_target
from kg.pages.markdown import MarkdownScanner
from kg.pages.records import Link
from kg.pages.spans import is_in_spans, merge_spans
from kg.pages.syntax.admonitions import LIST_ITEM_MARKER, find_admonition_headers
from kg.pages.syntax.html import Element
from kg.utils.text import escape_markdown

WIKILINK_SCHEME = "wikilink:"
_CODE_OR_COMMENT = re.compile(r"((`{3,}|~{3,}).*?\2|`[^`\n]*`)|%%.*?%%|<!--.*?-->", re.DOTALL)
_URL_CHARACTERS = "/:?#@!&=+,;%"


class _Replacement(NamedTuple):
    start: int
    end: int
    text: str


def convert_to_standard_markdown(scanner: MarkdownScanner, label_first: bool) -> str:
    """Return the body that `scanner` parsed, without comments and with only Markdown links."""
    text = scanner.text
    replacements = [
        *(_Replacement(*span, "") for span in scanner.script_spans),
        *_convert_admonitions(scanner),
        *_convert_html(scanner),
        *_convert_shortcodes(scanner),
        *(
            _convert_wikilink(text, link, label_first)
            for link in scanner.links
            if link.kind == "wiki"
        ),
    ]
    pieces = []
    offset = scanner.start
    for replacement in sorted(replacements):
        if replacement.start >= offset:
            preceding_text = text[offset : replacement.start]
            if preceding_text.endswith("!") and replacement.text.startswith("["):
                preceding_text = preceding_text[:-1] + "&#33;"  # `![` would start an image.
            pieces += [preceding_text, replacement.text]
            offset = replacement.end
    return _CODE_OR_COMMENT.sub(lambda match: match[1] or "", "".join([*pieces, text[offset:]]))


def _convert_wikilink(text: str, link: Link, label_first: bool) -> _Replacement:
    target = get_link_target(link, label_first)
    label = (link.target if label_first else link.label) or target
    prefix = "!" if text[link.offset] == "!" else ""
    suffix = ""
    if link.syntax == "citation":
        source = text[link.offset : link.end]
        label = source.removeprefix("^[").removesuffix("]")
        prefix = "\\[" if source.startswith("^[") else ""
        suffix = "\\]" if source.endswith("]") else ""
    markup = f"{prefix}[{escape_markdown(label)}]({WIKILINK_SCHEME}{quote(target)}){suffix}"
    return _Replacement(link.offset, link.end, markup)


def _convert_admonitions(scanner: MarkdownScanner) -> Iterator[_Replacement]:
    """Convert each admonition to a list item that starts with its kind and title."""
    code_spans = merge_spans(scanner.code_spans)
    for header in find_admonition_headers(scanner.text):
        start = header.start("header")
        if start >= scanner.start and not is_in_spans(code_spans, start):
            label = f"**{header['kind'].capitalize()}:** " if header["kind"] else ""
            title_start, title_end = header.span("title") if header["title"] else [header.end()] * 2
            yield _Replacement(start, title_start, LIST_ITEM_MARKER + label)
            yield _Replacement(title_end, header.end(), "")


def _convert_html(scanner: MarkdownScanner) -> Iterator[_Replacement]:
    """Convert the HTML elements that are links or headings. Other tags remain, to be escaped."""
    targets = {link.offset: link.target for link in scanner.links if link.syntax == "html"}
    shortcodes = scanner.shortcodes.list_unused_links() if scanner.shortcodes else []
    pending_shortcodes = shortcodes[::-1]
    for element in scanner.elements:
        start, end = element.opening_tag
        while pending_shortcodes and pending_shortcodes[-1].offset < end:
            if (shortcode := pending_shortcodes.pop()).offset > start:
                targets[start] = shortcode.target
        if element.is_heading and element.closing_tag:
            yield from _convert_heading(scanner.text, element, element.closing_tag)
        elif start in targets:
            yield from _convert_element(scanner.text, element, targets[start])


def _convert_heading(
    text: str, element: Element, closing_tag: tuple[int, int]
) -> Iterator[_Replacement]:
    start, end = element.opening_tag
    content = text[end : closing_tag[0]]
    content_start = closing_tag[0] - len(content.lstrip())
    yield _Replacement(start, content_start, f"\n{'#' * int(element.name[1])} ")
    yield _Replacement(*closing_tag, "\n")


def _convert_element(text: str, element: Element, target: str) -> Iterator[_Replacement]:
    destination = _encode_destination(target)
    closing_tag = element.closing_tag
    content = text[element.opening_tag[1] : closing_tag[0]] if closing_tag else ""
    if closing_tag and content.strip() and "\n\n" not in content:
        yield _Replacement(*element.opening_tag, "[")
        yield _Replacement(*closing_tag, f"]({destination})")
        return
    prefix = "!" if element.name == "img" else ""
    yield _Replacement(*element.opening_tag, f"{prefix}[{escape_markdown(target)}]({destination})")
    if closing_tag:
        yield _Replacement(*closing_tag, "")


def _convert_shortcodes(scanner: MarkdownScanner) -> Iterator[_Replacement]:
    """Convert each shortcode to a destination if it is in the position of one, else to a link."""
    code_spans = merge_spans(scanner.code_spans)
    for link in scanner.shortcodes.links if scanner.shortcodes else ():
        if not is_in_spans(code_spans, link.offset):
            markup = _encode_destination(link.target)
            prefix = scanner.text[max(0, link.offset - 16) : link.offset].rstrip()
            if not prefix.endswith(("](", "]:")):
                markup = f"[{escape_markdown(link.target)}]({markup})"
            yield _Replacement(link.offset, link.end, markup)


def _encode_destination(target: str) -> str:
    return quote(target, safe=_URL_CHARACTERS).replace("&", "&amp;")
