"""Search filters: by frontmatter field, directory and ancestor page."""

from collections.abc import Iterable, Iterator, Mapping

import pyoxigraph as ox

from kg.cache.snapshot import Snapshot
from kg.query.executor import evaluate_query
from kg.rdf.query_library import find_query
from kg.rdf.store import get_pairs, to_named_node
from kg.rdf.terms import (
    RDF_TYPE,
    expand_curie,
    get_display_name,
    get_lexical_form,
    is_literal,
    make_user_term,
)
from kg.utils.normalization import normalize_name, to_snake_case

_DESCENDANTS_QUERY = "#+ param: top page\nSELECT ?page { ?page wiki:up+ ?top }"


def _get_field_predicate(snapshot: Snapshot, field: str) -> str:
    key = snapshot.vocabulary.keys.get(normalize_name(field))
    predicate = key.predicate if key else make_user_term("field", to_snake_case(field))
    return expand_curie("kg:typeName") if predicate == RDF_TYPE else predicate


def is_field(snapshot: Snapshot, name: str) -> bool:
    """Return whether any page has the frontmatter field `name`."""
    if not name or not name.isprintable():
        return False
    predicate = to_named_node(_get_field_predicate(snapshot, name))
    return any(snapshot.store.quads_for_pattern(None, predicate, None, ox.DefaultGraph()))


def filter_paths(
    snapshot: Snapshot, fields: Mapping[str, str], directory: str, under: str
) -> set[str] | None:
    """Return the paths that match `fields`, `directory` and `under`, or None if all are empty."""
    iri_sets = [set(_find_pages_by_field(snapshot, *field)) for field in fields.items()]
    if under:
        iri_sets.append(_find_descendants(snapshot, under))
    if not (iri_sets or directory):
        return None
    paths: Iterable[str] = snapshot.files.listing.pages
    if iri_sets:
        iris = (iri[1:-1] for iri in set.intersection(*iri_sets))
        paths = snapshot.page_cache.get_paths(iris).values()
    prefix = snapshot.lookup.find_path_prefix(directory) if directory else ""
    return {path for path in paths if f"{path}/".startswith(prefix)}


def _find_descendants(snapshot: Snapshot, page_name: str) -> set[str]:
    """Return the IRIs of the pages that reach `page_name` through `up` links."""
    query = find_query(snapshot.config, _DESCENDANTS_QUERY)
    _, _, rows = evaluate_query(snapshot, query, {"top": snapshot.lookup.find_iri(page_name)})
    return {str(row[0]) for row in rows}


def _find_pages_by_field(snapshot: Snapshot, field: str, expected: str) -> Iterator[str]:
    """Yield the IRIs of the pages whose `field` equals `expected`, compared as normalized names.

    A tag also matches its nested tags, and a linked page matches by its stem.
    """
    key = normalize_name(expected.strip("#[]"))
    for page, value in get_pairs(snapshot.store, _get_field_predicate(snapshot, field)):
        if is_literal(value):
            if f"{normalize_name(get_lexical_form(value))}/".startswith(f"{key}/"):
                yield page
        else:
            name = normalize_name(get_display_name(value[1:-1], snapshot.config.base))
            if f"/{name}".endswith(f"/{key}"):
                yield page
