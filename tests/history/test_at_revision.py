import datetime
import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import commit_all, make_page, run_git

import kg

PAGES = "SELECT ?page { ?page kg:path ?path } ORDER BY ?page"


def list_pages(wiki):
    return [row["page"] for row in wiki.query(PAGES)]


def read_all_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def clone_repository(source, *options):
    run_git(source, "config", "uploadpack.allowFilter", "true")
    run_git(source.parent, "clone", "-q", *options, source.as_uri(), "clone")
    return source.parent / "clone"


@pytest.fixture
def history(notes):
    commit_all(notes.write(A="[[B]]").root, "2026-01-10")
    commit_all(notes.write(A="See [[B]].", B="b").root, "2026-03-10")
    commit_all(notes.write(C="c").root, "2026-12-10")
    return notes.write(D="d")


@pytest.mark.parametrize(
    ("revision", "expected_pages"),
    [
        ("HEAD", ["A.md", "B.md", "C.md"]),
        ("main~2", ["A.md"]),
        ("2026-03-09", ["A.md"]),
        ("2026-03-10", ["A.md", "B.md"]),
        (datetime.date(2026, 3, 10), ["A.md", "B.md"]),
    ],
)
def test_at_revision_reads_the_commit(history, revision, expected_pages):
    assert list_pages(history.wiki.at_revision(revision)) == expected_pages


def test_date_selects_the_first_parent_by_committer_date(history):
    run_git(history.root, "checkout", "-qb", "topic", "main~1")
    commit_all(history.root, "2026-12-15")
    run_git(history.root, "checkout", "-q", "main")
    run_git(history.root, "merge", "-q", "--no-edit", "topic", day="2026-12-20")
    run_git(history.root, "rm", "-q", "A.md")
    run_git(history.root, "commit", "-qm", "x", "--date=2026-12-12T12:00", day="2026-12-25")
    assert list_pages(history.wiki.at_revision("2026-12-16")) == ["A.md", "B.md", "C.md"]


def test_today_defaults_to_the_date(history):
    def list_stale_pages(*options):
        result = history.run("lint", "--select", "stale", "--format", "json", *options)
        return [row["path"] for row in json.loads(result.stdout)]

    assert list_stale_pages("--at", "2026-03-10") == []
    assert list_stale_pages("--at", "2026-03-10", "--today", "2028-01-01") == ["A.md", "B.md"]


def test_commands_leave_the_repository_unchanged_and_name_the_real_wiki(history, tmp_path):
    files = read_all_files(history.root)
    commands = [["lint"], ["lint", "--format", "sarif"], ["report"], ["export"], ["query", PAGES]]
    for command in commands:
        result = history.run(*command, "--at", "main~2")
        assert result.exit_code == 0
        assert "A" in result.stdout
        assert "B.md" not in result.stdout
        assert "history-" not in result.output
    assert "](A.md)" in history.run("report", "--at", "main~2").stdout
    assert read_all_files(history.root) == files


def test_path_arguments_are_relative_to_the_working_directory(notes, monkeypatch):
    commit_all(notes.write({"x/y/A.md": "[[Gone]]", "y/A.md": "[[Lost]]"}).root)
    (notes.root / "x/y/A.md").unlink()
    monkeypatch.chdir(notes.root / "x")
    wiki = notes.wiki.at_revision("HEAD")
    for path in ("y", "y/A.md", notes.root / "x"):
        assert [f.path for f in wiki.lint(path, select=["broken-link"])] == ["x/y/A.md"]


def test_lint_checks_files_outside_the_wiki_as_committed(notes):
    checksum = hashlib.sha256(b"one").hexdigest()
    page = make_page("source: ../raw/a.txt", f"sha256: {checksum}", body="[a](../raw/a.txt)")
    commit_all(notes.write({"wiki/A.md": page, "raw/a.txt": "one"}).root)
    (notes.root / "raw/a.txt").unlink()
    findings = kg.Wiki("wiki").at_revision("HEAD").lint(ignore=["stale", "info"])
    assert findings == []


def test_settings_and_queries_come_from_the_commit(notes):
    query = "#+ summary: x\nSELECT ?n {{ VALUES ?n {{ {} }} }}".format
    notes.write({"kg.toml": 'queries = "q"\nexclude = "B.md"', "q/old.rq": query(1)}, A="a", B="b")
    commit_all(notes.root)
    notes.write({"kg.toml": 'queries = "q"', "q/old.rq": query(2), "q/new.rq": query(3)})
    wiki = notes.wiki.at_revision("HEAD")
    assert list_pages(wiki) == ["A.md"]
    assert [wiki.query(name)[0]["n"] for name in ("old", "new")] == [1, 3]


def test_untracked_settings_apply_to_a_commit(history):
    history.write({"kg.toml": 'exclude = "B.md"'})
    assert list_pages(history.wiki.at_revision("HEAD")) == ["A.md", "C.md"]


@pytest.mark.parametrize(
    ("settings", "expected_cause"),
    [("nonsense = 1", "unknown key"), ('shapes = "{}/x.ttl"', "outside the repository")],
)
def test_invalid_settings_name_the_commit_and_the_real_file(notes, settings, expected_cause):
    commit_all(notes.write({"kg.toml": settings.format(notes.root.parent)}, A="a").root)
    notes.write({"kg.toml": ""})
    with pytest.raises(kg.ConfigError, match=expected_cause) as error:
        notes.wiki.at_revision("HEAD").lint()
    assert str(error.value).startswith("In commit ")
    assert f": {notes.root / 'kg.toml'}: " in str(error.value)


def test_editing_is_refused(history):
    wiki = history.wiki.at_revision("HEAD")
    files = history.read_files()
    for edit in (lambda: wiki.move("A", "Z"), lambda: wiki.fix([]), wiki.init, wiki.push):
        with pytest.raises(kg.UsageError, match="read-only"):
            edit()
    result = history.run("lint", "--fix", "--at", "HEAD")
    assert (result.exit_code, "read-only" in result.stderr) == (2, True)
    assert history.read_files() == files


@pytest.mark.parametrize(
    ("revision", "expected_cause"),
    [
        ("nowhere", "`nowhere` is neither a commit"),
        ("", "neither a commit"),
        ("--all", "neither a commit"),
        ("2025-12-31", "the first commit is of 2026-01-10"),
        ("2026-02-30", "not a valid date"),
    ],
)
def test_invalid_revision_is_exit_2(history, revision, expected_cause):
    result = history.run("export", f"--at={revision}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert expected_cause in result.stderr


def test_wiki_without_git_or_absent_from_the_commit_is_exit_2(notes):
    notes.write({"README.md": "r"})
    assert "not in a git repository" in notes.run("lint", "--at", "HEAD").stderr
    commit_all(notes.root)
    result = notes.write({"wiki/A.md": "a"}).run("query", PAGES, "--at", "HEAD")
    assert (result.exit_code, "has no page in commit" in result.stderr) == (2, True)


def test_shallow_clone_names_the_cause(history):
    wiki = kg.Wiki(clone_repository(history.root, "--depth=1"))
    assert list_pages(wiki.at_revision("HEAD")) == ["A.md", "B.md", "C.md"]
    for revision in ("HEAD~1", "2026-04-01"):
        with pytest.raises(kg.UsageError, match="--unshallow"):
            wiki.at_revision(revision)


@pytest.mark.parametrize("object_filter", ["blob:none", "tree:0"])
def test_partial_clone_fetches_nothing(history, object_filter):
    clone = clone_repository(history.root, f"--filter={object_filter}")
    objects = read_all_files(clone / ".git/objects")
    wiki = kg.Wiki(clone)
    assert list_pages(wiki.at_revision("HEAD")) == ["A.md", "B.md", "C.md"]
    with pytest.raises(kg.FileError, match="partial clone") as error:
        wiki.diff("HEAD~2")
    assert read_all_files(clone / ".git/objects") == objects
    subprocess.run(str(error.value).rpartition("run: ")[2].split(), cwd=clone, check=True)
    assert list_pages(wiki.at_revision("HEAD~2")) == ["A.md"]


def test_partial_clone_does_not_fetch_an_unknown_commit_id(history):
    clone = clone_repository(history.root, "--filter=blob:none")
    commit_all(history.root, "2026-12-20")
    objects = read_all_files(clone / ".git/objects")
    with pytest.raises(kg.UsageError, match="neither a commit"):
        kg.Wiki(clone).at_revision(run_git(history.root, "rev-parse", "HEAD").strip())
    assert read_all_files(clone / ".git/objects") == objects
    assert kg.Wiki(clone).at_revision(run_git(clone, "rev-parse", "HEAD").strip()).page("C")


def test_submodule_is_read_at_its_recorded_commit(notes):
    commit_all(notes.write({"sub/S.md": "s"}, A="a").root / "sub")
    notes.write({".gitmodules": '[submodule "sub"]\npath = sub\nurl = ./sub\n'})
    commit_all(notes.root)
    commit_all(notes.write({"sub/T.md": "t"}).root / "sub")
    assert list_pages(notes.wiki.at_revision("HEAD")) == ["A.md", "sub/S.md"]
    run_git(notes.root, "update-index", "--cacheinfo", f"160000,{'1' * 40},sub")
    run_git(notes.root, "commit", "-qm", "x")
    with pytest.raises(kg.FileError, match="submodule"):
        list_pages(notes.wiki.at_revision("HEAD"))


def test_concurrent_calls_share_two_copies(history, tmp_path):
    def count_pages(depth):
        history.wiki.verify()
        return len(list_pages(history.wiki.at_revision(f"HEAD~{depth}")))

    with ThreadPoolExecutor(3) as executor:
        assert list(executor.map(count_pages, [0, 1, 2] * 2)) == [3, 2, 1] * 2
    (cache,) = (tmp_path / "cache").iterdir()
    assert len([name for name in os.listdir(cache) if name.endswith(".commit")]) == 2
