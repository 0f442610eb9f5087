"""Location of a page's frontmatter blocks and of the start of its body."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.pages.limits import MAX_FRONTMATTER_BYTES, LimitError, ValueBudget
from kg.pages.records import FrontmatterEntry, FrontmatterMapping, Problem
from kg.pages.toml_block import TomlBlock
from kg.pages.yaml_block import YamlBlock
from kg.utils.normalization import normalize_key

_OPENING = re.compile(r"(?:\s|<!--[^\n]*?-->)*+(<!--\s*+)?(---+|\+\+\+)[ \t]*\n")
_CLOSING = {
    "-": re.compile(r"\n(?:---+|\.\.\.)[ \t]*(?=\n|-->|\Z)"),
    "+": re.compile(r"\n\+\+\+[ \t]*(?=\n|-->|\Z)"),
}
_COMMENT_END = re.compile(r"\s*-->")
_KEY = r"""[ \t]*["']?[\w$@][\w .$@/-]{0,60}["']?[ \t]*(?::(?!//)|[：=])"""
_LEADING_KEY = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+" + _KEY)
_ANY_KEY = re.compile(r"^(?:" + _KEY + r"|\{|[^\n:]+:\s)", re.MULTILINE)
_PROSE = re.compile(r"\n\n(?=(?:#.*\n|\n)*+(?!" + _KEY + r")[^\s-])")
_NEXT_BLOCK = re.compile(r"\s*+(?:---+|\+\+\+)[ \t]*\n[a-zA-Z_][\w-]*[ \t]*[:=]\s")


class Frontmatter(NamedTuple):
    entries: list[FrontmatterEntry]
    problems: list[Problem]
    end: int
    content_span: tuple[int, int] = (0, 0)  # The last block, between its fences.


class _Block(NamedTuple):
    fence: int  # The offset of the opening fence.
    start: int
    end: int
    body_start: int


def read_frontmatter(text: str) -> Frontmatter:
    """Parse the YAML and TOML blocks at the start of `text`."""
    opening = _OPENING.match(text)
    if not opening:
        return Frontmatter([], [], 0)
    blocks = list(_find_blocks(text, opening))
    if not blocks:
        return Frontmatter([], list(_check_unclosed_block(text, opening)), 0)
    try:
        entries, problems = _read_blocks(text, blocks)
    except LimitError as error:
        message = f"The frontmatter {error}, so it is ignored. Move the data to another file."
        entries = []
        problems = [Problem("unreadable", "error", blocks[0].fence, message)]
    unreadable_problems = [problem for problem in problems if problem.rule == "unreadable"]
    last_block = blocks[-1]
    prose = _PROSE.search(text, last_block.start, last_block.end) if unreadable_problems else None
    if prose and unreadable_problems[0].offset > prose.start():
        # The apparent closing fence is a thematic break in the body.
        problems = [problem for problem in problems if problem.offset < prose.start()]
        message = f"The frontmatter is not closed before the body. End it with `{opening[2]}`."
        problems.append(Problem("unreadable", "error", last_block.fence, message))
        return Frontmatter(entries, problems, prose.end())
    return Frontmatter(entries, problems, last_block.body_start, (last_block.start, last_block.end))


def _find_blocks(text: str, opening: re.Match[str] | None) -> Iterator[_Block]:
    """Yield the consecutive blocks of `text`, starting with the fence `opening`."""
    while opening and (closing := _CLOSING[opening[2][0]].search(text, opening.end() - 1)):
        start = opening.end()
        end = closing.start() + 1
        if (
            opening[2] != "+++"
            and text[start:end].strip()
            and not _ANY_KEY.search(text, start, end)
        ):
            return  # Prose between two thematic breaks.
        comment_end = opening[1] and _COMMENT_END.match(text, closing.end())
        body_start = (comment_end or closing).end()
        yield _Block(opening.start(2), start, end, body_start)
        opening = _NEXT_BLOCK.match(text, body_start) and _OPENING.match(text, body_start)


def _check_unclosed_block(text: str, opening: re.Match[str]) -> Iterator[Problem]:
    """Yield a problem if the unclosed fence `opening` is followed by a key."""
    if _LEADING_KEY.match(text, opening.end()):
        message = f"The frontmatter is never closed, so it is ignored. End it with `{opening[2]}`."
        yield Problem("unreadable", "error", opening.start(2), message)


def _read_blocks(text: str, blocks: list[_Block]) -> tuple[list[FrontmatterEntry], list[Problem]]:
    if len(text[blocks[0].start : blocks[-1].end].encode()) > MAX_FRONTMATTER_BYTES:
        raise LimitError("exceeds the limit of 1 MB")
    entries: list[FrontmatterEntry] = []
    problems: list[Problem] = []
    budget = ValueBudget()
    for block in blocks:
        block_class = TomlBlock if text[block.fence] == "+" else YamlBlock
        parsed_block = block_class(text, block.start, block.end, budget)
        entries += parsed_block.entries
        problems += [*parsed_block.problems, *_check_repeated_keys(parsed_block.entries)]
        if block is not blocks[0]:
            message = "A second frontmatter block: its values were added. Merge it into the first."
            problems.append(Problem("bad-frontmatter", "warning", block.fence, message))
    return entries, problems


def _check_repeated_keys(entries: list[FrontmatterEntry]) -> Iterator[Problem]:
    seen_keys = set()
    for entry in entries:
        if (key := normalize_key(entry.key)) in seen_keys:
            message = f"`{entry.key}` is repeated: its values were added. Write the key once."
            yield Problem("bad-frontmatter", "warning", entry.offset, message)
        seen_keys.add(key)
        for value in entry.values:
            if type(value) is FrontmatterMapping:
                yield from _check_repeated_keys(value.entries)
