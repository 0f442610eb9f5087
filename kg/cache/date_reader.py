"""The dates of a cached wiki's pages and files, and the git state that they come from."""

import datetime
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from kg.cache.page_cache import PageCache
from kg.config import Config
from kg.freshness.dates import PageDates, PageSummary, collect_linked_files
from kg.freshness.repository_state import HistoryOrigin, RepositoryState, read_repository_states
from kg.graph.vocabulary import load_vocabulary
from kg.pages.resolver import Resolver

if TYPE_CHECKING:
    from kg.freshness.comparer import Comparer
    from kg.freshness.git_history import StoredHistory
    from kg.freshness.reviews import FileActivity, Reviews
    from kg.freshness.tracked_files import TrackedFiles


class DatedState(NamedTuple):
    """The inputs from which the date-dependent named graphs were computed."""

    revision: bytes
    max_age: tuple[tuple[str, int], ...]
    today: datetime.date
    origin: HistoryOrigin
    linked_files: frozenset[str]  # Absolute paths.
    repositories: list[RepositoryState]


class DateReader:
    def __init__(self, config: Config, page_cache: PageCache, origin: HistoryOrigin) -> None:
        self._config = config
        self._page_cache = page_cache
        self._origin = origin

    @cached_property
    def by_iri(self) -> dict[str, PageDates]:
        """The stored dates. They are current only if the snapshot was opened with a date."""
        rows: dict[str, tuple[str, ...]] = self._page_cache.get_metadata("dates")
        return dict(zip(rows, map(PageDates._make, rows.values()), strict=True))

    @property
    def uncertain_pages(self) -> list[str]:
        """The IRIs of the pages with an old version that a partial clone lacks."""
        return list(self._page_cache.get_metadata("uncertain pages", ()))

    def is_current(self, revision: bytes, today: datetime.date) -> bool:
        """Return whether the stored dates are those of `revision` of the graph, as of `today`."""
        state: DatedState | None = self._page_cache.get_metadata("dated")
        if state is None or state.revision != revision:
            return False
        return state == self._read_state(revision, today, state.linked_files)

    def _read_state(
        self, revision: bytes, today: datetime.date, linked_files: frozenset[str]
    ) -> DatedState:
        root_prefix = os.path.join(self._origin.root, "")
        has_external_files = not all(file.startswith(root_prefix) for file in linked_files)
        repositories = read_repository_states(self._origin, linked_files, has_external_files)
        max_age = self._config.max_age
        return DatedState(revision, max_age, today, self._origin, linked_files, repositories)

    def load_summaries(self) -> dict[str, PageSummary]:
        """Return the summary of each page, by path."""
        rows = self._page_cache.load_column("dates")
        return {path: PageSummary._make(rows[path]) for path in sorted(rows)}

    def update_dates(
        self,
        revision: bytes,
        today: datetime.date,
        use_reviews: Callable[["Reviews", dict[str, PageSummary]], None],
    ) -> None:
        """Compute and store the dates of `revision` as of `today`. It needs the exclusive lock.

        `use_reviews` is called first, so that the comparisons that it makes are stored too.
        """
        from kg.freshness.reviews import Reviews

        page_cache = self._page_cache
        pages = self.load_summaries()
        state = self._read_state(revision, today, self._list_linked_files(pages.values()))
        comparer = self._create_comparer()
        reviews = Reviews(pages, self._open_tracked_files(state, comparer, can_write=True))
        use_reviews(reviews, pages)
        if comparer.has_changed_results():
            page_cache.put_metadata("comparisons", (self._config.relations, comparer.results))
        page_cache.put_metadata("dates", {iri: tuple(day) for iri, day in reviews.dates.items()})
        page_cache.put_metadata("uncertain pages", reviews.list_uncertain_pages())
        page_cache.put_metadata("dated", state)

    def read_activity(
        self, paths: Sequence[str], first_day: str, today: datetime.date
    ) -> dict[str, "FileActivity"]:
        """Return the changes of those `paths` that git knows, from `first_day` to `today`."""
        if not paths:
            return {}
        from kg.freshness.reviews import Reviews

        summaries = self.load_summaries()
        pages = {path: summaries[path]._replace(linked_files=[]) for path in paths}
        reviews = Reviews(pages, self._read_tracked_files(today))
        return reviews.tracked_files.evaluate(
            lambda: {
                path: reviews.find_activity(page.iri, first_day)
                for path, page in pages.items()
                if page.iri in reviews.files
            }
        )

    def list_commits(self, paths: Iterable[str], today: datetime.date) -> dict[str, list[str]]:
        """Return the commits that wrote each of the pages `paths` in git, oldest first."""
        tracked_files = self._read_tracked_files(today)
        return {
            path: [
                history.commits[version.commit].name
                for version in history.list_versions(file.version)
            ]
            for path in paths
            if (file := tracked_files.find_file(path)) and (history := file.timeline.history)
        }

    def _read_tracked_files(self, today: datetime.date) -> "TrackedFiles":
        state = self._read_state(b"", today, frozenset())
        return self._open_tracked_files(state, self._create_comparer(), can_write=False)

    def _list_linked_files(self, pages: Iterable[PageSummary]) -> frozenset[str]:
        paths = collect_linked_files(pages).values()
        return frozenset(os.path.normpath(f"{self._origin.root}/{path}") for path in paths)

    def _create_comparer(self) -> "Comparer":
        from kg.freshness.bookkeeping import Bookkeeping
        from kg.freshness.comparer import Comparer
        from kg.freshness.content import ContentReader

        config = self._config

        @cache
        def create_reader() -> ContentReader:
            bookkeeping = Bookkeeping(load_vocabulary(config), config.relations)
            return ContentReader(bookkeeping, config.label_first)

        relations, results = self._page_cache.get_metadata("comparisons", (None, {}))
        return Comparer(results if relations == config.relations else {}, create_reader)

    def _open_tracked_files(
        self, state: DatedState, comparer: "Comparer", can_write: bool
    ) -> "TrackedFiles":
        from kg.freshness.tracked_files import HistorySource, TrackedFiles

        page_cache = self._page_cache

        def load_history(top: object) -> "StoredHistory | None":
            stored: StoredHistory | None = page_cache.get_metadata(f"history {top!r}")
            return stored

        def save_history(top: object, stored: "StoredHistory") -> None:
            if can_write:
                page_cache.put_metadata(f"history {top!r}", stored)

        @cache
        def get_resolver() -> Resolver:
            listing = page_cache.get_metadata("files").listing
            return Resolver(self._config.root, listing, page_cache.get_metadata("names", {}))

        source = HistorySource(
            self._origin.root, load_history, save_history, get_resolver, comparer
        )
        return TrackedFiles(source, state.repositories, state.today)
