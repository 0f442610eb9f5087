import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import PROJECT, TODAY, make_page, run_git

import kg


@pytest.fixture
def example(notes):
    """A directory that contains a copy of the example wiki, as the project's root does."""
    shutil.copytree(PROJECT / "wiki", notes.root / "wiki")
    return notes


def read_code_blocks(doc, language):
    text = (PROJECT / "docs" / doc).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_python_examples_run(example):
    failed, attempted = doctest.testfile(str(PROJECT / "docs/python.md"), module_relative=False)
    assert (failed, attempted > 10) == (0, True)


@pytest.mark.parametrize("doc", ["queries.md", "search.md", "ideas.md"])
def test_first_shell_example_runs(example, doc):
    for line in read_code_blocks(doc, "sh")[0].splitlines():
        result = example.run(*shlex.split(line, comments=True)[1:])
        assert (result.exit_code, bool(result.stdout)) == (0, True), line


def test_custom_query_example_runs(example):
    example.write({"mine.rq": read_code_blocks("queries.md", "sparql")[-1]})
    printed = example.run(
        "query", "mine.rq", "Home_lsm", "since=2025-12-01", "--today", TODAY
    ).stdout
    assert "Memtable.md" in printed


def test_custom_ontology_and_shape_examples_apply(notes):
    notes.write({"kg.toml": 'ontology = "o.ttl"\nshapes = "s.ttl"'})
    notes.write(
        {
            "o.ttl": read_code_blocks("mapping.md", "turtle")[0],
            "s.ttl": read_code_blocks("commands.md", "turtle")[0],
        }
    )
    notes.write(
        A=make_page("type: study", "replicates: B"), B=make_page("type: project", "status: x")
    )
    assert notes.get_objects("page:B", "<urn:lab:replicatedBy>") == {"page:A"}
    assert [f.line for f in notes.wiki.validate() if f.severity == "error"] == [3]


def test_example_wiki_rendered_results_are_current(example):
    assert "kg:query" in example.read("wiki/Home_lsm.md")
    assert example.run("render", "--check").exit_code == 0


def test_rules_page_is_current(notes):
    assert notes.run("explain", "--rules").stdout == (PROJECT / "docs/rules.md").read_text()


def test_example_wiki_has_the_findings_that_it_lists(example):
    findings = kg.Wiki("wiki", today=TODAY).lint()
    assert sorted(f"{f.rule} {f.path}" for f in findings) == [
        "broken-link Amplification.md",
        "broken-link SSTable.md",
        *["contested Key-Value-Separation.md"] * 2,
        "orphan Skip-List.md",
        "outdated Capacity-Plan.md",
        "outdated Compaction-Cost-Estimate.md",
        "rests-on-superseded Filter-Settings.md",
        "stale B-Tree.md",
    ]


def test_custom_rule_example_reports_a_finding(notes):
    notes.write(
        {"kg.toml": 'queries = "q"', "q/on-draft.rq": read_code_blocks("lint.md", "sparql")[0]}
    )
    notes.write(A=make_page("status: final", "requires: B"), B=make_page("status: draft"))
    assert notes.get_locations("on-draft") == ["A.md:3"]


def test_tutorial_runs(notes):
    script = "echo =====\n".join(read_code_blocks("tutorial.md", "sh"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    _, _, promoted, queried, changed, reviewed = process.stdout.split("=====")
    assert "Created: Node-Prices.md" in promoted
    assert re.search(r"^Capacity-Plan.md ", queried, re.MULTILINE)
    assert re.findall(r"(\S+).md:.* outdated", changed) == ["Capacity-Plan", "Load-Test"]
    assert "outdated" not in reviewed
    assert "six" in run_git(notes.root / "team.git", "show", "main:Capacity-Plan.md")
