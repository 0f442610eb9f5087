import json
import subprocess

import pyoxigraph as ox
import pytest
from helpers import PROJECT, TURTLE, make_page


def test_build_summary_counts_pages_and_edges(notes):
    notes.write({"templates/T.md": ""}, A=make_page("extends: B", body="[[B]] [[Gone]]"), B="")
    result = notes.run("build", "--out", notes.out, "--stats")
    assert result.exit_code == 0
    for part in ("2 pages", "2 mentions, 1 extends", "1 templates", "1 broken-link", "2 untyped"):
        assert part in result.stdout


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (make_page("up: Gone"), [], 0),
        (make_page("up: Gone"), ["--strict"], 1),
        ("---\na: 1\n", [], 1),
    ],
)
def test_build_exit_status_and_outputs(notes, text, flags, status):
    assert notes.write(A=text).run("build", "--out", notes.out, *flags).exit_code == status
    assert len(list(notes.out.iterdir())) == 5


def test_build_weights_count_mentions(notes):
    notes.write(A="[[B]] [b](B.md) [[C]]", B="").wiki.build(notes.out)
    store = ox.Store()
    store.load(path=notes.out / "graph-weights.ttl")
    rows = store.query("SELECT * { << ?s ?p ?o >> ?weight ?n FILTER(isLiteral(?n)) }")
    assert {(row["o"].value[-1], row["n"].value) for row in rows} == {("B", "2"), ("C", "1")}


def test_build_removes_outputs_of_skipped_stages(notes):
    notes.write(A=make_page("type: concept")).run("build", "--out", notes.out)
    notes.run("build", "--out", notes.out, "--skip-materialize", "--skip-validate")
    assert (notes.out / "graph-full.ttl").read_text() == (notes.out / "graph.ttl").read_text()
    assert not (notes.out / "validation-report.ttl").exists()


def test_refresh_spec_uses_what_it_downloads(notes, monkeypatch):
    monkeypatch.setenv("SPEC_BASE_URL", (notes.root.parent / "spec").as_uri())
    notes.write(A=make_page("type: novel"))
    assert notes.run("build", "--out", notes.out, "--refresh-spec").exit_code == 2
    shape = "[] sh:targetClass wiki:Novel ; sh:property [ sh:path wiki:author ; sh:minCount 1 ] ."
    notes.write({"../spec/ontology.ttl": TURTLE + 'wiki:Novel skos:notation "novel" .'})
    notes.write({"../spec/shapes.ttl": TURTLE + shape})
    assert notes.run("build", "--out", notes.out, "--refresh-spec", "--strict").exit_code == 1
    assert notes.run("build", "--out", notes.out, "--strict").exit_code == 0


def test_build_names_an_invalid_output_directory(notes):
    result = notes.write(A="").run("build", "--out", "A.md/out")
    assert (result.exit_code, "A.md/out" in result.stderr) == (2, True)


def test_lint_escapes_terminal_control_characters(notes):
    result = notes.write(A="[[\x1b]0;x\x07 [y]]").write(B="[[a\x1bcb]]").run("lint")
    assert "a\\x1bcb" in result.stdout
    assert "\x1b" not in result.stdout


def test_lint_prints_json(notes):
    rows = json.loads(notes.write(index="x [[Gone]]").run("lint", "--format", "json").stdout)
    assert [list(row) for row in rows] == [
        ["rule", "severity", "path", "line", "column", "message", "fix"]
    ]
    assert list(rows[0].values())[:5] == ["broken-link", "warning", "index.md", 1, 3]


def test_build_script_builds_the_example_wiki(tmp_path):
    script = [PROJECT / "build-graph.sh", f"--wiki={PROJECT}/wiki", "--strict", "--out", tmp_path]
    process = subprocess.run(script, capture_output=True, text=True, check=True, cwd=tmp_path)
    for edge in ("extends", "supports", "criticizes", "requires", "related"):
        assert edge in process.stdout
    assert "sh:conforms true" in (tmp_path / "validation-report.ttl").read_text()
