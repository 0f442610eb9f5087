"""`GRAPH kg:locations`: a node for each link, with its line, section and origin."""

from collections.abc import Iterator

from kg.graph.compiler import Compiler
from kg.graph.dataset import LOCATIONS_GRAPH, Quad
from kg.pages.records import Page, get_line_and_column
from kg.pages.sections import get_section_title
from kg.rdf.terms import expand_curie, make_text_literal

_SUBJECT = expand_curie("rdf:subject")
_PREDICATE = expand_curie("rdf:predicate")
_OBJECT = expand_curie("rdf:object")
_LINE = expand_curie("kg:line")
_SECTION = expand_curie("kg:section")
_ORIGIN = expand_curie("kg:origin")
_INTEGER = expand_curie("xsd:integer")


def generate_location_quads(compiler: Compiler, page: Page) -> Iterator[Quad]:
    """Yield the quads that describe the links of `page`."""
    page_iri = compiler.iris.get_page_iri(page.path)
    for number, location in enumerate(compiler.locate_links(page), start=1):
        # The node of a frontmatter mapping never has a colon in its fragment.
        node = f"{page_iri[:-1]}#link:{number}>"
        line, _ = get_line_and_column(page.line_starts, location.offset)
        yield node, _SUBJECT, page_iri, LOCATIONS_GRAPH
        yield node, _PREDICATE, location.predicate, LOCATIONS_GRAPH
        yield node, _OBJECT, location.target, LOCATIONS_GRAPH
        yield node, _LINE, f'"{line}"^^{_INTEGER}', LOCATIONS_GRAPH
        yield node, _ORIGIN, f'"{location.origin}"', LOCATIONS_GRAPH
        if section := get_section_title(page.outline, location.offset):
            yield node, _SECTION, make_text_literal(section), LOCATIONS_GRAPH
