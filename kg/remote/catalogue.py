"""The catalogue of the wikis on a server, and the IRIs of their graphs, pages and files."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from kg.rdf.terms import NAMESPACES, Triple, expand_curie, get_lexical_form, make_text_literal

CATALOGUE_GRAPH = "<urn:wiki-kg:wikis>"
GRAPH_KINDS = (
    "full",
    "links",
    "basis",
    "locations",
    "dates",
    "freshness",
    "progress",
    "activity",
    "ontology",
)
_WIKI_IRI_PREFIX = "urn:wiki-kg:wiki:"
_PAGES_UNDER = expand_curie("kg:pagesUnder")
_FILES_UNDER = expand_curie("kg:filesUnder")


class PublishedWiki(NamedTuple):
    """A wiki's entry in the catalogue."""

    name: str
    page_namespace: str
    file_namespace: str

    @property
    def namespaces(self) -> tuple[str, str]:
        return self.page_namespace, self.file_namespace

    def get_graph_iri(self, kind: str) -> str:
        """Return the IRI term of this wiki's graph `kind`."""
        return f"<{_WIKI_IRI_PREFIX}{quote(self.name, safe='')}:{kind}>"

    def to_catalogue_triples(self) -> list[Triple]:
        """Return the triples that describe this wiki in the catalogue graph."""
        subject = self.get_graph_iri("full")
        return [
            (subject, _PAGES_UNDER, make_text_literal(self.page_namespace)),
            (subject, _FILES_UNDER, make_text_literal(self.file_namespace)),
        ]


def parse_catalogue(catalogue: Iterable[Triple]) -> list[PublishedWiki]:
    """Return the wikis that the triples of `catalogue` describe, sorted by name."""
    properties_by_name = defaultdict[str, dict[str, str]](dict)
    for s, p, o in catalogue:
        properties_by_name[unquote(s.split(":")[-2])][p] = get_lexical_form(o)
    return [
        PublishedWiki(name, properties[_PAGES_UNDER], properties[_FILES_UNDER])
        for name, properties in sorted(properties_by_name.items())
    ]


def assign_namespaces(name: str, base: str, other_wikis: list[PublishedWiki]) -> PublishedWiki:
    """Return the entry for the wiki `name`, whose IRIs must not collide with `other_wikis`.

    The wiki keeps its local namespaces, including `base`, where they cannot collide.
    """
    prefix = f"{_WIKI_IRI_PREFIX}{quote(name, safe='')}:"
    has_collision = any(
        other.page_namespace.startswith(base) or base.startswith(other.page_namespace)
        for other in other_wikis
    )
    return PublishedWiki(
        name,
        page_namespace=f"{prefix}page/" if has_collision else base,
        file_namespace=f"{prefix}file/" if other_wikis else NAMESPACES["file"],
    )


def translate_iri(iri: str, source: PublishedWiki, target: PublishedWiki) -> str:
    """Move the term `iri` from the namespaces of `source` to those of `target`, if it is in one."""
    for old, new in zip(source.namespaces, target.namespaces, strict=True):
        if iri.startswith(old, 1) and iri[0] == "<":
            return f"<{new}{iri[len(old) + 1 :]}"
    return iri


def describe_local_wiki(base: str) -> PublishedWiki:
    """Return an unnamed entry with the namespaces of a local wiki whose pages are under `base`."""
    return PublishedWiki("", base, NAMESPACES["file"])
