import click

from kg.cli.options import model_option, today_option, wiki_option
from kg.cli.output import echo_line
from kg.cli.staged import show_staged
from kg.wiki import Wiki


@click.command("ingest")
@click.argument("source", metavar="FILE|URL")
@click.option("--title", metavar="TEXT", default="", help="Default: the title of the source.")
@model_option
@wiki_option
@today_option
def run_command(source: str, title: str, model: str, wiki: Wiki) -> None:
    """Store a source under raw/, and stage a summary that cites it."""
    staged = wiki.ingest(source, title=title, model=model)
    if isinstance(staged, str):
        echo_line(f"Already ingested, as {staged}")
    else:
        show_staged([staged], wiki, "this is an outline")
