"""The fields and sections that the ontology requires of each page."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.graph.compiled_page import CompiledPage
from kg.rdf.terms import RDF_TYPE, expand_curie, get_lexical_form


class PageRequirements(NamedTuple):
    page: CompiledPage
    has_explicit_type: bool
    names: list[str]


def is_readable(page: CompiledPage) -> bool:
    """Return whether all of `page` was parsed, so that a rule can report what it lacks."""
    return not any(finding.rule == "unreadable" for finding in page.findings)


def find_requirements(snapshot: Snapshot, property_curie: str) -> Iterator[PageRequirements]:
    """Yield each readable page of `snapshot`, with the `property_curie` values of its types."""
    ontology = snapshot.vocabulary.graph
    predicate = expand_curie(property_curie)

    @cache
    def list_required_names(type_iri: str) -> list[str]:
        return [get_lexical_form(value) for value in ontology.get_objects(type_iri, predicate)]

    for page in filter(is_readable, snapshot.pages):
        type_offsets = {o: offset for (_, p, o), offset in page.triples.items() if p == RDF_TYPE}
        names = [name for type_iri in type_offsets for name in list_required_names(type_iri)]
        # A type that the page's text does not state has offset 0.
        yield PageRequirements(page, min(type_offsets.values(), default=0) != 0, names)
