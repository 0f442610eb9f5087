import datetime
import random

import pytest
from helpers import make_idea, make_page

import kg


def get_insight_pages(notes, kind, **options):
    return sorted(item.pages for item in notes.wiki.dream(select=kind, **options).insights)


def to_paths(*names):
    return sorted(f"{name}.md" for name in names)


@pytest.mark.parametrize("seed", range(3))
def test_dream_finds_exactly_the_generated_insights(notes, seed):
    rng = random.Random(seed)
    expected = {"shared-blocker": [], "deadlock": [], "tension": []}
    names = iter(rng.sample(range(10_000), 500))

    def add_idea(*lines, name=None):
        name = name or f"N{next(names)}"
        notes.write({f"{name}.md": make_idea(name, *lines)})
        return name

    def add_cycle(size, first_status="active"):
        cycle = [f"N{next(names)}" for _ in range(size)]
        for index, name in enumerate(cycle):
            add_idea(
                f"blocked_by: [[{cycle[index - 1]}]]",
                f"status: {'active' if index else first_status}",
                name=name,
            )
        return cycle

    for iteration in range(5):
        blocker = add_idea()
        direct = [add_idea(f"blocked_by: {blocker}") for _ in range(rng.randint(2, 4))]
        transitive = add_idea(f"blocked_by: {direct[0]}")
        add_idea(f"blocked_by: {add_idea(f'blocked_by: {blocker}', 'status: killed')}")
        texts = [
            add_idea(f"blocked_by: {text}")
            for text in (f"Vendor {iteration}", f"vendor  {iteration}.")
        ]
        expected["shared-blocker"] += [to_paths(blocker, transitive, *direct), to_paths(*texts)]
        done = add_idea("status: done")
        add_idea(f"blocked_by: {done}")
        add_idea(f"blocked_by: {done}")
        add_idea(f"blocked_by: {add_idea()}")

        expected["deadlock"].append(to_paths(*add_cycle(rng.randint(1, 5))))
        add_cycle(3, first_status=rng.choice(["done", "shelved"]))

        claim = add_idea()
        edge = rng.choice(["requires", "supports", "source"])
        expected["tension"].append(
            to_paths(claim, add_idea(f"{edge}: {claim}"), add_idea(f"criticizes: {claim}"))
        )
        claim = add_idea()
        add_idea(f"requires: {claim}")
        add_idea(f"criticizes: {claim}", "status: archived")
        claim = add_idea()
        add_idea(f"extends: {claim}")
        add_idea(f"criticizes: {claim}", f"source: {claim}")
    assert {kind: get_insight_pages(notes, kind) for kind in expected} == {
        kind: sorted(groups) for kind, groups in expected.items()
    }


def test_dream_ranks_blocker_by_transitive_dependents(notes):
    notes.write(**{f"W{index}": make_idea(index, "blocked_by: wide") for index in range(3)})
    notes.write(D0=make_idea(10, "blocked_by: deep"), D1=make_idea(11, "blocked_by: deep"))
    notes.write(D2=make_idea(12, "blocked_by: D1"), D3=make_idea(13, "title: x", "blocked_by: D2"))
    first, second = notes.wiki.dream(select="shared-blocker").insights
    assert (first.subject, second.subject) == ("deep", "wide")
    assert first.evidence[-1] == ("D3.md", 4, "blocked by D2")


TEXT = "Measure how long compaction stalls writers under sustained ingest on cheap flash drives"
OLD_DATE = "last_touched: 2026-10-01"


@pytest.mark.parametrize(
    ("kind", "pages", "expected"),
    [
        (
            "cleared-blocker",
            {
                "A": make_idea(1, "blocked_by: D"),
                "B": make_idea(2, "blocked_by: [D, rain]"),
                "D": make_idea(3, "status: done"),
            },
            [["A", "D"]],
        ),
        (
            "shaky-ground",
            {
                "A": make_idea(1, "requires: [O, N]", "blocked_by: K"),
                "O": make_page("superseded_by: N"),
                "N": "",
                "K": make_idea(2, "status: killed"),
            },
            [["A", "K"], ["A", "O"]],
        ),
        (
            "priority-inversion",
            {
                "A": make_idea(1, "priority: High", "blocked_by: B"),
                "B": make_idea(2, "priority: low", "blocked_by: C"),
                "C": make_idea(3, "priority: low"),
            },
            [["A", "B"]],
        ),
        (
            "neglected",
            {
                "A": make_idea(1, "priority: high", OLD_DATE),
                "B": make_idea(2, "priority: low", OLD_DATE),
                "C": make_idea(3, "priority: high", OLD_DATE),
                "2026-12-24": "idea-3",
            },
            [["A"]],
        ),
        (
            "duplicate",
            {
                "A": make_idea(1, body=f"{TEXT} [[B]]"),
                "B": make_idea(2, "title: Quite another name", body=TEXT),
                "C": make_idea(3, body="Bake"),
            },
            [["A", "B"]],
        ),
        (
            "missing-link",
            {
                "Flash-Wear": make_idea(1, body="Count flash wear"),
                "B": make_idea(2, body="Cut flash wear"),
                "C": make_idea(3, body="Bake"),
            },
            [["B", "Flash-Wear"]],
        ),
        (
            "bridge",
            {
                "A": make_idea(1, body="[[X]]"),
                "B": make_idea(2, body="[[X]] [[Y]]"),
                "C": make_idea(3, body="[[Y]] [[B]]"),
                "X": "",
                "Y": "",
            },
            [["A", "B", "X"]],
        ),
    ],
)
def test_dream_finds_each_kind(notes, kind, pages, expected):
    assert get_insight_pages(notes.write(**pages), kind) == [to_paths(*item) for item in expected]


def test_dream_matches_skill_by_description(notes):
    description = "description: Benchmarks flash drives under sustained load."
    notes.write(
        {"kg.toml": 'skills = "../skills"', "../skills/fio/SKILL.md": make_page(description)}
    )
    notes.write({"../skills/mail/SKILL.md": make_page("description: Writes the mail of the team.")})
    notes.write(A=make_idea(1, body=TEXT), B=make_idea(2, body="Bake the bread of the day."))
    (insight,) = notes.wiki.dream().insights
    assert (insight.pages, insight.evidence[1][:2]) == (["A.md"], ("../skills/fio/SKILL.md", 2))


def test_dream_scans_all_pages_on_request_or_without_ideas(notes):
    notes.write(**dict.fromkeys("ABC", "[[Missing]]"), index="[[Missing]]")
    assert get_insight_pages(notes, "neglected") == [to_paths(*"ABC")]
    assert get_insight_pages(notes.write(D=make_idea(1)), "neglected") == []
    assert get_insight_pages(notes, "neglected", everything=True) == [to_paths(*"ABC")]


def test_dream_runs_user_scan(notes):
    scan = "#+ insight: owner\n#+ least: 2\n#+ message: {value} has {count}: {page}.\n"
    notes.write(
        {"kg.toml": 'queries = "q"', "q/o.rq": scan + "SELECT * { ?page field:owner ?value }"}
    )
    notes.write(
        A=make_idea(1, "owner: Bo"), B=make_idea(2, "owner: Bo"), C=make_idea(3, "owner: Al")
    )
    assert [insight.summary for insight in notes.wiki.dream(select="owner").insights] == [
        "Bo has 2: A and B."
    ]
    with pytest.raises(kg.UsageError, match="Did you mean `owner`"):
        notes.wiki.dream(select="ownr")


@pytest.fixture
def blocked_notes(notes):
    return notes.write(
        Alpha=make_idea(1, "blocked_by: <b> `x`"), Beta=make_idea(2, "blocked_by: <b> `x`")
    )


def test_dream_marks_new_insights_and_preserves_edited_report(blocked_notes):
    blocked_notes.run("dream", "--today", "2027-01-01")
    report = blocked_notes.read("_dreamer-2027-01-01.md")
    assert "shared-blocker (new)" in report
    assert '```mermaid\nflowchart LR\n  n0["#60;b#62; #96;x#96;"]' in report
    assert "<b>" not in report
    later = kg.Wiki(blocked_notes.root, today=datetime.date(2027, 1, 2)).dream()
    assert [item.new for item in later.insights] == [False]
    blocked_notes.write({"_dreamer-2027-01-01.md": f"{report}Mine."}).run(
        "dream", "--today", "2027-01-01"
    )
    assert blocked_notes.read("_dreamer-2027-01-01.md").endswith("Mine.")


def test_dream_keeps_only_comments_on_existing_pages(blocked_notes, model):
    model.replies = [
        "Start with [[Alpha]]. See [[Alpha]] and [[Ghost]]. All is well. "
        "Beta waits. Do Made-Up before Beta."
    ]
    blocked_notes.run("dream", "--model", "m", "--today", "2027-01-01")
    expected = "A model's comment, unchecked:** Start with Alpha. Beta waits.\n"
    assert expected in blocked_notes.read("_dreamer-2027-01-01.md")
    assert (len(model.requests), model.requests[0].key) == (1, "Bearer secret")


@pytest.mark.parametrize("reply", [401, {"choices": []}, b"<html>", ""])
def test_dream_omits_comment_when_model_fails(blocked_notes, model, reply, caplog):
    model.replies = [reply]
    assert [
        (insight.kind, insight.comment) for insight in blocked_notes.wiki.dream(model="m").insights
    ] == [("shared-blocker", "")]
    assert caplog.text
    assert "secret" not in caplog.text


def test_dream_calls_no_model_by_default(blocked_notes, model):
    assert (blocked_notes.run("dream").exit_code, model.requests) == (0, [])


def test_notify_sends_digest_through_apprise(blocked_notes, model, monkeypatch):
    assert "KG_NOTIFY_URL" in blocked_notes.run("dream", "--notify").stderr
    monkeypatch.setenv("KG_NOTIFY_URL", f"json://127.0.0.1:{model.server_port}/token")
    model.replies = ["ok", 500]
    assert blocked_notes.run("dream", "--notify").exit_code == 0
    assert "holds up Alpha and Beta" in model.requests[0].body["message"]
    failed = blocked_notes.run("dream", "--notify")
    assert (failed.exit_code, "token" in failed.stderr) == (2, False)


def test_dream_skips_undecodable_optional_files_with_warning(blocked_notes, caplog):
    paths = ["2026-12-31.md", "skills/a/SKILL.md", "_dreamer-2026-12-30.md"]
    blocked_notes.write({"kg.toml": 'skills = "skills"'} | dict.fromkeys(paths, b"caf\xe9"))
    assert "shared-blocker" in {insight.kind for insight in blocked_notes.wiki.dream().insights}
    assert [path for path in paths if path in caplog.text] == paths


def test_notify_splits_digest_unless_url_sets_overflow(blocked_notes, model, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 60)
    url = f"json://127.0.0.1:{model.server_port}"
    monkeypatch.setenv(
        "KG_NOTIFY_URL", f"{url}/a?:mode=default, {url}/b?:mode=set&overflow=upstream"
    )
    model.replies = ["ok"] * 100
    assert blocked_notes.run("dream", "--notify").exit_code == 0
    messages = {"default": [], "set": []}
    for request in model.requests:
        messages[request.body["mode"]].append(request.body["message"])
    [digest] = messages["set"]
    assert max(map(len, messages["default"])) <= 60 < len(digest)
    assert "".join("".join(messages["default"]).split()) == "".join(digest.split())
