"""The shortest path of links between two pages. SPARQL can only test that a path exists."""

from collections.abc import Iterator
from itertools import pairwise

import pyoxigraph as ox

from kg.cache.snapshot import Snapshot
from kg.graph.dataset import LINKS_GRAPH
from kg.query.executor import get_page_paths
from kg.query.result import Result
from kg.rdf.store import to_named_node
from kg.rdf.terms import NAMESPACES

_LINKS_GRAPH = to_named_node(LINKS_GRAPH)
_PATH = ox.NamedNode(NAMESPACES["kg"] + "path")
_IS_NAVIGATION = ox.NamedNode(NAMESPACES["kg"] + "isNavigation")
_MENTIONS = ox.NamedNode(NAMESPACES["wiki"] + "mentions")

_Parents = dict[ox.NamedNode, ox.NamedNode | None]  # A search tree: the parent of each page.


def find_shortest_path(snapshot: Snapshot, start: str, end: str, directed: bool) -> Result:
    """Return the links from `start` to `end` as rows of `from`, `edge` and `to`, in path order.

    Each row has the direction of its link. With `directed`, links are only followed forwards.
    """
    search = _PathSearch(snapshot.store, directed)
    start_node = to_named_node(snapshot.lookup.find_page(start).iri)
    end_node = to_named_node(snapshot.lookup.find_page(end).iri)
    pages = search.find_path(start_node, end_node)
    rows = [search.select_link(page, next_page) for page, next_page in pairwise(pages)]
    paths = get_page_paths(snapshot, rows)
    return Result("select", ["from", "edge", "to"], rows, paths, snapshot.config.base)


class _PathSearch:
    def __init__(self, store: ox.Store, directed: bool) -> None:
        self._find_quads = store.quads_for_pattern
        self._is_directed = directed

    def find_path(self, start: ox.NamedNode, end: ox.NamedNode) -> list[ox.NamedNode]:
        """Run a bidirectional breadth-first search that always expands the smaller frontier."""
        trees: list[_Parents] = [{start: None}, {end: None}]
        frontiers = [[start], [end]]
        while all(frontiers) and start != end:
            side = 1 if len(frontiers[1]) < len(frontiers[0]) else 0
            parents = trees[side]
            frontier = frontiers[side]
            frontiers[side] = []
            for page in frontier:
                unvisited = self._get_neighbors(page, is_backward=side == 1) - parents.keys()
                for neighbor in sorted(unvisited, key=str):
                    parents[neighbor] = page
                    if neighbor in trees[1 - side]:
                        to_start = list(_walk_to_root(trees[0], neighbor))
                        to_end = list(_walk_to_root(trees[1], neighbor))
                        return to_start[::-1] + to_end[1:]
                    # An index links to every page, so a path through it is meaningless.
                    if self._is_content_page(neighbor):
                        frontiers[side].append(neighbor)
                    else:
                        del parents[neighbor]
        return []

    def select_link(self, page: ox.NamedNode, next_page: ox.NamedNode) -> tuple[ox.NamedNode, ...]:
        """Return a link between `page` and `next_page`, preferring typed, then forward, links."""
        links = list(self._find_quads(page, None, next_page, _LINKS_GRAPH))
        if not self._is_directed:
            links += self._find_quads(next_page, None, page, _LINKS_GRAPH)
        best = min(
            links, key=lambda quad: (quad.predicate == _MENTIONS, quad.subject != page, str(quad))
        )
        if best.subject == page:
            return page, best.predicate, next_page
        return next_page, best.predicate, page

    def _get_neighbors(self, page: ox.NamedNode, is_backward: bool) -> set[ox.NamedNode]:
        nodes: list[object] = []
        if not (self._is_directed and is_backward):
            nodes += [quad.object for quad in self._find_quads(page, None, None, _LINKS_GRAPH)]
        if is_backward or not self._is_directed:
            nodes += [quad.subject for quad in self._find_quads(None, None, page, _LINKS_GRAPH)]
        return {node for node in nodes if isinstance(node, ox.NamedNode)}

    def _is_content_page(self, page: ox.NamedNode) -> bool:
        exists = any(self._find_quads(page, _PATH, None, ox.DefaultGraph()))
        return exists and not any(self._find_quads(page, _IS_NAVIGATION, None, ox.DefaultGraph()))


def _walk_to_root(parents: _Parents, page: ox.NamedNode | None) -> Iterator[ox.NamedNode]:
    while page is not None:
        yield page
        page = parents[page]
