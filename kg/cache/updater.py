"""Checking whether the cache matches the files, and updating it if it does not."""

import datetime
import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from kg.cache.date_reader import DateReader
from kg.cache.page_cache import PageCache
from kg.cache.snapshot import Snapshot
from kg.cache.triple_store import TripleStore
from kg.config import Config
from kg.freshness.dates import PageSummary, build_date_quads
from kg.freshness.repository_state import HistoryOrigin
from kg.graph.dataset import Quad
from kg.graph.relation_labels import RelationSettings, get_relation_settings
from kg.graph.vocabulary import Vocabulary, load_vocabulary
from kg.pages.change_detection import EMPTY_FILE_STATE, FileState, stat_wiki_files

if TYPE_CHECKING:
    from kg.freshness.reviews import Reviews


class UpdateScope(NamedTuple):
    """The optional graphs that an update includes."""

    today: datetime.date | None  # The date of the date-dependent graphs. None excludes them.
    with_locations: bool


class CacheUpdater:
    """An open cache. The caller must have its lock: the exclusive one for `update`."""

    def __init__(
        self, config: Config, page_cache: PageCache, store: TripleStore, origin: HistoryOrigin
    ) -> None:
        self._config = config
        self._page_cache = page_cache
        self._store = store
        self._dates = DateReader(config, page_cache, origin)
        self._revision: bytes = page_cache.get_metadata("revision", b"")
        self._files: FileState | None = None

    @cached_property
    def _cached_files(self) -> FileState:
        files: FileState = self._page_cache.get_metadata("files", EMPTY_FILE_STATE)
        return files

    def _stat_files(self) -> FileState:
        if self._files is None:
            self._files = stat_wiki_files(self._config, self._cached_files.external_directories)
        return self._files

    def _get_relation_settings(self) -> RelationSettings:
        return get_relation_settings(self._config, self._stat_files().listing.pages)

    def create_snapshot(self) -> Snapshot:
        """Return a read-only view of the cache, which must be current."""
        files = self._stat_files()
        return Snapshot(
            self._config, self._page_cache, self._store, files, self._revision, self._dates
        )

    def is_current(self, scope: UpdateScope) -> bool:
        """Return whether the graph, and the optional graphs in `scope`, match the files."""
        if scope.with_locations and not self._page_cache.has_current_locations():
            return False
        return self._is_graph_current(scope.today)

    def _is_graph_current(self, today: datetime.date | None) -> bool:
        """Return whether the graph matches the files and, with `today`, whether its dates do."""
        if not self._revision:
            return False
        files = self._stat_files()
        if files != self._cached_files or None in files.stamps.values():
            return False
        if self._get_relation_settings() != self._page_cache.get_metadata("relation settings"):
            return False
        if today is None:
            return True
        return self._dates.is_current(self._revision, today)

    def reuse_file_state(self, earlier: "CacheUpdater") -> bool:
        """Reuse the file state that `earlier` read. Return False if an update came in between."""
        if not self._revision or earlier._revision != self._revision or earlier._files is None:
            return False
        self._cached_files = earlier._cached_files
        self._files = earlier._files
        return True

    def update(self, scope: UpdateScope) -> None:
        """Update the graph, and the optional graphs in `scope`."""
        # An update of only the locations keeps the revision, on which the dates depend.
        if not (scope.with_locations and self._is_graph_current(scope.today)):
            self._update_graph(scope.today)
        if scope.with_locations:
            from kg.cache.locations import update_locations

            update_locations(self.create_snapshot().compiler, self._page_cache, self._store)
        self._store.close()
        self._page_cache.put_metadata("store", self._store.get_file_sizes())
        self._page_cache.put_metadata("revision", self._revision)
        self._page_cache.commit()

    def _update_graph(self, today: datetime.date | None) -> None:
        """Update the graph from the files and, with `today`, its dates from git."""
        from kg.cache.incremental import IncrementalUpdate

        files = self._stat_files()
        vocabulary = load_vocabulary(self._config)
        update = IncrementalUpdate(self._config, vocabulary, self._page_cache, self._store)
        update.apply_changes(self._cached_files, files)
        self._page_cache.put_metadata("files", files)
        self._page_cache.put_metadata("relation settings", self._get_relation_settings())
        self._cached_files = files
        self._revision = os.urandom(8)
        if today:
            self._update_dates(vocabulary, today)

    def _update_dates(self, vocabulary: Vocabulary, today: datetime.date) -> None:
        from kg.freshness.staleness import compute_freshness
        from kg.graph.status import compute_progress

        quads: set[Quad] = set()

        def add_quads(reviews: "Reviews", pages: dict[str, PageSummary]) -> None:
            store = self._store.open_reader()
            quads.update(
                build_date_quads(reviews.dates),
                compute_freshness(self._config, vocabulary, store, reviews, pages.values()),
                compute_progress(store, self._page_cache, self._config.root),
            )

        self._dates.update_dates(self._revision, today, add_quads)
        old_quads = self._page_cache.get_metadata("dated quads", set())
        self._store.apply_diff(old_quads - quads, quads - old_quads)
        if old_quads != quads:
            self._page_cache.put_metadata("dated quads", quads)

    def close(self) -> None:
        """Close the database and the triple store."""
        self._page_cache.close()
        self._store.close()
