"""The Dreamer's scans: `.rq` files whose rows are grouped into insights."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from kg.dreamer.insight import Evidence, Insight
from kg.errors import QueryError
from kg.query.executor import Solutions
from kg.query.message_template import MessageTemplate, require_columns
from kg.rdf.query_library import Query
from kg.rdf.terms import get_lexical_form, is_literal, normalize_literal
from kg.utils.graph_algorithms import find_reachable, find_strongly_connected_components
from kg.utils.text import format_list

Row = dict[str, str]
_MAX_EVIDENCE_ROWS = 25


class _RowGroup(NamedTuple):
    """The rows that form one insight."""

    key: str
    direct_rows: list[Row]
    transitive_rows: list[Row]


class PageDirectory(Protocol):
    """The lookups that a scan needs for the terms in its rows."""

    def format_term(self, term: str) -> str:
        """Return the text that represents `term` in a message."""

    def get_path(self, iri: str) -> str | None:
        """Return the path of `iri`, or None if it is not a page."""

    def find_line(self, iri: str, predicate: str, value: str) -> int:
        """Return the line on which the page `iri` states `predicate` and `value`."""


def get_insight_kind(scan: Query) -> str:
    """Return the `insight` header of `scan`."""
    return scan.source.get_value("insight")


def build_insights(
    scan: Query, solutions: Solutions, scope: set[str], pages: PageDirectory
) -> Iterator[Insight]:
    """Group the `solutions` of `scan` into insights, ignoring rows on pages outside `scope`."""
    get_header = scan.source.get_value
    columns, rows = solutions
    message = MessageTemplate(get_header("message"))
    action = MessageTemplate(get_header("action"))
    evidence_template = MessageTemplate(get_header("evidence"))
    required_columns = (message.column_names | action.column_names) - {"count"}
    require_columns(scan, columns, {"page", *required_columns, *evidence_template.column_names})
    try:
        group_rows = _GROUPERS[get_header("group") or "key"]
        weight = float(get_header("weight") or 1)
        min_pages = int(get_header("least") or 1)
    except (KeyError, ValueError) as error:
        headers = (
            f"`{key}: {get_header(key)}`" for key in ("group", "weight", "least") if get_header(key)
        )
        raise QueryError(
            f"{scan.name}: `group` is {' or '.join(_GROUPERS)}, and `weight` and `least` are "
            f"numbers. The header has {', '.join(headers)}."
        ) from error
    rows = sorted((row for row in rows if row.get("page") in scope), key=_get_sort_key)
    for group in group_rows(rows, min_pages):
        if not all(any(name in row for row in group.direct_rows) for name in required_columns):
            continue
        all_rows = group.direct_rows + group.transitive_rows
        page_count = len({row["page"] for row in all_rows})
        values = {name: _format_column(pages, group.direct_rows, name) for name in required_columns}
        values["count"] = f"{page_count:,}"
        terms = {
            row[name] for row in all_rows for name in ("page", "value", "other") if name in row
        }
        evidence = (
            _build_evidence(pages, evidence_template, row) for row in all_rows[:_MAX_EVIDENCE_ROWS]
        )
        row_weight = max(map(_get_row_weight, group.direct_rows))
        yield Insight(
            kind=get_insight_kind(scan),
            pages=sorted(filter(None, map(pages.get_path, terms))),
            summary=message.render(values) or scan.summary,
            evidence=list(dict.fromkeys(evidence)),
            action=action.render(values),
            score=round(weight * row_weight * (1 + math.log2(page_count) / 2), 3),
            subject=pages.format_term(group.key),
        )


def _get_sort_key(row: Row) -> tuple[str, ...]:
    return row["page"], *row.values()


def _format_column(pages: PageDirectory, rows: list[Row], column: str) -> str:
    values = {_normalize_term(row[column]): row[column] for row in reversed(rows) if column in row}
    return format_list(sorted(map(pages.format_term, values.values())))


def _build_evidence(pages: PageDirectory, template: MessageTemplate, row: Row) -> Evidence:
    line = pages.find_line(
        row["page"], row.get("property", ""), row.get("at") or row.get("value", "")
    )
    return Evidence(
        pages.get_path(row["page"]) or "", line, template.render(row, pages.format_term)
    )


def _get_row_weight(row: Row) -> float:
    try:
        return max(float(get_lexical_form(row["weight"])), 0) if "weight" in row else 1
    except ValueError:
        return 1


def _normalize_term(value: str) -> str:
    """Normalize the case, spaces and final full stop of `value`, if it is a literal."""
    return normalize_literal(value).rstrip(".") if is_literal(value) else value


def _group_rows(get_term: Callable[[Row], str], rows: list[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[_normalize_term(get_term(row))].append(row)
    return groups


def _get_group_key(row: Row) -> str:
    return row.get("key") or row.get("value") or row["page"]


def _group_by_key(rows: list[Row], min_pages: int) -> Iterator[_RowGroup]:
    for group in _group_rows(_get_group_key, rows).values():
        if len({row["page"] for row in group}) >= min_pages:
            yield _RowGroup(_get_group_key(group[0]), group, [])


def _group_by_chain(rows: list[Row], min_pages: int) -> Iterator[_RowGroup]:
    """Group `rows` by key, and add one row for each page that waits on the key transitively.

    A SPARQL property path could not stop at a closed page, and would have quadratic cost.
    """
    rows_by_key = _group_rows(_get_group_key, rows)
    dependents = {key: [row["page"] for row in group] for key, group in rows_by_key.items()}
    for group in _group_by_key(rows, min_pages):
        direct_rows = [row for row in group.direct_rows if row["page"] != group.key]
        direct_pages = [row["page"] for row in direct_rows]
        if len(set(direct_pages)) < min_pages:
            continue
        reachable = find_reachable(dependents, [group.key, *direct_pages])
        first_rows: dict[str, Row] = {}
        for page in reachable:
            for row in rows_by_key.get(page, ()):
                first_rows.setdefault(row["page"], row)
        start_count = len({group.key, *direct_pages})
        yield _RowGroup(
            group.key, direct_rows, [first_rows[page] for page in reachable[start_count:]]
        )


def _group_by_cycle(rows: list[Row], _min_pages: int) -> Iterator[_RowGroup]:
    rows_by_page = _group_rows(lambda row: row["page"], rows)
    successors = {page: [*map(_get_group_key, group)] for page, group in rows_by_page.items()}
    for component in find_strongly_connected_components(successors):
        cycle_rows = [
            row
            for page in sorted(component)
            for row in rows_by_page[page]
            if _get_group_key(row) in component
        ]
        yield _RowGroup(min(component), cycle_rows, [])


_GROUPERS = {"key": _group_by_key, "chains": _group_by_chain, "circles": _group_by_cycle}
