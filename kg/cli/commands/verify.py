import os
import sys
from pathlib import Path

import click

from kg.cli.findings import (
    FINDING_FORMATS,
    ignore_option,
    select_option,
    show_findings,
    show_impact,
    warn_of_interrupted_edit,
)
from kg.cli.options import format_option, today_option, wiki_option
from kg.cli.output import echo_line
from kg.lint.formatters.job_summary import append_impact_summary
from kg.lint.formatters.text import format_severity_counts
from kg.wiki import Wiki


@click.command("verify")
@click.option(
    "--base",
    metavar="REF",
    default="HEAD",
    help="Compare with the merge base of REF and HEAD. Default: HEAD.",
)
@click.option("--staged", is_flag=True, help="Check git's index instead of the working tree.")
@wiki_option
@today_option
@select_option
@ignore_option
@format_option(*FINDING_FORMATS)
def run_command(
    base: str,
    staged: bool,
    wiki: Wiki,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    output_format: str,
) -> None:
    """Exit 1 if the working tree adds an error or a warning, anywhere in the wiki.

    Pages that it makes outdated are listed as its impact, and do not affect the exit status.
    """
    result = wiki.verify(base, select=select, ignore=ignore, staged=staged)
    if output_format == "github" and (summary_file := os.environ.get("GITHUB_STEP_SUMMARY")):
        append_impact_summary(Path(summary_file), result.impact)
    show_findings(result.findings, output_format, wiki)
    show_impact(result, wiki)
    warn_of_interrupted_edit(wiki)
    outcome = (
        f"Failed: {format_severity_counts(result.findings)}"
        if result.findings
        else "Passed: nothing"
    )
    echo_line(f"{outcome} new since {base}.", err=True)
    sys.exit(1 if result.findings else 0)
