"""A copy of a commit in the cache directory, which can be linted like a working tree.

Pages and settings are checked out through git's content filters. Any other file is an empty
placeholder until `check_out` is called for it, because most links only need their target to exist.
"""

import json
import os
import posixpath
import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from kg.history.partial_clones import (
    create_missing_object_error,
    has_local_object,
    list_missing_objects,
)
from kg.pages.names import is_markdown
from kg.pages.resolver import list_external_directory
from kg.utils.git import Repository

# Manifest values other than a blob id.
_PLACEHOLDER = ""
_DIRECTORY = "/"
_SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_SETTINGS_FILES = {"kg.toml", ".gitignore"}


class _TreeEntry(NamedTuple):
    mode: str
    blob: str
    path: str  # Relative to the root of `repository`.
    repository: Repository
    commit: str

    @property
    def version(self) -> str:
        return f"{self.mode} {self.blob}"


def to_manifest_key(path: PurePath) -> str:
    """Return the absolute `path` with `/` separators and no drive, the same on every platform."""
    return posixpath.normpath("/" + "/".join(path.parts[1:]))


class CommitCopy:
    """Mirrors absolute paths below `directory`, so that links out of the wiki resolve as before.

    Unless it `allows_fetch`, a file that a partial clone lacks is a FileError.
    """

    def __init__(
        self, repository: Repository, commit: str, directory: Path, *, allows_fetch: bool = True
    ) -> None:
        self._allows_fetch = allows_fetch
        self.repository = repository
        self.commit = commit
        self.directory = directory
        self._manifest_file = directory.with_suffix(".json")
        self._files: dict[str, str] = {}
        self._missing_objects: set[str] = set()
        self.external_directories: set[str] = set()

    def to_copy_path(self, path: Path) -> Path:
        """Return the path in the copy that mirrors the working tree's `path`."""
        return self.directory / to_manifest_key(path)[1:]

    def to_original_path(self, copy_path: Path) -> Path:
        """Return the working tree's path that `copy_path` mirrors."""
        return Path(
            self.repository.top_directory.anchor, os.path.relpath(copy_path, self.directory)
        )

    def list_files(self, directory: Path) -> set[str]:
        """Return the commit's files below the working tree's `directory`, relative to it."""
        prefix = to_manifest_key(directory).rstrip("/") + "/"
        return {key.removeprefix(prefix) for key in self._entries if key.startswith(prefix)}

    def list_unavailable_submodules(self, directory: Path) -> list[Path]:
        """Return the checked-out submodules below `directory` that lack their recorded commit."""
        submodules = (
            (Repository(entry.repository.top_directory / entry.path), entry.blob)
            for entry in self._entries.values()
            if entry.mode == _SUBMODULE_MODE
        )
        return [
            submodule.top_directory
            for submodule, commit in submodules
            if submodule.top_directory.is_relative_to(directory)
            and (submodule.top_directory / ".git").exists()
            and not has_local_object(submodule, commit)
        ]

    @cached_property
    def _entries(self) -> dict[str, _TreeEntry]:
        entries = {}
        pending = [(self.repository, self.commit)]
        for repository, commit in pending:
            top = to_manifest_key(repository.top_directory).rstrip("/")
            if commit and not self._allows_fetch:
                self._missing_objects |= list_missing_objects(repository, commit)
            for mode, blob, path in repository.list_tree(commit):
                if ".." not in path.split("/"):
                    entries[f"{top}/{path}"] = _TreeEntry(mode, blob, path, repository, commit)
            pending += [
                (submodule, submodule_commit)
                for _, submodule, submodule_commit in repository.list_submodules(commit)
            ]
        return entries

    @cached_property
    def _filter_settings(self) -> list[str]:
        """The inputs, other than a blob, that determine the content of a checked-out file."""
        attributes = (
            entry.blob for key, entry in self._entries.items() if key.endswith("/.gitattributes")
        )
        return [*attributes, self.repository.read_filter_settings()]

    def update(self, root: Path, external_directories: Iterable[str] = ()) -> None:
        """Mirror the commit for the wiki at `root`, whose links list `external_directories`."""
        self._load_manifest()
        self.external_directories.update(external_directories)
        self._apply_manifest(self._plan_files(root))

    def check_out(self, copy_paths: Iterable[Path]) -> None:
        """Write the content of the files at `copy_paths`, following symlinks."""
        keys = [to_manifest_key(self.to_original_path(path)) for path in copy_paths]
        versions = {
            key: entry.version
            for key in keys
            if (entry := self._entries.get(key)) and entry.mode != _SUBMODULE_MODE
            if entry.version != self._files.get(key)
        }
        if versions:
            self._apply_manifest(self._files | versions)
            paths = (Path(os.path.realpath(f"{self.directory}{key}")) for key in versions)
            self.check_out(path for path in paths if path.is_relative_to(self.directory))

    def read_file(self, copy_path: Path) -> bytes | None:
        """Return the content of `copy_path`, or None if it is not a file of the commit."""
        self.check_out([copy_path])
        real_path = Path(os.path.realpath(copy_path))
        is_committed = to_manifest_key(self.to_original_path(real_path)) in self._entries
        return real_path.read_bytes() if is_committed and real_path.is_file() else None

    def _plan_files(self, root: Path) -> dict[str, str]:
        """Return the manifest of the files that linting the wiki at `root` needs."""
        root_key = to_manifest_key(root)
        listed_directories = {
            to_manifest_key(root / name): name for name in self.external_directories
        }
        # The empty `.git` stops the search for a repository and for its ignore rules.
        expected = {
            root_key: _DIRECTORY,
            to_manifest_key(self.repository.top_directory / ".git"): _DIRECTORY,
        }
        # Editor settings affect link resolution, and git often ignores them.
        if (root / ".obsidian").is_dir():
            expected[f"{root_key}/.obsidian"] = _DIRECTORY
        if (root / "logseq/config.edn").is_file():
            expected[f"{root_key}/logseq/config.edn"] = _PLACEHOLDER
        for key, entry in self._entries.items():
            directory, _, name = key.rpartition("/")
            is_inside = key.startswith(f"{root_key}/")
            needs_content = name == "kg.toml" or (
                is_inside and (is_markdown(name) or entry.mode == _SYMLINK_MODE)
            )
            if name == ".gitignore" and is_inside:  # Git ignores no tracked file.
                expected[key] = _PLACEHOLDER
            elif needs_content or self._files.get(key) == entry.version:
                expected[key] = entry.version
            elif is_inside or directory in listed_directories:
                expected[key] = _DIRECTORY if entry.mode == _SUBMODULE_MODE else _PLACEHOLDER
            elif listed_directories:
                expected |= dict.fromkeys(
                    _find_listed_ancestors(directory, listed_directories), _DIRECTORY
                )
        top_prefix = to_manifest_key(self.repository.top_directory) + "/"
        for directory, relative_path in listed_directories.items():
            if not f"{directory}/".startswith(top_prefix):  # No commit records these.
                for name in list_external_directory(root, relative_path) - _SETTINGS_FILES:
                    value = _DIRECTORY if name.endswith("/") else _PLACEHOLDER
                    expected.setdefault(posixpath.join(directory, name.rstrip("/")), value)
        return expected

    def _load_manifest(self) -> None:
        """Read the manifest, or delete a copy that is incomplete or was filtered differently."""
        try:
            manifest = json.loads(self._manifest_file.read_text())
            self._files = dict(manifest["files"])
            self.external_directories = set(manifest["external_directories"])
            is_valid = manifest["filter_settings"] == self._filter_settings
        except (OSError, ValueError, TypeError, KeyError):
            is_valid = False
        if not (is_valid and all(os.path.lexists(f"{self.directory}{key}") for key in self._files)):
            self._manifest_file.unlink(missing_ok=True)
            shutil.rmtree(self.directory, ignore_errors=True)
            self._files = {}

    def _apply_manifest(self, expected: dict[str, str]) -> None:
        """Change the copy to `expected`. The manifest exists only while the copy is complete."""
        if self._missing_objects:
            self._reject_missing_files(expected)
        self._manifest_file.unlink(missing_ok=True)
        obsolete = [key for key, value in self._files.items() if expected.get(key) != value]
        for key in sorted(obsolete, reverse=True):
            self._remove_file(key)
        checkouts: dict[tuple[Repository, str], list[str]] = {}
        for key, value in expected.items():
            if value == _DIRECTORY:
                os.makedirs(f"{self.directory}{key}", exist_ok=True)
            elif value == self._files.get(key):
                continue
            elif value == _PLACEHOLDER:
                path = Path(f"{self.directory}{key}")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            else:
                entry = self._entries[key]
                checkouts.setdefault((entry.repository, entry.commit), []).append(entry.path)
        for (repository, commit), paths in checkouts.items():
            repository.check_out_files(commit, paths, self.to_copy_path(repository.top_directory))
        self._files = expected
        manifest = {
            "files": expected,
            "external_directories": sorted(self.external_directories),
            "filter_settings": self._filter_settings,
        }
        self._manifest_file.write_text(json.dumps(manifest))

    def _reject_missing_files(self, expected: dict[str, str]) -> None:
        """Raise FileError if checking out `expected` would make git fetch a blob."""
        for key, entry in self._entries.items():
            is_needed = expected.get(key) == entry.version != self._files.get(key)
            if entry.blob in self._missing_objects and (
                is_needed or key.endswith("/.gitattributes")
            ):
                raise create_missing_object_error(entry.repository, entry.commit, entry.path)

    def _remove_file(self, key: str) -> None:
        """Remove the file at `key`, and the directories that this leaves empty."""
        path = Path(f"{self.directory}{key}")
        if self._files[key] != _DIRECTORY:
            path.unlink(missing_ok=True)
        while path != self.directory and not (path.exists() and any(path.iterdir())):
            shutil.rmtree(path, ignore_errors=True)
            path = path.parent


def _find_listed_ancestors(directory: str, listed_directories: dict[str, str]) -> Iterator[str]:
    """Yield `directory` and its ancestors, if their parents are in `listed_directories`."""
    while directory:
        parent = directory.rpartition("/")[0]
        if parent in listed_directories:
            yield directory
        directory = parent
