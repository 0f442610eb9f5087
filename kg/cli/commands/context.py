import click

from kg.cli.completers import complete_page
from kg.cli.options import budget_option, format_option, today_option, wiki_option, write_output
from kg.cli.output import echo_line, echo_lines
from kg.cli.reading_list import format_budget_summary, show_reading_list
from kg.utils.tables import format_json_array
from kg.wiki import Wiki


@click.command("context")
@click.argument(
    "topic", metavar="PAGE-OR-QUESTION", nargs=-1, required=True, shell_complete=complete_page
)
@budget_option(4000)
@click.option("--full", is_flag=True, help="Print each page's text too.")
@wiki_option
@today_option
@format_option("text", "json")
def run_command(
    topic: tuple[str, ...], budget: int, full: bool, wiki: Wiki, output_format: str
) -> None:
    """List the pages to read for a page or question, within a token budget, prerequisites first."""
    reading = wiki.context(" ".join(topic), budget=budget)
    if output_format == "json":
        write_output(
            format_json_array(
                [
                    {key: value for key, value in page._asdict().items() if full or key != "text"}
                    for page in reading.pages
                ]
            )
        )
    elif full:
        for page in reading.pages:
            lines = [f"## {page.heading}", "", *page.text.expandtabs(4).rstrip().split("\n"), ""]
            echo_lines(lines)
    else:
        show_reading_list(reading)
    echo_line(format_budget_summary(reading, budget), err=output_format == "json")
