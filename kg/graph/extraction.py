"""Extraction of the edges, fields and types that a page states without declaring them.

Nothing here reports an error: a broken link stays a `broken-link`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from kg.finding import Finding
from kg.graph.body_relations import BodyRelations, Relation
from kg.graph.compiled_page import MENTIONS, RELATED, SOURCE, TAG, Extraction, Origin
from kg.graph.page_mapper import PageMapper, find_main_entry, make_field_term
from kg.graph.page_types import is_raw_path
from kg.graph.relation_labels import NO_EDGE, strip_final_remark
from kg.graph.source_files import is_machine_path, join_split_names, list_file_names
from kg.graph.vocabulary import KeyDefinition
from kg.pages.dates import parse_date, strip_date_remark
from kg.pages.names import get_directory
from kg.pages.records import FrontmatterEntry, Link, Problem, Scalar
from kg.pages.resolver import Resolution
from kg.pages.sections import get_section_title
from kg.pages.values import make_bare_link
from kg.rdf.terms import RDF_TYPE, expand_curie, make_text_literal
from kg.utils.normalization import normalize_key

_ALIAS = expand_curie("skos:altLabel")
_IMAGE = re.compile(r"\.(?:avif|bmp|gif|jpe?g|png|svg|webp)$", re.IGNORECASE)
_CITATION = re.compile(r"\b(?:19|20)\d\d\b(?!-\d)|\b(?:doi|arxiv|isbn|et al)\b", re.IGNORECASE)
# A count, or a placeholder for a source that is yet to be added.
_PLACEHOLDER = re.compile(
    r"\W*(?:[\W\d]*|\d+ \w+|(?:none|no sources?|n/?a|tbd|todo|unknown|null|pending)\b.*|暂?无\W*)",
    re.IGNORECASE,
)


def extract_triples(mapper: PageMapper) -> Extraction:
    """Add the extracted triples to `mapper`, which must have mapped its page's declarations."""
    return _Extractor(mapper).extract_triples()


class _Extractor:
    def __init__(self, mapper: PageMapper) -> None:
        self.mapper = mapper
        self.page = mapper.page
        self.labels = mapper.context.labels
        self.page_types = mapper.context.page_types
        self.untyped_names: list[str] = []
        self.source_files: list[str] = []
        self.missing_sources: list[Finding] = []
        self.key_edges: dict[int, KeyDefinition] = {}  # By the offset of a link in frontmatter.

    def extract_triples(self) -> Extraction:
        mapper = self.mapper
        page = self.page
        settings = self.labels.settings
        declared_count = len(mapper.triples)
        for entry in page.entries:
            self._extract_from_key(entry)
        if page.inline_fields:
            self._extract_fields(page.inline_fields, "inline")
        if page.header_fields and settings.uses_builtin:
            self._extract_fields(page.header_fields, "label")
        relations: dict[int, Relation] = {}
        if settings.reads_body and not mapper.is_navigation:
            relations = self._read_body()
        if self.key_edges or settings.reads_body:
            self._type_links(relations)
        if settings.uses_builtin:
            self._add_directory_type()
        origins = {location[:2]: location.origin for location in reversed(mapper.typed_links)}
        illustrations = [
            target
            for link, predicate, target, _ in mapper.untyped_links
            if predicate != MENTIONS and self._is_illustration(link)
        ]
        return Extraction(
            tuple(islice(mapper.triples, declared_count, None)),
            tuple(origins.values()),
            tuple(self.untyped_names),
            tuple(self.source_files),
            tuple(self.missing_sources),
            tuple(illustrations),
        )

    def _add_directory_type(self) -> None:
        definition = self.page_types.find_directory_type(get_directory(self.page.path))
        if definition and not (self.mapper.is_typed or self.mapper.is_navigation):
            self.mapper.add_type(definition.name, 0)

    def _extract_from_key(self, entry: FrontmatterEntry) -> None:
        """Extract edges from the frontmatter `entry`, whose key can be a label of an edge."""
        if key := self.mapper.find_declared_key(entry.key):
            if key.predicate == SOURCE and self.labels.settings.uses_builtin:
                self._check_declared_sources(entry, key)
            return
        edge = self.labels.find_key_edge(entry.key)
        if edge is None:
            for item in entry.values:
                if type(item) is Scalar and item.only_links and item.links[0].kind != "url":
                    self.untyped_names += [entry.key] * len(item.links)
        elif edge is not NO_EDGE:
            for value in self._list_joined_values(entry, edge):
                if value.links:
                    self.key_edges.update((link.offset, edge) for link in value.links)
                elif self.labels.is_configured(entry.key) and edge.kind == "edge":
                    self._add_required_edge(edge, value, "frontmatter")
                else:
                    # The text of a key such as `evidence` or `provenance` can be a rating.
                    is_text_valid = "source" in entry.key.lower() or " " in value.text
                    self._add_bare_edges(edge, value, "frontmatter", is_text_valid)

    def _check_declared_sources(self, entry: FrontmatterEntry, key: KeyDefinition) -> None:
        for value in self._list_joined_values(entry, key):
            if value.links:
                continue
            self._check_source_files(value)
            if "," in value.text and value not in _list_main_values(entry, key):
                # The mapper has seen only the fragments of this name.
                self._add_link_edges(key, self._parse_links(value), "frontmatter")

    def _list_joined_values(self, entry: FrontmatterEntry, edge: KeyDefinition) -> Iterator[Scalar]:
        values = list(_list_main_values(entry, edge))
        if len(values) < 2:
            return iter(values)
        return join_split_names(values, self.page.text, self.mapper.link_checker.find_bare_target)

    def _extract_fields(self, entries: Sequence[FrontmatterEntry], origin: Origin) -> None:
        """Extract the body's `entries`, unless the page already has a value for their key."""
        mapper = self.mapper
        declared = {
            p for (_, p, _), offset in mapper.triples.items() if offset < self.page.body_offset
        }
        declared.discard(TAG)
        for entry in entries:
            key = mapper.find_declared_key(entry.key)
            edge = key if key and key.is_edge else self.labels.find_key_edge(entry.key)
            values = [value for value in entry.values if isinstance(value, Scalar)]
            if edge and edge is not NO_EDGE:
                for value in values:
                    if origin == "inline" and edge is key and edge.kind == "edge":
                        self._add_required_edge(edge, value, origin)
                    elif origin == "inline" or edge.predicate not in declared:
                        self._add_bare_edges(edge, value, origin)
            elif (key.predicate if key else make_field_term(entry.key)) in declared:
                continue
            elif origin == "inline":
                mapper.map_entry(entry)
            elif key and (text := self._parse_header_value(key, values[0].text)):
                mapper.map_entry(entry._replace(values=[Scalar(text, values[0].offset)]))
                declared.add(key.predicate)

    def _parse_header_value(self, key: KeyDefinition, text: str) -> str | None:
        """Return the part of a header field's `text` that is valid for `key`, or None."""
        if key.kind == "date":
            day = strip_date_remark(text)
            return day if parse_date(day) else None
        if key.predicate == RDF_TYPE:
            is_valid = normalize_key(text) in self.mapper.types and not self.mapper.is_typed
            return text if is_valid else None
        return None if key.predicate == _ALIAS else text

    def _read_body(self) -> dict[int, Relation]:
        body = BodyRelations(self.page, self.labels)
        if self.labels.settings.uses_builtin:
            for edge, value in body.find_text_sources():
                self._add_bare_edges(edge, value, "heading", bool(_CITATION.search(value.text)))
        return body.find_relations()

    def _type_links(self, relations: dict[int, Relation]) -> None:
        """Add an edge for each untyped link with a key or one of `relations`, or to a source."""
        mapper = self.mapper
        page = self.page
        can_cite = self.labels.settings.uses_builtin and not (
            mapper.is_navigation or self.page_types.is_source_page(page.path)
        )
        for link, predicate, target, resolution in mapper.untyped_links:
            offset = link.offset
            if target == mapper.iri:
                continue
            if offset < page.body_offset:
                if key_edge := self.key_edges.get(offset):
                    mapper.add_edge(key_edge.predicate, target, offset, "frontmatter")
                continue
            relation = relations.get(offset)
            if link.edges and (field_edge := self.labels.find_key_edge(link.edges[0])):
                relation = Relation(field_edge, "inline")
            if predicate != MENTIONS and self._is_illustration(link):
                continue
            if relation and relation.edge and relation.edge is not NO_EDGE:
                edge = self._correct_direction(relation.edge.predicate, resolution)
                mapper.add_edge(edge, target, offset, relation.origin)
            elif can_cite and resolution and self._is_source(resolution):
                mapper.add_edge(SOURCE, target, offset, "citation")
            elif relation and not relation.edge and predicate == MENTIONS:
                title = strip_final_remark(get_section_title(page.outline, offset) or "")
                if title:
                    self.untyped_names.append(title)

    def _correct_direction(self, predicate: str, resolution: Resolution | None) -> str:
        """Return `predicate`, or `related` for a source page's reference to a page based on it."""
        is_reversed = (
            predicate == SOURCE
            and resolution is not None
            and resolution.kind == "page"
            and self.page_types.is_source_page(self.page.path)
            and not (self._is_source(resolution) or is_raw_path(resolution.path))
        )
        return RELATED if is_reversed else predicate

    def _is_illustration(self, link: Link) -> bool:
        is_embedded = self.page.text.startswith(("!", "<img"), link.offset)
        return is_embedded and (link.kind == "url" or bool(_IMAGE.search(link.target)))

    def _is_source(self, resolution: Resolution) -> bool:
        if resolution.kind == "page":
            return self.page_types.is_source_page(resolution.path)
        return is_raw_path(resolution.path)

    def _add_required_edge(self, edge: KeyDefinition, value: Scalar, origin: Origin) -> None:
        """Add `edge` to the targets of `value`, which is a broken link if it names none."""
        links = self._parse_links(value) or [make_bare_link(value.text, value.offset)]
        self._add_link_edges(edge, links, origin)

    def _add_bare_edges(
        self, edge: KeyDefinition, value: Scalar, origin: Origin, is_text_valid: bool = True
    ) -> None:
        """Add `edge` to each target that `value` or its code spans name, or else to its text."""
        parts = [Scalar(span.target, span.offset) for span in value.links]
        parts = [part for part in parts if list_file_names(part.text) or self._parse_links(part)]
        for part in parts or [value]:
            names_files = edge.predicate == SOURCE and self._check_source_files(part)
            if links := self._parse_links(part):
                self._add_link_edges(edge, links, origin)
            elif (
                edge.kind == "edge or text"
                and (is_text_valid or names_files)
                and not _PLACEHOLDER.fullmatch(part.text)
            ):
                self.mapper.add_triple(edge.predicate, make_text_literal(part.text), part.offset)

    def _parse_links(self, value: Scalar) -> list[Link]:
        return self.mapper.link_checker.parse_bare_links(value.text, value.offset)

    def _add_link_edges(self, edge: KeyDefinition, links: list[Link], origin: Origin) -> None:
        for link in links:
            if target := self.mapper.resolve_target(link)[0]:
                self.mapper.add_edge(edge.predicate, target, link.offset, origin)

    def _check_source_files(self, value: Scalar) -> bool:
        """Record whether each file that the source `value` names exists. Return False for none."""
        names = list_file_names(value.text)
        find_target = self.mapper.link_checker.find_bare_target
        if len(names) > 1 and find_target(value.text):
            names = [value.text]
        for name in names:
            if resolution := find_target(name):
                self.source_files.append(resolution.path)
            elif not is_machine_path(name):
                message = f"The source file `{name}` does not exist. Correct its path, or add it."
                problem = Problem("broken-link", "warning", value.offset, message, subject=name)
                self.missing_sources.append(self.page.to_finding(problem))
        return bool(names)


def _list_main_values(entry: FrontmatterEntry, edge: KeyDefinition) -> Iterator[Scalar]:
    """Yield the scalars of `entry`, and from each of its mappings those that name a target."""
    for value in entry.values:
        if isinstance(value, Scalar):
            yield value
        elif main_entry := find_main_entry(value, edge):
            yield from (item for item in main_entry.values if isinstance(item, Scalar))
