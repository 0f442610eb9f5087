import click

from kg.cli.options import today_option, wiki_option
from kg.cli.output import echo_line
from kg.wiki import Wiki


@click.command("reject")
@click.argument("name")
@click.argument("reason_words", metavar="REASON", nargs=-1)
@click.option("--reason", metavar="TEXT", default="", help="The same as REASON.")
@wiki_option
@today_option
def run_command(name: str, reason_words: tuple[str, ...], reason: str, wiki: Wiki) -> None:
    """Reject a staged item, and record the reason."""
    rejected_path = wiki.reject(name, " ".join([*reason_words, reason]).strip())
    echo_line(f"Kept as: {rejected_path}")
