"""`kg push` is killed at each write, and the next push must repair the repository."""

import itertools
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import TemporaryWiki, commit_all, run_git

from kg.sync import merge
from kg.utils.git import Repository

UNCOUNTED_COMMANDS = {
    *("cat-file", "check-attr", "check-ignore", "config", "diff", "diff-tree", "hash-object"),
    *("log", "ls-files", "ls-remote", "ls-tree", "merge-base", "merge-file", "remote"),
    *("rev-list", "rev-parse", "status", "symbolic-ref"),
    # Here these write only unreferenced objects, a temporary index or the cache.
    *("checkout-index", "commit-tree", "read-tree", "write-tree"),
}
LOG_ENTRY = "\n## [2027-01-01] create | {}\n- by: Ada\n"


def write_page(notes, name):
    notes.write(
        {f"{name}.md": f"{name}\n"},
        index=notes.read("index.md") + f"- [[{name}]]\n",
        log=notes.read("log.md") + LOG_ENTRY.format(name),
        Hub=f"Hub.\n\nSee also: [{name}]({name})\n",
    )


@pytest.fixture
def diverged(notes):
    """A wiki whose uncommitted index, log and backlink conflict with the remote's."""
    run_git(notes.root, "init", "-q", "--bare", "-b", "main", "../remote.git")
    notes.write({".gitattributes": "index.md merge=union\nlog.md merge=union\n"})
    commit_all(notes.write(index="- [[Hub]]\n", log="# Log\n", Hub="Hub.\n").root)
    run_git(notes.root, "remote", "add", "origin", "../remote.git")
    run_git(notes.root, "push", "-q", "origin", "main")
    other = TemporaryWiki(notes.root.parent / "other")
    run_git(other.root, "clone", "-q", "../remote.git", ".")
    write_page(other, "Theirs")
    commit_all(other.root)
    run_git(other.root, "push", "-q")
    write_page(notes, "Ours")
    return notes


def assert_merged(notes, log_suffix=""):
    expected_log = "# Log\n" + LOG_ENTRY.format("Theirs") + LOG_ENTRY.format("Ours") + log_suffix
    assert notes.read("log.md") == expected_log
    assert notes.read("index.md") == "- [[Hub]]\n- [[Theirs]]\n- [[Ours]]\n"
    assert notes.read("Hub.md") == "Hub.\n\nSee also: [Theirs](Theirs), [Ours](Ours)\n"
    assert (notes.read("Ours.md"), notes.read("Theirs.md")) == ("Ours\n", "Theirs\n")
    assert run_git(notes.root, "status", "--porcelain", "-uno") == ""
    remote_head = run_git(notes.root.parent / "remote.git", "rev-parse", "main")
    assert remote_head == run_git(notes.root, "rev-parse", "HEAD")
    assert "<<<<<<<" not in run_git(notes.root, "log", "--patch", "-m")


KILL_SCRIPT = f"""
import os, sys, kg
remaining = int(sys.argv[1])
def count_write(event, arguments):
    global remaining
    if event == "subprocess.Popen":
        is_write = {UNCOUNTED_COMMANDS!r}.isdisjoint(arguments[1])
    else:
        is_write = event in ("os.rename", "os.remove") and os.getcwd() + "/" in str(arguments[0])
    if is_write and (remaining := remaining - 1) < 0:
        os.kill(os.getpid(), 9)
sys.addaudithook(count_write)
kg.Wiki(".").push("Ours")
"""


def test_push_recovers_from_a_kill_at_each_write(diverged, tmp_path):
    directories = [diverged.root, tmp_path / "remote.git"]
    for directory in directories:
        shutil.copytree(directory, tmp_path / "backup" / directory.name)
    generator = random.Random(12)
    for write_count in itertools.count():
        command = [sys.executable, "-c", KILL_SCRIPT, str(write_count)]
        status = subprocess.run(command, cwd=diverged.root, check=False).returncode
        assert status in (0, -9)
        # The user may edit before the next push, even while the file has conflict markers.
        log_suffix = generator.choice(["", LOG_ENTRY.format("Later")])
        diverged.write(log=diverged.read("log.md") + log_suffix)
        assert diverged.wiki.push("Again").outcome == "pushed", write_count
        assert_merged(diverged, log_suffix)
        if status == 0:
            break
        for directory in directories:
            for path in directory.iterdir():
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
            shutil.copytree(tmp_path / "backup" / directory.name, directory, dirs_exist_ok=True)
    assert write_count > 12


@pytest.mark.parametrize("is_index_written", [False, True])
def test_push_recovers_from_a_kill_inside_git_merge(diverged, monkeypatch, is_index_written):
    git_directory = diverged.root / ".git"
    start_merge = merge.start_merge

    def interrupt_merge(repository: Repository, theirs):
        old_index = (git_directory / "index").read_bytes()
        start_merge(repository, theirs)
        (git_directory / "MERGE_HEAD").unlink()
        if not is_index_written:
            diverged.write({".git/index": old_index, ".git/index.lock": ""}, Theirs="")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(merge, "start_merge", interrupt_merge)
        diverged.wiki.push("Ours")
    if not is_index_written:
        result = diverged.run("push")
        assert (result.exit_code, "index.lock exists" in result.stderr) == (3, True)
        (git_directory / "index.lock").unlink()
    assert diverged.wiki.push().outcome == "pushed"
    assert_merged(diverged)
