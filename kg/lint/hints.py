"""Spelling suggestions for the targets of broken links."""

import re
from collections import Counter

from kg.cache.snapshot import Snapshot
from kg.finding import Finding
from kg.pages.names import get_stem, strip_extension
from kg.utils.fuzzy_match import find_similar_strings
from kg.utils.normalization import normalize_name

BROKEN_LINK_RULES = ("broken-edge", "broken-link")
# A fuzzy search scans all names, so it runs only for the most frequent targets.
_MAX_FUZZY_TARGETS = 100
_MIN_SIMILARITY_PERCENT = 82


def add_target_hints(findings: list[Finding], snapshot: Snapshot) -> list[Finding]:
    """Return `findings`, with a similar name from `snapshot` suggested for each broken link."""
    target_counts = Counter(
        finding.subject for finding in findings if finding.rule in BROKEN_LINK_RULES
    )
    if not target_counts:
        return findings
    paths_by_name = _index_paths_by_name(snapshot)
    names = list(paths_by_name)
    hints = {}
    for rank, (target, _) in enumerate(target_counts.most_common()):
        name = normalize_name(get_stem(target.rstrip("/")))
        if name not in paths_by_name and rank < _MAX_FUZZY_TARGETS:
            name = _find_similar_name(name, names) or name
        if name in paths_by_name and (suggestion := strip_extension(paths_by_name[name])) != target:
            hints[target] = f" Did you mean `{suggestion}`?"
    return [
        finding._replace(message=finding.message + hints[finding.subject])
        if finding.rule in BROKEN_LINK_RULES and finding.subject in hints
        else finding
        for finding in findings
    ]


def _index_paths_by_name(snapshot: Snapshot) -> dict[str, str]:
    """Map normalized names to paths. A file name overrides an id, alias or title."""
    listing = snapshot.files.listing
    paths_by_name = {
        normalize_name(name): path
        for path, page_names in sorted(snapshot.names.items())
        for names in page_names.groups
        for name in names
    }
    for path in [*sorted(listing.files), *reversed(listing.pages)]:
        paths_by_name[normalize_name(get_stem(path))] = path
    return paths_by_name


def _find_similar_name(name: str, candidates: list[str]) -> str | None:
    """Return the closest of `candidates` with equal numbers: `issue-12` is not `issue-13`."""
    for candidate in find_similar_strings(name, candidates, _MIN_SIMILARITY_PERCENT):
        if _extract_numbers(candidate) == _extract_numbers(name):
            return candidate
    return None


def _extract_numbers(name: str) -> list[str]:
    return re.findall(r"\d+", name)
