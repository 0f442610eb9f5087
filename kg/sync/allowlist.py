"""Selecting the uncommitted files that `kg push -m` commits."""

import os
import posixpath
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.graph.iris import to_file_iri
from kg.pages.discovery import get_skip_reason, get_wiki_name
from kg.pages.names import is_hidden
from kg.pages.reader import read_text_or_empty
from kg.rdf.store import to_named_node
from kg.scaffold.agents import AgentSetup
from kg.utils.git import Repository

_GIT_METADATA_FILES = (".gitattributes", ".gitignore", ".gitkeep")
_AGENTS = ("claude", "cursor", "agents")


class Selection(NamedTuple):
    """Uncommitted files, as sorted paths from the top of the repository."""

    allowed: list[str]
    excluded: list[str]
    untracked: set[str]  # Of both lists, the files on disk that git's index lacks.
    removed: set[str]  # The files in `allowed` that the user removed from git's index.


def select_files(config: Config, repository: Repository) -> Selection:
    """Split the uncommitted files of `repository` into allowed and excluded files."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    output = repository.run("status", *options, "--ignore-submodules=dirty")
    entries = [(entry[:2], entry[3:]) for entry in output.split("\0")[:-1]]
    untracked = {path for status, path in entries if status == "??"}
    tracked = {path for status, path in entries if status != "??"}
    added = {path for status, path in entries if "A" in status}
    candidates = (tracked | untracked) - _find_ignored_files(repository, added)
    allowed = {
        path for path in tracked if (repository.top_directory / path).is_relative_to(config.root)
    }
    allowed &= candidates

    if undecided := candidates - allowed:
        allowed |= _filter_allowed(config, repository.top_directory, undecided)
    removed = {path for status, path in entries if status[0] == "D"} & allowed
    # After `git rm --cached`, the deletion is committed and the file on disk is kept.
    excluded = (tracked - allowed) | (untracked - (allowed - removed))
    return Selection(sorted(allowed), sorted(excluded), untracked, removed)


def _find_ignored_files(repository: Repository, paths: set[str]) -> set[str]:
    if not paths:
        return set()
    output = repository.run("ls-files", "--cached", "--ignored", "--exclude-standard", "-z")
    return paths.intersection(output.split("\0"))


class _Allowlist:
    """Decides for a file that is untracked, or outside the wiki root."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.config = snapshot.config
        self.pages = set(snapshot.files.listing.pages)

    def is_allowed(self, file: Path) -> bool:
        """Return whether `kg push -m` may commit `file`."""
        path = Path(os.path.relpath(file, self.config.root)).as_posix()
        if file.is_dir() or path.startswith("staging/"):
            return False
        if self._is_configuration(file):
            return True
        if is_hidden(path.rpartition("../")[2]):
            return self._is_git_metadata(file, path) or self._is_agent_file(path)
        # A link to a symlink resolves to the symlink's target.
        path = self.snapshot.files.listing.symlinks.get(path, path)
        is_page = path in self.pages and not path.startswith("build/")
        return is_page or self._is_linked(path) or self._is_linked(path.removesuffix(".sha256"))

    def _is_configuration(self, file: Path) -> bool:
        """Return whether `file` is kg.toml, or an ontology, shapes or query file that it names."""
        config = self.config
        named_files = [config.file, *config.ontology, *config.shapes, *config.queries]
        paths = [Path(os.path.normpath(path)) for path in named_files if path]
        return file in paths or (
            file.suffix == ".rq" and any(file.is_relative_to(path) for path in paths)
        )

    def _is_linked(self, path: str) -> bool:
        iri = to_file_iri(path.encode(errors="replace").decode())
        return any(self.snapshot.store.quads_for_pattern(None, None, to_named_node(iri), None))

    def _is_git_metadata(self, file: Path, path: str) -> bool:
        if file.name not in _GIT_METADATA_FILES or path.startswith("../"):
            return False
        if file.name == ".gitkeep" and file.parent == self.config.ideas.memory:
            return True
        directory = posixpath.dirname(path)
        return not directory or not get_skip_reason(self.config, f"{directory}/Page.md")

    def _is_agent_file(self, path: str) -> bool:
        # The user's own entries in a JSON settings file can contain tokens.
        return path in self._agent_files and (
            not path.endswith(".json")
            or read_text_or_empty(self.config.root, path) == self._agent_files[path]
        )

    @cached_property
    def _agent_files(self) -> dict[str, str]:
        """The text, by path, of the files that `kg init --agent` writes in an empty wiki."""
        with tempfile.TemporaryDirectory() as directory:
            root = Path(directory).resolve()
            setup = AgentSetup(root, root, get_wiki_name(self.config.root))
            return {
                change.path: change.after
                for agent in _AGENTS
                for change in setup.plan_changes(agent)
            }


@retry_on_corrupt_cache
def _filter_allowed(config: Config, top: Path, paths: set[str]) -> set[str]:
    with Cache(config).open_snapshot() as snapshot:
        allowlist = _Allowlist(snapshot)
        return {path for path in paths if allowlist.is_allowed(top / path)}
