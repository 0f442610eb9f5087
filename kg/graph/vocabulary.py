"""The ontology's definitions of frontmatter keys and page types, and their entailments."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from kg.config import Config
from kg.errors import ConfigError
from kg.rdf.documents import RdfDocument, TripleIndex, merge_documents, read_document
from kg.rdf.terms import RDF_TYPE, TRUE, Triple, expand_curie, get_lexical_form, is_literal
from kg.utils.files import DATA_DIRECTORY
from kg.utils.fuzzy_match import get_edit_distance
from kg.utils.graph_algorithms import Node, find_reachable, group_successors
from kg.utils.normalization import normalize_name, to_kebab_case

KeyKind = Literal["edge", "edge or text", "date", "text", "value"]

_INVERSE = expand_curie("owl:inverseOf")
_EDGE_CLASSES = [
    expand_curie(f"owl:{kind}Property") for kind in ("Object", "Symmetric", "Transitive")
]
_PROPERTY_CLASSES = [expand_curie("rdf:Property"), expand_curie("owl:DatatypeProperty")]
_KIND_OF_RANGE: dict[str, KeyKind] = {
    expand_curie("xsd:date"): "date",
    expand_curie("xsd:string"): "text",
}


class KeyDefinition(NamedTuple):
    predicate: str
    kind: KeyKind
    name: str

    @property
    def is_edge(self) -> bool:
        return self.kind in ("edge", "edge or text")


class TypeDefinition(NamedTuple):
    class_iri: str
    name: str


class Vocabulary:
    def __init__(self, documents: list[RdfDocument]) -> None:
        self.triples = merge_documents(documents)
        self._similar_key_cache: dict[str, str | None] = {}
        graph = TripleIndex(self.triples)
        self.graph = graph
        self.transitive = graph.get_subjects(RDF_TYPE, expand_curie("owl:TransitiveProperty"))
        self.superclasses = _compute_transitive_closure(
            self._list_hierarchy_edges("rdfs:subClassOf", "owl:equivalentClass")
        )
        # For each property, the properties that it entails, and whether each is an inverse.
        self.implied = {
            predicate: sorted(reachable)
            for (predicate, is_inverse), reachable in _compute_transitive_closure(
                self._iter_property_edges()
            ).items()
            if not is_inverse
        }
        self.keys: dict[str, KeyDefinition] = {}  # By folded key.
        self.types: dict[str, TypeDefinition] = {}  # By folded name.
        for subject, notation in graph.by_predicate[expand_curie("skos:notation")]:
            if is_literal(notation):
                self._add_notation(subject, get_lexical_form(notation))
        self.edges = {key.predicate for key in self.keys.values() if key.is_edge}

    def find_similar_edge_key(self, name: str) -> str | None:
        """Return the edge key of which the unknown key `name` may be a misspelling, or None."""
        if name not in self._similar_key_cache:
            normalized_name = normalize_name(name)
            max_distance = 2 if len(name) >= 8 else 1
            candidates = [
                (distance, key.name)
                for folded, key in self.keys.items()
                if key.is_edge and len(folded) > 3 and folded[0] == normalized_name[:1]
                # This lower bound of the distance usually saves the import of rapidfuzz.
                if _count_unshared_characters(normalized_name, folded) <= max_distance
                if (distance := get_edit_distance(normalized_name, folded)) <= max_distance
            ]
            self._similar_key_cache[name] = (
                min(candidates)[1] if candidates and normalized_name not in self.keys else None
            )
        return self._similar_key_cache[name]

    def get_entailments(self, triples: Iterable[Triple]) -> set[Triple]:
        """Return what each of `triples` entails alone: superclasses, superproperties, inverses."""
        entailments = set()
        implied = self.implied
        superclasses = self.superclasses
        for s, p, o in triples:
            if p in implied:
                for implied_predicate, is_inverse in implied[p]:
                    if not is_inverse:
                        entailments.add((s, implied_predicate, o))
                    elif not is_literal(o):
                        entailments.add((o, implied_predicate, s))
            elif p == RDF_TYPE and o in superclasses:
                entailments.update(
                    (s, p, superclass) for superclass in superclasses[o] if superclass[0] == "<"
                )
        return entailments

    def _add_notation(self, subject: str, notation: str) -> None:
        if kind := self._get_key_kind(subject):
            self.keys[normalize_name(notation)] = KeyDefinition(subject, kind, notation)
        else:
            self.types[normalize_name(notation)] = TypeDefinition(subject, to_kebab_case(notation))

    def _get_key_kind(self, subject: str) -> KeyKind | None:
        """Return how values of the property `subject` are parsed, or None for a non-property."""
        classes = self.graph.get_objects(subject, RDF_TYPE)
        ranges = self.graph.get_objects(subject, expand_curie("rdfs:range"))
        related = [subject, *(predicate for predicate, _ in self.implied.get(subject, ()))]
        if any(
            class_iri in _EDGE_CLASSES
            for p in related
            for class_iri in self.graph.get_objects(p, RDF_TYPE)
        ) or any(is_inverse for _, is_inverse in self.implied.get(subject, ())):
            accepts_text = TRUE in self.graph.get_objects(subject, expand_curie("kg:acceptsText"))
            return "edge or text" if accepts_text else "edge"
        if subject in self.implied or any(class_iri in _PROPERTY_CLASSES for class_iri in classes):
            return next(
                (_KIND_OF_RANGE[range_iri] for range_iri in ranges if range_iri in _KIND_OF_RANGE),
                "value",
            )
        return None

    def _list_hierarchy_edges(self, subsumption: str, equivalence: str) -> list[tuple[str, str]]:
        equivalent_pairs = self.graph.by_predicate[expand_curie(equivalence)]
        return [
            *self.graph.by_predicate[expand_curie(subsumption)],
            *equivalent_pairs,
            *((target, source) for source, target in equivalent_pairs),
        ]

    def _iter_property_edges(self) -> Iterator[tuple[tuple[str, bool], tuple[str, bool]]]:
        """Yield the entailment edges between (property, is_inverse) nodes."""
        symmetric = self.graph.get_subjects(RDF_TYPE, expand_curie("owl:SymmetricProperty"))
        inverses = [*self.graph.by_predicate[_INVERSE], *((p, p) for p in symmetric)]
        for is_inverse in (False, True):
            for source, target in self._list_hierarchy_edges(
                "rdfs:subPropertyOf", "owl:equivalentProperty"
            ):
                if source[0] == target[0] == "<":
                    yield (source, is_inverse), (target, is_inverse)
            for source, target in inverses:
                if source[0] == target[0] == "<":
                    yield (source, is_inverse), (target, not is_inverse)
                    yield (target, is_inverse), (source, not is_inverse)


def load_vocabulary(config: Config, extra_documents: Sequence[RdfDocument] = ()) -> Vocabulary:
    """Load `extra_documents`, the built-in ontology and the ontology files of `config`."""
    paths = [*sorted((DATA_DIRECTORY / "ontology").glob("*.ttl")), *config.ontology]
    return Vocabulary([*extra_documents, *(read_document(path, ConfigError) for path in paths)])


def _count_unshared_characters(first: str, second: str) -> int:
    """Return how many characters `first` or `second` has beyond the other's, whichever is more."""
    shared_count = (Counter(first) & Counter(second)).total()
    return max(len(first), len(second)) - shared_count


def _compute_transitive_closure(edges: Iterable[tuple[Node, Node]]) -> dict[Node, set[Node]]:
    """Return the other nodes that each source node of `edges` reaches."""
    successors = group_successors(edges)
    return {node: set(find_reachable(successors, [node])) - {node} for node in successors}
