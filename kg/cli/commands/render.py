import sys

import click

from kg.cli.changes import diff_option, show_changes
from kg.cli.completers import complete_page
from kg.cli.options import today_option, wiki_option
from kg.wiki import Wiki


@click.command("render")
@click.argument("pages", nargs=-1, shell_complete=complete_page)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a result is out of date.")
@diff_option
@wiki_option
@today_option
def run_command(pages: tuple[str, ...], check: bool, diff: bool, wiki: Wiki) -> None:
    """Refresh the query results inside PAGES, or inside all pages.

    \b
    A result is written between two markers:
      <!-- kg:query notes-by-tag compaction -->
      <!-- /kg:query -->
    """
    changes = wiki.render(*pages, write=not (check or diff))
    show_changes(changes, diff, "Out of date" if check else "Rendered")
    sys.exit(1 if check and changes else 0)
