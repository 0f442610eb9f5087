"""MDX, which has JavaScript statements and comments, but no indented code or HTML blocks."""

import re

from kg.pages.spans import Span
from kg.pages.syntax.html import HTML_TAG

# A statement starts a block and ends at a blank line. A comment ends before the next one starts.
SCRIPT = re.compile(
    r"(?:\A|(?<=\n\n)|(?<=\A\n)|(?<=---\n))(?:import|export)[ {*].*+(?:\n[ \t]*+\S.*+)*+"
    r"|\{/\*(?:(?!\*/|\{/\*)[\s\S])*+\*/\}"
)
_LEADING_TAG = re.compile(rf"^[ \t]*+({HTML_TAG.pattern})", re.MULTILINE)
_INDENTATION = re.compile(r"\n[ \t]+")
_MAX_INDENTATION = 3  # One more column would start indented code.


def is_mdx(path: str) -> bool:
    """Return whether `path` has the extension `.mdx`, in any case."""
    return path.lower().endswith(".mdx")


def find_leading_tags(source: str) -> list[Span]:
    """Return the spans of the JSX tags that begin a line of `source`."""
    return [tag.span(1) for tag in _LEADING_TAG.finditer(source)]


def mask_mdx(source: str) -> str:
    """Rewrite `source` so that neither a JSX tag nor indentation starts a block."""
    source = _LEADING_TAG.sub(lambda tag: "." * len(tag[0]), source)
    return _INDENTATION.sub(_move_indentation, source)


def _move_indentation(indentation: re.Match[str]) -> str:
    """Move the excess of `indentation` to the end of the previous line."""
    return ("\n" + " " * min(len(indentation[0]) - 1, _MAX_INDENTATION)).rjust(len(indentation[0]))
