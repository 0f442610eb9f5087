"""An untrusted query, bound to a read-only copy of the graph."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.store_copy import create_store_copy
from kg.config import Config
from kg.errors import QueryError
from kg.graph.compiled_page import PATH
from kg.query.executor import (
    DatasetDescription,
    RawResult,
    execute_sparql,
    needs_dates,
    needs_locations,
    reject_service,
    to_table,
)
from kg.query.parameters import to_parameter_terms
from kg.query.result import Result
from kg.rdf.query_library import Parameter, Query
from kg.rdf.store import to_named_node
from kg.rdf.terms import get_prefixes

MediaTypeSelector = Callable[[Sequence[str]], str]  # Selects one of the offered media types.
_TABLE_MEDIA_TYPES = (
    "application/sparql-results+json",
    "application/sparql-results+xml",
    "text/csv",
    "text/tab-separated-values",
    "application/json",
    "application/xml",
)
_GRAPH_MEDIA_TYPES = (
    "text/turtle",
    "application/n-triples",
    "application/rdf+xml",
    "application/ld+json",
)


@lru_cache(maxsize=1)
def _open_store(directory: Path) -> ox.Store:
    return ox.Store.read_only(str(directory))


class PreparedQuery(NamedTuple):
    """A query that runs without the cache lock, so it blocks neither edits nor other queries."""

    store_directory: Path
    base: str
    query: Query
    bound: Mapping[str, str]

    def execute(self) -> Result:
        """Run the query and return its result."""
        store = _open_store(self.store_directory)
        table = execute_sparql(store, self.base, self.query, self.bound, to_table)
        paths = {
            page.value: quad.object.value  # type: ignore[union-attr]
            for page in {cell for row in table.rows for cell in row if type(cell) is ox.NamedNode}
            for quad in store.quads_for_pattern(page, to_named_node(PATH), None, ox.DefaultGraph())
        }
        return Result(table.kind, table.columns, table.rows, paths, self.base)

    def serialize(
        self, choose: MediaTypeSelector, default: Sequence[str] = (), named: Sequence[str] = ()
    ) -> tuple[str, bytes]:
        """Run the query, and return the media type that `choose` selects and the encoded result.

        The graph IRIs in `default` and `named`, if any, replace the dataset.
        """

        def serialize_result(raw_result: RawResult) -> tuple[str, bytes]:
            if isinstance(raw_result, ox.QueryTriples):
                media_type = choose(_GRAPH_MEDIA_TYPES)
                syntax = ox.RdfFormat.from_media_type(media_type)
                prefixes = get_prefixes(self.base) if media_type == "text/turtle" else None
                return media_type, ox.serialize(raw_result, None, syntax, prefixes=prefixes) or b""
            media_type = choose(_TABLE_MEDIA_TYPES)
            results_format = ox.QueryResultsFormat.from_media_type(media_type)
            return media_type, raw_result.serialize(None, results_format) or b""

        try:
            graphs = DatasetDescription([*map(ox.NamedNode, default)], [*map(ox.NamedNode, named)])
        except ValueError as error:
            raise QueryError(f"A graph name must be a valid IRI: {error}") from error
        dataset = graphs if default or named else None
        store = _open_store(self.store_directory)
        return execute_sparql(store, self.base, self.query, self.bound, serialize_result, dataset)


@retry_on_corrupt_cache
def prepare_query(
    config: Config,
    query: Query,
    arguments: Mapping[Parameter, str],
    today: datetime.date,
    uses_named_graphs: bool,
) -> PreparedQuery:
    """Bind an untrusted `query`, which may not use SERVICE, to a copy of the current graph."""
    reject_service(query, config.base)
    date = today if uses_named_graphs or needs_dates(query) else None
    with_locations = uses_named_graphs or needs_locations(query)
    with Cache(config).open_snapshot(date, with_locations=with_locations) as snapshot:
        bindings = to_parameter_terms(arguments, snapshot.lookup, today)
        return PreparedQuery(create_store_copy(snapshot), config.base, query, bindings)
