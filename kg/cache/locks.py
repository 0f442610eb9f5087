"""A shared or exclusive lock between processes and threads.

It is SQLite's lock on an empty database, which is portable, prevents writer starvation, and is
released when the process exits or is killed.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

_ATTEMPT_TIMEOUT_SECONDS = 0.2  # Short, because Ctrl-C is handled only between attempts.
_ATTEMPTS_BEFORE_WARNING = 15


@contextmanager
def acquire_lock(path: Path, *, exclusive: bool) -> Iterator[None]:
    """Lock the file at `path` for the block, in `exclusive` or shared mode. Wait if necessary."""
    statement = "BEGIN EXCLUSIVE" if exclusive else "BEGIN; SELECT 1 FROM sqlite_master"
    for attempt in count():
        if attempt == _ATTEMPTS_BEFORE_WARNING:
            import logging

            logging.getLogger("kg").warning("Waiting for another kg command on this wiki.")
        database = sqlite3.connect(path, timeout=_ATTEMPT_TIMEOUT_SECONDS, isolation_level=None)
        with closing(database):
            try:
                database.executescript(f"PRAGMA journal_mode = OFF; {statement}")
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                    os.truncate(path, 0)
                elif error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                continue
            yield
            return
