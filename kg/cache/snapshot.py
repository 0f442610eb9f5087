"""One consistent state of the wiki, read from the locked cache."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

import pyoxigraph as ox

from kg.cache.date_reader import DateReader
from kg.cache.page_cache import PageCache
from kg.cache.page_lookup import PageLookup
from kg.cache.triple_store import TripleStore
from kg.config import Config
from kg.graph.compiled_page import CompiledPage
from kg.graph.vocabulary import Vocabulary, load_vocabulary
from kg.pages.change_detection import FileState
from kg.pages.conventions import uses_template
from kg.pages.records import PageNames
from kg.pages.resolver import Resolver
from kg.rdf.terms import RDF_TYPE, Triple

if TYPE_CHECKING:
    from kg.graph.compiler import Compiler


class LocationsOutdatedError(Exception):
    """`kg:locations` is needed but outdated. `retry_on_corrupt_cache` repeats the call with it."""


class Snapshot:
    """A read-only view of one state of the wiki. It is valid while the cache's lock is held."""

    def __init__(
        self,
        config: Config,
        page_cache: PageCache,
        store: TripleStore,
        files: FileState,
        revision: bytes,
        dates: DateReader,
    ) -> None:
        self.config = config
        self.page_cache = page_cache
        self.files = files
        self.revision = revision
        self.dates = dates
        self._store = store

    @property
    def store(self) -> ox.Store:
        return self._store.open_reader()

    def require_locations(self) -> None:
        """Raise LocationsOutdatedError unless `kg:locations` is current."""
        if not self.page_cache.has_current_locations():
            raise LocationsOutdatedError

    @cached_property
    def lookup(self) -> PageLookup:
        return PageLookup(self.config, self.resolver, self.page_cache, self._store)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary(self.config)

    @cached_property
    def pages(self) -> list[CompiledPage]:
        return self.page_cache.load_all_pages()

    @cached_property
    def names(self) -> dict[str, PageNames]:
        return dict(self.page_cache.get_metadata("names", {}))

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.config.root, self.files.listing, self.names)

    @cached_property
    def compiler(self) -> "Compiler":
        from kg.graph.compiler import Compiler

        return Compiler(self.config, self.vocabulary, self.files.listing, self.names)

    @cached_property
    def by_iri(self) -> dict[str, CompiledPage]:
        return {page.iri: page for page in self.pages}

    @cached_property
    def by_path(self) -> dict[str, CompiledPage]:
        return {page.path: page for page in self.pages}

    @cached_property
    def conventions(self) -> tuple[str, ...]:
        if self.config.conventions is not None:
            return self.config.conventions
        return ("template",) if uses_template(self.config, self.files.listing.pages) else ()

    @cached_property
    def by_predicate(self) -> dict[str, list[Triple]]:
        """The full graph. A triple that is both asserted and inferred occurs twice."""
        index: dict[str, list[Triple]] = defaultdict(list)
        for page in self.pages:
            for triple in page.triples:
                index[triple[1]].append(triple)
        premises = (triple for p in (RDF_TYPE, *self.vocabulary.implied) for triple in index[p])
        for triple in self.vocabulary.get_entailments(premises).union(
            self.page_cache.get_metadata("rule triples", ())
        ):
            index[triple[1]].append(triple)
        return index
