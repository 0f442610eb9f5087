"""Link prediction features of page pairs. Sparse matrix products generate the candidates."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from kg.suggest.corpus import Array, Corpus, Matrix, find_top_per_row, scale_matrix
from kg.utils import parallel

_MAX_SHARING_PAGES = 300  # A more common neighbour or tag is uninformative, at quadratic cost.
_DENSE_BATCH_ROWS = 16  # Bounds the memory of the dense buffer.
_BLOCK_PAGES = 250  # The unit of work of a thread.

BlockResult = TypeVar("BlockResult")


class PairFeatures(NamedTuple):
    """Parallel arrays with one element per candidate pair."""

    sources: Array
    targets: Array
    features: dict[str, Array]


def map_row_blocks(function: Callable[[Array], BlockResult], rows: Array) -> list[BlockResult]:
    """Apply `function` to consecutive blocks of `rows` in threads, and return the results."""
    with ThreadPoolExecutor(
        min(parallel.get_cpu_count(), 4)
    ) as executor:  # scipy releases the GIL.
        return [
            *executor.map(
                function,
                (rows[start : start + _BLOCK_PAGES] for start in range(0, len(rows), _BLOCK_PAGES)),
            )
        ]


def compute_row_dot_products(left: Matrix, right: Matrix, sources: Array, targets: Array) -> Array:
    """Return the dot product of `left[source]` and `right[target]` for each pair.

    Equal values in `sources` must be adjacent.
    """
    starts = np.flatnonzero(np.diff(sources, prepend=-1))
    width = left.shape[1]
    products = [np.zeros(0)]
    dense = np.zeros(_DENSE_BATCH_ROWS * width, np.float32)
    for start, end in pairwise([*starts[::_DENSE_BATCH_ROWS], len(sources)]):
        is_new = np.diff(sources[start:end], prepend=-1) != 0
        left_rows = left[sources[start:end][is_new]]
        right_rows = right[targets[start:end]]
        dense_indices = left_rows.indices + np.repeat(
            np.arange(left_rows.shape[0]) * width, np.diff(left_rows.indptr)
        )
        dense[dense_indices] = left_rows.data
        shifts = ((np.cumsum(is_new) - 1) * width).astype(right_rows.indices.dtype)
        right_rows.indices += np.repeat(shifts, np.diff(right_rows.indptr))
        right_rows.resize(end - start, len(dense))
        products.append(right_rows @ dense)
        dense[dense_indices] = 0
    return np.concatenate(products)


def _get_entries(matrix: Matrix, sources: Array, targets: Array) -> Array:
    """Return `matrix[sources, targets]`. It sorts `matrix`, so no other thread may use it."""
    matrix.sort_indices()
    return matrix[sources, targets] if len(sources) else np.zeros(0)


def _drop_dense_rows(matrix: Matrix) -> Matrix:
    return scale_matrix(matrix, rows=np.diff(matrix.indptr) <= _MAX_SHARING_PAGES)


class Similarity:
    """The link-independent data: each page's nearest neighbours by text and by name."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        page_count = len(corpus.pages)
        is_shared = np.bincount(corpus.text.indices, minlength=corpus.text.shape[1]) > 1
        top_terms = find_top_per_row(scale_matrix(corpus.text, columns=is_shared), 40)
        pages_by_term = find_top_per_row(corpus.text.T, 30)

        def find_nearest(rows: Array) -> Matrix:
            block_rows, targets = find_top_per_row(top_terms[rows] @ pages_by_term, 50).nonzero()
            is_other_page = rows[block_rows] != targets
            block_rows = block_rows[is_other_page]
            targets = targets[is_other_page]
            cosines = compute_row_dot_products(corpus.text, corpus.text, rows[block_rows], targets)
            return sparse.csr_array((cosines, (block_rows, targets)), (len(rows), page_count))

        self.text = sparse.vstack(map_row_blocks(find_nearest, np.arange(page_count)), format="csr")
        self.nearest = find_top_per_row(self.text, 10)
        self.nearest_transposed = sparse.csr_array(self.nearest.T)
        name_scores = find_top_per_row(corpus.names @ pages_by_term, 15)
        self.name_matches = sparse.csr_array(name_scores + find_top_per_row(name_scores.T, 15))
        self.pages_by_label = _drop_dense_rows(sparse.csr_array(corpus.labels.T))
        self.word_presence = corpus.counts.sign()


class FeatureExtractor:
    """The features of page pairs, computed from a subset of the links."""

    def __init__(self, similarity: Similarity, links: Matrix) -> None:
        self.similarity = similarity
        self.corpus = similarity.corpus
        self.outbound = links
        self.inbound = sparse.csr_array(links.T)
        self.linked = sparse.csr_array((links + links.T).sign())
        self.degree = np.diff(self.linked.indptr)
        self.sparse_linked = _drop_dense_rows(self.linked)
        self.sparse_inbound = _drop_dense_rows(self.inbound)
        self.sparse_outbound = _drop_dense_rows(self.outbound)
        self.popular = np.argsort(-self.degree, kind="stable")[:10]

    def extract_features(self, rows: Array) -> PairFeatures:
        """Return the candidate pairs of the pages in `rows`, with their features by name."""
        similarity = self.similarity
        corpus = self.corpus
        linked = self.linked[rows]
        products = {
            "neighbours": scale_matrix(linked, columns=1 / np.log(self.degree + 2))
            @ self.sparse_linked,
            "rare neighbours": scale_matrix(linked, columns=1 / (self.degree + 1))
            @ self.sparse_linked,
            "same links": self.outbound[rows] @ self.sparse_inbound,
            "co-citation": self.inbound[rows] @ self.sparse_outbound,
            "linked from similar pages": similarity.nearest[rows] @ self.sparse_linked,
            "similar to linked pages": linked @ similarity.nearest_transposed,
            "labels": corpus.labels[rows] @ similarity.pages_by_label,
        }
        block_rows, targets = self._select_candidates(rows, products)
        sources = rows[block_rows]
        features = {
            name: _get_entries(product, block_rows, targets) for name, product in products.items()
        }
        features["text"] = compute_row_dot_products(corpus.text, corpus.text, sources, targets)
        features["target name in source"] = compute_row_dot_products(
            similarity.word_presence, corpus.names, sources, targets
        )
        features["source name in target"] = compute_row_dot_products(
            corpus.names, similarity.word_presence, sources, targets
        )
        features["target name frequency"] = compute_row_dot_products(
            corpus.counts, corpus.names, sources, targets
        )
        features["source name frequency"] = compute_row_dot_products(
            corpus.names, corpus.counts, sources, targets
        )
        features["name similarity"] = np.sqrt(
            compute_row_dot_products(corpus.names, corpus.names, sources, targets)
        )
        features["overlap"] = features["neighbours"] / np.sqrt(
            (self.degree[sources] + 1) * (self.degree[targets] + 1)
        )
        features["reverse text similarity"] = _get_entries(
            similarity.nearest_transposed[rows], block_rows, targets
        )
        features["same directory"] = 1.0 * (
            corpus.directory_ids[sources] == corpus.directory_ids[targets]
        )
        features["links in"] = np.log1p(np.diff(self.inbound.indptr)[targets])
        features["links out"] = np.log1p(np.diff(self.outbound.indptr)[targets])
        features["length"] = np.log1p(corpus.lengths[targets])
        return PairFeatures(sources, targets, features)

    def _select_candidates(self, rows: Array, products: dict[str, Matrix]) -> tuple[Array, Array]:
        """Return the coordinates of the top-scoring unlinked pairs, as block rows and targets."""
        shape = (len(rows), len(self.degree))
        row_indices = np.arange(len(rows))
        popular = (np.repeat(row_indices, len(self.popular)), np.tile(self.popular, len(rows)))
        excluded = self.linked[rows] + sparse.csr_array(
            (np.ones(len(rows)), (row_indices, rows)), shape
        )
        candidates = sparse.csr_array((np.ones(len(popular[0])), popular), shape)
        scores = {
            "text": self.similarity.text[rows],
            "names": self.similarity.name_matches[rows],
            **products,
        }
        for name, count in _CANDIDATE_COUNTS.items():
            candidates = candidates + find_top_per_row(
                scores[name] - scores[name].multiply(excluded), count
            )
        candidates = sparse.csr_array(candidates - candidates.multiply(excluded))
        candidates.sort_indices()
        block_rows, targets = candidates.nonzero()
        return block_rows, targets


# The number of candidates per page that each score contributes.
_CANDIDATE_COUNTS = {
    "text": 35,
    "names": 15,
    "neighbours": 35,
    "linked from similar pages": 15,
    "similar to linked pages": 10,
    "labels": 10,
}
