"""An immutable copy of the triple store, so that a long query needs no lock.

RocksDB never modifies a file after the store is closed, so hard links serve as copies.
"""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from kg.cache.snapshot import Snapshot

_RETENTION_SECONDS = 120  # Since the last use. Longer than the timeout of any query.


def create_store_copy(snapshot: Snapshot) -> Path:
    """Return the directory of a copy of the store of `snapshot`. Delete expired copies."""
    cache_directory = snapshot.page_cache.directory
    # An update of `kg:locations` changes the store but not the revision.
    suffix = "-locations" if snapshot.page_cache.has_current_locations() else ""
    copy_directory = cache_directory / f"frozen-{snapshot.revision.hex()}{suffix}"
    if not copy_directory.exists():
        for old_copy in cache_directory.glob("frozen-*"):
            with suppress(OSError):
                if time.time() - old_copy.stat().st_mtime > _RETENTION_SECONDS:
                    shutil.rmtree(old_copy)
        temporary_directory = Path(tempfile.mkdtemp(prefix="frozen-", dir=cache_directory))
        for file in (cache_directory / "store").iterdir():
            try:
                os.link(file, temporary_directory / file.name)
            except OSError:  # Not every file system has hard links.
                shutil.copy(file, temporary_directory)
        with suppress(OSError):  # Another reader already created the copy.
            temporary_directory.rename(copy_directory)
    os.utime(copy_directory)
    return copy_directory
