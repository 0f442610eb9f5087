from pathlib import Path
from typing import Literal

import click

from kg.cli.options import (
    at_option,
    format_option,
    out_option,
    select_revision,
    today_option,
    wiki_option,
    write_generated_output,
)
from kg.wiki import Wiki


@click.command("report")
@wiki_option
@at_option
@today_option
@out_option
@format_option("md", "html", default_help="html if --out ends in .html, else md")
def run_command(
    wiki: Wiki, revision: str | None, out: Path | None, output_format: Literal["md", "html"] | None
) -> None:
    """Report on the wiki, as Markdown or one HTML file with charts."""
    is_html = out and out.suffix.lower() in (".html", ".htm")
    text = select_revision(wiki, revision).report(
        output_format or ("html" if is_html else "md"), folder=out and out.parent
    )
    write_generated_output(wiki, text, out)
