"""The copies of commits that `--at` and `kg diff` read.

A wiki has two, apart from those of the gate. The least recently used one is updated to the next
commit, which bounds disk use and recompiles only the pages that differ.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from kg.cache.cache import Cache
from kg.config import Config, list_configured_paths
from kg.errors import ConfigError, FileError, KgError, UsageError
from kg.history.commit_copy import CommitCopy
from kg.history.commits import ResolvedCommit
from kg.history.revision import Revision
from kg.pages.names import is_markdown

# Settings and pages; also the directories that links point to; also the checksummed files.
CopyScope = Literal["settings", "links", "sources"]

_COPY_NAMES = ("history-1", "history-2")


class CopyPool:
    """The copies of the wiki of `working_config`. Use `lock_copy_pool` to get one."""

    def __init__(self, working_config: Config, directory: Path) -> None:
        self._working_config = working_config
        self._directories = [directory / name for name in _COPY_NAMES]
        self._commits_in_use: dict[Path, ResolvedCommit] = {}

    def open_revision(self, commit: ResolvedCommit) -> Revision:
        """Return the wiki at `commit`. It is valid while the pool is locked."""
        directory = self._choose_directory(commit.id)
        self._commits_in_use[directory] = commit
        directory.with_suffix(".commit").write_text(commit.id)
        copy = CommitCopy(commit.repository, commit.id, directory, allows_fetch=False)
        revision = Revision(self._working_config, copy)
        for submodule in copy.list_unavailable_submodules(revision.original_root):
            raise FileError(
                f"The submodule {submodule} lacks the commit that {commit.short_id} records for "
                "it. Fetch the submodule's history."
            )
        return revision

    def load_config(self, revision: Revision) -> Config:
        """Return the settings of `revision`: its own, unless git does not track kg.toml."""
        config = revision.load_config()
        repository = revision.copy.repository
        working_file = self._working_config.file
        if config.file is None:
            is_untracked = working_file and not repository.run(
                "ls-files", "--", f":(literal){working_file}"
            )
            return revision.adapt_config(self._working_config) if is_untracked else config
        top = revision.copy.to_copy_path(repository.top_directory)
        if config.file.is_relative_to(top):
            for key, path in list_configured_paths(config, config.file.parent):
                if not Path(os.path.realpath(path)).is_relative_to(top):
                    raise ConfigError(
                        f"{config.file}: `{key}` leads to {path}, outside the repository "
                        "that tracks this file."
                    )
        return config

    def rewrite_message(self, message: str) -> str:
        """Return `message` with the working tree's paths in place of those in the copies."""
        for directory, commit in self._commits_in_use.items():
            if (prefix := f"{directory}{os.sep}") in message:
                anchor = commit.repository.top_directory.anchor
                message = f"In commit {commit.short_id}: {message.replace(prefix, anchor)}"
        return message

    def _choose_directory(self, commit_id: str) -> Path:
        """Return the unused copy that has `commit_id`, or else the least recently used one."""

        def get_rank(directory: Path) -> tuple[bool, int]:
            marker = directory.with_suffix(".commit")
            with suppress(OSError):
                return marker.read_bytes() != commit_id.encode(), marker.stat().st_mtime_ns
            return True, 0

        unused = (path for path in self._directories if path not in self._commits_in_use)
        return min(unused, key=get_rank)


@contextmanager
def lock_copy_pool(config: Config) -> Iterator[CopyPool]:
    """Yield the copies of the wiki of `config`, which no other process or thread then uses."""
    cache = Cache(config)
    with cache.lock_exclusive("history"):
        pool = CopyPool(config, cache.directory.resolve())
        try:
            yield pool
        except KgError as error:
            error.args = (pool.rewrite_message(str(error)),)
            raise


@contextmanager
def open_commit_config(
    config: Config, commit: ResolvedCommit, scope: CopyScope
) -> Iterator[Config]:
    """Yield settings that read the wiki of `config` at `commit`, copied as far as `scope`."""
    with lock_copy_pool(config) as pool:
        revision = pool.open_revision(commit)
        if not any(map(is_markdown, revision.copy.list_files(revision.original_root))):
            raise UsageError(f"The wiki {config.root} has no page in commit {commit.short_id}.")
        commit_config = revision.bind_config(pool.load_config(revision))
        if scope != "settings":
            revision.complete_copy(commit_config, with_sources=scope == "sources")
        yield commit_config
