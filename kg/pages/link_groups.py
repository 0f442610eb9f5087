"""Groups of links that begin a line, a list item or a table row, and the labels before them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from kg.pages.records import Link

_MAX_PREFIX_CHARACTERS = 100
_LIST_MARKER = r"(?:[-*+•]|\d{1,9}[.)])[ \t]"
_LINE_START = re.compile(
    rf"[ \t>]*(?:(?P<item>(?:{_LIST_MARKER}[ \t]*)+(?:\[[ xX]\] )?)|(?P<row>\|))?"
)
# Emphasis, emoji, arrows and a reference number such as `[1]`.
_DECORATION = re.compile(r"(?:[^\w(（#]|_|\d+\]|<(?:b|i|em|strong|li|p)>)*")
_LABEL = re.compile(r"([^:：|]*\w[^:：|]*?)[*_` ]*([:：|]|[—–→]|->|\s-)?[*_` \t]*")
_PLAIN_WORDS = re.compile(r"(?:[-*+] )?([A-Za-z]++) [^:：|]*+(?<=[a-z] )")
_PUNCTUATION = r"[,;，；、·•/&+|]"
_CONJUNCTION = r"(?:and|or|und|et|y|e|и|và|和|与|及|と)"
_REMARK = r"(?:[ *_]*+[(（][^()（）\n]{0,200}+[)）])?"
_SEPARATOR = re.compile(
    rf"{_REMARK}[ \t*_]*+(?:{_PUNCTUATION}[ \t]*+(?:\n[ \t>]*+)?)?+(?:{_CONJUNCTION}\s?)?[ \t*_]*+"
)
_LINE_BREAK = re.compile(r"[ \t*_\\]*+\n[ \t>]*+[*_]*+")
_LINE_END = re.compile(rf"{_REMARK}(?:[ \t*_.。\\]|{_PUNCTUATION})*+(?:\n|\Z)")
_DESCRIPTION_START = re.compile(r"[ \t*_]*+(?:[—–:：(（]|--? )")
_PROSE_LINE = re.compile(r"[ \t>]*+(?!\d{1,9}[.)] )\w")
# It starts with a literal, which lets `re` skip to the line ends.
_BEFORE_LIST = re.compile(rf"\n(?<=[:：*_ \t]\n)(?:[ \t>]*\n)?(?=[ \t>]*{_LIST_MARKER})")
_LIST_LABEL_END = re.compile(r"[:：*][*_ \t]{0,4}$")
_LINE = re.compile(rf"^([ \t>]*+)({_LIST_MARKER})?(.+)", re.MULTILINE)

Container = Literal["item", "row", "paragraph"]


class LinePrefix(NamedTuple):
    """The text of a line before its first link."""

    container: Container
    label: str | None
    is_delimited: bool  # A colon, a dash or emphasis ends the label.


class LinkGroup(NamedTuple):
    """Consecutive links with only separators between them."""

    links: Sequence[Link]
    prefix: LinePrefix
    line_offset: int


_PROSE_PREFIX = LinePrefix("paragraph", "", False)


def find_link_groups(
    text: str, links: Sequence[Link], can_begin_label: Callable[[str], bool] = bool
) -> Iterator[LinkGroup]:
    """Yield each group of `links` that begins a line of `text`, or follows its label.

    Plain words before a link are skipped as prose if the first fails `can_begin_label`.
    """
    index = 0
    previous_end = -1
    link_count = len(links)
    while index < link_count:
        link = links[index]
        start = index
        index += 1
        offset = link.offset
        search_start = offset - _MAX_PREFIX_CHARACTERS if offset > _MAX_PREFIX_CHARACTERS else 0
        line_offset = text.rfind("\n", search_start, offset) + 1
        is_first = line_offset > previous_end and (line_offset or not search_start)
        previous_end = link.end
        if not is_first:
            continue
        words = _PLAIN_WORDS.fullmatch(text, line_offset, offset)
        is_prose = words and not can_begin_label(words[1])
        if prefix := _PROSE_PREFIX if is_prose else _parse_line_prefix(text[line_offset:offset]):
            while index < link_count and _is_separator(text, previous_end, links[index], prefix):
                previous_end = links[index].end
                index += 1
            if not is_prose:
                yield LinkGroup(links[start:index], prefix, line_offset)


@lru_cache(maxsize=4096)
def _parse_line_prefix(text: str) -> LinePrefix | None:
    """Parse `text`, which precedes a line's first link. Return None if it cannot be a label."""
    line_start = _LINE_START.match(text)
    assert line_start
    container: Container = (
        "item" if line_start["item"] else "row" if line_start["row"] else "paragraph"
    )
    rest = text[line_start.end() :]
    if rest.startswith(("#", "[^", "~~")):  # A heading, a footnote, or deleted text.
        return None
    if _DECORATION.fullmatch(rest):
        return LinePrefix(container, None, False)
    label = _LABEL.fullmatch(rest)
    if label is None:
        return None
    is_emphasized = rest[0] in "*_`" and rest.rstrip()[-1] in "*_`"
    return LinePrefix(container, label[1], bool(label[2]) or is_emphasized)


def _is_separator(text: str, start: int, link: Link, prefix: LinePrefix) -> bool:
    """Return whether only a separator is between `start` and `link`, in a line with `prefix`."""
    if _SEPARATOR.fullmatch(text, start, link.offset):
        return prefix.container != "row" or text.find("|", start, link.offset) < 0
    is_bare_paragraph = prefix.container == "paragraph" and prefix.label is None
    return is_bare_paragraph and bool(_LINE_BREAK.fullmatch(text, start, link.offset))


def is_followed_by_prose(text: str, group: LinkGroup) -> bool:
    """Return whether the last link of `group` is followed by the rest of a sentence in `text`."""
    end = group.links[-1].end
    if line_end := _LINE_END.match(text, end):
        is_paragraph = group.prefix.container == "paragraph" and group.prefix.label is None
        return is_paragraph and bool(_PROSE_LINE.match(text, line_end.end()))
    return not _DESCRIPTION_START.match(text, end)


def is_preceded_by_prose(text: str, group: LinkGroup) -> bool:
    """Return whether `group` continues a sentence from the previous line of `text`."""
    if group.prefix.container != "paragraph" or not group.line_offset:
        return False
    line_end = group.line_offset - 1
    line = text[text.rfind("\n", 0, line_end) + 1 : line_end].strip(" \t>")
    return line[-1:] not in ".。:：]*=-" and not line.startswith(("#", "[", "<"))


def find_labelled_lists(text: str, start: int) -> Iterator[tuple[str, int]]:
    """Yield the label and offset of each short line after `start` that introduces a list."""
    for match in _BEFORE_LIST.finditer(text, start):
        line_end = match.start()
        line_offset = text.rfind("\n", 0, line_end) + 1
        is_short = line_end - line_offset <= _MAX_PREFIX_CHARACTERS
        if is_short and _LIST_LABEL_END.search(text, max(start, line_offset), line_end):
            prefix = _parse_line_prefix(text[line_offset:line_end])
            if prefix and prefix.label and prefix.is_delimited:
                yield prefix.label, line_offset


def find_list_end(text: str, label_offset: int) -> int:
    """Return the end of the list in `text` that the line at `label_offset` introduces."""
    lines = _LINE.finditer(text, label_offset)
    label_indent, label_marker, _ = next(lines).groups()
    for line in lines:
        if len(line[1]) <= len(label_indent) and (label_marker or not line[2]):
            return line.start()
    return len(text)


def find_text_items(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the span of the first line's text of each unindented list item in `start:end`."""
    for line in _LINE.finditer(text, start, end):
        if line[3].startswith(("```", "~~~", "<!--", "%%")):
            return
        if line[2] and not line[1]:
            yield line.span(3)
