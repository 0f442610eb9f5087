"""The lines in which two versions of a page differ, the most significant first."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from kg.freshness.page_version import PageVersion
from kg.freshness.statements import (
    ADDITION_WEIGHT,
    CORRECTION_WEIGHT,
    DETAIL_WEIGHT,
    REPLACEMENT_WEIGHT,
    get_edit_weight,
    list_words,
)
from kg.pages.spans import Span, is_in_spans
from kg.utils.text import count_common_prefix

_MAX_EDITS = 3
_MAX_LINE_CHARACTERS = 160
_CONTEXT_CHARACTERS = 50
_MAX_CANDIDATE_LINES = 200
_MIN_SIMILARITY = 0.3
_MAX_TARGETED_EDITS = 4
_MIN_RETAINED_SHARE = 0.7
_LINE = re.compile(r"\S.*")
_HEADING_OR_DRAWING = re.compile(r"#{1,6} |```|~~~|!\[|.*[\u2500-\u25ff]")
_ARROW = re.compile(r"--+>|==>|->>|[-+]{4}|[←-↓]")
_FIELD = re.compile(r"[\w-]+: +(?!\W?\d{4}-\d\d-\d\d)[^\[\s].*")  # Neither a list nor a date.

Excerpt = tuple[PageVersion, Span | None]  # A page, and its section or None for all of it.


class ChangeSummary(NamedTuple):
    weight: float  # Of the most significant edit. It is 0 if no statement changed.
    lines: str  # The most significant edits, with `-` and `+`.


class _Line(NamedTuple):
    text: str
    kind: Literal["prose", "data", "layout"]  # Data is code or a frontmatter field.


class _Edit(NamedTuple):
    weight: float
    old: str  # Empty for an addition.
    new: str  # Empty for a removal.


def summarize_change(old: Excerpt, new: Excerpt) -> ChangeSummary:
    """Return the summary of the change from `old` to `new`."""
    edits = list(_iter_edits(_list_content_lines(*old), _list_content_lines(*new)))
    if sum(edit.weight == REPLACEMENT_WEIGHT for edit in edits) > _MAX_TARGETED_EDITS:
        edits = list(map(_discount_rewording, edits))
    edits.sort(key=lambda edit: -edit.weight)
    if not edits:
        return ChangeSummary(0, "Only the order or the indentation of lines changed.")
    weight = edits[0].weight
    shown = [edit for edit in edits[:_MAX_EDITS] if edit.weight or not weight]
    lines = [
        f"{sign} {_shorten_line(line, other_line)}"
        for edit in shown
        for sign, line, other_line in (("-", edit.old, edit.new), ("+", edit.new, edit.old))
        if line
    ]
    if omitted_count := sum(bool(edit.old) + bool(edit.new) for edit in edits[len(shown) :]):
        lines.append(f"... and {omitted_count:,} more")
    return ChangeSummary(weight, "\n".join(lines))


def _discount_rewording(edit: _Edit) -> _Edit:
    """Return `edit` as part of a copy edit or translation, which replaces words but few facts."""
    return edit._replace(weight=DETAIL_WEIGHT) if edit.weight == REPLACEMENT_WEIGHT else edit


def _list_content_lines(version: PageVersion, section: Span | None) -> list[_Line]:
    bookkeeping = version.find_bookkeeping_spans()
    page = version.page
    code_spans = list(page.code_spans)
    lines = []
    for match in _LINE.finditer(page.text, *(section or (0, len(page.text)))):
        text = match[0].rstrip()
        start = match.end() - len(match[0].lstrip("*_>- "))
        if not text.strip("-+ ") or is_in_spans(bookkeeping, start):
            continue
        if start < page.body_offset:
            lines.append(_Line(text, "data" if _FIELD.fullmatch(text) else "layout"))
        elif _HEADING_OR_DRAWING.match(text):
            lines.append(_Line(text, "layout"))
        elif not text.startswith("`") and is_in_spans(code_spans, start):
            lines.append(_Line(text, "layout" if _ARROW.search(text) else "data"))
        else:
            lines.append(_Line(text, "prose"))
    return lines


def _iter_edits(old_lines: list[_Line], new_lines: list[_Line]) -> Iterator[_Edit]:
    """Yield the edits from `old_lines` to `new_lines`, without lines that were only rewrapped."""
    removed = _subtract_lines(old_lines, new_lines)
    added = _subtract_lines(new_lines, old_lines)
    old_text = _join_words(removed)
    new_text = _join_words(added)
    new_words = set(new_text.split())
    for old, new in _pair_lines(removed, added):
        is_kept = old is None or _join_words([old]) in new_text
        is_known = new is None or _join_words([new]) in old_text
        if not (is_kept and is_known):
            edit = _weigh_edit(old, new)
            old_words = set(list_words(edit.old))
            min_share = 1 if new else _MIN_RETAINED_SHARE
            is_moved = len(old_words & new_words) >= min_share * len(old_words)
            yield _discount_rewording(edit) if is_moved else edit
        elif old and new and list_words(old.text) == list_words(new.text):
            yield _Edit(0, old.text, new.text)


def _subtract_lines(lines: list[_Line], other_lines: list[_Line]) -> list[_Line]:
    others = {line.text for line in other_lines}
    return [line for line in lines if line.text not in others]


def _join_words(lines: list[_Line]) -> str:
    return f" {' '.join(word for line in lines for word in list_words(line.text))} "


def _pair_lines(
    removed: list[_Line], added: list[_Line]
) -> Iterator[tuple[_Line | None, _Line | None]]:
    """Yield each of `removed` with the most similar of `added` or None, then the other `added`."""
    candidates = {line: set(list_words(line.text)) for line in added[:_MAX_CANDIDATE_LINES]}
    paired = set()
    for index, old in enumerate(removed):
        words = set(list_words(old.text))
        similarities = {
            line: len(words & other_words) / (len(words | other_words) or 1)
            for line, other_words in (candidates.items() if index < _MAX_CANDIDATE_LINES else ())
        }
        new = max(similarities, key=similarities.__getitem__, default=None)
        if new and (similarities[new] >= _MIN_SIMILARITY or len(removed) == len(added) == 1):
            del candidates[new]
            paired.add(new)
            yield old, new
        else:
            yield old, None
    yield from ((None, new) for new in added if new not in paired)


def _weigh_edit(old: _Line | None, new: _Line | None) -> _Edit:
    old_text = old.text if old else ""
    new_text = new.text if new else ""
    kinds = {line.kind for line in (old, new) if line}
    if "prose" in kinds:
        return _Edit(get_edit_weight(old_text, new_text), old_text, new_text)
    if kinds == {"data"} and old and new:  # Only a replaced value counts.
        weights = {CORRECTION_WEIGHT: REPLACEMENT_WEIGHT, REPLACEMENT_WEIGHT: ADDITION_WEIGHT}
        return _Edit(weights.get(get_edit_weight(old_text, new_text), 0), old_text, new_text)
    return _Edit(0, old_text, new_text)


def _shorten_line(line: str, other_line: str) -> str:
    """Shorten `line` to the part where it departs from `other_line`."""
    if len(line) <= _MAX_LINE_CHARACTERS:
        return line
    start = max(0, count_common_prefix(line, other_line) - _CONTEXT_CHARACTERS)
    end = start + _MAX_LINE_CHARACTERS
    return f"{'...' if start else ''}{line[start:end]}{'...' if end < len(line) else ''}"
