"""The cache's SQLite database: the compiled pages, and metadata about the whole wiki."""

import json
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from kg.graph.compiled_page import CompiledPage

# `summaries` has the small columns that are read for all pages at once, apart from the large ones.
_SCHEMA = """
CREATE TABLE metadata (key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE pages (path TEXT PRIMARY KEY, iri TEXT, has_queries INTEGER, compiled BLOB);
CREATE TABLE summaries (
  path TEXT PRIMARY KEY, has_locations INTEGER, keys BLOB, inputs BLOB, dates BLOB
);
CREATE INDEX pages_iri ON pages (iri, path);
CREATE INDEX pages_queries ON pages (path) WHERE has_queries;
"""


class CacheCorruptError(Exception):
    """The cache's content differs from what kg wrote."""


def _unpickle_blob(blob: bytes) -> Any:
    try:
        return pickle.loads(blob)
    except Exception as error:  # Corrupt bytes can raise any exception.
        raise CacheCorruptError from error


class PageRow(NamedTuple):
    """The columns of one page in `pages` and `summaries`. The bytes are pickles."""

    path: str
    iri: str
    has_queries: bool
    compiled: bytes
    keys: bytes
    inputs: bytes
    dates: bytes


def pack_page(page: CompiledPage, keys: object, inputs: object, dates: object) -> PageRow:
    """Return the row for `page`, its link target `keys`, its rule `inputs` and its `dates`."""
    blobs = map(pickle.dumps, (page, keys, inputs, dates))
    return PageRow(page.path, page.iri, page.has_queries, *blobs)


class PageCache:
    def __init__(self, path: Path) -> None:
        self.directory = path.parent
        self._database = sqlite3.connect(path, timeout=60)
        self._execute = self._database.execute
        self.commit = self._database.commit
        self.close = self._database.close

    def create_schema(self) -> None:
        """Create the tables in an empty database."""
        self._database.executescript("PRAGMA page_size = 16384;" + _SCHEMA)

    def get_metadata(self, key: str, default: Any = None) -> Any:
        """Return the metadata value for `key`, or `default` if there is none."""
        row = self._execute("SELECT value FROM metadata WHERE key = ?", [key]).fetchone()
        return _unpickle_blob(row[0]) if row else default

    def put_metadata(self, key: str, value: object) -> None:
        """Store `value` as the metadata for `key`."""
        self._execute("REPLACE INTO metadata VALUES (?, ?)", [key, pickle.dumps(value)])

    def load_pages(
        self, column: Literal["path", "iri"], values: Iterable[str]
    ) -> Iterator[CompiledPage]:
        """Yield the pages whose `column` is one of `values`."""
        for value in values:
            for (blob,) in self._execute(f"SELECT compiled FROM pages WHERE {column} = ?", [value]):
                yield _unpickle_blob(blob)

    def load_all_pages(self) -> list[CompiledPage]:
        """Return all pages, sorted by path."""
        pages = [_unpickle_blob(blob) for (blob,) in self._execute("SELECT compiled FROM pages")]
        return sorted(pages, key=lambda page: page.path)

    def get_paths(self, iris: Iterable[str]) -> dict[str, str]:
        """Return the path of each of `iris` that is a page. The IRIs have no angle brackets."""
        query = "SELECT iri, path FROM pages WHERE iri IN (SELECT value FROM json_each(?))"
        rows = self._execute(query, [json.dumps([f"<{iri}>" for iri in iris])])
        return {iri[1:-1]: path for iri, path in rows}

    def list_pages_with_queries(self) -> list[str]:
        """Return the sorted paths of the pages that contain a query block."""
        return sorted(path for (path,) in self._execute("SELECT path FROM pages WHERE has_queries"))

    def list_pages_with_outdated_locations(self) -> list[str]:
        """Return the paths of the pages saved since the last `mark_locations_current`."""
        rows = self._execute("SELECT path FROM summaries WHERE NOT has_locations")
        return [path for (path,) in rows]

    def has_current_locations(self) -> bool:
        """Return whether no page was saved since the last `mark_locations_current`."""
        return not self._execute("SELECT 1 FROM summaries WHERE NOT has_locations").fetchone()

    def mark_locations_current(self) -> None:
        """Record that `kg:locations` matches every page."""
        self._execute("UPDATE summaries SET has_locations = TRUE WHERE NOT has_locations")

    def load_column(self, column: Literal["keys", "inputs", "dates"]) -> dict[str, Any]:
        """Return the value of the summary `column` for each page, by path."""
        rows = self._execute(f"SELECT path, {column} FROM summaries")
        return {path: _unpickle_blob(blob) for path, blob in rows}

    def save_pages(self, rows: Iterable[PageRow]) -> None:
        """Insert or replace `rows`."""
        for row in rows:
            self._execute(
                "REPLACE INTO pages VALUES (?, ?, ?, ?)",
                [row.path, row.iri, row.has_queries, row.compiled],
            )
            self._execute(
                "REPLACE INTO summaries VALUES (?, FALSE, ?, ?, ?)",
                [row.path, row.keys, row.inputs, row.dates],
            )

    def delete_page(self, path: str) -> None:
        """Delete the page at `path`."""
        for table in ("pages", "summaries"):
            self._execute(f"DELETE FROM {table} WHERE path = ?", [path])
