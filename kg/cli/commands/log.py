import click

from kg.cli.changes import show_changes
from kg.cli.options import today_option, wiki_option
from kg.wiki import Wiki


@click.command("log")
@click.argument("verb")
@click.argument("subject", nargs=-1, required=True)
@click.option(
    "--note", "notes", metavar="TEXT", multiple=True, help="An additional line. May be repeated."
)
@wiki_option
@today_option
def run_command(verb: str, subject: tuple[str, ...], notes: tuple[str, ...], wiki: Wiki) -> None:
    """Append an entry to the log, by $KG_BY (default: git's user.name) via $KG_AGENT."""
    show_changes([wiki.log(verb, " ".join(subject), *notes)], False, "Logged in")
