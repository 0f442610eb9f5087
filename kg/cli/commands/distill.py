import click

from kg.cli.options import model_option, today_option, wiki_option
from kg.cli.staged import show_staged
from kg.wiki import Wiki


@click.command("distill")
@click.argument("directory", metavar="DIR", type=click.Path())
@model_option
@wiki_option
@today_option
def run_command(directory: str, model: str, wiki: Wiki) -> None:
    """Stage a page or an update for each topic in today's dated notes in DIR."""
    staged = wiki.distill(directory, model=model)
    show_staged(staged, wiki, "this is an outline of the notes' own words")
    if not staged:
        click.echo(
            "Today's topics have no content that is not already staged or in a page.", err=True
        )
