import json
import os
import sys

import anyio
from helpers import TODAY, commit_all, make_idea, make_page, run_git
from mcp import Client, StdioServerParameters

from kg.server.mcp import read_tools


def run_session(notes, scenario, *options):
    async def run_client():
        arguments = ["-m", "kg", "mcp", "--wiki", str(notes.root), "--today", str(TODAY), *options]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:

            async def call_tool(tool, **arguments):
                reply = await client.call_tool(tool, arguments)
                return (
                    reply.content[0].text if reply.is_error else json.loads(reply.content[0].text)
                )

            await scenario(
                call_tool, {tool.name: tool for tool in (await client.list_tools()).tools}
            )

    anyio.run(run_client)


def test_mcp_read_tools_work_through_sdk_client(notes):
    notes.write(A=make_page("requires: B", body="quota"), B="basis", secret="x")
    commit_all(
        notes.write(I=make_idea(1, "blocked_by: rain"), J=make_idea(2, "blocked_by: rain")).root
    )

    async def check_tools(call_tool, tools_by_name):
        assert set(tools_by_name) == set(read_tools.READ_TOOLS)
        assert all(
            tool.annotations.read_only_hint and len(tool.description) > 80
            for tool in tools_by_name.values()
        )
        assert (await call_tool("search", words="quota"))["rows"][0]["path"] == "A.md"
        assert (await call_tool("context", topic="A"))["rows"][0]["text"] == "basis"
        assert (await call_tool("page", name="b"))["backlinks"] == ["requires A.md"]
        assert (await call_tool("query", query="impact", values={"page": "B"}))["rows"][0][
            "note"
        ] == "A.md"
        assert (await call_tool("query", query="ASK { ?a wiki:requires ?b }"))["rows"] == [
            {"answer": True}
        ]
        assert "has no `id`. It takes idea" in await call_tool("ideas", id="idea-1")
        assert "No page has a field" in await call_tool("search", words="a", fields={"tpye": "x"})
        assert "no query `mine.rq`" in await call_tool("query", query="mine.rq")
        assert "Did you mean `secret`" in await call_tool("page", name="secrt")
        assert (await call_tool("vocabulary"))["keys"]["requires"] == "wiki:requires"
        assert (await call_tool("ideas"))["rows"][0]["blocked"] is True
        assert (await call_tool("ideas", idea="idea-1"))["research"]["allowed"] is False
        assert (await call_tool("dream"))["rows"][0]["kind"] == "shared-blocker"
        assert (await call_tool("verify"))["passed"] is True
        notes.write(B="[[Gone]]")
        assert (await call_tool("verify"))["counts"] == {"broken-link": 1}
        row = {"change": "added", "page": "B.md", "predicate": "wiki:mentions", "value": "Gone"}
        assert row in (await call_tool("diff"))["rows"]
        assert (await call_tool("lint", paths=["B"]))["rows"][0]["rule"] == "broken-link"

    run_session(notes, check_tools)


def test_mcp_truncates_long_replies_and_reports_it(notes):
    text = '"quoted" ' * 9000
    notes.write(Long=text, **{f"P{index}": f"[[Long]] [[Gone-{index}]]" for index in range(400)})
    lint_reply = read_tools.lint_wiki(notes.wiki)
    assert len(lint_reply) <= read_tools.MAX_REPLY_CHARACTERS
    assert "of 400 fit" in json.loads(lint_reply)["cut"]
    received_text = ""
    while len(received_text) < len(text):
        reply = read_tools.read_page(notes.wiki, "Long", len(received_text))
        received_text += json.loads(reply)["text"]
        assert len(reply) <= read_tools.MAX_REPLY_CHARACTERS
        assert (f"offset={len(received_text)}" in reply) is (received_text != text)
    assert "Only 60 of 400 backlinks" in reply


def test_mcp_write_adds_four_tools_without_promote(notes):
    notes.write({".env": "KEY=1 and more", "../outside.txt": "Private words."}, A="a", log="")

    async def check_tools(call_tool, tools_by_name):
        write_tool_names = set(tools_by_name) - set(read_tools.READ_TOOLS)
        assert write_tool_names == {"new", "ingest", "log", "staging"}
        created = await call_tool("new", title="b", type="concept", edges={"requires": ["A"]})
        assert created == {"path": "B.md", "also_changed": ["A.md", "log.md"]}
        assert await call_tool("log", verb="update", subject="x") == {"path": "log.md"}
        assert (await call_tool("ingest", text="Words.", title="../C"))["staged"] == "staging/C.md"
        assert (await call_tool("staging"))["rows"][0]["target"] == "C.md"
        for source in (".env", "../outside.txt"):
            assert "must be a file in" in await call_tool("ingest", source=source)

    run_session(notes, check_tools, "--write")


def test_ingest_refuses_git_ignored_files_and_symlinks(notes):
    run_git(notes.root, "init", "-q")
    notes.write({".git/info/exclude": "key.txt", "key.txt": "Key.", "d/a.txt": "Text."}, A="a")
    (notes.root / "link").symlink_to("d")

    async def check_ingest(call_tool, _):
        assert "git-ignored" in await call_tool("ingest", source="key.txt")
        assert "symlink" in await call_tool("ingest", source="link/a.txt")
        assert "staged" in await call_tool("ingest", source="d/a.txt")

    run_session(notes, check_ingest, "--write")
