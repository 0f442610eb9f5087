"""TOML frontmatter parsing. tomllib reports no positions, so offsets come from a text search."""

import re
import tomllib
from typing import Any, NamedTuple

from kg.pages.limits import MAX_NESTING_DEPTH, ValueBudget, check_depth
from kg.pages.records import FrontmatterEntry, FrontmatterMapping, Problem, Scalar
from kg.pages.values import parse_scalar

_KEY = re.compile(r"""^[ \t]*\[*[ \t]*["']?([^\n="'\].]+?)["']?[ \t]*[=\].]""", re.MULTILINE)
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MAX_NESTING_DEPTH + 1}}}", re.MULTILINE)
_MAX_SEARCH_CHARACTERS = 1024


class _FloatLiteral(NamedTuple):
    """The source text of a float, because `version = 1.10` is not 1.1."""

    text: str


class TomlBlock:
    """The entries of `text[start:end]`, with their problems."""

    def __init__(self, text: str, start: int, end: int, budget: ValueBudget) -> None:
        self.text = text
        self.budget = budget
        self.cursor = start
        self.end = end
        self.entries: list[FrontmatterEntry] = []
        self.problems: list[Problem] = []
        self.key_offsets = {
            match[1]: match.start(1) for match in reversed(list(_KEY.finditer(text, start, end)))
        }
        if _DEEP_KEY.search(text, start, end):  # tomllib is quadratic in the key depth.
            check_depth(MAX_NESTING_DEPTH + 1)
        try:
            self.entries = self._convert_table(
                tomllib.loads(text[start:end], parse_float=_FloatLiteral), 1
            )
        except RecursionError:
            check_depth(MAX_NESTING_DEPTH + 1)
        except ValueError as error:
            self._report_syntax_error(str(error), start)

    def _convert_table(self, table: dict[str, Any], depth: int) -> list[FrontmatterEntry]:
        entries = []
        for key, value in table.items():
            if depth == 1:
                self.cursor = self.key_offsets.get(key, self.cursor)
            offset = self._advance_cursor(key)
            entries.append(FrontmatterEntry(key, offset, self._convert_value(value, depth)))
        return entries

    def _convert_value(self, value: Any, depth: int) -> list[Scalar | FrontmatterMapping]:
        if isinstance(value, dict | list):
            check_depth(depth + 1)
        if isinstance(value, list):
            return [
                converted for item in value for converted in self._convert_value(item, depth + 1)
            ]
        self.budget.count_value()
        if isinstance(value, dict):
            offset = self.cursor
            entries = self._convert_table(value, depth + 1)
            return (
                [FrontmatterMapping(entries, offset)]
                if any(entry.values for entry in entries)
                else []
            )
        text = value.text if isinstance(value, _FloatLiteral) else str(value).strip()
        text = text.lower() if isinstance(value, bool) else text
        if not text:
            return []
        return [parse_scalar(text, self._advance_cursor(text), isinstance(value, str), self.text)]

    def _advance_cursor(self, text: str) -> int:
        """Move the cursor past `text` and return its offset, or the cursor if it is not nearby."""
        offset = self.text.find(
            text, self.cursor, min(self.end, self.cursor + len(text) + _MAX_SEARCH_CHARACTERS)
        )
        if offset < 0:
            return self.cursor
        self.cursor = offset + len(text)
        return offset

    def _report_syntax_error(self, reason: str, offset: int) -> None:
        reason, _, location = reason.partition(" (at ")
        if line := re.match(r"line (\d+)", location):
            offset += sum(
                len(text) + 1 for text in self.text[offset:].split("\n")[: int(line[1]) - 1]
            )
        message = f"This frontmatter is not valid TOML ({reason}), so it is ignored. Correct it."
        self.problems.append(Problem("unreadable", "error", offset, message))
