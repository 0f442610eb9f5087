"""The files that source keys name, and whether a wiki keeps them."""

import re
from collections.abc import Callable, Iterator, Sequence

from kg.finding import Finding
from kg.graph.compiled_page import CompiledPage
from kg.pages.records import Scalar

_FILE_NAME = re.compile(
    r"(?:\.\./)*raw/[^,;*]+|[^\s:,;*/]*/[^\s:,;*]+\.[a-z]\w{0,4}"
    r"|[^:,;*]+\.(?:md|markdown|mdx|txt|rst|org|tex|pdf|epub|docx?|pptx?|xlsx?"
    r"|odt|rtf|html?|csv|tsv|jsonl?|ya?ml|xml|ipynb|srt|vtt|eml|png|jpe?g|mp[34]|m4a|wav)",
    re.IGNORECASE,
)
_HOST_AND_PATH = re.compile(r"[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}/")
# Any other leading `/` means the wiki root.
_MACHINE_PATH = re.compile(
    r"/(?:Users|home|Volumes|mnt|media|private|var|opt|srv)/[^/]+/|/(?:root|tmp)/"
    r"|(?:[A-Za-z]:|~|\$HOME|%USERPROFILE%)[/\\]|\\\\\w"
)
_EXTENSION = re.compile(r"\.[a-z]\w{0,7}$", re.IGNORECASE)
_COMMA = re.compile(r"\s*,\s*")
_MAX_FRAGMENTS = 8


def list_file_names(text: str) -> list[str]:
    """Return the comma-separated document paths in the source `text`, or [] for a citation."""
    names: list[str] = []
    for part in text.split(","):
        if names and is_machine_path(names[-1]) and not _EXTENSION.search(names[-1]):
            names[-1] += "," + part.rstrip()
        else:
            names.append(part.strip())
    return names if all(map(_is_file_name, names)) else []


def _is_file_name(name: str) -> bool:
    return is_machine_path(name) or bool(
        _FILE_NAME.fullmatch(name) and not _HOST_AND_PATH.match(name)
    )


def is_machine_path(name: str) -> bool:
    """Return whether `name` is an absolute path on its author's machine, such as `~/a.pdf`."""
    return bool(_MACHINE_PATH.match(name))


def join_split_names(
    values: Sequence[Scalar], page_text: str, exists: Callable[[str], object]
) -> Iterator[Scalar]:
    """Yield `values`, rejoining each file name that a YAML flow list split at its commas.

    A joined name must be a path on the author's machine, or satisfy `exists`.
    """
    index = 0
    while index < len(values):
        value = values[index]
        fragments = _list_fragments(values[index : index + _MAX_FRAGMENTS], page_text)
        index += 1
        if len(fragments) > 1:
            name = page_text[value.offset : fragments[-1].offset] + fragments[-1].text
            if is_machine_path(name) or exists(name):
                value = Scalar(name, value.offset)
                index += len(fragments) - 1
        yield value


def _list_fragments(values: Sequence[Scalar], page_text: str) -> Sequence[Scalar]:
    """Return the comma-separated plain `values` up to the first with a file extension, or []."""
    for index, value in enumerate(values):
        if value.quoted or value.links:
            break
        if index:
            previous = values[index - 1]
            if not _COMMA.fullmatch(page_text, previous.offset + len(previous.text), value.offset):
                break
        if _EXTENSION.search(value.text):
            return values[: index + 1]
    return []


def count_source_files(pages: Sequence[CompiledPage]) -> tuple[int, int]:
    """Return how many distinct source files of `pages` exist, and how many are missing."""
    existing = {path for page in pages for path in page.extraction.source_files}
    missing = {finding.subject for page in pages for finding in page.extraction.missing_sources}
    return len(existing), len(missing)


def has_local_sources(pages: Sequence[CompiledPage]) -> bool | None:
    """Return whether at least half of the source files of `pages` exist, or None for no file."""
    existing_count, missing_count = count_source_files(pages)
    return existing_count >= missing_count if existing_count or missing_count else None


def list_missing_sources(pages: Sequence[CompiledPage], is_local: bool | None) -> list[Finding]:
    """Return a finding for each missing source file of `pages`, unless sources are kept elsewhere.

    `is_local` overrides `has_local_sources(pages)`.
    """
    findings = [finding for page in pages for finding in page.extraction.missing_sources]
    if findings and is_local is None:
        is_local = has_local_sources(pages)
    return findings if is_local else []


def count_missing_elsewhere(pages: Sequence[CompiledPage]) -> int:
    """Return the number of missing source files of `pages` if they are kept elsewhere, else 0."""
    return 0 if has_local_sources(pages) else count_source_files(pages)[1]
