import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import TODAY, TemporaryWiki, commit_all, make_page, run_git
from hypothesis import given
from hypothesis import strategies as st

import kg
from kg.edit.transaction import lock_for_editing
from kg.sync.entry_merge import merge_index, merge_log
from kg.utils import llm_client


@pytest.fixture
def clone_wiki(notes):
    """Return a function that clones a bare repository containing a new wiki."""
    remote = notes.root.parent / "remote.git"
    run_git(notes.root, "init", "-q", "--bare", "-b", "main", str(remote))
    notes.wiki.init()
    notes.wiki.new("Shared", "concept", body="The limit is low.")
    commit_all(notes.root)
    run_git(notes.root, "remote", "add", "origin", str(remote))
    assert notes.wiki.push().outcome == "pushed"

    def create_clone(name):
        other = TemporaryWiki(notes.root.parent / name)
        run_git(other.root, "clone", "-q", str(remote), ".")
        return other

    return create_clone


def replace_limit(notes, word):
    notes.write(Shared=notes.read("Shared.md").replace("low", word))
    notes.wiki.log("update", word)


WRITER_SCRIPT = """
import datetime, sys, kg
wiki = kg.Wiki(sys.argv[1], today=datetime.date(2027, 1, 1))
for n in range(10):
    wiki.new(f"{wiki.root.name} {n}", "concept")
    assert wiki.push(f"{wiki.root.name} {n}").outcome == "pushed"
"""


def test_eight_writers_push_ten_changes_each(clone_wiki):
    roots = [clone_wiki(f"W{number}").root for number in range(8)]
    writers = [subprocess.Popen([sys.executable, "-c", WRITER_SCRIPT, root]) for root in roots]
    assert [writer.wait() for writer in writers] == [0] * 8
    last = clone_wiki("last")
    titles = [f"W{writer_index} {number}" for writer_index in range(8) for number in range(10)]
    entry = r"create \| (W\d \d)\n- by: Ada via pytest\n- Added \[\1\]"
    assert sorted(re.findall(entry, last.read("log_notes.md"))) == titles
    assert last.read("log_notes.md").count("- by:") == 82
    assert sorted(re.findall(r"- \[(W.*)\]", last.read("index_notes.md"))) == titles
    assert sorted(re.findall(r"(?m)^W.*", run_git(last.root, "log", "--format=%s"))) == titles
    assert [finding for finding in last.wiki.lint() if finding.severity != "info"] == []


def test_push_shows_both_sides_of_a_conflict_and_commits_its_resolution(notes, clone_wiki):
    other = clone_wiki("other")
    replace_limit(other, "high")
    other.wiki.push("Theirs")
    replace_limit(notes, "gone")
    our_text = notes.read("Shared.md")
    for _ in range(2):
        result = notes.run("push", "-m", "Mine")
        assert result.exit_code == 4
        assert re.search(r"Yours:.*\+The limit is gone.*Theirs:.*is high", result.stdout, re.S)
    run_git(notes.root, "add", "-A")
    assert notes.run("push").exit_code == 1
    assert notes.write(Shared=our_text).run("push").exit_code == 0
    last = clone_wiki("last")
    assert last.read("Shared.md") == our_text
    assert {"Mine", "Theirs"} < set(run_git(last.root, "log", "--format=%s").split("\n"))


def test_push_stages_the_merge_that_a_model_proposes(notes, clone_wiki, model):
    other = clone_wiki("other")
    replace_limit(other, "high")
    other.wiki.push("Theirs")
    replace_limit(notes, "soft")
    model.replies.append("The limit is high and soft.")
    assert notes.run("push", "-m", "Mine", "--model", "m").exit_code == 4
    assert "<<<<<<<" in notes.read("Shared.md")
    assert [notes.run(*arguments).exit_code for arguments in (["promote", "Shared"], ["push"])] == [
        0,
        0,
    ]
    assert clone_wiki("last").read("Shared.md").endswith("\n\nThe limit is high and soft.\n")


def test_push_verifies_the_merge_of_two_valid_changes(notes, clone_wiki):
    other = clone_wiki("other")
    other.wiki.move("Shared", "Moved")
    other.write(Moved=other.read("Moved.md").replace("Shared", "Moved"))
    other.wiki.log("move", "Shared")
    other.wiki.push("Move")
    notes.wiki.new("Mine", "concept", {"up": ["Shared"]})
    result = notes.run("push", "-m", "Mine")
    assert (result.exit_code, "broken-edge" in result.stdout) == (1, True)
    assert "Mine.md" not in clone_wiki("last").read_files()
    assert "Mine" in run_git(notes.root, "log", "--format=%s").split()


def test_push_rejects_uncommitted_changes_and_gate_findings(notes, clone_wiki):
    notes.write(Bad=make_page("requires: Gone"))
    assert "Commit first" in notes.run("push").stderr
    with pytest.raises(kg.GateError):
        notes.wiki.push("Bad")
    commit_all(notes.root)
    assert notes.run("push").exit_code == 1
    assert "Bad.md" not in clone_wiki("last").read_files()


def test_push_excludes_staged_items_and_dot_files(notes, clone_wiki):
    notes.write({".env": "KEY=1", ".private/key": "1", "staging/X.md": "x"}).wiki.log("a", "b")
    notes.wiki.push("Log")
    assert not {".env", ".private/key", "staging/X.md"} & clone_wiki("last").read_files().keys()


def test_push_exit_status_for_retry_limit_and_missing_remote(notes, clone_wiki):
    other = clone_wiki("other")
    other.wiki.log("update", "theirs")
    other.wiki.push("Theirs")
    notes.wiki.log("update", "mine")
    assert notes.run("push", "-m", "Mine", "--retries", "0").exit_code == 2
    run_git(notes.root, "remote", "remove", "origin")
    assert notes.run("push").exit_code == 3


entries = st.lists(st.integers(0, 9), unique=True, max_size=5)


@given(entries, entries, entries)
def test_merge_log_keeps_each_entry_intact_and_once(base, ours, theirs):
    def format_log(numbers):
        return "# Log\n" + "".join(
            f"\n## [2027-01-01] a | {number}\n- by: Ada\n" for number in numbers
        )

    ours, theirs = ([number + 10 for number in side] for side in (ours, theirs))
    merged = merge_log(format_log(base), format_log(base + ours), format_log(base + theirs))
    order = [int(number) for number in re.findall(r"\| (\d+)", merged)]
    assert (merged, order[: len(base)]) == (format_log(order), base)
    assert sorted(order) == sorted({*base, *ours, *theirs})


def test_push_merges_backlinks_on_one_page(notes, clone_wiki):
    other = clone_wiki("other")
    for title, writer in zip("ABCD", (other, notes, other, notes), strict=True):
        writer.wiki.new(title, "concept", {"requires": ["Shared"]})
        assert writer.wiki.push(title).outcome == "pushed"
    assert (
        clone_wiki("last")
        .read("Shared.md")
        .endswith("low.\n\nSee also: [A](A), [B](B), [C](C), [D](D)\n")
    )


def test_push_commits_only_cited_sources(notes, clone_wiki):
    notes.write({"../good.txt": "Good words.", "../private.txt": "Private words."})
    notes.wiki.promote(notes.wiki.ingest("../good.txt").name)
    notes.wiki.reject(notes.wiki.ingest("../private.txt").name, "Private")
    notes.wiki.push("Sources")
    assert sorted(path for path in clone_wiki("last").read_files() if "raw" in path) == [
        "raw/good.txt",
        "raw/good.txt.sha256",
    ]


@pytest.mark.parametrize("attribute", ["-merge", "conflict-marker-size=32"])
def test_push_does_not_resolve_a_conflict_when_repeated(notes, clone_wiki, attribute):
    notes.write({".git/info/attributes": f"Shared.md {attribute}"})
    run_git(notes.root, "config", "branch.main.mergeOptions", "--squash")
    other = clone_wiki("other")
    replace_limit(other, "high")
    other.wiki.push("Theirs")
    replace_limit(notes, "gone")
    assert [notes.run("push", "-m", "Mine").exit_code for _ in range(2)] == [4, 4]


def test_push_uses_the_configured_push_remote(notes, clone_wiki):
    run_git(notes.root, "init", "-q", "--bare", "../fork.git")
    run_git(notes.root, "remote", "add", "fork", "../fork.git")
    run_git(notes.root, "config", "remote.pushDefault", "fork")
    notes.wiki.log("update", "x")
    notes.wiki.push("#1 Mine")
    assert run_git(notes.root / "../fork.git", "log", "-1", "--format=%s", "main") == "#1 Mine\n"
    assert "update" not in clone_wiki("last").read("log_notes.md")


def list_remote_files(notes):
    remote = notes.root.parent / "remote.git"
    return set(run_git(remote, "ls-tree", "-r", "--name-only", "main").splitlines())


@pytest.fixture
def project(notes):
    """A pushed repository with the wiki in wiki/, beside raw/ and source code."""
    run_git(notes.root, "init", "-q", "--bare", "-b", "main", "../remote.git")
    notes.write({"wiki/A.md": "a\n", "main.py": "1\n", ".gitignore": "*.key\n"})
    commit_all(notes.root)
    run_git(notes.root, "remote", "add", "origin", "../remote.git")
    run_git(notes.root, "push", "-q", "origin", "main")
    return kg.Wiki(notes.root / "wiki")


def test_push_commits_only_the_allowlist(notes, project):
    allowed = {
        "kg.toml": 'exclude = ["private/"]\nqueries = ["q"]\nontology = ["o.ttl"]\n',
        "o.ttl": "",
        "q/all.rq": "#+ summary: All.\nSELECT * { ?s ?p ?o }\n",
        "raw/paper.txt": "p",
        "raw/paper.txt.sha256": "0",
        "wiki/A.md": "![](rig.png) [[B]] [p](../raw/paper.txt)\n",
        "wiki/B.md": "b\n",
        "wiki/rig.png": "x",
    }
    excluded = ["main.py", "q/notes.txt", "raw/other.txt", "staged.txt", "wiki/credentials.json"]
    excluded += ["wiki/forced.key", "wiki/private/.gitkeep", "wiki/private/Diary.md"]
    notes.write(allowed | dict.fromkeys(excluded, "2\n"))
    run_git(notes.root, "add", "-f", "staged.txt", "wiki/forced.key")
    result = kg.Wiki(project.root).push("Edit")
    assert (result.committed, result.uncommitted) == (sorted(allowed), excluded)
    assert list_remote_files(notes) == {*allowed, "main.py", ".gitignore"}
    staged = run_git(notes.root, "diff", "--cached", "--name-only").split()
    assert staged == ["staged.txt", "wiki/forced.key"]
    assert kg.Wiki(project.root).push().outcome == "pushed"


@pytest.mark.parametrize("target", [".env", "data/", "secret.key"])
def test_push_does_not_publish_linked_private_files(notes, project, target):
    notes.write(dict.fromkeys(["wiki/.env", "wiki/data/rows.csv", "wiki/secret.key"], "1"))
    notes.write({"wiki/A.md": f"[link]({target})\n"})
    with pytest.raises(kg.GateError):
        project.push("Edit")
    assert run_git(notes.root, "status", "--porcelain", "-uno") == " M wiki/A.md\n"


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("[link](my%20file.key)", "wiki/my file.key"),
        ("![[plot.png]]", "wiki/private/plot.png"),
        ("[[Diary]]", "wiki/private/Diary.md"),
        (make_page("source: '[data](../raw/data.key)'"), "raw/data.key"),
    ],
)
def test_push_names_a_git_ignored_link_target_and_a_working_remedy(notes, project, text, path):
    notes.write({".git/info/exclude": "private/", "wiki/A.md": text, "other.txt": "1"})
    notes.write({path: make_page(f"updated: {TODAY}")})
    with pytest.raises(kg.GateError) as error:
        project.push("Edit")
    message = str(error.value)
    assert f"git-ignored: {path}." in message
    assert "other.txt" not in message
    [finding] = error.value.findings
    assert f"{path}, which is git-ignored" in finding.message
    add_command, commit_command = map(shlex.split, re.findall(r"`git (.*?)`", message))
    assert add_command == ["add", "-f", path]
    run_git(notes.root, *add_command)
    with pytest.raises(kg.GateError, match="git-ignored"):
        project.push("Edit")
    run_git(notes.root, *commit_command, "-m", "Publish")
    assert project.push("Edit").outcome == "pushed"
    assert path in list_remote_files(notes)


@pytest.mark.parametrize("target", ["missing.key", ".env"])
def test_push_does_not_report_other_link_targets_as_git_ignored(notes, project, target):
    notes.write({"wiki/A.md": f"[link]({target})\n", "wiki/.env": "1"})
    with pytest.raises(kg.GateError, match=r"leaves out wiki/\.env") as error:
        project.push("Edit")
    assert "git-ignored" not in f"{error.value} {error.value.findings}"


def test_push_commits_deletions_and_keeps_a_file_untracked(notes, project):
    notes.write({"wiki/token.txt": "1", "wiki/B.md": "b\n"})
    commit_all(notes.root)
    run_git(notes.root, "rm", "-q", "--cached", "wiki/token.txt")
    (project.root / "B.md").unlink()
    assert project.push("Delete").committed == ["wiki/B.md", "wiki/token.txt"]
    assert run_git(notes.root, "status", "--porcelain") == "?? wiki/token.txt\n"


def test_push_commits_init_files_but_not_user_settings(notes, clone_wiki):
    notes.write({".cursor/mcp.json": '{"token": "1"}'})
    notes.wiki.init(ideas=True, agents=["claude", "cursor", "agents"])
    notes.wiki.log("update", "Agents")
    assert notes.wiki.push("Agents").uncommitted == [".cursor/mcp.json"]


def test_push_runs_commit_hooks_and_verifies_their_output(notes, project):
    hook = "#!/bin/sh\necho '[[Gone]]' >> wiki/A.md && git add wiki/A.md\n"
    notes.write({".git/hooks/pre-commit": hook, "wiki/B.md": "b\n"})
    (notes.root / ".git/hooks/pre-commit").chmod(0o755)
    with pytest.raises(kg.GateError):
        project.push("Edit")
    assert "wiki/B.md" not in list_remote_files(notes)
    assert run_git(notes.root, "status", "--porcelain") == ""


def test_push_refuses_markers_that_only_the_commit_has(notes, project):
    notes.write({"main.py": "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n"})
    commit_all(notes.root)
    notes.write({"main.py": "1\n"})
    with pytest.raises(kg.EditError, match=r"markers remain in main\.py"):
        project.push()


def test_push_reports_a_prose_conflict_despite_the_union_attribute(notes, clone_wiki):
    other = clone_wiki("other")
    for writer, line in ((other, "Call 222."), (notes, "Call 333.")):
        writer.write(index_notes=writer.read("index_notes.md").replace("# Index", line))
        result = writer.wiki.push(line)
    assert [conflict.path for conflict in result.conflicts] == ["index_notes.md"]
    assert notes.wiki.push().outcome == "conflict"


def test_push_applies_a_user_union_attribute_to_other_files(notes, clone_wiki):
    other = clone_wiki("other")
    notes.write({".git/info/attributes": "Shared.md merge=union"})
    for writer, word in ((other, "high"), (notes, "soft")):
        replace_limit(writer, word)
        assert writer.wiki.push(word).outcome == "pushed"
    assert notes.read("Shared.md").endswith("The limit is soft.\nThe limit is high.\n")


def test_push_calls_the_model_without_the_edit_lock(notes, clone_wiki, monkeypatch):
    def acquire_lock():
        with lock_for_editing(notes.wiki.config):
            return "The limit is high and soft."

    other = clone_wiki("other")
    replace_limit(other, "high")
    other.wiki.push("Theirs")
    replace_limit(notes, "soft")
    with ThreadPoolExecutor() as pool:
        monkeypatch.setattr(
            llm_client,
            "request_completion",
            lambda *_: pool.submit(acquire_lock).result(timeout=20),
        )
        notes.wiki.push("Mine", model="m")
    assert "high and soft" in notes.read("staging/Shared.md")


TABLE = "| Page |\n|---|\n| [[A]] |\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("# I\n", "# I\n\n- a\n", "# I\n\n- b\n", "# I\n\n- b\n- a\n"),
        (TABLE, TABLE + "| o |\n", TABLE + "| t |\n", TABLE + "| t |\n| o |\n"),
        ("- a\n- b\n", "- a2\n- b\n", "- a\n- b2\n", "- a2\n- b2\n"),
        ("- a\n- b\n", "- a\n", "- a\n- b\n- c\n", "- a\n- c\n"),
        ("- a\n", "- a\n- o\n", "- a\n\n# T\n\n- t\n", "- a\n- o\n\n# T\n\n- t\n"),
        ("- a\n", "- a\n  - o\n", "- a\n- t\n", "- a\n  - o\n- t\n"),
        ("- [[A]] x\n", "- [[A]] y\n", "- [[A]] z\n", None),
        ("- [[A]] x\n- b\n", "- b\n", "- [[A]] z\n- b\n", None),
        ("- a\n", "- a\n- [[B]] x\n", "- a\n- [[B]] y\n", None),
        ("One.\nTwo.\n", "1.\nTwo.\n", "One.\n2.\n", None),
        ("- a\n", "- a\n\nOurs.\n", "- a\n\nTheirs.\n", None),
        ("```\n- a\n```\n", "```\n- a\n- o\n```\n", "```\n- a\n- t\n```\n", None),
        ("# I\n\n" + TABLE, "# I\n\n" + TABLE + "| o |\n", "# I\n", None),
    ],
)
def test_merge_index_combines_only_entries(base, ours, theirs, expected):
    assert merge_index(base, ours, theirs) == expected


def test_merge_log_rejects_two_edits_of_one_entry():
    entry = "## [2027-01-01] update | {}\n- by: Ada\n"
    assert merge_log(*(entry.format(subject) for subject in "abc")) is None
