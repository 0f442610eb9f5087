"""Three-way merge of the list entries, table rows and log entries of a Markdown text.

Git merges lines, so two entries added at one position conflict, and its union driver drops the
lines that they share. This merge works on blocks, and never combines two changes to prose.
"""

import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

_LIST_MARKER = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]"
_FENCE_START = r"[ \t]*(?:```|~~~)"
_CODE_BLOCK = r"[ \t]*(?P<fence>`{3,}|~{3,})(?s:.*?)(?:\n[ \t]*(?P=fence).*|\Z)"
_TABLE_HEADER = r"[ \t]*\|.*\n[ \t]*\|[ \t:|]*-[ \t:|-]*$"
_LIST_ENTRY = rf"{_LIST_MARKER}.*(?:\n(?!{_LIST_MARKER})[ \t]+\S.*)*"
_TABLE_ROW = r"[ \t]*\|.*"
_PARAGRAPH = rf".+(?:\n(?!{_LIST_MARKER}|{_TABLE_ROW}|{_FENCE_START}|#).+)*"
_LOG_ENTRY = r"(?P<level>#{2,3}) .*\d{4}-\d\d-\d\d.*(?:\n+(?!##? |(?P=level) ).+)*"
_LINE_ENTRY = f"{_LIST_ENTRY}|{_TABLE_ROW}"
_LINE_BLOCKS, _LOG_BLOCKS = (
    re.compile(
        rf"(?P<separator>\n+)(?:{_CODE_BLOCK}|{_TABLE_HEADER}|(?P<entry>{entry})|{_PARAGRAPH})",
        re.MULTILINE,
    )
    for entry in (_LINE_ENTRY, f"{_LOG_ENTRY}|{_LINE_ENTRY}")
)
_LEADING_LINK = re.compile(
    rf"(?:{_LIST_MARKER}|[ \t]*\|)[ *]*(?:\[\[([^\]|\\]+)|\[(?:\\.|[^\]\\])*\]\(([^)]+))"
)


class _MergeConflictError(Exception):
    """The two sides cannot be combined without a decision by the user."""


class _Block(NamedTuple):
    separator: str  # The newlines before `text`.
    text: str
    is_entry: bool
    key: str  # Identifies the block across versions: an index entry's link target, or `text`.

    @property
    def indent_width(self) -> int:
        return len(self.text) - len(self.text.lstrip())


class _Edits(NamedTuple):
    """One side's version of the base, by index of base block."""

    blocks: dict[int, _Block]  # A deleted block is absent.
    insertions: dict[int, list[_Block]]  # Inserted before the base block.


def merge_index(base: str, ours: str, theirs: str) -> str | None:
    """Return the merged index, or None on a conflict."""
    return _merge_texts([base, ours, theirs], _LINE_BLOCKS, _LEADING_LINK)


def merge_log(base: str, ours: str, theirs: str) -> str | None:
    """Return the merged log, or None on a conflict."""
    texts = [base, ours, theirs]
    # The second attempt merges list entries that both sides added under one dated heading.
    return _merge_texts(texts, _LOG_BLOCKS, None) or _merge_texts(texts, _LINE_BLOCKS, None)


def _merge_texts(
    texts: list[str], block_pattern: re.Pattern[str], key_pattern: re.Pattern[str] | None
) -> str | None:
    base, ours, theirs = (_split_blocks(text, block_pattern, key_pattern) for text in texts)
    try:
        merged = _merge_edits(base, _compute_edits(base, ours), _compute_edits(base, theirs))
    except _MergeConflictError:
        return None
    if key_pattern and _count_keys(merged) - (_count_keys(ours) | _count_keys(theirs)):
        return None  # Both sides added or moved an entry for one page, in different ways.
    return "".join(block.separator + block.text for block in merged).removeprefix("\n") + "\n"


def _split_blocks(
    text: str, block_pattern: re.Pattern[str], key_pattern: re.Pattern[str] | None
) -> list[_Block]:
    blocks = []
    for match in block_pattern.finditer("\n" + text.rstrip("\n")):
        block_text = match[0].lstrip("\n")
        link = key_pattern.match(block_text) if key_pattern else None
        key = (link[1] or link[2]) if link else block_text
        blocks.append(_Block(match["separator"], block_text, bool(match["entry"]), key))
    return blocks


def _count_keys(blocks: list[_Block]) -> Counter[str]:
    return Counter(block.key for block in blocks if block.is_entry)


def _compute_edits(base: list[_Block], side: list[_Block]) -> _Edits:
    edits = _Edits({}, defaultdict(list))
    base_keys, side_keys = ([block.key for block in blocks] for blocks in (base, side))
    opcodes = SequenceMatcher(None, base_keys, side_keys, autojunk=False).get_opcodes()
    for _, base_start, base_end, side_start, side_end in opcodes:
        blocks = side[side_start:side_end]
        edits.blocks.update(zip(range(base_start, base_end), blocks, strict=False))
        edits.insertions[base_end] += blocks[base_end - base_start :]
    return edits


def _merge_edits(base: list[_Block], ours: _Edits, theirs: _Edits) -> list[_Block]:
    _check_prose_edits(base, ours, theirs)
    merged: list[_Block] = []
    for index in range(len(base) + 1):
        for side, other_side in ((ours, theirs), (theirs, ours)):
            if side.insertions[index]:
                _check_parent_exists(base, index, side, other_side)
        follows_entry = bool(merged) and merged[-1].is_entry
        merged += _merge_insertions(ours.insertions[index], theirs.insertions[index], follows_entry)
        if index < len(base):
            merged += _merge_block(base[index], ours.blocks.get(index), theirs.blocks.get(index))
    return merged


def _check_prose_edits(base: list[_Block], ours: _Edits, theirs: _Edits) -> None:
    """Raise if one side inserted prose next to prose that only the other side changed."""
    for side, other_side in ((ours, theirs), (theirs, ours)):
        for index, blocks in list(side.insertions.items()):
            if all(block.is_entry or block in other_side.insertions[index] for block in blocks):
                continue
            for neighbour in range(max(index - 1, 0), min(index + 1, len(base))):
                is_changed = other_side.blocks.get(neighbour) != side.blocks.get(neighbour)
                if is_changed and not base[neighbour].is_entry:
                    raise _MergeConflictError


def _check_parent_exists(base: list[_Block], index: int, side: _Edits, other_side: _Edits) -> None:
    """Raise if `other_side` deleted the heading, table or parent item of an inserted entry."""
    block = side.insertions[index][0]
    if block.is_entry and block not in other_side.insertions[index]:
        for parent in reversed(range(index)):
            if not base[parent].is_entry or base[parent].indent_width < block.indent_width:
                if parent in side.blocks and parent not in other_side.blocks:
                    raise _MergeConflictError
                return


def _merge_block(base: _Block, ours: _Block | None, theirs: _Block | None) -> list[_Block]:
    changed_texts = {block.text if block else None for block in (ours, theirs)} - {base.text}
    if len(changed_texts) > 1:
        raise _MergeConflictError
    if ours is None or theirs is None:
        return []
    separator = theirs.separator if ours.separator == base.separator else ours.separator
    return [(theirs if ours.text == base.text else ours)._replace(separator=separator)]


def _merge_insertions(
    ours: list[_Block], theirs: list[_Block], follows_entry: bool
) -> list[_Block]:
    """Combine the blocks that both sides inserted at one position."""
    if not ours or not theirs:
        return ours or theirs
    our_texts, their_texts = ([block.text for block in side] for side in (ours, theirs))
    opcodes = SequenceMatcher(None, our_texts, their_texts, autojunk=False).get_opcodes()
    # An entry that both sides added in a different order is kept once.
    unmatched_entries = {
        block.text
        for tag, _, _, start, end in opcodes
        for block in theirs[start:end]
        if tag != "equal" and block.is_entry
    }
    merged: list[_Block] = []
    for tag, our_start, our_end, their_start, their_end in opcodes:
        our_blocks = [] if tag == "equal" else ours[our_start:our_end]
        our_blocks = [block for block in our_blocks if block.text not in unmatched_entries]
        their_blocks = theirs[their_start:their_end]
        if our_blocks and their_blocks:
            is_in_list = merged[-1].is_entry if merged else follows_entry
            merged += _concatenate_insertions(our_blocks, their_blocks, is_in_list)
        else:
            merged += our_blocks or their_blocks
    return merged


def _concatenate_insertions(
    ours: list[_Block], theirs: list[_Block], follows_entry: bool
) -> list[_Block]:
    """Put `theirs` first, unless that would give our entries another heading or parent item."""
    our_prose, their_prose = (any(not block.is_entry for block in side) for side in (ours, theirs))
    if (our_prose and their_prose) or ((our_prose or their_prose) and not follows_entry):
        raise _MergeConflictError
    is_ours_first = their_prose or (not our_prose and ours[0].indent_width > theirs[0].indent_width)
    first, second = (ours, theirs) if is_ours_first else (theirs, ours)
    if not follows_entry and not second[0].text.startswith("#"):
        # Both start the list, and only the first needs the blank line before it.
        second = [second[0]._replace(separator="\n"), *second[1:]]
    return first + second
