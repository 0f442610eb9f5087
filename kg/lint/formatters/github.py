"""Format findings as GitHub Actions annotations."""

from collections.abc import Sequence
from pathlib import Path

from kg.finding import Finding
from kg.lint.formatters.repository_paths import find_wiki_directory, to_repository_path
from kg.utils.text import escape_control_characters

_COMMANDS = {"error": "error", "warning": "warning", "info": "notice"}


def format_github(findings: Sequence[Finding], root: Path) -> str:
    """Return one workflow command for each of `findings`, which belong to the wiki at `root`."""
    wiki_directory = find_wiki_directory(root)
    return "".join(_format_annotation(finding, wiki_directory) for finding in findings)


def _format_annotation(finding: Finding, wiki_directory: str) -> str:
    path = _escape_property(to_repository_path(wiki_directory, finding.path))
    return (
        f"::{_COMMANDS[finding.severity]} file={path},line={finding.line},col={finding.column},"
        f"title={_escape_property(finding.rule)}::{_escape_data(finding.message)}\n"
    )


def _escape_data(text: str) -> str:
    lines = (escape_control_characters(line).replace("%", "%25") for line in text.split("\n"))
    return "%0A".join(lines)


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")
