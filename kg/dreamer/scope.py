"""Which scans run, and which pages they cover, both locally and on an endpoint."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from kg.dreamer.insight import Insight
from kg.dreamer.scans import get_insight_kind
from kg.errors import UsageError
from kg.rdf.query_library import Query
from kg.utils.fuzzy_match import find_close_matches, format_suggestions
from kg.utils.text import parse_name_list

SIMILARITY_KINDS = {"duplicate", "missing-link", "skill-match"}
_SIMILARITY_EMPTY_HINTS = {
    "missing-link": "No likely link is missing.",
    "skill-match": "No skill matches. This needs a `skills` directory in kg.toml.",
}


class ScanScope(NamedTuple):
    """The IRIs of the pages to scan."""

    iris: set[str]
    find_dormant_ideas: Callable[[], set[str]]  # Deferred, since it reads the git history.

    def get_iris(self, scan: Query) -> set[str]:
        """Return the IRIs of the pages that `scan` covers, according to its `scope` header."""
        if scan.source.get_value("scope") == "dormant":
            return self.find_dormant_ideas()
        return self.iris


def build_scan_scope(
    open_ideas: Iterable[str],
    everything: bool,
    find_content_pages: Callable[[], Iterable[str]],
    find_dormant_ideas: Callable[[], set[str]],
) -> ScanScope:
    """Return the scope of `open_ideas` and, with `everything`, of the content pages."""
    iris = set(open_ideas)
    if everything:
        iris.update(find_content_pages())
    return ScanScope(iris, find_dormant_ideas)


def select_kinds(scans: list[Query], select: Iterable[str]) -> set[str]:
    """Return the insight kinds in `select`, or all if it is empty. Reject an unknown kind."""
    known = {*map(get_insight_kind, scans), *SIMILARITY_KINDS}
    selected = parse_name_list(select)
    if unknown := selected - known:
        name = min(unknown)
        hint = format_suggestions(find_close_matches(name, known))
        hint = hint or f" Use {', '.join(sorted(known))}."
        raise UsageError(f"There is no kind of insight `{name}`.{hint}")
    return selected or known


def select_scans(scans: list[Query], kinds: set[str], everything: bool) -> list[Query]:
    """Return the `scans` of `kinds`. Those with `scope: all` require `everything`."""
    applicable = [scan for scan in scans if everything or scan.source.get_value("scope") != "all"]
    return [scan for scan in applicable if get_insight_kind(scan) in kinds]


def collect_empty_hints(
    scans: list[Query], select: Iterable[str], everything: bool, insights: list[Insight]
) -> dict[str, str]:
    """Return why each kind in `select` has none of `insights`, from the headers of `scans`."""
    kinds = select_kinds(scans, select) - {insight.kind for insight in insights}
    hints = {kind: _SIMILARITY_EMPTY_HINTS.get(kind, "") for kind in sorted(kinds)}
    for scan in select_scans(scans, kinds, everything):
        kind = get_insight_kind(scan)
        hints[kind] = f"{hints[kind]} {scan.empty_hint}".strip()
    return {kind: hint for kind, hint in hints.items() if hint}
