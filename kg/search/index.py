"""The full-text index: an SQLite FTS5 database in the cache, updated incrementally."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.pages.names import get_stem
from kg.pages.reader import parse_page, read_text_or_empty
from kg.pages.records import Scalar
from kg.search.tokenizer import is_one_character_word, remove_stop_words, segment_cjk
from kg.utils.parallel import parallel_map

TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files
  (id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT, vector BLOB);
CREATE TABLE IF NOT EXISTS state (revision BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS names USING fts5(text, opening, {TOKENIZER});
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(names, headings, body, {TOKENIZER});
"""
_MAX_QUERY_WORDS = 64
_BATCH_PAGES = 5000
_OPENING_CHARACTERS = 200  # The start of a page usually has its topic and synonyms.


class _Document(NamedTuple):
    """The indexed text of a page."""

    opening: str
    names: str
    headings: str
    body: str


class _WeightedQuery(NamedTuple):
    table: str
    column_weights: str
    query: str
    weight: float


@contextmanager
def open_index(snapshot: Snapshot) -> Iterator[sqlite3.Connection]:
    """Open the index, updated to `snapshot`. A corrupt one raises `sqlite3.DatabaseError`."""
    path = snapshot.page_cache.directory / "search.db"
    with closing(sqlite3.connect(path, timeout=3600, isolation_level=None)) as index:
        index.executescript(_SCHEMA)
        if index.execute("SELECT revision FROM state").fetchone() != (snapshot.revision,):
            index.execute("BEGIN IMMEDIATE")
            _update_index(index, snapshot)
            index.execute("COMMIT")
        yield index


def _update_index(index: sqlite3.Connection, snapshot: Snapshot) -> None:
    """Reindex the pages whose stamp in `snapshot` differs from the one in `index`."""
    stamps = {path: str(stamp or "") for path, stamp in snapshot.files.stamps.items()}
    for row_id, path, stamp in index.execute("SELECT id, path, stamp FROM files").fetchall():
        if stamp and stamps.get(path) == stamp:
            del stamps[path]
        else:
            for table in ("files", "names", "texts"):
                index.execute(f"DELETE FROM {table} WHERE rowid = ?", [row_id])
    paths = list(stamps)
    read_document = partial(_read_document, snapshot.config.root)
    batches = (
        parallel_map(read_document, paths[start : start + _BATCH_PAGES])
        for start in range(0, len(paths), _BATCH_PAGES)
    )
    for (path, stamp), document in zip(stamps.items(), chain.from_iterable(batches), strict=True):
        row_id = index.execute(
            "INSERT INTO files VALUES (NULL, ?, ?, NULL)", [path, stamp]
        ).lastrowid
        index.execute(
            "INSERT INTO names (rowid, text, opening) VALUES (?, ?, ?)",
            [row_id, document.names, document.opening],
        )
        index.execute(
            "INSERT INTO texts (rowid, names, headings, body) VALUES (?, ?, ?, ?)",
            [row_id, document.names, document.headings, document.body],
        )
    index.execute("DELETE FROM state")
    index.execute("INSERT INTO state VALUES (?)", [snapshot.revision])


def _read_document(root: Path, path: str) -> _Document:
    text = read_text_or_empty(root, path)
    page = parse_page(path, text)
    names = dict.fromkeys(
        [*page.names.titles, *page.names.aliases, *page.names.ids, get_stem(path).replace("-", " ")]
    )
    fields = [
        value.text for entry in page.entries for value in entry.values if type(value) is Scalar
    ]
    body = text[page.body_offset :]
    parts = ([body[:_OPENING_CHARACTERS]], names, page.outline.headings, [*fields, body])
    return _Document(*[segment_cjk("\n".join(part), with_last=True) for part in parts])


def build_or_query(words: list[str]) -> str:
    """Return an FTS5 query for any of `words`, which are alphanumeric and so safe in quotes."""
    unique_words = list(dict.fromkeys(words))[:_MAX_QUERY_WORDS]
    return " OR ".join(
        f'"{word}"*' if is_one_character_word(word) else f'"{word}"' for word in unique_words
    )


def compute_text_scores(index: sqlite3.Connection, words: list[str]) -> dict[str, float]:
    """Return BM25 scores for `words` by path, with a bonus for name, opening and phrase matches."""
    scores: dict[str, float] = {}
    keyword_query = build_or_query(remove_stop_words(" ".join(words)) or words)
    searches = [
        _WeightedQuery("texts", "3, 3, 1", keyword_query, 1.0),
        _WeightedQuery("names", "5, 1", keyword_query, 0.4),
    ]
    if 1 < len(words) <= _MAX_QUERY_WORDS:
        searches.append(_WeightedQuery("texts", "3, 3, 1", f'"{" ".join(words)}"', 0.25))
    for search in searches:
        table = search.table
        rows = index.execute(
            f"SELECT path, -bm25({table}, {search.column_weights}) FROM {table} "
            f"JOIN files ON id = {table}.rowid WHERE {table} MATCH ?",
            [search.query],
        )
        for path, score in rows:
            scores[path] = scores.get(path, 0.0) + search.weight * score
    return scores
