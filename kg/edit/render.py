"""Query results inside pages, between `<!-- kg:query ... -->` and `<!-- /kg:query -->`."""

import datetime
import re
import shlex
from collections.abc import Iterator
from functools import partial

from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.edit.change import Change, EditablePage, Splice
from kg.edit.transaction import run_edit
from kg.errors import KgError, QueryError
from kg.pages.names import get_directory
from kg.pages.records import QueryBlock, get_line_and_column
from kg.query.executor import reject_service, run_query
from kg.query.formatters import format_markdown
from kg.query.parameters import assign_arguments, split_arguments, to_parameter_terms
from kg.rdf.query_file import parse_query_file
from kg.rdf.query_library import QueryLibrary, is_sparql, to_query

_TABLE_SEPARATOR = re.compile(r"\|(?: *:?-+:? *\|)+")
_EMPTY_RESULTS = (["*No results.*"], ["_No results._"])  # A formatter may change the emphasis.


def plan_render(snapshot: Snapshot, names: list[str], today: datetime.date) -> list[Change]:
    """Return the changes that update the query results in the pages `names`, or in all pages."""
    paths = [
        snapshot.lookup.find_page(name).path for name in names
    ] or snapshot.page_cache.list_pages_with_queries()
    changes = []
    for path in dict.fromkeys(paths):
        source = EditablePage.read(snapshot.config.root, path)
        changes.append(source.plan_splices(_plan_result_splices(snapshot, source, today)))
    return [change for change in changes if change.after != change.before]


def _plan_result_splices(
    snapshot: Snapshot, source: EditablePage, today: datetime.date
) -> Iterator[Splice]:
    page = source.page
    for block in page.queries:
        try:
            if block.end is None:
                raise QueryError("this query has no `<!-- /kg:query -->` after it. Add one.")
            if not _is_rendered_result(source.text[block.start : block.end]):
                end_line, _ = get_line_and_column(page.line_starts, block.end)
                raise QueryError(
                    f"the text between this query and the `<!-- /kg:query -->` on line {end_line} "
                    "is not a query result, so it was not replaced. Add the missing marker, or "
                    "move the text out of the block."
                )
            lines = ["", *_run_block_query(snapshot, page.path, block, today).splitlines(), "", ""]
        except KgError as error:
            line, _ = get_line_and_column(page.line_starts, block.offset)
            raise QueryError(f"{page.path}:{line}: {error}") from error
        yield Splice(block.start, block.end, "".join(f"\n{block.indent}{line}" for line in lines))


def _is_rendered_result(text: str) -> bool:
    """Return whether `text` is blank, or is exactly one table, diagram or empty result."""
    lines = "\n".join(line.lstrip(" \t>").rstrip() for line in text.split("\n")).strip().split("\n")
    if lines == [""] or lines in _EMPTY_RESULTS:
        return True
    if lines[0] == "```mermaid":
        return [line for line in lines[1:] if line.startswith("```")] == lines[-1:] == ["```"]
    is_table = all(line.startswith("|") and line.endswith("|") for line in lines)
    return is_table and len(lines) > 1 and _TABLE_SEPARATOR.fullmatch(lines[1]) is not None


def _run_block_query(snapshot: Snapshot, path: str, block: QueryBlock, today: datetime.date) -> str:
    """Run the query of `block` in the page at `path`, and return its result as Markdown."""
    arguments: list[str] = []
    if is_sparql(block.call):
        query = to_query(parse_query_file("query", block.call))
    else:
        name, *arguments = _split_call(block.call) or [""]
        query = QueryLibrary(snapshot.config.queries).load_query(name)
    reject_service(query, snapshot.config.base)
    as_diagram = "--mermaid" in arguments
    values = assign_arguments(
        query,
        *split_arguments(query, [argument for argument in arguments if argument != "--mermaid"]),
    )
    values |= {
        parameter: f"/{path}"
        for parameter, value in values.items()
        if (parameter.kind, value) == ("page", ".")
    }
    result = run_query(snapshot, query, to_parameter_terms(values, snapshot.lookup, today, path))
    if as_diagram:
        return f"```mermaid\n{result.format('mermaid')}```"
    return format_markdown(result, directory=get_directory(path))


def _split_call(call: str) -> list[str]:
    try:
        return shlex.split(call)
    except ValueError as error:
        raise QueryError(f"cannot split `{call}` into arguments: {str(error).lower()}.") from error


def render_pages(
    config: Config, names: list[str], today: datetime.date, write: bool
) -> list[Change]:
    """Update the query results in the pages `names`, or in all pages. Return the changes."""
    plan_changes = partial(plan_render, names=names, today=today)
    changes = run_edit(config, plan_changes, write=write, today=today)
    # Writing can change a page's git date, and so a result that shows dates.
    second_pass_changes = run_edit(config, plan_changes, today=today) if write and changes else []
    return list({change.path: change for change in [*second_pass_changes, *changes]}.values())
