import pytest

DOCS = ["README.md", "CHANGELOG.md", "docs/A.md", "docs/B.md"]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (DOCS, "docs"),
        (["A.md", "B.md", "C.md", "03_wiki/A.md", "03_wiki/B.md"], "03_wiki"),
        (["en/.obsidian/app.json", "en/A.md", "en/B.md"], "en"),
        (["brain/index.md", "brain/log.md", "raw/A.md", "raw/B.md", "raw/C.md"], "brain"),
        ([*DOCS, "wiki/views.py"], "docs"),
    ],
)
def test_command_suggests_the_likelier_wiki_once_on_stderr(notes, paths, expected):
    result = notes.write(dict.fromkeys(paths, "")).run("query", "graph-stats")
    chosen = "wiki" if "wiki/views.py" in paths else "the current directory"
    assert result.stderr.count(f"Note: Using {chosen} as the wiki") == 1
    assert f'`--wiki {expected}`, or set `wiki = "{expected}"`' in result.stderr
    assert "Note:" not in result.stdout


@pytest.mark.parametrize(
    ("paths", "options"),
    [
        (DOCS, ["--wiki", "."]),
        ([*DOCS, "kg.toml"], []),
        ([*DOCS, "index.md"], []),
        ([*DOCS, ".obsidian/app.json"], []),
        ([*DOCS, "wiki/A.md"], []),
        ([*DOCS, "A.md", "people/B.md"], []),
        (["concepts/index.md", "concepts/A.md", "concepts/B.md"], []),
    ],
)
def test_command_prints_no_note_if_the_wiki_is_configured_or_evident(notes, paths, options):
    result = notes.write(dict.fromkeys(paths, "")).run("query", "graph-stats", *options)
    assert (result.exit_code, result.stderr) == (0, "1 row\n")
