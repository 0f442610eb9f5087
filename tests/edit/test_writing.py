import itertools
import subprocess
import sys

import pytest
from helpers import TODAY, TemporaryWiki, create_temporary_wiki, make_page
from hypothesis import example, given
from hypothesis import strategies as st

import kg
from kg.graph.vocabulary import load_vocabulary


def test_new_adds_backlinks_index_and_log_entries(notes):
    notes.wiki.init()
    notes.wiki.new("Quota model", "concept", description="Shares")
    notes.run("new", "Go: soft", "--type", "Decision", "--extends", "quota model", "--today", TODAY)
    assert 'extends: "[[Quota-Model]]"' in notes.read("Go-Soft.md")
    assert "## Rejected alternatives" in notes.read("Go-Soft.md")
    assert notes.read("Quota-Model.md").endswith("See also: [Go: soft](Go-Soft)\n")
    assert "- [Quota model](Quota-Model) — Shares\n" in notes.read("index_notes.md")
    assert "## [2027-01-01] create | Go: soft\n- by: Ada via pytest\n" in notes.read("log_notes.md")
    assert notes.wiki.lint() == []


def test_new_page_of_any_type_passes_lint(notes):
    notes.wiki.init()
    notes.wiki.new("Base", "area")
    edges = {"derived_from": ["Base"], "area": ["Base"]}
    for _, name in load_vocabulary(notes.wiki.config).types.values():
        notes.wiki.new(f"One {name}", name, edges, description="x")
    assert [
        (finding.path, finding.message)
        for finding in notes.wiki.lint()
        if finding.severity != "info"
    ] == []


@pytest.mark.parametrize(
    ("arguments", "status", "expected_message"),
    [
        (["a", "--type", "concept"], 1, "A.md already exists"),
        (["B", "--type", "concpt"], 2, "Did you mean `concept`"),
        (["B", "--type", "concept", "--up", "Nope"], 2, "no page `Nope`"),
        (["B", "--type", "concept", "--folder", "../x"], 1, "inside the wiki"),
        (["B", "--type", "concept", "--folder", "link"], 1, "inside the wiki"),
        (["B", "--type", "concept", "--folder", "templates"], 1, "would not be a page"),
        (["../..", "--type", "concept"], 2, "needs a letter"),
    ],
)
def test_new_with_invalid_arguments_changes_nothing(notes, arguments, status, expected_message):
    (notes.root / "link").symlink_to(notes.root.parent)
    before = notes.write(A="x", log="").read_files()
    result = notes.run("new", *arguments)
    assert (result.exit_code, notes.read_files()) == (status, before)
    assert expected_message in result.stderr


@given(st.text(st.sampled_from("./\\ \n\0:\"'#[]|%$<>*-&é中Aa1") | st.characters(), max_size=12))
@example("../../etc/passwd")
@example("x\n---\ntype: [[Gone]] <!-- %%")
@example("index")
@example("a" * 400)
def test_new_treats_any_title_as_text(title):
    with create_temporary_wiki({"index.md": "# Index\n", "log.md": ""}) as notes:
        page, *_ = notes.wiki.new(f"{title} z", "concept")
        assert set(notes.read_files()) == {"index.md", "log.md", page.path}
        assert [*notes.root.parent.iterdir()] == [notes.root]
        assert {finding.rule for finding in notes.wiki.lint()} == {"orphan"}
        assert {edge[1] for edge in notes.wiki.page("index").links} == {page.path}


def test_log_preserves_line_endings_and_escapes_the_subject(notes):
    notes.write(log="\ufeff# Log\r\n").wiki.log("update", "a\n## [[b]]")
    entry = "## [2027-01-01] update | a \\#\\# \\[\\[b\\]\\]\r\n- by: Ada via pytest\r\n"
    assert notes.read("log.md") == f"\ufeff# Log\r\n\r\n{entry}"
    with pytest.raises(kg.UsageError, match="one word"):
        notes.wiki.log("a | b", "x")


KILL_SCRIPT = """
import os, sys
from kg.cli import main
remaining_writes = int(sys.argv.pop(1))
def kill_at_write(event, arguments):
    global remaining_writes
    if event in ("os.rename", "os.remove") and "notes" in os.fspath(arguments[0]).split("/"):
        is_journal = ".kg-journal" in os.fspath(arguments[event == "os.rename"])
        if os.path.exists(arguments[0]) and not is_journal:
            remaining_writes -= 1
        if remaining_writes < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(kill_at_write)
main()
"""


@pytest.mark.parametrize(
    "command",
    [
        "init --agent claude",
        "new C --type concept --extends A",
        "log update x",
        "ingest 2027-01-01.txt",
        "distill .",
        "reject Draft no",
    ],
)
def test_killed_command_leaves_no_partial_file(tmp_path, command):
    def run_killed_at(write_index):
        (tmp_path / str(write_index)).mkdir()
        notes = TemporaryWiki(tmp_path / str(write_index) / "notes").write(files)
        arguments = [
            sys.executable,
            "-c",
            KILL_SCRIPT,
            str(write_index),
            *command.split(),
            "--wiki",
            ".",
        ]
        status = subprocess.run(
            arguments, cwd=notes.root, capture_output=True, check=False
        ).returncode
        assert status in (0, -9)
        return status, {
            path: content
            for path, content in notes.read_files().items()
            if not path.startswith(".kg-") and not path.endswith(".tmp")
        }

    files = {"A.md": b"a\n", "index.md": b"- [[A]]\n", "log.md": b"# Log\n"}
    files |= {"staging/Draft.md": make_page("extends: A").encode()}
    files |= {"2027-01-01.txt": b"## Quota\nBorrowing is off.\n"}
    command += " --today 2027-01-01"
    completed_files = run_killed_at(99)[1]
    for write_index in itertools.count():
        status, remaining_files = run_killed_at(write_index)
        assert all(
            text in (files.get(path), completed_files.get(path))
            for path, text in remaining_files.items()
        )
        assert files["staging/Draft.md"] in remaining_files.values()
        if status == 0:
            break
    assert write_index > 0
