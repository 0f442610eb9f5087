"""Message templates of rules and scans: text with `{column}` placeholders."""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import NamedTuple

from kg.errors import QueryError
from kg.rdf.query_library import Query
from kg.rdf.terms import get_lexical_form

_PLACEHOLDER = re.compile(r"\{(\w+)(:shell|:lines)?\}")


class _Placeholder(NamedTuple):
    column: str
    modifier: str | None
    trailing_text: str


class MessageTemplate:
    """A parsed template. `{column:shell}` quotes the value for a shell.

    `{column:lines}` puts each line of a literal on a new line.
    """

    def __init__(self, text: str) -> None:
        self._leading_text, *parts = _PLACEHOLDER.split(text)
        self._placeholders = [
            _Placeholder(parts[index], parts[index + 1], parts[index + 2])
            for index in range(0, len(parts), 3)
        ]
        self.column_names = {placeholder.column for placeholder in self._placeholders}

    def render(self, row: Mapping[str, str], format_value: Callable[[str], str] = str) -> str:
        """Replace each placeholder with its value in `row`, passed through `format_value`."""
        message = self._leading_text
        for placeholder in self._placeholders:
            term = row.get(placeholder.column, "")
            value = format_value(term)
            if placeholder.modifier == ":shell":
                value = shlex.quote(value)
            elif placeholder.modifier and term.startswith('"'):
                value = "".join(f"\n{line}" for line in get_lexical_form(term).split("\n") if line)
            message += value + placeholder.trailing_text
        return message


def require_columns(query: Query, columns: list[str], required_columns: set[str]) -> None:
    """Raise QueryError if the `columns` of `query` lack one of `required_columns`."""
    if missing := required_columns - set(columns):
        raise QueryError(f"{query.name} must select ?{min(missing)}.")
