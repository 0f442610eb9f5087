"""All wikis on a server, queried as one graph.

Pages of the local wiki keep their local names. Pages of other wikis are named `NAME:path`.
"""

import datetime
from collections.abc import Iterable, Mapping
from urllib.parse import quote

import pyoxigraph as ox

from kg.errors import RemoteError, UsageError
from kg.graph.iris import IriFactory
from kg.pages.names import strip_extension
from kg.pages.resolver import Resolution
from kg.query.executor import ResultTable, check_syntax
from kg.query.parameters import to_parameter_terms
from kg.query.result import Result
from kg.rdf.query_library import Parameter, Query
from kg.rdf.terms import (
    expand_curie,
    get_display_name,
    get_lexical_form,
    get_prefixes,
    make_text_literal,
    make_url_term,
)
from kg.remote.catalogue import (
    CATALOGUE_GRAPH,
    GRAPH_KINDS,
    PublishedWiki,
    describe_local_wiki,
    parse_catalogue,
    translate_iri,
)
from kg.remote.client import SparqlClient
from kg.remote.pagination import fetch_all_rows
from kg.remote.rewrite import expand_graph_patterns, inline_parameters, rewrite_same_term_tests
from kg.utils.normalization import normalize_name
from kg.utils.text import format_list

# SPARQL cannot express `normalize_name`, so this selects a superset with every non-ASCII name.
_NAME_CANDIDATES_QUERY = """SELECT DISTINCT ?page ?path ?by ?label WHERE {
  ?page kg:path ?path ; ?by ?label .
  FILTER (?by IN (kg:path, dcterms:title, skos:altLabel, field:id) && isLiteral(?label))
  BIND (REPLACE(LCASE(STR(?label)), "[ _-]|[.](md|markdown|mdx)$", "") AS ?folded)
  FILTER (
    ?folded = NAME || (?by = kg:path && STRENDS(?folded, CONCAT("/", NAME)))
    || REGEX(STR(?label), "[^ -~]")
  )
}"""
_MAX_IRIS_IN_VALUES = 200  # For more IRIs, the paths of all pages are fetched.


class RemoteDataset:
    """The wikis that `client` serves, seen from the local wiki `name` with pages under `base`."""

    def __init__(self, client: SparqlClient, name: str, base: str) -> None:
        self._client = client
        self._local_wiki = describe_local_wiki(base)
        query = f"SELECT ?s ?p ?o WHERE {{ GRAPH {CATALOGUE_GRAPH} {{ ?s ?p ?o }} }}"
        rows = fetch_all_rows(client, query, {}).rows
        self._wikis = parse_catalogue((str(s), str(p), str(o)) for s, p, o in rows)
        if not self._wikis:
            raise RemoteError(f"{client.urls.query} has no wiki. Run `kg publish` first.")
        # The published copy of the local wiki: the one with its name, or the server's only wiki.
        self._own_wiki = next(
            (wiki for wiki in self._wikis if wiki.name == name or len(self._wikis) == 1), None
        )
        default_wiki = self._own_wiki or self._local_wiki
        self._prefixes = get_prefixes(default_wiki.page_namespace)
        self._prefixes["file"] = default_wiki.file_namespace
        self._check_no_wiki_is_busy()

    def _check_no_wiki_is_busy(self) -> None:
        pattern = " UNION ".join(
            f"{{ GRAPH {wiki.get_graph_iri('busy')} {{ ?s ?p ?o }} }}" for wiki in self._wikis
        )
        markers = fetch_all_rows(self._client, f"SELECT ?s ?p ?o WHERE {{ {pattern} }}", {}).rows
        if markers:
            subject = str(markers[0][0])
            names = [wiki.name for wiki in self._wikis if wiki.get_graph_iri("full") == subject]
            raise RemoteError(
                f"`{format_list(names)}` is being published, or publishing was interrupted. "
                "Retry the query, or publish the wiki again."
            )

    def _get_published_graphs(self, name: str) -> list[str]:
        """Return the server's graphs that correspond to the local graph `name`."""
        for kind in GRAPH_KINDS:
            if name in (f"kg:{kind}", expand_curie(f"kg:{kind}")):
                wikis = [self._own_wiki or self._wikis[0]] if kind == "ontology" else self._wikis
                return [wiki.get_graph_iri(kind) for wiki in wikis]
        return []

    def _fetch_table(self, query: str) -> ResultTable:
        body = expand_graph_patterns(rewrite_same_term_tests(query), self._get_published_graphs)
        prologue = "".join(f"PREFIX {name}: <{iri}>\n" for name, iri in self._prefixes.items())
        default_kind, *named_kinds = GRAPH_KINDS
        dataset = {
            "default-graph-uri": [wiki.get_graph_iri(default_kind)[1:-1] for wiki in self._wikis],
            "named-graph-uri": [
                wiki.get_graph_iri(kind)[1:-1] for wiki in self._wikis for kind in named_kinds
            ],
        }
        return fetch_all_rows(self._client, prologue + body, dataset)

    def select_rows(self, query: str) -> list[tuple[str, ...]]:
        """Run the SELECT `query`, and return its rows as N-Triples terms."""
        return [tuple(map(str, row)) for row in self._fetch_table(query).rows]

    def evaluate_query(
        self, query: Query, values: Mapping[Parameter, str], today: datetime.date
    ) -> ResultTable:
        """Run `query` with its parameters' `values`. Relative dates count from `today`."""
        check_syntax(query, self._local_wiki.page_namespace)
        bindings = to_parameter_terms(values, self, today)
        return self._fetch_table(inline_parameters(query.source.text, bindings))

    def to_result(self, table: ResultTable) -> Result:
        """Convert `table` to a result, with a path or a name for each IRI of a wiki."""
        iris = {str(cell) for row in table.rows for cell in row if type(cell) is ox.NamedNode}
        names = {iri: self.get_display_name(iri) for iri in iris if self._find_wiki(iri)}
        names |= self.get_paths(iris)
        paths = {iri[1:-1]: name for iri, name in names.items()}
        return Result(table.kind, table.columns, table.rows, paths, self._local_wiki.page_namespace)

    def _find_wiki(self, iri: str) -> PublishedWiki | None:
        return next((wiki for wiki in self._wikis if iri.startswith(wiki.namespaces, 1)), None)

    def _qualify_name(self, iri: str, name: str) -> str:
        """Prefix `name` with the name of the wiki of `iri`, unless that is the local wiki."""
        wiki = self._find_wiki(iri)
        return name if wiki is None or wiki == self._own_wiki else f"{wiki.name}:{name}"

    def get_display_name(self, iri: str) -> str:
        """Return the short name of the term `iri`."""
        local_wiki = self._local_wiki
        local_iri = translate_iri(iri, self._find_wiki(iri) or local_wiki, local_wiki)
        return self._qualify_name(iri, get_display_name(local_iri[1:-1], local_wiki.page_namespace))

    def get_paths(self, iris: Iterable[str]) -> dict[str, str]:
        """Return the path of each page among `iris`, by IRI."""
        wiki_iris = {iri for iri in iris if self._find_wiki(iri)}
        if not wiki_iris:
            return {}
        is_selective = len(wiki_iris) <= _MAX_IRIS_IN_VALUES
        values = f"VALUES ?page {{ {' '.join(wiki_iris)} }}" if is_selective else ""
        rows = self.select_rows(f"SELECT ?page ?path WHERE {{ {values} ?page kg:path ?path }}")
        return {
            iri: self._qualify_name(iri, get_lexical_form(path))
            for iri, path in rows
            if iri in wiki_iris
        }

    def find_iri(self, name: str, source: str = "") -> str:
        """Resolve `name`: a page's path, title, alias or id, or a linked file or missing page."""
        if self._find_wiki(f"<{name}>"):
            return make_url_term(name)
        wiki_name, _, page_name = name.partition(":")
        wikis = [wiki for wiki in self._wikis if wiki.name == wiki_name and page_name]
        name = (page_name if wikis else name).strip("[]/ ").encode(errors="replace").decode()
        matches = self._find_best_matches(name, wikis)
        if len(matches) > 1:
            candidates = format_list([self.get_display_name(iri) for iri in matches])
            raise UsageError(f"`{name}` is ambiguous: it could be {candidates}. Use one of them.")
        return matches[0] if matches else self._find_link_target(name, wikis or self._wikis)

    def _find_best_matches(self, name: str, wikis: list[PublishedWiki]) -> list[str]:
        """Return the best-ranked pages that match `name`, in `wikis` or, if empty, in any wiki."""
        key = normalize_name(strip_extension(name))
        query = _NAME_CANDIDATES_QUERY.replace("NAME", make_text_literal(key.replace("\0", "")))
        ranks: dict[str, tuple[int, ...]] = {}
        for page, path, predicate, label in self.select_rows(query):
            label_key = normalize_name(strip_extension(get_lexical_form(label)))
            is_path = predicate == expand_curie("kg:path")
            is_match = label_key == key or (is_path and label_key.endswith(f"/{key}"))
            wiki = self._find_wiki(page)
            if is_match and (not wikis or wiki in wikis):
                is_exact = strip_extension(get_lexical_form(path)) == strip_extension(name)
                rank = (wiki != self._own_wiki, not is_exact, not is_path, path.count("/"))
                ranks[page] = min(rank, ranks.get(page, rank))
        best_rank = min(ranks.values(), default=None)
        return sorted(page for page, rank in ranks.items() if rank == best_rank)

    def _find_link_target(self, name: str, wikis: list[PublishedWiki]) -> str:
        """Return the IRI of the file or missing page `name`, if a page links to it in `wikis`."""
        for wiki in sorted(wikis, key=lambda wiki: wiki != self._own_wiki):
            page_iri = IriFactory(wiki.page_namespace, []).get_iri(Resolution(name, "missing page"))
            for iri in (f"<{wiki.file_namespace}{quote(name)}>", page_iri):
                if self.select_rows(f"SELECT ?s WHERE {{ ?s ?p {iri} }} LIMIT 1"):
                    return iri
        raise UsageError(f"There is no page `{name}` on the server.")
