"""Mapping what a page declares, in its frontmatter and its links, to triples."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from kg.config import Config
from kg.graph.compiled_page import (
    ATTACHES,
    CITES,
    IS_NAVIGATION,
    MENTIONS,
    PATH,
    TAG,
    TITLE,
    TYPE_NAME,
    LinkLocation,
    Origin,
)
from kg.graph.iris import IriFactory
from kg.graph.page_types import PageTypes
from kg.graph.relation_labels import RelationLabels
from kg.graph.vocabulary import KeyDefinition, Vocabulary
from kg.pages.dates import parse_date
from kg.pages.link_checker import LinkChecker
from kg.pages.names import get_stem, is_navigation
from kg.pages.records import (
    FrontmatterEntry,
    FrontmatterMapping,
    Link,
    Page,
    Problem,
    Scalar,
)
from kg.pages.resolver import Resolution, Resolver
from kg.pages.values import make_bare_link
from kg.rdf import terms
from kg.rdf.terms import RDF_TYPE, TRUE, Triple
from kg.utils.normalization import normalize_key, to_kebab_case, to_snake_case

_TEXT_FIELDS = {"title", "type", "tags", "aliases", "id", "status", "version"}
_TAG_SEPARATOR = re.compile(r"[,，]|\s(?=#)")


class WikiContext(NamedTuple):
    """What mapping a page needs to know about its wiki."""

    config: Config
    vocabulary: Vocabulary
    resolver: Resolver
    iris: IriFactory
    labels: RelationLabels
    page_types: PageTypes


class PageMapper:
    """Accumulates the triples and problems of one page."""

    def __init__(self, context: WikiContext, page: Page) -> None:
        self.context = context
        self.page = page
        self.keys = context.vocabulary.keys
        self.types = context.vocabulary.types
        self.iri = context.iris.get_page_iri(page.path)
        self.link_checker = LinkChecker(context.resolver, page.path, context.config.label_first)
        self.triples: dict[Triple, int] = {}
        self.mention_counts: dict[str, int] = {}
        self.problems = list(page.problems)
        self.node_counts: Counter[str] | None = None
        self.is_typed = False
        self.is_navigation = is_navigation(page.path, context.resolver.templates)
        self.typed_links: list[LinkLocation] = []
        # Link, predicate, target and resolution. Plain tuples are faster to create.
        self.untyped_links: list[tuple[Link, str, str, Resolution | None]] = []

    def map_declarations(self) -> None:
        """Map the page's frontmatter, tags and links to triples."""
        page = self.page
        self.add_triple(PATH, terms.make_text_literal(page.path), 0)
        for entry in page.entries:
            self.map_entry(entry)
        if self.is_navigation:
            self.add_triple(IS_NAVIGATION, TRUE, 0)
        for tag, offset in page.tags:
            self.add_triple(TAG, terms.make_text_literal(tag), offset)
        for link in page.links:
            self._map_link(link)
        if not self.is_typed and _is_idea(page):
            self.add_type("idea", 0)

    def add_defaults(self) -> None:
        """Add the default type and title, if the page has none."""
        if not self.is_typed:
            self.add_type("untyped", 0)
        if not self.page.names.titles and not any(p == TITLE for _, p, _ in self.triples):
            self.add_triple(TITLE, terms.make_text_literal(get_stem(self.page.path)), 0)

    def find_declared_key(self, name: str) -> KeyDefinition | None:
        """Return the ontology's definition of the key `name`, unless kg.toml maps that name."""
        key = self.keys.get(normalize_key(name))
        return None if key and key.is_edge and self.context.labels.is_configured(name) else key

    def add_edge(self, predicate: str, target: str, offset: int, origin: Origin) -> None:
        """Add the typed edge that the link at `offset` states."""
        self.add_triple(predicate, target, offset)
        self.typed_links.append(LinkLocation(predicate, target, offset, origin))

    def add_triple(self, predicate: str, value: str, offset: int) -> None:
        """Add a triple about the page, unless it has been added before."""
        self.triples.setdefault((self.iri, predicate, value), offset)

    def map_entry(self, entry: FrontmatterEntry) -> None:
        """Map `entry` to the ontology's property for its key, or else to a `field:` property."""
        key = self.find_declared_key(entry.key)
        if (
            key is None
            and any(type(value) is Scalar and value.only_links for value in entry.values)
            and not self.context.labels.find_key_edge(entry.key)
        ):
            self._check_spelling(entry.key, entry.offset)
        for value in entry.values:
            if isinstance(value, FrontmatterMapping):
                self._map_field(self.iri, entry.key, value, key)
            elif key is None:
                self._map_field(self.iri, entry.key, value)
            else:
                self._map_ontology_value(key, entry.key, value)

    def _check_spelling(self, name: str, offset: int) -> None:
        if suggestion := self.context.vocabulary.find_similar_edge_key(name):
            message = (
                f"`{name}` is not an edge key, so it creates no edge. Did you mean `{suggestion}`?"
            )
            self.problems.append(Problem("misspelt-key", "warning", offset, message))

    def _map_ontology_value(self, key: KeyDefinition, name: str, value: Scalar) -> None:
        """Map `value` under the frontmatter key `name`, which the ontology defines as `key`."""
        if key.is_edge:
            self._map_edge(key, name, value)
            return
        if key.predicate == RDF_TYPE:
            self.add_type(
                get_stem(_strip_link_syntax(value)) if value.only_links else value.text,
                value.offset,
            )
        elif key.predicate == TAG:
            self._add_tags(value)
        elif key.kind == "date":
            self._map_date(key, name, value)
        else:
            is_text = key.kind == "text" or value.quoted
            make_literal = terms.make_text_literal if is_text else terms.make_typed_literal
            self.add_triple(key.predicate, make_literal(value.text), value.offset)
        for link in value.links:
            self._map_link(link)

    def add_type(self, name: str, offset: int) -> None:
        """Give the page the type `name`, which is written at `offset`."""
        self.is_typed = True
        if definition := self.types.get(normalize_key(name)):
            type_name = definition.name
            class_iri = definition.class_iri
        else:
            type_name = to_kebab_case(name)
            class_iri = terms.make_user_term("type", type_name)
        self.add_triple(RDF_TYPE, class_iri, offset)
        self.add_triple(TYPE_NAME, terms.make_text_literal(type_name), offset)

    def _add_tags(self, value: Scalar) -> None:
        for part in _TAG_SEPARATOR.split(value.text):
            # Brackets come from a link, or from a list that YAML rejected.
            if tag := part.strip(" \t\n[]\"'").lstrip("#"):
                self.add_triple(TAG, terms.make_text_literal(tag), value.offset)

    def _map_date(self, key: KeyDefinition, name: str, value: Scalar) -> None:
        if day := parse_date(_strip_link_syntax(value)):
            self.add_triple(key.predicate, terms.make_date_literal(day), value.offset)
            return
        self.add_triple(make_field_term(name), terms.make_text_literal(value.text), value.offset)
        if any(character.isdigit() for character in value.text):
            message = f"{name}: `{value.text}` is an invalid or ambiguous date. Write YYYY-MM-DD."
            self.problems.append(Problem("bad-date", "warning", value.offset, message))

    def _map_edge(self, key: KeyDefinition, name: str, value: Scalar) -> None:
        links = value.links or self.link_checker.parse_bare_links(value.text, value.offset)
        if not links and key.kind == "edge or text":
            self.add_triple(key.predicate, terms.make_text_literal(value.text), value.offset)
            return
        for link in links or [make_bare_link(value.text, value.offset)]:
            target = self.resolve_target(link, name)[0] or self.iri
            self.add_edge(key.predicate, target, link.offset, "frontmatter")
        if value.links and not value.only_links:
            self.add_triple(
                make_field_term(name), terms.make_text_literal(value.text), value.offset
            )

    def _map_field(
        self,
        subject: str,
        name: str,
        value: Scalar | FrontmatterMapping,
        key: KeyDefinition | None = None,
    ) -> None:
        """Map `value` to the `field:` property `name` of `subject`."""
        predicate = make_field_term(name)
        if isinstance(value, FrontmatterMapping):
            node = self._create_node(name)
            self.triples[subject, predicate, node] = value.offset
            self._map_nested_mapping(node, name, value, key)
        elif value.only_links:
            for link in value.links:
                target, resolution = self.resolve_target(link)
                self.triples.setdefault((subject, predicate, target or self.iri), link.offset)
                self.untyped_links.append((link, predicate, target or self.iri, resolution))
        else:
            is_text = value.quoted or normalize_key(name) in _TEXT_FIELDS
            make_literal = terms.make_text_literal if is_text else terms.make_typed_literal
            self.triples.setdefault((subject, predicate, make_literal(value.text)), value.offset)
            for link in value.links:
                self._map_link(link)

    def _map_nested_mapping(
        self, node: str, name: str, mapping: FrontmatterMapping, key: KeyDefinition | None
    ) -> None:
        """Map the entries of `mapping` to `node`. Its main entry is also the value of `key`."""
        main_entry = find_main_entry(mapping, key) if key else None
        for entry in mapping.entries:
            for value in entry.values:
                if key and entry is main_entry and isinstance(value, Scalar):
                    self._map_ontology_value(key, name, value)
                    # Its links are already resolved, and must not be reported twice.
                    value = value._replace(links=(), only_links=False)
                self._map_field(node, entry.key, value)

    def _create_node(self, key: str) -> str:
        """Return a new fragment IRI for a mapping under `key`."""
        name = quote(to_snake_case(key), safe="")
        self.node_counts = self.node_counts or Counter()
        self.node_counts[name] += 1
        return f"{self.iri[:-1]}#{name}-{self.node_counts[name]}>"

    def resolve_target(self, link: Link, edge: str = "") -> tuple[str | None, Resolution | None]:
        """Return the term and the resolution of `link`, and report it if it is broken.

        A URL has no resolution, and a link within the page has neither.
        """
        if link.kind == "url":
            return terms.make_url_term(link.target), None
        resolution = self.link_checker.resolve_link(link, edge)
        return self.context.iris.get_iri(resolution) if resolution else None, resolution

    def _is_page_name(self, link: Link) -> bool:
        """Return whether the URL `link` is a wikilink to a page, such as `[[arXiv:2607.1]]`."""
        is_wikilink = self.page.text.startswith("[[", link.offset) and "://" not in link.target
        return is_wikilink and self.link_checker.find_bare_target(link.target) is not None

    def _map_link(self, link: Link) -> None:
        if link.kind == "url" and self._is_page_name(link):
            link = link._replace(kind="wiki")
        edges = self._find_declared_edges(link) if link.edges else {}
        target, resolution = self.resolve_target(link, ", ".join(edges.values()) if edges else "")
        if target is None:
            return
        if link.kind == "url":
            predicate = CITES
        elif target.startswith("<urn:wiki-kg:file:"):
            predicate = ATTACHES
        else:
            predicate = MENTIONS
            self.mention_counts[target] = self.mention_counts.get(target, 0) + 1
        self.add_triple(predicate, target, link.offset)
        for edge in edges:
            self.add_edge(edge, target, link.offset, "inline")
        if not edges:
            self.untyped_links.append((link, predicate, target, resolution))

    def _find_declared_edges(self, link: Link) -> dict[str, str]:
        """Return the edge keys of `link` by predicate, and report those that are misspelt."""
        edges = {}
        for name in link.edges:
            if (key := self.keys.get(normalize_key(name))) and key.is_edge:
                edges[key.predicate] = name
            elif self.context.labels.find_key_edge(name):
                continue
            self._check_spelling(name, link.offset)
        return edges


@lru_cache(maxsize=4096)
def make_field_term(key: str) -> str:
    """Return the `field:` property for `key`."""
    return terms.make_user_term("field", to_snake_case(key))


def _strip_link_syntax(value: Scalar) -> str:
    return value.links[0].target if value.only_links and len(value.links) <= 1 else value.text


def find_main_entry(mapping: FrontmatterMapping, key: KeyDefinition) -> FrontmatterEntry | None:
    """Return the entry of `mapping` that is the value of the edge or date `key`, or None."""
    candidate_keys = {"date": ["at"], "text": [], "value": []}.get(
        key.kind, ["resource", "url", "path", "file"]
    )
    entries = {normalize_key(entry.key): entry for entry in mapping.entries if entry.values}
    return next((entries[name] for name in candidate_keys if name in entries), None)


def _is_idea(page: Page) -> bool:
    has_trust = any(entry.values and normalize_key(entry.key) == "trust" for entry in page.entries)
    return has_trust or any(name.lower().startswith("idea-") for name in page.names.ids)
