"""The result of `kg diff`, and its formats."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from kg.errors import UsageError
from kg.pages.names import get_stem
from kg.query.result import Result
from kg.query.result_set import Row
from kg.utils.tables import format_value
from kg.utils.text import escape_control_characters, escape_markdown, format_list, pluralize

COLUMNS = ("change", "page", "predicate", "value")
DIFF_FORMATS = ("text", "json", "csv", "md")
_MAX_MARKDOWN_BYTES = 60_000  # A comment on GitHub has at most 65,536 characters.
_FOOTER_BYTES = 200
_MAX_VALUES = 6  # For one predicate of one page.
_MAX_VALUE_CHARACTERS = 100
_MAX_MARKDOWN_LINES = 20  # For one page.
_SIGNS = {"removed": "-", "added": "+"}
_PAGE_STATUSES = ("added", "removed", "renamed", "changed")
_UNTYPED_LINKS = ("wiki:mentions", "kg:attaches", "kg:cites")


class _Line(NamedTuple):
    change: str
    predicate: str
    values: list[str]


class _PageSummary(NamedTuple):
    path: str
    status: str  # One of _PAGE_STATUSES.
    old_path: str | None
    lines: list[_Line]


class Diff(Result):
    """A sequence of rows, each a dict with `change`, `page`, `predicate` and `value`."""

    def format(self, form: str = "text") -> str:
        """Format the rows as `form`: json or csv, or a summary by page as text or md."""
        if form not in DIFF_FORMATS:
            raise UsageError(f"The format must be one of {', '.join(DIFF_FORMATS)}, not `{form}`.")
        if form in ("json", "csv"):
            return super().format(form)
        pages = [
            _summarize_page(str(path), list(rows))
            for path, rows in groupby(self.rows, itemgetter("page"))
        ]
        return _format_markdown(pages) if form == "md" else "".join(_format_text(pages))


def _summarize_page(path: str, rows: list[Row]) -> _PageSummary:
    """Group the `rows` of the page at `path`, and omit those that other rows imply."""
    path_row = next((row for row in rows if row["predicate"] == "kg:path"), None)
    status = str(path_row["change"]) if path_row else "changed"
    old_path = str(path_row["value"]) if path_row and status == "renamed" else None
    typed_links = {
        (row["change"], row["value"])
        for row in rows
        if str(row["predicate"]).startswith("wiki:")
        and row["predicate"] not in (*_UNTYPED_LINKS, "wiki:tag")
    }
    values: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        change, _, predicate, value = map(format_value, row.values())
        is_implied = (
            predicate in ("kg:path", "rdf:type")
            or (predicate in _UNTYPED_LINKS and (change, value) in typed_links)
            or (status in _SIGNS and (predicate, value) == ("kg:typeName", "untyped"))
            or (status in _SIGNS and (predicate, value) == ("dcterms:title", get_stem(path)))
        )
        if not is_implied:
            values[predicate, change].append(_truncate_value(value))
    keys = sorted(values, key=lambda key: (key[0] in _UNTYPED_LINKS, key[0], key[1] == "added"))
    lines = [_Line(change, predicate, values[predicate, change]) for predicate, change in keys]
    return _PageSummary(path, status, old_path, lines)


def _truncate_value(value: str) -> str:
    is_short = len(value) <= _MAX_VALUE_CHARACTERS
    return value if is_short else f"{value[: _MAX_VALUE_CHARACTERS - 1]}…"


def _format_totals(pages: list[_PageSummary]) -> str:
    if not pages:
        return "No statement changed. Edits to prose alone are not listed."
    counts = Counter(page.status for page in pages)
    parts = [f"{counts[status]:,} {status}" for status in _PAGE_STATUSES if counts[status]]
    return f"{pluralize(len(pages), 'page')}: {', '.join(parts)}."


def _format_text(pages: list[_PageSummary]) -> Iterator[str]:
    for page in pages:
        status = f"renamed from {page.old_path}" if page.old_path else page.status
        yield escape_control_characters(f"{page.path} ({status})") + "\n"
        for change, predicate, values in page.lines:
            line = f"  {_SIGNS[change]} {predicate} {format_list(values, _MAX_VALUES)}"
            yield escape_control_characters(line) + "\n"
    yield f"{_format_totals(pages)}\n"


def _format_markdown(pages: list[_PageSummary]) -> str:
    """Return a table of at most _MAX_MARKDOWN_BYTES. Added pages come last, and are cut first."""
    text = f"### Changes to the graph\n\n{_format_totals(pages)}\n"
    if not pages:
        return text
    text += "\n| Page | Change | Statements |\n|---|---|---|\n"
    remaining_bytes = _MAX_MARKDOWN_BYTES - _FOOTER_BYTES - len(text)
    for index, page in enumerate(sorted(pages, key=lambda page: page.status == "added")):
        row = _format_markdown_row(page)
        remaining_bytes -= len(row.encode())
        if remaining_bytes < 0:
            omitted = pluralize(len(pages) - index, "more page")
            return f"{text}\nNot shown: {omitted}. `kg diff` lists all.\n"
        text += row
    return text


def _format_markdown_row(page: _PageSummary) -> str:
    lines = [
        f"{_SIGNS[change]} {_escape_cell(predicate)} "
        + format_list([*map(_escape_cell, values)], _MAX_VALUES)
        for change, predicate, values in page.lines[:_MAX_MARKDOWN_LINES]
    ]
    if omitted_count := len(page.lines) - len(lines):
        lines.append(f"and {pluralize(omitted_count, 'more line')}")
    status = f"renamed from {_escape_cell(page.old_path)}" if page.old_path else page.status
    return f"| {_escape_cell(page.path)} | {status} | {'<br>'.join(lines)} |\n"


def _escape_cell(text: str) -> str:
    """Escape `text`. GitHub turns `@name` and `#1` into notifications, except in a code span."""
    if "@" not in text and "#" not in text:
        return escape_markdown(text)
    return f"<code>{escape_markdown(text)}</code>"
