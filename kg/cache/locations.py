"""Updating `GRAPH kg:locations` on demand, for the pages compiled since its last update."""

from collections.abc import Iterable

from kg.cache.page_cache import PageCache
from kg.cache.triple_store import TripleStore
from kg.graph.compiler import Compiler
from kg.graph.dataset import LOCATIONS_GRAPH, Quad, serialize_n_quads
from kg.graph.locations import generate_location_quads
from kg.pages.reader import read_page
from kg.rdf.store import to_named_node
from kg.rdf.terms import expand_curie
from kg.utils.parallel import parallel_map


def update_locations(compiler: Compiler, page_cache: PageCache, store: TripleStore) -> None:
    """Replace the outdated locations in `store`. The caller must have the exclusive lock."""

    def serialize_locations(path: str) -> str:
        page = read_page(compiler.config.root, path)
        return serialize_n_quads(generate_location_quads(compiler, page))

    paths = page_cache.list_pages_with_outdated_locations()
    documents = parallel_map(serialize_locations, paths)
    old_quads = load_location_quads(store, map(compiler.iris.get_page_iri, paths))
    if old_quads:
        # Most edits move few links, and an empty difference does not open the store for writing.
        old_lines = {serialize_n_quads([quad])[:-1]: quad for quad in old_quads}
        new_lines = {line for document in documents for line in document.split("\n")[:-1]}
        store.apply_diff([old_lines[line] for line in old_lines.keys() - new_lines], ())
        documents = [f"{line}\n" for line in new_lines - old_lines.keys()]
    store.load_n_quads([document for document in documents if document])
    page_cache.mark_locations_current()


def load_location_quads(store: TripleStore, page_iris: Iterable[str]) -> set[Quad]:
    """Return the quads in `store` that describe the links of the pages `page_iris`."""
    find_quads = store.open_reader().quads_for_pattern
    graph = to_named_node(LOCATIONS_GRAPH)
    subject = to_named_node(expand_curie("rdf:subject"))
    if not any(find_quads(None, None, None, graph)):
        return set()
    return {
        (str(quad.subject), str(quad.predicate), str(quad.object), LOCATIONS_GRAPH)
        for iri in page_iris
        for link in find_quads(None, subject, to_named_node(iri), graph)
        for quad in find_quads(link.subject, None, None, graph)
    }
