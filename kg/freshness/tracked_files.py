"""The git timelines of a wiki's files, across its repository, submodules and enclosing ones."""

import datetime
import os
import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from kg.freshness.comparer import Comparer
from kg.freshness.dates import get_latest_valid_day
from kg.freshness.git_history import GitHistoryReader, StoredHistory
from kg.freshness.history import Version
from kg.freshness.link_targets import LinkTargets
from kg.freshness.repository_state import RepositoryState
from kg.freshness.timeline import Timeline
from kg.pages.resolver import Resolver

_Result = TypeVar("_Result")


class TrackedFile(NamedTuple):
    timeline: Timeline
    version: Version  # The current one.


class HistorySource(NamedTuple):
    """What reading a wiki's history needs from its cache."""

    root: Path  # In the repository, even if the pages are read from a copy.
    load_history: Callable[[Path], StoredHistory | None]
    save_history: Callable[[Path, StoredHistory], None]
    get_resolver: Callable[[], Resolver]
    comparer: Comparer


class TrackedFiles:
    """Finds files in the repositories that have `states`. Uncommitted changes date from `today`."""

    def __init__(
        self, source: HistorySource, states: Sequence[RepositoryState], today: datetime.date
    ) -> None:
        self.latest_day = get_latest_valid_day(today)
        self._comparer = source.comparer
        self._root = source.root.as_posix()
        # By the top directory with a trailing slash, innermost first.
        self._timelines: dict[str, Timeline] = {}
        for state in sorted(states, key=lambda state: -len(state.top_directory.parts)):
            top = state.top_directory
            git = GitHistoryReader(state)
            previous = source.load_history(top)
            stored = git.update_history(previous)
            if stored is not previous:
                source.save_history(top, stored)
            git.append_working_tree(stored.history, str(today))
            links = LinkTargets(stored.history, top, source.root, source.get_resolver)
            self._timelines[os.path.join(top, "").replace(os.sep, "/")] = Timeline(
                git, stored.history, links, source.comparer, self.latest_day
            )

    def find_file(self, path: str) -> TrackedFile | None:
        """Return the file at `path` from the wiki root, or None if git does not know it."""
        file = f"{self._root}/{path}"
        if path.startswith("."):
            file = posixpath.normpath(file)
        for top, timeline in self._timelines.items():
            if file.startswith(top) and (version := timeline.history.find_path(file[len(top) :])):
                return TrackedFile(timeline, version)
        return None

    def evaluate(self, compute: Callable[[], _Result]) -> _Result:
        """Call `compute` until no comparison that it needs is pending, and return its result."""
        result = compute()
        lookahead = 1
        while self._comparer.compute_pending():
            lookahead *= 2
            self._set_lookahead(lookahead)
            result = compute()
        self._set_lookahead(1)
        return result

    def _set_lookahead(self, lookahead: int) -> None:
        for timeline in self._timelines.values():
            timeline.lookahead = lookahead
