"""Edge declarations in a page's body: Dataview fields, `rel` comments and `Edge-Types` links."""

import re

from kg.pages.markers import has_marker
from kg.pages.records import Link

_EDGE_TYPE_LINK = re.compile(r"(?:.*/)?Edge-Types(?:\.md)?#([\w-]+)", re.IGNORECASE)
_BEFORE_EDGE_TYPE_LINK = re.compile(r"[\s(),*_]*")
_REL_COMMENT = re.compile(r"""\s*<!--[^<>]*?\brel\s*=\s*(?:["'“]([\w ,-]+)|([\w-]*\w))[^<>]*>""")
_FIELD_KEY = re.compile(r"([^\W\d_][\w -]*?)[*_`]*$")
_BETWEEN_VALUES = re.compile(r"(?:[ \t,;*_]|and\b)*")
_MAX_KEY_CHARACTERS = 40


def add_declared_edges(text: str, links: list[Link]) -> list[Link]:
    """Return `links` with the edge keys that `text` declares for them."""
    if not links:
        return links
    if "::" in text:
        links = _add_dataview_edges(text, links)
    if has_marker(text, "<!--") or any("#" in link.target for link in links):
        links = _add_annotated_edges(text, links)
    return links


def _add_dataview_edges(text: str, links: list[Link]) -> list[Link]:
    """Add edges to the `links` that `text` lists in a field such as `supports:: [[A]], [[B]]`."""
    typed_links = []
    edge = None
    previous_end = 0
    for link in links:
        separator_offset = text.rfind("::", previous_end, link.offset)
        if separator_offset >= 0:
            key = _FIELD_KEY.search(
                text, max(previous_end, separator_offset - _MAX_KEY_CHARACTERS), separator_offset
            )
            edge = key[1] if key else None
            previous_end = separator_offset + 2
        if edge and not _BETWEEN_VALUES.fullmatch(text, previous_end, link.offset):
            edge = None
        typed_links.append(link._replace(edges=(edge,)) if edge else link)
        previous_end = link.end
    return typed_links


def _add_annotated_edges(text: str, links: list[Link]) -> list[Link]:
    """Add edges to `links` from following `rel` comments or `Edge-Types` links; drop the latter."""
    typed_links: list[Link] = []
    previous_end = 0
    for link in links:
        edge_type_match = "#" in link.target and _EDGE_TYPE_LINK.fullmatch(link.target)
        end = link.end
        if (
            edge_type_match
            and typed_links
            and _BEFORE_EDGE_TYPE_LINK.fullmatch(text, previous_end, link.offset)
        ):
            link = typed_links.pop()
            link = link._replace(edges=(*link.edges, edge_type_match[1]))
        while rel_comment := _REL_COMMENT.match(text, end):
            edges = rel_comment[1].replace(",", " ").split() if rel_comment[1] else [rel_comment[2]]
            link = link._replace(edges=(*link.edges, *edges))
            end = rel_comment.end()
        typed_links.append(link)
        previous_end = end
    return typed_links
