"""What freshness depends on in the repositories of a wiki. It is read on every command."""

import os
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from kg.pages.names import is_markdown
from kg.utils.git import Repository, find_repository, has_git
from kg.utils.git_tracking import is_valid_repository

_IGNORED_COMMITS_FILE = ".git-blame-ignore-revs"
_COMMIT_ID = re.compile(rb"^\W*([0-9a-f]{40,64})\b", re.MULTILINE | re.IGNORECASE)


class HistoryOrigin(NamedTuple):
    """The wiki whose git history dates the pages, and the commit if they are an old revision."""

    root: Path
    commit: str | None = None


class CloneLimits(NamedTuple):
    """What a clone lacks. It changes when more is fetched."""

    shallow_commits: frozenset[str]
    promisor_packs: frozenset[str]  # Empty unless the clone is partial.


class RepositoryState(NamedTuple):
    top_directory: Path
    heads: tuple[str, ...]  # HEAD and, during a merge, MERGE_HEAD. Empty before the first commit.
    limits: CloneLimits
    ignored_commits: frozenset[str]
    # The modification time and size of each uncommitted file, or None if it is deleted.
    uncommitted: dict[str, tuple[int, int] | None]


def read_repository_states(
    origin: HistoryOrigin, linked_files: Container[str], has_external_files: bool
) -> list[RepositoryState]:
    """Return the state of the repository of `origin`, its submodules, and any that enclose it.

    Enclosing repositories are read only with `has_external_files`. Uncommitted files are left out
    unless they are Markdown, are deleted, or have one of the absolute paths in `linked_files`.
    """
    states: list[RepositoryState] = []
    directory = origin.root
    while (repository := find_repository(directory)) and has_git():
        top = repository.top_directory
        if is_valid_repository(repository):
            commit = None if states else origin.commit
            states += _read_states(repository, commit, linked_files, states)
        if top == top.parent or (states and not has_external_files):
            break
        directory = top.parent
    return states


def _read_states(
    repository: Repository,
    commit: str | None,
    linked_files: Container[str],
    known_states: list[RepositoryState],
) -> Iterator[RepositoryState]:
    """Yield the state of `repository` at `commit`, or now, and those of its submodules."""
    top = repository.top_directory
    if any(state.top_directory == top for state in known_states):
        return
    names = ("shallow", "objects/pack", "MERGE_HEAD")
    arguments = [argument for name in names for argument in ("--git-path", name)]
    output = repository.run(
        "rev-parse", *arguments, "-q", "--verify", commit or "HEAD", valid_statuses=(0, 1)
    )
    shallow_file, pack_directory, merge_file, *heads = output.splitlines()
    if not commit:
        heads += _read_commit_ids(top / merge_file)
    limits = CloneLimits(
        frozenset(_read_commit_ids(top / shallow_file)),
        frozenset(file.name for file in (top / pack_directory).glob("*.promisor")),
    )
    ignored_commits = frozenset(_read_commit_ids(top / _IGNORED_COMMITS_FILE))
    uncommitted = {} if commit else _stat_uncommitted_files(repository, linked_files)
    yield RepositoryState(top, tuple(heads), limits, ignored_commits, uncommitted)
    for submodule in repository.list_submodules(heads[0] if heads else ""):
        submodule_commit = submodule.commit if commit else None
        yield from _read_states(submodule.repository, submodule_commit, linked_files, known_states)


def _read_commit_ids(file: Path) -> list[str]:
    """Return the commit id that begins each line of `file`, which need not exist."""
    lines = file.read_bytes().splitlines() if file.is_file() else []
    matches = (_COMMIT_ID.match(line.partition(b"#")[0]) for line in lines)
    return [match[1].decode().lower() for match in matches if match]


def _stat_uncommitted_files(
    repository: Repository, linked_files: Container[str]
) -> dict[str, tuple[int, int] | None]:
    stamps: dict[str, tuple[int, int] | None] = {}
    for path in repository.list_uncommitted_files():
        file = os.path.normpath(f"{repository.top_directory}/{path}")
        if not os.path.lexists(file):
            stamps[path] = None
        elif (is_markdown(path) or file in linked_files) and os.path.isfile(file):
            file_stat = os.stat(file)
            stamps[path] = (file_stat.st_mtime_ns, file_stat.st_size)
    return stamps
