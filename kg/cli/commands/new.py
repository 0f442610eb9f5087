import re

import click

from kg.cli.changes import diff_option, show_changes
from kg.cli.completers import complete_page
from kg.cli.options import Command, today_option, wiki_option
from kg.wiki import Wiki

_EDGE_OPTION_HELP = {
    "up": "The parent page. Default: the home page.",
    "extends": "A page that it builds on.",
    "supports": "A page that it gives evidence for.",
    "criticizes": "A page that it argues against.",
    "requires": "A page that it depends on.",
    "related": "A related page.",
    "source": "A page or file that its claims come from.",
    "derived-from": "A page or file that an analysis took its inputs from.",
    "area": "The area that a project serves.",
    "blocked-by": "A page that an idea is blocked by.",
}


def _add_edge_options(command: Command) -> Command:
    for key, help_text in reversed(_EDGE_OPTION_HELP.items()):
        option = click.option(
            f"--{key}", metavar="PAGE", multiple=True, shell_complete=complete_page, help=help_text
        )
        command = option(command)
    return command


@click.command("new")
@click.argument("title")
@click.option(
    "--type",
    "page_type",
    metavar="TYPE",
    required=True,
    help="The page type, such as concept or decision.",
)
@_add_edge_options
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="A tag.")
@click.option(
    "--description", metavar="TEXT", default="", help="A one-line summary, also used in the index."
)
@click.option(
    "--folder",
    "directory",
    metavar="DIR",
    default="",
    help="The directory, relative to the wiki root.",
)
@diff_option
@wiki_option
@today_option
def run_command(
    title: str,
    page_type: str,
    tags: tuple[str, ...],
    description: str,
    directory: str,
    diff: bool,
    wiki: Wiki,
    **edges: tuple[str, ...],
) -> None:
    """Create a page, with its backlinks, its index line and a log entry.

    The options that name a page may be repeated.
    """
    changes = wiki.new(
        title,
        page_type,
        edges,
        tags=tags,
        description=description,
        folder=directory,
        write=not diff,
    )
    show_changes(changes, diff, "Changed")
    if empty_keys := re.findall(r"^(\w+):\n(?!  -)", changes[0].after, re.MULTILINE):
        click.echo(f"Left for you to fill in: {', '.join(empty_keys)}", err=True)
