import subprocess
import sys

import pytest
from helpers import TODAY

from kg.errors import GateError, ModelError
from kg.staging import prompts
from kg.utils import llm_client

PARAGRAPHS = [f"Paragraph {index} on quota. " + "word " * 1000 + "end." for index in range(12)]
LONG_TEXT = "\n\n".join(PARAGRAPHS)


def get_prompts(model):
    return [request.body["messages"][1]["content"] for request in model.requests]


def run_during_call(*arguments, reply="Model prose."):
    """Return a reply that first runs kg, which times out if the caller holds the edit lock."""

    def run_command_and_reply():
        command = [sys.executable, "-m", "kg", *arguments, "--today", str(TODAY)]
        subprocess.run(command, check=True, capture_output=True, timeout=60)
        return reply

    return run_command_and_reply


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Hm.</think>Answer.", "Answer."),
        ("Hm `x`</think>More.</think>\nAnswer.", "Answer."),
        ("<Thinking>Hm.</Thinking>Answer.", "Answer."),
        ("Answer.<think>Hm.", "Answer."),
        ("Tags are `<think>` and `</think>`.", "Tags are `<think>` and `</think>`."),
    ],
)
def test_request_completion_removes_reasoning(model, content, expected):
    model.replies.append(content)
    assert llm_client.request_completion("m", "task", {}) == expected


@pytest.mark.parametrize("content", ["<think>Hm.", "Hm.</think>"])
def test_request_completion_rejects_a_reply_with_only_reasoning(model, content):
    model.replies.append(content)
    with pytest.raises(ModelError, match="empty"):
        llm_client.request_completion("m", "task", {})


@pytest.mark.parametrize("command", ["ingest", "distill", "ask"])
def test_request_reply_sends_all_of_a_long_input_in_parts(notes, model, command):
    notes.write({"../talks/2027-01-01.md": LONG_TEXT}, Quota=LONG_TEXT if command == "ask" else "")
    model.replies += ["First.", "Second.", "Third.", "Combined [[Quota]]."]
    arguments = {
        "ingest": ["../talks/2027-01-01.md"],
        "distill": ["../talks"],
        "ask": ["quota", "--budget", 50_000],
    }
    notes.run(command, *arguments[command], "--model", "m", "--today", TODAY)
    *parts, combination = get_prompts(model)
    assert all(sum(paragraph in part for part in parts) == 1 for paragraph in PARAGRAPHS)
    assert all(reply in combination for reply in ("First.", "Second.", "Third."))
    ((item, _),) = notes.wiki.staging()
    assert "Combined" in notes.read(item.path)


def test_ingest_reports_input_beyond_the_part_limit(notes, model, monkeypatch, caplog):
    monkeypatch.setattr(prompts, "MAX_PART_COUNT", 2)
    model.replies += ["First.", "Second.", "Combined."]
    notes.write({"../long.txt": LONG_TEXT})
    notes.run("ingest", "../long.txt", "--model", "m", "--today", TODAY)
    notice = f"first {LONG_TEXT.index('Paragraph 8'):,} of {len(LONG_TEXT):,} characters"
    assert notice in caplog.text
    notes.wiki.promote("Long")
    assert notice in notes.read("Long.md")


def test_promote_checks_the_prose_but_not_the_part_limit_notice(notes, model, monkeypatch):
    monkeypatch.setattr(prompts, "MAX_PART_COUNT", 2)
    model.replies += ["First.", "Second.", "It covers 987 clusters."]
    item = notes.write({"../long.txt": LONG_TEXT}).wiki.ingest("../long.txt", model="m")
    assert "60,336 characters" in notes.read(item.path)
    with pytest.raises(GateError) as error:
        notes.wiki.promote(item.name)
    [finding] = error.value.findings
    assert (finding.rule, "987" in finding.message) == ("unbacked-number", True)


def test_request_reply_concatenates_replies_too_long_to_combine(model):
    replies = [letter * 20_000 for letter in "abc"]
    model.replies += replies
    reply = prompts.request_reply("m", prompts.Prompt("task", {"source": "x" * 50_000}))
    assert reply.text == "\n\n".join(replies)


def test_ingest_detects_a_concurrent_ingest_of_the_same_source(notes, model):
    model.replies.append(run_during_call("ingest", "../tides.txt"))
    notes.write({"../tides.txt": "Two tides a day."})
    assert notes.wiki.ingest("../tides.txt", model="m") == "staging/Tides.md"
    assert len(notes.wiki.staging()) == 1


def test_ingest_avoids_a_target_created_during_the_call(notes, model):
    model.replies.append(run_during_call("new", "Tides", "--type", "concept"))
    item = notes.write({"../tides.txt": "Two tides a day."}).wiki.ingest("../tides.txt", model="m")
    assert (item.target, item.model) == ("Tides-2.md", "m")


def test_distill_updates_a_page_created_during_the_call(notes, model):
    model.replies.append(run_during_call("new", "Tides", "--type", "concept"))
    notes.write({"../talks/2027-01-01.md": "## Tides\nTwo tides a day."})
    (item,) = notes.wiki.distill("../talks", model="m")
    notes.wiki.promote(item.name)
    assert (item.verb, "Model prose." in notes.read("Tides.md")) == ("update", True)


def test_distill_skips_a_note_that_is_not_utf8(notes, caplog):
    notes.write({"../talks/2026-12-31.md": b"caf\xe9"})
    notes.write({"../talks/2027-01-01.md": "## Tides\nTwo tides a day."})
    result = notes.run("distill", "../talks", "--today", TODAY)
    assert (result.exit_code, caplog.text.count("2026-12-31.md")) == (0, 1)
    assert "Two tides" in notes.read("staging/Tides.md")
