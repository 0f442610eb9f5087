import datetime
import subprocess
import sys

import pytest
from helpers import commit_all, make_page, run_git

import kg


def list_added_findings(notes, **options):
    return [
        (finding.rule, finding.path, finding.line)
        for finding in notes.wiki.verify(**options).findings
    ]


def test_verify_reports_only_the_new_one_of_two_equal_findings(notes):
    commit_all(notes.write(A="old [[Gone]]").root)
    assert list_added_findings(notes.write(A="new [[Gone]]\n\nold [[Gone]]")) == [
        ("broken-link", "A.md", 1)
    ]


def test_verify_adds_no_findings_as_time_passes(notes):
    commit_all(notes.write(A="a", B=make_page("expires: 2028-01-01")).root)
    assert kg.Wiki(notes.root, today=datetime.date(2030, 1, 1)).verify() == ([], [])


def test_verify_reports_outdated_pages_as_impact_and_passes(notes):
    commit_all(notes.write(A=make_page("requires: B"), B="b").root, "2026-12-01")
    result = notes.write(B="changed").run("verify", "--today", "2027-01-01")
    assert (result.exit_code, "A -requires-> B" in result.stderr) == (0, True)


def test_verify_matches_the_old_findings_of_a_moved_page(notes):
    commit_all(notes.write(A="some words and [[Gone]] and [x](lost.md)", B="[[A]]").root)
    notes.wiki.move("A", "d/C")
    assert list_added_findings(notes) == []


def test_verify_compares_with_the_given_base(notes):
    commit_all(notes.write({"d/A.md": "[[B]]", "B.md": ""}).root)
    (notes.root / "B.md").unlink()
    assert len(list_added_findings(notes)) == 1
    commit_all(notes.root)
    assert (
        list_added_findings(notes),
        len(list_added_findings(notes, base="HEAD~1")),
        list_added_findings(notes),
    ) == ([], 1, [])


def test_verify_reports_a_deleted_source_outside_the_wiki(notes):
    commit_all(
        notes.write(
            {"../.gitignore": "cache/", "../raw/x/t.txt": "", "A.md": "[[t.txt]]"}
        ).root.parent
    )
    assert list_added_findings(notes) == []
    (notes.root / "../raw/x/t.txt").unlink()
    assert list_added_findings(notes) == [("broken-link", "A.md", 1)]


def test_verify_reads_the_base_with_its_own_settings(notes):
    commit_all(notes.write({"kg.toml": "label_first = true"}, A="[[see|B]]", B="").root)
    assert len(list_added_findings(notes.write({"kg.toml": ""}))) == 1


def test_verify_reports_all_findings_before_the_first_commit(notes):
    run_git(notes.write(A="[[Gone]]").root, "init", "-q")
    assert len(list_added_findings(notes)) == 1


def test_verify_exits_2_without_a_repository_or_a_valid_base(notes):
    assert notes.write(A="").run("verify").exit_code == 2
    commit_all(notes.root)
    assert notes.run("verify", "--base=--output=x").exit_code == 2


def test_verify_allows_adding_but_not_changing_or_unprotecting_protected_files(notes):
    commit_all(
        notes.write({"kg.toml": 'protected = ["raw/"]', "raw/a.txt": "a", "raw/b.md": "b"}).root
    )
    assert list_added_findings(notes.write({"raw/c.txt": "c"})) == []
    (notes.root / "raw/a.txt").unlink()
    notes.write({"kg.toml": "", "raw/b.md": make_page("kg_ignore: protected")})
    assert list_added_findings(notes) == [
        ("protected", "raw/a.txt", 1),
        ("protected", "raw/b.md", 1),
    ]


@pytest.fixture
def wiki_with_log(notes):
    notes.write({"kg.toml": 'conventions = ["template"]', "run.txt": "acc=0.7331 n=1,200 ms"})
    commit_all(notes.write(A="It was 12% before.\n", B="", log="## [2026-01-01] create | A\n").root)
    return notes


def test_verify_requires_a_log_entry(wiki_with_log):
    assert list_added_findings(wiki_with_log.write(A="x"), select="missing-log-entry") == [
        ("missing-log-entry", "log.md", 1)
    ]
    wiki_with_log.write(log=wiki_with_log.read("log.md") + "## [2027-01-01] update | A\n")
    assert list_added_findings(wiki_with_log, select="missing-log-entry") == []


@pytest.mark.parametrize(
    ("paragraph", "is_unbacked"),
    [
        ("Recall is 91.5%.", True),
        ("It takes 30 ms.", True),
        ("The loss is 0.42.", True),
        ("召回率是91.5%。", True),
        ("It is 12% elsewhere, too.", True),
        ("It is 73.4% ([run](run.txt)).", True),
        ("It is 73.3% ([run](run.txt)), in 1,200 ms.", False),
        ("It is 0.73, says `run.txt`.", False),
        ("It is 50% ([[B]]).", True),
        ("It is 50% (https://example.org).", False),
        ("We estimate 50%.", False),
        ("In the 1990s, 12 people used Python 3.11, v2.1 and 1.2.3; see section 4.2.", False),
        ("## 2.1 Method", False),
        ("Set `rate = 0.5`.", False),
    ],
)
def test_verify_requires_a_source_for_a_new_figure(wiki_with_log, paragraph, is_unbacked):
    wiki_with_log.write(A=f"It was 12% before.\n\n{paragraph}\n")
    expected = [("unbacked-number", "A.md", 3)] if is_unbacked else []
    assert list_added_findings(wiki_with_log, select="unbacked-number") == expected


def test_verify_uses_the_dates_and_old_findings_of_a_submodule(notes):
    commit_all(notes.write({"lib/S.md": "", ".gitmodules": ""}).root / "lib", "2026-11-20")
    commit_all(notes.write({"lib/S.md": "[[Gone]]"}).root / "lib", "2026-12-20")
    commit_all(notes.write(A=make_page("updated: 2026-12-01", "requires: S")).root, "2026-12-01")
    assert notes.get_locations("outdated") == ["A.md:3"]
    assert notes.wiki.verify().findings == []
    findings = notes.write({"lib/S.md": "[[Gone]] [[Lost]]"}).wiki.verify().findings
    assert [finding.subject for finding in findings] == ["Lost"]


def test_verify_compares_with_the_merge_base(notes):
    commit_all(notes.write({"kg.toml": 'protected = ["raw/"]'}, A="[[Gone]]").root)
    run_git(notes.root, "branch", "topic")
    commit_all(notes.write({"raw/new.txt": "n"}, Gone="now written").root)
    run_git(notes.root, "checkout", "-q", "topic")
    assert list_added_findings(notes, base="main") == []
    run_git(notes.write(B="b").root, "add", "B.md")
    run_git(notes.root, "commit", "-qm", "b")
    run_git(notes.root, "merge", "-q", "--no-commit", "main")
    assert list_added_findings(
        notes.write({"raw/new.txt": "edited"}), base="main", ignore=["stale"]
    ) == [("protected", "raw/new.txt", 1)]


def test_verify_staged_ignores_untracked_pages_and_unstaged_edits(notes):
    commit_all(notes.write(A="a").root)
    run_git(notes.write(A="[[B]]", B="b").root, "add", "A.md")
    assert (list_added_findings(notes), list_added_findings(notes, staged=True)) == (
        [],
        [("broken-link", "A.md", 1)],
    )
    run_git(notes.root, "add", "B.md")
    assert list_added_findings(notes.write(A="[[Gone]]"), staged=True) == []


def test_verify_staged_reads_the_index_that_git_passes_to_a_hook(notes):
    commit_all(notes.write(A="a").root)
    hook = notes.root / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\nexec {sys.executable} -m kg verify --staged\n")
    hook.chmod(0o755)
    with pytest.raises(subprocess.CalledProcessError) as error:
        run_git(notes.write(A="[[Gone]]").root, "commit", "-am", "edit")
    assert b"broken-link" in error.value.stderr


def test_verify_staged_resolves_and_reads_files_outside_the_wiki(notes):
    files = {"../.gitignore": "cache/", "../raw/x/run.txt": "0.733", "../src/a/b.py": ""}
    commit_all(notes.write(files | {"kg.toml": 'conventions = ["template"]'}, A="a").root.parent)
    notes.write(A="[b](../src/a/b.py)\n\n73.3% [[run.txt]]\n\n80.1% [[run.txt]]")
    run_git(notes.root, "add", "A.md")
    notes.write({"../raw/x/run.txt": "0.801"})
    assert list_added_findings(notes, staged=True, select="broken-link,unbacked-number") == [
        ("unbacked-number", "A.md", 5)
    ]


def test_verify_applies_content_filters_to_the_base_and_the_index(notes):
    run_git(notes.write({".gitattributes": "*.md filter=b64"}, A="[[Gone]]").root, "init", "-q")
    run_git(notes.root, "config", "filter.b64.clean", "base64")
    commit_all(notes.root)
    assert len(list_added_findings(notes)) == 1
    run_git(notes.root, "config", "filter.b64.smudge", "base64 -d")
    assert list_added_findings(notes) == []
    run_git(notes.write(B="[[Lost]]").root, "add", "B.md")
    assert list_added_findings(notes, staged=True) == [("broken-link", "B.md", 1)]


@pytest.mark.parametrize(
    "edit",
    [
        lambda log: log.replace("create", "update"),
        lambda log: log.replace("[Page A]", "[Page Z]"),
        lambda log: log.replace("- by: Ada\n", ""),
        lambda log: "",
    ],
)
def test_verify_reports_a_rewritten_log_entry(notes, edit):
    log = "## [2026-01-01] create | A\n- by: Ada\n- Added [Page A](A) and [[A]].\n"
    commit_all(notes.write(SCHEMA_x="", A="a", log_x=log).root)
    notes.write(log_x=edit(log))
    assert list_added_findings(notes, select="log-rewritten") == [("log-rewritten", "log_x.md", 1)]


@pytest.mark.parametrize(
    "link", ['<a href="A.md#x">Page A</a>', "^[A.md:3-4, B.md]", "{{< relref A.md >}}"]
)
def test_verify_ignores_only_the_paths_of_links_in_a_log(notes, link):
    log = f"## [2026-01-01] create | A\n- Added {link} today.\n"
    commit_all(notes.write(SCHEMA_x="", A="# x", B="b", log_x=log).root)
    notes.wiki.move("A", "d/new name")
    assert "A.md" not in notes.read("log_x.md")
    assert list_added_findings(notes, select="log-rewritten") == []
    notes.write(log_x=notes.read("log_x.md").replace("today", "yesterday"))
    assert list_added_findings(notes, select="log-rewritten") == [("log-rewritten", "log_x.md", 1)]


def test_verify_accepts_a_log_after_moves_deletions_and_archiving(notes):
    log = "## [2026-01-01] create | A\n- Added [Page A](A), [[A]] and [[B]].\n"
    commit_all(notes.write(SCHEMA_x="", A="a", B="b", log_x=log).root)
    notes.wiki.move("A", "d/C")
    (notes.root / "B.md").unlink()
    notes.wiki.log("update", "Removed B")
    assert list_added_findings(notes, select="log-rewritten,broken-link,missing-log-entry") == []
    notes.write({"Log-2026.md": notes.read("log_x.md")}, log_x="## [2027-01-02] lint | Archive\n")
    assert list_added_findings(notes, select="log-rewritten,missing-log-entry") == []
