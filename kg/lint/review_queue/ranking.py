"""Collecting the reasons to review each page, and ranking the pages."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from kg.cache.snapshot import Snapshot
from kg.finding import Finding
from kg.freshness.staleness import compute_age_limits
from kg.freshness.statements import DETAIL_WEIGHT
from kg.graph.dataset import BASIS_GRAPH, DATES_GRAPH, FRESHNESS_GRAPH, RESTS_ON
from kg.graph.page_types import is_raw_path
from kg.lint.registry import RuleSelection, load_rules
from kg.lint.review_queue.records import ReviewItem, ReviewReason, to_result
from kg.lint.review_queue.relevance import get_relevance
from kg.lint.review_queue.uncited_sources import UNCITED_SOURCE, find_uncited_sources
from kg.lint.runner import lint_snapshot
from kg.pages.names import strip_extension
from kg.pages.reader import read_page
from kg.query.report import ReportSection
from kg.rdf.store import get_pairs
from kg.rdf.terms import RDF_TYPE, get_lexical_form, is_literal
from kg.utils.graph_algorithms import group_successors
from kg.utils.text import format_list, pluralize

_RULES = ("outdated", "contested", "stale")
# The weights of changes and of sources are on the same scale.
_CRITICISM_WEIGHT = 4.0
_INDIRECT_CHANGE_FACTOR = 0.2
_REPEATED_CAUSE_DISCOUNT = 0.25
_FURTHER_REASON_FACTOR = 0.3


def build_review_queue(snapshot: Snapshot, today: datetime.date) -> list[ReviewItem]:
    """Return the pages to review on `today`: those with evidence, then those that are only old."""
    other_rules = load_rules(snapshot.config).keys() - _RULES
    findings = lint_snapshot(snapshot, RuleSelection(snapshot.config, ignore=other_rules), today)
    return rank_pages(snapshot, findings, today)


def rank_pages(
    snapshot: Snapshot, findings: list[Finding], today: datetime.date
) -> list[ReviewItem]:
    """Return the review queue, given the lint `findings` of `snapshot`, so that the two agree."""
    return _QueueBuilder(snapshot, today).build_items(findings)


def build_queue_section(snapshot: Snapshot, today: datetime.date) -> ReportSection:
    """Return the review queue as a section of the report."""
    summary = "The pages to check next: those with evidence, then those that are only old."
    result = to_result(build_review_queue(snapshot, today))
    return ReportSection("Review queue", summary, "kg review", result, None)


def _discount_repeated_causes(
    reasons: list[tuple[str, ReviewReason]],
) -> Iterator[tuple[str, ReviewReason]]:
    """Yield `reasons`, with a lower weight for each further page that one change outdates."""
    counts: Counter[tuple[str, ...]] = Counter()
    for iri, reason in sorted(reasons, key=lambda pair: (-pair[1].weight, pair[0])):
        divisor = 1.0
        if reason.kind == "outdated":
            # A bulk edit makes the same change in many dependencies.
            change = reason.excerpt[:2] or reason.causes
            divisor += _REPEATED_CAUSE_DISCOUNT * counts[change]
            counts[change] += 1
        yield iri, reason._replace(weight=reason.weight / divisor)


def _order_reasons(reasons: list[ReviewReason]) -> tuple[ReviewReason, ...]:
    """Return `reasons`, the strongest first. Further ones without weight lose their excerpt."""
    first, *others = sorted(reasons, key=lambda reason: (-reason.weight, reason.kind != "stale"))
    return first, *(reason if reason.weight else reason._replace(excerpt=()) for reason in others)


class _QueueBuilder:
    """Reads the graphs that the queue needs from `snapshot`, once."""

    def __init__(self, snapshot: Snapshot, today: datetime.date) -> None:
        self._snapshot = snapshot
        self._today = today
        self._selection = RuleSelection(snapshot.config)
        self._review_dates = self._read_texts("kg:reviewedOn", DATES_GRAPH)
        self._change_dates = self._read_texts("kg:changedOn", DATES_GRAPH)
        self._stale_dates = self._read_texts("kg:staleOn", FRESHNESS_GRAPH)
        self._changed_lines = self._read_texts("kg:outdatedLines", FRESHNESS_GRAPH)
        self._change_weights = self._read_texts("kg:outdatedWeight", FRESHNESS_GRAPH)
        self._other_causes = self._read_texts("kg:outdatedAlsoBy", FRESHNESS_GRAPH)
        self._verified_dates = self._read_texts("kg:verified")
        store = snapshot.store
        self._expiry_dates = {
            (iri, get_lexical_form(day)) for iri, day in get_pairs(store, "kg:staleAfter")
        }
        self._outdated_by = dict(get_pairs(store, "kg:outdatedBy", FRESHNESS_GRAPH))
        self._outdated_via = dict(get_pairs(store, "kg:outdatedVia", FRESHNESS_GRAPH))
        retired = dict(get_pairs(store, "kg:isRetired", FRESHNESS_GRAPH))
        # Retired and navigation pages are not queued, and do not count for other pages.
        self._links = {
            page.iri: {o for _, p, o in page.triples if o[0] == "<" and p != RDF_TYPE} - {page.iri}
            for page in snapshot.pages
            if page.iri not in retired and not page.is_navigation
        }
        self._backlinks = group_successors(
            (target, iri)
            for iri, targets in self._links.items()
            for target in targets
            if target in self._links
        )
        self._dependent_counts = Counter(
            basis for iri, basis in get_pairs(store, RESTS_ON, BASIS_GRAPH) if iri in self._links
        )

    def _read_texts(self, predicate: str, graph: str | None = None) -> dict[str, str]:
        """Return the greatest literal value of `predicate` in `graph`, by subject."""
        pairs = sorted(get_pairs(self._snapshot.store, predicate, graph))
        return {iri: get_lexical_form(value) for iri, value in pairs if is_literal(value)}

    def build_items(self, findings: list[Finding]) -> list[ReviewItem]:
        """Return the ranked queue."""
        reasons_by_iri: dict[str, list[ReviewReason]] = defaultdict(list)
        lint_reasons = _discount_repeated_causes(list(self._iter_lint_reasons(findings)))
        for iri, reason in (*lint_reasons, *self._iter_source_reasons()):
            reasons_by_iri[iri].append(reason)
        items = []
        for iri, reasons in reasons_by_iri.items():
            reviewed_on = self._review_dates.get(iri)
            items.append(
                ReviewItem(
                    self._snapshot.by_iri[iri].path,
                    _order_reasons(reasons),
                    datetime.date.fromisoformat(reviewed_on) if reviewed_on else None,
                    self._dependent_counts[iri],
                    len(self._backlinks.get(iri, ())),
                )
            )
        return sorted(items, key=self._get_rank)

    def _get_rank(
        self, item: ReviewItem
    ) -> tuple[float, bool, bool, bool, int, int, datetime.date, str]:
        page = self._snapshot.by_path[item.path]
        strongest, *others = (reason.weight for reason in item.reasons)
        weight = strongest + _FURTHER_REASON_FACTOR * sum(others)
        is_stale = any(reason.kind == "stale" for reason in item.reasons)
        is_expired = self._has_expired(page.iri) and is_stale
        # Many pages rest on a fixed document, but its age says nothing about it.
        is_fixed = page.is_source or is_raw_path(page.path)
        reviewed = item.reviewed or datetime.date.min
        return (
            -weight,
            not is_stale,
            not is_expired,
            is_fixed,
            -item.dependents,
            -item.backlinks,
            reviewed,
            item.path,
        )

    def _iter_lint_reasons(self, findings: list[Finding]) -> Iterator[tuple[str, ReviewReason]]:
        """Yield one reason for each page and freshness rule in `findings`."""
        paths = {strip_extension(path): path for path in self._snapshot.by_path}
        subjects: dict[tuple[str, str], list[str]] = defaultdict(list)
        for finding in findings:
            if finding.rule in _RULES and (page := self._snapshot.by_path.get(finding.path)):
                subjects[page.iri, finding.rule].append(paths.get(finding.subject, finding.subject))
        for (iri, rule), causes in subjects.items():
            if iri not in self._links:
                continue
            if rule == "outdated":
                yield iri, self._describe_change(iri, causes)
            elif rule == "contested":
                text = f"Criticized after its review by {format_list(causes)}."
                weight = _CRITICISM_WEIGHT * len(causes)
                yield iri, ReviewReason(rule, text, tuple(causes), weight=weight)
            elif not self._is_expiry_reviewed(iri):
                yield iri, self._describe_age(iri)

    def _iter_source_reasons(self) -> Iterator[tuple[str, ReviewReason]]:
        snapshot = self._snapshot
        reasons = find_uncited_sources(snapshot, self._review_dates, self._links, self._today)
        for iri, reason in reasons.items():
            finding = Finding(UNCITED_SOURCE, "info", snapshot.by_iri[iri].path, 1, 1, reason.text)
            if any(self._selection.filter_findings([finding], snapshot.by_path)):
                yield iri, reason

    def _describe_change(self, iri: str, causes: list[str]) -> ReviewReason:
        cause = self._outdated_by.get(iri, "")
        via = self._outdated_via.get(iri, cause)
        via_page = self._snapshot.by_iri.get(via)
        route = f" through {via_page.path}" if via_page and via != cause else ""
        changed_on = self._change_dates.get(cause)
        change = f"changed on {changed_on}" if changed_on else "changed"
        text = f"Rests{route} on {format_list(causes)}, which {change}, after its review."
        lines = self._changed_lines.get(iri, "").splitlines()
        weight = float(self._change_weights.get(iri, 0))
        if weight and lines and not route:
            page = self._snapshot.by_iri[iri]
            page_text = read_page(self._snapshot.config.root, page.path).text
            weight *= get_relevance(lines, page, page_text)
        if weight <= DETAIL_WEIGHT:
            weight = 0  # Too weak to act on.
        elif route:
            weight *= _INDIRECT_CHANGE_FACTOR
        if other_causes := self._other_causes.get(iri):
            text += f" Also changed: {other_causes}."
        return ReviewReason("outdated", text, tuple(causes), tuple(lines), weight)

    def _has_expired(self, iri: str) -> bool:
        """Return whether the page `iri` is stale because of its `stale_after` date."""
        return (iri, self._stale_dates.get(iri)) in self._expiry_dates

    def _is_expiry_reviewed(self, iri: str) -> bool:
        """Return whether `iri` was verified since it expired, and within its `max_age`."""
        if not self._has_expired(iri) or self._verified_dates.get(iri, "") < self._stale_dates[iri]:
            return False
        age_limit = self._age_limits.get(iri)
        return age_limit is None or get_lexical_form(age_limit) > self._today.isoformat()

    @cached_property
    def _age_limits(self) -> dict[str, str]:
        return compute_age_limits(self._snapshot.config, self._snapshot.store, self._review_dates)

    def _describe_age(self, iri: str) -> ReviewReason:
        if self._has_expired(iri):
            text = f"Expired on {self._stale_dates[iri]}"
        else:
            text = f"Not reviewed since {self._review_dates.get(iri, 'it was written')}"
        counts = {
            "dependent": self._dependent_counts[iri],
            "backlink": len(self._backlinks.get(iri, ())),
        }
        usage = format_list([pluralize(count, noun) for noun, count in counts.items() if count])
        text = f"{text}, and has {usage}." if usage else f"{text}."
        if newer_paths := self._list_newer_backlinks(iri):
            text += f" Changed since, and linking to it: {format_list(newer_paths, 3)}."
        return ReviewReason("stale", text, tuple(newer_paths))

    def _list_newer_backlinks(self, iri: str) -> list[str]:
        """Return the pages that link to `iri` and changed after its review, the latest first."""
        reviewed_on = self._review_dates.get(iri, "")
        pages = (self._snapshot.by_iri[other] for other in self._backlinks.get(iri, ()))
        changes = [
            (day, page.path)
            for page in pages
            if (day := self._change_dates.get(page.iri, "")) > reviewed_on and not page.is_source
        ]
        return [path for _, path in sorted(changes, reverse=True)]
