"""Detection of changed files, and of the links that a change can affect."""

import os
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from kg.config import Config
from kg.pages.discovery import Listing, list_wiki_files
from kg.pages.encoded_names import list_encoded_names
from kg.pages.names import is_index_page, strip_extension
from kg.pages.records import LinkKind, PageNames
from kg.pages.resolver import list_external_directory, list_target_spellings
from kg.utils.normalization import normalize_name

# mtime, ctime, size and inode, compared only as a whole. None for a file modified so recently that
# another write could leave its timestamps unchanged.
Stamp = tuple[int, int, int, int] | None

_LINK_KINDS: tuple[LinkKind, ...] = ("wiki", "markdown", "bare")
_NANOSECONDS_PER_SECOND = 10**9
_ANY_DIRECTORY_KEY = "."  # For targets such as `..`, which contain no directory name.


class FileState(NamedTuple):
    """The file system state that the graph depends on, without page contents."""

    listing: Listing
    stamps: dict[str, Stamp]
    external_directories: dict[str, frozenset[str]]

    def list_changed_pages(self, old: "FileState") -> list[str]:
        """Return the pages whose stamp is unknown or differs from that in `old`."""
        get_old_stamp = old.stamps.get
        return [
            path for path, stamp in self.stamps.items() if not stamp or stamp != get_old_stamp(path)
        ]

    def get_changed_keys(self, old: "FileState", root: Path) -> set[str] | None:
        """Return the keys of paths added or removed since `old` in the wiki at `root`.

        Return None if any link may be affected.
        """
        paths = self.stamps.keys() ^ old.stamps.keys()
        paths |= self.listing.files ^ old.listing.files
        paths |= self.listing.directories ^ old.listing.directories
        for directory, names in old.external_directories.items():
            changed_names = names ^ self.external_directories[directory]
            if directory.startswith("../raw") and any(name.endswith("/") for name in changed_names):
                return None
            paths |= {f"{directory}/{name.rstrip('/')}" for name in changed_names}
        if self.listing.symlinks != old.listing.symlinks:
            return None
        return {key for path in paths for key in get_path_keys(f"{root.name}/{path}")}


EMPTY_FILE_STATE = FileState(Listing([], set(), set(), {}, {}, []), {}, {})


def stat_wiki_files(config: Config, external_directories: Iterable[str]) -> FileState:
    """List and stat the wiki of `config`, and list the linked `external_directories` again."""
    now_ns = time.time_ns()
    listing = list_wiki_files(config)
    root = str(config.root)
    stamps = {path: _read_stamp(f"{root}/{path}", now_ns) for path in listing.pages}
    return FileState(
        listing,
        stamps,
        {
            directory: list_external_directory(config.root, directory)
            for directory in external_directories
        },
    )


def _read_stamp(path: str, now_ns: int) -> Stamp:
    try:
        file_stat = os.stat(path)
    except OSError:
        return None
    ctime_ns = file_stat.st_ctime_ns
    has_subsecond_times = (
        file_stat.st_mtime_ns % _NANOSECONDS_PER_SECOND or ctime_ns % _NANOSECONDS_PER_SECOND
    )
    resolution_ns = (
        _NANOSECONDS_PER_SECOND // 50 if has_subsecond_times else 2 * _NANOSECONDS_PER_SECOND
    )
    if (
        abs(now_ns - ctime_ns) < resolution_ns
        or abs(now_ns - file_stat.st_mtime_ns) < resolution_ns
    ):
        return None
    return file_stat.st_mtime_ns, ctime_ns, file_stat.st_size, file_stat.st_ino


# A link can resolve differently only if one of its keys is a key of something that changed.


@lru_cache(maxsize=2**18)
def get_target_keys(target: str) -> frozenset[str]:
    """Return the invalidation keys of the link `target`."""
    keys = set()
    for name in {name for kind in _LINK_KINDS for name in list_target_spellings(target, kind)}:
        basename = name.rstrip("/").rpartition("/")[2]
        keys.add(_to_key(name))
        keys |= _get_basename_keys(basename) if basename.strip(".") else {_ANY_DIRECTORY_KEY}
    return frozenset(keys)


def get_name_keys(names: PageNames) -> set[str]:
    """Return the invalidation keys of the ids, aliases, titles and slugs in `names`."""
    keys = {_to_key(text) for texts in names.groups for text in texts}
    for slug in names.slugs:
        keys |= _get_basename_keys(slug.rstrip("/").rpartition("/")[2])
    return keys


def get_path_keys(path: str) -> Iterator[str]:
    """Yield the invalidation keys of `path`, which must include a directory."""
    *_, directory, basename = path.split("/")
    yield from (_ANY_DIRECTORY_KEY, *_get_basename_keys(basename))
    yield from map(_to_key, list_encoded_names(basename))
    if is_index_page(basename):
        yield from _get_basename_keys(directory)


def _get_basename_keys(name: str) -> set[str]:
    return {_to_key(name), _to_key(strip_extension(name))}


def _to_key(name: str) -> str:
    return normalize_name(strip_extension(name))
