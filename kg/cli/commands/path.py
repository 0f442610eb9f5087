import sys

import click

from kg.cli.completers import complete_page
from kg.cli.options import format_option, wiki_option, write_output
from kg.cli.output import echo_line
from kg.pages.names import strip_extension
from kg.query.result import Result
from kg.rdf.terms import get_local_name
from kg.wiki import Wiki


@click.command("path")
@click.argument("start", shell_complete=complete_page)
@click.argument("end", shell_complete=complete_page)
@click.option("--directed", is_flag=True, help="Follow links only from source to target.")
@wiki_option
@format_option("text", "json", "csv", "md", "mermaid", "dot")
def run_command(start: str, end: str, directed: bool, wiki: Wiki, output_format: str) -> None:
    """Show the shortest chain of links between two pages. Exits 1 if there is none.

    The chain passes through no navigation page.
    """
    chain = wiki.path(start, end, directed=directed)
    start_path = wiki.page(start).path
    is_connected = bool(chain) or wiki.page(end).path == start_path
    if output_format != "text":
        write_output(chain.format(output_format))
    elif is_connected:
        echo_line(_format_chain(chain, start_path))
    if not is_connected:
        echo_line(f"No chain of links leads from {start} to {end}.", err=True)
        sys.exit(1)


def _format_chain(chain: Result, current_path: str) -> str:
    line = strip_extension(current_path)
    for row in chain:
        edge = get_local_name(str(row["edge"]))
        is_forward = row["from"] == current_path
        current_path = str(row["to" if is_forward else "from"])
        arrow = f"-{edge}->" if is_forward else f"<-{edge}-"
        line += f" {arrow} {strip_extension(current_path)}"
    return line
