"""Format findings as text: grouped by rule, and truncated for wikis that have thousands."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from kg.finding import SEVERITIES, Finding
from kg.lint.hints import BROKEN_LINK_RULES
from kg.utils.normalization import normalize_name
from kg.utils.text import escape_control_characters, pluralize

_MAX_OTHER_LOCATIONS = 3
_MIN_SUMMARIZED_STALE_PAGES = 100
_RULES_GROUPED_BY_TARGET = (*BROKEN_LINK_RULES, "ambiguous-link")


def to_display_path(root: Path) -> Path:
    """Return `root` for display: relative if it is near the working directory, else absolute."""
    return Path(os.path.relpath(root) if root.is_relative_to(Path.cwd().parent) else root)


def format_findings(findings: Sequence[Finding], root: Path) -> Iterator[str]:
    """Yield the output lines for each of `findings`, whose paths are relative to `root`."""
    directory = to_display_path(root)
    for finding in findings:
        yield from _format_entry([finding], directory, None)


def format_grouped_findings(
    findings: Sequence[Finding], root: Path, limit: int | None
) -> Iterator[str]:
    """Yield the output lines for `findings`, errors first, with at most `limit` entries per rule.

    Links to the same missing or ambiguous target form one entry. With a `limit`, a long list
    of stale pages is only counted, since the review queue ranks them.
    """
    directory = to_display_path(root)
    max_locations = _MAX_OTHER_LOCATIONS if limit else None
    entries_by_rule: dict[tuple[int, str], dict[object, list[Finding]]] = defaultdict(dict)
    for finding in findings:
        is_grouped = finding.rule in _RULES_GROUPED_BY_TARGET
        entry_key = normalize_name(finding.subject) if is_grouped else finding
        rule_key = (SEVERITIES.index(finding.severity), finding.rule)
        entries_by_rule[rule_key].setdefault(entry_key, []).append(finding)
    for (_, rule), entries in sorted(entries_by_rule.items()):
        sorted_entries = sorted(entries.values(), key=len, reverse=True)
        yield _format_heading(rule, [finding for entry in sorted_entries for finding in entry])
        if limit and rule == "stale" and len(entries) >= _MIN_SUMMARIZED_STALE_PAGES:
            yield "To see which to check first: kg review. To see all: --select stale"
            yield ""
            continue
        for entry in sorted_entries[:limit]:
            yield from _format_entry(entry, directory, max_locations)
        if limit and (omitted_count := sum(map(len, sorted_entries[limit:]))):
            yield f"... and {omitted_count:,} more. To see all: --select {rule}"
        yield ""


def _format_heading(rule: str, findings: list[Finding]) -> str:
    page_count = len({finding.path for finding in findings})
    return f"== {rule}: {format_severity_counts(findings)} in {pluralize(page_count, 'page')}"


def _format_entry(
    findings: list[Finding], directory: Path, max_locations: int | None
) -> Iterator[str]:
    """Yield the first of `findings` in full, then up to `max_locations` other locations."""
    line_groups = groupby(findings, lambda finding: (finding.path, finding.line))
    first, *others = (next(group) for _, group in line_groups)
    location = f"{directory / first.path}:{first.line}:{first.column}"
    yield escape_control_characters(f"{location} {first.severity} {first.rule}")
    yield from (f"  {escape_control_characters(line)}" for line in first.message.split("\n"))
    if others:
        displayed = others[:max_locations]
        locations = ", ".join(f"{directory / other.path}:{other.line}" for other in displayed)
        omitted_count = len(others) - len(displayed)
        suffix = f" and {omitted_count:,} more" if omitted_count else ""
        yield escape_control_characters(f"  Also at {locations}{suffix}")


def format_severity_counts(findings: Sequence[Finding]) -> str:
    """Return the number of `findings` of each severity, such as `1 error, 2 warnings`."""
    counts = Counter(finding.severity for finding in findings)
    parts = [
        f"{count:,} info" if severity == "info" else pluralize(count, severity)
        for severity in SEVERITIES
        if (count := counts[severity])
    ]
    return ", ".join(parts) or "No findings"
