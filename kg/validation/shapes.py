"""Loading, merging and normalizing shapes files, so that both engines give the same results."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from kg.config import Config
from kg.errors import ShapesError
from kg.pages.conventions import uses_template
from kg.rdf.documents import RdfDocument, TripleIndex, merge_documents, read_document
from kg.rdf.terms import (
    NAMESPACES,
    RDF_TYPE,
    Triple,
    expand_curie,
    get_lexical_form,
    get_local_name,
    get_prefixes,
    is_literal,
    make_text_literal,
)
from kg.utils.files import DATA_DIRECTORY

_TARGET_PREDICATES = {
    expand_curie(f"sh:target{kind}") for kind in ("Class", "Node", "SubjectsOf", "ObjectsOf")
}
_NESTED_SHAPE_PREDICATES = {expand_curie("sh:property"), expand_curie("sh:sparql")}
_QUERY_PREDICATES = {expand_curie("sh:select"), expand_curie("sh:ask")}
_UNRESTRICTED_PREDICATES = {*_QUERY_PREDICATES, expand_curie("sh:closed")}
_BOUND_PREDICATES = [
    expand_curie(f"sh:{end}{kind}")
    for end in ("min", "max")
    for kind in ("Count", "Length", "Inclusive", "Exclusive")
]
_TERMS_BY_LOWERCASE = {
    term.lower(): term
    for term in (
        *_TARGET_PREDICATES,
        *_BOUND_PREDICATES,
        *map(expand_curie, ("sh:nodeKind", "sh:hasValue", "sh:datatype")),
    )
}
_RULE = expand_curie("sh:rule")
_SUBCLASS = expand_curie("rdfs:subClassOf")


class Shapes:
    def __init__(self, documents: list[RdfDocument], base: str) -> None:
        self.source = ", ".join(document.name for document in documents[1:] or documents)
        self.is_builtin = len(documents) == 1
        for document in documents:
            if not any(p.startswith(f"<{NAMESPACES['sh']}") for _, p, _ in document.triples):
                raise ShapesError(
                    f"{document.name} contains no SHACL shapes, so it checks nothing."
                )
            if any(o == expand_curie("sh:SPARQLFunction") for _, _, o in document.triples):
                raise ShapesError(f"{document.name}: neither engine can run a sh:SPARQLFunction.")
            _check_spelling(document)
        prefixed_documents = [
            _add_query_prefixes(document, base) for document in _remove_overridden_shapes(documents)
        ]
        self.triples = _skolemize_shapes(
            [triple for triple in merge_documents(prefixed_documents) if triple[1] != _RULE]
        )
        self.graph = TripleIndex(self.triples)
        uses_all_predicates = any(p in _UNRESTRICTED_PREDICATES for _, p, _ in self.triples)
        self._used_terms = (
            None if uses_all_predicates else {RDF_TYPE, _SUBCLASS, *(o for _, _, o in self.triples)}
        )
        for _, shape in self.graph.by_predicate[expand_curie("sh:property")]:
            # The `shacl` engine accepts such a shape without an error.
            if not self.graph.get_objects(shape, expand_curie("sh:path")):
                raise ShapesError(f"A property shape in {self.source} has no sh:path.")

    def uses_predicate(self, predicate: str) -> bool:
        """Return whether a triple with `predicate` can affect a result."""
        return self._used_terms is None or predicate in self._used_terms


def load_shapes(
    config: Config,
    page_paths: Iterable[str],
    extra_files: Sequence[Path],
    standard: RdfDocument | None = None,
) -> Shapes:
    """Load `standard` or the built-in shapes, then those of `config` and `extra_files`.

    `page_paths` imply the conventions, unless `config` sets them.
    """
    if standard is None:
        has_ideas = config.conventions is None or "ideas" in config.conventions
        builtin_files = [DATA_DIRECTORY / "shapes/wiki.ttl"]
        if uses_template(config, page_paths):
            builtin_files.append(DATA_DIRECTORY / "shapes/filing.ttl")
        if has_ideas:
            builtin_files.append(DATA_DIRECTORY / "shapes/ideas.ttl")
        standard = RdfDocument(
            str(builtin_files[0]),
            merge_documents([read_document(path, ShapesError) for path in builtin_files]),
            {},
        )
    paths = dict.fromkeys([*config.shapes, *extra_files])
    return Shapes([standard, *(read_document(path, ShapesError) for path in paths)], config.base)


def _check_spelling(document: RdfDocument) -> None:
    """Raise for a miscapitalized term in `document`: SHACL would ignore `sh:mincount`."""
    for _, predicate, _ in document.triples:
        if (expected := _TERMS_BY_LOWERCASE.get(predicate.lower(), predicate)) != predicate:
            actual_name = get_local_name(predicate)
            expected_name = get_local_name(expected)
            raise ShapesError(
                f"{document.name}: sh:{actual_name} is not a SHACL term. Write sh:{expected_name}."
            )


def _remove_overridden_shapes(documents: list[RdfDocument]) -> list[RdfDocument]:
    """Remove each standard shape whose IRI has a target in a later one of `documents`."""
    standard, *user_documents = documents
    replaced = {
        s
        for document in user_documents
        for s, p, _ in document.triples
        if p in _TARGET_PREDICATES and s[0] == "<"
    }
    kept = [triple for triple in standard.triples if triple[0] not in replaced]
    return [standard._replace(triples=kept), *user_documents]


def _add_query_prefixes(document: RdfDocument, base: str) -> RdfDocument:
    """Declare the file's and kg's prefixes in the SPARQL queries of `document`."""
    graph = TripleIndex(document.triples)
    declared = defaultdict[str, set[str]](set)
    for node, name in graph.by_predicate[expand_curie("sh:prefix")]:
        values = filter(is_literal, graph.get_objects(node, expand_curie("sh:namespace")))
        declared[get_lexical_form(name) if is_literal(name) else ""].update(
            map(get_lexical_form, values)
        )
    default_prefixes = get_prefixes(base) | document.prefixes
    # pyshacl misses a declaration that is imported with owl:imports.
    unambiguous_prefixes = {
        name: min(namespaces) for name, namespaces in declared.items() if len(namespaces) == 1
    }
    merged_prefixes = {
        name: iri for name, iri in default_prefixes.items() if name not in declared
    } | unambiguous_prefixes

    def prepend_prefixes(subject: str, query: str) -> str:
        names = (
            merged_prefixes
            if graph.get_objects(subject, expand_curie("sh:prefixes"))
            else default_prefixes
        )
        used = sorted(set(re.findall(r"([\w-]*):", query)) & names.keys())
        return make_text_literal(
            "".join(f"PREFIX {name}: <{names[name]}>\n" for name in used) + query
        )

    triples = [
        (
            s,
            p,
            prepend_prefixes(s, get_lexical_form(o))
            if p in _QUERY_PREDICATES and is_literal(o)
            else o,
        )
        for s, p, o in document.triples
    ]
    return document._replace(triples=triples)


def _skolemize_shapes(triples: list[Triple]) -> list[Triple]:
    """Give an IRI to each blank shape in `triples`, because engines rename blank nodes."""
    shapes = (
        o if p in _NESTED_SHAPE_PREDICATES else s
        for s, p, o in triples
        if p in _NESTED_SHAPE_PREDICATES | _TARGET_PREDICATES
    )
    names = {node: f"<urn:wiki-kg:shape:{node[3:]}>" for node in shapes if node.startswith("_:")}
    return [(names.get(s, s), p, names.get(o, o)) for s, p, o in triples]
