"""Names that programs rely on. Several mirror Python identifiers, so a rename could change them."""

import inspect
import json
import re
import shutil
import urllib.request

import anyio
import click
import pytest
from explorer_server import run_explorer
from helpers import PROJECT

import kg
from kg.cli import cli
from kg.server.mcp.server import create_server

FIXTURES = PROJECT / "tests/fixtures"
SURFACE = json.loads((FIXTURES / "public_surface.json").read_text())


def list_commands(command, name="kg"):
    options = [o for p in command.params for o in p.opts if isinstance(p, click.Option)]
    commands = {name: " ".join(sorted(options))}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            commands |= list_commands(command.get_command(context, child), f"{name} {child}")
    return commands


def list_mcp_tools(wiki):
    tools = anyio.run(create_server(wiki, True).list_tools)
    return {tool.name: " ".join(tool.input_schema["properties"]) for tool in tools}


def list_wiki_methods():
    methods = inspect.getmembers(kg.Wiki, inspect.isfunction)
    return {
        name: " ".join(list(inspect.signature(method).parameters)[1:])
        for name, method in methods
        if not name.startswith("_")
    }


def list_json_keys(notes, command):
    output = notes.run(*command.split(), "--wiki", PROJECT / "wiki", "--format", "json").stdout
    return " ".join(json.loads(output)[0])


@pytest.fixture
def stored_wiki(notes):
    shutil.copytree(FIXTURES / "stored_by_0.1.0", notes.root, dirs_exist_ok=True)
    return notes


def test_commands_and_options():
    assert list_commands(cli) == SURFACE["commands"]


def test_rule_ids(notes):
    assert sorted(rule.name for rule in notes.wiki.rules()) == SURFACE["rules"]


def test_query_names(notes):
    assert [query.name for query in notes.wiki.queries()] == SURFACE["queries"]


def test_mcp_tools(notes):
    assert list_mcp_tools(notes.wiki) == SURFACE["mcp_tools"]


def test_wiki_methods():
    assert list_wiki_methods() == SURFACE["wiki_methods"]


@pytest.mark.parametrize("command", SURFACE["json_keys"])
def test_json_keys(notes, command):
    assert list_json_keys(notes, command) == SURFACE["json_keys"][command]


def test_explorer_urls(notes):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with run_explorer(notes.write(A="a").root) as address:
        statuses = {url: opener.open(address + url).status for url in SURFACE["urls"]}
    assert statuses == dict.fromkeys(SURFACE["urls"], 200)


def test_a_released_staged_item_is_listed_and_promoted(stored_wiki):
    (row,) = json.loads(stored_wiki.run("staging", "--format", "json").stdout)
    stored = json.loads(stored_wiki.read("staging/Tides.json"))
    del stored["format"]
    assert row == stored | {"name": "Tides", "path": "staging/Tides.md", "obstacle": ""}
    text = stored_wiki.read("staging/Tides.md")
    stored_wiki.wiki.promote("Tides")
    assert stored_wiki.read("Tides.md") == text


def test_a_new_staged_item_has_the_released_keys(stored_wiki):
    stored_wiki.write({"../moon.txt": "Moon"}).wiki.ingest("../moon.txt")
    old, new = (json.loads(stored_wiki.read(f"staging/{n}.json")) for n in ("Tides", "Moon"))
    assert list(new) == list(old)


def test_a_released_velocity_snapshot_counts_as_activity(stored_wiki):
    text = stored_wiki.read("Restore-Drill.md").replace("2026-12-30", "2027-01-01")
    wiki = stored_wiki.write({"Restore-Drill.md": text}).wiki
    assert [idea.velocity_7d for idea in wiki.ideas()] == [2]
    wiki.nightly()
    days = ("2026-12-30", "2027-01-01")
    old, new = (json.loads(stored_wiki.read(f"_velocity/{day}.json")) for day in days)
    assert (list(new), list(new["ideas"][0])) == (list(old), list(old["ideas"][0]))


def test_every_returned_type_is_exported():
    annotations = (inspect.signature(getattr(kg.Wiki, name)) for name in SURFACE["wiki_methods"])
    names = set(re.findall(r"[A-Z]\w+", " ".join(s.return_annotation for s in annotations)))
    assert names - {"None", "Path", "Dataset"} <= set(kg.__all__)
    assert all(inspect.isclass(getattr(kg, name)) for name in kg.__all__)
