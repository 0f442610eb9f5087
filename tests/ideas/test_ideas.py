import datetime
import json

import pytest
from helpers import TODAY, commit_all, make_idea, make_page

import kg


def open_wiki_on(notes, day):
    return kg.Wiki(notes.root, today=datetime.date.fromisoformat(day))


def get_velocities(wiki):
    return {idea.id: (idea.velocity_7d, idea.velocity_30d) for idea in wiki.ideas()}


def test_ideas_counts_7_and_30_day_windows_ending_today(notes):
    days = ["2027-01-02", "2027-01-01", "2026-12-26", "2026-12-25", "2026-12-03", "2026-12-02"]
    notes.write({f"days/{day}.md": "On IDEA-1." for day in days}, A=make_idea(1))
    assert get_velocities(notes.wiki) == {"idea-1": (2, 4)}


@pytest.mark.parametrize(
    ("text", "expected_ids"),
    [
        ("idea-1, at last", ["idea-1"]),
        ("idea-10 and idea-12", ["idea-10"]),
        ("we tried the warm\ncache.", ["idea-1"]),
        ("a warm cache pool", ["idea-10"]),
        ("[[B|it]]", ["idea-10"]),
        ("[it](../notes/A.md)", ["idea-1"]),
        ("今天讨论了预热缓存的问题", ["idea-3"]),
        ("a warm caching layer, so go", []),
        ("in Go", ["idea-4"]),
    ],
)
def test_ideas_matches_mentions_by_id_title_or_link(notes, text, expected_ids):
    notes.write({"kg.toml": '[ideas]\nmemory = "../memory"', "../memory/2027-01-01.md": text})
    notes.write(A=make_idea(1, "title: Warm cache"), B=make_idea(10, "title: Warm cache pool"))
    notes.write(C=make_idea(3, "title: 预热缓存"), D=make_idea(4, "title: Go"))
    assert [idea.id for idea in notes.wiki.ideas() if idea.velocity_7d] == expected_ids


def test_ideas_counts_commit_days_and_ignores_uncommitted_edits(notes):
    for number, day in enumerate(["2026-12-10", "2026-12-30", "2026-12-30"]):
        commit_all(notes.write(A=make_idea(1, body=str(number))).root, day)
    assert get_velocities(notes.write(A=make_idea(1)).wiki) == {"idea-1": (1, 2)}


def test_nightly_preserves_touched_days_and_counts_undated_edits_once(notes):
    open_wiki_on(notes.write(A=make_idea(1, "last_touched: 2026-12-10")), "2026-12-20").nightly()
    open_wiki_on(notes.write(A=make_idea(1, "last_touched: 2026-12-20")), "2026-12-21").nightly()
    assert get_velocities(notes.wiki) == {"idea-1": (0, 2)}
    open_wiki_on(
        notes.write(A=make_idea(1, "last_touched: 2026-12-20", body="more")), "2026-12-30"
    ).nightly()
    notes.write(A=notes.read("A.md").replace("\n", "\r\n")).wiki.move("A", "Moved")
    assert get_velocities(notes.wiki) == {"idea-1": (1, 3)}


def test_ideas_computes_score_and_trend_from_weights(notes):
    days = ["2026-12-31", "2026-12-20", "2026-12-15", "2026-12-10"]
    notes.write(
        {f"{day}.md": "idea-1" for day in days}, A=make_idea(1, "priority: HIGH"), B=make_idea(2)
    )
    assert [(idea.score, idea.trend) for idea in notes.wiki.ideas()] == [
        (6.3, "steady"),
        (0, "dormant"),
    ]
    notes.write({"kg.toml": "[ideas.weights]\nhigh = 10\nunblocked = 1\nrising = 1"})
    assert next((idea.score, idea.trend) for idea in notes.wiki.ideas()) == (14, "rising")
    with pytest.raises(kg.ConfigError, match=r"unknown key `ideas\.weights\.hihg`"):
        notes.write({"kg.toml": "[ideas.weights]\nhihg = 1"}).wiki.ideas()


@pytest.mark.parametrize(
    ("blocker", "blocked"),
    [
        *[("Done", False), ("None.", False), ("[]", False), ("[Done, a supplier]", True)],
        *[("Killed", True), ('"[[Nowhere]]"', True), ("{who: legal}", True)],
    ],
)
def test_ideas_reports_blocked_state(notes, blocker, blocked):
    notes.write(Done=make_idea(2, "status: DONE"), Killed=make_page("status: killed"))
    notes.write(A=make_idea(1, "trust: Autonomous", f"blocked_by: {blocker}"))
    assert notes.wiki.ideas()[0].blocked is blocked
    assert [bool(notes.wiki.may(action, "idea-1")) for action in ("research", "execute")] == [
        True,
        not blocked,
    ]


@pytest.mark.parametrize(
    "pages",
    [
        {"A": make_idea(1, "trust: [autonomous, approval-required]")},
        {"A": make_idea(1, "trust: autonomous", "status: Shelved")},
        {"A": make_idea(1, "trust: autonomous"), "B": make_idea(1, "trust: supervised")},
        {"A": make_idea(1, "trust: supervised"), "idea-1": make_idea(2, "trust: autonomous")},
        {"A": make_idea(1, "trust: autonomous", "blocked_by:", "  - [x", " y: {")},
        {"A": make_idea(1, "trust: autonomous", "status: cancelled")},
        {"A": make_idea(1, "trust: autonomous", "status: blocked")},
        {"A": make_idea(1, "trust: autonomous", "blocked_by: #42")},
        {"idea-1": make_page("type: concept", "trust: autonomous")},
    ],
)
def test_may_denies_executing_ambiguous_or_closed_idea(notes, pages):
    assert notes.write(**pages).run("ideas", "may", "execute", "idea-1").exit_code == 1


def test_nightly_marks_top_three_and_reports_insights_once(notes):
    notes.write({"2026-12-29.md": "idea-1"}, D=make_idea(4, "blocked_by: legal"))
    notes.write(A=make_idea(1, "last_touched: 2026-12-30", "next_action: Call <b>Bo</b>"))
    notes.write(
        B=make_idea(2, "last_touched: 2026-12-30"),
        C=make_idea(3, "priority: high", "blocked_by: Legal"),
    )
    section = open_wiki_on(notes, "2026-12-31").nightly()
    assert [line[3:9] for line in section.split("\n") if line[1:2] == "."] == [
        "🔥 [A](",
        "⚡ [B](",
        "📌 [C](",
    ]
    assert "Next: Call &lt;b>Bo&lt;/b>" in section
    assert "holds up C and D" in section
    assert "holds up" not in notes.wiki.nightly()
    assert (
        "C (idea-3) is no longer blocked"
        in open_wiki_on(notes.write(C=make_idea(3)), "2027-01-02").nightly()
    )
    assert json.loads(notes.read("_velocity.json"))["ideas"][0]["id"] == "idea-1"


def test_nightly_preserves_user_text_and_resumes_after_interruption(notes):
    user_text = "\ufeff# Mine\r\n\r\nA note.\r\n\r\n## 2026-12-01\r\n\r\n- [x] seen\r\n"
    notes.write({"_suggestions.md": user_text}, A=make_idea(1)).wiki.nightly()
    text = notes.read("_suggestions.md")
    assert text[: text.index("## 2027")] + text[text.index("## 2026") :] == user_text
    assert text.count("\n") == text.count("\r\n")
    (notes.root / "_velocity/2027-01-01.json").unlink()
    notes.wiki.nightly()
    assert (notes.wiki.nightly(), notes.read("_suggestions.md")) == ("", text)


def test_ideas_reads_snapshot_format_1_and_rejects_others(notes):
    row = {"id": "idea-1", "path": "A.md", "digest": "0", "last_touched": "2026-12-12"}
    snapshot = {"format": 1, "insights": [], "ideas": [row | {"blocked": False}]}
    notes.write({"_velocity/2026-12-13.json": json.dumps(snapshot)}, A=make_idea(1))
    assert get_velocities(notes.wiki) == {"idea-1": (1, 2)}
    for text, expected_message in (
        ("{", "13.json is not as kg wrote it"),
        ('{"format": 2}', "A newer kg"),
    ):
        with pytest.raises(kg.FileError, match=expected_message):
            notes.write({"_velocity/2026-12-13.json": text}).wiki.ideas()


def test_scan_today_adds_only_new_lines(notes):
    notes.write({f"{TODAY}.md": "Lunch.\n- idea-1 works"}, A=make_idea(1))
    assert notes.wiki.scan_today() == "- [A](A.md), [line 2](2027-01-01.md): idea-1 works"
    assert notes.wiki.scan_today() == ""
    notes.write({f"{TODAY}.md": "idea-1 broke\nLunch.\n- idea-1 works"}).wiki.scan_today()
    assert [notes.read("_suggestions.md").count(word) for word in ("works", "broke")] == [1, 1]


def test_review_ideas_returns_verdicts_with_evidence(notes):
    old_date = "last_touched: 2026-01-01"
    notes.write(
        A=make_idea(1, old_date),
        B=make_idea(2, old_date, "priority: high"),
        C=make_idea(3, old_date),
    )
    notes.write(D=make_idea(4, "last_touched: 2026-12-20", "blocked_by: idea-3"))
    advice = {idea.id: idea for idea in notes.wiki.review_ideas()}
    assert [advice[f"idea-{number}"].verdict for number in "1234"] == [
        "kill",
        "shelve",
        "keep",
        "keep",
    ]
    assert advice["idea-3"].evidence[::2] == [
        "idle for 365 days, since 2026-01-01",
        "holds up idea-4",
    ]


def test_validate_ignores_case_of_idea_values_and_can_be_disabled(notes):
    notes.write(A=make_idea(1, "trust: Approval-Required", "priority: HIGH", "status: Active"))
    notes.write(B=make_idea(2, "trust: autonomus", "priority: urgent", "status: wip"))
    findings = [
        (finding.path, finding.line, finding.severity)
        for finding in notes.wiki.validate()
        if finding.severity != "info"
    ]
    assert findings == [("B.md", 3, "error"), ("B.md", 4, "error"), ("B.md", 5, "warning")]
    assert notes.write({"kg.toml": "conventions = []"}).wiki.validate() == []
