"""The link network that the explorer draws: the whole wiki, or the subgraph around one page."""

from collections import defaultdict
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.graph.compiled_page import TITLE, TYPE_NAME, CompiledPage
from kg.graph.dataset import Dataset
from kg.rdf.terms import Triple, get_lexical_form, get_local_name, is_literal
from kg.utils.graph_algorithms import find_reachable, group_successors


class Network(NamedTuple):
    """Pages, as parallel lists, and the links between them."""

    paths: list[str]
    titles: list[str]
    types: list[str]
    edges: dict[str, list[int]]  # By link kind: alternating source and target page indexes.

    def layout(self) -> list[float]:
        """Return x and y in [-1, 1] for each page, as a flat list. The result is deterministic."""
        from kg.views.layout import compute_layout

        endpoints = [index for indexes in self.edges.values() for index in indexes]
        return compute_layout(len(self.paths), endpoints)


def build_network(snapshot: Snapshot, around: str, depth: int, impact: str) -> Network:
    """Return all pages, those within `depth` links of `around`, or those that depend on `impact`.

    Navigation pages link to every page, so one is included only if `around` or `impact` names it.
    """
    center_name = around or impact
    center = snapshot.lookup.find_page(center_name).iri if center_name else None
    pages = {
        page.iri: page for page in snapshot.pages if not page.is_navigation or page.iri == center
    }
    links = [
        (page.iri, p, o)
        for page in pages.values()
        for _, p, o in page.triples
        if o in pages and o != page.iri
    ]
    if center is not None:
        if around:
            neighbors = group_successors(edge for s, _, o in links for edge in ((s, o), (o, s)))
            reachable = find_reachable(neighbors, [center], max(depth, 0))
        else:
            predicates = Dataset(snapshot.config, snapshot.vocabulary).rests_on
            dependents = group_successors(
                (o, s) for p in predicates for s, _, o in snapshot.by_predicate[p] if s in pages
            )
            reachable = find_reachable(dependents, [center])
        pages = {iri: pages[iri] for iri in reachable}
    return Network(
        paths=[page.path for page in pages.values()],
        titles=[_get_first_literal(page, TITLE) for page in pages.values()],
        types=[_get_first_literal(page, TYPE_NAME) for page in pages.values()],
        edges=_index_edges(list(pages), links),
    )


def _index_edges(iris: list[str], links: list[Triple]) -> dict[str, list[int]]:
    """Convert the `links` between `iris` to indexes into `iris`, grouped by link kind."""
    indexes = {iri: index for index, iri in enumerate(iris)}
    by_predicate = defaultdict[str, list[int]](list)
    for s, p, o in links:
        if s in indexes and o in indexes:
            by_predicate[p] += (indexes[s], indexes[o])
    by_kind = defaultdict[str, list[int]](list)
    for predicate, endpoints in by_predicate.items():
        by_kind[get_local_name(predicate)] += endpoints
    return dict(by_kind)


def _get_first_literal(page: CompiledPage, predicate: str) -> str:
    return next(
        (get_lexical_form(o) for _, p, o in page.triples if p == predicate and is_literal(o)), ""
    )
