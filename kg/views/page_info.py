"""The properties, links and backlinks of one page."""

from collections import defaultdict
from typing import NamedTuple

import pyoxigraph as ox

from kg.cache.snapshot import Snapshot
from kg.errors import FileError
from kg.graph.dataset import LINKS_GRAPH
from kg.pages.reader import UnreadableError, read_page_text
from kg.query.executor import get_page_paths
from kg.query.result import Result
from kg.query.result_set import Value
from kg.rdf.store import to_named_node
from kg.rdf.terms import serialize_n_triples


class Edge(NamedTuple):
    kind: str  # Such as `wiki:requires` or `wiki:mentions`.
    page: str  # The path of the page at the other end, or the name of one that is missing.


class PageInfo(NamedTuple):
    path: str
    iri: str
    title: str
    type: str
    tags: list[str]
    properties: dict[str, list[Value]]  # The asserted values, by prefixed name.
    links: list[Edge]
    backlinks: list[Edge]


def get_page_info(snapshot: Snapshot, name: str) -> PageInfo:
    """Return the properties, links and backlinks of the page `name`."""
    page = snapshot.lookup.find_page(name)
    graph = to_named_node(LINKS_GRAPH)
    node = to_named_node(page.iri)
    find_quads = snapshot.store.quads_for_pattern
    n_triples = serialize_n_triples(triple for triple in page.triples if triple[0] == page.iri)
    asserted = [
        (quad.predicate, quad.object)
        for quad in ox.parse(n_triples, ox.RdfFormat.N_TRIPLES, lenient=True)
    ]
    outgoing = [(quad.predicate, quad.object) for quad in find_quads(node, None, None, graph)]
    incoming = [(quad.predicate, quad.subject) for quad in find_quads(None, None, node, graph)]
    paths = get_page_paths(snapshot, asserted + outgoing + incoming)
    to_value = Result("select", [], [], paths, snapshot.config.base).to_value
    properties = defaultdict(list)
    for p, o in asserted:
        properties[str(to_value(p))].append(to_value(o))
    return PageInfo(
        path=page.path,
        iri=node.value,
        title=str(properties["dcterms:title"][0]),
        type=str(properties["kg:typeName"][0]),
        tags=[str(tag) for tag in properties.get("wiki:tag", ())],
        properties=dict(properties),
        links=sorted(Edge(str(to_value(p)), str(to_value(o))) for p, o in outgoing),
        backlinks=sorted(Edge(str(to_value(p)), str(to_value(s))) for p, s in incoming),
    )


class PageText(NamedTuple):
    info: PageInfo
    text: str


def read_page_source(snapshot: Snapshot, name: str) -> PageText:
    """Return the page `name` with its Markdown text."""
    info = get_page_info(snapshot, name)
    try:
        return PageText(info, read_page_text(snapshot.config.root, info.path))
    except UnreadableError as error:
        raise FileError(f"{info.path}: {error}") from error
