import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from helpers import PROJECT, commit_all, run_git
from markdown_it import MarkdownIt

from kg.finding import Finding
from kg.lint.formatters.job_summary import append_job_summary

SCRIPT = PROJECT / "action/resolve-base.sh"


def get_commit(directory, revision="HEAD"):
    return run_git(directory, "rev-parse", revision).strip()


@pytest.fixture
def remote(notes):
    """A pull request whose head is a merge, and whose base branch advanced after the event."""
    root = notes.root
    commit_all(notes.write(A="a").root)
    event_base = get_commit(root)
    run_git(root, "checkout", "-qb", "topic")
    commit_all(notes.write(B="b").root)
    run_git(root, "checkout", "-q", "main")
    commit_all(notes.write(C="c").root)
    run_git(root, "checkout", "-q", "topic")
    run_git(root, "merge", "-q", "--no-edit", "main")
    run_git(root, "checkout", "-q", "main")
    commit_all(notes.write(D="d").root)
    run_git(root, "checkout", "-q", "--detach")
    run_git(root, "merge", "-q", "--no-edit", "topic")
    run_git(root, "update-ref", "refs/pull/1/merge", "HEAD")
    run_git(root, "checkout", "-q", "main")
    commit_all(notes.write(E="e").root)
    return SimpleNamespace(root=root, event_base=event_base, clone=root.parent / "clone")


def run_script(remote, checkout, base):
    """Check out one commit as actions/checkout does, and run the script."""
    run_git(remote.root.parent, "init", "-q", "clone")
    run_git(remote.clone, "remote", "add", "origin", remote.root.as_uri())
    run_git(remote.clone, "fetch", "-q", "--depth=1", "origin", get_commit(remote.root, checkout))
    run_git(remote.clone, "checkout", "-q", "FETCH_HEAD")
    environment = os.environ | {
        "WIKI": "clone",
        "BASE": base,
        "PR_BASE_SHA": remote.event_base,
        "PR_BASE_REF": "main",
        "PR_HEAD_SHA": get_commit(remote.root, "topic"),
    }
    return subprocess.run(
        ["bash", SCRIPT], cwd=remote.root.parent, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("checkout", "base", "expected_merge_base"),
    [
        ("refs/pull/1/merge", None, "main~1"),
        ("topic", None, "main~2"),
        ("topic", "main", "main~2"),
        ("topic", "origin/main", "main~2"),
        ("main", "HEAD~2", "main~2"),
    ],
)
def test_script_resolves_base_in_shallow_clone(remote, checkout, base, expected_merge_base):
    result = run_script(remote, checkout, base or remote.event_base)
    merge_base = run_git(remote.clone, "merge-base", "HEAD", result.stdout.strip()).strip()
    assert merge_base == get_commit(remote.root, expected_merge_base)


def test_script_fetches_history_without_base(remote):
    result = run_script(remote, "main", "")
    assert (result.returncode, result.stdout) == (0, "")
    assert run_git(remote.clone, "rev-list", "--count", "HEAD").strip() == "4"


def test_script_rejects_unknown_base(remote):
    result = run_script(remote, "main", "no-such-branch")
    assert (result.returncode, result.stdout) == (2, "")
    assert "no-such-branch" in result.stderr


def test_github_format_appends_all_findings_to_job_summary(notes, tmp_path, monkeypatch):
    summary = tmp_path / "summary.md"
    summary.write_text("Earlier text")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    notes.write(A=" ".join(f"[[Gone{number}]]" for number in range(12)))
    notes.run("lint", "--select", "broken-link", "--format", "github")
    assert summary.read_text().startswith("Earlier text\n")
    assert summary.read_text().count("| broken-link | A.md:1 |") == 12


def test_job_summary_escapes_text_and_respects_size_limit(tmp_path):
    summary = tmp_path / "summary.md"
    warnings = [Finding("stale", "warning", "A.md", 1, 1, "é" * 1000)] * 600
    append_job_summary(summary, [*warnings, Finding("x", "error", "B.md", 1, 1, "a|<b>\n![c](d)")])
    assert 2**20 - 3000 < summary.stat().st_size <= 2**20
    html = MarkdownIt().enable("table").render(summary.read_text())
    assert "<td>a|&lt;b&gt;<br>![c](d)</td>" in html
    assert f"{601 - html.count('.md:1')} more findings" in html


def test_job_summary_has_the_diff_since_the_merge_base_and_the_impact(notes, tmp_path, monkeypatch):
    summary = tmp_path / "summary.md"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    commit_all(notes.write(Base="Ten jobs.", Plan="requires:: [[Base]]").root)
    run_git(notes.root, "branch", "topic")
    commit_all(notes.write(Later="later").root, "2026-02-01")
    run_git(notes.root, "checkout", "-q", "topic")
    commit_all(notes.write(Base="Forty jobs. #quota").root, "2026-03-01")
    executable = os.path.join(os.path.dirname(sys.executable), "kg")
    subprocess.run(["bash", PROJECT / "action/summarize-diff.sh", executable, "main"], check=True)
    notes.run("verify", "--base", "main", "--today", "2026-03-02", "--format", "github")
    text = summary.read_text()
    assert "| Base.md | changed | + wiki:tag quota |" in text
    assert "Later" not in text
    assert "### This change outdates 1 page\n\n| Page | Cause |\n|---|---|\n| Plan.md | " in text
