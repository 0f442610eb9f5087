import pytest
from helpers import TemporaryWiki


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("report", "raw/r.html"),
        ("report", "raw/nested/r.md"),
        ("report", "wiki/../raw/r.html"),
        ("report", "sources/r.html"),
        ("report", "wiki/raw/r.html"),
        ("export", "raw/e.nq"),
        ("build", "raw"),
    ],
)
def test_out_refuses_raw_directory_inside_or_beside_the_wiki(notes, command, path):
    repository = notes.write({"wiki/A.md": "", "raw/s.txt": "source"}).root
    (repository / "sources").symlink_to("raw")
    paths_before = set(repository.rglob("*"))
    result = notes.run(command, "--wiki", "wiki", "--out", path)
    assert result.exit_code == 1
    assert "raw/ is reserved" in result.stderr
    assert set(repository.rglob("*")) == paths_before


@pytest.mark.parametrize("path", ["r.html", "raw-reports/r.html", "docs/raw/r.html"])
def test_out_accepts_other_paths_beside_the_wiki(notes, path):
    notes.write({"wiki/A.md": "", "raw/s.txt": "source"})
    assert notes.run("report", "--wiki", "wiki", "--out", path).exit_code == 0
    assert notes.read(path).startswith("<!doctype html>")


def test_out_accepts_a_path_in_a_wiki_root_named_raw(tmp_path, monkeypatch):
    notes = TemporaryWiki(tmp_path / "raw").write(A="")
    monkeypatch.chdir(notes.root)
    assert notes.run("report", "--out", "r.html").exit_code == 0
