"""Commands that must lose no text, no link and no cache."""

import pytest
from helpers import TemporaryWiki, make_page

import kg
from kg.cache.cache import Cache
from kg.graph.output_files import check_build_directory
from kg.pages.reader import parse_page

OPENING = "<!-- kg:query orphan-notes -->\n"
CLOSING = "<!-- /kg:query -->\n"
TABLE = "| a |\n| --- |\n| 1 |\n"


@pytest.mark.parametrize(
    "content",
    [
        "\nProse.\n\n<!-- kg:qeury dead-ends -->\n",
        "\nProse.\n\n<!-- query dead-ends -->\n",
        f"{TABLE}<!-- /kg:qeury -->\n",
        f"{TABLE}\nProse.\n",
        f"{TABLE}\n{TABLE}",
        "```mermaid\na\n```\nProse.\n```mermaid\nb\n```\n",
        "- A list\n",
    ],
)
def test_render_replaces_only_a_result(notes, content):
    before = notes.write(A=OPENING + content + CLOSING).read_files()
    result = notes.run("render")
    assert (result.exit_code, notes.read_files()) == (2, before)
    assert "A.md:1:" in result.stderr


@pytest.mark.parametrize("content", [TABLE, "\n*No results.*\n\n", "```mermaid\ngraph\n```\n"])
def test_render_replaces_an_old_result(notes, content):
    notes.write(A=OPENING + content + CLOSING).run("render")
    assert "[A](A.md)" in notes.read("A.md")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It cost $5 and [[B|the cap ($10)]] applies.", ["B"]),
        ("[[C|a $5 plan]] and [[D|a ($9) plan]]", ["C", "D"]),
        ("[[$HOME]], [[B]] and [[US$]]", ["$HOME", "B", "US$"]),
        ("$5 and [the cap ($10)](B)", ["B"]),
        ("[[A|$x$]] $[[B]]$ and $y = [[C]] + 1$", ["A"]),
        ("[[A|$5]] then $x [[B]]$", ["A"]),
        ("$$\n[[A]]\n$$", []),
    ],
)
def test_dollar_in_a_link_is_not_maths(text, expected):
    assert [link.target for link in parse_page("P.md", text).links] == expected


def test_explorer_shows_links_that_contain_dollars(notes):
    from kg.views.page_html import render_page_html

    notes.write({"US$.md": ""}, A="It cost $5, [[B|cap ($10)]], [[US$]] and [[B|US$]].", B="")
    with Cache(notes.wiki.config).open_snapshot() as snapshot:
        html = render_page_html(snapshot, "A.md")
    assert '<a href="/page/B.md">cap ($10)</a>, <a href="/page/US%24.md">US$</a>' in html


@pytest.mark.parametrize("alias", ["related: *b", "related: [*b]", "related:\n  - *b"])
def test_alias_is_read_and_kept_beside_a_rejected_entry(notes, alias):
    notes.write(A=make_page('up: &b "[[B]]"', "title: Rust: a tour", alias), B="")
    assert notes.get_objects("page:A", "wiki:related") == {"page:B"}
    notes.run("lint", "--fix")
    assert notes.read("A.md") == make_page('up: &b "[[B]]"', 'title: "Rust: a tour"', alias)


def test_fix_quotes_neither_a_rejected_anchor_nor_its_alias(notes):
    notes.write(A=make_page("title: &t Rust: a tour", "alias: *t", "note: *starred"))
    notes.run("lint", "--fix")
    assert notes.read("A.md") == make_page(
        "title: &t Rust: a tour", "alias: *t", 'note: "*starred"'
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[Setup Guide]]", "[Setup Guide](Setup)"),
        ("[[Setup Guide#First Steps!|go]]", "[go](Setup#first-steps)"),
        ("| a |\n|---|\n| [[Setup Guide\\|it]] |", "| a |\n|---|\n| [it](Setup) |"),
        ("[[A *starred* title]]", "[A \\*starred\\* title](Odd%20%281%29)"),
        ("requires:: [[Setup Guide]]", "requires:: [Setup Guide](Setup)"),
        (make_page('up: "[[Setup Guide]]"'), make_page('up: "[[Setup]]"')),
    ],
)
def test_fix_writes_markdown_links_in_a_github_wiki(tmp_path, text, expected):
    notes = TemporaryWiki(tmp_path / "project.wiki")
    notes.write({"Odd (1).md": make_page("title: A *starred* title")}, A=text)
    notes.write(Setup=make_page("title: Setup Guide", body="## First Steps!\n"))
    notes.wiki.fix(notes.wiki.lint())
    assert notes.read("A.md") == expected
    assert notes.get_findings("inexact-link", "broken-link", "broken-anchor") == []


@pytest.mark.parametrize("command", ["report", "export"])
@pytest.mark.parametrize("path", ["kg.toml", "raw/s.txt", "raw/new.nq", "A.md", "a.html", "a.nq"])
def test_out_replaces_no_user_file(notes, command, path):
    files = {"kg.toml": "", "raw/s.txt": "s", "A.md": "", "a.html": "<!doctype html>\n"}
    before = notes.write(files | {"a.nq": "<urn:a> <urn:b> <urn:c> .\n"}).read_files()
    result = notes.run(command, "--out", path)
    assert (result.exit_code, notes.read_files()) == (1, before)
    assert path in result.stderr


@pytest.mark.parametrize("name", ["r.md", "r.html", "e.nq", "e.trig", "e.graphml"])
def test_out_replaces_earlier_output(notes, name):
    command = "report" if name.startswith("r") else "export"
    notes.write(A="").run(command, "--out", name)
    assert notes.write(Zebra="").run(command, "--out", name).exit_code == 0
    assert "Zebra" in notes.read(name)


def test_build_directory_may_contain_only_generated_graph_files(notes):
    notes.write(A="").wiki.build(notes.out)
    check_build_directory(notes.wiki.config, notes.out)
    (notes.out / "graph.ttl").write_text("<urn:a> <urn:b> <urn:c> .\n")
    with pytest.raises(kg.EditError, match=r"graph\.ttl"):
        check_build_directory(notes.wiki.config, notes.out)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (RuntimeError("in the callback"), RuntimeError),
        (OSError(36, "File name too long", "x"), kg.FileError),
    ],
)
def test_open_snapshot_keeps_the_cache_after_an_unrelated_error(
    notes, monkeypatch, error, expected
):
    cache = Cache(notes.write(A="").wiki.config)
    with cache.open_snapshot():
        pass
    resets = []
    monkeypatch.setattr(Cache, "_reset_storage", lambda *arguments: resets.append(arguments))
    with pytest.raises(expected) as raised, cache.open_snapshot():
        raise error
    assert "KG_CACHE_DIR" not in str(raised.value)
    with cache.open_snapshot() as snapshot:
        assert set(snapshot.by_path) == {"A.md"}
    assert resets == []


def test_move_rejects_a_name_that_is_too_long(notes):
    result = notes.write(A="").run("mv", "A", "x" * 300)
    assert result.exit_code == 2
    assert "at most 255 bytes" in result.stderr
