"""A wiki at one commit: its settings, and a snapshot of its graph."""

import datetime
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config, CopyOrigin, load_config
from kg.errors import KgError
from kg.graph.compiled_page import CHECKSUM_FIELD
from kg.history.commit_copy import CommitCopy
from kg.rdf.terms import NAMESPACES, get_display_name
from kg.utils.files import read_text


class Revision:
    """The wiki of `working_config` in the commit that `copy` mirrors."""

    def __init__(self, working_config: Config, copy: CommitCopy) -> None:
        self._working_config = working_config
        self.copy = copy
        self.original_root = working_config.root
        copy.update(self.original_root)
        if not copy.list_files(self.original_root) and (old_root := self._find_moved_root()):
            self.original_root = old_root
            copy.update(old_root)
        self.root = copy.to_copy_path(self.original_root)

    def _find_moved_root(self) -> Path | None:
        """Return the wiki that the commit's kg.toml selects, for a change that moves the wiki."""
        file = self._working_config.file
        if file is None or file.parent == self.original_root:
            return None
        directory = self.copy.to_copy_path(file.parent)
        if not (directory / file.name).is_file():
            return None
        try:
            root = _find_wiki_root(directory)
        except KgError:
            return None
        return self.copy.to_original_path(root) if root.is_relative_to(directory) else None

    def load_config(self) -> Config:
        """Return the commit's settings. Raise a KgError if they are invalid."""
        top = self.copy.repository.top_directory
        ancestors = (self.original_root, *self.original_root.parents)
        files = [
            self.copy.to_copy_path(ancestor / "kg.toml")
            for ancestor in ancestors
            if ancestor.is_relative_to(top)
        ]
        self.copy.check_out(files)
        if any(file.is_file() for file in files):
            config = load_config(self.root, self.root)
        else:
            config = self._load_config_outside_wiki()
        self.copy.check_out([*config.ontology, *config.shapes, *config.queries])
        for directory in config.queries:
            paths = self.copy.list_files(self.copy.to_original_path(directory))
            self.copy.check_out(directory / path for path in paths if path.endswith(".rq"))
        return config

    def _load_config_outside_wiki(self) -> Config:
        file = self._working_config.file
        if file and not file.is_relative_to(self.copy.repository.top_directory):
            return self.adapt_config(self._working_config)  # No commit can change it.
        if file and self.copy.to_copy_path(file).is_file():  # Its `wiki` key selects this wiki.
            return load_config(None, self.copy.to_copy_path(file.parent))._replace(root=self.root)
        return Config(self.root)

    def adapt_config(self, config: Config) -> Config:
        """Return `config`, which belongs to another copy of the wiki, for use on this one."""
        file = config.file and self.root / os.path.relpath(config.file, config.root)
        return config._replace(root=self.root, file=file and Path(os.path.normpath(file)))

    def read_file(self, path: str) -> bytes | None:
        """Return the committed content of `path`, which is relative to the wiki root."""
        return self.copy.read_file(self.root / path)

    def bind_config(self, config: Config) -> Config:
        """Return `config` with this commit as its origin, which selects its cache and dates."""
        origin = CopyOrigin(self.original_root, self.copy.commit, self.copy.directory.parent)
        return config._replace(origin=origin)

    @contextmanager
    def open_compiled(
        self, config: Config, today: datetime.date | None = None
    ) -> Iterator[Snapshot]:
        """Yield the snapshot of the commit under `config`. With `today`, update its dates too."""
        cache = Cache(self.bind_config(config))
        while True:
            with cache.open_snapshot(today) as snapshot:
                # Only compiling shows which directories outside the wiki its links point to.
                directories = snapshot.files.external_directories
                if self.copy.external_directories.issuperset(directories):
                    yield snapshot
                    return
            self.copy.update(self.original_root, directories)

    @contextmanager
    def open_snapshot(self, config: Config, today: datetime.date | None) -> Iterator[Snapshot]:
        """Like `open_compiled`, and check out the files whose checksums lint compares."""
        with self.open_compiled(config, today) as snapshot:
            self.copy.check_out(self.root / path for path in _list_checksummed_files(snapshot))
            yield snapshot

    @retry_on_corrupt_cache
    def complete_copy(self, config: Config, *, with_sources: bool) -> None:
        """Mirror the directories that links point to and, `with_sources`, the checksummed files."""
        with (self.open_snapshot if with_sources else self.open_compiled)(config, None):
            pass


def _find_wiki_root(directory: Path) -> Path:
    """Return the wiki that the kg.toml in `directory` names, whether or not it exists."""
    try:
        name = tomllib.loads(read_text(directory / "kg.toml")).get("wiki")
    except tomllib.TOMLDecodeError:
        name = None
    return (directory / (name if isinstance(name, str) else "wiki")).resolve()


def _list_checksummed_files(snapshot: Snapshot) -> list[str]:
    """Return the files that `source-modified` may read: those of pages with a checksum."""
    pages = {subject for subject, _, _ in snapshot.by_predicate[CHECKSUM_FIELD]}
    return [
        get_display_name(value[1:-1], snapshot.config.base) + suffix
        for iri in pages & snapshot.by_iri.keys()
        for _, _, value in snapshot.by_iri[iri].triples
        if value.startswith(NAMESPACES["file"], 1)
        for suffix in ("", ".sha256")
    ]
