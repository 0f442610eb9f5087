import os
import shutil

import pytest
import sparql_servers
from helpers import PROJECT, TODAY, TemporaryWiki, make_idea, make_page

import kg
from kg.remote.client import SparqlClient

ALL_TRIPLES_QUERY = "SELECT ?s ?p ?o { ?s ?p ?o }"


@pytest.fixture
def url(tmp_path, monkeypatch):
    """The URL of an Oxigraph server, or of Virtuoso if KG_VIRTUOSO is the path of `virtuoso-t`."""
    virtuoso_path = os.environ.get("KG_VIRTUOSO")
    for name, value in {"KG_SPARQL_USER": "dba", "KG_SPARQL_PASSWORD": "dba"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with (
        sparql_servers.run_virtuoso(virtuoso_path, tmp_path)
        if virtuoso_path
        else sparql_servers.run_oxigraph(tmp_path) as server_url
    ):
        yield server_url


@pytest.fixture
def example(notes):
    shutil.copytree(PROJECT / "wiki", notes.root, dirs_exist_ok=True)
    return notes


def assert_same_rows(notes, url, query=ALL_TRIPLES_QUERY):
    """Assert that `query` has the same rows locally and at `url`, and return the row count."""
    local_rows = sorted(map(str, notes.wiki.query(query)))
    remote_rows = sorted(map(str, notes.wiki.at(url).query(query)))
    assert remote_rows == local_rows
    return len(local_rows)


def test_endpoint_matches_local_rows_for_every_library_query(example, url):
    wiki = example.wiki
    wiki.publish(url)
    text_arguments = {
        "concept": "compaction",
        "area": "storage",
        "tag": "compaction",
        "text": "tree",
    }
    mismatched_queries = []
    nonempty_queries = set()
    for query in wiki.queries():
        required = [parameter.name for parameter in query.parameters if parameter.default is None]
        for page in ["Event-Workload", "LSM-Tree", "Memtable"][: 3 if "page" in required else 1]:
            values = [text_arguments.get(name, page) for name in required]
            local_rows = wiki.query(query.name, *values).rows
            if local_rows:
                nonempty_queries.add(query.name)
            if wiki.at(url).query(query.name, *values).rows != local_rows:
                mismatched_queries.append(query.name)
    assert mismatched_queries == []
    assert len(nonempty_queries) > 25


def test_endpoint_dream_matches_local_insights(example, url):
    def summarize_insights(insights):
        return sorted(
            (insight.kind, insight.summary, insight.pages, insight.score) for insight in insights
        )

    example.wiki.publish(url)
    for everything in (False, True):
        expected = summarize_insights(
            insight
            for insight in example.wiki.dream(everything=everything).insights
            if insight.kind not in ("duplicate", "missing-link", "skill-match")
        )
        remote_insights = example.wiki.at(url).dream(everything=everything).insights
        assert summarize_insights(remote_insights) == expected != []


def test_endpoint_paginates_past_the_server_row_limit(example, url, monkeypatch):
    def send_query_with_row_limit(self, text, *args):
        response = send_query(self, text, *args)
        results = response.json()
        del results["results"]["bindings"][sparql_servers.ROW_LIMIT :]
        return type(response)(200, json=results)

    send_query = SparqlClient.send_query
    monkeypatch.setattr(SparqlClient, "send_query", send_query_with_row_limit)
    example.wiki.publish(url)
    assert assert_same_rows(example, url) > 3 * sparql_servers.ROW_LIMIT
    ordered = "SELECT ?s ?o { ?s ?p ?o FILTER (isIRI(?o)) } ORDER BY DESC(STR(?o)) STR(?s)"
    assert example.wiki.at(url).query(ordered).rows == example.wiki.query(ordered).rows


def test_publish_sends_only_changes_with_any_cache(example, url, monkeypatch):
    first = example.wiki.publish(url)
    assert (first.sent, example.wiki.publish(url).sent) == (first.triples, 0)
    (example.root / "Skip-List.md").unlink()
    example.write(
        {"新 page.md": make_page("requires: Memtable", 'title: a "b" \\ }', "share: 0.80")}
    )
    monkeypatch.setenv("KG_CACHE_DIR", str(example.root.parent / "another"))
    assert 0 < example.wiki.publish(url).sent < first.sent / 10
    assert_same_rows(example, url)
    assert_same_rows(example, url, "SELECT ?s ?p ?o { GRAPH kg:basis { ?s ?p ?o } }")


def test_publish_sends_full_graphs_if_updates_are_unsupported(example, url, monkeypatch):
    example.wiki.publish(url)
    monkeypatch.setenv("KG_SPARQL_UPDATE_URL", f"{url.removesuffix('/sparql-auth')}/none")
    publication = example.write(Memtable="Shorter.").wiki.publish(url)
    assert publication.sent == publication.triples == example.wiki.publish(url, replace=True).sent
    assert_same_rows(example, url)


def test_publish_interruption_blocks_queries_until_the_next_publish(example, url, monkeypatch):
    def raise_remote_error(*_):
        raise kg.RemoteError

    example.wiki.publish(url)
    original_text = example.read("Memtable.md")
    with monkeypatch.context() as patch, pytest.raises(kg.RemoteError):
        patch.setattr(
            SparqlClient, "add_triples", lambda _, graph, triples: triples and raise_remote_error()
        )
        example.write(Memtable="Shorter.").wiki.publish(url)
    with pytest.raises(kg.RemoteError, match="`lsm` is being published"):
        example.wiki.at(url).query("notes-by-type")
    example.write(Memtable=original_text).wiki.publish(url)
    assert_same_rows(example, url)


def test_endpoint_distinguishes_same_named_pages_of_two_wikis(notes, url):
    other = TemporaryWiki(notes.root.parent / "team")
    for temporary_wiki in (notes, other):
        temporary_wiki.write(
            A=make_idea(1, "blocked_by: rain", "requires: B"), B=temporary_wiki.root.name
        )
        temporary_wiki.wiki.publish(url)
    endpoint = notes.wiki.at(url)
    assert endpoint.query("notes-by-type").rows[0] == {"type": "idea", "count": 2}
    assert [row["note"] for name in ("b", "team:B") for row in endpoint.query("impact", name)] == [
        "A.md",
        "team:A.md",
    ]
    assert other.wiki.at(url).query("ASK { page:A wiki:requires page:B }")
    result = notes.run("dream", "--endpoint", url, "--today", TODAY)
    assert "rain holds up A and team:A" in result.stdout


def test_publish_refuses_to_overwrite_another_wiki_with_the_same_name(notes, url):
    notes.write(A="a").wiki.publish(url)
    other = TemporaryWiki(notes.root.parent / "team").write(B="b")
    result = other.run("publish", url, "--name", "notes", "--wiki", other.root)
    assert (result.exit_code, "--replace" in result.stderr) == (1, True)
    assert_same_rows(notes, url)


def test_publish_sends_the_password_only_on_challenge_and_never_prints_it(
    notes, model, monkeypatch
):
    monkeypatch.setenv("KG_SPARQL_USER", "ada")
    monkeypatch.setenv("KG_SPARQL_PASSWORD", "secret")
    model.replies += [401, 401]
    result = notes.write(A="a").run("publish", model.url)
    assert [request.key for request in model.requests] == [None, "Basic YWRhOnNlY3JldA=="]
    assert (result.exit_code, "KG_SPARQL_USER" in result.stderr) == (2, True)
    assert "YWRh" not in result.stderr
    assert "secret" not in notes.run("publish", "http://ada:secret@127.0.0.1/").stderr


def test_endpoint_follows_edges_between_wikis_with_different_bases(notes, url):
    other = TemporaryWiki(notes.root.parent / "team").write(Base=make_idea(0, "status: done"))
    other.wiki.publish(url)
    other.write({"kg.toml": 'base = "https://a.example/"\nname = "team"'}).wiki.publish(url)
    notes.write(**{name: make_idea(name, "blocked_by: https://a.example/Base") for name in "AB"})
    notes.wiki.publish(url)
    endpoint = notes.wiki.at(url)
    backlinks = endpoint.query("backlinks", "team:Base")
    assert [(row["note"], row["origin"]) for row in backlinks] == [
        ("A.md", "frontmatter"),
        ("B.md", "frontmatter"),
    ]
    assert [insight.kind for insight in endpoint.dream().insights] == ["cleared-blocker"] * 2
    assert notes.run("publish", url, "--remove", "--name", "team").exit_code == 0
    assert endpoint.query("notes-by-type").rows == [{"type": "idea", "count": 2}]


def test_publish_reports_an_unreadable_page(notes, url):
    result = notes.write(A="a", B=b"\xff").run("publish", url)
    assert (result.exit_code, "B.md:1:1" in result.stderr) == (1, True)


def test_endpoint_normalizes_page_names_like_local_lookup(notes, url):
    notes.write({"d/1-12.md": "", "Straße.md": "", "Cafe\u0301.md": ""}).wiki.publish(url)
    query = "#+ param: page page\nSELECT ?path { ?page kg:path ?path }"
    for name in ("1_12", "D/1 12", "STRASSE", "caf\u00e9"):
        assert notes.wiki.at(url).query(query, name).rows == notes.wiki.query(query, name).rows
    for name in ("11-2", "112"):
        with pytest.raises(kg.UsageError, match="no page"):
            notes.wiki.at(url).query(query, name)
