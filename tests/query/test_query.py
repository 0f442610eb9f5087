import csv
import datetime
import io
import json
from xml.etree import ElementTree

import pytest
import rdflib
from helpers import BASE, make_page
from markdown_it import MarkdownIt

import kg

SPECIAL_CHARACTERS = '=x" | <b>[[y]] *z* \\ `&amp; \x1b'


@pytest.fixture
def linked_notes(notes):
    title = f"title: {json.dumps(SPECIAL_CHARACTERS)}"
    return notes.write(
        A=make_page("requires: B", "n: 3", "on: 2026-01-02", title),
        B="[[C]]",
        C="",
        D="",
        index="[[A]] [[C]] [[D]]",
    )


def test_query_returns_typed_values(linked_notes):
    [row] = linked_notes.wiki.query(
        "SELECT * { ?a field:n ?n ; field:on ?on OPTIONAL { ?a wiki:up ?up } }"
    )
    assert row == {"a": "A.md", "n": 3, "on": datetime.date(2026, 1, 2), "up": None}


@pytest.mark.parametrize(
    "text",
    [
        "SELECT ?x { ?p wiki:requires ?x }",
        "SELECT ?x { { SELECT ?x { ?s wiki:requires ?x FILTER (?s = $p) } } }",
        "SELECT ?x { { ?s wiki:requires ?x FILTER (?s = ?p) } UNION { ?p wiki:up ?x } }",
        "SELECT ?x { VALUES ?e { wiki:requires } # }{\n ?p ?e ?x FILTER (STR(?x) != '{') }",
    ],
)
def test_query_binds_a_parameter_in_every_scope(linked_notes, text):
    linked_notes.write(E=make_page("requires: C"))
    assert linked_notes.wiki.query("#+ param: p page\n" + text, p="a").rows == [{"x": "B.md"}]


@pytest.mark.parametrize(
    "text",
    ["DESCRIBE ?p", "CONSTRUCT WHERE { ?p ?e ?o }", "CONSTRUCT { ?p ?e ?o } WHERE { ?p ?e ?o }"],
)
def test_query_binds_a_parameter_in_a_graph_query_and_prints_turtle(linked_notes, text):
    output = linked_notes.run("query", "-", "C", stdin="#+ param: p page\n" + text).stdout
    assert set(rdflib.Graph().parse(data=output).subjects()) == {rdflib.URIRef(BASE + "C")}


def test_query_applies_parameter_defaults_and_kinds(linked_notes):
    header = "#+ param: t text\n#+ param: n integer = 2\n#+ param: d date = today-1\n"
    linked_notes.write({"q.rq": header + "SELECT ?t ?n ?d {}"})
    output = linked_notes.run(
        "query", "q.rq", "a=b", "--today", "2027-01-01", "--format", "json"
    ).stdout
    assert json.loads(output) == [{"t": "a=b", "n": 2, "d": "2026-12-31"}]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["hub-note"], "Did you mean `hub-notes`"),
        (["impact"], "needs a value for `page`"),
        (["impact", "A", "B"], "no parameter left for `B`"),
        (["impact", "indx"], "Did you mean `index`"),
        (["recent", "soon"], "YYYY-MM-DD"),
        (["SELECT ?x {\n ?x ?y }"], "line 2"),
        (["SELECT * { ?a no:b ?c }"], "`no:` is not declared"),
        (["INSERT DATA { <urn:a> <urn:b> 1 }"], "only read"),
        (["#+ param: x colour\nASK {}"], "KIND is page"),
        (["missing.rq"], "missing.rq"),
        (["notes-by-type", "--format", "dot"], "needs edges"),
    ],
)
def test_query_explains_invalid_arguments(linked_notes, arguments, expected_message):
    result = linked_notes.run("query", *arguments)
    assert (result.exit_code, expected_message in result.stderr) == (2, True), result.stderr


def test_query_returns_a_boolean_for_ask(linked_notes):
    assert linked_notes.wiki.query("ASK { ?a wiki:requires ?b }")
    assert linked_notes.run("query", "ASK { ?a wiki:up ?b }").stdout == "false\n"


def test_format_escapes_a_title_in_every_format(linked_notes):
    result = linked_notes.wiki.query("SELECT ?t ?a { ?a field:n 3 ; dcterms:title ?t }")
    escaped_title = SPECIAL_CHARACTERS.replace("\x1b", "\\x1b")
    assert json.loads(result.format("json"))[0]["t"] == SPECIAL_CHARACTERS
    parsed_result = rdflib.query.Result.parse(
        io.StringIO(result.format("sparql-json")), format="json"
    )
    assert [tuple(map(str, row)) for row in parsed_result] == [(SPECIAL_CHARACTERS, BASE + "A")]
    assert list(csv.reader(io.StringIO(result.format("csv"))))[1][0] == "'" + escaped_title
    assert escaped_title in result.format("table")
    html = ElementTree.fromstring(MarkdownIt().enable("table").render(result.format("md")))
    assert html.find(".//td").text == escaped_title


def test_format_escapes_diagram_labels(linked_notes):
    edges = linked_notes.wiki.query("CONSTRUCT WHERE { ?a wiki:requires ?b ; dcterms:title ?t }")
    assert 'n0 -->|"requires"| n2' in edges.format("mermaid")
    assert 'n1["#61;x#34; #124; #60;b#62;' in edges.format("mermaid")
    assert 'n1 [label="=x\\" | <b>[[y]] *z* \\\\ `&amp;amp;' in edges.format("dot")


def test_path_avoids_the_index_and_shows_directions(linked_notes):
    assert linked_notes.run("path", "A", "C").stdout == "A -requires-> B -mentions-> C\n"
    assert linked_notes.run("path", "C", "A").stdout == "C <-mentions- B <-requires- A\n"
    assert linked_notes.run("path", "C", "A", "--directed").exit_code == 1
    assert linked_notes.run("path", "A", "D").exit_code == 1


def test_page_returns_metadata_links_and_backlinks(linked_notes):
    page = linked_notes.wiki.page("b")
    assert (page.path, page.title, page.type) == ("B.md", "B", "untyped")
    assert (page.links, page.backlinks) == (
        [("wiki:mentions", "C.md")],
        [("wiki:requires", "A.md")],
    )
    with pytest.raises(kg.KgError):
        linked_notes.wiki.page("nowhere")


def test_export_contains_the_same_dataset_in_every_format(linked_notes):
    def parse_export(output_format):
        dataset = rdflib.Dataset().parse(
            data=linked_notes.wiki.export(output_format), format=output_format
        )
        return {quad for quad in dataset.quads() if rdflib.BNode not in map(type, quad)}

    assert parse_export("nquads") == parse_export("trig")
    linked_notes.wiki.build(linked_notes.out)
    full = set(rdflib.Graph().parse(linked_notes.out / "graph-full.ttl"))
    assert set(linked_notes.wiki.to_rdflib().default_graph) == full
    graph = ElementTree.fromstring(linked_notes.wiki.export("graphml").encode())
    # The counts include the link in the title of A.
    assert len(graph.findall(".//{*}node")) == 6
    assert len(graph.findall(".//{*}edge")) == 6


def test_report_is_escaped_and_self_contained(linked_notes):
    linked_notes.run("report", "--out", "../r.html")
    html = linked_notes.read("../r.html")
    assert "<svg" in html
    assert "&lt;b&gt;" in html
    assert not any(word in html for word in ("<b>", "<script", "src=", "href="))
    linked_notes.run("report", "--out", "../r.md")
    assert "[A](notes/A.md)" in linked_notes.read("../r.md")


def test_cli_lists_explains_and_completes_a_user_query(linked_notes, monkeypatch):
    linked_notes.write(
        {"kg.toml": 'queries = ["q"]', "q/mine.rq": "#+ summary: Mine.\n#+ param: p page\nASK {}"}
    )
    assert "mine p=<page>" in linked_notes.run("queries").stdout
    assert "ASK {}" in linked_notes.run("explain", "mine").stdout
    assert "_KG_COMPLETE" in linked_notes.run("completion", "bash").stdout
    for command_line, expected in (("kg query mi", "mine"), ("kg query mine ind", "index")):
        monkeypatch.setenv("_CLI_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", command_line)
        monkeypatch.setenv("COMP_CWORD", str(command_line.count(" ")))
        assert linked_notes.run().stdout == f"plain,{expected}\n"
