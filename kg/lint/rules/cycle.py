"""The `cycle` rule. SPARQL can find each page on a cycle, but cannot report each cycle once."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.graph.extracted_triples import find_extracted_triples
from kg.lint.rule import Rule, RuleContext, Violation
from kg.query.term_lookup import find_statement_offset, format_term
from kg.rdf.terms import RDF_TYPE, Triple, expand_curie, get_local_name
from kg.utils.graph_algorithms import (
    find_shortest_cycle,
    find_strongly_connected_components,
    group_successors,
)

_UP = expand_curie("wiki:up")
_ACYCLIC_EDGE = expand_curie("kg:AcyclicEdge")
_MAX_DISPLAYED_PAGES = 8


class _Cycle(NamedTuple):
    component: Collection[str]
    route: list[str]  # It ends at its start.


def check_cycles(context: RuleContext) -> Iterator[Violation]:
    """Yield one violation for each strongly connected component of each acyclic edge type."""
    snapshot = context.snapshot
    pages = snapshot.by_iri
    extracted: set[Triple] = set()
    for predicate in snapshot.vocabulary.graph.get_subjects(RDF_TYPE, _ACYCLIC_EDGE):
        edges = sorted(
            (s, o)
            for s, _, o in snapshot.by_predicate[predicate]
            if s in pages and o in pages and (s != o or predicate != _UP)
        )
        if not (cycles := _find_cycles(snapshot, edges)):
            continue
        extracted = extracted or find_extracted_triples(snapshot.pages, snapshot.vocabulary)
        declared_edges = [(s, o) for s, o in edges if (s, predicate, o) not in extracted]
        declared_cycles = _find_cycles(snapshot, declared_edges)
        declared_pages = {iri for cycle in declared_cycles for iri in cycle.component}
        for cycle in declared_cycles:
            yield _describe_cycle(snapshot, predicate, cycle)
        for cycle in cycles:
            if declared_pages.isdisjoint(cycle.component):
                yield _describe_cycle(snapshot, predicate, cycle)._replace(max_severity="warning")


def _find_cycles(snapshot: Snapshot, edges: list[tuple[str, str]]) -> list[_Cycle]:
    """Return one shortest cycle in each strongly connected component of `edges`."""
    successors = group_successors(edges)
    cycles = []
    for component in find_strongly_connected_components(successors):
        start = min(component, key=lambda iri: snapshot.by_iri[iri].path)
        cycles.append(
            _Cycle(component, [*find_shortest_cycle(successors, component, start), start])
        )
    return cycles


def _describe_cycle(snapshot: Snapshot, predicate: str, cycle: _Cycle) -> Violation:
    page = snapshot.by_iri[cycle.route[0]]
    name = get_local_name(predicate)
    message = f"{name} forms a cycle: {_format_route(snapshot, cycle.route)}. Remove one edge."
    offset = find_statement_offset(page, predicate, cycle.route[1])
    return Violation(page, offset, message, f"{name} {len(cycle.component)}")


def _format_route(snapshot: Snapshot, route: list[str]) -> str:
    """Join the page names of `route`, which ends at its start. Elide the middle of a long one."""
    names = [format_term(snapshot, iri) for iri in route]
    omitted_count = len(names) - 1 - _MAX_DISPLAYED_PAGES
    if omitted_count > 0:
        names[_MAX_DISPLAYED_PAGES - 1 : -2] = [f"... {omitted_count} more ..."]
    return " -> ".join(names)


RULE = Rule(
    name="cycle",
    severity="error",
    summary="Edges of `up`, `extends`, `dependsOn`, `partOf`, `precedes` or `blocked_by` form a "
    "cycle.",
    about="The pages on a cycle have no valid order. `requires` counts as `dependsOn`, and a root "
    "that is its own `up` is not a cycle. Pages that are all reachable from each other produce "
    "one finding. A cycle through an edge from a heading or a label is a warning.",
    fix="Remove one of the edges, or change it to `related`.",
    check=check_cycles,
)
