"""Citations of files: `^[file.md]`, `^[file.md:3-4]` and `^[a.md, b.md]`."""

import re
from urllib.parse import quote

from kg.pages.records import Link

CITATION = re.compile(r"\^(?<!\\\^)\[([^\[\]\n]++)\](?!\()")
_LINE_RANGE = r"L?\d++(?:[-–]L?\d++)?"
_CITED_FILE = re.compile(
    r"(?P<path>[^\s,;:#|`][^,;:#|`]*?\.(?i:md|markdown|mdx|txt|pdf|html?|csv|docx|epub|rst))"
    rf"(?:(?P<lines>(?::\s?|#(?=L)){_LINE_RANGE}(?:,\s?{_LINE_RANGE}(?=\s*+(?:[,;]|$)))*+)"
    r"|(?P<anchor>#[^,;]++))?\s*+(?P<separator>[,;]\s*+|$)"
)
_RESERVED_CHARACTER = re.compile(r"[,;:#|`%\[\]]")
_INTRODUCTORY_WORDS = {"see", "cf.", "from", "in", "per", "via", "siehe", "voir", "ver", "см."}


def parse_citation(citation: re.Match[str]) -> list[Link]:
    """Return the links of a `CITATION` match, or no links if it is an inline footnote.

    The first link includes the opening `^[`, and the last the closing `]`.
    """
    links: list[Link] = []
    offset = citation.end(1) - len(citation[1].lstrip())
    while offset < citation.end(1):
        cited_file = _CITED_FILE.match(citation.string, offset, citation.end(1))
        if not cited_file or (_is_prose(cited_file["path"]) and not cited_file["lines"]):
            return []
        offset = cited_file.end()
        links.append(
            Link(
                "wiki",
                cited_file["path"] + (cited_file["anchor"] or ""),
                cited_file.start() if links else citation.start(),
                cited_file.start("separator") if offset < citation.end(1) else citation.end(),
                syntax="citation",
                path_span=cited_file.span("path"),
            )
        )
    return links


def encode_cited_path(path: str) -> str:
    """Percent-encode the characters that would keep `path` from being read as a citation."""
    path = _RESERVED_CHARACTER.sub(lambda reserved: quote(reserved[0]), path)
    return path.replace(" ", "%20") if _is_prose(path) else path


def _is_prose(path: str) -> bool:
    """Return whether `path` is a sentence that ends in a file name, as `See notes.md` is.

    A name with spaces is a path if it starts with a directory, or is in title case.
    """
    words = path.split()
    if len(words) == 1 or "/" in words[0]:
        return False
    return words[0].lower() in _INTRODUCTORY_WORDS or not all(
        word[0].isupper() or word[0] in "0123456789-(" for word in words
    )
