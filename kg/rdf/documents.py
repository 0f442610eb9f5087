"""Parsing and indexing small RDF files, such as an ontology or shapes."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from kg.errors import KgError
from kg.rdf.terms import Triple, to_triples
from kg.utils.files import read_text


class RdfDocument(NamedTuple):
    name: str
    triples: list[Triple]
    prefixes: dict[str, str]


def read_document(path: Path, error_type: type[KgError]) -> RdfDocument:
    """Parse the RDF file at `path`. Raise `error_type` on a syntax error."""
    return parse_document(str(path), read_text(path), error_type)


def parse_document(name: str, source: str, error_type: type[KgError]) -> RdfDocument:
    """Parse `source` by the extension of `name`, or as Turtle. Raise `error_type` on error."""
    syntax = ox.RdfFormat.from_extension(name.rpartition(".")[2]) or ox.RdfFormat.TURTLE
    try:
        # A fixed base IRI makes the output independent of the checkout's path.
        parser = ox.parse(source, syntax, base_iri="urn:wiki-kg:local:/")
        return RdfDocument(name, to_triples(parser), parser.prefixes)
    except SyntaxError as syntax_error:
        raise error_type(f"{name} is not valid {syntax.name}: {syntax_error.msg}") from syntax_error


def merge_documents(documents: list[RdfDocument]) -> list[Triple]:
    """Return the distinct triples of `documents`, with unique, deterministic blank node labels."""
    labels: dict[tuple[int, str], str] = {}

    def relabel_blank_node(index: int, node: str) -> str:
        if not node.startswith("_:"):
            return node
        return labels.setdefault((index, node), f"_:b{len(labels)}")

    triples = (
        (relabel_blank_node(index, s), p, relabel_blank_node(index, o))
        for index, document in enumerate(documents)
        for s, p, o in document.triples
    )
    return list(dict.fromkeys(triples))


class TripleIndex:
    """Triples indexed by subject and by predicate."""

    def __init__(self, triples: list[Triple]) -> None:
        self.by_subject: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self.by_predicate: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for s, p, o in triples:
            self.by_subject[s].append((p, o))
            self.by_predicate[p].append((s, o))

    def get_objects(self, subject: str, predicate: str) -> list[str]:
        """Return the objects of the triples with `subject` and `predicate`."""
        return [o for p, o in self.by_subject.get(subject, ()) if p == predicate]

    def get_subjects(self, predicate: str, value: str) -> list[str]:
        """Return the subjects of the triples with `predicate` and the object `value`."""
        return [s for s, o in self.by_predicate.get(predicate, ()) if o == value]
