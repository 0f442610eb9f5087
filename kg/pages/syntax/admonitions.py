"""MkDocs admonitions and content tabs, whose body is indented by four spaces."""

import re
from collections.abc import Iterator

from kg.pages.markers import has_marker

_HEADER = re.compile(
    r"^[ \t>]*+(?:(?:[-*+]|\d+\.) ++)?"
    r"(?P<header>(?:!!!|\?\?\?\+?) ?(?P<kind>\w[\w-]*+)[\w -]*+|===[!+]{0,2} ++(?=\"))"
    r"(?:\"(?P<title>.*)\")?[ \t]*$",
    re.MULTILINE,
)
_INLINE_MARKUP = re.compile(r"[\[`<$]")
# The content of this list item starts in the same column as the body of an admonition.
LIST_ITEM_MARKER = "-   "


def find_admonition_headers(text: str) -> Iterator[re.Match[str]]:
    """Yield each header line in `text`. The group `header` starts at its `!!!`, `???` or `===`."""
    if has_marker(text, "!!!") or has_marker(text, "???") or has_marker(text, "==="):
        yield from _HEADER.finditer(text)


def mask_admonitions(source: str) -> str:
    """Rewrite each header in `source` as a list item, so that its body is not indented code."""
    pieces = []
    offset = 0
    for header in find_admonition_headers(source):
        start = header.start("header")
        content = source[start + len(LIST_ITEM_MARKER) : header.end()]
        if not _INLINE_MARKUP.search(content):
            # Unlike a paragraph, a thematic break can be followed directly by indented code.
            content = "_" * len(content)
        elif content.startswith(" "):  # After a marker of four characters, such as `???+`.
            content = "." + content[1:]
        pieces += [source[offset:start], LIST_ITEM_MARKER, content]
        offset = header.end()
    return "".join([*pieces, source[offset:]])
