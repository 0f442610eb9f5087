"""The on-disk cache of a wiki's graph.

Any number of processes may read it at once, and one at a time updates it. The SQLite commit comes
last and records the triple store's files, so an interrupted update is detected and causes a
rebuild.
"""

import datetime
import os
import sqlite3
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import pyoxigraph as ox

from kg.cache.locks import acquire_lock
from kg.cache.page_cache import CacheCorruptError, PageCache
from kg.cache.snapshot import LocationsOutdatedError, Snapshot
from kg.cache.triple_store import TripleStore, is_storage_error
from kg.cache.updater import CacheUpdater, UpdateScope
from kg.config import Config
from kg.errors import FileError
from kg.freshness.repository_state import HistoryOrigin
from kg.utils.files import DATA_DIRECTORY, read_text
from kg.utils.parallel import pause_garbage_collection

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# Oxigraph reports a corrupt store as an OSError or a RuntimeError.
_STORAGE_ERRORS = (CacheCorruptError, sqlite3.DatabaseError, OSError, RuntimeError)
# True while a call is repeated because one of its queries reads `kg:locations`.
_requires_locations = ContextVar("requires_locations", default=False)
_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# The code and data that determine the cache's content. A change to any file invalidates the cache.
CACHE_KEY_DIRECTORIES = (
    _PACKAGE_DIRECTORY,
    *(
        _PACKAGE_DIRECTORY / name
        for name in ("utils", "pages", "pages/syntax", "rdf", "graph", "freshness", "cache")
    ),
    _PACKAGE_DIRECTORY / "search",
    DATA_DIRECTORY / "ontology",
    DATA_DIRECTORY / "queries/infer",
)


class Cache:
    """The cache of the wiki in `config`, stored below `home`. A copy is dated by its origin."""

    def __init__(self, config: Config, home: Path | None = None) -> None:
        self.config = config
        copy = config.origin
        self.origin = HistoryOrigin(copy.root, copy.commit) if copy else HistoryOrigin(config.root)
        name = f"{config.root.name[:40]}-{zlib.crc32(os.fsencode(config.root)):08x}"
        self.directory = (home or (copy.cache_home if copy else _get_cache_home())) / name
        self._lock_file = self.directory / "lock"

    @contextmanager
    def open_snapshot(
        self, today: datetime.date | None = None, *, with_locations: bool = False
    ) -> Iterator[Snapshot]:
        """Update the cache from the files, and yield it. With `today`, update its dates too.

        `kg:locations` is updated only `with_locations`.
        If the block finds the cache corrupt, it is invalidated and `CacheCorruptError` is raised.
        No iterator over the triple store may outlive the block.
        """
        scope = UpdateScope(today, with_locations or _requires_locations.get())
        with pause_garbage_collection(), ExitStack() as resources:
            with self._report_storage_errors():
                updater = self._open_current(resources, scope)
            try:
                yield updater.create_snapshot()
                return
            except _STORAGE_ERRORS as error:
                if not self._is_corruption(error):
                    if isinstance(error, OSError) and error.filename:
                        message = f"Cannot access {error.filename}: {error.strerror}."
                        raise FileError(message) from error
                    raise
                message = self._describe_storage_error(error)
        with self._report_storage_errors(), acquire_lock(self._lock_file, exclusive=True):
            self._reset_storage(_compute_cache_key(self.config))
        raise CacheCorruptError(message)

    @contextmanager
    def lock_exclusive(self, job: str) -> Iterator[None]:
        """Block other processes from running `job` on this wiki."""
        with ExitStack() as resources:
            with self._report_storage_errors():
                resources.enter_context(
                    acquire_lock(self.directory / f"{job}.lock", exclusive=True)
                )
            yield

    def _is_corruption(self, error: Exception) -> bool:
        if isinstance(error, CacheCorruptError | sqlite3.DatabaseError):
            return True
        return str(self.directory) in str(error) or is_storage_error(error)

    def _describe_storage_error(self, error: Exception) -> str:
        return (
            f"Cannot use the cache in {self.directory}: {error}. Set KG_CACHE_DIR to a writable "
            "directory with free space."
        )

    @contextmanager
    def _report_storage_errors(self) -> Iterator[None]:
        try:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield
        except _STORAGE_ERRORS as error:
            raise FileError(self._describe_storage_error(error)) from error

    def _open_current(self, resources: ExitStack, scope: UpdateScope) -> CacheUpdater:
        """Return the updated cache, after adding it and its lock to `resources`."""
        key = _compute_cache_key(self.config)
        outdated = None
        with suppress(*_STORAGE_ERRORS), ExitStack() as attempt:
            outdated = self._open_shared(attempt, key)
            if outdated.is_current(scope):
                resources.push(attempt.pop_all())
                return outdated
        with acquire_lock(self._lock_file, exclusive=True):
            updated = self._update_or_rebuild(key, scope, outdated)
        # The shared lock lets other processes read while a slow query runs.
        with suppress(*_STORAGE_ERRORS), ExitStack() as attempt:
            reopened = self._open_shared(attempt, key)
            if reopened.reuse_file_state(updated):
                resources.push(attempt.pop_all())
                return reopened
        # Another process updated the cache in between, perhaps with other settings.
        resources.enter_context(acquire_lock(self._lock_file, exclusive=True))
        updated = self._update_or_rebuild(key, scope, None)
        reopened = resources.enter_context(closing(self._open_updater(key)))
        reopened.reuse_file_state(updated)
        return reopened

    def _open_shared(self, resources: ExitStack, key: object) -> CacheUpdater:
        resources.enter_context(acquire_lock(self._lock_file, exclusive=False))
        return resources.enter_context(closing(self._open_updater(key)))

    def _update_or_rebuild(
        self, key: object, scope: UpdateScope, earlier: CacheUpdater | None
    ) -> CacheUpdater:
        """Update the cache, or rebuild it if it is corrupt. Requires the exclusive lock."""
        with suppress(*_STORAGE_ERRORS), closing(self._open_updater(key)) as updater:
            if earlier:
                updater.reuse_file_state(earlier)
            updater.update(scope)
            return updater
        self._reset_storage(key)
        with closing(self._open_updater(key)) as updater:
            updater.update(scope)
            return updater

    def _open_updater(self, key: object) -> CacheUpdater:
        """Open the cache. Raise CacheCorruptError if `key` or the store's file sizes differ."""
        page_cache = PageCache(self.directory / "pages.db")
        store = TripleStore(self.directory / "store")
        try:
            if (
                page_cache.get_metadata("key") != key
                or page_cache.get_metadata("store", {}) != store.get_file_sizes()
            ):
                raise CacheCorruptError
        except _STORAGE_ERRORS:
            page_cache.close()
            raise
        return CacheUpdater(self.config, page_cache, store, self.origin)

    def _reset_storage(self, key: object) -> None:
        """Delete the cache's content, and create an empty cache with `key`."""
        TripleStore(self.directory / "store").erase()
        for file in self.directory.glob("*.db*"):
            file.unlink()
        with closing(PageCache(self.directory / "pages.db")) as page_cache:
            page_cache.create_schema()
            page_cache.put_metadata("key", key)
            page_cache.commit()


def retry_on_corrupt_cache(
    function: Callable[_Parameters, _Result],
) -> Callable[_Parameters, _Result]:
    """Decorate `function`, which must be safe to repeat, to run again on a rebuilt cache.

    It also runs again, with `kg:locations`, if a rule, scan or query block turns out to need it.
    """

    def call_with_locations(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        with suppress(LocationsOutdatedError):
            return function(*args, **kwargs)
        token = _requires_locations.set(True)
        try:
            return function(*args, **kwargs)
        finally:
            _requires_locations.reset(token)

    @wraps(function)
    def call_with_retry(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        with suppress(CacheCorruptError):
            return call_with_locations(*args, **kwargs)
        try:
            return call_with_locations(*args, **kwargs)
        except CacheCorruptError as error:
            raise FileError(str(error)) from error

    return call_with_retry


def _get_cache_home() -> Path:
    if directory := os.environ.get("KG_CACHE_DIR"):
        return Path(directory).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("wiki-kg", appauthor=False)


def _compute_cache_key(config: Config) -> object:
    """Return every input of the graph of `config` other than the pages."""
    code = {
        entry.path: (status.st_mtime_ns, status.st_size)
        for directory in CACHE_KEY_DIRECTORIES
        for entry in os.scandir(directory)
        if entry.is_file() and (status := entry.stat())
    }
    settings = (str(config.root), config.base, config.label_first, config.rests_on, config.encoder)
    return code, settings, [*map(read_text, config.ontology)], sys.version, ox.__version__
