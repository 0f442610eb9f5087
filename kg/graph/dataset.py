"""The RDF dataset that queries read: the full graph as default graph, and the named graphs."""

from collections.abc import Collection, Iterable

from kg.config import Config
from kg.errors import ConfigError
from kg.graph.compiled_page import CompiledPage
from kg.graph.vocabulary import Vocabulary
from kg.rdf.terms import RDF_TYPE, TRUE, Triple, expand_curie, is_literal
from kg.utils.normalization import normalize_name

Quad = tuple[str, str, str, str]  # The default graph's name is empty.

ONTOLOGY_GRAPH = expand_curie("kg:ontology")
LINKS_GRAPH = expand_curie("kg:links")
BASIS_GRAPH = expand_curie("kg:basis")
DATES_GRAPH = expand_curie("kg:dates")
LOCATIONS_GRAPH = expand_curie("kg:locations")
FRESHNESS_GRAPH = expand_curie("kg:freshness")
RESTS_ON = expand_curie("kg:restsOn")
_IS_SOURCE = expand_curie("kg:isSource")
_ILLUSTRATED_BY = expand_curie("kg:illustratedBy")
_SUBPROPERTY_OF = expand_curie("rdfs:subPropertyOf")


class Dataset:
    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._page_prefix = f"<{config.base}"
        self.rests_on = []
        for name in config.rests_on:
            key = vocabulary.keys.get(normalize_name(name))
            if key is None or not key.is_edge:
                raise ConfigError(f"kg.toml: `rests_on` names `{name}`, which is not an edge key.")
            self.rests_on.append(key.predicate)

    def implies_rests_on(self, predicate: str) -> bool:
        """Return whether the subject of a triple with `predicate` rests on its object."""
        implied = self.vocabulary.implied.get(predicate, ())
        return predicate in self.rests_on or any((p, False) in implied for p in self.rests_on)

    def get_ontology_quads(self) -> set[Quad]:
        """Return the vocabulary in `kg:ontology`, and the dependency edges in `kg:basis`."""
        quads = {(*triple, ONTOLOGY_GRAPH) for triple in self.vocabulary.triples}
        for edge in {*self.rests_on, *self.vocabulary.implied}:
            triple = ("<urn:subject>", edge, "<urn:object>")
            implied_quads = self.to_quads([triple, *self.vocabulary.get_entailments([triple])])
            if (triple[0], RESTS_ON, triple[2], BASIS_GRAPH) in implied_quads:
                quads.add((edge, _SUBPROPERTY_OF, RESTS_ON, BASIS_GRAPH))
        return quads

    def get_page_quads(self, pages: Iterable[CompiledPage]) -> set[Quad]:
        """Return the quads that `pages` assert, their single-triple entailments, and `kg:links`."""
        asserted: list[Triple] = []
        quads = set()
        for page in pages:
            asserted += page.triples
            if page.is_source:
                quads.add((page.iri, _IS_SOURCE, TRUE, BASIS_GRAPH))
            for target in page.extraction.illustrations:
                quads.add((page.iri, _ILLUSTRATED_BY, target, BASIS_GRAPH))
            for _, p, o in page.triples:
                if o.startswith(self._page_prefix) and p != RDF_TYPE and "#" not in o:
                    quads.add((page.iri, p, o, LINKS_GRAPH))
        return quads | self.to_quads([*asserted, *self.vocabulary.get_entailments(asserted)])

    def to_quads(self, triples: Collection[Triple]) -> set[Quad]:
        """Return `triples` in the default graph, and the `kg:basis` quads that they imply."""
        quads = {(s, p, o, "") for s, p, o in triples}
        for s, p, o in triples:
            if p in self.rests_on and s != o and not is_literal(o):
                quads.add((s, RESTS_ON, o, BASIS_GRAPH))
        return quads


def serialize_n_quads(quads: Iterable[Quad]) -> str:
    """Return `quads` as an N-Quads document."""
    return "".join([f"{s} {p} {o} {graph} .\n" for s, p, o, graph in quads])
