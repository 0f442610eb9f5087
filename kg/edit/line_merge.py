"""A three-way merge of texts, by line."""

import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple


class _Hunk(NamedTuple):
    start: int
    end: int
    text: str


def merge_lines(base: str, ours: str, theirs: str) -> str | None:
    """Return `base` with the changes of both versions, or None if they change the same line."""
    lines = split_lines(base)
    hunks = sorted({*_find_hunks(lines, ours), *_find_hunks(lines, theirs)})
    for first, second in pairwise(hunks):
        if second.start < first.end or first.start == second.end:
            return None
    pieces = []
    position = 0
    for hunk in hunks:
        pieces += [*lines[position : hunk.start], hunk.text]
        position = hunk.end
    return "".join([*pieces, *lines[position:]])


def split_lines(text: str) -> list[str]:
    """Split `text` after each LF, keeping the line endings."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _find_hunks(base_lines: list[str], text: str) -> list[_Hunk]:
    lines = split_lines(text)
    opcodes = SequenceMatcher(None, base_lines, lines).get_opcodes()
    return [
        _Hunk(start, end, "".join(lines[new_start:new_end]))
        for tag, start, end, new_start, new_end in opcodes
        if tag != "equal"
    ]
