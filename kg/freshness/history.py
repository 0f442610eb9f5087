"""The versions of each file in a commit graph. A file keeps its identity when it is renamed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

_NO_FILE = -1
_get_commit = attrgetter("commit")


class FileChange(NamedTuple):
    """A difference between a commit and its first parent. An absent file has no blob."""

    path: str
    old_blob: str | None
    new_blob: str | None


class LogEntry(NamedTuple):
    name: str
    day: str | None  # None at the boundary of a shallow clone, which hides when files changed.
    parents: Sequence[str]
    changes: Sequence[FileChange]


class Commit(NamedTuple):
    name: str
    day: str | None
    parents: tuple[int, ...]  # Indexes, which are lower than this commit's.


class Version(NamedTuple):
    """A file as a commit wrote it."""

    commit: int
    path: str
    blob: str | None  # None for a deletion.
    file_id: int


class History:
    """Commits in topological order, and the versions that each adds to its first parent."""

    def __init__(self) -> None:
        self.commits: list[Commit] = []
        self._indexes: dict[str, int] = {}
        self._versions_by_path: dict[str, list[Version]] = {}
        self._versions_by_id: list[list[Version]] = []
        self._intervals: list[range] = []

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_paths_by_blob"}

    def get_index(self, name: str) -> int:
        """Return the index in `commits` of the commit `name`."""
        return self._indexes[name]

    @property
    def paths(self) -> Iterable[str]:
        """Every path that a commit has had."""
        return self._versions_by_path.keys()

    def append_commits(
        self, entries: Sequence[LogEntry], renames: Mapping[str, Mapping[str, str]]
    ) -> None:
        """Append `entries`, oldest first. `renames` has old paths by commit name and new path."""
        start = len(self.commits)
        for entry in entries:
            parents = tuple(self._indexes[name] for name in entry.parents if name in self._indexes)
            self._indexes[entry.name] = len(self.commits)
            self.commits.append(Commit(entry.name, entry.day, parents))
        self._number_first_parent_tree()
        for index, entry in enumerate(entries, start):
            self._add_versions(index, entry.changes, renames.get(entry.name, {}))

    def _number_first_parent_tree(self) -> None:
        """Give each commit an interval that contains those of its first-parent descendants."""
        sizes = [1] * len(self.commits)
        for index in reversed(range(len(sizes))):
            if parents := self.commits[index].parents:
                sizes[parents[0]] += sizes[index]
        self._intervals = []
        next_starts: dict[int | None, int] = {None: 0}
        for index, commit in enumerate(self.commits):
            parent = commit.parents[0] if commit.parents else None
            start = next_starts[parent]
            next_starts[parent] += sizes[index]
            next_starts[index] = start + 1
            self._intervals.append(range(start, start + sizes[index]))

    def _add_versions(
        self, index: int, changes: Sequence[FileChange], renames: Mapping[str, str]
    ) -> None:
        parents = self.commits[index].parents
        file_ids = [self._identify_file(change, parents, renames) for change in changes]
        kept_ids = {
            file_id for file_id, change in zip(file_ids, changes, strict=True) if change.new_blob
        }
        used_ids = set()
        for file_id, change in zip(file_ids, changes, strict=True):
            if change.new_blob is None and file_id in kept_ids:
                file_id = _NO_FILE  # The file has another path now.
            elif file_id == _NO_FILE or file_id in used_ids:
                file_id = len(self._versions_by_id)
                self._versions_by_id.append([])
            version = Version(index, change.path, change.new_blob, file_id)
            self._versions_by_path.setdefault(change.path, []).append(version)
            if file_id != _NO_FILE:
                used_ids.add(file_id)
                self._versions_by_id[file_id].append(version)
                if change.new_blob and "_paths_by_blob" in vars(self):
                    self._paths_by_blob[change.new_blob].append(change.path)

    def _identify_file(
        self, change: FileChange, parents: tuple[int, ...], renames: Mapping[str, str]
    ) -> int:
        """Return the id of the file in `parents` that `change` continues, or `_NO_FILE`."""
        if not parents:
            return _NO_FILE
        if change.old_blob is None:
            for parent in parents[1:]:
                if version := self.find_path(change.path, parent):
                    return version.file_id
        path = renames.get(change.path, change.path)
        # A deleted file that is restored continues too.
        version = self._find_latest(self._versions_by_path.get(path, ()), parents[0])
        if version and version.file_id != _NO_FILE:
            return version.file_id
        # A subtree merge gives the files of its second parent other paths.
        for parent in parents[1:]:
            for old_path in self._paths_by_blob.get(change.new_blob or "", ()):
                if change.path.endswith(f"/{old_path}") and (
                    version := self.find_path(old_path, parent)
                ):
                    return version.file_id
        return _NO_FILE

    @cached_property
    def _paths_by_blob(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for versions in self._versions_by_id:
            for version in versions:
                if version.blob:
                    paths[version.blob].append(version.path)
        return paths

    def _find_latest(self, versions: Sequence[Version], commit: int) -> Version | None:
        """Return the last of `versions` that is in `commit` or a first-parent ancestor."""
        position = self._intervals[commit].start
        for index in range(bisect_right(versions, commit, key=_get_commit) - 1, -1, -1):
            if position in self._intervals[versions[index].commit]:
                return versions[index]
        return None

    def find_path(self, path: str, commit: int = -1) -> Version | None:
        """Return the version at `path` in `commit`, by default the last one, or None."""
        versions = self._versions_by_path.get(path)
        version = self._find_latest(versions, commit % len(self.commits)) if versions else None
        return version if version and version.blob else None

    def find_later_path(self, path: str, commit: int) -> Version | None:
        """Return the first version at `path` after the index `commit`, or None."""
        versions = self._versions_by_path.get(path, ())
        later_versions = versions[bisect_right(versions, commit, key=_get_commit) :]
        return next((version for version in later_versions if version.blob), None)

    def remove_ancestors(self, versions: Sequence[Version]) -> list[Version]:
        """Return those `versions` of one file from which none of the others descends."""
        first_commit = min(map(_get_commit, versions))
        ancestors: set[Version] = set()
        stack = [*versions]
        while stack:
            version = stack.pop()
            if version.commit > first_commit:
                parents = set(self.list_parents(version)) - ancestors
                ancestors |= parents
                stack += parents
        return [version for version in versions if version not in ancestors]

    def find_version(self, file: Version, commit: int) -> Version | None:
        """Return the version that `file` had in `commit`, or before its deletion, or None."""
        version = self._find_latest(self._versions_by_id[file.file_id], commit)
        if version is None:  # Two branches can add the same path.
            return self._find_added_twice(file, commit)
        if version.blob is None:
            return self.find_version(file, self.commits[version.commit].parents[0])
        return version

    def _find_added_twice(self, file: Version, commit: int) -> Version | None:
        version = self.find_path(file.path, commit)
        if version is None or self._find_latest(self._versions_by_id[version.file_id], file.commit):
            return None  # It is another file, which had this path earlier.
        return version

    def list_parents(self, version: Version) -> list[Version]:
        """Return the distinct versions of the file in the parents of the commit of `version`."""
        if self.get_first_version(version) is version:
            return []
        parents = (
            self.find_version(version, parent) for parent in self.commits[version.commit].parents
        )
        return [*dict.fromkeys(filter(None, parents))]

    def get_first_version(self, file: Version) -> Version:
        """Return the version that added `file`."""
        return self._versions_by_id[file.file_id][0]

    def list_versions(self, file: Version) -> list[Version]:
        """Return all versions of `file`, on any branch, in topological order."""
        return [version for version in self._versions_by_id[file.file_id] if version.blob]
