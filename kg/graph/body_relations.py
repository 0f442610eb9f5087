"""The edges that labels and headings give to the links in a page's body."""

from collections.abc import Iterator
from typing import NamedTuple

from kg.graph.compiled_page import SOURCE, Origin
from kg.graph.relation_labels import RelationLabels
from kg.graph.vocabulary import KeyDefinition
from kg.pages.header_fields import has_link_between, parse_body_value
from kg.pages.link_groups import (
    LinkGroup,
    find_labelled_lists,
    find_link_groups,
    find_list_end,
    find_text_items,
    is_followed_by_prose,
    is_preceded_by_prose,
)
from kg.pages.records import Outline, Page, Scalar
from kg.pages.sections import find_section_index, get_heading_level

_MAX_CATEGORY_WORDS = 4


class Relation(NamedTuple):
    edge: KeyDefinition | None  # None under a heading that names no edge.
    origin: Origin


class _LabelledList(NamedTuple):
    edge: KeyDefinition
    start: int
    end: int


_UNTYPED = Relation(None, "heading")


class BodyRelations:
    """Reads the relations of `page` with `labels`."""

    def __init__(self, page: Page, labels: RelationLabels) -> None:
        self._page = page
        self._labels = labels
        self._section_edges = find_section_edges(page.outline, labels)
        # Reversed, so that each is popped when the links reach it.
        self._upcoming_lists: list[_LabelledList] | None = None
        self._open_lists: list[_LabelledList] = []

    def find_relations(self) -> dict[int, Relation]:
        """Return the relation of each link that has a label or begins an item, by its offset."""
        page = self._page
        relations = {}
        for group in find_link_groups(page.text, page.links, self._labels.can_begin_label):
            if relation := self._find_group_relation(group):
                for link in group.links:
                    relations[link.offset] = relation
        return relations

    def find_text_sources(self) -> Iterator[tuple[KeyDefinition, Scalar]]:
        """Yield the edge and text of each list item without a link, under a `source` heading."""
        if not any(self._section_edges):
            return
        page = self._page
        offsets = page.outline.heading_offsets
        for index, edge in enumerate(self._section_edges):
            if edge and edge.predicate == SOURCE:
                end = offsets[index + 1] if index + 1 < len(offsets) else len(page.text)
                for span in find_text_items(page.text, offsets[index], end):
                    if not has_link_between(page.links, *span):
                        yield edge, parse_body_value(page.text, *span)

    def _find_group_relation(self, group: LinkGroup) -> Relation | None:
        text = self._page.text
        container, label, is_delimited = group.prefix
        if label:
            edge = self._labels.find_label_edge(label)
            if edge and (is_delimited or self._is_statement(group, label)):
                return Relation(edge, "label")
            # An unknown label can be a category, as in `- Tools: [[A]], [[B]]`.
            if not is_delimited or container == "row" or label.count(" ") >= _MAX_CATEGORY_WORDS:
                return None
        if container == "paragraph":
            if is_followed_by_prose(text, group) or is_preceded_by_prose(text, group):
                return None
        elif container == "item" and (edge := self._find_list_edge(group.line_offset)):
            return Relation(edge, "label")
        index = find_section_index(self._page.outline, group.line_offset)
        if index >= 0 and (edge := self._section_edges[index]):
            return Relation(edge, "heading")
        return _UNTYPED if index >= 0 and not label else None

    def _is_statement(self, group: LinkGroup, label: str) -> bool:
        """Return whether `label`, which has no colon, states a relation to the links of `group`.

        It does not in `- Supports [[OAuth]] login`, or on a line that continues a sentence.
        """
        text = self._page.text
        if is_followed_by_prose(text, group):
            is_single_word = label.strip("*_ ").isalpha() and label.istitle()
            return not is_single_word and not is_preceded_by_prose(text, group)
        return not (label.islower() and is_preceded_by_prose(text, group))

    def _find_list_edge(self, offset: int) -> KeyDefinition | None:
        """Return the edge of the innermost labelled list at `offset`. Offsets must ascend."""
        if self._upcoming_lists is None:
            text = self._page.text
            self._upcoming_lists = [
                _LabelledList(edge, start, find_list_end(text, start))
                for label, start in find_labelled_lists(text, self._page.body_offset)
                if (edge := self._labels.find_label_edge(label))
            ][::-1]
        while self._upcoming_lists and self._upcoming_lists[-1].start < offset:
            self._open_lists.append(self._upcoming_lists.pop())
        while self._open_lists and self._open_lists[-1].end <= offset:
            self._open_lists.pop()
        return self._open_lists[-1].edge if self._open_lists else None


def find_section_edges(outline: Outline, labels: RelationLabels) -> list[KeyDefinition | None]:
    """Return, for each heading of `outline`, the edge of the innermost one that `labels` knows."""
    headings = outline.headings
    edges = list(map(labels.find_heading_edge, headings))
    if not any(edges):
        return edges
    open_sections: list[tuple[int, KeyDefinition]] = []
    for index, heading in enumerate(headings):
        level = get_heading_level(heading)
        while open_sections and open_sections[-1][0] >= level:
            open_sections.pop()
        if edge := edges[index]:
            open_sections.append((level, edge))
        elif open_sections:
            edges[index] = open_sections[-1][1]
    return edges
