"""The diagnostic record that lint, validation and the compiler share."""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


class Fix(NamedTuple):
    """A safe edit: `old`, which starts at this line and column, becomes `new`."""

    line: int
    column: int
    old: str
    new: str


class Finding(NamedTuple):
    """A diagnostic. `path` is relative to the wiki root; `line` and `column` start at 1."""

    rule: str
    severity: Severity
    path: str
    line: int
    column: int
    message: str
    fix: Fix | None = None
    subject: str = ""  # Identifies the finding, e.g. by a missing page, if `message` changes.


def get_location_key(finding: Finding) -> tuple[str, int, int, str, str]:
    """Return the sort key of `finding`: its location, then its rule and message."""
    return finding.path, finding.line, finding.column, finding.rule, finding.message
