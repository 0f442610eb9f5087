"""Edits that are killed at each write, and their recovery."""

import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from subprocess import PIPE

import kill_server
import pytest
from helpers import TemporaryWiki, commit_all, make_page, run_git
from kill_server import run_killed

import kg
from kg.edit.change import Change, apply_tentatively
from kg.edit.journal import Journal, has_interrupted_edit
from kg.edit.line_merge import merge_lines
from kg.edit.move import move_page
from kg.edit.transaction import lock_for_editing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks the test process")

FILES = {
    "Hub.md": "---\ntitle: The hub\n---\nSee [A](A.md).\n",
    "A.md": "[[Hub]] and [[The hub]]\n",
    "B.md": "[[Hub]] and [[The hub]]\n",
    "index.md": "- [[A]]\n- [[Hub]]\n",
    "log.md": "# Log\n",
    "staging/Draft.md": make_page("extends: A", body="Staged text.\n"),
    "staging/Draft.json": '{"format": 1}',
    "staging/Bad.md": make_page("extends: A", "requires: Gone", body="Ungated text.\n"),
}
COMMANDS = {
    "mv": "mv Hub new/Centre",
    "fix": "lint --fix",
    "promote": "promote Draft --today 2027-01-01",
    "refused": "promote Bad --today 2027-01-01",
}
USER_LINE = b"A line that the user added.\n"


@pytest.fixture
def kill_command(notes):
    """A function that runs a command of COMMANDS, and returns whether it was killed."""
    command = [sys.executable, kill_server.__file__]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as server:

        def run_command(name, write_index):
            arguments = [*COMMANDS[name].split(), "--wiki", str(notes.root)]
            request = json.dumps([str(notes.root), write_index, arguments])
            print(request, file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield run_command


def reset_wiki(notes, files=FILES):
    for path in notes.root.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return notes.write(files).read_files()


def run_recovery(notes):
    with lock_for_editing(notes.wiki.config):
        pass


def read_visible_files(notes):
    return {path: data for path, data in notes.read_files().items() if not path.startswith(".kg-")}


def interrupt_edit(notes, monkeypatch, command, files=FILES):
    """Leave the state of `command` killed just after it has written A.md."""
    apply_step = Journal.apply_step

    def apply_and_exit(journal, index, content):
        apply_step(journal, index, content)
        if journal.steps[index].path == "A.md":
            raise SystemExit

    reset_wiki(notes, files)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "apply_step", apply_and_exit)
        patch.setattr("kg.edit.change.roll_back", lambda _: None)
        notes.run(*COMMANDS[command].split())


@pytest.mark.parametrize("name", ["mv", "fix", "promote", "refused"])
def test_killed_edit_is_completed_or_rolled_back(notes, kill_command, name):
    generator = random.Random(name)
    before = reset_wiki(notes)
    notes.run(*COMMANDS[name].split())
    after = notes.read_files()
    assert (after == before) == (name == "refused")
    for write_index in itertools.count():
        reset_wiki(notes)
        if not kill_command(name, write_index):
            break
        interrupted = read_visible_files(notes)
        edited_path = None
        if interrupted not in (before, after) and generator.random() < 0.5:
            edited_path = generator.choice(sorted(set(interrupted) & {"A.md", "B.md", "log.md"}))
            notes.write({edited_path: interrupted[edited_path] + USER_LINE})
        run_killed(notes.root, generator.randrange(10), lambda: run_recovery(notes))
        run_recovery(notes)
        files = notes.read_files()
        if edited_path:
            assert USER_LINE in files[edited_path]
            files[edited_path] = files[edited_path].replace(USER_LINE, b"")
        assert files in (before, after), write_index
        assert not [*notes.root.rglob(".kg-*")]
    assert write_index > 8


@pytest.mark.parametrize("path", ["A.md", "B.md", "new/Centre.md"])
def test_recovery_keeps_links_valid_when_a_rewritten_line_was_edited(
    notes, monkeypatch, caplog, path
):
    interrupt_edit(notes, monkeypatch, "mv")
    text = notes.read(path).replace(" and ", " or ").replace("See", "Read")
    notes.write({path: text})
    run_recovery(notes)
    assert notes.read(path) == text
    assert notes.get_findings("broken-link") == []
    assert path in caplog.text
    assert ("Rolled back" if path == "B.md" else "Completed") in caplog.text


@pytest.mark.parametrize("name", ["Hub", "hub.md", "The hub", "notes/Hub.md"])
def test_move_page_succeeds_when_recovery_completes_the_same_move(notes, monkeypatch, name):
    reset_wiki(notes)
    expected_changes = notes.wiki.move("Hub", "new/Centre")
    expected_files = notes.read_files()
    interrupt_edit(notes, monkeypatch, "mv")
    monkeypatch.chdir(notes.root.parent)
    assert move_page(notes.wiki.config, name, "new/Centre", write=True) == expected_changes
    assert notes.read_files() == expected_files
    with pytest.raises(kg.UsageError, match="no page"):
        move_page(notes.wiki.config, "Hub", "new/Centre", write=True)


@pytest.mark.parametrize(
    ("name", "destination", "error"),
    [
        ("Hub", "Other", kg.UsageError),
        ("Gone", "new/Centre", kg.UsageError),
        ("B", "new/Centre", kg.EditError),
    ],
)
def test_move_page_fails_when_recovery_completes_another_move(
    notes, monkeypatch, name, destination, error
):
    interrupt_edit(notes, monkeypatch, "mv")
    with pytest.raises(error):
        move_page(notes.wiki.config, name, destination, write=True)


@pytest.mark.parametrize("hub_text", [FILES["Hub.md"], "No links.\n"])
def test_recovery_after_git_checkout_removes_the_moved_copy(notes, kill_command, caplog, hub_text):
    commit_all(notes.write(FILES | {"Hub.md": hub_text}).root)
    for write_index in itertools.count():
        assert kill_command("mv", write_index)
        is_last_write = "Centre" in notes.read("index.md")
        run_git(notes.root, "checkout", ".")
        run_recovery(notes)
        assert run_git(notes.root, "status", "--porcelain", "--ignored") == "", write_index
        assert not (notes.root / "new").exists()
        if is_last_write:
            break
    assert "Rolled back" in caplog.text
    assert "Review it" not in caplog.text


@pytest.mark.parametrize("edited_path", ["new/Centre.md", "Hub.md"])
def test_recovery_keeps_and_names_a_moved_copy_that_differs(
    notes, monkeypatch, caplog, edited_path
):
    interrupt_edit(notes, monkeypatch, "mv")
    notes.write(FILES).write({edited_path: "Other text.\n"})
    expected_files = read_visible_files(notes)
    run_recovery(notes)
    assert notes.read_files() == expected_files
    assert "Kept new/Centre.md" in caplog.text
    assert "Left Hub.md" not in caplog.text


def test_recovery_completes_a_move_despite_an_empty_file_at_the_source(notes, monkeypatch):
    interrupt_edit(notes, monkeypatch, "mv")
    run_recovery(notes.write(Hub=""))
    assert "[[Centre]]" in notes.read("B.md")


def test_has_interrupted_edit_is_true_until_recovery(notes, monkeypatch):
    assert not has_interrupted_edit(notes.root)
    interrupt_edit(notes, monkeypatch, "mv")
    assert has_interrupted_edit(notes.root)
    assert "An edit was interrupted" in notes.run("lint", "--fail-on", "never").output
    run_recovery(notes)
    assert not has_interrupted_edit(notes.root)


def test_recovery_names_a_file_that_it_cannot_merge(notes, monkeypatch, caplog):
    interrupt_edit(notes, monkeypatch, "mv")
    notes.write(A="[[Centre]], edited\n", B="[[Hub]], edited\n")
    run_recovery(notes)
    assert (notes.read("A.md"), notes.read("B.md")) == ("[[Centre]], edited\n", "[[Hub]], edited\n")
    assert "Left B.md unchanged" in caplog.text


def test_recovery_needs_no_cache_and_dry_runs_do_not_recover(notes, monkeypatch, tmp_path):
    interrupt_edit(notes, monkeypatch, "mv")
    interrupted = notes.read_files()
    monkeypatch.setenv("KG_CACHE_DIR", str(tmp_path / "other-cache"))
    notes.run("lint", "--diff")
    assert notes.read_files() == interrupted
    commit_all(notes.root)
    assert ".kg-" not in run_git(notes.root, "ls-files")
    notes.run("log", "update", "x")
    assert "[[Centre]]" in notes.read("B.md")


def test_fix_after_a_killed_fix_adds_no_duplicate_index_entry(notes, monkeypatch):
    interrupt_edit(notes, monkeypatch, "fix", FILES | {"kg.toml": 'conventions = ["template"]'})
    notes.run("lint", "--fix")
    assert notes.read("index.md").count("[[B]]") == 1


def test_journal_from_another_directory_writes_nothing(notes, monkeypatch, tmp_path, caplog):
    interrupt_edit(notes, monkeypatch, "mv")
    clone = TemporaryWiki(tmp_path / "clone").write(notes.read_files())
    [journal] = clone.root.glob(".kg-*")
    journal.rename(clone.root / f".kg-journal-{clone.root.stat().st_ino:x}-0")
    before = clone.read_files()
    run_recovery(clone)
    assert clone.read_files() == before
    assert "Ignored the edit journal" in caplog.text


def test_edit_of_the_enclosing_repository_is_recovered(tmp_path):
    project = TemporaryWiki(tmp_path / "project").write({".git/HEAD": ""})
    wiki = TemporaryWiki(project.root / "wiki")

    def edit_and_kill_process():
        with apply_tentatively(project.root, [Change("AGENTS.md", "", "text", is_new=True)]):
            os.kill(os.getpid(), signal.SIGKILL)

    assert run_killed(project.root, -1, edit_and_kill_process)
    assert "AGENTS.md" in project.read_files()
    run_recovery(wiki)
    assert project.read_files() == {}


def test_recovery_waits_for_a_running_transaction(notes):
    recovery = threading.Thread(target=run_recovery, args=[notes])
    with apply_tentatively(notes.root, [Change("C.md", "", "text", is_new=True)]):
        recovery.start()
        recovery.join(0.3)
    recovery.join()
    assert notes.read("C.md") == "text"


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\n", "a\nb\nc\n", "a\nc\n"),
        ("A\nb\n", "X\nb\n", None),
        ("a\nb\nc\n", "a\nb\nd\n", None),
    ],
)
def test_merge_lines_combines_changes_or_reports_a_conflict(ours, theirs, expected):
    assert merge_lines("a\nb\n", ours, theirs) == expected
