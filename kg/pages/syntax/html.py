"""Links and headings in raw HTML."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.pages.records import Link
from kg.pages.spans import Span

HTML_TAG = re.compile(
    r"""</?[A-Za-z][A-Za-z0-9-]*+(?:\s(?:=\s*+(?:"[^"<]*+"|'[^'<]*+'|\{[^{}<]*+\})|[^<>])*+)?/?>"""
)
_TAG_NAME = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9-]*)")
_ATTRIBUTE = re.compile(
    r"""([^\s"'<>=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\{[^{}]*+\}|[^\s"'<>]+?(?=/?>|\s))))?"""
)
# A template expression, an elision, a scheme without `//`, or a reference to the page itself.
_NOT_A_TARGET = re.compile(r"[{}]|<[%?]|^(?:\$|\.\.\.$|…$|#$|\?|(?:blob|cid):)")
# As in an attribute value, `&copy=1` without a semicolon is not a character reference.
_CHARACTER_REFERENCE = re.compile(r"&#?\w+;")
_PATH = re.compile(r"\s*+((?:&#\w+;|(?!\?[\w-]+=)[^#])*)")
_HEADING_NAMES = {f"h{level}" for level in range(1, 7)}


class Element(NamedTuple):
    name: str  # In lower case.
    opening_tag: Span
    closing_tag: Span | None = None  # Only for `<a>` and headings.

    @property
    def span(self) -> Span:
        return self.opening_tag[0], (self.closing_tag or self.opening_tag)[1]

    @property
    def is_heading(self) -> bool:
        return self.name in _HEADING_NAMES and self.closing_tag is not None


def parse_elements(text: str, tag_spans: list[Span]) -> list[Element]:
    """Return an element for each opening tag among the sorted `tag_spans` of `text`."""
    elements: list[Element] = []
    open_indexes: dict[str, int] = {}
    for span in tag_spans:
        if tag := _TAG_NAME.match(text, *span):
            name = tag[2].lower()
            if not tag[1]:
                if name == "a" or name in _HEADING_NAMES:
                    open_indexes[name] = len(elements)
                elements.append(Element(name, span))
            elif (index := open_indexes.pop(name, None)) is not None:
                elements[index] = elements[index]._replace(closing_tag=span)
    return elements


def find_html_links(text: str, element: Element) -> Iterator[Link]:
    """Yield a link for each `href` and `src` of `element` in `text`. It spans the element."""
    start, end = element.opening_tag
    for attribute in _ATTRIBUTE.finditer(text, start + 1 + len(element.name), end):
        value_group = attribute.lastindex or 1
        if value_group == 1 or attribute[1].lower() not in ("href", "src"):
            continue
        value = attribute[value_group].strip()
        path = _PATH.match(text, *attribute.span(value_group))
        if path and element.name != "base" and not _NOT_A_TARGET.search(value):
            target = _CHARACTER_REFERENCE.sub(lambda match: html.unescape(match[0]), value)
            path_span = (path.start(1), path.start(1) + len(path[1].rstrip()))
            yield Link("markdown", target, *element.span, syntax="html", path_span=path_span)
