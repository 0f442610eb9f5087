"""The Dreamer's scans on the local wiki."""

import datetime
from collections.abc import Callable, Iterable
from functools import cache, partial

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.dreamer.insight import Insight, rank_insights
from kg.dreamer.report import Dream, list_blockers, mark_new_insights
from kg.dreamer.scans import build_insights
from kg.dreamer.scope import (
    SIMILARITY_KINDS,
    build_scan_scope,
    collect_empty_hints,
    select_kinds,
    select_scans,
)
from kg.graph.dataset import FRESHNESS_GRAPH
from kg.ideas.velocity import Activity
from kg.query.executor import submit_query
from kg.query.term_lookup import find_statement_line, format_term
from kg.rdf.query_library import QueryLibrary
from kg.rdf.store import get_pairs
from kg.utils.parallel import start_thread_pool
from kg.utils.text import parse_name_list


class _LocalPageDirectory:
    """The `PageDirectory` of a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._pages = snapshot.by_iri
        self._format_term = cache(partial(format_term, snapshot))

    def format_term(self, term: str) -> str:
        return self._format_term(term)

    def get_path(self, iri: str) -> str | None:
        return page.path if (page := self._pages.get(iri)) else None

    def find_line(self, iri: str, predicate: str, value: str) -> int:
        return find_statement_line(self._pages[iri], predicate, value)


@retry_on_corrupt_cache
def run_dreamer(
    config: Config, today: datetime.date, select: Iterable[str], everything: bool, model: str
) -> Dream:
    """Return the insights of the kinds in `select`. A `model` comments on the best ones."""
    select = parse_name_list(select)
    with Cache(config).open_snapshot(today) as snapshot:
        activity = Activity(snapshot, today)
        finish_scans = run_scans(activity, select, everything)
    insights = mark_new_insights(finish_scans(), config.root, today)
    if model:
        from kg.dreamer.comments import add_model_comments

        insights = add_model_comments(config.root, [*snapshot.by_path], insights, model)
    scans = QueryLibrary(config.queries).load_queries("scan")
    hints = collect_empty_hints(scans, select, everything or not activity.records, insights)
    return Dream(today, insights, list_blockers(activity.records), hints)


def run_scans(
    activity: Activity, select: Iterable[str] = (), everything: bool = False
) -> Callable[[], list[Insight]]:
    """Run the SPARQL scans of the kinds in `select`, on all pages if `everything` is set.

    Return a function that adds the similarity insights and ranks all. It needs no cache lock.
    """
    snapshot = activity.snapshot
    scans = QueryLibrary(snapshot.config.queries).load_queries("scan")
    kinds = select_kinds(scans, select)
    everything = everything or not activity.records
    insights: list[Insight] = []
    with start_thread_pool() as executor:
        pending = [
            (scan, submit_query(executor, snapshot, scan, activity.today))
            for scan in select_scans(scans, kinds, everything)
        ]
        scope = build_scan_scope(
            (record.page.iri for record in activity.records if record.is_open),
            everything,
            partial(_find_content_pages, snapshot),
            partial(_find_dormant_ideas, activity),
        )
        pages = _LocalPageDirectory(snapshot)
        for scan, wait_for_solutions in pending:
            iris = scope.get_iris(scan)
            insights += build_insights(scan, wait_for_solutions(), iris, pages)
    return partial(_finish_scans, snapshot, insights, scope.iris, kinds)


def _finish_scans(
    snapshot: Snapshot, insights: list[Insight], iris: set[str], kinds: set[str]
) -> list[Insight]:
    """Add the similarity insights of `kinds` on `iris` to `insights`, and rank them."""
    available = SIMILARITY_KINDS if snapshot.config.skills else SIMILARITY_KINDS - {"skill-match"}
    if kinds & available:
        from kg.dreamer.similarity import find_similarity_insights

        duplicates = {tuple(insight.pages) for insight in insights if insight.kind == "duplicate"}
        paths = {snapshot.by_iri[iri].path for iri in iris}
        insights += [
            insight
            for insight in find_similarity_insights(snapshot, paths, kinds)
            if insight.kind in kinds and tuple(insight.pages) not in duplicates
        ]
    return rank_insights(insights)


def _find_content_pages(snapshot: Snapshot) -> set[str]:
    retired = {iri for iri, _ in get_pairs(snapshot.store, "kg:isRetired", FRESHNESS_GRAPH)}
    return {page.iri for page in snapshot.pages if not page.is_navigation} - retired


def _find_dormant_ideas(activity: Activity) -> set[str]:
    return {
        record.page.iri
        for record in activity.records
        if record.is_open and not activity.score_idea(record).velocity_30d
    }
