"""The content pages as sparse matrices, with one row per page."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from kg.cache.snapshot import Snapshot
from kg.graph.compiled_page import TAG
from kg.pages.names import get_directory, get_stem
from kg.pages.reader import parse_page, read_text_or_empty
from kg.pages.records import Scalar
from kg.rdf.terms import expand_curie
from kg.search.tokenizer import remove_stop_words
from kg.utils.normalization import normalize_key
from kg.utils.parallel import WorkerGenerator, start_worker_pool

Matrix = Any  # A scipy.sparse.csr_array.
Array = Any

_LABEL_PREDICATES = (TAG, expand_curie("wiki:source"), expand_curie("kg:cites"))
_MAX_TERMS_PER_PAGE = 150  # Those with the highest TF-IDF weight.


class _CountMatrixBuilder:
    """A sparse matrix of term counts, built one row at a time."""

    def __init__(self, columns: dict[str, int]) -> None:
        self.columns = columns
        self.indices = array("i")
        self.counts = array("f")
        self.row_ends = [0]

    def add_row(self, terms: Iterable[str]) -> None:
        """Append a row with the counts of `terms`. A new term gets the next column."""
        counts = Counter(terms)
        columns = self.columns
        self.indices.extend([columns.setdefault(term, len(columns)) for term in counts])
        self.counts.extend(counts.values())
        self.row_ends.append(len(self.indices))

    def to_matrix(self) -> Matrix:
        """Return the counts, with one extra empty column so that the width is never zero."""
        shape = (len(self.row_ends) - 1, len(self.columns) + 1)
        return sparse.csr_array(
            (np.array(self.counts), np.array(self.indices), np.array(self.row_ends, np.int32)),
            shape,
        )


class _PageWords(NamedTuple):
    stem: list[str]
    title: list[str]
    prose: list[str]


class _WordCounts(NamedTuple):
    """The sorted vocabulary, and matrices with one row per page and one column per word."""

    words: list[str]
    in_text: Matrix
    in_stem: Matrix
    in_stem_or_title: Matrix


class Corpus:
    """The words, labels and links of the content pages. A label is a tag or a source."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.pages = [page for page in snapshot.pages if not page.is_navigation]
        row_by_iri = {page.iri: row for row, page in enumerate(self.pages)}
        labels = _CountMatrixBuilder({})
        links = _CountMatrixBuilder(row_by_iri)
        for page in self.pages:
            labels.add_row(
                [o for _, p, o in page.triples if p in _LABEL_PREDICATES and o not in row_by_iri]
            )
            links.add_row(
                {o: 1 for _, _, o in page.triples if o in row_by_iri and o != page.iri}.keys()
            )
        self.links = links.to_matrix()[:, :-1]
        label_counts = labels.to_matrix()
        self.labels = _normalize_rows(
            scale_matrix(label_counts, columns=_compute_idf(label_counts))
        )
        paths = [page.path for page in self.pages]
        directories = [get_directory(path) for path in paths]
        _, self.directory_ids = np.unique(directories, return_inverse=True)

        word_counts = _count_words(snapshot.config.root, paths)
        counts = word_counts.in_text
        self.words = word_counts.words
        self._idf = _compute_idf(counts)
        self.lengths = np.diff(counts.indptr)
        counts.data = 1 + np.log(counts.data)
        self.counts = counts
        weighted = _normalize_rows(scale_matrix(counts, columns=self._idf))
        self.text = _normalize_rows(find_top_per_row(weighted, _MAX_TERMS_PER_PAGE))
        # A copy shares the rare words outside a page's name. A page that only uses the same
        # template does not.
        is_rare = _count_document_frequency(counts) <= max(3, len(self.pages) / 100)
        rare = scale_matrix(counts.sign(), columns=is_rare)
        self.rare = _normalize_rows(
            scale_matrix(rare - rare.multiply(word_counts.in_stem_or_title))
        )
        names = scale_matrix(word_counts.in_stem, columns=self._idf)
        self.names = scale_matrix(names, rows=1 / np.maximum(names.sum(axis=1), 1e-6))

    def vectorize_texts(self, texts: list[str]) -> Matrix:
        """Return TF-IDF rows for `texts`. Unknown words count only towards a row's norm."""
        builder = _CountMatrixBuilder({word: column for column, word in enumerate(self.words)})
        for text in texts:
            builder.add_row(remove_stop_words(text))
        counts = builder.to_matrix()
        counts.data = 1 + np.log(counts.data)
        column_count = len(self._idf)
        idf = np.pad(self._idf, (0, counts.shape[1] - column_count), constant_values=1)
        is_known = np.arange(counts.shape[1]) < len(self.words)
        vectors = _normalize_rows(scale_matrix(counts, columns=idf))
        return scale_matrix(vectors, columns=is_known)[:, :column_count]


def _count_words(root: Path, paths: list[str]) -> _WordCounts:
    """Count the words of the pages at `paths` in worker processes, and merge the results."""

    def count_shard(shard_paths: Sequence[str]) -> WorkerGenerator:
        vocabulary: dict[str, int] = {}
        in_text = _CountMatrixBuilder(vocabulary)
        in_stem = _CountMatrixBuilder(vocabulary)
        in_stem_or_title = _CountMatrixBuilder(vocabulary)
        for path in shard_paths:
            words = _read_page_words(root, path)
            in_stem_or_title.add_row(dict.fromkeys([*words.stem, *words.title]).keys())
            in_stem.add_row(dict.fromkeys(words.stem).keys())
            in_text.add_row([*words.stem, *words.title, *words.prose])
        builders = (in_text, in_stem, in_stem_or_title)
        yield list(vocabulary), [builder.to_matrix() for builder in builders]

    with start_worker_pool(count_shard, paths) as run_step:
        shards = run_step(None)
    words = sorted({word for shard_words, _ in shards for word in shard_words})
    columns = {word: column for column, word in enumerate(words)}
    for shard_words, matrices in shards:
        merged_columns = np.array([columns[word] for word in shard_words], np.int32)
        for index, matrix in enumerate(matrices):
            parts = (matrix.data, merged_columns[matrix.indices], matrix.indptr)
            shape = (matrix.shape[0], len(words) + 1)
            matrices[index] = sparse.csr_array(parts, shape).sorted_indices()
    # The pool assigns paths round-robin. This permutation restores their order.
    rows = np.argsort(np.arange(len(paths)) % len(shards), kind="stable").argsort()
    groups = zip(*(matrices for _, matrices in shards), strict=True)
    return _WordCounts(words, *(sparse.vstack(group, format="csr")[rows] for group in groups))


def _read_page_words(root: Path, path: str) -> _PageWords:
    """Tokenize the page at `path`, without its links, which would leak the training labels."""
    text = read_text_or_empty(root, path)
    page = parse_page(path, text)
    starts = [page.body_offset, *(link.end for link in page.links)]
    ends = [*(link.offset for link in page.links), len(text)]
    prose = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    entries = (entry for entry in page.entries if normalize_key(entry.key) != "title")
    values = (
        value
        for entry in entries
        for value in entry.values
        if type(value) is Scalar and not value.links
    )
    # A one-word value, such as a status or a date, is metadata rather than prose.
    prose += [value.text for value in values if " " in value.text or not value.text.isascii()]
    return _PageWords(
        stem=remove_stop_words(get_stem(path)),
        title=remove_stop_words(" ".join(page.names.titles)),
        prose=remove_stop_words(" ".join(prose)),
    )


def _count_document_frequency(counts: Matrix) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _compute_idf(counts: Matrix) -> Array:
    return np.log((counts.shape[0] + 1) / np.maximum(_count_document_frequency(counts), 1))


def scale_matrix(matrix: Matrix, rows: Array = None, columns: Array = None) -> Matrix:
    """Return a copy of `matrix` multiplied by the factors in `rows` and `columns`."""
    result = matrix.astype(np.float32)
    if rows is not None:
        result.data *= np.repeat(rows, np.diff(result.indptr))
    if columns is not None:
        result.data *= columns[result.indices]
    result.eliminate_zeros()
    return result


def _normalize_rows(matrix: Matrix) -> Matrix:
    """Scale each row of `matrix` to unit Euclidean length."""
    return scale_matrix(
        matrix, rows=1 / np.maximum(np.sqrt(matrix.multiply(matrix).sum(axis=1)), 1e-6)
    )


def find_top_per_row(matrix: Matrix, count: int) -> Matrix:
    """Return a copy of `matrix` with only the `count` largest values of each row."""
    result = sparse.csr_array(matrix, copy=True)
    for row in np.flatnonzero(np.diff(result.indptr) > count):
        values = result.data[result.indptr[row] : result.indptr[row + 1]]
        values[np.argpartition(values, -count)[:-count]] = 0
    result.eliminate_zeros()
    return result
