import sys
from pathlib import Path

import click

from kg.cli.findings import FINDING_FORMATS, show_findings
from kg.cli.options import engine_option, format_option, infer_option, shapes_option, wiki_option
from kg.graph.build_summary import InferenceLevel
from kg.lint.formatters.text import format_severity_counts
from kg.validation.engines import Engine
from kg.wiki import Wiki


@click.command("validate")
@wiki_option
@shapes_option
@engine_option
@infer_option
@format_option(*FINDING_FORMATS)
def run_command(
    wiki: Wiki,
    shapes: tuple[Path, ...],
    engine: Engine | None,
    infer: InferenceLevel,
    output_format: str,
) -> None:
    """Run only SHACL validation, and show every result.

    Exits 1 only on a violation, which is shown as an error.
    """
    findings = wiki.validate(shapes, engine=engine, infer=infer)
    show_findings(findings, output_format, wiki)
    click.echo(f"{format_severity_counts(findings)}.", err=True)
    sys.exit(int(any(finding.severity == "error" for finding in findings)))
