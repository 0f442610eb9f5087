"""Freshness across renames, reviews, ignored commits, and kinds of clone."""

import pytest
from helpers import TemporaryWiki, commit_all, make_idea, make_page, run_git

PLAN = make_page("requires: Base")
BASE = "The limit is 10.\n\n* It applies to every queue of the cluster.\n"


def commit_outdated_plan(notes):
    commit_all(notes.write(Base=BASE, Plan=PLAN).root, "2026-10-01")
    commit_all(notes.write(Base=BASE.replace("10", "50")).root, "2026-11-01")
    commit_all(notes.write(Base=BASE.replace("10", "99")).root, "2026-12-01")


def clone_wiki(notes, option):
    run_git(notes.root, "config", "uploadpack.allowFilter", "true")
    clone = TemporaryWiki(notes.root.parent / "clone")
    run_git(clone.root, "clone", "-q", option, notes.root.as_uri(), ".")
    return clone


def list_objects(wiki):
    return run_git(wiki.root, "cat-file", "--batch-check", "--batch-all-objects")


def test_raw_file_changes_by_its_bytes_and_not_by_a_rename(notes):
    notes.write({"raw/a.txt": "a b\n"}, Plan=make_page("source: raw/a.txt"))
    commit_all(notes.root, "2026-10-01")
    run_git(notes.root, "mv", "raw/a.txt", "raw/b.txt")
    commit_all(notes.write(Plan=make_page("source: raw/b.txt")).root, "2026-11-01")
    assert notes.get_locations("outdated") == []
    assert notes.write({"raw/b.txt": "a\nb\n"}).get_locations("outdated") == ["Plan.md:2"]


def test_following_a_renamed_raw_file_is_no_review(notes):
    notes.write({"raw/a.txt": "1"}, Plan=make_page("source: raw/a.txt"))
    commit_all(notes.root, "2026-10-01")
    commit_all(notes.write({"raw/a.txt": "2"}).root, "2026-10-02")
    run_git(notes.root, "mv", "raw/a.txt", "raw/b.txt")
    commit_all(notes.write(Plan=make_page("source: raw/b.txt")).root, "2026-11-01")
    assert notes.get_locations("outdated") == ["Plan.md:2"]


@pytest.mark.parametrize(("page", "expected"), [("Base", []), ("Plan", ["Plan.md:2"])])
def test_ignored_commit_neither_changes_nor_reviews(notes, page, expected):
    commit_all(notes.write(Base=BASE, Plan=PLAN).root, "2026-10-01")
    commit_all(notes.write(Base="Reworded.").root, "2026-11-01")
    if page == "Plan":
        commit_all(notes.write(Plan=f"{PLAN}Reworded.").root, "2026-11-02")
    assert notes.get_locations("outdated") != expected
    notes.write({".git-blame-ignore-revs": f"# Style\n{run_git(notes.root, 'rev-parse', 'HEAD')}"})
    assert notes.get_locations("outdated") == expected


def test_each_review_on_one_day_counts(notes):
    commit_all(notes.write(Base=BASE, Plan=PLAN).root, "2027-01-01")
    for limit in ("20", "30", "40"):
        commit_all(notes.write(Base=BASE.replace("10", limit)).root, "2027-01-01")
        assert notes.get_locations("outdated") == ["Plan.md:2"]
        notes.wiki.review("Plan")
        assert notes.get_locations("outdated") == []
        commit_all(notes.root, "2027-01-01")


def test_moving_the_wiki_directory_keeps_its_history(notes):
    commit_outdated_plan(notes)
    moved = TemporaryWiki(notes.root / "wiki")
    run_git(notes.root, "mv", "Base.md", "Plan.md", "wiki")
    assert moved.get_locations("outdated") == ["Plan.md:2"]
    commit_all(notes.root, "2026-12-20")
    assert moved.get_locations("outdated") == ["Plan.md:2"]


@pytest.mark.parametrize(
    ("option", "summary"),
    [
        ("--depth=1", "2 pages"),
        ("--filter=blob:none", "1 page"),
        ("--filter=tree:0", "2 pages"),
    ],
)
def test_incomplete_clone_fetches_nothing_and_counts_unknown_pages(notes, option, summary):
    commit_outdated_plan(notes)
    clone = clone_wiki(notes, option)
    objects = list_objects(clone)
    findings = clone.wiki.lint(select=["outdated"])
    assert findings == []
    assert findings.undated + findings.uncertain == int(summary[0])
    assert summary in clone.run("lint", "--wiki", clone.root, "--today", "2027-01-01").output
    assert list_objects(clone) == objects


def test_wiki_in_a_submodule_uses_the_history_of_the_submodule(notes, tmp_path):
    commit_outdated_plan(notes)
    project = TemporaryWiki(tmp_path / "project")
    commit_all(project.root, "2026-12-10")
    run_git(project.root, "-c", "protocol.file.allow=always", "submodule", "add", notes.root, "sub")
    commit_all(project.root, "2026-12-20")
    assert project.get_locations("outdated") == ["sub/Plan.md:2"]
    assert "+ The limit is 99." in project.run("lint", "--wiki", project.root / "sub").output


def test_velocity_ignores_an_import_a_rename_and_a_reformat(notes):
    def get_velocity():
        [idea] = notes.wiki.ideas()
        return idea.velocity_30d

    text = make_idea("a", "status: active", "created: 2025-01-01", body=BASE)
    commit_all(notes.write(A=text).root, "2026-12-20")
    assert get_velocity() == 0
    notes.wiki.move("A", "B")
    commit_all(notes.root, "2026-12-21")
    commit_all(notes.write(B=text.replace("* It", "- It")).root, "2026-12-22")
    assert get_velocity() == 0
    commit_all(notes.write(B=text.replace("10", "99")).root, "2026-12-23")
    assert get_velocity() == 1


@pytest.mark.parametrize(("old", "new", "expected"), [("10", "99", True), ("*", "-", False)])
@pytest.mark.parametrize("options", [[], ["--staged"], ["--base", "HEAD~1"]])
def test_verify_lists_the_impact_of_a_content_edit(notes, old, new, expected, options):
    commit_all(notes.write(Base=BASE, Plan=PLAN).root, "2026-12-01")
    run_git(notes.write(Base=BASE.replace(old, new)).root, "add", "-A")
    if "--base" in options:
        commit_all(notes.root, "2026-12-01")
    result = notes.run("verify", "--wiki", notes.root, "--today", "2027-01-01", *options)
    assert result.exit_code == 0
    assert ("Plan.md" in result.stderr) == expected


@pytest.mark.parametrize("other_files", [{}, {"archive/Queue.md": "An older page of that name."}])
def test_moving_a_page_that_was_added_after_its_backlink_is_no_change(notes, other_files):
    notes.write(other_files, Base=f"{BASE}\nIt limits [[Queue]].\n", Plan=PLAN)
    commit_all(notes.root, "2026-10-01")
    commit_all(notes.write(Queue="A list of jobs.").root, "2026-11-01")
    notes.wiki.move("Queue.md", "Backlog")
    assert "[[Backlog]]" in notes.read("Base.md")
    assert notes.get_locations("outdated") == []


def test_merge_does_not_restore_a_superseded_review(notes):
    commit_all(notes.write(Base=BASE, Plan=PLAN).root, "2026-10-01")
    run_git(notes.root, "checkout", "-qb", "topic")
    commit_all(notes.write(Base="No limit.", Plan=f"{PLAN}Draft.").root, "2026-10-02")
    commit_all(notes.write(Plan=f"{PLAN}\n").root, "2026-10-03")
    run_git(notes.root, "checkout", "-q", "main")
    commit_all(notes.write(Plan=make_page("tags: [a]", "requires: Base")).root, "2026-10-04")
    run_git(notes.root, "merge", "topic")
    assert notes.write(Base=BASE).get_locations("outdated") == ["Plan.md:3"]
