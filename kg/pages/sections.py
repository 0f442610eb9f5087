"""The sections of a page: the extent and the text of each heading."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from kg.pages.anchors import collect_anchor_keys, get_heading_text, to_anchor_key
from kg.pages.records import Outline
from kg.pages.spans import Span

_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)]) ", re.MULTILINE)
_HTML_HEADING = re.compile(r"<h([1-6])", re.IGNORECASE)
_WIKILINK = re.compile(r"!?\[\[(?:[^\[\]|]*+\|)?([^\[\]]*+)\]\]")
_MARKDOWN_LINK = re.compile(r"!?\[((?:[^\[\]]|\[[^\[\]]*+\])*+)\]\((?:[^()]|\([^()]*+\))*+\)")


def get_heading_level(source: str) -> int:
    """Return the level, from 1 to 6, of the ATX, HTML or setext heading `source`."""
    if source.startswith("#"):
        return len(source) - len(source.lstrip("#"))
    if html_heading := _HTML_HEADING.match(source):
        return int(html_heading[1])
    return 1 if source.rstrip().endswith("=") else 2


def find_section_index(outline: Outline, offset: int) -> int:
    """Return the index in `outline` of the last heading at or before `offset`, or -1."""
    return bisect_right(outline.heading_offsets, offset) - 1


def get_section_title(outline: Outline, offset: int) -> str | None:
    """Return the text of the last heading of `outline` at or before `offset`, or None."""
    index = find_section_index(outline, offset)
    return _get_title(outline.headings[index]) if index >= 0 else None


@lru_cache(maxsize=256)  # Consecutive links are usually in the same section.
def _get_title(heading: str) -> str:
    if "[" in heading:
        heading = _WIKILINK.sub(r"\1", _MARKDOWN_LINK.sub(r"\1", heading))
    return get_heading_text(heading)


def find_anchor_span(text: str, outline: Outline, anchor: str) -> Span | None:
    """Return the span in `text` of the section or block that `anchor` names, or None.

    A section runs from the end of its heading to the next heading of its level or higher.
    """
    if anchor.startswith("^"):
        block_id = re.search(rf"{re.escape(anchor)}[ \t|]*$", text, re.MULTILINE)
        return _find_block_span(text, *block_id.span()) if block_id else None
    last_part = anchor.rpartition("#")[2]
    index = next(
        (
            index
            for index, heading in enumerate(outline.headings)
            if to_anchor_key(unquote(last_part)) in collect_anchor_keys(Outline([heading]))
        ),
        None,
    )
    if index is None:
        return None
    level = get_heading_level(outline.headings[index])
    later_headings = zip(outline.headings, outline.heading_offsets, strict=True)
    ends = (
        offset
        for heading, offset in islice(later_headings, index + 1, None)
        if get_heading_level(heading) <= level
    )
    return outline.heading_offsets[index] + len(outline.headings[index]), next(ends, len(text))


def _find_block_span(text: str, id_start: int, id_end: int) -> Span:
    """Return the span of the paragraph or list item that ends with the block id at `id_start`."""
    paragraph_start = text.rfind("\n\n", 0, len(text[:id_start].rstrip())) + 1
    items = _LIST_ITEM.finditer(text, paragraph_start, id_start)
    return max((item.start() for item in items), default=paragraph_start), id_end
