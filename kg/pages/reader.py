"""Reading of a file into a Page. An unreadable file gives a Page with a problem."""

import os
from array import array
from codecs import BOM_UTF8
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from kg.pages.frontmatter import read_frontmatter
from kg.pages.header_fields import parse_header_fields
from kg.pages.limits import MAX_PAGE_BYTES
from kg.pages.markdown import parse_body
from kg.pages.records import FrontmatterEntry, Page, PageNames, Problem, Scalar
from kg.utils.normalization import normalize_key

_NAME_FIELD_INDEXES = {"id": 0, "aliases": 1, "alias": 1, "title": 2, "type": 3, "notetype": 3}
_NAME_FIELD_INDEXES |= {"slug": 4, "permalink": 4}


class UnreadableError(Exception):
    """A page cannot be read as text. `line` is where decoding failed."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


def read_page(root: Path, path: str) -> Page:
    """Read and parse the page `path` below `root`."""
    try:
        return parse_page(path, read_page_text(root, path))
    except UnreadableError as error:
        problem = Problem("unreadable", "error", error.line - 1, str(error))
        return Page(path, line_starts=range(error.line), problems=[problem])


def read_text_or_empty(root: Path, path: str) -> str:
    """Return the text of `path` below `root`, or "" if it is unreadable, which lint reports."""
    try:
        return read_page_text(root, path)
    except UnreadableError:
        return ""


def read_page_text(root: Path, path: str) -> str:
    """Return the text of `path` below `root` with LF line endings, or raise UnreadableError."""
    try:
        with open(f"{root}/{path}", "rb", buffering=0) as file:
            _check_size(os.fstat(file.fileno()).st_size)
            return decode_page(file.read())
    except OSError as error:
        raise UnreadableError(f"Cannot read the file: {error.strerror}.") from error


def _check_size(byte_count: int) -> None:
    if byte_count > MAX_PAGE_BYTES:
        raise UnreadableError("The page exceeds the limit of 32 MB. Split it.")


def decode_page(data: bytes) -> str:
    """Return the page `data` as text with LF line endings, or raise UnreadableError."""
    _check_size(len(data))
    try:
        text = data.removeprefix(BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise UnreadableError("The file is not UTF-8. Save it as UTF-8.", line) from error
    if "\0" in text[:8]:
        raise UnreadableError("The file is not UTF-8: it has NUL bytes. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def parse_page(path: str, text: str) -> Page:
    """Parse `text`, which has LF line endings, as the page `path`."""
    frontmatter = read_frontmatter(text)
    body = parse_body(text, frontmatter.end, path)
    line_lengths = [len(line) + 1 for line in text.split("\n")[:-1]]
    line_starts = array("I", [0, *accumulate(line_lengths)])
    header_fields = parse_header_fields(text, frontmatter.end, body.links, body.outline)
    header_types = [entry for entry in header_fields if normalize_key(entry.key) == "type"]
    return Page(
        path=path,
        line_starts=line_starts,
        entries=frontmatter.entries,
        names=_collect_page_names(frontmatter.entries, body.inline_fields, header_types),
        links=body.links,
        tags=body.tags,
        problems=frontmatter.problems + body.problems,
        queries=body.queries,
        outline=body.outline,
        frontmatter_span=frontmatter.content_span,
        body_offset=frontmatter.end,
        text=text,
        code_spans=body.code_spans,
        header_fields=header_fields,
        inline_fields=body.inline_fields,
    )


def _collect_page_names(*entry_lists: Sequence[FrontmatterEntry]) -> PageNames:
    """Return the names in `entry_lists`. For each kind, the first list that has any is used."""
    names: dict[int, tuple[str, ...]] = {}
    for entries in filter(None, entry_lists):
        earlier_indexes = {index for index, texts in names.items() if texts}
        for entry in entries:
            index = _NAME_FIELD_INDEXES.get(normalize_key(entry.key))
            if index is not None and index not in earlier_indexes:
                texts = (value.text for value in entry.values if type(value) is Scalar)
                names[index] = (*names.get(index, ()), *texts)
    return PageNames(*[names.get(index, ()) for index in range(len(PageNames._fields))])
