"""Semantic search with small local models. It requires the extra `wiki-kg[semantic]`."""

import os
import sqlite3
from functools import cache
from typing import Any

import numpy as np

from kg.cache.snapshot import Snapshot
from kg.errors import FileError, UsageError
from kg.pages.names import get_stem
from kg.pages.reader import parse_page, read_text_or_empty

_MAX_NEAREST_PAGES = 50
_MAX_RERANKED_PAGES = 10
_BATCH_PAGES = 256
_OPENING_CHARACTERS = 800
_TEXT_WEIGHT = 0.6


@cache
def _load_model(class_name: str, name: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        import sentence_transformers
    except ImportError as error:
        raise UsageError(
            "Semantic search needs wiki-kg[semantic]. In a clone: pip install '.[semantic]'"
        ) from error
    try:
        return getattr(sentence_transformers, class_name)(name)
    except OSError as error:
        raise FileError(f"Cannot load the model {name}: {error}") from error


def _read_opening(snapshot: Snapshot, path: str) -> str:
    """Return the model input for the page at `path`: its names and the start of its body."""
    text = read_text_or_empty(snapshot.config.root, path)
    page = parse_page(path, text)
    names = ", ".join([*(page.names.titles or [get_stem(path)]), *page.names.aliases])
    opening = text[page.body_offset : page.body_offset + _OPENING_CHARACTERS]
    return f"{names}. {opening.strip()}"


def _embed_texts(snapshot: Snapshot, texts: list[str]) -> Any:
    encoder = _load_model("SentenceTransformer", snapshot.config.encoder)
    return np.asarray(encoder.encode(texts, normalize_embeddings=True), np.float32)


def fuse_with_embeddings(
    snapshot: Snapshot,
    index: sqlite3.Connection,
    text: str,
    scores: dict[str, float],
    allowed_paths: set[str] | None,
) -> dict[str, float]:
    """Return a weighted sum of `scores` and the cosine to `text`, each divided by its maximum."""
    query_vector = _embed_texts(snapshot, [text])[0]
    unembedded_paths = [
        path for (path,) in index.execute("SELECT path FROM files WHERE vector IS NULL")
    ]
    for start in range(0, len(unembedded_paths), _BATCH_PAGES):
        batch = unembedded_paths[start : start + _BATCH_PAGES]
        vectors = map(
            bytes, _embed_texts(snapshot, [_read_opening(snapshot, path) for path in batch])
        )
        index.execute("BEGIN IMMEDIATE")
        index.executemany(
            "UPDATE files SET vector = ? WHERE path = ?", zip(vectors, batch, strict=True)
        )
        index.execute("COMMIT")
    cosines = {
        path: max(float(np.frombuffer(vector, np.float32) @ query_vector), 0.0)
        for path, vector in index.execute("SELECT path, vector FROM files ORDER BY path")
        if allowed_paths is None or path in allowed_paths
    }
    nearest = sorted(cosines, key=cosines.__getitem__, reverse=True)[:_MAX_NEAREST_PAGES]
    max_text_score = max(scores.values(), default=0) or 1
    max_cosine = max(cosines.values(), default=0) or 1
    return {
        path: _TEXT_WEIGHT * scores.get(path, 0) / max_text_score
        + (1 - _TEXT_WEIGHT) * cosines[path] / max_cosine
        for path in {*scores, *nearest}
    }


def rerank_pages(snapshot: Snapshot, text: str, scores: dict[str, float]) -> dict[str, float]:
    """Add up to 0.5 to the first `scores`, which are sorted, by cross-encoder rank for `text`."""
    top_paths = list(scores)[:_MAX_RERANKED_PAGES]
    pairs = [(text, _read_opening(snapshot, path)) for path in top_paths]
    predictions = (
        _load_model("CrossEncoder", snapshot.config.reranker).predict(pairs) if top_paths else []
    )
    order = np.argsort(-np.asarray(predictions), kind="stable")
    return scores | {
        top_paths[index]: scores[top_paths[index]] + 0.5 / (1 + rank / 2)
        for rank, index in enumerate(order)
    }
