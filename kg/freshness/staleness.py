"""When pages become stale, and which are outdated: `GRAPH kg:freshness`.

Nothing here depends on today's date, so queries and rules only compare dates.
"""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

import pyoxigraph as ox

from kg.config import Config
from kg.freshness.dates import PageSummary
from kg.freshness.outdated import DISPLAYED_HOPS, Chain, Edge, Outdated, find_outdated_pages
from kg.freshness.reviews import Dependency, Reviews
from kg.graph.dataset import BASIS_GRAPH, FRESHNESS_GRAPH, Dataset, Quad
from kg.graph.status import find_retired_pages
from kg.graph.vocabulary import Vocabulary
from kg.rdf import terms
from kg.rdf.store import get_pairs
from kg.rdf.terms import (
    TRUE,
    Triple,
    expand_curie,
    get_display_name,
    get_local_name,
    is_literal,
    normalize_literal,
)
from kg.utils.normalization import normalize_name

_DEFAULT_MAX_AGE_DAYS = 180
_CONFIDENCE_STEP_DAYS = 90
_CONFIDENCE_LEVELS = {"high": 3, "medium": 2, "low": 1}
_MAX_NAMES = 5

_get_cached_local_name = cache(get_local_name)
_get_cached_display_name = lru_cache(2**16)(get_display_name)


def compute_freshness(
    config: Config,
    vocabulary: Vocabulary,
    store: ox.Store,
    reviews: Reviews,
    pages: Iterable[PageSummary],
) -> set[Quad]:
    """Return the quads of `kg:freshness` for the graph in `store`, its `reviews` and `pages`."""
    retired = find_retired_pages(store)
    exempt = retired | {page for page, _ in get_pairs(store, "kg:isNavigation")}
    review_dates = {
        page: page_dates.reviewed_on
        for page, page_dates in reviews.dates.items()
        if page.startswith(f"<{config.base}") and page not in exempt
    }
    triples = [(page, "kg:isRetired", TRUE) for page in retired]
    stale_dates = _compute_stale_dates(config, store, review_dates, exempt)
    triples += [(page, "kg:staleOn", day) for page, day in stale_dates.items()]
    triples += _iter_confidence_triples(store, review_dates)
    edges = _read_edges(store, Dataset(config, vocabulary), pages)
    outdated_pages = find_outdated_pages(reviews, edges, review_dates)
    triples += _iter_outdated_triples(outdated_pages, config.base)
    expand_cached_curie = cache(expand_curie)
    return {(s, expand_cached_curie(p), o, FRESHNESS_GRAPH) for s, p, o in triples}


@cache
def _add_days(day: str, day_count: int) -> str:
    """Return the date literal `day_count` days after the ISO date `day`, at most `date.max`."""
    ordinal = datetime.date.fromisoformat(day).toordinal() + day_count
    return terms.make_date_literal(
        datetime.date.fromordinal(min(ordinal, datetime.date.max.toordinal()))
    )


def compute_age_limits(
    config: Config, store: ox.Store, review_dates: dict[str, str]
) -> dict[str, str]:
    """Return the first date on which each page exceeds its `max_age`, as a literal."""
    max_age_by_type = {normalize_name(name): day_count for name, day_count in config.max_age}
    default_max_age = max_age_by_type.pop("default", _DEFAULT_MAX_AGE_DAYS)
    max_ages: dict[str, int] = {}
    if max_age_by_type:
        for page, type_name in get_pairs(store, "kg:typeName"):
            if (max_age := max_age_by_type.get(normalize_literal(type_name))) is not None:
                max_ages[page] = min(max_age, max_ages.get(page, max_age))
    # A source page records a fixed document.
    ageless = {page for page, _ in get_pairs(store, "kg:isSource", BASIS_GRAPH)} - max_ages.keys()
    return {
        page: _add_days(day, max_ages.get(page, default_max_age) + 1)
        for page, day in review_dates.items()
        if page not in ageless
    }


def _compute_stale_dates(
    config: Config, store: ox.Store, review_dates: dict[str, str], exempt: set[str]
) -> dict[str, str]:
    """Return the first date on which each page that is not `exempt` is stale, as a literal."""
    stale_dates = compute_age_limits(config, store, review_dates)
    for page, day in get_pairs(store, "kg:staleAfter"):
        if page not in exempt:
            stale_dates[page] = min(day, stale_dates.get(page, day))
    return stale_dates


def _iter_confidence_triples(store: ox.Store, review_dates: dict[str, str]) -> Iterator[Triple]:
    """Yield a triple for each date on which a page's confidence drops by one level."""
    for page, confidence in get_pairs(store, "field:confidence"):
        if page not in review_dates:
            continue
        for step in range(1, _CONFIDENCE_LEVELS.get(normalize_literal(confidence), 0) + 1):
            day = _add_days(review_dates[page], step * _CONFIDENCE_STEP_DAYS)
            yield page, "kg:confidenceSinksOn", day


def _read_edges(store: ox.Store, dataset: Dataset, pages: Iterable[PageSummary]) -> list[Edge]:
    """Return one edge for each page or file, or section of a page, on which a page rests."""
    predicates: dict[tuple[str, str], str] = {}
    for predicate in dataset.rests_on:
        for pair in get_pairs(store, predicate):
            if pair[0] != pair[1] and not is_literal(pair[1]):
                predicates.setdefault(pair, predicate)
    anchors = defaultdict(list)
    for page in pages:
        for predicate, target, anchor in page.edge_anchors:
            if dataset.implies_rests_on(predicate):
                anchors[page.iri, target].append(anchor)
    edges = []
    for (iri, target), predicate in sorted(predicates.items()):
        sections = anchors.get((iri, target), [None])
        for anchor in dict.fromkeys(sections) if all(sections) else [None]:
            edges.append(Edge(iri, predicate, Dependency(target, anchor)))
    return edges


def _iter_outdated_triples(outdated_pages: dict[str, Outdated], base: str) -> Iterator[Triple]:
    for page, outdated in outdated_pages.items():
        weight, lines = outdated.summary
        chain = outdated.chain
        yield page, "kg:outdatedBy", chain.last_edges[-1].dependency.iri
        yield page, "kg:outdatedVia", chain.first_edges[0].dependency.iri
        yield page, "kg:outdatedChain", terms.make_text_literal(_format_chain(page, chain, base))
        yield page, "kg:outdatedWeight", str(ox.Literal(float(weight)))
        if lines:
            yield page, "kg:outdatedLines", terms.make_text_literal(lines)
        if outdated.other_causes:
            names = _format_names(outdated.other_causes, base)
            yield page, "kg:outdatedAlsoBy", terms.make_text_literal(names)


def _format_names(iris: Sequence[str], base: str) -> str:
    names = ", ".join(_get_cached_display_name(iri[1:-1], base) for iri in iris[:_MAX_NAMES])
    return f"{names} and {len(iris) - _MAX_NAMES:,} more" if iris[_MAX_NAMES:] else names


def _format_chain(page: str, chain: Chain, base: str) -> str:
    """Return `chain` from `page` as text, without the middle edges if it is long."""
    start = get_display_name(page[1:-1], base)
    omitted_count = chain.length - 2 * DISPLAYED_HOPS
    if omitted_count <= 0:
        return start + _format_edges(chain.first_edges, base)
    head = _format_edges(chain.first_edges[:DISPLAYED_HOPS], base)
    return f"{start}{head} ... {omitted_count} more ...{_format_edges(chain.last_edges, base)}"


def _format_edges(edges: tuple[Edge, ...], base: str) -> str:
    return "".join(
        f" -{_get_cached_local_name(predicate)}-> {_get_cached_display_name(iri[1:-1], base)}"
        + (f"#{anchor}" if anchor else "")
        for _, predicate, (iri, anchor) in edges
    )
