import sys

import click

from kg.cli.options import today_option, wiki_option
from kg.cli.output import echo_line
from kg.lint.formatters.text import format_findings
from kg.utils.text import escape_control_characters, pluralize
from kg.wiki import Wiki


@click.command("publish")
@click.argument("url")
@click.option(
    "--name",
    default="",
    help="The wiki's name on the server. Default: the name in kg.toml, or the directory name.",
)
@click.option(
    "--replace", is_flag=True, help="Send the whole graph, replacing any wiki with that name."
)
@click.option("--remove", is_flag=True, help="Remove the wiki with that name from the server.")
@wiki_option
@today_option
def run_command(url: str, name: str, replace: bool, remove: bool, wiki: Wiki) -> None:
    """Write the graph to a SPARQL server. Later runs send only what has changed.

    It authenticates with $KG_SPARQL_USER and $KG_SPARQL_PASSWORD, or with $KG_SPARQL_TOKEN.
    """
    if remove:
        wiki.unpublish(url, name=name)
        click.echo("Removed.")
        return
    result = wiki.publish(url, name=name, replace=replace)
    echo_line(f"{result.name}: sent {result.sent:,} of {pluralize(result.triples, 'triple')}.")
    notes = [*format_findings(result.unreadable, wiki.root)]
    if result.pages != wiki.config.base:
        notes.append(
            escape_control_characters(f"On the server, its pages are under {result.pages}")
        )
    if name and name != wiki.config.name:
        notes.append(f'For --endpoint to identify this wiki, set in kg.toml: name = "{name}"')
    for line in notes:
        click.echo(line, err=True)
    sys.exit(1 if result.unreadable else 0)
