import os

import pytest
from helpers import make_page

import kg


def test_build_counts_skipped_files_and_resolves_links_to_them(notes):
    skipped = {
        ".trash/a.md": "dot-folder",
        "x/node_modules/b.md": "node_modules",
        "x/_Templates/c.md": "templates",
        "staging/d.md": "staging",
        "x/draft-e.md": ".gitignore",
        "private/f.md": "exclude",
        "_dreamer-2027-01-01.md": "kg report",
    }
    notes.write(dict.fromkeys([*skipped, "x/staging/g.md", "x/draft-kept.md"], ""))
    notes.write({".gitignore": "draft-*\n", "x/.gitignore": "!draft-kept.md"})
    notes.write({"kg.toml": 'exclude = ["private/"]'}, A="[[a]] [[c]] [[f]]")
    result = notes.wiki.build(notes.out)
    assert (result.pages, result.skipped) == (3, skipped)
    assert notes.get_locations("broken-link") == []


def test_build_adds_no_page_for_symlinks(notes):
    notes.write({"../Secret.md": make_page("title: hidden")}, A="[[Alias]]", B="")
    (notes.root / "Alias.md").symlink_to("B.md")
    (notes.root / "Out.md").symlink_to("../Secret.md")
    (notes.root / "Loop.md").symlink_to("Loop.md")
    assert {o for _, p, o in notes.build_triples() if p == "dcterms:title"} == {"A", "B"}
    assert notes.get_objects("page:A", "wiki:mentions") == {"page:B"}


def test_lint_reports_non_utf8_file_name(notes):
    notes.write({os.fsdecode(b"caf\xe9.md"): ""}, A="")
    assert notes.get_locations("unreadable") == ["caf\ufffd.md:1"]


def test_build_assigns_distinct_iris(notes):
    names = ["a b.md", "a-b.md", "a-b.markdown", "a-b.markdown.md", "é.md", "e\u0301.md"]
    paths = {
        s: o for s, p, o in notes.write(dict.fromkeys(names, "")).build_triples() if p == "kg:path"
    }
    assert sorted(paths.values()) == sorted(names)
    assert (paths["page:a-b"], paths["page:a%20b"]) == ("a-b.md", "a b.md")


def test_build_marks_navigation_pages(notes):
    notes.write(README="", SCHEMA_x="", index_x="", index_y="", Logging="")
    navigation_pages = {s for s, p, _ in notes.build_triples() if p == "kg:isNavigation"}
    assert navigation_pages == {"page:README", "page:SCHEMA_x", "page:index_x"}


def test_load_config_finds_default_wiki(notes):
    for directory in (".", "wiki", "wiki/x.wiki", ".llm-wiki"):
        (notes.root / directory).mkdir(exist_ok=True)
        assert kg.Wiki().root == notes.root / directory
    notes.write({"kg.toml": '\ufeffwiki = "docs"\r\n', "docs/A.md": ""})
    assert kg.Wiki().root == notes.root / "docs"


@pytest.mark.parametrize(
    ("setting", "expected_message"),
    [
        ("exclud = []", "unknown key `exclud`"),
        ("label_first = 'yes'", "true or false"),
        ("base = 'no iri'", "absolute IRI"),
        ("exclude = [", "not valid TOML"),
    ],
)
def test_load_config_names_invalid_setting(notes, setting, expected_message):
    with pytest.raises(kg.ConfigError, match=expected_message):
        kg.Wiki(notes.write({"kg.toml": setting}).root)


@pytest.mark.parametrize(
    ("pattern", "page_count"), [("notes/x/", 1), ("notes/", 2), ("notes/*", 2)]
)
def test_build_applies_parent_gitignore_unless_it_ignores_whole_wiki(notes, pattern, page_count):
    notes.write({"../.gitignore": pattern, "x/Private.md": ""}, A="")
    assert notes.wiki.build(notes.out).pages == page_count


def test_load_config_applies_settings_to_named_wiki(notes):
    notes.write({"kg.toml": 'wiki = "../w"\nlabel_first = true', "../w/A.md": ""})
    assert kg.Wiki().config.label_first
