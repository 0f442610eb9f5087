"""An HTTP client for the SPARQL query, update and Graph Store protocols."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx2 as httpx
import pyoxigraph as ox

from kg.errors import RemoteError, UsageError
from kg.rdf.terms import Triple, serialize_n_triples, to_triples


class EndpointUrls(NamedTuple):
    """The URLs, or URL suffixes, of a server's three protocols."""

    store: str
    query: str
    update: str


_KNOWN_URL_SUFFIXES = (
    EndpointUrls("/store", "/query", "/update"),  # Oxigraph
    EndpointUrls("/sparql-graph-crud-auth", "/sparql-auth", "/sparql-auth"),  # Virtuoso
    EndpointUrls("/sparql-graph-crud", "/sparql", "/sparql"),
    EndpointUrls("/data", "/query", "/update"),  # Fuseki
    EndpointUrls("/rdf-graphs/service", "", "/statements"),  # RDF4J and GraphDB
)
_TIMEOUT_SECONDS = httpx.Timeout(600, connect=10)
_MAX_TRIPLES_PER_REQUEST = 20_000  # Virtuoso accepts at most 10 MB.
_MAX_ERROR_DETAIL_CHARACTERS = 300
_UPDATE_UNSUPPORTED_STATUSES = (400, 403, 404, 405, 415, 501)


class SparqlClient:
    """A connection to the server at `url`. Credentials come from environment variables."""

    def __init__(self, url: str) -> None:
        if "@" in url.partition("//")[2].partition("/")[0]:
            raise UsageError(
                "Put credentials in KG_SPARQL_USER and KG_SPARQL_PASSWORD, not the URL."
            )
        match = re.fullmatch(r"https?://(?:\[[\w:]+\]|[^\s/:?#]+)(?::(\d+))?(?:/[^\s?#]*)?", url)
        if not match or int(match[1] or 0) > 65535:
            raise UsageError(f"The server URL must be http(s)://HOST:PORT/PATH, not `{url}`.")
        self.urls = _derive_endpoint_urls(url.rstrip("/"))
        if update_url := os.environ.get("KG_SPARQL_UPDATE_URL"):
            self.urls = self.urls._replace(update=update_url)
        token = os.environ.get("KG_SPARQL_TOKEN", "").strip()
        if not (token.isascii() and token.isprintable()):
            raise UsageError("KG_SPARQL_TOKEN must contain only printable ASCII characters.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._client = httpx.Client(timeout=_TIMEOUT_SECONDS, headers=headers)
        self.close = self._client.close

    def fetch_graph(self, graph: str) -> list[Triple]:
        """Return the triples of `graph`. A graph that does not exist is empty."""
        response = self._send_graph_request("GET", graph, (404,), headers={"Accept": "text/turtle"})
        if response.is_error:
            return []
        try:
            return to_triples(ox.parse(response.content, ox.RdfFormat.TURTLE))
        except SyntaxError as error:
            raise RemoteError(
                f"{self.urls.store} is not a graph store: its response is not Turtle."
            ) from error

    def replace_graph(self, graph: str, triples: Sequence[Triple]) -> None:
        """Replace the contents of `graph` with `triples`, or delete it if there are none."""
        if triples:
            self._send_triples("PUT", graph, triples[:_MAX_TRIPLES_PER_REQUEST])
            self.add_triples(graph, triples[_MAX_TRIPLES_PER_REQUEST:])
        else:
            self._send_graph_request("DELETE", graph, (404,))

    def add_triples(self, graph: str, triples: Sequence[Triple]) -> None:
        """Add `triples` to `graph`, in batches."""
        for start in range(0, len(triples), _MAX_TRIPLES_PER_REQUEST):
            self._send_triples("POST", graph, triples[start : start + _MAX_TRIPLES_PER_REQUEST])

    def _send_triples(self, method: str, graph: str, triples: Sequence[Triple]) -> None:
        # N-Triples is a subset of Turtle, which the protocol requires every server to accept.
        headers = {"Content-Type": "text/turtle"}
        content = serialize_n_triples(triples).encode()
        self._send_graph_request(method, graph, headers=headers, content=content)

    def send_update(self, text: str) -> bool:
        """Send the SPARQL update `text`. Return False if the server does not accept updates."""
        return self._send_request(
            "POST", self.urls.update, _UPDATE_UNSUPPORTED_STATUSES, data={"update": text}
        ).is_success

    def send_query(
        self, text: str, accept: str, dataset: Mapping[str, list[str]] = {}
    ) -> httpx.Response:
        """Send the query `text` with the `dataset` parameters, for the media type `accept`."""
        url = self.urls.query
        form = {"query": text, **dataset}
        response = self._send_request("POST", url, data=form, headers={"Accept": accept})
        if response.status_code != 200 or "X-SQL-State" in response.headers:
            raise RemoteError(f"{url} returned a partial result: the query reached its timeout.")
        return response

    def _send_graph_request(
        self, method: str, graph: str, allowed_statuses: Sequence[int] = (), **options: Any
    ) -> httpx.Response:
        return self._send_request(
            method, self.urls.store, allowed_statuses, params={"graph": graph[1:-1]}, **options
        )

    def _send_request(
        self, method: str, url: str, allowed_statuses: Sequence[int] = (), **options: Any
    ) -> httpx.Response:
        """Send a request. Raise RemoteError unless its status is 2xx or in `allowed_statuses`."""
        try:
            response = self._client.request(method, url, **options)
            if response.status_code == 401 and self._enable_authentication(response):
                response = self._client.request(method, url, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise RemoteError(f"Cannot reach {url}: {error}") from error
        if response.is_success or response.status_code in allowed_statuses:
            return response
        detail = _explain_error_response(response)
        raise RemoteError(f"{url} responded to {method} with {response.status_code}. {detail}")

    def _enable_authentication(self, challenge: httpx.Response) -> bool:
        """Enable the scheme that `challenge` requests, and return whether to retry the request.

        Waiting for a challenge means that the password is sent only to servers that require it.
        """
        if self._client.auth or not (user := os.environ.get("KG_SPARQL_USER")):
            return False
        is_digest = "digest " in challenge.headers.get("WWW-Authenticate", "").lower()
        scheme = httpx.DigestAuth if is_digest else httpx.BasicAuth
        self._client.auth = scheme(user, os.environ.get("KG_SPARQL_PASSWORD", ""))
        return True


def _explain_error_response(response: httpx.Response) -> str:
    if response.status_code in (401, 403):
        return "Check KG_SPARQL_USER and KG_SPARQL_PASSWORD, or KG_SPARQL_TOKEN."
    if response.status_code == 404:
        return "Use the URL of the server's graph store, such as /store or /NAME/data."
    if response.is_redirect:  # Following it would send pages to a URL that the user did not choose.
        return f"It redirects to {response.headers.get('Location')}."
    text = re.sub(r"(?s)<head>.*</head>|</?\w+>", " ", response.text)
    return " ".join(text.split())[:_MAX_ERROR_DETAIL_CHARACTERS]


def _derive_endpoint_urls(url: str) -> EndpointUrls:
    """Derive all endpoints from `url`, which is that of the graph store or of queries."""
    if not urlsplit(url).path:
        return EndpointUrls(*(url + suffix for suffix in _KNOWN_URL_SUFFIXES[0]))
    for suffixes in _KNOWN_URL_SUFFIXES:
        for known_suffix in (suffixes.store, suffixes.query):
            if known_suffix and url.endswith(known_suffix):
                prefix = url.removesuffix(known_suffix)
                return EndpointUrls(*(prefix + suffix for suffix in suffixes))
    return EndpointUrls(url, url, url)
