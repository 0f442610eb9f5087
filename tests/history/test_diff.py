import random

import pytest
from helpers import commit_all, make_page
from markdown_it import MarkdownIt

import kg
from kg.history.renames import detect_renames


def list_rows(notes, *revisions):
    return [tuple(row.values()) for row in notes.wiki.diff(*revisions)]


def test_diff_compares_commits_dates_and_the_working_tree(notes):
    commit_all(notes.write(A=make_page("size: 1")).root, "2026-01-01")
    commit_all(notes.write(A=make_page("size: 2")).root, "2026-02-01")
    assert list_rows(notes) == []
    notes.write(A=make_page("size: 3"))
    for revisions, old, new in [((), 2, 3), (("HEAD~",), 1, 3), (("HEAD", "2026-01-15"), 2, 1)]:
        assert list_rows(notes, *revisions) == [
            ("removed", "A.md", "field:size", old),
            ("added", "A.md", "field:size", new),
        ]
    assert list_rows(notes, "HEAD", "HEAD") == []


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("text", ["", "[a](A.md)", "[[B#Top]]\n# Top", "---\nx: {y: 1}\n---\n"])
def test_move_is_one_row(notes, text, is_committed):
    commit_all(notes.write(A=make_page("requires: B", body="[b](B.md)"), B=text).root)
    notes.wiki.move("B", "sub/New Name")
    if is_committed:
        commit_all(notes.root)
    rows = list_rows(notes, *(["HEAD~", "HEAD"] if is_committed else []))
    assert rows == [("renamed", "sub/New Name.md", "kg:path", "B.md")]


def test_rename_with_an_edit_shows_both(notes):
    body = "The limit is ten jobs for each of the queues."
    commit_all(notes.write(B=make_page("title: B", body=body)).root)
    (notes.root / "B.md").unlink()
    assert list_rows(notes.write(C=make_page("title: C", body=body))) == [
        ("renamed", "C.md", "kg:path", "B.md"),
        ("removed", "C.md", "dcterms:title", "B"),
        ("added", "C.md", "dcterms:title", "C"),
    ]


def test_text_groups_by_page_and_omits_implied_rows(notes):
    commit_all(notes.write(A=make_page("tags: [x]", body="[[New]]"), Old="# Old").root)
    (notes.root / "Old.md").unlink()
    notes.write(A=make_page("tags: [y, z]", body="[[New]]"), New="requires:: [[A]]")
    assert notes.run("diff").stdout == (
        "A.md (changed)\n  - wiki:tag x\n  + wiki:tag y and z\n"
        "New.md (added)\n  + wiki:requires A.md\n"
        "Old.md (removed)\n"
        "3 pages: 1 added, 1 removed, 1 changed.\n"
    )
    assert "added,New.md,kg:path,New.md\n" in notes.run("diff", "--format", "csv").stdout


def test_inserted_mapping_changes_no_other(notes):
    commit_all(notes.write(A=make_page("runs: [{n: 1}, {n: 2}]")).root)
    notes.write(A=make_page("runs: [{n: 0}, {n: 1}, {n: 2}]"))
    assert list_rows(notes) == [("added", "A.md", "field:runs/field:n", 0)]


def test_new_base_iri_changes_no_statement(notes):
    commit_all(notes.write({"kg.toml": ""}, A="[[B]] [[Missing]]", B="b").root)
    assert list_rows(notes.write({"kg.toml": 'base = "https://example.org/"'})) == []


def test_base_without_the_wiki_adds_every_page(notes):
    commit_all(notes.write({"README.md": "r"}).root)
    notes.write({"wiki/A.md": "a"})
    assert kg.Wiki("wiki").diff().format() == "A.md (added)\n1 page: 1 added.\n"
    with pytest.raises(kg.UsageError, match="has no page"):
        kg.Wiki("wiki").diff("HEAD", "HEAD")


def test_markdown_is_escaped_and_bounded(notes):
    commit_all(notes.write(A="a").root)
    notes.write(A=make_page("title: '<img src=x> | *b* [c](d)'", "owner: '@ada'"))
    html = MarkdownIt().enable("table").render(notes.wiki.diff().format("md"))
    assert "&lt;img src=x&gt; | *b* [c](d)" in html
    assert "<code>@ada</code>" in html
    fields = [f"key{index}: {'é' * 200}" for index in range(25)]
    notes.write({f"0-{index}.md": make_page(*fields) for index in range(30)})
    text = notes.wiki.diff().format("md")
    assert len(text.encode()) <= 60_000
    assert "| A.md | changed |" in text
    assert "Not shown: " in text


def test_detect_renames_leaves_no_similar_pair_unmatched():
    generator = random.Random(1)
    for _ in range(100):
        texts = {
            f"{side}{index}.md": set(generator.sample("abcdefghij", generator.randint(1, 6)))
            for side in "on"
            for index in range(4)
        }

        def read_text(path, texts=texts):
            return " ".join(texts[path])

        def is_similar(old, new, texts=texts):
            return len(texts[old] & texts[new]) * 2 >= len(texts[old] | texts[new])

        removed, added = list(texts)[:4], list(texts)[4:]
        renames = detect_renames(removed, added, read_text, read_text)
        assert all(is_similar(old, new) for new, old in renames.items())
        assert len(set(renames.values())) == len(renames)
        unmatched = set(removed) - set(renames.values())
        assert not any(is_similar(old, new) for old in unmatched for new in added - renames.keys())
