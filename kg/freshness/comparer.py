"""Cached comparisons of file versions, computed in batches."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from kg.freshness.comparison import Comparison, ComparisonKey, compare_pages
from kg.freshness.content import ContentReader
from kg.freshness.git_history import GitHistoryReader
from kg.freshness.page_version import PageVersion
from kg.pages.reader import UnreadableError, decode_page, parse_page
from kg.utils.parallel import parallel_map

_BATCH_SIZE = 4000  # Bounds the memory of the blobs that are read at once.


class _Request(NamedTuple):
    git: GitHistoryReader
    path: str


class Comparer:
    """Answers from `cached`, and collects what is missing until `compute_pending` is called."""

    def __init__(
        self,
        cached: Mapping[ComparisonKey, Comparison],
        create_reader: Callable[[], ContentReader],
    ) -> None:
        self._cached = cached
        self._create_reader = create_reader
        self._pending: dict[ComparisonKey, _Request] = {}
        self.results: dict[ComparisonKey, Comparison] = {}  # Those that were used.
        self.unavailable: set[ComparisonKey] = set()  # A partial clone lacks one of their blobs.

    def get_comparison(
        self, key: ComparisonKey, git: GitHistoryReader, path: str
    ) -> Comparison | None:
        """Return the comparison `key` of `path`, or None if it is pending or unavailable."""
        if comparison := self.results.get(key) or self._cached.get(key):
            self.results[key] = comparison
        elif key not in self.unavailable:
            self._pending[key] = _Request(git, path)
        return comparison

    def has_changed_results(self) -> bool:
        """Return whether the comparisons that were used differ from the cached ones."""
        return self.results.keys() != self._cached.keys()

    def compute_pending(self) -> bool:
        """Compute the pending comparisons. Return False if there were none."""
        if not self._pending:
            return False
        reader = self._create_reader()
        requests = iter(self._pending.items())
        while batch := dict(islice(requests, _BATCH_SIZE)):
            self._compute_batch(reader, batch)
        self._pending = {}
        return True

    def _compute_batch(self, reader: ContentReader, batch: dict[ComparisonKey, _Request]) -> None:
        blobs: dict[str, bytes] = {}
        for git in {request.git for request in batch.values()}:
            keys = [key for key, request in batch.items() if request.git is git]
            blobs |= git.read_blobs(blob for key in keys for blob in (key.old_blob, key.new_blob))
        keys = [key for key in batch if key.old_blob in blobs and key.new_blob in blobs]
        self.unavailable.update(batch.keys() - keys)

        keys_by_path = defaultdict(list)
        for key in keys:
            keys_by_path[batch[key].path].append(key)
        compare = partial(_compare_versions, reader, blobs)
        for results in parallel_map(compare, list(keys_by_path.items())):
            self.results.update(results)


def _compare_versions(
    reader: ContentReader, blobs: Mapping[str, bytes], task: tuple[str, list[ComparisonKey]]
) -> dict[ComparisonKey, Comparison]:
    """Compute the comparisons of one page. `task` has its path and their keys."""
    path, keys = task

    @lru_cache(maxsize=8)
    def parse_blob(blob: str) -> PageVersion:
        return PageVersion(parse_page(path, decode_page(blobs[blob])), reader)

    results = {}
    for key in keys:
        try:
            results[key] = compare_pages(key, parse_blob(key.old_blob), parse_blob(key.new_blob))
        except UnreadableError:  # Such as an encrypted page, which only its bytes describe.
            results[key] = Comparison(is_different=True)
    return results
