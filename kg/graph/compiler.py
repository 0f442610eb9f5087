"""Compiling a parsed page to the triples that it asserts."""

from collections.abc import Mapping
from operator import attrgetter

from kg.config import Config
from kg.graph.compiled_page import CompiledPage, EdgeAnchor, Extraction, LinkLocation
from kg.graph.extraction import extract_triples
from kg.graph.iris import IriFactory
from kg.graph.page_mapper import PageMapper, WikiContext
from kg.graph.page_types import PageTypes
from kg.graph.relation_labels import RelationLabels, get_relation_settings
from kg.graph.vocabulary import Vocabulary
from kg.pages.discovery import Listing
from kg.pages.records import Link, Page, PageNames
from kg.pages.resolver import Resolution, Resolver


class Compiler:
    """Compiles pages against one state of a wiki's files and names."""

    def __init__(
        self,
        config: Config,
        vocabulary: Vocabulary,
        listing: Listing,
        names: Mapping[str, PageNames],
    ) -> None:
        self.config = config
        self.vocabulary = vocabulary
        self.resolver = Resolver(config.root, listing, names)
        self.iris = IriFactory(config.base, listing.pages)
        self.templates = self.resolver.templates
        self.relation_settings = get_relation_settings(config, listing.pages)
        self.page_types = PageTypes(vocabulary, names, self.templates)
        labels = RelationLabels(self.relation_settings, vocabulary)
        self._context = WikiContext(
            config, vocabulary, self.resolver, self.iris, labels, self.page_types
        )

    def compile(self, page: Page) -> CompiledPage:
        """Return the triples and findings of `page`."""
        mapper, extraction = self._map_page(page)
        checker = mapper.link_checker
        return CompiledPage(
            page.path,
            mapper.iri,
            page.line_starts,
            mapper.triples,
            mapper.mention_counts,
            [page.to_finding(problem) for problem in mapper.problems + checker.problems],
            checker.requested_targets,
            bool(page.queries),
            page.outline,
            checker.anchors,
            self.page_types.is_source_page(page.path),
            extraction,
            _list_edge_anchors(mapper),
        )

    def resolve_links(self, page: Page) -> list[tuple[Link, Resolution]]:
        """Return each link from `page` to a page or file, bare values included, with its target."""
        return self._map_page(page)[0].link_checker.resolved_links

    def locate_links(self, page: Page) -> list[LinkLocation]:
        """Return the location of each link of `page`, in order. A link has one for each edge."""
        mapper, _ = self._map_page(page)
        typed = {(location.offset, location.target) for location in mapper.typed_links}
        untyped = [
            LinkLocation(
                predicate,
                target,
                link.offset,
                "frontmatter" if link.offset < page.body_offset else "link",
            )
            for link, predicate, target, _ in mapper.untyped_links
            if (link.offset, target) not in typed
        ]
        return sorted([*mapper.typed_links, *untyped], key=attrgetter("offset"))

    def _map_page(self, page: Page) -> tuple[PageMapper, Extraction]:
        mapper = PageMapper(self._context, page)
        mapper.map_declarations()
        extraction = extract_triples(mapper)
        mapper.add_defaults()
        return mapper, extraction


def _list_edge_anchors(mapper: PageMapper) -> tuple[EdgeAnchor, ...]:
    """Return the typed links in `mapper` to each target that one of them names a section of."""
    if not mapper.link_checker.anchors:
        return ()
    anchors = {offset: anchor for _, anchor, offset in mapper.link_checker.anchors}
    edges = [
        EdgeAnchor(link.predicate, link.target, anchors.get(link.offset))
        for link in mapper.typed_links
    ]
    targets = {edge.target for edge in edges if edge.anchor}
    return tuple(dict.fromkeys(edge for edge in edges if edge.target in targets))
