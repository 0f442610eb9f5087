"""A full disk, a missing program or a vanishing file gives a clear error and loses nothing."""

import os
import resource
import subprocess
import sys

import pytest
from helpers import commit_all, make_page

from kg.graph import full_build


def run_kg(*arguments, max_file_bytes=resource.RLIM_INFINITY, **environment):
    return subprocess.run(
        [sys.executable, "-m", "kg", *arguments],
        env=os.environ | environment,
        preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes)
        ),
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("command", ["new B --type concept --extends A", "log a b"])
def test_edit_rolls_back_when_the_disk_is_full(notes, command):
    before = notes.write(A="a", index="", log="Line.\n" * 400_000).read_files()
    notes.wiki.lint()
    process = run_kg(*command.split(), max_file_bytes=2_000_000, KG_BY="x")
    assert (process.returncode, notes.read_files()) == (2, before)
    assert "File too large" in process.stderr


def test_cache_is_rebuilt_after_the_disk_was_full(notes):
    notes.write(A=make_page("type: concept"))
    process = run_kg("query", "notes-by-type", max_file_bytes=40_000)
    assert (process.returncode, "KG_CACHE_DIR" in process.stderr) == (2, True)
    assert notes.wiki.query("notes-by-type").rows == [{"type": "concept", "count": 1}]


def test_without_git_lint_runs_and_verify_fails(notes):
    commit_all(notes.write(A="a").root)
    lint, verify = (run_kg(command, PATH="/none") for command in ("lint", "verify"))
    assert (lint.returncode, "git is not installed" in lint.stderr) == (0, True)
    assert (verify.returncode, "Install git" in verify.stderr) == (2, True)


def test_build_reports_a_page_deleted_while_it_runs(notes, monkeypatch):
    def read_page(root, path):
        (root / "B.md").unlink(missing_ok=True)
        return original_read_page(root, path)

    original_read_page = full_build.read_page
    monkeypatch.setattr(full_build, "read_page", read_page)
    summary = notes.write(A="[[B]]", B="b", C="c").wiki.build(notes.out)
    assert [(f.path, f.message) for f in summary.findings] == [
        ("B.md", "Cannot read the file: No such file or directory.")
    ]
    assert notes.write(B="b").get_locations("unreadable") == ["B.md:1"]
    assert notes.get_locations("unreadable", "broken-link") == ["A.md:1"]


def test_lint_rejects_a_deeply_dotted_toml_key(notes):
    (finding,) = notes.write(A="+++\n" + "a." * 200_000 + "a = 1\n+++\n").get_findings("unreadable")
    assert "64 levels" in finding.message
