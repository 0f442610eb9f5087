"""One parsed version of a page, with what comparisons derive from it computed once."""

from functools import cached_property

from kg.freshness.bookkeeping import WrittenDate
from kg.freshness.content import Content, ContentReader
from kg.pages.records import Page
from kg.pages.sections import find_anchor_span
from kg.pages.spans import Span


class PageVersion:
    def __init__(self, page: Page, reader: ContentReader) -> None:
        self.page = page
        self._reader = reader
        self._contents: dict[Span | None, Content] = {}

    @cached_property
    def dates(self) -> tuple[WrittenDate, ...]:
        return tuple(self._reader.bookkeeping.list_dates(self.page))

    @cached_property
    def body_bookkeeping(self) -> list[Span]:
        return list(self._reader.bookkeeping.find_body_spans(self.page))

    def find_section(self, anchor: str | None) -> Span | None:
        """Return the span that `anchor` names, or None for the whole page."""
        return find_anchor_span(self.page.text, self.page.outline, anchor) if anchor else None

    def get_content(self, section: Span | None) -> Content:
        """Return the content of `section`, or of the whole page."""
        if section not in self._contents:
            content = self._reader.read_content(self.page, self.body_bookkeeping, section)
            self._contents[section] = content
        return self._contents[section]

    def find_bookkeeping_spans(self) -> list[Span]:
        """Return the sorted spans that are bookkeeping, frontmatter included."""
        return self._reader.find_bookkeeping_spans(self.page, self.body_bookkeeping)
