import base64
import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
import rdflib
from explorer_server import run_explorer
from helpers import BASE, TemporaryWiki, make_page
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import JSON, POST, POSTDIRECTLY, SPARQLWrapper

from kg.utils.files import write_atomically

TITLE_QUERY = "SELECT ?t { page:A dcterms:title ?t }"
SLOW_QUERY = "SELECT (COUNT(*) AS ?n) { GRAPH ?g { ?a ?b ?c . ?d ?e ?f . ?h ?i ?j . ?k ?l ?m } }"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    notes = TemporaryWiki(tmp_path_factory.mktemp("site") / "notes")
    links = "![](a.png) [k](.env) [o](../out.txt) [l](link.txt) [h](h.html)"
    notes.write(A=make_page("title: Añ", "requires: B", "updated: 2026-12-01", body=links), B="b")
    notes.write(dict.fromkeys(["a.png", "h.html", "unlinked.txt", ".env", "../out.txt"], "data"))
    notes.write({".secret.md": "data"})
    (notes.root / "link.txt").symlink_to("../out.txt")
    with run_explorer(notes.root, "--timeout", "4") as notes.url:
        yield notes


def send_request(url, path, body=None, method=None, **headers):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method or ("POST" if body else "GET"), path, body, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def build_query_url(query, **parameters):
    return "/sparql?" + urlencode({"query": query} | parameters)


def select_values(url, query):
    bindings = json.loads(send_request(url, build_query_url(query)).text)["results"]["bindings"]
    return [cell["value"] for row in bindings for cell in row.values()]


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_sparql_works_with_rdflib_store(site, method):
    graph = rdflib.Graph(SPARQLStore(f"{site.url}/sparql", method=method))
    assert str(graph.value(rdflib.URIRef(f"{BASE}A"), rdflib.DCTERMS.title)) == "Añ"
    assert graph.query("ASK { page:B wiki:requiredBy page:A }").askAnswer is True


def test_sparql_works_with_sparqlwrapper(site):
    client = SPARQLWrapper(f"{site.url}/sparql", returnFormat=JSON)
    client.setQuery(TITLE_QUERY)
    client.setMethod(POST)
    client.setRequestMethod(POSTDIRECTLY)
    assert client.queryAndConvert()["results"]["bindings"][0]["t"]["value"] == "Añ"
    client = SPARQLWrapper(f"{site.url}/sparql")
    client.setQuery("CONSTRUCT WHERE { ?a wiki:requires ?b }")
    assert len(client.queryAndConvert()) == 1


@pytest.mark.parametrize(
    ("query", "accept", "expected_type", "expected_text"),
    [
        (TITLE_QUERY, "*/*", "application/sparql-results+json", '"Añ"'),
        (
            TITLE_QUERY,
            "text/html, application/xml;q=0.9, */*;q=0.8",
            "application/xml",
            "<literal>Añ",
        ),
        (TITLE_QUERY, "text/*, text/csv;q=0", "text/tab-separated-values", '?t\n"Añ"'),
        ("DESCRIBE page:B", "", "text/turtle", "page:B"),
        ("DESCRIBE page:B", "application/ld+json", "application/ld+json", '"@id"'),
    ],
)
def test_sparql_negotiates_content_type(site, query, accept, expected_type, expected_text):
    response = send_request(site.url, build_query_url(query), accept=accept)
    assert response.headers.get_content_type() == expected_type
    assert expected_text in response.text


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        ("/sparql", {}, 400),
        (build_query_url("SELEKT {"), {}, 400),
        (build_query_url("/etc/some.rq"), {}, 400),
        (build_query_url(TITLE_QUERY) + "&query=ASK%7B%7D", {}, 400),
        ("/sparql?query=%ff", {}, 400),
        (build_query_url("DROP ALL"), {}, 400),
        (build_query_url(TITLE_QUERY, **{"default-graph-uri": "no iri"}), {}, 400),
        (build_query_url(TITLE_QUERY), {"accept": "text/turtle"}, 406),
        (build_query_url(TITLE_QUERY), {"method": "PUT"}, 405),
        ("/sparql", {"body": TITLE_QUERY, "content_type": "text/plain"}, 415),
        ("/sparql", {"body": "DROP ALL", "content_type": "application/sparql-update"}, 403),
        (build_query_url(TITLE_QUERY), {"host": "evil.example"}, 403),
        (build_query_url(TITLE_QUERY), {"origin": "http://evil.example"}, 403),
        (build_query_url(TITLE_QUERY), {"sec_fetch_site": "cross-site"}, 403),
        ("/file/a.png", {}, 200),
        *((f"/file/{name}", {}, 404) for name in ("unlinked.txt", ".env", "link.txt")),
        *((f"/file/{name}", {}, 404) for name in ("../out.txt", "%2e%2e/out.txt", "%00")),
        ("/static/../app.py", {}, 404),
    ],
)
def test_serve_returns_status_code_and_security_policy(site, path, options, status):
    response = send_request(site.url, path, **options)
    assert response.status == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_serve_hides_dot_files_and_sends_html_attachments_as_text(site):
    assert "not a page" in send_request(site.url, "/api/page?name=.secret.md").text
    assert send_request(site.url, "/file/h.html").headers.get_content_type() == "text/plain"


def test_sparql_rejects_service_without_sending_a_request(site, model):
    response = send_request(
        site.url, build_query_url(f"ASK {{ SERVICE <{model.url}> {{ ?a ?b ?c }} }}")
    )
    assert (response.status, model.requests) == (400, [])


def test_sparql_applies_default_graph_uri(site):
    query = build_query_url(
        "SELECT ?d { page:A ?p ?d }", **{"default-graph-uri": "urn:wiki-kg:vocab:dates"}
    )
    assert send_request(site.url, query, accept="text/csv").text.split() == [
        "d",
        *["2026-12-01"] * 2,
    ]


def test_sparql_times_out_slow_query_without_blocking_queries_or_edits(site):
    assert select_values(site.url, TITLE_QUERY) == ["Añ"]
    with ThreadPoolExecutor() as pool:
        slow_request = pool.submit(send_request, site.url, build_query_url(SLOW_QUERY))
        edit_count = 0
        while not slow_request.done():
            site.write(New=make_page(f"title: T{edit_count}"))
            assert select_values(site.url, "SELECT ?t { page:New dcterms:title ?t }") == [
                f"T{edit_count}"
            ]
            edit_count += 1
    assert slow_request.result().status == 503
    assert edit_count > 2


def test_sparql_survives_engine_crash(site):
    nested_query = "ASK { FILTER (" + "(" * 100_000 + "1" + ")" * 100_000 + ") }"
    assert (
        send_request(
            site.url, "/sparql", nested_query, content_type="application/sparql-query"
        ).status
        == 503
    )
    assert select_values(site.url, TITLE_QUERY) == ["Añ"]


def test_sparql_returns_consistent_results_during_edits(site):
    def write_pair(version):
        write_atomically(
            site.root / "Pair.md", [make_page(f"left: {version}", f"right: {version}")]
        )

    def read_pair(_):
        return select_values(site.url, "SELECT ?l ?r { page:Pair field:left ?l ; field:right ?r }")

    def edit_until_stopped():
        for version in range(10**6):
            if stop_event.wait(0.03):
                return
            write_pair(version)

    write_pair(0)
    stop_event = threading.Event()
    with ThreadPoolExecutor(5) as pool:
        pool.submit(edit_until_stopped)
        try:
            results = list(pool.map(read_pair, range(30)))
        finally:
            stop_event.set()
    assert all(len(result) == 2 and result[0] == result[1] for result in results)
    assert len({result[0] for result in results}) > 1


def test_serve_requires_token(notes):
    result = notes.run("serve", "--host", "0.0.0.0")
    assert result.exit_code == 2
    assert "KG_TOKEN" in result.stderr
    basic_credentials = base64.b64encode(b"me:sixteen-letters!").decode()
    with run_explorer(notes.root, KG_TOKEN="sixteen-letters!") as url:
        authorizations = [
            "",
            "Bearer wrong",
            "Basic !",
            "Bearer sixteen-letters!",
            f"Basic {basic_credentials}",
        ]
        statuses = [
            send_request(url, "/", authorization=value, host="wiki.lan").status
            for value in authorizations
        ]
    assert statuses == [401, 401, 401, 200, 200]


def test_sparql_reads_locations_as_the_default_graph(site):
    query = build_query_url(
        "ASK { ?link kg:line ?line }", **{"default-graph-uri": "urn:wiki-kg:vocab:locations"}
    )
    assert send_request(site.url, query, accept="text/csv").text.split() == ["true"]
