"""The Dreamer's scans on a SPARQL endpoint, across the wikis published there."""

import datetime
from collections.abc import Iterable

from kg.config import Config
from kg.dreamer.insight import Insight, rank_insights
from kg.dreamer.scans import build_insights
from kg.dreamer.scope import build_scan_scope, select_kinds, select_scans
from kg.ideas.velocity import MONTH_DAYS, Activity
from kg.query.executor import Solutions
from kg.query.parameters import assign_arguments
from kg.query.term_text import format_term_text
from kg.rdf.query_library import QueryLibrary
from kg.rdf.terms import Triple, expand_curie, get_lexical_form, make_date_literal
from kg.remote.dataset import RemoteDataset

_LAST_ACTIVE_QUERY = "SELECT ?page ?day WHERE { GRAPH kg:activity { ?page kg:lastActive ?day } }"
_ANY_IDEA_QUERY = "SELECT ?page { ?page a kg:Idea } LIMIT 1"
_CONTENT_PAGES_QUERY = """SELECT ?page WHERE {
  ?page kg:path ?path
  FILTER NOT EXISTS { ?page kg:isNavigation true }
  FILTER NOT EXISTS { GRAPH kg:freshness { ?page kg:isRetired true } }
}"""


def build_activity_graph(activity: Activity) -> list[Triple]:
    """Return the last active day of each open idea in `activity`, which needs the local files."""
    triples = []
    for record in activity.records:
        if record.is_open:
            last_day = max(activity.active_days[record.page.path], default="0001-01-01")
            literal = make_date_literal(datetime.date.fromisoformat(last_day))
            triples.append((record.page.iri, expand_curie("kg:lastActive"), literal))
    return triples


class _RemotePageDirectory:
    """The `PageDirectory` of an endpoint."""

    def __init__(self, dataset: RemoteDataset, paths: dict[str, str]) -> None:
        self._dataset = dataset
        self._paths = paths

    def format_term(self, term: str) -> str:
        return format_term_text(term, self.get_path(term), self._dataset.get_display_name)

    def get_path(self, iri: str) -> str | None:
        return self._paths.get(iri)

    def find_line(self, iri: str, predicate: str, value: str) -> int:
        return 1  # The published graph has no positions.


def run_remote_scans(
    dataset: RemoteDataset,
    config: Config,
    select: Iterable[str],
    everything: bool,
    today: datetime.date,
) -> list[Insight]:
    """Return the ranked insights of the kinds in `select`, on all pages if `everything` is set."""
    scans = QueryLibrary(config.queries).load_queries("scan")
    last_active = {row[0]: row[1] for row in dataset.select_rows(_LAST_ACTIVE_QUERY)}
    everything = everything or not dataset.select_rows(_ANY_IDEA_QUERY)
    scope = build_scan_scope(
        last_active,
        everything,
        lambda: [iri for (iri,) in dataset.select_rows(_CONTENT_PAGES_QUERY)],
        lambda: _find_dormant_ideas(last_active, today),
    )
    results = []
    terms: list[str] = []
    for scan in select_scans(scans, select_kinds(scans, select), everything):
        _, columns, rows = dataset.evaluate_query(scan, assign_arguments(scan, (), {}), today)
        bindings = [
            {column: str(term) for column, term in zip(columns, row, strict=True) if term}
            for row in rows
        ]
        terms += [term for binding in bindings for term in binding.values()]
        results.append((scan, Solutions(columns, bindings)))
    pages = _RemotePageDirectory(dataset, dataset.get_paths(terms))
    insights: list[Insight] = []
    for scan, solutions in results:
        insights += build_insights(scan, solutions, scope.get_iris(scan), pages)
    return rank_insights(insights)


def _find_dormant_ideas(last_active: dict[str, str], today: datetime.date) -> set[str]:
    cutoff = str(today - datetime.timedelta(MONTH_DAYS))
    return {iri for iri, day in last_active.items() if get_lexical_form(day) <= cutoff}
