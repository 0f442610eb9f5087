"""Write findings to the GitHub Actions job summary, which has no limit of ten per level."""

from collections.abc import Sequence
from pathlib import Path

from kg.errors import FileError
from kg.finding import SEVERITIES, Finding
from kg.utils.text import escape_markdown, pluralize

_MAX_SUMMARY_BYTES = 2**20  # GitHub rejects a larger summary entirely.
_MAX_IMPACT_BYTES = 60_000
_FOOTER_BYTES = 200


def append_job_summary(file: Path, findings: Sequence[Finding]) -> None:
    """Append a Markdown table of `findings` to `file`, errors first, within the size limit."""
    header = f"\n### kg: {pluralize(len(findings), 'finding')}\n\n"
    if findings:
        header += "| Severity | Rule | Location | Message |\n|---|---|---|---|\n"
    sorted_findings = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
    _append_table(file, header, [*map(_format_row, sorted_findings)], "finding", _MAX_SUMMARY_BYTES)


def append_impact_summary(file: Path, impact: Sequence[Finding]) -> None:
    """Append a Markdown table of the `outdated` findings in `impact`, if it has any, to `file`."""
    if impact:
        page_count = len({finding.path for finding in impact})
        header = f"\n### This change outdates {pluralize(page_count, 'page')}\n\n"
        header += "| Page | Cause |\n|---|---|\n"
        rows = [f"| {escape_markdown(item.path)} | {_format_message(item)} |\n" for item in impact]
        _append_table(file, header, rows, "page", _MAX_IMPACT_BYTES)


def _append_table(file: Path, header: str, rows: list[str], noun: str, max_bytes: int) -> None:
    """Append `header` and as many `rows`, each one `noun`, as fit in `max_bytes` and in `file`."""
    try:
        with file.open("ab") as summary:
            max_bytes = min(max_bytes, _MAX_SUMMARY_BYTES - summary.tell())
            summary.write(_format_table(header, rows, noun, max_bytes))
    except OSError as error:
        raise FileError(f"Cannot write GITHUB_STEP_SUMMARY ({file}): {error.strerror}.") from error


def _format_table(header: str, rows: list[str], noun: str, max_bytes: int) -> bytes:
    content = bytearray(header.encode())
    for index, row in enumerate(map(str.encode, rows)):
        if len(content) + len(row) > max_bytes - _FOOTER_BYTES:
            omitted = pluralize(len(rows) - index, f"more {noun}")
            content += f"\nThe step's log has {omitted}: a summary has a size limit.\n".encode()
            break
        content += row
    return bytes(content) if len(content) <= max_bytes else b""


def _format_row(finding: Finding) -> str:
    location = escape_markdown(f"{finding.path}:{finding.line}")
    message = _format_message(finding)
    return f"| {finding.severity} | {escape_markdown(finding.rule)} | {location} | {message} |\n"


def _format_message(finding: Finding) -> str:
    return "<br>".join(map(escape_markdown, finding.message.split("\n")))
