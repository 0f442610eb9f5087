"""The records of a parsed page.

Every offset counts characters in the page's text, after line endings are normalized to LF.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple

from kg.finding import Finding, Fix, Severity

LinkKind = Literal["wiki", "markdown", "bare", "url"]


class Link(NamedTuple):
    kind: LinkKind
    target: str  # As written, with its #anchor.
    offset: int
    end: int
    label: str = ""  # The text after `|` in a wikilink.
    edges: tuple[str, ...] = ()  # The edge keys that the body declares for this link.
    syntax: Literal["html", "hugo", "citation"] | None = None  # It resolves as its `kind` does.
    path_span: tuple[int, int] | None = None  # With a `syntax`, the target without its anchor.


class Scalar(NamedTuple):
    """One frontmatter value, as text."""

    text: str
    offset: int
    quoted: bool = False
    links: tuple[Link, ...] = ()
    only_links: bool = False


class FrontmatterEntry(NamedTuple):
    """A frontmatter key and its values. Nested lists are flattened, and empty values dropped."""

    key: str
    offset: int
    values: "list[Scalar | FrontmatterMapping]"


class FrontmatterMapping(NamedTuple):
    entries: list[FrontmatterEntry]
    offset: int


class QueryBlock(NamedTuple):
    """A `<!-- kg:query CALL -->` marker, and the span of the result that follows it."""

    call: str
    offset: int
    indent: str  # The line prefix inside a list or a block quote.
    start: int
    end: int | None  # None without a closing marker.


class Replacement(NamedTuple):
    old: str
    new: str


class Problem(NamedTuple):
    """A diagnostic at an offset. `replacement` is the old and new text of a safe fix."""

    rule: str
    severity: Severity
    offset: int
    message: str
    replacement: Replacement | None = None
    subject: str = ""


class PageNames(NamedTuple):
    """What compiling a link needs to know about its target page, other than its path."""

    ids: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    types: tuple[str, ...] = ()  # As written. They decide whether a link is a citation.
    slugs: tuple[str, ...] = ()  # The values of `slug` and `permalink`.

    @property
    def groups(self) -> tuple[tuple[str, ...], ...]:
        """The names that a link can use, in order of precedence."""
        return self.ids, self.aliases, self.titles


class Outline(NamedTuple):
    """The headings and ids that an anchor can refer to."""

    headings: Sequence[str] = ()  # As written, including markup.
    ids: Sequence[str] = ()  # Of blocks, with their `^`, and of HTML elements.
    heading_offsets: Sequence[int] = ()  # Parallel to `headings`, ascending.


class Page(NamedTuple):
    path: str
    line_starts: Sequence[int] = (0,)
    entries: Sequence[FrontmatterEntry] = ()
    names: PageNames = PageNames()
    links: Sequence[Link] = ()
    tags: Sequence[tuple[str, int]] = ()  # Name and offset. Plain tuples are faster to create.
    problems: Sequence[Problem] = ()
    queries: Sequence[QueryBlock] = ()
    outline: Outline = Outline()
    frontmatter_span: tuple[int, int] = (0, 0)  # Inside the fences of the last block.
    body_offset: int = 0
    text: str = ""
    code_spans: Sequence[tuple[int, int]] = ()  # Of code and maths.
    header_fields: Sequence[FrontmatterEntry] = ()  # Bold labels before the first section.
    inline_fields: Sequence[FrontmatterEntry] = ()  # `key:: value` in the body.

    def to_finding(self, problem: Problem) -> Finding:
        """Convert `problem` to a Finding with this page's path, a line and a column."""
        line, column = get_line_and_column(self.line_starts, problem.offset)
        fix = Fix(line, column, *problem.replacement) if problem.replacement else None
        message = problem.message.replace("\n", " ")
        return Finding(
            problem.rule, problem.severity, self.path, line, column, message, fix, problem.subject
        )


def get_line_and_column(line_starts: Sequence[int], offset: int) -> tuple[int, int]:
    """Return the 1-based line and column of `offset`, given the offsets `line_starts`."""
    line = bisect_right(line_starts, offset)
    return line, offset - line_starts[line - 1] + 1
