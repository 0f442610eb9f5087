import json

import pytest
from helpers import commit_all, make_page

from kg.search.tokenizer import count_tokens

AGENTS = ("--agent", "claude", "--agent", "cursor", "--agent", "agents")


@pytest.mark.parametrize("options", [(), ("--ideas", *AGENTS)])
def test_init_passes_lint_and_is_idempotent(notes, options):
    assert notes.run("init", *options).exit_code == 0
    files = notes.read_files()
    assert {"SCHEMA_notes.md", "index_notes.md", "Edge-Types.md", "kg.toml"} < set(files)
    assert [finding for finding in notes.wiki.lint() if finding.severity != "info"] == []
    assert notes.run("init", *options).stdout == ""
    assert notes.read_files() == files


def test_init_documents_custom_types_and_edges(notes):
    ontology = (
        "@prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
        '<urn:lab:Study> a owl:Class ; <http://www.w3.org/2004/02/skos/core#notation> "study" .'
    )
    notes.write({"kg.toml": 'ontology = "o.ttl"', "o.ttl": ontology}).run("init")
    assert "| `study` |" in notes.read("SCHEMA_notes.md")
    assert "## requires" in notes.read("Edge-Types.md")


def test_init_keeps_existing_files_and_merges_settings(notes):
    hook = {"hooks": [{"type": "command", "command": "date"}]}
    existing_files = {
        "wiki/Home.md": "mine",
        "wiki/.gitattributes": "*.png binary",
        "wiki/kg.toml": "max_age = 9\n",
        "AGENTS.md": "Be brief.\n",
        ".mcp.json": '\ufeff{"mcpServers": {"other": {"command": "x"}}}',
        ".claude/settings.json": json.dumps({"model": "m", "hooks": {"SessionStart": [hook]}}),
    }
    commit_all(notes.write(existing_files).root)
    assert notes.run("init", "wiki", "--ideas", *AGENTS).exit_code == 0
    for name in ("wiki/Home.md", "wiki/.gitattributes", "wiki/kg.toml", "AGENTS.md"):
        assert existing_files[name] in notes.read(name)
    assert set(json.loads(notes.read(".mcp.json").lstrip("\ufeff"))["mcpServers"]) == {
        "other",
        "kg",
    }
    settings = json.loads(notes.read(".claude/settings.json"))
    first, second = settings["hooks"]["SessionStart"]
    assert (settings["model"], first) == ("m", hook)
    assert second["hooks"][0]["command"].endswith("kg brief --wiki wiki")


def test_init_writes_nothing_if_settings_are_invalid(notes):
    before = notes.write({".mcp.json": "{ broken"}).read_files()
    result = notes.run("init", "--agent", "claude")
    assert (result.exit_code, notes.read_files()) == (1, before)
    assert ".mcp.json" in result.stderr


def test_brief_fits_the_budget_and_has_the_last_five_entries(notes):
    log = "".join(
        f"## [2026-01-0{number}] update | Entry {number}\n- by: Ada\n\n" for number in range(1, 8)
    )
    index = "".join(f"- Line {number} of a long index\n" for number in range(500))
    notes.write({"staging/Draft.md": "x"}, log=log, index=index, A=make_page("requires: Gone"))
    brief = notes.wiki.brief(400)
    assert count_tokens(brief) <= 400
    assert [number for number in range(1, 8) if f"Entry {number}" in brief] == [3, 4, 5, 6, 7]
    assert all(part in brief for part in ("Line 0 ", "more lines", "broken-edge", "Draft"))


def test_init_keeps_the_index_log_and_conventions_of_an_existing_wiki(notes):
    pages = {name: make_page("type: concept") for name in "abcdefghijklmnopqrst"}
    notes.write(**pages, z="", index="- [[a]]\n\n## Other\n\n- [[z]]\n", log="# Log\n")
    commit_all(notes.root)
    notes.wiki.init()
    assert notes.wiki.verify().findings == []
    assert [change.path for change in notes.wiki.new("New one", "concept")] == [
        "new-one.md",
        "index.md",
        "log.md",
    ]
    assert notes.read("index.md").startswith("- [[a]]\n- [[new-one]]\n")
