"""Updating a server's copy of a wiki.

The server stores a digest of each subject next to the wiki's graphs. Any machine, with or without
a cache, can therefore find the subjects that differ, and send only those.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import NamedTuple

import pyoxigraph as ox

from kg.cache.snapshot import Snapshot
from kg.errors import EditError, UsageError
from kg.finding import Finding
from kg.graph.compiled_page import CITES, MENTIONS, PATH
from kg.rdf.terms import (
    RDF_TYPE,
    TRUE,
    Triple,
    expand_curie,
    get_lexical_form,
    get_local_name,
    make_text_literal,
)
from kg.remote.catalogue import (
    CATALOGUE_GRAPH,
    GRAPH_KINDS,
    PublishedWiki,
    assign_namespaces,
    describe_local_wiki,
    parse_catalogue,
    translate_iri,
)
from kg.remote.client import SparqlClient
from kg.utils.text import format_list, pluralize

Graphs = dict[str, list[Triple]]  # By graph kind.
_DIGEST_BUCKET_COUNT = 256
_MAX_SUBJECTS_PER_DELETE = 200
_CONTENT_PAGE_PREFIX = "+"  # Marks the digest of a content page.
_DIGESTS = expand_curie("kg:digests")
_IS_NAVIGATION = expand_curie("kg:isNavigation")
_ONTOLOGY = "ontology"  # This graph has blank nodes, so it has one digest and is sent in full.


class Publication(NamedTuple):
    """The outcome of publishing a wiki."""

    name: str
    pages: str  # The namespace of the wiki's pages on the server.
    triples: int
    sent: int
    unreadable: Sequence[Finding] = ()  # The content of these pages was not published.


def collect_graphs(snapshot: Snapshot) -> Graphs:
    """Return the graphs of `snapshot`, and its links to external IRIs under the key `outward`."""
    snapshot.require_locations()
    graphs: Graphs = {kind: [] for kind in GRAPH_KINDS}
    for name in (ox.DefaultGraph(), *snapshot.store.named_graphs()):
        kind = "full" if isinstance(name, ox.DefaultGraph) else get_local_name(name.value)
        dump = snapshot.store.dump(format=ox.RdfFormat.N_TRIPLES, from_graph=name) or b""
        lines = (line[:-2].split(" ", 2) for line in dump.decode().split("\n")[:-1])
        graphs[kind] = [(s, p, o) for s, p, o in lines]
    graphs[_ONTOLOGY] = snapshot.vocabulary.triples
    local_namespaces = (snapshot.config.base, "urn:wiki-kg:")
    graphs["outward"] = [
        (page.iri, MENTIONS if p == CITES else p, o)
        for page in snapshot.pages
        for _, p, o in page.triples
        if o[0] == "<" and p != RDF_TYPE and not o.startswith(local_namespaces, 1)
    ]
    return graphs


def publish_graphs(
    client: SparqlClient, graphs: Graphs, base: str, name: str, replace: bool
) -> Publication:
    """Publish `graphs`, whose pages are under `base`, as the wiki `name`.

    Only changed subjects are sent where possible. With `replace`, every triple is sent.
    """
    wikis = parse_catalogue(client.fetch_graph(CATALOGUE_GRAPH))
    other_wikis = [entry for entry in wikis if entry.name != name]
    wiki = assign_namespaces(name, base, other_wikis)
    old_wiki = next((entry for entry in wikis if entry.name == name), wiki)
    wiki = wiki._replace(file_namespace=old_wiki.file_namespace)
    graphs = _translate_graphs(graphs, base, wiki, other_wikis)
    old_buckets = client.fetch_graph(wiki.get_graph_iri("digests"))
    old_digests = _parse_digests(old_buckets)
    digests = _compute_digests(graphs)
    if not replace:
        translated = {translate_iri(s, old_wiki, wiki): digest for s, digest in old_digests.items()}
        _check_same_wiki(name, translated, digests)
    can_trust_digests = (
        len(old_buckets) == _DIGEST_BUCKET_COUNT
        and not client.fetch_graph(wiki.get_graph_iri("busy"))
        and not replace
    )
    changed = {
        s for s in old_digests.keys() | digests.keys() if old_digests.get(s) != digests.get(s)
    }
    triple_count = sum(map(len, graphs.values()))
    if can_trust_digests and not changed:
        return Publication(name, wiki.page_namespace, triple_count, 0)
    graphs["digests"] = _serialize_digests(wiki, digests)
    subjects = changed | {s for s, _, _ in set(graphs["digests"]) - set(old_buckets)}
    with _mark_busy(client, wiki):
        if old_wiki != wiki:
            _replace_catalogue(client, [*other_wikis, wiki])
        elif wiki not in wikis:
            client.add_triples(CATALOGUE_GRAPH, wiki.to_catalogue_triples())
        is_incremental = can_trust_digests and len(changed) < len(digests) / 2
        sent_count = _replace_subjects(client, wiki, graphs, subjects) if is_incremental else None
        if sent_count is None:
            for kind, triples in graphs.items():
                client.replace_graph(wiki.get_graph_iri(kind), triples)
            sent_count = triple_count
    return Publication(name, wiki.page_namespace, triple_count, sent_count)


def remove_wiki(client: SparqlClient, name: str) -> None:
    """Delete the graphs and the catalogue entry of the wiki `name`."""
    wikis = {wiki.name: wiki for wiki in parse_catalogue(client.fetch_graph(CATALOGUE_GRAPH))}
    if name not in wikis:
        raise UsageError(
            f"The server has no wiki `{name}`. It has {format_list([*wikis], 20) or 'no wiki'}."
        )
    wiki = wikis.pop(name)
    with _mark_busy(client, wiki):
        for kind in ("digests", *GRAPH_KINDS):
            client.replace_graph(wiki.get_graph_iri(kind), [])
        _replace_catalogue(client, wikis.values())


def _replace_catalogue(client: SparqlClient, wikis: Iterable[PublishedWiki]) -> None:
    triples = [triple for wiki in wikis for triple in wiki.to_catalogue_triples()]
    client.replace_graph(CATALOGUE_GRAPH, triples)


@contextmanager
def _mark_busy(client: SparqlClient, wiki: PublishedWiki) -> Iterator[None]:
    """Mark `wiki` as being written. A failure leaves the marker, which invalidates the digests."""
    marker = (wiki.get_graph_iri("full"), expand_curie("kg:isBusy"), TRUE)
    client.replace_graph(wiki.get_graph_iri("busy"), [marker])
    yield
    client.replace_graph(wiki.get_graph_iri("busy"), [])


def _translate_graphs(
    graphs: Graphs, base: str, wiki: PublishedWiki, other_wikis: list[PublishedWiki]
) -> Graphs:
    """Move `graphs` to the namespaces of `wiki`, and add the links to pages of `other_wikis`."""
    other_namespaces = tuple(other.page_namespace for other in other_wikis)
    cross_links = [(s, p, o) for s, p, o in graphs["outward"] if o.startswith(other_namespaces, 1)]
    graphs = {kind: graphs[kind] for kind in GRAPH_KINDS} | {"links": graphs["links"] + cross_links}
    cross_link_nodes = {s for s, _, o in graphs["locations"] if o.startswith(other_namespaces, 1)}
    graphs["locations"] = [
        (s, p, MENTIONS if o == CITES and s in cross_link_nodes else o)
        for s, p, o in graphs["locations"]
    ]
    local_wiki = describe_local_wiki(base)
    if wiki.namespaces == local_wiki.namespaces:
        return graphs
    translate = cache(partial(translate_iri, source=local_wiki, target=wiki))
    return {
        kind: [(translate(s), p, translate(o)) for s, p, o in triples]
        for kind, triples in graphs.items()
    }


def _compute_digests(graphs: Graphs) -> dict[str, str]:
    """Return a digest of the triples of each subject in `graphs`."""
    lines_by_subject = defaultdict(list)
    for kind, triples in graphs.items():
        for s, p, o in triples:
            lines_by_subject[_ONTOLOGY if kind == _ONTOLOGY else s].append(f"{kind} {p} {o}")
    content_pages = {s for s, p, _ in graphs["full"] if p == PATH}
    content_pages -= {s for s, p, _ in graphs["full"] if p == _IS_NAVIGATION}
    digests = {}
    for subject, lines in lines_by_subject.items():
        digest = hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()[:16]
        digests[subject] = _CONTENT_PAGE_PREFIX + digest if subject in content_pages else digest
    return digests


def _serialize_digests(wiki: PublishedWiki, digests: Mapping[str, str]) -> list[Triple]:
    """Distribute `digests` over hash buckets, and return one triple for each bucket."""
    buckets: list[list[str]] = [[] for _ in range(_DIGEST_BUCKET_COUNT)]
    for subject, digest in sorted(digests.items()):
        buckets[zlib.crc32(subject.encode()) % _DIGEST_BUCKET_COUNT].append(f"{subject} {digest}")
    return [
        (wiki.get_graph_iri(f"part{index}"), _DIGESTS, make_text_literal("\n".join(lines)))
        for index, lines in enumerate(buckets)
    ]


def _parse_digests(buckets: list[Triple]) -> dict[str, str]:
    return dict(line.split() for _, _, o in buckets for line in get_lexical_form(o).splitlines())


def _check_same_wiki(
    name: str, old_digests: Mapping[str, str], new_digests: Mapping[str, str]
) -> None:
    """Raise EditError unless `new_digests` has half of the content pages in `old_digests`.

    Many wikis are named `notes` or `docs`, and one must not overwrite another.
    """
    pages = [s for s, digest in old_digests.items() if digest.startswith(_CONTENT_PAGE_PREFIX)]
    shared_count = sum(new_digests.get(page, "").startswith(_CONTENT_PAGE_PREFIX) for page in pages)
    if shared_count < len(pages) / 2:
        raise EditError(
            f"The server's `{name}` has {pluralize(len(pages), 'content page')}, and this wiki has "
            f"{shared_count:,} of them. If it is another wiki, use --name. If not, use --replace."
        )


def _replace_subjects(
    client: SparqlClient, wiki: PublishedWiki, graphs: Graphs, subjects: set[str]
) -> int | None:
    """Replace the server's triples about `subjects` with those in `graphs`.

    Return the number of triples sent, or None if the server does not accept updates.
    """
    kinds = [kind for kind in graphs if kind != _ONTOLOGY]
    iris = sorted(subjects - {_ONTOLOGY})
    for start in range(0, len(iris), _MAX_SUBJECTS_PER_DELETE):
        batch = iris[start : start + _MAX_SUBJECTS_PER_DELETE]
        if not client.send_update(_build_delete_update(map(wiki.get_graph_iri, kinds), batch)):
            return None
    sent_count = 0
    for kind in kinds:
        triples = [triple for triple in graphs[kind] if triple[0] in subjects]
        client.add_triples(wiki.get_graph_iri(kind), triples)
        if kind != "digests":
            sent_count += len(triples)
    if _ONTOLOGY in subjects:
        client.replace_graph(wiki.get_graph_iri(_ONTOLOGY), graphs[_ONTOLOGY])
        sent_count += len(graphs[_ONTOLOGY])
    return sent_count


def _build_delete_update(graphs: Iterable[str], subjects: list[str]) -> str:
    """Build an update that deletes every triple about `subjects` from `graphs`."""
    # Matching on the subject alone is robust to servers that normalize numbers and dates.
    return ";\n".join(
        f"DELETE {{ GRAPH {graph} {{ ?s ?p ?o }} }} "
        f"WHERE {{ VALUES ?s {{ {' '.join(subjects)} }} GRAPH {graph} {{ ?s ?p ?o }} }}"
        for graph in graphs
    )
