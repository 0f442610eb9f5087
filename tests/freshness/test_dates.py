import datetime

from helpers import TemporaryWiki, commit_all, make_page, run_git

import kg

DATES_QUERY = "SELECT * { GRAPH kg:dates { ?p kg:reviewedOn ?r OPTIONAL { ?p kg:changedOn ?c } } }"


def query_change_dates(notes):
    return {row["p"]: str(row["c"]) for row in notes.wiki.query(DATES_QUERY)}


def test_compute_dates_uses_frontmatter_without_git(notes):
    notes.write(A=make_page("created: 2026-01-01", "verified: 2026-03-01"), C="")
    notes.write(B=make_page("created: 2026-01-01", "updated: [2026-05-01, 2026-02-01]"))
    rows = {row["p"]: (str(row["c"]), str(row["r"])) for row in notes.wiki.query(DATES_QUERY)}
    assert rows == {"A.md": ("2026-01-01", "2026-03-01"), "B.md": ("2026-05-01", "2026-05-01")}


def test_compute_dates_follows_commits_renames_and_uncommitted_changes(notes):
    commit_all(
        notes.write(A="a", B="b", C="c", D=make_page("updated: 2020-01-01")).root, "2026-01-01"
    )
    assert query_change_dates(notes)["A.md"] == "2026-01-01"
    run_git(notes.root, "mv", "A.md", "é z.md")
    commit_all(notes.write(B="b2").root, "2026-02-01")
    commit_all(notes.root, "2026-03-01")
    assert query_change_dates(notes.write(C="c2")) == {
        "é z.md": "2026-01-01",
        "B.md": "2026-02-01",
        "C.md": "2027-01-01",
        "D.md": "2020-01-01",
    }
    run_git(notes.root, "reset", "-q", "--hard", "HEAD~2")
    assert query_change_dates(notes)["B.md"] == "2026-01-01"


def test_compute_dates_ignores_the_boundary_commit_of_a_shallow_clone(notes, tmp_path):
    commit_all(notes.write(A="a").root, "2026-01-01")
    commit_all(notes.write(B="b").root, "2026-02-01")
    commit_all(notes.write(C="c").root, "2026-03-01")
    clone = TemporaryWiki(tmp_path / "clone")
    run_git(tmp_path, "clone", "-q", "--depth=2", notes.root.as_uri(), "clone")
    assert query_change_dates(clone) == {"C.md": "2026-03-01"}
    run_git(clone.root, "fetch", "-q", "--unshallow")
    assert len(query_change_dates(clone)) == 3


def test_compute_dates_reads_the_enclosing_repository_for_sources(notes):
    notes.write(
        {"../raw/t.txt": "t", "../.gitignore": "notes/\ncache/"}, A=make_page("source: raw/t.txt")
    )
    commit_all(notes.root, "2026-01-01")
    commit_all(notes.root.parent, "2026-02-01")
    assert query_change_dates(notes) == {"A.md": "2026-01-01", "../raw/t.txt": "2026-02-01"}


def test_outdated_ignores_a_source_committed_with_its_page_in_the_grace_period(notes):
    commit_all(
        notes.write({"s.txt": "1"}, A=make_page("updated: 2026-04-10", "source: s.txt")).root,
        "2026-04-11",
    )
    assert notes.get_locations("outdated") == []
    commit_all(notes.write({"s.txt": "2"}).root, "2026-04-12")
    assert notes.get_locations("outdated") == ["A.md:3"]


def test_lint_reports_and_ignores_future_dates_in_any_cache_state(notes):
    notes.write(
        A=make_page("updated: 2025-01-01", "verified: [2025-02-01, 2099-01-01]"),
        Base=make_page("created: 2026-12-01", "updated: 2027-01-03"),
        Top=make_page("updated: 2026-12-20", "requires: Base"),
        New=make_page("created: 2099-01-01"),
    )
    common_findings = {"future-date A.md:3", "stale A.md:3", "future-date New.md:2"}
    for day, expected in [(1, "future-date Base.md:3"), (2, "outdated Top.md:3")] * 2:
        wiki = kg.Wiki(notes.root, today=datetime.date(2027, 1, day))
        findings = wiki.lint(select=["future-date", "stale", "outdated"])
        assert {f"{finding.rule} {finding.path}:{finding.line}" for finding in findings} == {
            *common_findings,
            expected,
        }


def test_compute_dates_replaces_future_dates_with_past_commits(notes):
    commit_all(notes.write(A=make_page("updated: 2099-01-01"), B="b").root, "2020-01-01")
    commit_all(notes.write(B="changed").root, "2098-01-01")
    assert [finding.path for finding in notes.get_findings("stale")] == ["A.md", "B.md"]


def test_stale_ignores_an_author_date_after_the_commit_date(notes):
    run_git(notes.write(A="a").root, "init", "-q")
    run_git(notes.root, "add", "A.md")
    run_git(notes.root, "commit", "-qm", "a", "--date=2099-01-01T12:00", day="2025-01-01")
    assert notes.get_locations("stale") == ["A.md:1"]
