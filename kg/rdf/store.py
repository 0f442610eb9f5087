"""Reading from an Oxigraph store, with terms as N-Triples text."""

import pyoxigraph as ox

from kg.rdf.terms import expand_curie


def to_named_node(iri: str) -> ox.NamedNode:
    """Convert `iri`, which is in angle brackets, to an Oxigraph node."""
    return ox.NamedNode(iri[1:-1])


def get_pairs(store: ox.Store, predicate: str, graph: str | None = None) -> list[tuple[str, str]]:
    """Return the (subject, object) pairs of `predicate`, a term or CURIE, in `graph` of `store`.

    If `graph` is None, the default graph is read.
    """
    predicate_node = to_named_node(predicate if predicate[0] == "<" else expand_curie(predicate))
    quads = store.quads_for_pattern(
        None, predicate_node, None, to_named_node(graph) if graph else ox.DefaultGraph()
    )
    return [(str(quad.subject), str(quad.object)) for quad in quads]


def get_objects(
    store: ox.Store, subject: str, predicate: str, graph: str | None = None
) -> list[str]:
    """Return the sorted objects of `subject` and the CURIE `predicate` in `graph` of `store`."""
    graph_name = to_named_node(graph) if graph else ox.DefaultGraph()
    quads = store.quads_for_pattern(
        to_named_node(subject), to_named_node(expand_curie(predicate)), None, graph_name
    )
    return sorted(str(quad.object) for quad in quads)
