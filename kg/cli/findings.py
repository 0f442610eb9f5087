"""Options that select findings, and functions that print them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from kg.cli.completers import complete_rule
from kg.cli.options import write_output
from kg.edit.journal import has_interrupted_edit
from kg.errors import GateError
from kg.finding import Finding
from kg.lint.formatters.github import format_github
from kg.lint.formatters.json_array import format_json
from kg.lint.formatters.sarif import format_sarif
from kg.lint.formatters.text import format_findings, format_grouped_findings
from kg.lint.gate.comparison import VerifyResult
from kg.utils.text import escape_control_characters, pluralize
from kg.wiki import Wiki

_MAX_SHOWN_FINDINGS = 10
FINDING_FORMATS = ("text", "json", "sarif", "github")

select_option = click.option(
    "--select",
    metavar="RULES",
    multiple=True,
    shell_complete=complete_rule,
    help="Check only these comma-separated rules or severities.",
)
ignore_option = click.option(
    "--ignore",
    metavar="RULES",
    multiple=True,
    shell_complete=complete_rule,
    help="Skip these comma-separated rules or severities.",
)


def show_findings(
    findings: Sequence[Finding], output_format: str, wiki: Wiki, limit: int | None = None
) -> None:
    """Print `findings` in `output_format`. Text shows at most `limit` entries per rule."""
    if output_format == "json":
        write_output(format_json(findings))
    elif output_format == "sarif":
        write_output(format_sarif(findings, wiki.root, wiki.rules()))
    elif output_format == "github":
        write_output(format_github(findings, wiki.root))
        if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
            from kg.lint.formatters.job_summary import append_job_summary

            append_job_summary(Path(summary_file), findings)
    else:
        write_output(
            "".join(f"{line}\n" for line in format_grouped_findings(findings, wiki.root, limit))
        )


def show_impact(result: VerifyResult, wiki: Wiki) -> None:
    """Print to stderr the pages that `result` reports as newly outdated."""
    if result.impact:
        lines = [f"Impact: this makes {pluralize(len(result.impact), 'page')} outdated."]
        lines += format_findings(result.impact[:_MAX_SHOWN_FINDINGS], wiki.root)
        if remaining_paths := [finding.path for finding in result.impact[_MAX_SHOWN_FINDINGS:]]:
            lines.append(escape_control_characters(f"Also: {', '.join(remaining_paths)}"))
        click.echo("\n".join([*lines, ""]), err=True)


def warn_of_interrupted_edit(wiki: Wiki) -> None:
    """Print to stderr that the findings may come from a partly written edit, if there is one."""
    if has_interrupted_edit(wiki.root):
        click.echo(
            "An edit was interrupted, so findings may be incomplete. "
            "Run `kg lint --fix` to complete or roll it back.",
            err=True,
        )


@contextmanager
def show_gate_findings_on_error(wiki: Wiki) -> Iterator[None]:
    """Print the findings of a GateError raised in the block, then re-raise it."""
    try:
        yield
    except GateError as error:
        show_findings(error.findings, "text", wiki, _MAX_SHOWN_FINDINGS)
        raise
