"""Format findings as a JSON array."""

from collections.abc import Sequence

from kg.finding import Finding
from kg.utils.tables import format_json_array


def format_json(findings: Sequence[Finding]) -> str:
    """Return `findings` as a JSON array of objects."""
    return format_json_array([_to_json_object(finding) for finding in findings])


def _to_json_object(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "message": finding.message,
        "fix": finding.fix._asdict() if finding.fix else None,
    }
