"""Restrictions on the configuration, queries and shapes of a cloned, untrusted wiki."""

import json
from contextlib import suppress

import pytest
from helpers import TURTLE, commit_all, make_page, run_git

import kg
from kg.rdf.query_library import QueryLibrary

PATH_KEYS = [
    "wiki",
    "ontology",
    "shapes",
    "queries",
    "skills",
    "ideas.memory",
    "encoder",
    "reranker",
]
EMPTY_RESULTS = {"head": {"vars": []}, "results": {"bindings": []}}


@pytest.fixture
def server(model, monkeypatch):
    """A loopback server that records requests with any body."""
    monkeypatch.setattr("fake_server.json", type("Json", (), {"loads": bytes, "dumps": json.dumps}))
    model.replies += [EMPTY_RESULTS] * 5
    return model


@pytest.mark.parametrize("key", PATH_KEYS)
@pytest.mark.parametrize("value", ["../private", "~/private", "{home}/private", "link"])
def test_config_allows_external_paths_only_if_untracked(notes, monkeypatch, key, value):
    home = notes.root.parent
    monkeypatch.setenv("HOME", str(home))
    notes.write({"kg.toml": f'{key} = "{value.format(home=home)}"', "../private/A.md": ""})
    (notes.root / "link").symlink_to("../private")
    commit_all(notes.root)
    with pytest.raises(kg.ConfigError, match=f"kg.toml: `{key}` .* untracked kg.toml"):
        kg.Wiki()
    run_git(notes.root, "rm", "--cached", "kg.toml")
    assert kg.Wiki().config.file == notes.root / "kg.toml"


def test_wiki_option_overrides_an_external_wiki_key(notes):
    commit_all(notes.write({"kg.toml": 'wiki = "../private"\nqueries = "d/../q"'}).root)
    assert kg.Wiki(".").root == notes.root


@pytest.mark.parametrize("name", ["wiki", ".llm-wiki", "wiki/x.wiki"])
def test_wiki_rejects_a_tracked_external_symlink_as_default_root(notes, name):
    private = notes.write({"../private/A.md": ""}).root.parent / "private"
    (notes.root / name).parent.mkdir(exist_ok=True)
    (notes.root / name).symlink_to(private)
    run_git(notes.root, "init", "-q")
    assert kg.Wiki().root == private
    commit_all(notes.root)
    with pytest.raises(kg.ConfigError, match=r"tracked symlink .* --wiki"):
        kg.Wiki()


def test_query_rejects_a_tracked_external_symlink_as_query_file(notes):
    notes.write({"kg.toml": 'queries = "q"', "q/a.rq": "ASK {}", "../key": "secret"}, A="")
    (notes.root / "q/b.rq").symlink_to("../../key")
    commit_all(notes.root)
    with pytest.raises(kg.ConfigError, match="tracked symlink"):
        notes.wiki.query("b")


def test_query_allows_service_only_in_user_supplied_sparql(notes, server):
    text = f"#+ report: 1 Remote\nSELECT * {{ SERVICE SILENT <{server.url}> {{ ?s ?p ?o }} }}"
    files = dict.fromkeys(["q/remote.rq", "other.rq", "../own.rq"], text)
    commit_all(notes.write(files | {"kg.toml": 'queries = "q"', "wiki/A.md": ""}).root)
    for command in ("query remote", "query q/remote.rq", "query other.rq", "report"):
        result = notes.run(*command.split())
        assert (result.exit_code, "SERVICE is not allowed" in result.stderr) == (2, True)
    assert server.requests == []
    for argument in ("-", text, "../own.rq"):
        assert notes.run("query", argument, stdin=text).exit_code == 0
    assert len(server.requests) == 3


@pytest.mark.parametrize("engine", [None, "pyshacl"])
@pytest.mark.parametrize(
    "shape_prefix", ["sh:targetSubjectsOf kg:path ; sh:sparql [", "sh:target [ a sh:SPARQLTarget ;"]
)
@pytest.mark.parametrize(
    "clause",
    [
        "{ ?this ?p ?o . SERVICE <URL> { ?a ?b ?c } }",
        "{ ?this ?p ?o FILTER EXISTS {SERVICE<URL>{ ?a ?b ?c }} }",
        "FROM <URL> { ?this ?p ?o }",
        "FROM NAMED <URL> { GRAPH ?g { ?this ?p ?o } }",
    ],
)
def test_validate_sends_no_request_for_sparql_in_a_shape(
    notes, server, engine, shape_prefix, clause
):
    query = f"SELECT ?this {clause}".replace("URL", server.url)
    shape = f'<urn:x:s> a sh:NodeShape ; {shape_prefix} sh:select "{query}" ] .'
    notes.write({"kg.toml": 'shapes = "s.ttl"', "s.ttl": TURTLE + shape}, A="")
    with suppress(kg.ShapesError):
        notes.wiki.validate(engine=engine)
    assert server.requests == []


@pytest.mark.parametrize("engine", [None, "pyshacl"])
def test_validate_does_not_fetch_imports_or_remote_contexts(notes, server, engine):
    text = f"{TURTLE}<urn:x:s> a owl:Ontology, sh:NodeShape ; owl:imports <{server.url}> ;"
    notes.write({"s.ttl": f"{text} sh:targetNode <urn:x:n> ."}, A="")
    notes.write({"kg.toml": 'shapes = "s.ttl"\nontology = "s.ttl"'}).wiki.validate(engine=engine)
    notes.write({"s.jsonld": json.dumps({"@context": server.url, "@id": "urn:x:s"})})
    for key in ("shapes", "ontology"):
        with pytest.raises(kg.KgError, match="not valid JSON-LD"):
            notes.write({"kg.toml": f'{key} = "s.jsonld"'}).wiki.validate(engine=engine)
    assert server.requests == []


def test_query_library_overrides_only_files_of_the_same_kind(notes):
    select = "SELECT ?page { ?page kg:path ?path }"
    notes.write({"kg.toml": 'queries = "q"'}, A=make_page("updated: 2020-01-01"))
    notes.write({"q/stale.rq": select, "q/bridge.rq": select, "q/recent.rq": "ASK {}"})
    notes.write({"q/hub-notes.rq": f"#+ severity: warning\n#+ summary: Mine.\n{select}"})
    wiki = notes.wiki
    assert {"stale", "hub-notes"} <= {finding.rule for finding in wiki.lint()}
    assert "bridge" in [
        scan.name for scan in QueryLibrary(wiki.config.queries).load_queries("scan")
    ]
    queries = {query.name: query for query in wiki.queries()}
    assert queries["hub-notes"].summary != "Mine."
    assert wiki.query("hub-notes").columns == wiki.run(queries["hub-notes"]).columns != ["page"]
    assert (queries["recent"].source.text, wiki.query("bridge").columns) == ("ASK {}", ["page"])
