import hashlib
import json
import re

import pytest
from helpers import PDF, TODAY, make_page

PAPER = "# Fair sharing\n\nQuota borrowing cuts the waiting time by 35% on 40 nodes.\n\n## Method\n"
HTML = (
    b"<html><head><title>Preemption</title></head><body><nav>Menu</nav><article><p>"
    + b"A workload of higher priority evicts a running one when its queue is full. " * 4
    + b"</p></article></body></html>"
)


@pytest.fixture
def paper(notes):
    notes.write(Quota="Quota borrowing between nodes.", Soup="Leeks and potatoes.")
    (file := notes.root.parent / "paper.md").write_bytes(PAPER.replace("\n", "\r\n").encode())
    return file


def test_ingest_stores_the_source_unchanged_and_stages_a_summary(notes, paper):
    result = notes.run("ingest", paper)
    assert "No model" in result.stderr
    assert notes.read_files()["raw/paper.md.txt"] == paper.read_bytes()
    digest = hashlib.sha256(paper.read_bytes()).hexdigest()
    assert notes.read("raw/paper.md.txt.sha256") == f"{digest}  paper.md.txt\n"
    staged = notes.read("staging/Fair-Sharing.md")
    assert ("by 35% on" in staged, "(Quota)" in staged, "Soup" in staged) == (True, True, False)
    assert notes.run("promote", "Fair-Sharing").exit_code == 0
    assert notes.get_objects("page:Fair-Sharing", "wiki:source") == {"file:raw/paper.md.txt"}


def test_ingest_detects_a_duplicate_source_under_another_name(notes, paper):
    notes.wiki.ingest(paper)
    copy = paper.rename(paper.with_name("copy.txt"))
    assert notes.wiki.ingest(copy) == "staging/Fair-Sharing.md"
    notes.wiki.promote("Fair-Sharing")
    assert notes.wiki.ingest(copy) == "Fair-Sharing.md"


def test_ingest_does_not_overwrite_a_source_of_the_same_name(notes, paper):
    notes.wiki.ingest(paper)
    first = notes.read_files()
    paper.write_text(f"{PAPER}More.")
    assert notes.wiki.ingest(paper).target == "Fair-Sharing-2.md"
    assert first.items() < notes.read_files().items()


def test_ingest_extracts_text_from_html_and_pdf(notes, model):
    model.replies.append(HTML)
    staged = notes.read(notes.wiki.ingest(f"{model.url}/a/post").path)
    assert ("evicts a running" in staged, "Menu" in staged) == (True, False)
    assert notes.read_files()["raw/post.html"] == HTML
    notes.write({"lending.pdf": PDF})
    assert "Cohorts lend quota" in notes.read(notes.wiki.ingest("lending.pdf").path)


@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00", b"%PDF-1.4 cut"])
def test_ingest_rejects_a_source_without_text(notes, content):
    before = notes.write({"x.bin": content}).read_files()
    result = notes.run("ingest", "x.bin")
    assert (result.exit_code, notes.read_files(), "x.bin" in result.stderr) == (2, before, True)


def test_ingest_escapes_markup_in_the_model_reply(notes, paper, model):
    before = notes.read_files()
    model.replies.append(
        "---\ntarget: ../../x.md\n---\nSee [[../../etc/passwd]] and [[Quota]].\n\n"
        "requires:: [[Quota]] <script> ![x](http://x.test/y)"
    )
    item = notes.wiki.ingest(paper, model="m")
    assert "BEGIN" in model.requests[0].body["messages"][1]["content"].partition("Quota")[0]
    assert {path.split("/")[0] for path in notes.read_files().keys() - before.keys()} == {
        "raw",
        "staging",
    }
    notes.wiki.promote(item.name)
    assert {*notes.wiki.page(item.target).links} == {
        ("wiki:mentions", "Quota.md"),
        ("wiki:up", item.target),
    }
    assert notes.get_objects("page:Fair-Sharing", "kg:cites") == set()


def test_promote_rejects_a_number_that_the_source_lacks(notes, paper, model):
    model.replies.append("Borrowing cuts waiting by 53%.")
    notes.wiki.ingest(paper, model="m")
    before = notes.read_files()
    result = notes.run("promote", "Fair-Sharing")
    assert (result.exit_code, notes.read_files(), "53%" in result.stdout) == (1, before, True)


def test_ingest_stages_an_outline_if_the_model_fails(notes, paper, model):
    model.replies.append(401)
    item = notes.wiki.ingest(paper, model="m")
    assert (item.model, "## Outline" in notes.read(item.path)) == ("", True)


CONVERSATIONS = {
    ".talks/2026-12-01.md": "## Quota\n- Found that borrowing is off.\n## Lunch\nSoup with leeks.",
    ".talks/2026-12-09.md": "User: Always give a quota its lending limit.",
    ".talks/2027-01-01.md": "User: why is the quota slow?\n\n## Eviction\nEviction is by age.",
    ".talks/2027-02-01.md": "The quota of the future arrives.",
}


def test_distill_collects_earlier_notes_on_todays_topics(notes):
    notes.write(CONVERSATIONS, Quota="Shares.\n")
    items = notes.wiki.distill(".talks")
    assert [(item.verb, item.target) for item in items] == [
        ("create", "Eviction.md"),
        ("update", "Quota.md"),
    ]
    lines = [line for line in notes.read("staging/Quota.md").split("\n") if line.startswith("- ")]
    assert [line.partition(" (source")[0] for line in lines] == [
        "- Found that borrowing is off.",
        "- Always give a quota its lending limit.",
    ]
    assert "2026-12-01.md:2" in lines[0]
    assert notes.wiki.distill(".talks") == []
    assert notes.run("promote", "--all", "--today", TODAY).exit_code == 0
    assert notes.wiki.distill(".talks") == []


def test_promote_rejects_an_update_whose_target_has_changed(notes):
    notes.write(CONVERSATIONS, Quota="Shares.\n").wiki.distill(".talks")
    before = notes.write(Quota="Mine.\n").read_files()
    result = notes.run("promote", "Quota")
    assert (result.exit_code, notes.read_files(), "has changed" in result.stderr) == (
        1,
        before,
        True,
    )
    assert "has changed" in notes.run("staging").stdout


def test_ask_cites_pages_or_returns_the_reading_list(notes, paper, model):
    assert "Quota.md" in notes.run("ask", "quota borrowing").stdout
    model.replies += ["Trust me.", "Nodes borrow [[Quota]], see [[Made-Up]]."]
    assert notes.wiki.ask("quota borrowing", model="m").staged is None
    answer = notes.wiki.ask("quota borrowing", model="m")
    assert answer.cited == ["Quota.md"]
    assert 'source: "[[Quota]]"' in notes.read(answer.staged.path)


def test_reject_keeps_the_item_with_its_reason(notes):
    notes.write({"staging/Draft.md": "text"}, log="")
    assert "+text" in notes.run("staging", "draft").stdout
    assert notes.run("reject", "Draft").exit_code == 2
    notes.run("reject", "Draft", "too", "thin")
    assert (notes.wiki.staging(), notes.read("staging/rejected/Draft.md")) == ([], "text")
    assert json.loads(notes.read("staging/rejected/Draft.json"))["reason"] == "too thin"
    assert "reject | Draft\n- by: Ada via pytest\n- Reason: too thin" in notes.read("log.md")


def test_promote_reads_format_1(notes):
    metadata = {"format": 1, "target": "A.md", "base": hashlib.sha256(b"old").hexdigest()}
    metadata |= {"verb": "update", "subject": "A", "date": "2027-01-01", "by": "Ada", "model": ""}
    notes.write({"staging/A-2.json": json.dumps(metadata), "staging/A-2.md": "new"}, A="old")
    notes.wiki.promote("A-2")
    assert notes.read_files() == {"A.md": b"new"}


@pytest.mark.parametrize("target", ["../x.md", "/tmp/x.md", ".git/x.md", "kg.toml", "A.md"])
def test_promote_rejects_a_target_that_is_not_a_new_page(notes, target):
    metadata = json.dumps({"format": 1, "target": target})
    before = notes.write(
        {"staging/X.json": metadata, "staging/X.md": make_page()}, A="mine"
    ).read_files()
    assert (notes.run("promote", "X").exit_code, notes.read_files()) == (1, before)


def test_distill_prefixes_an_item_with_its_introductory_line(notes):
    note = "## Redis\n\nNever do these:\n\n- run `FLUSH *`\n\nThe fix is:\n```sh\nsave now\n```\n"
    (item,) = notes.write({".talks/2027-01-01.md": note}).wiki.distill(".talks")
    assert "### Advice\n\n- Never do these: run `FLUSH *` (" in notes.read(item.path)
    assert "- The fix is: `save now` (" in notes.read(item.path)


def test_ask_keeps_code_and_lists_and_drops_a_truncated_reply(notes, paper, model):
    truncated_reply = {
        "choices": [{"finish_reason": "length", "message": {"content": "[[Quota]] must not"}}]
    }
    model.replies += [
        truncated_reply,
        "<think>Hm.</think>1. Read [[Quota]] and `a[0]`.\n```\n[[x]]\n```",
    ]
    assert notes.wiki.ask("What is quota?", model="m").staged is None
    staged = notes.read(notes.wiki.ask("What is quota?", model="m").staged.path)
    assert staged.endswith("?\n\n1. Read [Quota](Quota) and `a[0]`.\n\n```\n[[x]]\n```\n")


@pytest.mark.parametrize(
    "header",
    [
        "",
        "---\ntitle: Weekly planning call\n---\n",
        "---\ntitle: Weekly planning call\n\ntags:\n- team notes\n---\n\n\n",
        "\ufeff---\r\ntitle: Weekly planning call\r\n---\r\n",
        "\n---\ntitle: Weekly planning call\n...\n",
        "---\ntitle: [Weekly: planning call\ndate: 2027-13-45\n---\n",
        '+++\ntitle = "Weekly planning call"\n+++\n',
        "<!--\n---\ntitle: Weekly planning call\n---\n-->\n",
        "---\ntitle: Weekly planning call\n\n",
        "---\n\n",
    ],
)
def test_distill_skips_only_frontmatter_and_keeps_line_numbers(notes, header):
    note = f"{header}Tides turn twice daily.\n\n---\n\nTides follow the moon.\n\n\n"
    notes.write({".talks/2027-01-01.md": note.encode()}, Tides="Water.\n", Weekly="Plans.\n")
    (item,) = notes.wiki.distill(".talks")
    first_line = header.count("\n") + 1
    traces = re.findall(r"(?m)^- (.*) \(source: \[2027-01-01\.md:(\d+)", notes.read(item.path))
    assert traces == [
        ("Tides turn twice daily.", str(first_line)),
        ("Tides follow the moon.", str(first_line + 4)),
    ]
