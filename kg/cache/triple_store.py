"""The cache's Oxigraph store. Every access requires the cache's lock."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

import pyoxigraph as ox

from kg.cache.page_cache import CacheCorruptError
from kg.graph.dataset import Quad, serialize_n_quads

_MAX_BATCH_CHARACTERS = 150_000_000  # About a million quads.
_MIN_BULK_LOAD_CHARACTERS = 800_000  # Below this size, a transaction is faster.


class TripleStore:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._store: ox.Store | None = None
        self._is_writable = False

    def get_file_sizes(self) -> dict[str, int]:
        """Return each file's size by name. Any write, even an interrupted one, changes them."""
        try:
            with os.scandir(self.directory) as entries:
                return {entry.name: entry.stat().st_size for entry in entries}
        except FileNotFoundError:
            return {}

    def open_reader(self) -> ox.Store:
        """Return the open store, or open it read-only. Raise CacheCorruptError on failure."""
        if self._store is None:
            try:
                self._store = ox.Store.read_only(str(self.directory))
            except (OSError, RuntimeError) as error:
                raise CacheCorruptError(str(error)) from error
        return self._store

    def erase(self) -> None:
        """Close the store and delete its directory."""
        self.close()
        shutil.rmtree(self.directory, ignore_errors=True)

    def _open_writer(self) -> ox.Store:
        if self._store is None or not self._is_writable:
            self.close()
            self._store = ox.Store(self.directory)
            self._is_writable = True
        return self._store

    def apply_diff(self, removed: Collection[Quad], added: Collection[Quad]) -> None:
        """Delete the `removed` quads, then insert the `added` ones."""
        for quad in ox.parse(serialize_n_quads(removed), ox.RdfFormat.N_QUADS, lenient=True):
            self._open_writer().remove(quad)
        if added:
            self.load_n_quads([serialize_n_quads(added)])

    def load_n_quads(self, documents: list[str]) -> None:
        """Load the N-Quads `documents`. The list is emptied in batches, to limit memory use."""
        while documents:
            batch = []
            character_count = 0
            while documents and character_count < _MAX_BATCH_CHARACTERS:
                batch.append(documents.pop())
                character_count += len(batch[-1])
            text = "".join(batch)
            del batch
            if character_count < _MIN_BULK_LOAD_CHARACTERS:
                self._open_writer().extend(ox.parse(text, ox.RdfFormat.N_QUADS, lenient=True))
            else:
                self._open_writer().bulk_load(text, ox.RdfFormat.N_QUADS, lenient=True)

    def close(self) -> None:
        """Flush pending writes and release the store."""
        if self._store is not None and self._is_writable:
            self._store.flush()
        self._store = None
        self._is_writable = False


def is_storage_error(error: Exception) -> bool:
    """Return whether `error` carries a RocksDB status. Oxigraph has no exception class for it."""
    return str(error).startswith(("Corruption:", "IO error:"))
