"""A page's content: its text and fields, without bookkeeping and formatting."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from kg.freshness.bookkeeping import Bookkeeping
from kg.pages.link_checker import get_link_target
from kg.pages.records import FrontmatterEntry, FrontmatterMapping, Link, LinkKind, Page, Scalar
from kg.pages.spans import Span, merge_spans
from kg.utils.normalization import normalize_key

PLACEHOLDER = "\ue000"  # Stands for the next atom in a content's words.
_REFERENCE_DEFINITION = re.compile(
    r"""^ {0,3}\[[^\[\]^\n]+\]:[ \t]*(?:<[^<>\n]*>|\S+)(?: ["'(].*["')])?[ \t]*$""", re.MULTILINE
)
# Quote, list and heading markers; rules, underlines and table delimiters; closing hashes.
_BLOCK_MARKUP = re.compile(
    r"\n[ \t>]*+(?:[-=_*:| \t]{3,}+$|(?:(?:[-*+]|\d{1,9}[.)])(?:[ \t]++|$))++|#{1,6}(?: |$))?",
    re.MULTILINE,
)
_LINE_END_MARKUP = re.compile(r"(?: #++|\\)[ \t]*+$", re.MULTILINE)
_TABLE_BODY = re.compile(r"\n(?=.*\|)(?!.*\|\|)[-:|> \t]{3,}+(?:\n(?=.*\|).*)++")
_EMPTY_CELL = re.compile(r"\|(?=[ \t]*+\|[ \t|]*+\S)")
# Wrapping moves pipes and delimiter cells of text that is not a valid table, so none count.
_TABLE_MARKUP = re.compile(r"\||(?<![^\s|]):?-{3,}+:?(?![^\s|])")
_LINE_BREAK = re.compile(r"[ \t]*\n[ \t>]*")
_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)")
# Emphasis. An asterisk between spaces or digits is an operator.
_INLINE_MARKUP = re.compile(
    r"\*(?:\*++|(?<![\s\d]\*)|(?<=\s\*)(?!\s)|(?<=\d\*)(?!\d))"
    r"|_(?:(?<![^\W_]_)_*+|_*+(?![^\W_]))"
)
_MARKDOWN_LABEL = re.compile(r"!?\[([^\[\]]*)\](?:[(\[]|$)")
_LINK_MARKUP = re.compile(r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\([^()]*\)")
_MATH = re.compile(r"\$.+\$", re.DOTALL)
_FENCE = re.compile(r"^[ \t>]*(?:`{3,}|~{3,}) *", re.MULTILINE)


class Atom(NamedTuple):
    """A link, which is compared by its target, or code, which is compared exactly."""

    kind: LinkKind | Literal["code"]
    text: str
    label: str = ""


class Content(NamedTuple):
    words: list[str]
    atoms: list[Atom]


class _Replacement(NamedTuple):
    start: int
    end: int
    atom: Atom | None  # None removes the text.


class ContentReader:
    """Extracts content, in a wiki with `bookkeeping` and the `label_first` setting."""

    def __init__(self, bookkeeping: Bookkeeping, label_first: bool) -> None:
        self.bookkeeping = bookkeeping
        self._label_first = label_first

    def read_content(self, page: Page, bookkeeping: list[Span], section: Span | None) -> Content:
        """Return the content of `page`, or of its `section`, without the spans in `bookkeeping`."""
        atoms: list[Atom] = []
        fields = [] if section else self._format_fields(page.entries, atoms)
        start, end = section or (page.body_offset, len(page.text))
        pieces = []
        for replacement in sorted(self._list_replacements(page, bookkeeping), key=_get_sort_key):
            if start <= replacement.start < end:
                pieces.append(page.text[start : replacement.start])
                if replacement.atom:
                    pieces.append(PLACEHOLDER)
                    atoms.append(replacement.atom)
                start = replacement.end
            elif replacement.atom is None and replacement.start < start < replacement.end:
                start = replacement.end
        pieces.append(page.text[start:end])
        text = " ".join([*fields, _remove_markup("".join(pieces))])
        return Content(unicodedata.normalize("NFC", text).split(), atoms)

    def find_bookkeeping_spans(self, page: Page, body_spans: list[Span]) -> list[Span]:
        """Return `body_spans` and the spans of bookkeeping in the frontmatter of `page`, sorted."""
        ends = [*(entry.offset for entry in page.entries[1:]), page.frontmatter_span[1]]
        field_spans = [
            (entry.offset, end)
            for entry, end in zip(page.entries, ends, strict=False)
            if self.bookkeeping.is_bookkeeping_key(entry.key)
        ]
        return merge_spans([*field_spans, *body_spans])

    def _list_replacements(self, page: Page, bookkeeping: list[Span]) -> Iterator[_Replacement]:
        text = page.text
        for start, end in bookkeeping:
            yield _Replacement(start, end, None)
        if "]:" in text:
            for definition in _REFERENCE_DEFINITION.finditer(text, page.body_offset):
                yield _Replacement(*definition.span(), None)
        for start, end in page.code_spans:
            yield _Replacement(start, end, _make_code_atom(text, start, end))
        for link in page.links:
            start, end = link.path_span or (link.offset, link.end)
            yield _Replacement(start, end, self._make_link_atom(link, text[start:end]))

    def _make_link_atom(self, link: Link, source: str) -> Atom:
        if link.kind == "wiki":
            target = get_link_target(link, self._label_first)
            return Atom("wiki", target, link.label if target == link.target else link.target)
        label = _MARKDOWN_LABEL.match(source)
        return Atom(link.kind, link.target, label[1] if label else "")

    def _format_fields(self, entries: Sequence[FrontmatterEntry], atoms: list[Atom]) -> list[str]:
        """Return the keys and values of `entries`, sorted by key. Their links go to `atoms`."""
        parts = []
        named_entries = [
            (key.predicate if key else normalize_key(entry.key), bool(key and key.is_edge), entry)
            for entry in entries
            if entry.values and not self.bookkeeping.is_bookkeeping_key(entry.key)
            for key in [self.bookkeeping.find_key(entry.key)]
        ]
        for name, is_edge, entry in sorted(named_entries, key=lambda named: named[0]):
            parts.append(f"{name}:")
            for value in entry.values:
                if isinstance(value, FrontmatterMapping):
                    parts += self._format_fields(value.entries, atoms)
                else:
                    parts.append(self._format_value(value, is_edge, atoms))
        return parts

    def _format_value(self, value: Scalar, is_edge: bool, atoms: list[Atom]) -> str:
        if value.links:
            atoms += (self._make_link_atom(link, "") for link in value.links)
            if value.only_links:
                return " ".join(PLACEHOLDER * len(value.links))
            return _LINK_MARKUP.sub(PLACEHOLDER, value.text)
        if not is_edge:
            return value.text
        names = value.text.split(",")
        atoms += (Atom("bare", name.strip()) for name in names)
        return " ".join(PLACEHOLDER * len(names))


def _mark_empty_cells(table: re.Match[str]) -> str:
    """Fill the empty cells of `table`, so that moving a value to another column is a change."""
    rows = table[0].split("\n")
    max_pipe_count = rows[1].count("|")  # A line with more is several rows that were rewrapped.
    return "\n".join(
        _EMPTY_CELL.sub("|\ue001", row) if row.count("|") <= max_pipe_count else row for row in rows
    )


def _remove_markup(body: str) -> str:
    """Return `body` without the markup of blocks, tables, escapes and emphasis."""
    has_pipes = "|" in body
    if has_pipes:
        body = _TABLE_BODY.sub(_mark_empty_cells, body)
    body = _BLOCK_MARKUP.sub("\n", f"\n{body}")
    if "\\" in body or " #" in body:
        body = _ESCAPE.sub("", _LINE_END_MARKUP.sub("", body))
    body = _INLINE_MARKUP.sub("", body)
    return _TABLE_MARKUP.sub(" ", body) if has_pipes else body


def _get_sort_key(replacement: _Replacement) -> tuple[int, int]:
    return replacement.start, -replacement.end


def _make_code_atom(text: str, start: int, end: int) -> Atom:
    """Return the code between `start` and `end`, without its delimiters and common indentation."""
    source = text[start:end]
    if _MATH.fullmatch(source):  # Spaces have no effect in it, and formatters escape underscores.
        return Atom("code", "".join(_LINE_BREAK.sub("", source).split()).replace("\\_", "_"))
    if "\n" not in source or (source.startswith("`") and not source.startswith("```")):
        return Atom("code", _LINE_BREAK.sub(" ", source.strip("`")).strip())
    line_start = text.rfind("\n", 0, start) + 1
    indent = re.sub(r"[^\s>]", " ", text[line_start:start])
    code = textwrap.dedent((indent + source).rstrip())
    return Atom("code", _FENCE.sub("", code).strip("\n"))
