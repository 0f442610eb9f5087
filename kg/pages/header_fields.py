"""Fields written as bold labels before a page's first section: `**Last updated**: 2026-04-23`."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

from kg.pages.records import FrontmatterEntry, Link, Outline, Scalar
from kg.pages.values import make_bare_link

_MAX_HEADER_CHARACTERS = 8192
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)|<!--|%%", re.MULTILINE)
_LABEL = r"(?:\*\*|__)([^*_:：\n\[\]][^*:：\n\[\]]{0,39}?)(?:[:：] ?(?:\*\*|__)|(?:\*\*|__) ?[:：])"
_FIELD_LINE = re.compile(rf"^(?:> ?)?(?:[-*+] )?(?={_LABEL}).*", re.MULTILINE)
# Several fields can share a line, with `|` or `·` between them.
_FIELD_START = re.compile(rf"(?:^(?:> ?)?(?:[-*+] )?|[|·•] +){_LABEL}[ \t]*", re.MULTILINE)
_CODE_SPAN = re.compile(r"`([^`]+)`")


def parse_header_fields(
    text: str, start: int, links: Sequence[Link], outline: Outline
) -> list[FrontmatterEntry]:
    """Return the bold-labelled fields of the body that begins at `start` in `text`.

    A value that contains one of `links` is left out, because its label types the link.
    """
    end = min(_find_first_section(text, start, outline), start + _MAX_HEADER_CHARACTERS)
    if text.find("**", start, end) < 0 and text.find("__", start, end) < 0:
        return []
    lines = list(_FIELD_LINE.finditer(text, start, end))
    hidden_ranges = _find_hidden_ranges(text, start, end) if lines else []
    entries = []
    for line in lines:
        if any(line.start() in hidden_range for hidden_range in hidden_ranges):
            continue
        labels = list(_FIELD_START.finditer(text, *line.span()))
        value_ends = [*(label.start() for label in labels[1:]), line.end()]
        for label, value_end in zip(labels, value_ends, strict=False):
            if not has_link_between(links, label.end(), value_end):
                value = parse_body_value(text, label.end(), value_end)
                if value.text:
                    entries.append(FrontmatterEntry(label[1].strip(), label.start(1), [value]))
    return entries


def _find_first_section(text: str, start: int, outline: Outline) -> int:
    """Return the offset of the first heading that is not the page's title, or the text's length."""
    for index, (heading, offset) in enumerate(
        zip(outline.headings, outline.heading_offsets, strict=True)
    ):
        is_first_text = index == 0 and not text[start:offset].strip()
        if index or not (heading.startswith("# ") or (is_first_text and heading[0] != "#")):
            return offset
    return len(text)


def _find_hidden_ranges(text: str, start: int, end: int) -> list[range]:
    """Return the ranges of code fences and comments between `start` and `end`."""
    ranges = []
    while opener := _FENCE.search(text, start, end):
        closer = opener[0].lstrip(" \t>").replace("<!--", "-->")
        closer_offset = text.find(closer, opener.end(), end)
        start = end if closer_offset < 0 else closer_offset + len(closer)
        ranges.append(range(opener.start(), start))
    return ranges


def has_link_between(links: Sequence[Link], start: int, end: int) -> bool:
    """Return whether one of the sorted `links` begins between `start` and `end`."""
    index = bisect_left(links, start, key=attrgetter("offset"))
    return index < len(links) and links[index].offset < end


def parse_body_value(text: str, start: int, end: int) -> Scalar:
    """Return the value between `start` and `end`. Its code spans are its bare links."""
    code_spans = _CODE_SPAN.finditer(text, start, end)
    links = tuple(make_bare_link(span[1], span.start(1)) for span in code_spans)
    written = text[start:end]
    value = written.replace("`", "").replace("**", "").strip(" \t\\*_")
    return Scalar(value, start + max(0, written.find(value)), links=links)
