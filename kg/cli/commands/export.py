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
from kg.errors import UsageError
from kg.wiki import Wiki

ExportFormat = Literal["nquads", "trig", "graphml"]
_FORMAT_BY_SUFFIX: dict[str, ExportFormat] = {".trig": "trig", ".graphml": "graphml"}


@click.command("export")
@wiki_option
@at_option
@today_option
@out_option
@format_option("nquads", "trig", "graphml", default_help="by the extension of --out, else nquads")
def run_command(
    wiki: Wiki, revision: str | None, out: Path | None, output_format: ExportFormat | None
) -> None:
    """Write the queryable dataset as N-Quads or TriG, or the links as GraphML."""
    if out and not output_format and out.suffix.lower() in (".ttl", ".nt", ".rdf", ".jsonld"):
        raise UsageError(
            f"--out {out}: a {out.suffix} file can contain only one graph. "
            "Use .nq or .trig, or `kg build` for Turtle."
        )
    text = select_revision(wiki, revision).export(
        output_format or _FORMAT_BY_SUFFIX.get(out.suffix.lower() if out else "", "nquads")
    )
    write_generated_output(wiki, text, out)
