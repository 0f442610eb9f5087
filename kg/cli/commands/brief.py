import json

import click

from kg.cli.options import budget_option, format_option, today_option, wiki_option, write_output
from kg.wiki import Wiki


@click.command("brief")
@budget_option(2000)
@wiki_option
@today_option
@format_option("text", "cursor")
def run_command(budget: int, wiki: Wiki, output_format: str) -> None:
    """Print the index, the last five log entries, and what needs attention.

    The format `cursor` is the JSON that Cursor's startup hook expects.
    """
    text = wiki.brief(budget)
    write_output(
        json.dumps({"additional_context": text}) + "\n" if output_format == "cursor" else text
    )
