"""Reading a repository's history and its old file versions, without fetching anything."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kg.errors import FileError
from kg.freshness.history import FileChange, History, LogEntry
from kg.freshness.renames import detect_renames
from kg.freshness.repository_state import CloneLimits, RepositoryState
from kg.pages.names import is_markdown
from kg.utils.git import Repository

WORKING_TREE = "working tree"  # The name of the commit that stands for uncommitted changes.
_LOG_OPTIONS = (
    *("--format=%x00%x00%H %as %cs %P", "--raw", "-z", "--no-abbrev", "--no-renames", "--root"),
    *("--diff-merges=first-parent", "--topo-order", "--reverse", "--no-relative"),
)


class StoredHistory(NamedTuple):
    """The committed history of one repository, as the cache keeps it."""

    heads: tuple[str, ...]
    limits: CloneLimits
    history: History


class GitHistoryReader:
    """Reads the repository that has `state`."""

    def __init__(self, state: RepositoryState) -> None:
        self.state = state
        self._repository = Repository(state.top_directory)
        self._working_files: dict[str, Path] = {}  # By blob id.

    def update_history(self, stored: StoredHistory | None) -> StoredHistory:
        """Return the committed history. If `stored` is a prefix of it, that is extended."""
        heads = self.state.heads
        limits = self.state.limits
        history = History()
        entries = None
        if stored and stored.limits == limits and stored.heads:
            if stored.heads == heads:
                return stored
            excluded = [f"^{head}" for head in stored.heads]
            new_entries = self._read_log("--ignore-missing", *heads, *excluded) if heads else []
            parents = {parent for entry in new_entries for parent in entry.parents}
            if parents.issuperset(stored.heads):
                history = stored.history
                entries = new_entries
        if entries is None:
            entries = self._read_log(*heads) if heads else []
        history.append_commits(entries, detect_renames(entries, self.read_blobs))
        return StoredHistory(heads, limits, history)

    def append_working_tree(self, history: History, day: str) -> None:
        """Append the uncommitted changes to `history`, as a last commit on `day`."""
        heads = self.state.heads
        head_index = history.get_index(heads[0]) if heads else None
        uncommitted = self.state.uncommitted
        may_be_renamed = None in uncommitted.values() or len(heads) > 1
        changes = []
        for path, stamp in sorted(uncommitted.items()):
            old = None if head_index is None else history.find_path(path, head_index)
            old_blob = old.blob if old else None
            new_blob = None
            if stamp:  # A new file is compared with nothing, so it needs no real id.
                new_blob = self._hash_file(path) if old or may_be_renamed else f"new {path}"
            if new_blob != old_blob:
                changes.append(FileChange(path, old_blob, new_blob))
        entries = [LogEntry(WORKING_TREE, day, heads, changes)]
        history.append_commits(entries, detect_renames(entries, self.read_blobs))

    def _hash_file(self, path: str) -> str:
        """Return the id of a blob with the bytes of the working file `path`."""
        file = self.state.top_directory / path
        algorithm = (
            "sha1" if len(self.state.heads[0] if self.state.heads else "") < 64 else "sha256"
        )
        try:
            header = b"blob %d\0" % file.stat().st_size
            with file.open("rb") as stream:
                blob = hashlib.file_digest(stream, lambda: hashlib.new(algorithm, header))
        except OSError:
            return f"unreadable {path}"
        if is_markdown(path):
            self._working_files[blob.hexdigest()] = file
        return blob.hexdigest()

    def read_blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Return the content of those blob ids in `names` that are available locally."""
        blobs = {}
        committed = []
        for name in dict.fromkeys(names):
            if name in self._working_files:
                blobs[name] = self._working_files[name].read_bytes()
            elif " " not in name and (
                not self.state.limits.promisor_packs or name in self._objects
            ):
                committed.append(name)
        return blobs | (self._repository.read_blobs(committed) if committed else {})

    @cached_property
    def _objects(self) -> set[str]:
        """The ids of all local objects. Asking git for any other would make it fetch."""
        options = ("--batch-check=%(objectname)", "--batch-all-objects", "--unordered")
        return set(self._repository.run("cat-file", *options).split())

    def _read_log(self, *revisions: str) -> list[LogEntry]:
        try:
            output = self._repository.run_offline("log", *_LOG_OPTIONS, *revisions, "--")
        except FileError:
            if not self.state.limits.promisor_packs:
                raise
            # A treeless clone has no old trees, so it is read like a shallow clone of one commit.
            head = self.state.heads[0]
            files = self._repository.list_tree(head)
            return [LogEntry(head, None, (), [FileChange(f.path, None, f.blob) for f in files])]
        return [self._parse_log_record(record) for record in output.split("\0\0")[1:]]

    def _parse_log_record(self, record: str) -> LogEntry:
        header, *fields = record.strip("\0").split("\0")
        name, author_day, committer_day, *parents = header.split()
        is_boundary = name in self.state.limits.shallow_commits
        day = min(author_day, committer_day)  # No change is written after it is committed.
        return LogEntry(name, None if is_boundary else day, parents, [*_parse_raw_diff(fields)])


def _parse_raw_diff(fields: list[str]) -> Iterator[FileChange]:
    """Yield the changes in `fields`, which alternate between metadata and path."""
    for metadata, path in zip(fields[::2], fields[1::2], strict=True):
        _, _, old_blob, new_blob, status = metadata.split()
        if old_blob != new_blob:
            yield FileChange(
                path, None if status == "A" else old_blob, None if status == "D" else new_blob
            )
