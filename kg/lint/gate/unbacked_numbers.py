"""`unbacked-number`: the figures that a change adds to a page, and the evidence for them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.errors import UsageError
from kg.lint.gate.numbers import (
    Figure,
    SourceNumbers,
    find_measurements,
    find_measurements_and_counts,
)
from kg.pages.limits import MAX_PAGE_BYTES
from kg.pages.markdown import MarkdownScanner
from kg.pages.reader import parse_page
from kg.pages.records import Link, Page, Problem
from kg.utils.git import find_repository
from kg.utils.text_extraction import extract_text

# kg writes these around a model's prose in a staged page.
NOTES_SUMMARY_SUFFIX = "(A model's summary. Source: the notes below.)"
PARTIAL_INPUT_PREFIX = "> The model read only"

_BINARY_EXTENSIONS = (".pdf", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp")
_BINARY_PROBE_BYTES = 8000
_ESTIMATE = re.compile(
    r"\b(?:estimat|project(?:ed|ion)|untested|unmeasured|guess|assum|"
    r"hypothetical|forecast|est\.)",
    re.IGNORECASE,
)
# Links are masked with NUL. In `Source: [[Paper]]` the link is the citation, not the label.
_CITATION = re.compile(
    r"\[\^|\[@|\[\d+\]|\bsources?\W{0,2}:(?!\W*\0)|\bdoi\b|\barxiv\b|\bet al\b|"
    r"\([A-Z][\w &]+,? (?:19|20)\d\d\)",
    re.IGNORECASE,
)
_FILE_CODE_SPAN = re.compile(r"`([^`\s]+\.\w+)`")
# A model cannot forge this: its reply is staged without headings.
_QUOTED_NOTES = re.compile(
    r"^### (?:Advice|Discoveries|Facts)\n\n(?:- .* \(source: .*\)(?:\n|\Z))+", re.MULTILINE
)
_NOTE_LOCATION = re.compile(r" \(source: (?!.* \(source: ).*")


def find_unbacked_numbers(
    snapshot: Snapshot,
    page: Page,
    text: str,
    old_text: str,
    *,
    check_counts: bool = False,
    read_file: Callable[[str], bytes | None] | None = None,
) -> Iterator[Problem]:
    """Yield a problem for each figure that `text` adds to `old_text` without evidence.

    `check_counts` is for a model's prose: counts are checked too, and no wording exempts a figure.
    `read_file` takes a path relative to the wiki root, and returns None for a file that is
    unreadable or outside the repository. By default it reads the working tree.
    """
    read_file = read_file or partial(read_working_tree_file, snapshot.config)
    checker: _ProseChecker
    if check_counts:
        checker = _ModelProseChecker(snapshot, page, text, old_text, read_file)
    else:
        checker = _ProseChecker(snapshot, page, text, old_text, read_file)
    for figure in checker.find_added_figures():
        if message := checker.get_error(figure):
            yield Problem("unbacked-number", "warning", figure.offset, message)


def read_working_tree_file(config: Config, path: str) -> bytes | None:
    """Read `path`, relative to the wiki root, unless it is outside the wiki and its repository."""
    repository = find_repository(config.root)
    boundary = repository.top_directory if repository else config.root
    with suppress(OSError):
        file = (config.root / path).resolve()
        if file.is_relative_to(boundary) and file.is_file():
            return file.read_bytes()
    return None


class _ProseChecker:
    """Checks a person's prose, in which a citation or the word "estimate" is sufficient."""

    def __init__(
        self,
        snapshot: Snapshot,
        page: Page,
        text: str,
        old_text: str,
        read_file: Callable[[str], bytes | None],
    ) -> None:
        self.snapshot = snapshot
        self.page = page
        self.text = text
        self.old_text = old_text
        self.read_file = read_file
        self.get_numbers = cache(self._load_numbers)

    def find_figures(self, text: str, start: int) -> Iterator[Figure]:
        """Yield the figures in `text`, from offset `start`, that need a source."""
        return find_measurements(text, start)

    def find_added_figures(self) -> Iterator[Figure]:
        """Yield the figures of the new text that match none in the old text."""
        old_body_offset = parse_page(self.page.path, self.old_text).body_offset
        old_figures = list(self.find_figures(self.old_text, old_body_offset))
        old_paragraphs = {self.old_text[slice(*figure.paragraph)] for figure in old_figures}
        unmatched_counts = Counter(figure.text for figure in old_figures)
        candidates = []
        for figure in self.find_figures(self.text, self.page.body_offset):
            if self.text[slice(*figure.paragraph)] in old_paragraphs:
                unmatched_counts[figure.text] -= 1
            else:
                candidates.append(figure)
        for figure in candidates:
            unmatched_counts[figure.text] -= 1
            if unmatched_counts[figure.text] < 0:
                yield figure

    def get_error(self, figure: Figure) -> str | None:
        """Return why `figure` is unbacked, or None if it is backed."""
        links = self.get_links(figure)
        prose = self._mask_links(figure, links)
        links += [Link("markdown", name, 0, 0) for name in _FILE_CODE_SPAN.findall(prose)]
        paths = self.resolve_links(links)
        if _ESTIMATE.search(prose) or self.is_backed(figure, links, paths):
            return None
        # A linked page may be only a mention, but a linked file is the source.
        if _CITATION.search(prose) and all(path in self.snapshot.by_path for path in paths):
            return None
        if paths:
            return _format_mismatch(figure, paths)
        return f"{figure.text} has no source. Cite one, or mark it as an estimate."

    def get_links(self, figure: Figure) -> list[Link]:
        """Return the links in the paragraph of `figure`."""
        start, end = figure.paragraph
        return [link for link in self.page.links if start <= link.offset < end]

    def _mask_links(self, figure: Figure, links: list[Link]) -> str:
        start, end = figure.paragraph
        characters = list(self.text[start:end])
        for link in links:
            characters[link.offset - start : link.end - start] = "\0" * (link.end - link.offset)
        return "".join(characters)

    def resolve_links(self, links: list[Link]) -> list[str]:
        """Return the existing files that `links` name, without directories and the page itself."""
        matches = (
            self.snapshot.resolver.resolve(link.target, link.kind, self.page.path)
            for link in links
            if link.kind != "url" and not link.target.startswith("#")
        )
        paths = dict.fromkeys(match.path for match in matches if match)
        root = self.snapshot.config.root
        return [path for path in paths if path != self.page.path and not (root / path).is_dir()]

    def is_backed(self, figure: Figure, links: list[Link], paths: list[str]) -> bool:
        """Return whether `paths` contain `figure`. A URL or unreadable file always counts."""
        return any(link.kind == "url" for link in links) or any(
            numbers is None or numbers.contains(figure) for numbers in map(self.get_numbers, paths)
        )

    def _load_numbers(self, path: str) -> SourceNumbers | None:
        data = self.read_file(path)
        text = None if data is None else self.decode_source(path, data)
        return None if text is None else SourceNumbers(text)

    def decode_source(self, path: str, data: bytes) -> str | None:
        """Return `data`, the content of `path`, as text, or None if it cannot be checked."""
        if len(data) <= MAX_PAGE_BYTES and not _is_binary(path, data):
            with suppress(UnicodeDecodeError):
                return data.decode()
        return None


class _ModelProseChecker(_ProseChecker):
    """Checks a model's prose against the text that the model was given."""

    def find_figures(self, text: str, start: int) -> Iterator[Figure]:
        quotes = [
            match.span() for match in MarkdownScanner(text, start).find_in_prose(_QUOTED_NOTES)
        ]
        for figure in find_measurements_and_counts(text, start):
            line_start = text.rfind("\n", 0, figure.offset) + 1
            is_generated = text.startswith(("#", PARTIAL_INPUT_PREFIX), line_start)
            if not (
                is_generated
                or any(
                    quote_start <= figure.offset < quote_end for quote_start, quote_end in quotes
                )
            ):
                yield figure

    def get_error(self, figure: Figure) -> str | None:
        links = self.get_links(figure)
        paths = self.resolve_links(links)
        if self.is_backed(figure, links, paths):
            return None
        if NOTES_SUMMARY_SUFFIX in self.text[slice(*figure.paragraph)]:
            if self._collect_note_numbers().contains(figure):
                return None
            paths.append("the quoted notes")
        if paths:
            return _format_mismatch(figure, paths)
        return f"{figure.text} has no source. Link to one that contains it, or remove it."

    def _collect_note_numbers(self) -> SourceNumbers:
        """Include the old text, because `distill` omits the notes that the page already has."""
        quotes = [
            match[0]
            for match in MarkdownScanner(self.text, self.page.body_offset).find_in_prose(
                _QUOTED_NOTES
            )
        ]
        return SourceNumbers(_NOTE_LOCATION.sub("", "\n".join([self.old_text, *quotes])))

    def decode_source(self, path: str, data: bytes) -> str | None:
        with suppress(UsageError):
            if extracted := extract_text(path, data):
                return extracted.text
        # A download is stored in the server's encoding. Its digits are ASCII.
        return None if _is_binary(path, data) else data.decode(errors="replace")


def _is_binary(path: str, data: bytes) -> bool:
    has_binary_name = path.lower().endswith(_BINARY_EXTENSIONS)
    return has_binary_name or data.startswith(b"%PDF-") or b"\0" in data[:_BINARY_PROBE_BYTES]


def _format_mismatch(figure: Figure, sources: list[str]) -> str:
    return f"{figure.text} is not in {', '.join(sources)}. Correct the figure or the citation."
