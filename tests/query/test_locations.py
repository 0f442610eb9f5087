import pytest
from helpers import TODAY, make_page

from kg.cache import locations
from kg.cache.cache import Cache
from kg.pages import change_detection
from kg.query.executor import needs_dates, needs_locations
from kg.query.export import export_n_quads
from kg.rdf.query_library import parse_query
from kg.rdf.store import to_named_node

LINES_QUERY = "SELECT ?line { GRAPH kg:locations { ?link kg:line ?line } } ORDER BY ?line"


def select_columns(result, columns):
    return [tuple(row[column] for column in columns.split()) for row in result]


def test_locations_describe_each_link(notes):
    notes.write(
        A="---\nrequires: B\n---\n[[B]]\n\n## See also\n- [[B]]\n\n# End\n[[sources/S]]\n"
    ).write({"B.md": "", "sources/S.md": ""})
    result = notes.wiki.query(
        """SELECT * { GRAPH kg:locations {
          ?link rdf:subject page:A ; rdf:predicate ?edge ; rdf:object ?to ; kg:line ?line ;
            kg:origin ?origin OPTIONAL { ?link kg:section ?section }
        } } ORDER BY ?line"""
    )
    assert select_columns(result, "edge to line section origin") == [
        ("wiki:requires", "B.md", 2, None, "frontmatter"),
        ("wiki:mentions", "B.md", 4, None, "link"),
        ("wiki:related", "B.md", 7, "See also", "heading"),
        ("wiki:source", "sources/S.md", 10, "End", "citation"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        LINES_QUERY,
        "SELECT ?line { graph<urn:wiki-kg:vocab:locations>{ ?link kg:line ?line } }",
        "PREFIX : <urn:wiki-kg:vocab:> SELECT ?line { GRAPH:locations { ?link :line ?line } }",
        "SELECT ?line FROM kg:locations { ?link kg:line ?line }",
        "SELECT ?line FROM NAMED kg:locations { GRAPH ?g { ?link kg:line ?line } }",
        "SELECT ?line { GRAPH # kg:links\n ?g { ?link kg:line ?line } }",
    ],
)
def test_locations_are_current_under_any_name(notes, text):
    assert notes.write(A="[[B]]").wiki.query(text).rows == [{"line": 1}]
    notes.write(A="\n[[B]]").wiki.lint()
    assert notes.wiki.prepare(parse_query(text)).execute().rows == [{"line": 2}]


def test_unrelated_queries_need_no_locations():
    text = 'SELECT * FROM NAMED kg:links { GRAPH kg:links { ?from ?graph "from x" } } # graph ?g'
    assert not needs_locations(parse_query(text))
    assert not needs_dates(parse_query(LINES_QUERY))


def test_locations_are_read_on_demand_and_only_for_changed_pages(notes, monkeypatch):
    monkeypatch.setattr(change_detection, "_NANOSECONDS_PER_SECOND", 1)
    monkeypatch.setattr(change_detection.time, "time_ns", lambda: 0)
    read_paths = []
    original = locations.read_page

    def record_read(root, path):
        read_paths.append(path)
        return original(root, path)

    monkeypatch.setattr(locations, "read_page", record_read)
    wiki = notes.write(A="[[B]]", B="[[A]]").wiki
    wiki.lint(), wiki.report(), wiki.dream()
    revision = wiki.revision()
    wiki.prepare(parse_query("ASK {}"))
    assert read_paths == []
    assert len(wiki.prepare(parse_query(LINES_QUERY)).execute()) == 2
    assert (sorted(read_paths), wiki.revision()) == (["A.md", "B.md"], revision)
    notes.write(B="\n\n[[A]]").wiki.lint()
    assert len(read_paths) == 2
    assert select_columns(wiki.query(LINES_QUERY), "line") == [(1,), (3,)]
    assert read_paths[2:] == ["B.md"]


def test_locations_equal_a_cold_cache_after_edits(notes):
    notes.write(A="[[B]] [[C]]\n\n## Related\n- [[D]]", B="[[A]]", C="[[B]]", D="").wiki.export()
    edits = [
        lambda: notes.write(B=make_page("type: source", body="[[A]]")),
        lambda: (notes.root / "C.md").rename(notes.root / "E.md"),
        lambda: notes.write(A="# New\n[[B]]"),
        lambda: (notes.root / "B.md").unlink(),
    ]
    for index, apply_edit in enumerate(edits):
        apply_edit()
        notes.wiki.lint()
        cold_cache = Cache(notes.wiki.config, notes.out / str(index))
        with cold_cache.open_snapshot(TODAY, with_locations=True) as snapshot:
            assert notes.wiki.export() == export_n_quads(snapshot)


@pytest.mark.parametrize("text", ["![](p.png)", make_page("cover:", "  image: '[[p.png]]'")])
def test_outdated_locations_never_name_an_unlinked_file(notes, text):
    assert "file:p.png" in notes.write({"A.md": text, "p.png": ""}).wiki.export()
    with Cache(notes.write(A="").wiki.config).open_snapshot() as snapshot:
        file = to_named_node("<urn:wiki-kg:file:p.png>")
        assert not list(snapshot.store.quads_for_pattern(None, None, file, None))


def test_rules_scans_and_query_blocks_read_locations(notes):
    pattern = "{ GRAPH kg:locations { ?link rdf:subject ?page ; kg:line ?line } }"
    select = f"#+ message: Line {{line}}\nSELECT ?page ?line {pattern}"
    notes.write(
        {
            "kg.toml": 'queries = ["q"]',
            "q/located.rq": f"#+ severity: info\n{select}",
            "q/scanned.rq": f"#+ insight: scanned\n{select}",
            "B.md": "<!-- kg:query backlinks . -->\n<!-- /kg:query -->\n",
        },
        A="[[B]]",
    )
    assert [finding.message for finding in notes.wiki.lint(select=["located"])] == ["Line 1"]
    dream = notes.write(A="\n[[B]]").wiki.dream(select=["scanned"], everything=True)
    assert "Line 2" in str(dream.insights)
    notes.write(A="\n\n[[B]]").wiki.render()
    assert "| 3 | link |" in (notes.root / "B.md").read_text()


def test_backlinks_give_the_first_line_of_each_edge(notes):
    notes.write(A="---\nrequires: B\n---\n## See also\n- [[B]]\n" + "\n" * 5 + "- [[B]]", B="")
    assert select_columns(notes.wiki.query("backlinks", "B"), "edge line origin") == [
        ("wiki:mentions", 5, "heading"),
        ("wiki:related", 5, "heading"),
        ("wiki:requires", 2, "frontmatter"),
    ]


def test_impact_gives_the_line_of_the_dependency(notes):
    notes.write(
        A=make_page("requiredBy: D"),
        B="[[A]]\n\n## Prerequisites\n- [[A]]",
        C=make_page("related: A", "requires: Other", "source: B"),
        D="",
    )
    assert select_columns(notes.wiki.query("impact", "A"), "note direct line origin") == [
        ("B.md", True, 4, "heading"),
        ("D.md", True, None, None),
        ("C.md", False, 4, "frontmatter"),
    ]


def test_evidence_for_names_the_page_that_states_the_relation(notes):
    notes.write(A=make_page("source: A talk", "criticizedBy: C"), B="\nsupports:: [[A]]", C="[[A]]")
    result = notes.wiki.query("evidence-for", "A")
    assert select_columns(result, "note relation line origin statedIn") == [
        ("B.md", "supports", 2, "inline", "B.md"),
        ("A talk", "source", None, None, None),
        ("C.md", "criticizes", 3, "frontmatter", "A.md"),
    ]
