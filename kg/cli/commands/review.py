import click

from kg.cli.changes import diff_option, show_changes
from kg.cli.completers import complete_page
from kg.cli.options import format_option, today_option, wiki_option, write_output
from kg.cli.output import echo_lines
from kg.lint.review_queue.records import ReviewItem, to_result
from kg.utils.tables import format_json_array
from kg.utils.text import pluralize
from kg.wiki import Wiki

_DEFAULT_TEXT_ROWS = 20


@click.command("review")
@click.argument("pages", nargs=-1, shell_complete=complete_page)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help=f"The number of rows of the queue. Default: {_DEFAULT_TEXT_ROWS} as text, or else all.",
)
@format_option("text", "table", "json", "csv", "md", default_help="text")
@diff_option
@wiki_option
@today_option
def run_command(
    pages: tuple[str, ...], top: int | None, output_format: str | None, diff: bool, wiki: Wiki
) -> None:
    """Show the review queue, or record that you have checked PAGES.

    Without PAGES, list the pages to check next, each with its reasons, and write nothing.

    With PAGES, set their verified date to today. For the summary of a modified source, also record
    the source's new checksum.
    """
    if pages and (top or output_format):
        option = "--top" if top else "--format"
        raise click.UsageError(f"{option} applies to the review queue. Omit it, or omit PAGES.")
    if diff and not pages:
        raise click.UsageError("--diff requires PAGES. To see the review queue, omit it.")
    if pages:
        _record_review(wiki, pages, diff)
    elif output_format in (None, "text"):
        _show_queue_text(wiki.review_queue(), top or _DEFAULT_TEXT_ROWS)
    elif output_format == "json":
        write_output(format_json_array([item.to_json() for item in wiki.review_queue()[:top]]))
    else:
        write_output(to_result(wiki.review_queue()[:top]).format(output_format))


def _record_review(wiki: Wiki, pages: tuple[str, ...], diff: bool) -> None:
    changes = wiki.review(*pages, write=not diff)
    checksum_changes = [change for change in changes if change.path.endswith(".sha256")]
    show_changes([change for change in changes if change not in checksum_changes], diff, "Reviewed")
    if checksum_changes:
        show_changes(checksum_changes, diff, "Updated")


def _show_queue_text(items: list[ReviewItem], row_count: int) -> None:
    if not items:
        click.echo("No page needs a review.", err=True)
        return
    lines = []
    for item in items[:row_count]:
        lines.append(item.path)
        for reason in item.reasons:
            lines += [f"  {reason.text}", *(f"    {line}" for line in reason.excerpt)]
    if len(items) > row_count:
        lines.append(f"... and {len(items) - row_count:,} more. To see all: --top {len(items)}")
    echo_lines(lines)
    old_count = sum(item.kind == "stale" for item in items)
    click.echo(
        f"{pluralize(len(items), 'page')} to review: {len(items) - old_count:,} with evidence, "
        f"{old_count:,} only old. Check a page, then run: kg review PAGE",
        err=True,
    )
