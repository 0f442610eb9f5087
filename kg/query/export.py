"""Exporting the query dataset in formats that other tools read."""

import datetime
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote
from xml.etree import ElementTree as xml

import pyoxigraph as ox

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.errors import UsageError
from kg.graph.dataset import LINKS_GRAPH
from kg.rdf.serializers import TurtleSerializer, group_triples
from kg.rdf.store import to_named_node
from kg.rdf.terms import Triple, get_local_name, get_prefixes, to_triples

if TYPE_CHECKING:
    import rdflib

_INVALID_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PAGE_ATTRIBUTES_QUERY = """
SELECT ?page ?key ?value {
  VALUES (?property ?key) {
    (kg:path "path") (dcterms:title "label") (kg:typeName "type") (wiki:tag "tags")
    (wiki:status "status")
  }
  ?page ?property ?value
}"""


def _iterate_graphs(snapshot: Snapshot) -> Iterator[tuple[str | None, list[Triple]]]:
    """Yield the default graph, named None, then each named graph, in a reproducible order."""
    store = snapshot.store
    yield None, sorted(to_triples(store.quads_for_pattern(None, None, None, ox.DefaultGraph())))
    for name in sorted(store.named_graphs(), key=str):
        if triples := sorted(to_triples(store.quads_for_pattern(None, None, None, name))):
            yield str(name), triples


def export_n_quads(snapshot: Snapshot) -> str:
    """Return the dataset of `snapshot` as sorted N-Quads."""
    lines = (snapshot.store.dump(format=ox.RdfFormat.N_QUADS) or b"").splitlines(keepends=True)
    return b"".join(sorted(lines)).decode()


def export_trig(snapshot: Snapshot) -> str:
    """Return the dataset of `snapshot` as TriG."""
    serializer = TurtleSerializer(get_prefixes(snapshot.config.base))
    parts = [serializer.header]
    for name, triples in _iterate_graphs(snapshot):
        parts.append("\n{" if name is None else f"\n{serializer.abbreviations[name]} {{")
        parts += serializer.serialize_subjects(group_triples(triples))
        parts.append("}\n")
    return "".join(parts)


def _collect_node_attributes(
    snapshot: Snapshot, links: list[Triple]
) -> dict[str, dict[str, list[str]]]:
    """Return the GraphML attributes of each page and each missing target of `links`, by IRI."""
    base = snapshot.config.base
    attributes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    rows = snapshot.store.query(_PAGE_ATTRIBUTES_QUERY, prefixes=get_prefixes(base))
    assert isinstance(rows, ox.QuerySolutions)
    for page, key, value in sorted((s.value, p.value, o.value) for s, p, o in rows):
        attributes[page][key].append(value)
    for iri in sorted({target[1:-1] for _, _, target in links} - attributes.keys()):
        attributes[iri] = {"label": [unquote(iri.removeprefix(base))], "type": ["missing"]}
    return attributes


def export_graphml(snapshot: Snapshot) -> str:
    """Return the pages of `snapshot`, including missing ones, and their links as GraphML."""
    quads = snapshot.store.quads_for_pattern(None, None, None, to_named_node(LINKS_GRAPH))
    links = sorted(to_triples(quads))
    root = xml.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for key in ("path", "label", "type", "tags", "status", "edge"):
        domain = "edge" if key == "edge" else "node"
        xml.SubElement(
            root, "key", {"id": key, "for": domain, "attr.name": key, "attr.type": "string"}
        )
    graph = xml.SubElement(root, "graph", edgedefault="directed")
    for iri, attributes in _collect_node_attributes(snapshot, links).items():
        node = xml.SubElement(graph, "node", id=iri)
        for key, values in attributes.items():
            text = _INVALID_XML_CHARACTER.sub("\ufffd", ", ".join(values))
            xml.SubElement(node, "data", key=key).text = text
    for source, predicate, target in links:
        edge = xml.SubElement(graph, "edge", source=source[1:-1], target=target[1:-1])
        xml.SubElement(edge, "data", key="edge").text = get_local_name(predicate)
    xml.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml.tostring(root, "unicode")}\n'


EXPORTERS: dict[str, Callable[[Snapshot], str]] = {
    "nquads": export_n_quads,
    "trig": export_trig,
    "graphml": export_graphml,
}


@retry_on_corrupt_cache
def export_dataset(config: Config, output_format: str, today: datetime.date) -> str:
    """Return the wiki's dataset as of `today`, in `output_format`."""
    if output_format not in EXPORTERS:
        raise UsageError(
            f"The export format must be one of {', '.join(EXPORTERS)}, not `{output_format}`."
        )
    has_all_graphs = output_format != "graphml"
    date = today if has_all_graphs else None
    with Cache(config).open_snapshot(date, with_locations=has_all_graphs) as snapshot:
        return EXPORTERS[output_format](snapshot)


def export_to_rdflib(config: Config, today: datetime.date) -> "rdflib.Dataset":
    """Return the wiki's dataset as of `today`, with kg's prefixes bound."""
    import rdflib

    dataset = rdflib.Dataset()
    dataset.parse(data=export_dataset(config, "nquads", today), format="nquads")
    for prefix, namespace in reversed(get_prefixes(config.base).items()):
        dataset.bind(prefix, namespace, replace=True)
    return dataset
