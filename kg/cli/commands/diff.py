import click

from kg.cli.options import format_option, wiki_option, write_output
from kg.history.diff_formats import DIFF_FORMATS
from kg.wiki import Wiki


@click.command("diff")
@click.argument("base", default="HEAD")
@click.argument("target", required=False)
@wiki_option
@format_option(*DIFF_FORMATS)
def run_command(base: str, target: str | None, wiki: Wiki, output_format: str) -> None:
    """List the statements that differ between BASE and TARGET, each a git REF or a date.

    BASE defaults to HEAD, and TARGET to the working tree. text and md summarize each page; json and
    csv have a row for every statement.
    """
    write_output(wiki.diff(base, target).format(output_format))
