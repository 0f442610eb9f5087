"""Serializing the commands that edit a wiki, and recovering from an interrupted one."""

import datetime
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.edit.change import Change, apply_changes
from kg.edit.journal import Step
from kg.edit.recovery import recover_transactions


@contextmanager
def lock_for_editing(config: Config) -> Iterator[list[Step]]:
    """Acquire the wiki's edit lock, which is not reentrant, and recover any interrupted edit.

    Yield the steps of the edits of the wiki that recovery completed.
    """
    with Cache(config).lock_exclusive("edit"):
        completed_steps = recover_transactions(config.root)
        # `kg init` also edits the repository that contains the wiki.
        for directory in config.root.parents:
            if os.path.exists(directory / ".git"):
                recover_transactions(directory)
        yield completed_steps


@retry_on_corrupt_cache
def run_edit(
    config: Config,
    plan_changes: Callable[[Snapshot], list[Change]],
    *,
    write: bool = True,
    today: datetime.date | None = None,
) -> list[Change]:
    """Call `plan_changes` under the edit lock, and apply its result if `write` is true."""
    # A dry run must not recover an interrupted edit, since that writes files.
    with lock_for_editing(config) if write else Cache(config).lock_exclusive("edit"):
        with Cache(config).open_snapshot(today) as snapshot:
            changes = plan_changes(snapshot)
        if write:
            apply_changes(config.root, changes)
    return changes
