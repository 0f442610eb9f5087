import pytest
from helpers import commit_all, make_page

from kg.errors import ConfigError

UNTYPED_PREDICATES = {"wiki:mentions", "kg:attaches", "kg:cites"}


def list_edges(notes, subject="page:A"):
    """Return the typed edges that `subject` asserts, as `requires B` strings."""
    return {
        f"{p.partition(':')[2]} {o.removeprefix('page:')}"
        for s, p, o in notes.build_triples("graph.ttl")
        if s == subject and p not in UNTYPED_PREDICATES and not p.startswith("field:")
        if o.startswith(("page:", "file:", "<")) or p == "wiki:source"
    }


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("## See also\n- [[B]]: unlike [[C]]", {"related B"}),
        (
            "## See also\n1. **[[B]]** (old), [C](C.md) and [[D]]",
            {"related B", "related C", "related D"},
        ),
        ("See also\n---\n* 📄 [[B]]\n  * [[C]]", {"related B", "related C"}),
        ("## 2.1 🔗 **Related concepts & tools** (2):\n[[B]] · [[C]]", {"related B", "related C"}),
        ("## References and further reading\n- [[B]]", {"related B"}),
        ("## Adjacent sources\n- [[B]]\n## Resources\n- [[C]]", {"related B", "related C"}),
        ("## Relation to existing wiki pages\n- [[B]]", {"related B"}),
        ("## Entities mentioned\n- [[B]]\n\n**Pairs with:** [[C]]", {"related B", "related C"}),
        ("## Related work on sorting\n- [[B]]", set()),
        ("## See also\n[[B]]\n[[C]]\n\n[[D]] is slower.", {"related B", "related C"}),
        ("## See also\n[[B]] — why\n[[C]] — why", {"related B", "related C"}),
        ("## See also\nIt is slower than\n[[B]]\nin most cases.", set()),
        ("## See also\n| [[B]] | [[C]] |\n|-|-|\n| x | [[D]] |", {"related B"}),
        ("## See also\n- Tools: [[B]]\n- Nobody uses [[C]]\n\n[^1]: [[D]]", {"related B"}),
        (
            "# See also\n## Sources\n- [[B]]\n## Old\n- [[C]]\n# End\n- [[D]]",
            {"source B", "related C"},
        ),
        ("## Sources\n- Extends: [[B]]\n- supports:: [[C]]", {"extends B", "supports C"}),
        ("## 参考文献\n- <https://example.org/a>", {"source <https://example.org/a>"}),
        ("## See also\n- [[A]]\n\n![](https://example.org/a.png)", set()),
        ("```\n## See also\n```\n- [[B]]", set()),
        ("**Builds on**: [[B]],\n[[C]]. Unlike [[D]]", {"extends B", "extends C"}),
        ("> *See also:* [[B]] | [[C]]", {"related B", "related C"}),
        ("相关：[[B]]、[[C]]", {"related B", "related C"}),
        ("| Part of | [[B]] |", {"partOf B"}),
        ("See also [[B]] for details.", {"related B"}),
        ("- depends_on [[B]] at run time\n- Supports [[C]] login", {"dependsOn B"}),
        ("The pump, which\nrequires [[B]] to run", set()),
        ("**Prerequisites:**\n\n- [[B]]\n\nText\n- [[C]]", {"requires B"}),
        ("- Extends:\n  - [[B]]\n- [[C]]", {"extends B"}),
        ("see_also:: [[B]]", {"related B"}),
        ("extends:: B\nrequires:: Gone", {"extends B", "requires Gone"}),
        ("## Sources\n- Ode 2019\n- None yet\n- License: MIT", {"source Ode 2019"}),
    ],
)
def test_extraction_types_body_links(notes, body, expected):
    notes.write(A=body, B="", C="", D="")
    assert list_edges(notes) == expected


@pytest.mark.parametrize(
    ("edge", "headings"),
    [
        ("related", ["Related theorems", "3. 🔗 Linked design records (2)", "İlgili yasalar"]),
        ("related", ["Verwandte Paragraphen", "Связанные законы", "관련 법률", "Lois connexes"]),
        ("related", ["Leyes relacionadas", "Điều luật liên quan", "Laws mentioned"]),
        ("related", ["§9 知识链接", "相关任务", "相关 API", "関連するアルゴリズム", "提到的书籍"]),
        ("related", ["Related theorems & concepts", "相关概念与实体", "See also / 参见"]),
        ("related", ["相关页面 Related pages", "Related laws - 相关法律"]),
        ("source", ["参考文献 References", "Sources 来源链接", "原始资料链接"]),
        (None, ["Related work in biology", "Related very long noun phrase", "Related-key attacks"]),
        (None, ["Linked lists", "Relatedness scores", "相关性分析", "动态链接"]),
        (None, ["相关的一些很长的标题文字", "Related work and limitations", "参考文献 Overview"]),
        (None, ["Open source", "Data sources", "Energy sources", "数据来源"]),
    ],
)
def test_heading_with_a_modifier_or_a_translation_names_an_edge(notes, edge, headings):
    body = "".join(f"## {heading}\n- [[P{index}]]\n" for index, heading in enumerate(headings))
    notes.write(A=body)
    expected = {f"{edge} P{index}" for index in range(len(headings))} if edge else set()
    assert list_edges(notes) == expected


def test_modifier_applies_to_emphasized_labels_but_not_to_titles_or_sentences(notes):
    notes.write(
        A="# Connected cars\n- [[B]]\n- Connected cars use [[C]]\n\n**Related laws:** [[D]]"
    )
    assert list_edges(notes) == {"related D"}


def test_relations_setting_takes_precedence_over_a_modifier(notes):
    notes.write(A="## Related laws (1)\n- [[B]]\n## Linked cases\n- [[C]]\n## Linked acts\n- [[D]]")
    notes.write({"kg.toml": '[relations]\n"Related laws" = "none"\n"Linked cases" = "source"'})
    assert list_edges(notes) == {"source C", "related D"}
    notes.write({"SCHEMA_x.md": ""})
    assert list_edges(notes) == {"source C"}


def test_citation_needs_a_content_page_and_a_source(notes):
    links = "[[paper]] [[talk]] [[B]] [n](/raw/n.txt) ![](/raw/f.png) [[sources/index]]"
    notes.write(
        {
            "01 Sources/2026/talk.md": links,
            "sources/index.md": links,
            "raw/n.txt": "",
            "raw/f.png": "",
        },
        A=links,
        B="",
        paper=make_page("type: Literature Note"),
    )
    assert list_edges(notes) == {
        "source paper",
        "source 01-Sources/2026/talk",
        "source file:raw/n.txt",
    }
    assert list_edges(notes, "page:01-Sources/2026/talk") == set()
    assert list_edges(notes, "page:sources/index") == set()


def test_cached_links_are_retyped_when_their_target_or_the_settings_change(notes):
    def count_sources():
        return len(notes.wiki.query("SELECT * { ?page wiki:source ?source }"))

    notes.write(A="As in [[B]] and [[Bee]].", B="", C=make_page("aliases: Bee"))
    assert count_sources() == 0
    notes.write(B="**Type**: source", C=make_page("aliases: Bee", "type: source"))
    assert count_sources() == 2
    notes.write({"kg.toml": "extract_relations = false"})
    assert count_sources() == 0
    notes.write({"kg.toml": 'conventions = ["ideas"]'})
    assert count_sources() == 2
    notes.write({"kg.toml": 'conventions = ["template"]'})
    assert count_sources() == 0


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("source_file: raw/n.txt", {"source file:raw/n.txt"}),
        ("Source Refs: [{file: n.txt, page: 3}]", {"source file:raw/n.txt"}),
        ("source_file: elsewhere.pdf", {"source elsewhere.pdf"}),
        ('see_also: ["[[B]]", Unknown]', {"related B"}),
        ("evidence: strong", set()),
        ("source_count: 3", set()),
    ],
)
def test_extraction_reads_frontmatter_keys(notes, line, expected):
    notes.write({"raw/n.txt": ""}, A=make_page(line), B="")
    assert list_edges(notes) == expected


def test_missing_source_files_are_findings_only_if_half_exist(notes):
    notes.write({"raw/a.txt": ""}, A=make_page("sources: [raw/a.txt, Ode 2019, a.org/b.pdf]"))
    notes.write(B=make_page("source_file: raw/b.txt"))
    assert notes.get_locations("broken-link") == ["B.md:2"]
    notes.write(C="**Sources**: `raw/c.txt`")
    assert notes.get_locations("broken-link") == []
    assert "2 source files not found" in notes.run("build", "--out", notes.out).output


@pytest.mark.parametrize(
    "path",
    ["/Users/ada/a.pdf", "/home/ada/Ode, Part 2.md", r"C:\My Papers\a.pdf", "D:/a.pdf", "~/a.txt"],
)
def test_source_on_the_authors_machine_is_kept_elsewhere(notes, path):
    notes.write({"raw/a.txt": ""}, A=f"## Sources\n- `{path}`", B=make_page(f"sources: [{path}]"))
    notes.write(C=make_page("source_files: [raw/a.txt, /raw/gone.txt]"))
    assert [f.subject for f in notes.get_findings("broken-link")] == ["/raw/gone.txt"]
    assert list_edges(notes) == {f"source {path}"}


@pytest.mark.parametrize("key", ["sources", "source_files"])
@pytest.mark.parametrize("name", ["raw/Ode, Lee,2019.txt", '"raw/Ode, Lee.txt"', "Ode, Lee.txt"])
def test_source_file_name_can_contain_commas(notes, key, name):
    file_name = name.strip('"').removeprefix("raw/")
    line = f"{key}: [raw/a.txt, {name}, raw/gone.txt]"
    notes.write({"raw/a.txt": "", f"raw/{file_name}": ""}, A=make_page(line))
    assert [f.subject for f in notes.get_findings("broken-link")] == ["raw/gone.txt"]
    assert any(edge.startswith("source file:raw/Ode") for edge in list_edges(notes))


def test_gate_takes_the_share_of_source_files_from_the_base(notes):
    notes.write({"raw/a.txt": ""}, A=make_page("source_file: raw/a.txt"))
    commit_all(notes.root)
    notes.write(B=make_page("source_files: [raw/b.txt, raw/c.txt]"))
    assert [f.subject for f in notes.wiki.verify(select="broken-link").findings] == [
        "raw/b.txt",
        "raw/c.txt",
    ]


@pytest.mark.parametrize(
    ("text", "predicate", "expected"),
    [
        ("# A\n**Updated:** 2026-04-23 (v2)", "dcterms:modified", {"2026-04-23^date"}),
        ("> **Owner**: Ada | **Status**: draft", "wiki:status", {"draft"}),
        ("## History\n**Status**: draft", "wiki:status", set()),
        ("```\n**Status**: draft\n```", "wiki:status", set()),
        (make_page("status: done", body="**Status**: draft"), "wiki:status", {"done"}),
        ("**Type**: Tool", "kg:typeName", {"tool"}),
        ("**Type**: a small library", "kg:typeName", {"untyped"}),
        ("**Sources**: 3", "wiki:source", set()),
        (make_page("status: done", body="status:: draft"), "wiki:status", {"done"}),
    ],
)
def test_extraction_reads_header_fields(notes, text, predicate, expected):
    notes.write(A=text)
    assert notes.get_objects("page:A", predicate) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("entities/A", "entity"),
        ("entities/People/A", "person"),
        ("02_Syntheses/old/A", "synthesis"),
        ("methods/A", "method-note"),
        ("concepts/index", "untyped"),
        ("ideas/A", "untyped"),
    ],
)
def test_directory_names_a_type(notes, path, expected):
    notes.write({f"{path}.md": ""})
    assert notes.get_objects(f"page:{path}", "kg:typeName") == {expected}


def test_cycle_is_an_error_only_if_it_is_declared(notes):
    notes.write(A=make_page("requires: B"), B="Prerequisites: [[A]]")
    assert [f.severity for f in notes.get_findings("cycle", select="warning")] == ["warning"]
    notes.write(B=make_page("requires: A", body="Prerequisites: [[A]]"))
    assert [f.severity for f in notes.get_findings("cycle")] == ["error"]


def test_shape_violation_is_an_error_only_if_it_is_declared(notes):
    shapes = """@prefix sh: <http://www.w3.org/ns/shacl#> .
    @prefix wiki: <https://la3d.github.io/llm-wiki-colab/ontology#> .
    [] sh:targetClass wiki:ConceptNote ; sh:property [ sh:path wiki:status ; sh:minCount 1 ] ."""
    notes.write({"kg.toml": 'shapes = "s.ttl"', "s.ttl": shapes, "concepts/A.md": ""})
    notes.write({"concepts/B.md": make_page("type: concept")})
    severities = [(f.path, f.severity) for f in notes.get_findings("shape")]
    assert severities == [("concepts/A.md", "warning"), ("concepts/B.md", "error")]


def test_relations_setting_applies_in_a_template_wiki(notes):
    body = "## Read first\n- [[C]]\n## See also\n- [[D]]"
    notes.write(A=make_page("basis: B", "related: C", body=body), B="", C="", D="", SCHEMA_x="")
    assert list_edges(notes) == {"related C"}
    notes.write(
        {"kg.toml": '[relations]\nbasis = "extends"\n"read first" = "requires"\nrelated = "none"'}
    )
    assert list_edges(notes) == {"extends B", "requires C"}


def test_relations_setting_rejects_an_unknown_edge_key(notes):
    notes.write({"kg.toml": '[relations]\nbasis = "extend"'}, A="")
    with pytest.raises(ConfigError, match=r"`basis` to `extend`.*Did you mean `extends`"):
        notes.wiki.lint()


def test_build_summary_suggests_a_line_that_types_the_links(notes):
    notes.write(A='## The "core" (2)\n- [[B]]\n- [[C]]\n## See also\n- [[B]]', B="", C="")
    output = notes.run("build", "--out", notes.out).output
    assert "origins   1 heading" in output
    line = output.partition("in kg.toml: ")[2].splitlines()[0]
    notes.write({"kg.toml": f"[relations]\n{line}"})
    assert list_edges(notes) == {"related B", "related C"}


def test_build_summary_counts_untyped_headings_by_page(notes):
    notes.write(A="## Cast\n- [[B]]\n- [[C]]\n- [[D]]", B="## Crew\n- [[D]]", C="## Crew\n- [[D]]")
    output = notes.run("build", "--out", notes.out).output
    assert 'untyped   "Crew" on 2 pages, "Cast" on 1 page\n' in output


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("[[C|Scope]]：uses", "Scope：uses"),
        ("[[C]] and [the *D*](D_(old).md) [1]", "C and the *D* [1]"),
    ],
)
def test_section_title_has_the_text_of_its_links(notes, heading, expected):
    notes.write(A=f"### {heading}\n- [[B]]", B="")
    query = "SELECT ?title { GRAPH kg:locations { ?link kg:line 2 ; kg:section ?title } }"
    assert [row["title"] for row in notes.wiki.query(query)] == [expected]


def test_source_page_does_not_rest_on_the_pages_in_its_references(notes):
    notes.write({"sources/S.md": "## References\n- [[B]]\n- [[T]]", "sources/T.md": ""}, B="")
    assert list_edges(notes, "page:sources/S") == {"related B", "source sources/T"}


def test_wikilink_with_a_url_scheme_prefers_a_page(notes):
    notes.write(A="[[arXiv:1]] [[arXiv:2]]", B=make_page("aliases: ['arXiv:1']"))
    assert notes.get_objects("page:A", "wiki:mentions") == {"page:B"}
    assert notes.get_objects("page:A", "kg:cites") == {"<arXiv:2>"}


def test_builtin_shapes_ignore_extracted_edges(notes):
    notes.write(
        A="## Sources\n- <https://example.org>\n- [[Gone]]", B=make_page("related: '[[Gone]]'")
    )
    assert [finding.path for finding in notes.wiki.validate()] == ["B.md"]
