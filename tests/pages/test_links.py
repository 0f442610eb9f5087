import pytest
from helpers import make_page


@pytest.mark.parametrize(
    "body",
    [
        "[[B]]",
        "![[B#Part|x]]",
        "| a |\n|-|\n| [[B\\|x]] |",
        "[x][r]\n\n[r]: B.md",
        "x[^1]\n\n[^1]: [[B]]",
        "<details>\n<summary>[[B]]</summary>\n</details>",
        "<!-- note --> [[B]]",
        "$5/[[B]]/$6",
        "100%% sure of [[B]]",
        "`%%` [[B]] `%%`",
        "Costs $$\n\n[[B]]\n\nor $$",
        "[[1]](B.md)",
    ],
)
def test_parse_body_finds_links(notes, body):
    assert notes.write(A=body, B="").get_objects("page:A", "wiki:mentions") == {"page:B"}


@pytest.mark.parametrize(
    "body",
    [
        "`[[B]]`",
        "```\n[[B]]\n```",
        "$x[[B]]$",
        "$$\na\n\n[[B]]\n$$",
        "%%\n\n[[B]]\n\n%%",
        "text <!--\n\n[[B]]\n\n-->",
        "<pre>\n[[B]]\n</pre>",
        "a <code>[[B]]</code>",
        "\\[[B]]",
        "[[1, 2], [3, 4]]",
        "[[#B]] [x](#B) ![](data:image/png;base64,AA)",
    ],
)
def test_parse_body_ignores_link_syntax_outside_prose(notes, body):
    assert notes.write(A=body, B="").get_objects("page:A", "wiki:mentions") == set()
    assert notes.get_locations("broken-link") == []


def test_lint_counts_columns_in_characters(notes):
    notes.write(A=make_page('题目: ["é", "[[X]]"]', body="缓存 😀 [[Y]]"))
    assert [(finding.line, finding.column) for finding in notes.get_findings("broken-link")] == [
        (2, 12),
        (4, 6),
    ]


@pytest.mark.parametrize(
    "body",
    [
        "[B](B) ([*dependsOn*](Edge-Types#dependsOn)) [[C]]",
        "[[B]] <!-- rel='depends-on' --> [[C]]",
        "- **Depends On**:: [[B]]\n- [[C]]",
        "It [depends_on:: [[B]]], unlike [[C]].",
    ],
)
def test_parse_body_reads_declared_edges(notes, body):
    notes.write(A=body, B="", C="")
    assert notes.get_objects("page:A", "wiki:dependsOn") == {"page:B"}
    assert notes.get_objects("page:A", "wiki:mentions") == {"page:B", "page:C"}


def test_lint_reports_broken_typed_link_once(notes):
    notes.write(A="supports:: [[Gone]]")
    assert [
        finding.rule for finding in notes.get_findings("broken-edge", "broken-link", "shape")
    ] == ["broken-edge"]


def test_parse_body_finds_urls_in_every_syntax(notes):
    notes.write(A="(see https://a.org/x_(y)). <https://b.org> [c](//c.org) `https://d.org`")
    cited = {"<https://a.org/x_(y)>", "<https://b.org>", "<https://c.org>"}
    assert notes.get_objects("page:A", "kg:cites") == cited


def test_parse_body_finds_tags(notes):
    notes.write(A="# Head\n#one (a #二/b) C# #42 `#code` \\#no [x](#y) https://a.org/#z")
    assert notes.get_objects("page:A", "wiki:tag") == {"one", "二/b"}


@pytest.mark.parametrize(
    ("link", "files", "expected"),
    [
        ("[[B]]", ["B.md", "d/B.md"], "d/B"),
        ("[[e/B]]", ["e/B.md", "d/e/B.md"], "e/B"),
        ("[x](e/B)", ["e/B.md", "d/e/B.md"], "d/e/B"),
        ("[x](/B.md)", ["B.md", "d/B.md"], "B"),
        ("[x](/notes/B.md)", ["B.md"], "B"),
        ("[x](..)", ["README.md"], "README"),
        ("[[e]]", ["x/e/index.md"], "x/e/index"),
        ("[[e/B]]", ["x/e/B.md", "xe/B.md"], "x/e/B"),
        ("[[b]]", ["x/y/b.md", "d/B.md"], "x/y/b"),
        ("[[cafe\u0301 menu]]", ["x/Café_Menu.markdown"], "x/Caf%C3%A9_Menu"),
        ("[[B]]", ["templates/B.md", "x/y/B.md"], "x/y/B"),
        ("[[C# tips]]", ["C.md", "C# tips.md"], "C%23-tips"),
        ("[[Two%20Words]]", ["Two Words.md"], "Two-Words"),
        ("[[AB]]", ["x/a-b.md", "x/ab.md"], "x/ab"),
        ("[[1-12]]", ["11-2.md", "1 12.md"], "1-12"),
    ],
)
def test_resolve_uses_first_matching_step(notes, link, files, expected):
    notes.write({"d/A.md": link} | dict.fromkeys(files, ""))
    assert notes.get_objects("page:d/A", "wiki:mentions") == {f"page:{expected}"}
    assert notes.get_locations("broken-link", "ambiguous-link") == []


def test_resolve_prefers_id_then_alias_then_title(notes):
    notes.write(
        A="[[x]] [[y]]", B=make_page("title: x"), C=make_page("alias: [x, y]"), D=make_page("id: y")
    )
    assert notes.get_objects("page:A", "wiki:mentions") == {"page:C", "page:D"}


def test_resolve_rejects_wrong_relative_path(notes):
    notes.write({"d/A.md": "[x](../e/B.md)", "f/e/B.md": ""})
    assert notes.get_locations("broken-link") == ["d/A.md:1"]


def test_resolve_finds_files_in_sibling_raw_directory(notes):
    notes.write({"A.md": "[[issue-1]] [[Secret]]", "../raw/x/issue-1.md": "", "../y/Secret.md": ""})
    assert notes.get_objects("page:A", "kg:attaches") == {"file:../raw/x/issue-1.md"}
    assert len(notes.get_findings("broken-link")) == 1


def test_resolve_link_honors_label_first(notes):
    notes.write({"kg.toml": "label_first = true"}, A="[[the queue|Queue]]", Queue="")
    assert notes.get_objects("page:A", "wiki:mentions") == {"page:Queue"}


def test_resolve_excludes_source_page_for_bare_value(notes):
    notes.write(
        {"A.md": make_page("source: A", "extends: A"), "B.md": make_page("up: B"), "raw/B.md": ""}
    )
    assert notes.get_objects("page:A", "wiki:source") == {"A"}
    assert notes.get_objects("page:A", "wiki:extends") == {"page:A?missing"}
    assert notes.get_objects("page:B", "wiki:up") == {"page:raw/B"}


def test_parse_body_reads_several_edges_for_one_link(notes):
    edge_type_links = "([*supports*](Edge-Types#supports), [*extends*](Edge-Types#extends))"
    notes.write(A=f'[B](B) {edge_type_links} [[C]]<!-- rel="supports extends" -->', B="", C="")
    for edge in ("supports", "extends", "mentions"):
        assert notes.get_objects("page:A", f"wiki:{edge}") == {"page:B", "page:C"}
