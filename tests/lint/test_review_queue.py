import datetime
import json

import pytest
from helpers import commit_all, make_page

import kg
from kg.server.mcp.read_tools import list_review_queue

OLD = "updated: 2024-01-01"
RECENT = "updated: 2026-11-01"


def make_source(body, *lines, day="2026-12-05"):
    return make_page(f"created: {day}", *lines, body=body)


def get_rows(notes):
    return [(item.path, item.kind) for item in notes.wiki.review_queue()]


def get_paths(notes):
    return [item.path for item in notes.wiki.review_queue()]


def run_review(notes, *arguments):
    return notes.run("review", "--today", "2027-01-01", *arguments)


@pytest.fixture
def mixed(notes):
    return notes.write(
        {"sources/sale.md": make_source("[[Acme]] was sold.")},
        Acme=make_page(RECENT),
        Base=make_page("updated: 2026-12-01"),
        Plan=make_page(OLD, "requires: Base"),
        Claim=make_page(RECENT),
        Critic=make_page("updated: 2026-12-01", "criticizes: Claim"),
        Old=make_page(OLD),
        Offer=make_page(RECENT, "stale_after: 2026-12-01"),
    )


def test_queue_lists_evidence_before_age_and_each_page_once(mixed):
    assert get_rows(mixed) == [
        ("Claim.md", "contested"),
        ("Plan.md", "outdated"),
        ("Acme.md", "uncited-source"),
        ("Offer.md", "stale"),
        ("Old.md", "stale"),
    ]
    row = json.loads(run_review(mixed, "--format", "json").stdout)[1]
    assert (row["kinds"], row["causes"]) == (["outdated", "stale"], ["Base.md"])


def test_review_removes_every_kind_of_row(mixed):
    mixed.write({"sources/tomorrow.md": make_source("[[Acme]] closes.", day="2027-01-02")})
    mixed.wiki.review(*get_paths(mixed))
    assert get_paths(mixed) == []
    assert run_review(mixed).stderr == "No page needs a review.\n"


def test_sources_rank_by_number_and_by_what_they_say(notes):
    names = ["Subject", "Twice", "Once", "Described", "Bare"]
    body = "We saw [[Twice]].\n\n[[Once]] was sold.\n\n## Related\n\n- [[Bare]]\n"
    notes.write(
        {
            "sources/a.md": make_source(body + "- [[Described]] — a rival\n"),
            "sources/b.md": make_source("[[Twice]] failed."),
            "sources/subject-review.md": make_source("", "related: Subject"),
        },
        **dict.fromkeys(names, make_page(RECENT)),
    )
    queue = notes.wiki.review_queue()
    assert [item.path for item in queue] == ["Subject.md", "Twice.md", "Once.md"]
    assert "discussed in sources/b.md and sources/a.md" in queue[1].reason
    assert queue[2].reasons[0].excerpt == ("[[Once]] was sold.",)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Sales fell. [[Acme]] closed\na plant. See below.", ["[[Acme]] closed a plant."]),
        ("# News\nGlobex merged with [[Acme]].", ["Globex merged with [[Acme]]."]),
        ("Pairs structurally with [[Acme]] at the vendor layer.", []),
        ("Vendors include [[A]], [[B]] and [[Acme]].", []),
        ("- Vendor: [[Acme]]", []),
        ("We met [[Acme]].\n\n" + "".join(f"- [[P{index}]]\n" for index in range(9)), []),
    ],
)
def test_source_is_evidence_only_if_a_sentence_is_about_the_page(notes, body, expected):
    notes.write({"sources/news.md": make_source(body)}, Acme=make_page(RECENT))
    assert [item.reasons[0].excerpt[0] for item in notes.wiki.review_queue()] == expected


@pytest.mark.parametrize(
    ("page", "source"),
    [
        (make_page(RECENT, body="See [[sale]]."), make_source("[[Acme]] was sold.")),
        (make_page(RECENT, "source: raw/a.txt"), make_source("[[Acme]] sold", "source: raw/a.txt")),
        (make_page(RECENT), make_source("[[Acme]] was sold.", day="2026-11-01")),
        (make_page(RECENT), make_source("[[Acme]] was sold.", "status: archived")),
        (make_page(RECENT, "status: archived"), make_source("[[Acme]] was sold.")),
        (make_page(RECENT, "type: source"), make_source("[[Acme]] was sold.")),
        (make_page(RECENT, "kg_ignore: uncited-source"), make_source("[[Acme]] was sold.")),
    ],
)
def test_source_is_no_evidence(notes, page, source):
    notes.write({"sources/sale.md": source, "raw/a.txt": "a", "Acme.md": page})
    assert "Does not cite" not in run_review(notes).stdout


def test_undated_source_is_evidence_only_if_committed_after_the_page(notes):
    notes.write({"sources/a.md": "[[Acme]] was sold."}, Acme=make_page(RECENT))
    commit_all(notes.root, "2026-12-01")
    assert get_paths(notes) == []
    notes.write({"sources/b.md": "[[Acme]] closed a plant."})
    commit_all(notes.root, "2026-12-02")
    assert [item.reasons[0].causes for item in notes.wiki.review_queue()] == [("sources/b.md",)]


def test_old_pages_rank_by_dependents_then_backlinks(notes):
    notes.write(
        {"raw/Paper.md": make_page(OLD), "index.md": make_page(OLD, body="[[Alone]]")},
        **dict.fromkeys(["Alone", "Linked", "Needed"], make_page(OLD)),
        A=make_page(RECENT, "requires: [Needed, Paper]", body="[[Linked]]"),
        B=make_page(RECENT, "requires: Paper", body="[[Linked]]"),
        Retired=make_page(OLD, "status: archived", "requires: Alone"),
    )
    assert get_paths(notes)[:3] == ["Needed.md", "Linked.md", "Alone.md"]
    assert notes.wiki.review_queue()[1].reason == (
        "Not reviewed since 2024-01-01, and has 2 backlinks. "
        "Changed since, and linking to it: B.md and A.md."
    )


def test_queue_respects_disabled_and_ignored_rules(mixed):
    mixed.write(
        {"kg.toml": '[rules]\nstale = "off"\ncontested = "info"\n'},
        Plan=make_page(OLD, "requires: Base", "kg_ignore: [outdated]"),
    )
    assert get_paths(mixed) == ["Claim.md", "Acme.md"]


def test_text_is_truncated_and_other_formats_are_complete(notes):
    notes.write({f"P{index:02}.md": make_page(OLD) for index in range(23)})
    before = notes.read_files()
    text = run_review(notes).stdout
    assert text.count(".md\n") == 20
    assert text.endswith("... and 3 more. To see all: --top 23\n")
    assert len(json.loads(run_review(notes, "--format", "json").stdout)) == 23
    assert run_review(notes, "--format", "csv", "--top", "1").stdout == (
        "path,kind,reason\nP00.md,stale,Not reviewed since 2024-01-01.\n"
    )
    assert notes.read_files() == before


@pytest.mark.parametrize("arguments", [["--diff"], ["Old", "--top", "1"], ["Old", "--format=md"]])
def test_review_rejects_options_of_the_other_mode(mixed, arguments):
    before = mixed.read_files()
    assert run_review(mixed, *arguments).exit_code == 2
    assert mixed.read_files() == before


def test_report_brief_and_mcp_show_the_queue(mixed):
    assert "| [Claim](Claim.md) | contested |" in mixed.wiki.report()
    assert "  - Claim.md: Criticized after its review by Critic.md." in mixed.wiki.brief()
    reply = json.loads(list_review_queue(mixed.wiki, top=1))
    assert (reply["total"], [row["path"] for row in reply["rows"]]) == (5, ["Claim.md"])


def test_lint_text_only_counts_a_hundred_stale_pages(notes):
    notes.write({f"P{index}.md": make_page(OLD) for index in range(100)})
    result = notes.run("lint", "--fail-on", "warning")
    assert result.exit_code == 1
    assert (
        "== stale: 100 warnings in 100 pages\nTo see which to check first: kg review"
        in result.stdout
    )
    assert "warning stale" not in result.stdout
    for arguments in (["--select", "stale"], ["."]):
        assert notes.run("lint", *arguments).stdout.count("warning stale") == 100
    assert notes.run("lint", "--format", "json").stdout.count('"rule": "stale"') == 100


def test_reviewed_expired_page_returns_after_its_max_age(notes):
    notes.write(Offer=make_page("stale_after: 2026-12-01", "last_verified: 2026-12-20"))
    assert get_paths(notes) == []
    later_queue = kg.Wiki(notes.root, today=datetime.date(2027, 7, 1)).review_queue()
    assert [item.path for item in later_queue] == ["Offer.md"]


def commit_change(notes, pages, changed_pages):
    notes.write(**pages)
    commit_all(notes.root, "2026-12-01")
    notes.write(**changed_pages)
    commit_all(notes.root, "2026-12-02")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("The limit is 10.", "The limit is 100.", 4),
        ("It is safe.", "It is not safe.", 4),
        ("It works.", "It works.\n\nVersion 2 removes the API.", 4),
        ("A key is required.", "A key is optional.", 2),
        ("It works.\n\nKeys expire.", "It works.", 2),
        ("```\nnodes = 4\n```", "```\nnodes = 40\n```", 2),
        ("---\nnodes: 4\n---\n", "---\nnodes: 40\n---\n", 2),
        ("It works.", "It works.\n\nA new paragraph.", 1),
        ("It beats Informer today.", "It beats Informer (2021) today.", 0.5),
        ("We use [[Postgres]] now.", "We use [[MySQL]] now.", 1),
        ("Fetched 2026-01-01T10:00:00Z", "Fetched 2026-02-03T11:00:00Z", 0),
        (
            "\n".join(f"Row {n} is big." for n in range(6)),
            "\n".join(f"Row {n} is huge." for n in range(6)),
            0.5,
        ),
        ("## Summary\n\nText.", "## Overview\n\nText.", 0),
        ("```\n│ 2 nodes │\n```", "```\n│ 3 nodes │\n```", 0),
        ("Text.", "Text.\n\n```mermaid\ngraph TD\nA --> B\n```", 0),
        ("Text.", "Text.\n\n- [[Plan]]", 0),
        ("---\nowners: [a]\n---\n", "---\nowners: [a, b]\n---\n", 0),
    ],
)
def test_change_weight_depends_on_the_changed_statement(notes, old, new, expected):
    commit_change(notes, {"Base": old, "Plan": make_page("requires: Base")}, {"Base": new})
    query = "SELECT ?weight { GRAPH kg:freshness { ?page kg:outdatedWeight ?weight } }"
    rows = json.loads(notes.run("query", "--format", "json", query).stdout)
    assert [float(row["weight"]) for row in rows] == [expected]


def test_outdated_row_shows_the_most_significant_cause_and_line(notes):
    pages = {"Plan": make_page("requires: [Base, Other]"), "Other": "# One"}
    old = make_page("owners: [a]", body="# Quota\n\nThe limit is 10.")
    new = make_page("owners: [a, b]", body="# Limits\n\nThe limit is 40.")
    commit_change(notes, {**pages, "Base": old}, {"Base": new})
    notes.write(Other="# Two")
    commit_all(notes.root, "2026-12-03")
    (reason,) = notes.wiki.review_queue()[0].reasons
    assert reason.causes == ("Base.md",)
    assert reason.excerpt == ("- The limit is 10.", "+ The limit is 40.", "... and 4 more")


def test_changes_rank_by_relevance_and_layout_changes_follow_old_pages(notes):
    pages = {
        "Base": "The default quota is 10 jobs.",
        "Layout": "# One",
        "A": make_page("requires: Layout"),
        "B": make_page("requires: C"),
        "C": make_page("requires: Base", body="Unrelated."),
        "D": make_page("requires: Base", body="As the default quota is 10 jobs, we wait."),
        "Old": make_page(OLD),
    }
    commit_change(notes, pages, {"Base": "The default quota is 40 jobs.", "Layout": "# Two"})
    assert get_paths(notes) == ["D.md", "C.md", "B.md", "Old.md", "A.md"]


def test_one_change_does_not_fill_the_queue(notes):
    pages = {f"P{index}": make_page("requires: Base") for index in range(9)}
    pages |= {"Base": "Limit 10.", "Key": "Keys are required.", "Z": make_page("requires: Key")}
    commit_change(notes, pages, {"Base": "Limit 40.", "Key": "Keys are optional."})
    assert get_paths(notes).index("Z.md") == 5


def test_layout_change_has_no_excerpt_beside_a_stronger_reason(notes):
    commit_change(notes, {"Base": "# One", "Acme": make_page("requires: Base")}, {"Base": "# Two"})
    notes.write({"sources/sale.md": make_source("[[Acme]] was sold.")})
    row = notes.wiki.review_queue()[0].to_json()
    assert row["kinds"] == ["uncited-source", "outdated"]
    assert row["excerpt"] == ["[[Acme]] was sold."]
