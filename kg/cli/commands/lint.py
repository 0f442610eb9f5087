import sys
from collections import Counter
from collections.abc import Iterator

import click

from kg.cli.changes import diff_option, show_changes
from kg.cli.completers import complete_page
from kg.cli.findings import (
    FINDING_FORMATS,
    ignore_option,
    select_option,
    show_findings,
    warn_of_interrupted_edit,
)
from kg.cli.options import at_option, format_option, select_revision, today_option, wiki_option
from kg.cli.output import echo_line
from kg.edit.fix import is_fixable
from kg.errors import UsageError
from kg.finding import SEVERITIES
from kg.lint.formatters.text import format_severity_counts
from kg.lint.runner import Findings
from kg.pages.discovery import SYMLINKED_DIRECTORY, list_wiki_files
from kg.utils.text import pluralize
from kg.wiki import Wiki

_FAIL_ON_LEVELS = [*SEVERITIES, "never"]
_MAX_ENTRIES_PER_RULE = 10


@click.command("lint")
@click.argument("paths", nargs=-1, shell_complete=complete_page)
@wiki_option
@at_option
@today_option
@select_option
@ignore_option
@click.option(
    "--fail-on",
    type=click.Choice(_FAIL_ON_LEVELS),
    default="error",
    help="Exit 1 on a finding of this severity or higher. Default: error.",
)
@click.option("--fix", is_flag=True, help="Apply the safe fixes, and show the remaining findings.")
@diff_option
@format_option(*FINDING_FORMATS)
def run_command(
    paths: tuple[str, ...],
    wiki: Wiki,
    revision: str | None,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: str,
    fix: bool,
    diff: bool,
    output_format: str,
) -> None:
    """Report problems in the wiki, or in the pages and directories in PATHS.

    Without --select or PATHS, the text shows ten entries for each rule. Info is only counted unless
    it is selected. `kg explain RULE` describes a rule.
    """
    if revision is not None and (fix or diff):
        option = "--fix" if fix else "--diff"
        raise UsageError(f"{option} cannot be combined with --at: a commit is read-only.")
    wiki = select_revision(wiki, revision)
    if fix and not diff:
        wiki.fix([])  # Recover an interrupted edit first, so that lint sees its result.
    findings = wiki.lint(*paths, select=select, ignore=ignore)
    if fix or diff:
        show_changes(wiki.fix(findings, write=not diff), diff, "Fixed", err=True)
        if diff:
            return
        findings = wiki.lint(*paths, select=select, ignore=ignore)
    include_info = select or fail_on == "info" or output_format in ("json", "sarif")
    shown_findings = [finding for finding in findings if include_info or finding.severity != "info"]
    show_findings(
        shown_findings, output_format, wiki, None if select or paths else _MAX_ENTRIES_PER_RULE
    )
    for line in _format_summary(findings, len(shown_findings) < len(findings), revision is None):
        click.echo(line, err=True)
    if revision is None:
        _warn_of_unread_files(wiki)
    failing_severities = (
        () if fail_on == "never" else _FAIL_ON_LEVELS[: _FAIL_ON_LEVELS.index(fail_on) + 1]
    )
    sys.exit(int(any(finding.severity in failing_severities for finding in findings)))


def _warn_of_unread_files(wiki: Wiki) -> None:
    warn_of_interrupted_edit(wiki)
    for path, reason in sorted(list_wiki_files(wiki.config).skipped.items()):
        if reason == SYMLINKED_DIRECTORY:
            echo_line(f"Not read: {path} is a {reason} outside the wiki.", err=True)


def _format_summary(findings: Findings, is_info_hidden: bool, can_fix: bool) -> Iterator[str]:
    yield f"{format_severity_counts(findings)}."
    if is_info_hidden:
        info_counts = Counter(finding.rule for finding in findings if finding.severity == "info")
        rule_counts = ", ".join(f"{count:,} {rule}" for rule, count in info_counts.most_common())
        yield f"Info: {rule_counts}. To see them: --select info"
    if can_fix and (fixable_count := sum(map(is_fixable, findings))):
        yield f"--fix can fix {fixable_count:,}."
    if findings.undated:
        yield f"Without a date, so never stale or outdated: {pluralize(findings.undated, 'page')}."
    if findings.uncertain:
        yield (
            "Freshness is not fully checked, because this partial clone lacks old versions of "
            f"{pluralize(findings.uncertain, 'page')}."
        )
