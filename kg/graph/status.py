"""Which pages are closed or retired, and the urgency and blockers in `GRAPH kg:progress`."""

from pathlib import Path

import pyoxigraph as ox

from kg.graph.blockers import BlockerResolver, is_placeholder
from kg.graph.compiled_page import PageLoader
from kg.graph.dataset import Quad
from kg.rdf.store import get_pairs
from kg.rdf.terms import TRUE, expand_curie, make_typed_literal, normalize_literal

PROGRESS_GRAPH = expand_curie("kg:progress")
CLOSED_STATUSES = {"done", "shelved", "killed", "archived"}
_RETIRED_STATUSES = {*CLOSED_STATUSES, "deprecated", "superseded"}
URGENCY_BY_PRIORITY = {"low": 1, "medium": 2, "high": 3}


def find_retired_pages(store: ox.Store) -> set[str]:
    """Return the IRIs of the pages in `store` that are closed, deprecated or superseded."""
    superseded = {page for page, _ in get_pairs(store, "kg:supersededBy")}
    return superseded | {
        page for page, status in _read_statuses(store) if status in _RETIRED_STATUSES
    }


def compute_progress(store: ox.Store, page_loader: PageLoader, root: Path) -> set[Quad]:
    """Return the `kg:progress` quads for `store`, whose pages are in `page_loader` and `root`."""
    statuses = _read_statuses(store)
    # A page with `done` and a second status does not unblock other pages.
    done = {page for page, status in statuses if status == "done"}
    done -= {page for page, status in statuses if status != "done"}
    triples = [
        (page, "kg:isClosed", TRUE) for page, status in statuses if status in CLOSED_STATUSES
    ]
    triples += [(page, "kg:isDone", TRUE) for page in done]
    triples += [
        (page, "kg:urgency", make_typed_literal(str(urgency)))
        for page, urgency in _compute_urgencies(store).items()
    ]
    triples += [
        (page, "kg:waitsOn", blocker)
        for page, blocker in _find_open_blockers(store, page_loader, root, done)
    ]
    return {(s, expand_curie(p), o, PROGRESS_GRAPH) for s, p, o in triples}


def _read_statuses(store: ox.Store) -> list[tuple[str, str]]:
    return [(page, normalize_literal(status)) for page, status in get_pairs(store, "wiki:status")]


def _compute_urgencies(store: ox.Store) -> dict[str, int]:
    """Return the urgency of the highest priority of each page in `store`."""
    urgencies: dict[str, int] = {}
    for page, priority in get_pairs(store, "field:priority"):
        if urgency := URGENCY_BY_PRIORITY.get(normalize_literal(priority)):
            urgencies[page] = max(urgency, urgencies.get(page, urgency))
    return urgencies


def _find_open_blockers(
    store: ox.Store, page_loader: PageLoader, root: Path, done: set[str]
) -> list[tuple[str, str]]:
    """Return the (page, blocker) pairs in `store` that the `done` pages do not clear."""
    blockers = get_pairs(store, "kg:blockedBy")
    # A mapping that names no page is a separate node, and blocks as text does.
    blocked = {page for page, _ in blockers}
    blockers += [(s, o) for s, o in get_pairs(store, "field:blocked_by") if s not in blocked]
    resolver = BlockerResolver(store, page_loader, root, done)
    open_blockers = [
        (page, blocker)
        for page, blocker in blockers
        if page not in resolver.ideas and blocker not in done and not is_placeholder(blocker)
    ]
    for iri, idea in resolver.ideas.items():
        open_blockers += [(iri, blocker) for blocker in resolver.find_open_blockers(idea)]
    return open_blockers
