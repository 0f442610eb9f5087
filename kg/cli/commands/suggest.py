from itertools import groupby

import click

from kg.cli.completers import complete_page
from kg.cli.options import format_option, top_option, wiki_option, write_output
from kg.cli.output import echo_lines
from kg.utils.tables import format_json_array
from kg.utils.text import pluralize
from kg.wiki import Wiki


@click.command("suggest")
@click.argument("page", required=False, shell_complete=complete_page)
@top_option(5, "The number of suggestions per page.")
@wiki_option
@format_option("text", "json")
def run_command(page: str | None, top: int, wiki: Wiki, output_format: str) -> None:
    """Suggest missing links for PAGE, or for every page."""
    suggestions = wiki.suggest(page, top=top)
    if output_format == "json":
        write_output(format_json_array([suggestion._asdict() for suggestion in suggestions]))
        return
    groups = [
        list(group) for _, group in groupby(suggestions, key=lambda suggestion: suggestion.path)
    ]
    for group in sorted(groups, key=lambda group: -group[0].score):
        lines = [
            group[0].path,
            *(f"  {link.score:.2f}  {link.target}  ({link.why})" for link in group),
        ]
        echo_lines(lines)
    click.echo(pluralize(len(suggestions), "suggestion"), err=True)
