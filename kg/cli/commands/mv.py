import click

from kg.cli.changes import diff_option, show_changes
from kg.cli.completers import complete_page
from kg.cli.options import wiki_option
from kg.wiki import Wiki


@click.command("mv")
@click.argument("old", shell_complete=complete_page)
@click.argument("new")
@diff_option
@wiki_option
def run_command(old: str, new: str, diff: bool, wiki: Wiki) -> None:
    """Move or rename a page. Every link keeps its target, or the move is refused.

    NEW is a path from the wiki root, with or without .md, or a directory.
    """
    show_changes(wiki.move(old, new, write=not diff), diff, "Relinked")
