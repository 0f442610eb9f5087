"""Link prediction by a logistic model that is trained on the wiki's own links."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kg.cache.snapshot import Snapshot
from kg.pages.names import get_stem
from kg.suggest.corpus import Array, Corpus, find_top_per_row, scale_matrix
from kg.suggest.features import (
    FeatureExtractor,
    Similarity,
    compute_row_dot_products,
    map_row_blocks,
)

_MIN_TRAINING_LINKS = 100
_FOLD_COUNT = 8
_MAX_FOLD_PAGES = 1000
_TARGET_POSITIVE_EXAMPLES = 2000
_TARGET_TRAINING_PAGES = 3000
_MIN_DUPLICATE_COSINE = 0.9
_MIN_DUPLICATE_WORDS = 8  # Distinct words.
_MIN_RARE_WORD_COSINE = 0.8
_MIN_SIMILAR_COSINE = 0.15
# For a wiki that is too small to train on.
_DEFAULT_WEIGHTS = {
    "text": 8.0,
    "overlap": 3.0,
    "neighbours": 0.5,
    "target name in source": 2.0,
    "source name in target": 1.0,
    "labels": 1.0,
}
_DEFAULT_BIAS = -5.0
_EVIDENCE_FEATURES = (
    "text",
    "neighbours",
    "labels",
    "target name in source",
    "source name in target",
)


class Suggestion(NamedTuple):
    path: str
    target: str
    score: float  # From 0 to 1.
    why: str
    duplicate: bool


def prepare_suggestions(
    snapshot: Snapshot, name: str | None, top: int
) -> Callable[[], list[Suggestion]]:
    """Return a function that computes the `top` suggestions for page `name`, or for each page.

    The function needs no lock on the cache. Its result is in path order.
    """
    paths = set(snapshot.by_path)
    if name:
        paths &= {snapshot.lookup.find_page(name).path}

    def compute_suggestions() -> list[Suggestion]:
        corpus = Corpus(snapshot)
        return Suggester(corpus).find_best_links(paths, top) if len(corpus.pages) > 1 else []

    return compute_suggestions


class Suggester:
    """Link and duplicate prediction for a corpus of two or more pages."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.similarity = Similarity(corpus)

    def find_best_links(self, paths: set[str], top: int, min_score: float = 0) -> list[Suggestion]:
        """Return the `top` missing links of each of `paths` that score at least `min_score`."""
        rows = np.array(
            [index for index, page in enumerate(self.corpus.pages) if page.path in paths], int
        )
        extractor = FeatureExtractor(self.similarity, self.corpus.links)
        model = _train_model(self.similarity)
        blocks = map_row_blocks(
            lambda block: [*_rank_candidates(extractor, model, block, top, min_score)], rows
        )
        return [suggestion for block in blocks for suggestion in block]

    def find_duplicates(self) -> Iterator[Suggestion]:
        """Yield each page with its nearest duplicate, whether or not they are linked."""
        corpus = self.corpus
        nearest = find_top_per_row(self.similarity.nearest, 1).tocoo()
        is_duplicate = _detect_duplicates(corpus, nearest.row, nearest.col, nearest.data)
        for source, target in zip(
            nearest.row[is_duplicate], nearest.col[is_duplicate], strict=True
        ):
            first, second = sorted(corpus.pages[row].path for row in (source, target))
            columns = _find_shared_columns(corpus.text, source, target)[:5]
            words = ", ".join(corpus.words[column] for column in columns)
            yield Suggestion(first, second, 1.0, f"nearly the same words: {words}", True)


def _detect_duplicates(corpus: Corpus, sources: Array, targets: Array, cosines: Array) -> Array:
    """Return a mask of the pairs that share nearly all their words, or their rare words."""
    is_duplicate = (cosines >= _MIN_DUPLICATE_COSINE) & (
        corpus.lengths[sources] >= _MIN_DUPLICATE_WORDS
    )
    candidates = np.flatnonzero(
        (cosines >= 0.3) & (np.diff(corpus.rare.indptr)[sources] >= _MIN_DUPLICATE_WORDS)
    )
    is_duplicate[candidates] |= (
        compute_row_dot_products(corpus.rare, corpus.rare, sources[candidates], targets[candidates])
        >= _MIN_RARE_WORD_COSINE
    )
    return is_duplicate


class TextMatch(NamedTuple):
    path: str
    text_index: int
    cosine: float
    shared_words: list[str]


def find_similar_pages(corpus: Corpus, texts: list[str]) -> Iterator[TextMatch]:
    """Yield each page of `corpus` that resembles one of `texts`, with the most similar text."""
    vectors = corpus.vectorize_texts(texts)
    stacked = sparse.vstack([corpus.text, vectors], format="csr")
    nearest = find_top_per_row(corpus.text @ vectors.T, 1).tocoo()
    for row, text_index, cosine in zip(nearest.row, nearest.col, nearest.data, strict=True):
        if cosine >= _MIN_SIMILAR_COSINE:
            columns = _find_shared_columns(stacked, row, len(corpus.pages) + text_index)
            if len(columns) > 1:
                words = [corpus.words[column] for column in columns[:4]]
                yield TextMatch(corpus.pages[row].path, int(text_index), float(cosine), words)


def _build_design_matrix(pages: Array, features: dict[str, Array]) -> Array:
    """Return each of `features` as a square root, a logarithm and a ratio to its page's maximum."""
    _, starts, counts = np.unique(pages, return_index=True, return_counts=True)
    columns = []
    for values in features.values():
        best = np.repeat(np.maximum.reduceat(values, starts), counts) if len(pages) else values
        columns += [np.sqrt(values), np.log1p(values), values / np.maximum(best, 1e-9)]
    columns += [
        features["target name in source"] > 0.99,
        features["source name in target"] > 0.99,
        np.ones(len(pages)),
    ]
    return np.array(columns, np.float32).T


def _train_model(similarity: Similarity) -> Array | None:
    """Fit weights that predict each held-out fold of links. Return None if there are too few."""
    links = similarity.corpus.links
    sources, targets = sparse.triu(links + links.T).nonzero()
    if len(sources) < _MIN_TRAINING_LINKS:
        return None
    random = np.random.RandomState(0)  # Its stream is frozen across releases of numpy.
    folds = random.permutation(len(sources)) % _FOLD_COUNT
    designs = []
    labels = []
    page_count = 0
    for fold in range(_FOLD_COUNT):
        hidden_pairs = (sources[folds == fold], targets[folds == fold])
        hidden = sparse.csr_array((np.ones(len(hidden_pairs[0])), hidden_pairs), links.shape)
        hidden = sparse.csr_array(hidden + hidden.T)
        rows = np.sort(random.permutation(np.union1d(*hidden_pairs))[:_MAX_FOLD_PAGES])
        extractor = FeatureExtractor(similarity, scale_matrix(links - links.multiply(hidden)))
        for pairs in map_row_blocks(extractor.extract_features, rows):
            if len(pairs.sources):
                designs.append(_build_design_matrix(pairs.sources, pairs.features))
                labels.append(hidden[pairs.sources, pairs.targets])
        page_count += len(rows)
        if (
            sum(label.sum() for label in labels) >= _TARGET_POSITIVE_EXAMPLES
            or page_count >= _TARGET_TRAINING_PAGES
        ):
            break
    return _fit_logistic_regression(np.vstack(designs), np.concatenate(labels)) if labels else None


def _fit_logistic_regression(design: Array, labels: Array) -> Array:
    """Return the weights of a ridge logistic regression on `design`, by Newton's method."""
    weights = np.zeros(design.shape[1])
    ridge = np.eye(design.shape[1])
    for _ in range(10):
        probabilities = _compute_sigmoid(design @ weights.astype(np.float32))
        weighted_design = design * np.sqrt(probabilities * (1 - probabilities))[:, None]
        gradient = (probabilities - labels.astype(np.float32)) @ design + weights
        weights -= np.linalg.solve(weighted_design.T @ weighted_design + ridge, gradient)
    return weights


def _compute_sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(values / 2)


def _rank_candidates(
    extractor: FeatureExtractor, model: Array | None, rows: Array, top: int, min_score: float
) -> Iterator[Suggestion]:
    """Yield the `top` suggestions for each of `rows`. Without `model`, use the default weights."""
    corpus = extractor.corpus
    sources, targets, features = extractor.extract_features(rows)
    if model is None:
        log_odds = _DEFAULT_BIAS + sum(
            weight * features[name] for name, weight in _DEFAULT_WEIGHTS.items()
        )
    else:
        log_odds = _build_design_matrix(sources, features) @ model
    is_duplicate = _detect_duplicates(corpus, sources, targets, features["text"])
    scores = np.where(is_duplicate, 1.0, _compute_sigmoid(log_odds))
    order = np.lexsort((targets, -scores, sources))
    order = order[np.any([features[name] > 0 for name in _EVIDENCE_FEATURES], axis=0)[order]]
    rank = np.arange(len(order)) - np.searchsorted(sources[order], sources[order])
    for index in order[(rank < top) & (scores[order] >= min_score)]:
        page = corpus.pages[sources[index]].path
        target = corpus.pages[targets[index]].path
        reasons = _describe_reasons(
            extractor,
            sources[index],
            targets[index],
            {name: features[name][index] for name in _EVIDENCE_FEATURES},
        )
        why = "; ".join(["near-duplicate", *reasons] if is_duplicate[index] else reasons)
        yield Suggestion(
            page, target, round(float(scores[index]), 4), why, bool(is_duplicate[index])
        )


def _find_shared_columns(matrix: Array, source: int, target: int) -> list[int]:
    """Return the nonzero columns of both rows `source` and `target`, the largest product first."""
    first, second = (slice(*matrix.indptr[row : row + 2]) for row in (source, target))
    weights = dict(zip(matrix.indices[first].tolist(), matrix.data[first].tolist(), strict=True))
    entries = zip(matrix.indices[second].tolist(), matrix.data[second].tolist(), strict=True)
    products = (
        (-weights[column] * weight, column) for column, weight in entries if column in weights
    )
    return [column for _, column in sorted(products)]


def _describe_reasons(
    extractor: FeatureExtractor, source: int, target: int, features: dict[str, float]
) -> Iterator[str]:
    """Yield a phrase for each of `features` that supports a link from `source` to `target`."""
    corpus = extractor.corpus
    if features["target name in source"] > 0.99:
        yield f"the words of `{get_stem(corpus.pages[target].path)}` are in this page"
    if features["source name in target"] > 0.99:
        yield f"the words of `{get_stem(corpus.pages[source].path)}` are in that page"
    if features["neighbours"]:
        neighbours = _find_shared_columns(extractor.linked, source, target)
        names = ", ".join(get_stem(corpus.pages[row].path) for row in neighbours[:2])
        suffix = f" and {len(neighbours) - 2} more" if len(neighbours) > 2 else ""
        yield f"both are linked with {names}{suffix}"
    if features["labels"]:
        yield "shared tags or sources"
    if features["text"]:
        columns = _find_shared_columns(corpus.text, source, target)[:3]
        yield f"shared words: {', '.join(corpus.words[column] for column in columns)}"
    elif not any(features[name] for name in ("neighbours", "labels")):
        yield "part of a name"
