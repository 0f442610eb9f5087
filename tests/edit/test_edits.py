import random

import pytest
from helpers import create_temporary_wiki, make_page, run_git
from hypothesis import given
from hypothesis import strategies as st

import kg
from kg.edit.journal import Journal


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x", "---\nlast_verified: 2027-01-01\n---\nx"),
        (
            "\ufeff---\r\na: 1\r\n---\r\n",
            "\ufeff---\r\na: 1\r\nlast_verified: 2027-01-01\r\n---\r\n",
        ),
        (make_page("Reviewed: '7 May 2026' # me"), make_page("Reviewed: '2027-01-01' # me")),
        (make_page("verified:", "a: 1"), make_page("verified: 2027-01-01", "a: 1")),
        (
            make_page("last_verified: yes"),
            make_page("last_verified: yes", "last_reviewed: 2027-01-01"),
        ),
        ("+++\n[t]\na = 1\n+++\n", "+++\nlast_verified = 2027-01-01\n[t]\na = 1\n+++\n"),
    ],
)
def test_review_changes_only_the_date(notes, before, after):
    notes.write(A=before).wiki.review("A")
    assert notes.read("A.md") == after


@pytest.mark.parametrize("text", [make_page("{a: 1}"), "---\na: 1\n", b"caf\xe9"])
def test_review_rejects_an_unsafe_edit(notes, text):
    with pytest.raises(kg.EditError):
        notes.write(A=text).wiki.review("A")


def apply_fixes(notes):
    return notes.wiki.fix(notes.wiki.lint())


def test_fix_keeps_the_text_of_an_inexact_link(notes):
    table = "| a |\n|---|\n| {} |"
    notes.write({"d/wal.md": make_page("title: I/O log", body="# H")})
    notes.write(
        A=make_page(
            "up: '[[I/O log]]'",
            body="[[I/O log#H]] [x](<I/O log>)\n\n" + table.format("[[I/O log]]"),
        )
    )
    apply_fixes(notes)
    body = "[[wal#H|I/O log#H]] [x](<d/wal>)\n\n" + table.format("[[wal\\|I/O log]]")
    assert notes.read("A.md") == make_page("up: '[[wal]]'", body=body)


def test_fix_converts_unquoted_links_to_a_list(notes):
    apply_fixes(
        notes.write(A=make_page("related: [[B]], [[nick]]"), B="", C=make_page("alias: nick"))
    )
    assert notes.read("A.md") == make_page('related: ["[[B]]", "[[C]]"]')


def test_fix_adds_an_index_entry_after_its_siblings(notes):
    notes.write(
        SCHEMA_x="", index_x="## One\n- [A](A)\n\n## Two\nText\n", A=make_page("up: index_x")
    )
    apply_fixes(
        notes.write(
            {"B b.md": make_page("up: index_x", "title: '[b]'", "description: Bee."), "C.md": ""}
        )
    )
    assert (
        notes.read("index_x.md")
        == "## One\n- [A](A)\n- [\\[b\\]](B%20b) — Bee.\n\n## Two\nText\n\n- [C](C)\n"
    )


_LINES = [
    "title: a: b",
    "related: [[B]], [[nick]]",
    "up: [[nick]]",
    "x: @y",
    "tags:\n- @a\n- b",
    "k: [a",
]
_BODIES = [
    "[[nick]]",
    "[[nick|x]]",
    "![[nick]]",
    "[x](nick)",
    "[x][r]\n\n[r]: nick",
    "| [[nick]] |\n|-|",
]


@given(
    st.lists(st.sampled_from(_LINES), max_size=3),
    st.lists(st.sampled_from(_BODIES), max_size=3),
    st.sampled_from(["\n", "\r\n"]),
)
def test_fix_is_idempotent(lines, bodies, line_end):
    text = make_page(*lines, body="\n\n".join(bodies)).replace("\n", line_end)
    with create_temporary_wiki(
        {"A.md": text, "B.md": make_page("alias: nick"), "SCHEMA_x.md": "", "index_x.md": text}
    ) as notes:
        apply_fixes(notes)
        assert notes.get_findings("inexact-link", "not-in-index") == []
        assert apply_fixes(notes) == []


def generate_wiki(generator):
    paths = generator.sample(
        [
            f"{directory}{name}.md"
            for directory in ("", "a/", "a/b/", "c/")
            for name in ("One", "Two", "T 3", "index")
        ],
        9,
    )

    def generate_link(source):
        path = generator.choice([*paths, "a/Gone.md"])
        name = path.rpartition("/")[2][:-3]
        relative = "../" * source.count("/") + path
        return generator.choice(
            [
                *(
                    f"[[{name}]]",
                    f"[[{name.lower()}#H|x]]",
                    f"![[{path}]]",
                    f"[[{name}\\|x]]",
                    "[[nick]]",
                ),
                *(
                    f"[x](<{relative}>)",
                    f"[x](/{path.replace(' ', '%20')}#h 't')",
                    "[x](./)",
                    "![](/p.png)",
                ),
                f"[x][{generator.randrange(10**9)}]".replace("[x]", "[r]") + f"<{relative}>",
            ]
        )

    def generate_page(path):
        bare = ", ".join(p.rpartition("/")[2][:-3] for p in generator.sample(paths, 2))
        links = [generate_link(path) for _ in range(4)]
        body = "\n\n".join(
            f"{link.partition('<')[0]}\n\n{link[3:].replace('<', ': <')}"
            if link.startswith("[r]")
            else link
            for link in links
        )
        alias = ["alias: nick"] if path == paths[0] else []
        return make_page(
            f"id: {paths.index(path)}",
            *alias,
            f"source: {bare}",
            f'up: "[[{generator.choice(paths)}]]"',
            body=body,
        )

    return paths, {path: generate_page(path) for path in paths} | {"p.png": ""}


def build_triples_by_id(notes):
    triples = notes.build_triples(validate=False)
    ids = {s: o for s, p, o in triples if p == "field:id"}
    path_predicates = ("kg:path", "dcterms:title", "kg:isNavigation")
    return {(ids.get(s, s), p, ids.get(o, o)) for s, p, o in triples if p not in path_predicates}


@pytest.mark.parametrize("seed", range(10))
def test_move_preserves_the_graph_except_for_names(notes, seed):
    generator = random.Random(seed)
    paths, files = generate_wiki(generator)
    graph = build_triples_by_id(notes.write(files))
    move_count = 0
    for _ in range(60):
        index = generator.randrange(len(paths))
        new = (
            generator.choice(["", "a/", "a/b/", "d/e/"])
            + generator.choice(["One", "Two", "N (é)", "nick", "New"])
            + ".md"
        )
        try:
            notes.wiki.move(f"/{paths[index]}", new)
            paths[index] = new
            move_count += 1
        except kg.EditError:
            pass
        assert build_triples_by_id(notes) == graph
        if move_count == 10:
            break
    assert move_count == 10


@pytest.mark.parametrize("destination", ["B", "../Out", "templates/A", ".hidden/A", "a|b", "Text"])
def test_move_rejects_an_unsafe_destination(notes, destination):
    notes.write(A="", B=make_page("author: Text", body="[[A]]"))
    assert notes.run("mv", "A", destination).exit_code == 1
    assert sorted(p.name for p in notes.root.iterdir()) == ["A.md", "B.md"]


def test_move_rolls_back_after_a_write_error(notes, monkeypatch):
    files = {"A.md": "[b](B.md)", "B.md": "[[A]]", "C.md": "[[A]]"}
    apply_step = Journal.apply_step

    def apply_or_fail(journal, index, content):
        if journal.steps[index].path == "C.md":
            raise kg.FileError("The disk is full.")
        apply_step(journal, index, content)

    monkeypatch.setattr(Journal, "apply_step", apply_or_fail)
    assert notes.write(files).run("mv", "A", "d/New").exit_code == 2
    assert {path.name: path.read_text() for path in notes.root.iterdir()} == files


def test_move_diff_writes_nothing_and_applies_with_git(notes):
    notes.write(A="[b](B.md)", B="[[A]]\r\n")
    notes.write({"../patch": notes.run("mv", "A", "d/New", "--diff").stdout_bytes})
    run_git(notes.root, "apply", "../patch")
    assert (notes.read("d/New.md"), notes.read("B.md")) == ("[b](../B.md)", "[[New]]\r\n")


def test_review_preserves_the_file_mode(notes):
    (notes.write(A="").root / "A.md").chmod(0o600)
    notes.wiki.review("A")
    assert (notes.root / "A.md").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('[[B]]\n\n[B]: B.md "B"', '[[C]]\n\n[C]: d/C.md "B"'),
        ("[q](B.md?plain=1#h)", "[q](d/C.md?plain=1#h)"),
        ("> [e](\n> B.md)", "> [e](\n> d/C.md)"),
        ("[![i](B.md)](B.md 'B.md')", "[![i](d/C.md)](d/C.md 'B.md')"),
    ],
)
def test_move_preserves_link_syntax(notes, before, after):
    notes.write({"e/x.txt": ""}, A=before, B="[dir](e/)").wiki.move("B", "d/C")
    assert (notes.read("A.md"), notes.read("d/C.md")) == (after, "[dir](../e/)")
