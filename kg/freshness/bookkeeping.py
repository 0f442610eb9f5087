"""The parts of a page that are not content: dates, tags, checksums, see-also links and the like."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.graph.body_relations import find_section_edges
from kg.graph.compiled_page import RELATED
from kg.graph.relation_labels import RelationLabels, RelationSettings
from kg.graph.vocabulary import KeyDefinition, Vocabulary
from kg.pages.dates import parse_date, strip_date_remark
from kg.pages.header_fields import has_link_between
from kg.pages.link_groups import (
    LinkGroup,
    find_labelled_lists,
    find_link_groups,
    find_list_end,
    is_followed_by_prose,
)
from kg.pages.records import FrontmatterEntry, FrontmatterMapping, Page
from kg.pages.sections import get_heading_level
from kg.pages.spans import Span, is_in_spans
from kg.rdf.terms import expand_curie
from kg.utils.normalization import normalize_key

_SEE_ALSO_PREDICATES = {RELATED, expand_curie("wiki:up")}
_PREDICATES = {*_SEE_ALSO_PREDICATES, expand_curie("wiki:tag"), expand_curie("skos:altLabel")}
_OTHER_KEYS = {
    "date",
    "lastmod",
    "sha256",
    "checksum",
    "contenthash",
    "kgignore",
    "sourcecount",
    "confidence",
}
_TIME = re.compile(r"(?<=[T ])\d\d?:\d\d(?::[\d.]+)?|^\d{10,}$")
_BLOCK = re.compile(r"^[^#\n].*(?:\n(?![ \t]*(?:$|#|[-*+|] |\d+[.)] )).*)*+", re.MULTILINE)
_MIN_SENTENCE_CHARACTERS = 30  # More than a placeholder or a category has.
_ITEM_END = re.compile(r"\n(?![ \t]+[^\s*+-]|(?<=[,;·|]\n)\[)|\Z")
_LIST_ITEM = re.compile(r"[ \t>]*(?:[-*+]|\d+[.)])[ \t]")
_PARAGRAPH_END = re.compile(r"[^\w\n]*(?:\n[ \t>]*(?:\n|[#*+-]|\Z)|\Z)")
_BRACKETED_FIELD = re.compile(r"\[(?:\[\[[^\]\n]*\]\]|[^\[\]\n])*\]|\([^()\n]*\)")
_HEADER_DATE = re.compile(
    r"\*\*(?P<key>[^*:：]{1,40})(?:[:：]\*\*|\*\*[:：])[\s>]*"
    r"(?:\d{4}(?:[-/.]\d\d?){1,2}|\d\d?\s+\w+\s+\d{4}|\w+\s+\d\d?,\s+\d{4})"
    r"(?:(?:T|\s+)\d\d?:[\d:.+Z-]+)?(?:\s*[(（][^()（）]{1,200}[)）]|\s+by\s+\S+)?"
)
_LINE_END = re.compile(r"\n|\Z")


class WrittenDate(NamedTuple):
    predicate: str
    day: str
    time: str  # As written, or empty. It tells two reviews on one day apart.


class Bookkeeping:
    """Recognizes bookkeeping by the labels of `vocabulary` and `relations`, in any wiki."""

    def __init__(self, vocabulary: Vocabulary, relations: tuple[tuple[str, str], ...]) -> None:
        self._keys = vocabulary.keys
        self._labels = RelationLabels(RelationSettings(True, True, relations), vocabulary)

    def find_key(self, name: str) -> KeyDefinition | None:
        """Return the definition of the field `name`, or None if it is unknown."""
        key = None if self._labels.is_configured(name) else self._keys.get(normalize_key(name))
        return key or self._labels.find_key_edge(name)

    def is_bookkeeping_key(self, name: str) -> bool:
        """Return whether the values of the field `name` are bookkeeping."""
        if key := self.find_key(name):
            return key.kind == "date" or key.predicate in _PREDICATES
        return normalize_key(name) in _OTHER_KEYS

    def list_dates(self, page: Page) -> list[WrittenDate]:
        """Return the dates of `page`, from its frontmatter or else from its body."""
        dates: list[WrittenDate] = []
        for entries in (page.entries, page.inline_fields, page.header_fields):
            earlier_predicates = {date.predicate for date in dates}
            for entry in entries:
                key = self._keys.get(normalize_key(entry.key))
                if key and key.kind == "date" and key.predicate not in earlier_predicates:
                    dates += _parse_dates(key.predicate, entry)
        return dates

    def find_body_spans(self, page: Page) -> Iterator[Span]:
        """Yield the spans of bookkeeping in the body of `page`. They may overlap."""
        text = page.text
        yield from ((offset, offset + len(tag) + 1) for tag, offset in page.tags)
        yield from ((block.start, block.end) for block in page.queries if block.end)
        date_spans = [*self._find_header_dates(page)]
        yield from date_spans
        for entry in (*page.header_fields, *page.inline_fields):
            if self.is_bookkeeping_key(entry.key) and not is_in_spans(date_spans, entry.offset):
                yield _find_field_span(page, entry)
        other_relations = []
        for group in find_link_groups(text, page.links):
            edge = self._labels.find_label_edge(group.prefix.label) if group.prefix.label else None
            if edge is None:
                continue
            if edge.predicate not in _SEE_ALSO_PREDICATES:
                other_relations.append(_extend_span(text, group.line_offset, group.links[-1].end))
            elif group.prefix.is_delimited or not _is_sentence(text, group):
                yield _extend_span(text, group.line_offset, group.links[-1].end)
        for label, start in find_labelled_lists(text, page.body_offset):
            if _is_see_also(self._labels.find_label_edge(label)):
                yield start, find_list_end(text, start)
        for start, end in self._find_see_also_sections(page):
            kept_spans = [span for span in other_relations if start <= span[0] < end]
            for kept_start, kept_end in sorted([*kept_spans, *_find_prose(page, start, end)]):
                yield start, max(start, kept_start)
                start = max(start, kept_end)
            yield start, end

    def _find_header_dates(self, page: Page) -> Iterator[Span]:
        """Yield the dated bold labels before the first section, however their lines are wrapped."""
        start = page.body_offset
        offsets = page.outline.heading_offsets
        end = next((i for i in offsets[:2] if page.text[start:i].strip()), len(page.text))
        for match in _HEADER_DATE.finditer(page.text, start, end):
            if self.is_bookkeeping_key(match["key"]):
                yield match.span()

    def _find_see_also_sections(self, page: Page) -> Iterator[Span]:
        outline = page.outline
        if outline.headings and get_heading_level(outline.headings[0]) == 1:
            # A page whose title is "Connections" has content.
            has_other_top_heading = 1 in map(get_heading_level, outline.headings[1:])
            is_title = not page.text[page.body_offset : outline.heading_offsets[0]].strip()
            if is_title and not has_other_top_heading:
                outline = outline._replace(
                    headings=outline.headings[1:], heading_offsets=outline.heading_offsets[1:]
                )
        offsets = [*outline.heading_offsets, len(page.text)]
        for index, edge in enumerate(find_section_edges(outline, self._labels)):
            if _is_see_also(edge):
                yield offsets[index], offsets[index + 1]


def _is_see_also(edge: KeyDefinition | None) -> bool:
    return edge is not None and edge.predicate in _SEE_ALSO_PREDICATES


def _find_prose(page: Page, start: int, end: int) -> Iterator[Span]:
    """Yield the paragraphs and list items in `start:end` that have a sentence and no link."""
    for block in _BLOCK.finditer(page.text, start, end):
        is_sentence = sum(map(str.isalnum, block[0])) >= _MIN_SENTENCE_CHARACTERS
        if is_sentence and not has_link_between(page.links, *block.span()):
            yield block.span()


def _is_sentence(text: str, group: LinkGroup) -> bool:
    """Return whether `group` starts a sentence. Only a list item can have a remark instead."""
    if _LIST_ITEM.match(text, group.line_offset):
        return is_followed_by_prose(text, group)
    return not _PARAGRAPH_END.match(text, group.links[-1].end)


def _extend_span(text: str, start: int, end: int) -> Span:
    """Extend `start:end` to the end of its line, and over any continuation lines."""
    item_end = _ITEM_END.search(text, end)
    assert item_end
    return start, item_end.start()


def _find_field_span(page: Page, entry: FrontmatterEntry) -> Span:
    """Return the span of the body field `entry`: its brackets, or up to the next field or line."""
    text = page.text
    if bracketed := _BRACKETED_FIELD.match(text, max(0, entry.offset - 1)):
        return bracketed.span()
    line_end = _LINE_END.search(text, entry.offset)
    assert line_end
    next_offsets = (other.offset for other in page.header_fields if other.offset > entry.offset)
    return entry.offset, min(line_end.start(), next(next_offsets, len(text)))


def _parse_dates(predicate: str, entry: FrontmatterEntry) -> Iterator[WrittenDate]:
    for value in entry.values:
        if isinstance(value, FrontmatterMapping):
            for nested in value.entries:
                if normalize_key(nested.key) == "at":
                    yield from _parse_dates(predicate, nested)
        elif day := parse_date(strip_date_remark(value.text.strip("[]"))):
            time = _TIME.search(value.text)
            yield WrittenDate(predicate, str(day), time[0] if time else "")
