"""The wiki report: results of the queries with a `#+ report:` header, as Markdown or HTML."""

import datetime
import html
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.errors import QueryError, UsageError
from kg.pages.names import REPORT_MARKER
from kg.query.executor import bind_default_arguments, run_query
from kg.query.formatters import format_markdown
from kg.query.result import Result
from kg.rdf.query_library import Query, QueryLibrary
from kg.utils.tables import format_value, is_number
from kg.utils.text import escape_markdown

_MAX_SECTION_ROWS = 15
_DEFAULT_SECTION_ORDER = 1000
_QUEUE_SECTION_ORDER = 31


class _ReportHeader(NamedTuple):
    order: int
    title: str


class ChartColumns(NamedTuple):
    """The result columns that a bar chart shows."""

    label: str
    value: str


class ReportSection(NamedTuple):
    """The result of one query in a report."""

    title: str
    summary: str
    command: str
    result: Result
    chart: ChartColumns | None
    empty_hint: str = ""

    @property
    def truncated_result(self) -> Result:
        result = self.result
        rows = result.terms[:_MAX_SECTION_ROWS]
        return Result(result.kind, result.columns, rows, result.paths, result.base)

    @property
    def truncation_notice(self) -> str | None:
        omitted_count = len(self.result) - _MAX_SECTION_ROWS
        return f"{omitted_count:,} more: " if omitted_count > 0 else None


def select_report_queries(queries: list[Query]) -> list[Query]:
    """Return the `queries` with a `#+ report: NUMBER TITLE` header, sorted by that header."""
    selected = (query for query in queries if query.source.get_value("report"))
    return sorted(selected, key=_parse_report_header)


def build_section(query: Query, result: Result) -> ReportSection:
    """Build the section that shows the `result` of `query`."""
    columns = query.source.get_value("chart").split()
    if columns and (len(columns) != 2 or not set(columns) <= set(result.columns)):
        raise QueryError(
            f"{query.name}: `#+ chart:` must name two result columns, a label and a number, "
            f"not `{' '.join(columns)}`."
        )
    chart = ChartColumns(*columns) if columns else None
    title = _parse_report_header(query).title
    command = f"kg query {query.name}"
    return ReportSection(title, query.summary, command, result, chart, query.empty_hint)


def _parse_report_header(query: Query) -> _ReportHeader:
    header = query.source.get_value("report")
    number, _, title = header.partition(" ")
    if number.isdecimal():
        return _ReportHeader(int(number), title or query.name)
    return _ReportHeader(_DEFAULT_SECTION_ORDER, header)


def format_markdown_report(name: str, date: str, sections: list[ReportSection], root: str) -> str:
    """Format `sections` as a Markdown report on the wiki `name`. Page links start with `root`."""
    parts = [f"{REPORT_MARKER}\n\n# Report on {escape_markdown(name)}\n\nAs of {date}.\n"]
    for section in sections:
        parts += [
            f"## {escape_markdown(section.title)}\n",
            f"{section.summary}\n",
            format_markdown(section.truncated_result, root),
        ]
        if section.empty_hint and not section.result.terms:
            parts.append(f"{section.empty_hint}\n")
        if section.truncation_notice:
            parts.append(f"{section.truncation_notice}`{section.command}`\n")
    return "\n".join(parts)


def format_html_report(name: str, date: str, sections: list[ReportSection]) -> str:
    """Format `sections` as a self-contained HTML report on the wiki `name`."""
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    title = f"Report on {html.escape(name)}"
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        """content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        f"<title>{title}</title>\n<style>\n{style}</style>\n"
        f"<header><h1>{title}</h1><p>As of {date}</p></header>\n<main>\n"
        + "".join(line + "\n" for section in sections for line in _render_html_section(section))
        + "</main>\n</html>\n"
    )


def _render_html_section(section: ReportSection) -> Iterator[str]:
    result = section.truncated_result
    rows = result.rows
    is_statistics = len(rows) == 1 and all(map(is_number, rows[0].values()))
    start_tag = "<section class=wide>" if is_statistics else "<section>"
    yield f"{start_tag}<h2>{html.escape(section.title)}</h2>"
    yield f"<p>{html.escape(section.summary)}</p>"
    if is_statistics:
        items = (
            f"<div><dt>{html.escape(name)}<dd>{value:,}</div>" for name, value in rows[0].items()
        )
        yield f"<dl>{''.join(items)}</dl>"
    elif not rows:
        yield '<p class="none">None</p>'
        if section.empty_hint:
            yield f"<p>{html.escape(section.empty_hint)}</p>"
    elif section.chart:
        yield from _render_html_chart(result, section.chart)
    else:
        yield from _render_html_table(result)
    notice = section.truncation_notice or ""
    yield f"<footer>{notice}<code>{html.escape(section.command)}</code></footer></section>"


def _render_html_chart(result: Result, columns: ChartColumns) -> Iterator[str]:
    values = [row[columns.value] for row in result.rows]
    lengths = [max(value, 0) if isinstance(value, int | float) else 0 for value in values]
    yield '<table class="chart">'
    for row, length in zip(result.rows, lengths, strict=True):
        rectangle = f'<rect width="{length / (max(lengths) or 1):.1%}" height="12" rx="3"/>'
        bar = f'<svg width="100%" height="12" aria-hidden="true">{rectangle}</svg>'
        label = html.escape(format_value(row[columns.label]))
        yield f"<tr><th>{label}<td>{bar}<td>{html.escape(format_value(row[columns.value]))}"
    yield "</table>"


def _render_html_table(result: Result) -> Iterator[str]:
    yield "<table><tr>" + "".join(f"<th>{html.escape(name)}" for name in result.columns)
    for row in result.rows:
        yield "<tr>" + "".join(f"<td>{html.escape(format_value(value))}" for value in row.values())
    yield "</table>"


@retry_on_corrupt_cache
def build_report(
    config: Config,
    output_format: str,
    directory: Path,
    today: datetime.date,
    build_queue_section: Callable[[Snapshot, datetime.date], ReportSection],
) -> str:
    """Return the report in `output_format`. Markdown links are relative to `directory`."""
    if output_format not in ("md", "html"):
        raise UsageError(f"The report format must be md or html, not `{output_format}`.")
    sections = []
    queries = select_report_queries(QueryLibrary(config.queries).load_queries())
    with Cache(config).open_snapshot(today) as snapshot:
        for query in queries:
            bindings = bind_default_arguments(snapshot, query, today)
            sections.append(build_section(query, run_query(snapshot, query, bindings)))
        index = sum(_parse_report_header(query).order <= _QUEUE_SECTION_ORDER for query in queries)
        sections.insert(index, build_queue_section(snapshot, today))
    origin = config.origin
    date = f"{today}, in commit {origin.commit[:12]}" if origin else str(today)
    if output_format == "html":
        return format_html_report(config.root.name, date, sections)
    root = Path(os.path.relpath((origin or config).root, os.path.realpath(directory))).as_posix()
    return format_markdown_report(config.root.name, date, sections, root)
