"""The result of compiling a page."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from kg.finding import Finding
from kg.pages.names import get_stem
from kg.pages.records import Outline, get_line_and_column
from kg.rdf.terms import TRUE, Triple, expand_curie, get_lexical_form, is_literal

PATH = expand_curie("kg:path")
TITLE = expand_curie("dcterms:title")
TYPE_NAME = expand_curie("kg:typeName")
MENTIONS = expand_curie("wiki:mentions")
ATTACHES = expand_curie("kg:attaches")
CITES = expand_curie("kg:cites")
TAG = expand_curie("wiki:tag")
IS_NAVIGATION = expand_curie("kg:isNavigation")
SOURCE = expand_curie("wiki:source")
RELATED = expand_curie("wiki:related")
CHECKSUM_FIELD = expand_curie("field:sha256")

Origin = Literal["frontmatter", "inline", "label", "heading", "citation", "link"]


class LinkLocation(NamedTuple):
    """One link, and why it has its predicate."""

    predicate: str
    target: str
    offset: int
    origin: Origin


class EdgeAnchor(NamedTuple):
    """A typed link to a page, and the section that it names."""

    predicate: str
    target: str
    anchor: str | None


class Extraction(NamedTuple):
    """What kg read from a page beyond its declarations."""

    triples: Collection[Triple] = ()  # Those that no declaration asserts.
    origins: Sequence[Origin] = ()  # One for each distinct typed edge.
    untyped_names: Sequence[str] = ()  # The heading or key of each listed link without an edge.
    source_files: Sequence[str] = ()  # The existing files that source keys name.
    missing_sources: Sequence[Finding] = ()
    illustrations: Sequence[str] = ()  # The files and URLs that are embedded as images.


class CompiledPage(NamedTuple):
    """The triples, findings and link data of one page."""

    path: str
    iri: str
    line_starts: Sequence[int]
    triples: dict[Triple, int]  # The offset at which each triple is first asserted.
    mention_counts: dict[str, int]  # How often each page is mentioned.
    findings: list[Finding]
    requested_targets: set[str]  # The link targets on which the compiled page depends.
    has_queries: bool
    outline: Outline
    anchors: list[tuple[str, str, int]]  # Links to anchors: target path, anchor and offset.
    is_source: bool
    extraction: Extraction
    edge_anchors: Sequence[EdgeAnchor]  # Only for targets of a typed link with an anchor.

    @property
    def is_navigation(self) -> bool:
        return (self.iri, IS_NAVIGATION, TRUE) in self.triples

    @property
    def title(self) -> str:
        titles = (get_lexical_form(o) for _, p, o in self.triples if p == TITLE and is_literal(o))
        return next(titles, get_stem(self.path))

    def get_location(self, offset: int) -> tuple[str, int, int]:
        """Return the path, line and column of the character at `offset`."""
        return self.path, *get_line_and_column(self.line_starts, offset)


class PageLoader(Protocol):
    def load_pages(
        self, column: Literal["path", "iri"], values: Iterable[str]
    ) -> Iterator[CompiledPage]:
        """Yield the pages whose `column` is one of `values`."""
