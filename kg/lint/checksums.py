"""Comparing ingested sources with the `sha256` field of their summaries."""

import hashlib
import json
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from kg.cache.snapshot import Snapshot
from kg.errors import FileError
from kg.graph.compiled_page import CHECKSUM_FIELD, TYPE_NAME, CompiledPage
from kg.pages.reader import parse_page, read_text_or_empty
from kg.rdf.terms import NAMESPACES, expand_curie, get_lexical_form, is_literal, make_text_literal
from kg.utils.files import write_atomically

CHECKSUM_PATTERN = re.compile(r"[0-9a-fA-F]{64}")

_SOURCE = expand_curie("wiki:source")
_FILE_IRI_PREFIX = f"<{NAMESPACES['file']}"
_TIMESTAMP_RESOLUTION_NS = 2 * 10**9


class ModifiedSource(NamedTuple):
    path: str
    recorded_checksum: str
    actual_checksum: str
    offset: int  # Of the recorded checksum in the summary.


class ChecksumCache:
    """The checksums of files, stored in the cache directory and keyed on `stat`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._root = snapshot.config.root
        self._file = snapshot.page_cache.directory / "checksums.json"
        self._entries: dict[str, list[str]] = {}
        self._is_dirty = False
        with suppress(OSError, ValueError, TypeError):
            self._entries = dict(json.loads(self._file.read_bytes()))

    def get_checksums(self, path: str) -> list[str]:
        """Return the result of `_compute_checksums`, or an empty list if `path` is unreadable."""
        file = self._root / path
        try:
            status = file.stat()
            key = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"
            if (entry := self._entries.get(path)) and entry[0] == key:
                return entry[1:]
            # A second write within the timestamp resolution could leave the key unchanged.
            age_ns = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns)
            checksums = _compute_checksums(file) if file.is_file() else []
        except OSError:
            return []
        if age_ns > _TIMESTAMP_RESOLUTION_NS:
            self._entries[path] = [key, *checksums]
            self._is_dirty = True
        return checksums

    def save(self) -> None:
        """Write new entries to the cache file. A failed write is ignored."""
        if self._is_dirty:
            with suppress(FileError):
                write_atomically(self._file, [json.dumps(self._entries)])


def _compute_checksums(file: Path) -> list[str]:
    """Hash `file` unchanged and, if git may have converted it, with LF and CRLF line endings."""
    data = file.read_bytes()
    variants = [data]
    if b"\0" not in data:
        normalized = data.replace(b"\r\n", b"\n")
        variants += [normalized, normalized.replace(b"\n", b"\r\n")]
    return [hashlib.sha256(variant).hexdigest() for variant in dict.fromkeys(variants)]


def find_modified_sources(
    snapshot: Snapshot, pages: Iterable[CompiledPage]
) -> Iterator[tuple[CompiledPage, ModifiedSource]]:
    """Yield each ingested source that differs from the checksum in one of `pages`."""
    cache = ChecksumCache(snapshot)
    for page in pages:
        checksum_offsets = {
            get_lexical_form(value): offset
            for (subject, predicate, value), offset in page.triples.items()
            if (subject, predicate) == (page.iri, CHECKSUM_FIELD) and is_literal(value)
            if CHECKSUM_PATTERN.fullmatch(get_lexical_form(value))
        }
        paths = _get_source_paths(snapshot, page) if checksum_offsets else []
        actual_checksums = {path: cache.get_checksums(path) for path in paths}
        for checksum, offset in checksum_offsets.items():
            if any(checksum.lower() in checksums for checksums in actual_checksums.values()):
                continue
            path = _identify_source(snapshot, page, checksum, paths)
            if path and actual_checksums[path]:
                yield page, ModifiedSource(path, checksum, actual_checksums[path][0], offset)
    cache.save()


def _get_source_paths(snapshot: Snapshot, page: CompiledPage) -> list[str]:
    paths = []
    for subject, predicate, target in page.triples:
        if (subject, predicate) != (page.iri, _SOURCE):
            continue
        if target.startswith(_FILE_IRI_PREFIX):
            paths.append(unquote(target[len(_FILE_IRI_PREFIX) : -1]))
        elif target in snapshot.by_iri:
            paths.append(snapshot.by_iri[target].path)
    return paths


def _identify_source(
    snapshot: Snapshot, page: CompiledPage, checksum: str, paths: list[str]
) -> str | None:
    """Return the one of `paths` for which `kg ingest` recorded `checksum`, if there is one.

    Other tools write `sha256` with other meanings, such as the hash of a body without its
    frontmatter. So the field counts only with a `.sha256` file or kg's link to the source.
    """
    root = snapshot.config.root
    sidecars = {
        path: read_text_or_empty(root, f"{path}.sha256")
        for path in paths
        if (root / f"{path}.sha256").is_file()
    }
    for path, content in sidecars.items():
        if checksum.lower() in content.lower():
            return path
    if (page.iri, TYPE_NAME, make_text_literal("source-summary")) not in page.triples:
        return None
    content = read_text_or_empty(root, page.path)
    for link in parse_page(page.path, content).links:
        if content.startswith("[source](", link.offset):
            match = snapshot.resolver.resolve(link.target, link.kind, page.path)
            return match.path if match and match.path in paths else None
    return paths[0] if len(paths) == 1 and sidecars else None
