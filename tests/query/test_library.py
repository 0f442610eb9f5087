import datetime
from typing import NamedTuple

import pytest
from helpers import BASE, PROJECT, TemporaryWiki, make_page

import kg
from kg.query.parameters import bind_parameters
from kg.rdf import terms

PAGES = {
    "index.md": "[[Ops]] [[Map]] [[Far]] [[Base]] [[Mid]] [[Top]] [[Paper]] [[Code]] [[Lone]]",
    "Ops.md": make_page("type: area", "up: '[[Ops]]'"),
    "Map.md": make_page("type: moc", "up: Ops", "area: Ops"),
    "Far.md": make_page("type: moc"),
    "Base.md": make_page(
        *("type: concept", "title: The base", "up: Map", "tags: [Core/deep]", "source: Paper"),
        *("implementation: Code", "updated: 2026-01-01", "criticizedBy: Top", "confidence: High"),
    ),
    "Mid.md": make_page(
        *("type: concept", "up: Map", "extends: Base", "requires: Base", "tags: [core, x]"),
        *("updated: 2026-03-01", "confidence: low", "source: A talk"),
        body="[[Base]] [[Quota Model]] [[Mid]]",
    ),
    "Top.md": make_page(
        "type: project", "up: Far", "requires: Mid", body="[[quota-model]] [[Rare]]"
    ),
    "Paper.md": make_page(
        "type: source-summary", "up: Far", "concept: Base", "updated: 2026-04-01", "supports: Base"
    ),
    "Code.md": make_page("type: implementation-note", "tags: x", body="<https://example.org>"),
    "Lone.md": "[[Lone]]",
}


class QueryCase(NamedTuple):
    argument: str
    columns: str  # The columns to compare, separated by spaces.
    expected_rows: list[str]


CASES = {
    "ancestors-of": QueryCase("Base", "ancestor ancestorTitle", ["Map.md Map", "Ops.md Ops"]),
    "children-of": QueryCase(
        "Map", "note type title", ["Mid.md concept Mid", "Base.md concept The base"]
    ),
    "extension-chains": QueryCase(
        "",
        "note noteTitle extends extendsTitle",
        ["Mid.md Mid Base.md The base"],
    ),
    "graph-stats": QueryCase(
        "",
        "typedNotes pages links typedLinks missingPages tags",
        ["10 10 30 15 3 3"],
    ),
    "hub-notes": QueryCase(
        "",
        "title inbound",
        ["Far 2", "Map 2", "The base 2", "Code 1", "Mid 1", "Ops 1", "Paper 1", "Top 1"],
    ),
    "note-neighborhood": QueryCase(
        "Mid",
        "neighbor neighborTitle neighborType path hopCount",
        [
            "Base.md The base concept extends 1",
            "Map.md Map moc up 1",
            "Top.md Top project inverse-requires 1",
            "Code.md Code implementation-note shared-tag 2",
        ],
    ),
    "notes-by-tag": QueryCase(
        "#core",
        "note title type",
        ["Mid.md Mid concept", "Base.md The base concept"],
    ),
    "notes-by-type": QueryCase(
        "",
        "type count",
        [
            "concept 2",
            "moc 2",
            "untyped 2",
            "area 1",
            "implementation-note 1",
            "project 1",
            "source-summary 1",
        ],
    ),
    "orphan-notes": QueryCase("", "note type title", ["Lone.md untyped Lone"]),
    "search-by-title": QueryCase(
        "PAP",
        "note title type pred targetTitle",
        [
            "Paper.md Paper source-summary wiki:concept The base",
            "Paper.md Paper source-summary wiki:supports The base",
            "Paper.md Paper source-summary wiki:up Far",
        ],
    ),
    "supports-criticizes": QueryCase(
        "",
        "source sourceTitle relation target targetTitle",
        [
            "Top.md Top wiki:criticizes Base.md The base",
            "Paper.md Paper wiki:supports Base.md The base",
        ],
    ),
    "cold-neighbors": QueryCase(
        "Mid",
        "neighbor neighborTitle neighborType inbound path",
        [
            "Base.md The base concept 2 sibling-under-moc",
            "Code.md Code implementation-note 1 shared-tag",
        ],
    ),
    "concept-chain": QueryCase(
        "",
        "paper paperTitle concept conceptTitle impl implTitle",
        ["Paper.md Paper Base.md The base Code.md Code"],
    ),
    "concept-neighborhood": QueryCase(
        "base",
        "note noteTitle noteType relation",
        [
            "Mid.md Mid concept extends",
            "Mid.md Mid concept mentions",
            "Paper.md Paper source-summary references",
            "Mid.md Mid concept requires",
            "Paper.md Paper source-summary supports",
        ],
    ),
    "cross-moc-bridges": QueryCase(
        "Mid",
        "bridge bridgeTitle bridgeType bridgeMOCTitle",
        ["Paper.md Paper source-summary Far", "Top.md Top project Far"],
    ),
    "literature-for-concept": QueryCase(
        "Base",
        "paper paperTitle relation",
        [
            "Paper.md Paper wiki:concept",
            "Top.md Top wiki:criticizes",
            "Paper.md Paper wiki:supports",
            "Paper.md Paper source-of",
        ],
    ),
    "notes-by-area": QueryCase(
        "op",
        "note type title",
        ["Mid.md concept Mid", "Base.md concept The base", "Map.md moc Map"],
    ),
    "projects-missing-area": QueryCase("", "note title", ["Top.md Top"]),
    "backlinks": QueryCase("Mid", "note edge", ["Top.md wiki:requires", "index.md wiki:mentions"]),
    "impact": QueryCase("Paper", "note direct", ["Base.md True", "Mid.md False", "Top.md False"]),
    "prerequisites": QueryCase(
        "Top", "note direct", ["Mid.md True", "Paper.md False", "Base.md False"]
    ),
    "evidence-for": QueryCase(
        "Base",
        "note relation",
        ["Paper.md supports", "Paper.md source", "Top.md criticizes"],
    ),
    "wanted-pages": QueryCase(
        "", "wanted count example", ["Quota-Model 2 Mid.md", "Rare 1 Top.md"]
    ),
    "unsourced": QueryCase("", "note", ["Lone.md"]),
    "source-usage": QueryCase("", "source count", ["A talk 1", "Paper.md 1"]),
    "dead-ends": QueryCase("", "note", ["Ops.md", "Code.md", "Far.md", "Lone.md"]),
    "recent": QueryCase(
        "2026-01-01",
        "note changed",
        ["Paper.md 2026-04-01", "Mid.md 2026-03-01", "Base.md 2026-01-01"],
    ),
    "stale-pages": QueryCase(
        "2026-07-01", "note reviewed staleSince", ["Base.md 2026-01-01 2026-07-01"]
    ),
    "outdated-pages": QueryCase(
        "",
        "note cause chain",
        [
            "Base.md Paper.md Base -source-> Paper",
            "Mid.md Paper.md Mid -requires-> Base -source-> Paper",
        ],
    ),
    "confidence": QueryCase(
        "2026-07-01",
        "note stated confidence",
        ["Mid.md low stale", "Base.md high low"],
    ),
    "fields": QueryCase("", "field count", ["field:confidence 2"]),
    "links-by-kind": QueryCase(
        "",
        "edge count",
        [
            "wiki:mentions 15",
            "wiki:up 6",
            "wiki:requires 2",
            *(
                f"wiki:{edge} 1"
                for edge in (
                    "area",
                    "concept",
                    "criticizedBy",
                    "extends",
                    "implementation",
                    "source",
                    "supports",
                )
            ),
        ],
    ),
}
QUERY_NAMES = sorted(file.stem for file in (PROJECT / "queries").glob("*.rq"))


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    root = TemporaryWiki(tmp_path_factory.mktemp("library") / "notes").write(PAGES).root
    return kg.Wiki(root, today=datetime.date(2027, 1, 1))


@pytest.mark.parametrize("name", QUERY_NAMES)
def test_query_returns_expected_rows(wiki, name):
    case = CASES[name]
    rows = wiki.query(name, *case.argument.split())
    actual_rows = [" ".join(str(row[column]) for column in case.columns.split()) for row in rows]
    assert actual_rows == case.expected_rows


@pytest.mark.parametrize("name", QUERY_NAMES)
def test_query_matches_rdflib_on_the_export(wiki, name):
    [query] = [query for query in wiki.queries() if query.name == name]
    value = CASES[name].argument
    term_by_kind = {
        "page": f"<{BASE}{value}>",
        "text": terms.make_text_literal(value),
        "date": terms.make_typed_literal(value),
        "integer": terms.make_typed_literal(value),
    }
    bindings = {parameter.name: term_by_kind[parameter.kind] for parameter in query.parameters}
    text = bind_parameters(query.source.text, bindings)
    rdflib_result = wiki.to_rdflib().query(text)
    kg_result = wiki.query(name, *value.split())
    assert [str(variable) for variable in rdflib_result.vars] == kg_result.columns
    assert [[None if node is None else str(node) for node in row] for row in rdflib_result] == [
        [node and node.value for node in row] for row in kg_result.terms
    ]


def test_neighbor_and_hub_queries_work_with_only_mentions(notes):
    notes.write(A="[[C]]", B="[[C]]", C="[[D]]", D="", index="[[A]] [[B]] [[D]]")
    assert [(row["title"], row["inbound"]) for row in notes.wiki.query("hub-notes")] == [
        ("C", 2),
        ("D", 1),
    ]
    assert [row["neighbor"] for row in notes.wiki.query("note-neighborhood", "C")] == [
        "D.md",
        "A.md",
        "B.md",
    ]
    assert [row["neighbor"] for row in notes.wiki.query("cold-neighbors", "A")] == ["B.md", "C.md"]


def test_impact_uses_the_rests_on_setting(notes):
    notes.write(
        {"kg.toml": 'rests_on = ["extends"]'},
        A=make_page("extends: C"),
        B=make_page("requires: C"),
        C="",
    )
    assert [row["note"] for row in notes.wiki.query("impact", "C")] == ["A.md"]


@pytest.mark.parametrize("extract_relations", ["true", "false"])
def test_source_queries_count_citations_but_not_illustrations(notes, extract_relations):
    notes.write(
        {
            "kg.toml": f"extract_relations = {extract_relations}",
            "sources/Cited.md": "[[Uncited]]",
            "sources/Uncited.md": "",
            "raw/notes.txt": "",
            "raw/figure.png": "",
        },
        index="[[Uncited]]",
        CitesPage="As [[Cited]] says.",
        CitesFile="As [the notes](raw/notes.txt) say.",
        CitesText=make_page("source: A talk"),
        Illustrated="![](raw/figure.png) ![](https://example.org/badge)",
    )
    assert [row["note"] for row in notes.wiki.query("unsourced")] == ["Illustrated.md"]
    assert {row["source"]: row["count"] for row in notes.wiki.query("source-usage")} == {
        "sources/Cited.md": 1,
        "raw/notes.txt": 1,
        "A talk": 1,
        "sources/Uncited.md": 0,
    }


def test_literature_for_concept_lists_sources_but_not_their_readers(notes):
    notes.write(
        {"sources/Clay-Survey.md": "", "sources/Atlas.md": "On [[Clay]]."},
        Clay=make_page("source: A talk", body="See [[Clay-Survey]]."),
        Sand="See [[Clay-Survey]].",
    )
    rows = notes.wiki.query("literature-for-concept", "clay")
    assert [(row["paper"], row["relation"]) for row in rows] == [
        ("sources/Atlas.md", "wiki:mentions"),
        ("A talk", "source-of"),
        ("sources/Clay-Survey.md", "source-of"),
    ]


def test_only_a_page_is_a_hub(notes):
    text = make_page("source: [https://example.org/a, Hub]")
    notes.write({f"N{index}.md": text for index in range(10)}, Hub="")
    assert notes.wiki.query("SELECT ?page { ?page wiki:isHub true }").rows == [{"page": "Hub.md"}]


def test_empty_results_are_explained(notes):
    wiki = notes.write(A="").wiki
    assert [query.name for query in wiki.queries() if not query.empty_hint] == ["graph-stats"]
    for output_format in ("md", "html"):
        assert "The wiki has no source page" in wiki.report(output_format)
        assert "Every content page links to another" not in wiki.report(output_format)
    dream = wiki.dream(select=["tension"])
    assert list(dream.empty_hints) == ["tension"]
    assert "- tension: No page is both relied on and criticized." in dream.markdown()
