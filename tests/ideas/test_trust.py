import pytest
from helpers import commit_all, make_idea, make_page, run_git

AUTONOMOUS = "trust: autonomous"
DONE = make_idea(90, "status: done")


def assert_blocked(notes, expected):
    listed = next(row for row in notes.wiki.ideas() if row.id == "idea-1")
    assert listed.blocked is expected
    assert notes.wiki.may("execute", "idea-1").allowed is not expected
    if expected:
        assert notes.wiki.dream(select=["cleared-blocker"]).insights == []


def get_allowed_actions(notes, name="idea-1"):
    return [action for action in ("research", "execute") if notes.wiki.may(action, name)]


@pytest.mark.parametrize(
    "entries",
    [
        'blocked_by: "[[idea-90]] and legal sign-off"',
        'blocked_by: "[[idea-90]], idea-91"',
        "blocked_by: idea-90, idea-404",
        "blocked_by:\n  - idea-90\n  - legal: sign-off",
        "blocked_by:\n  - idea-90\n  - idea-91:",
        "blocked_by: {idea-91}",
        "blocked_by: {path: idea-90, also: legal}",
        "blocked_by:\n  - idea-90\n  - #123",
        "blocked_by: idea-90 #123",
        "status: blocked\nblocked_by: none",
        "status:\n  state: paused",
        "status:\n  paused:",
        "blocked-by: idea-91",
        "blockedBy: idea-91",
        "blockers: [idea-91]",
        "Waiting on: legal",
        "blocked: true",
        "plan:\n  blocked_by: legal",
    ],
)
def test_may_denies_unresolved_blocker(notes, entries):
    notes.write(A=make_idea(1, AUTONOMOUS, entries), Done=DONE, Open=make_idea(91))
    assert_blocked(notes, True)


@pytest.mark.parametrize(
    "entries",
    [
        "blocked_by: idea-90  # pages, ids or text",
        'status: blocked\nblocked_by:\n  - "[[Done]]"\n  - idea-90',
        "blocked_by: null\ntitle: Rust: a tour\nowner: {name: Bo}",
        "blockers: none\nblocked: false\nblocking: idea-90\nblock: 7",
    ],
)
def test_may_allows_finished_or_absent_blocker(notes, entries):
    notes.write(A=make_idea(1, AUTONOMOUS, entries, body="- Steps:\n"), Done=DONE)
    assert_blocked(notes, False)


@pytest.mark.parametrize(
    ("blocker", "pages"),
    [
        ("Task", {"Task": make_page("status: done")}),
        ("Task", {"a/Task": DONE, "b/Task": make_idea(91)}),
        ("idea-90", {"Done": DONE, "later/Open": make_idea(90)}),
        ("idea-90", {"idea-90": make_idea(7, "status: done"), "Open": make_idea(90)}),
        ("idea-90", {"Done": make_idea(90, "status: done", "x:", "  - [x", " y: {")}),
        ("idea-90", {"Done": make_idea(90, "status: [done, {state: reopened}]")}),
        ("none", {"Open": make_idea(91, "blocks: idea-1")}),
        ("none", {"Open": make_idea(91, "blocks: idea-1, the launch")}),
        ("none", {"Open": make_idea(91, 'blocks: "[[Open]] and idea-1"')}),
    ],
)
def test_may_denies_blocker_that_is_not_one_finished_idea(notes, blocker, pages):
    notes.write(A=make_idea(1, AUTONOMOUS, f"blocked_by: {blocker}"), **pages)
    assert_blocked(notes, True)


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize(("path", "number"), [("A", 1), ("B", 1), ("A", 2), ("B", 2)])
def test_may_ignores_uncommitted_tier_increase(notes, path, number, staged):
    commit_all(notes.write(A=make_idea(1, "trust: approval-required")).root)
    (notes.root / "A.md").unlink()
    notes.write(**{path: make_idea(number, AUTONOMOUS)})
    if staged:
        run_git(notes.root, "add", "-A")
    assert get_allowed_actions(notes, f"idea-{number}") == []
    commit_all(notes.root)
    assert get_allowed_actions(notes, f"idea-{number}") == ["research", "execute"]


def test_may_keeps_tier_after_rename_and_applies_decrease(notes):
    commit_all(notes.write(A=make_idea(1, AUTONOMOUS)).root)
    run_git(notes.root, "mv", "A.md", "B.md")
    assert get_allowed_actions(notes) == ["research", "execute"]
    assert get_allowed_actions(notes.write(B=make_idea(1, "trust: supervised"))) == ["research"]


def test_may_treats_new_idea_as_supervised_only_under_version_control(notes):
    run_git(notes.write(A=make_idea(1, AUTONOMOUS)).root.parent, "init", "-q")
    assert get_allowed_actions(notes) == ["research", "execute"]
    run_git(notes.root, "commit", "-qm", "First", "--allow-empty")
    assert get_allowed_actions(notes) == ["research"]


def test_may_reads_committed_tier_through_content_filters(notes):
    notes.write({".gitattributes": "*.md filter=b64"}, A=make_idea(1, AUTONOMOUS))
    run_git(notes.root, "init", "-q")
    run_git(notes.root, "config", "filter.b64.clean", "base64")
    run_git(notes.root, "config", "filter.b64.smudge", "base64 -d")
    commit_all(notes.root)
    assert get_allowed_actions(notes) == ["research", "execute"]
