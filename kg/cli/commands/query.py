import signal
import sys

import click

from kg.cli.completers import complete_query, complete_value
from kg.cli.options import (
    at_option,
    endpoint_option,
    format_option,
    select_revision,
    today_option,
    wiki_option,
    write_output,
)
from kg.cli.output import echo_line
from kg.errors import QueryError, UsageError
from kg.query.formatters import FORMATTERS
from kg.query.parameters import split_arguments
from kg.rdf.query_library import parse_query
from kg.utils.text import pluralize
from kg.wiki import Wiki


@click.command("query")
@click.argument("query_source", metavar="QUERY", shell_complete=complete_query)
@click.argument(
    "arguments", metavar="[VALUE | NAME=VALUE]...", nargs=-1, shell_complete=complete_value
)
@endpoint_option
@wiki_option
@at_option
@today_option
@format_option(*FORMATTERS, default_help="table, or turtle for CONSTRUCT and DESCRIBE")
def run_command(
    query_source: str,
    arguments: tuple[str, ...],
    endpoint: str | None,
    wiki: Wiki,
    revision: str | None,
    output_format: str | None,
) -> None:
    """Run a query: a name from `kg queries`, a .rq file, SPARQL text, or - for stdin."""
    # Python cannot interrupt Oxigraph, and the cache is safe to kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        stdin_text = sys.stdin.buffer.read().decode("utf-8-sig") if query_source == "-" else None
    except UnicodeDecodeError as error:
        raise QueryError("The query on stdin is not UTF-8.") from error
    if endpoint is not None and revision is not None:
        raise UsageError("--at cannot be combined with --endpoint: a server has no commits.")
    wiki = select_revision(wiki, revision)
    query = wiki.load_query(query_source) if stdin_text is None else parse_query(stdin_text)
    target = wiki if endpoint is None else wiki.at(endpoint)
    result = target.run(query, *split_arguments(query, arguments))
    output_format = output_format or ("turtle" if result.kind == "graph" else "table")
    write_output(result.format(output_format))
    if output_format == "table" and result.kind != "ask":
        click.echo(pluralize(len(result), "row"), err=True)
    if query.empty_hint and not result.terms:
        echo_line(query.empty_hint, err=True)
