"""Resolving the names that users give as arguments to pages, files and IRIs."""

import os
from pathlib import Path

from kg.cache.page_cache import PageCache
from kg.cache.triple_store import TripleStore
from kg.config import Config
from kg.errors import UsageError
from kg.graph.compiled_page import CompiledPage
from kg.graph.dataset import LINKS_GRAPH
from kg.graph.iris import IriFactory
from kg.pages.lookup import find_by_name
from kg.pages.resolver import Resolution, Resolver
from kg.rdf.store import to_named_node


class PageLookup:
    def __init__(
        self, config: Config, resolver: Resolver, page_cache: PageCache, store: TripleStore
    ) -> None:
        self.config = config
        self.resolver = resolver
        self.page_cache = page_cache
        self._store = store

    def find_file(self, name: str, source: str = "") -> Resolution:
        """Resolve `name` to a page or file, relative to the page `source`, or raise UsageError."""
        name = os.fspath(name)
        if not source and os.path.isfile(path := self._to_copy_path(name)):
            name = path
        return find_by_name(self.resolver, name, source)

    def _to_copy_path(self, name: str) -> str:
        """Return the path `name`, mapped from the working tree if this wiki is a commit's copy."""
        origin = self.config.origin
        if (
            origin
            and "\0" not in name
            and (path := Path(name).resolve()).is_relative_to(origin.root)
        ):
            return str(self.config.root / path.relative_to(origin.root))
        return name

    def find_path_prefix(self, name: str) -> str:
        """Return the root-relative path of the directory or page `name`, with a final `/`.

        The prefix of the wiki root is empty.
        """
        root = self.config.root
        for directory in (Path(self._to_copy_path(name)).resolve(), (root / name).resolve()):
            if directory.is_dir() and directory.is_relative_to(root):
                return "" if directory == root else f"{directory.relative_to(root).as_posix()}/"
        try:
            return f"{self.find_file(name).path}/"
        except UsageError as error:
            raise UsageError(str(error).replace("no page", "no page or directory", 1)) from error

    def find_page(self, name: str) -> CompiledPage:
        """Return the compiled page that `name` refers to, or raise UsageError."""
        match = self.find_file(name)
        for page in self.page_cache.load_pages("path", [match.path]):
            return page
        raise UsageError(f"`{name}` is {match.path}, which is a file but not a page.")

    def find_iri(self, name: str, source: str = "") -> str:
        """Return the IRI of the page, file or linked missing page `name`, relative to `source`."""
        iris = IriFactory(self.config.base, [])
        try:
            match = self.find_file(name, source)
        except UsageError:
            missing_iri = iris.get_iri(
                Resolution(name.encode(errors="replace").decode(), "missing page")
            )
            is_page = any(self.page_cache.load_pages("iri", [missing_iri]))
            if is_page or not any(
                self._store.open_reader().quads_for_pattern(
                    None, None, to_named_node(missing_iri), to_named_node(LINKS_GRAPH)
                )
            ):
                raise
            return missing_iri
        page = next(self.page_cache.load_pages("path", [match.path]), None)
        return page.iri if page else iris.get_iri(match)
