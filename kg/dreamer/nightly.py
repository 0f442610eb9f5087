"""Plans for `kg ideas nightly` and `kg ideas scan`. This module writes no files."""

import datetime
from collections.abc import Iterator
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.dreamer.insight import Insight
from kg.dreamer.report import format_report_link
from kg.dreamer.runner import run_scans
from kg.ideas.daily_notes import find_mentions
from kg.ideas.records import compute_digest, load_idea_records
from kg.ideas.velocity import MONTH_DAYS, WEEK_DAYS, Activity, Idea
from kg.ideas.velocity_snapshots import (
    FORMAT_VERSION,
    LATEST_SNAPSHOT_FILE,
    SNAPSHOT_DIRECTORY,
    VelocitySnapshot,
)
from kg.utils.files import dump_versioned_json, read_versioned_json
from kg.utils.text import escape_markdown, format_list

_CONNECTION_KINDS = ("shared-blocker", "deadlock", "tension", "duplicate", "missing-link", "bridge")
_MAX_CONNECTIONS = 5
_TOP_IDEA_COUNT = 3
_MAX_QUOTATION_CHARACTERS = 300
_SCAN_STATE_FILE = f"{SNAPSHOT_DIRECTORY}/scan.json"


class SuggestionSection(NamedTuple):
    """A section for `_suggestions.md`, and the files to write with it."""

    heading: str
    lines: list[str]
    files: dict[str, str]


def plan_nightly_run(snapshot: Snapshot, today: datetime.date) -> SuggestionSection | None:
    """Return the nightly section and snapshot, or None if `today` has one or there is no idea."""
    snapshot_path = f"{SNAPSHOT_DIRECTORY}/{today}.json"
    activity = Activity(snapshot, today)
    if (snapshot.config.root / snapshot_path).exists() or not activity.records:
        return None
    ideas = activity.rank_open_ideas()
    history = activity.velocity_snapshots
    previous = history[-1] if history else None
    previous_keys = previous.insight_keys if previous else set()
    insights = []
    if ideas:
        finish_scans = run_scans(activity, [*_CONNECTION_KINDS, "cleared-blocker"])
        insights = finish_scans()
    unreported = [insight for insight in insights if insight.key not in previous_keys]
    cleared = {item.evidence[0].path: item for item in unreported if item.kind == "cleared-blocker"}
    connections = [item for item in unreported if item.kind != "cleared-blocker"][:_MAX_CONNECTIONS]
    lines = [
        *(list(_format_top_ideas(ideas[:_TOP_IDEA_COUNT])) or ["No idea is open."]),
        *_format_subsection(
            "Cleared blockers", list(_describe_unblocked(ideas, previous, cleared))
        ),
        *_format_subsection(
            "New connections", [f"{item.summary} {item.action}" for item in connections]
        ),
    ]
    reported_keys = {insight.key for insight in [*cleared.values(), *connections]}
    reported_keys |= previous_keys & {insight.key for insight in insights}
    text = _serialize_snapshot(activity, ideas, reported_keys)
    files = {LATEST_SNAPSHOT_FILE: text, snapshot_path: text}
    return SuggestionSection(f"{today} nightly", lines, files)


def _serialize_snapshot(
    activity: Activity, ranked_ideas: list[Idea], insight_keys: set[str]
) -> str:
    """Return today's velocity snapshot as JSON, with `ranked_ideas` before the closed ideas."""
    ranks = {idea.path: rank for rank, idea in enumerate(ranked_ideas)}
    records = sorted(activity.records, key=lambda record: ranks.get(record.page.path, len(ranks)))
    rows = [
        activity.score_idea(record)._asdict()
        | activity.current_velocity_snapshot.ideas[record.page.path]._asdict()
        | {"open": record.is_open}
        for record in records
    ]
    content = {"date": str(activity.today), "ideas": rows, "insights": sorted(insight_keys)}
    return dump_versioned_json(FORMAT_VERSION, content)


def _format_subsection(heading: str, items: list[str]) -> list[str]:
    return (
        ["", f"### {heading}", "", *(f"- {escape_markdown(item)}" for item in items)]
        if items
        else []
    )


def _format_top_ideas(ideas: list[Idea]) -> Iterator[str]:
    fastest = max(
        (idea for idea in ideas if idea.velocity_7d),
        key=lambda idea: idea.velocity_7d,
        default=None,
    )
    rising = next((idea for idea in ideas if idea.trend == "rising" and idea is not fastest), None)
    for number, idea in enumerate(ideas, 1):
        marker = "🔥" if idea is fastest else "⚡" if idea is rising else "📌"
        state = (
            f"blocked by {format_list(idea.blocked_by)}" if idea.blocked else "nothing blocks it"
        )
        reason = (
            f"active on {idea.velocity_7d} of the last {WEEK_DAYS} days and "
            f"{idea.velocity_30d} of the last {MONTH_DAYS}, {idea.trend}; "
            f"{idea.priority} priority; {state}."
        )
        link = format_report_link(idea.path, idea.title)
        yield f"{number}. {marker} {link} ({escape_markdown(idea.id)})"
        yield f"   - Why now: {escape_markdown(reason)}"
        yield f"   - Next: {escape_markdown(idea.next_action) or 'choose a next action.'}"


def _describe_unblocked(
    ideas: list[Idea], previous: VelocitySnapshot | None, cleared: dict[str, Insight]
) -> Iterator[str]:
    """Yield a sentence for each of `ideas` that is in `cleared` or unblocked since `previous`."""
    states = previous.match_states({idea.path: idea.id for idea in ideas}) if previous else {}
    for idea in ideas:
        state = states.get(idea.path)
        if idea.path in cleared:
            yield cleared[idea.path].summary
        elif state and state.blocked and not idea.blocked:
            yield f"{idea.title} ({idea.id}) is no longer blocked."


def plan_daily_scan(snapshot: Snapshot, today: datetime.date) -> SuggestionSection | None:
    """Return the unreported mentions of open ideas in the daily file of `today`, if any."""
    ideas = {record.page.path: record for record in load_idea_records(snapshot) if record.is_open}
    file = snapshot.config.root / _SCAN_STATE_FILE
    day = str(today)
    state = read_versioned_json(file, FORMAT_VERSION) if file.exists() else {}
    reported_keys = set(state.get("told", ()) if state.get("date") == day else ())
    lines = []
    for mention in find_mentions(snapshot, list(ideas.values()), day, day):
        idea = ideas[mention.idea_path]
        if (
            key := compute_digest(f"{idea.id}\n{' '.join(mention.text.split())}")
        ) not in reported_keys:
            reported_keys.add(key)
            quotation = escape_markdown(mention.text.lstrip("-*+ ")[:_MAX_QUOTATION_CHARACTERS])
            line_link = format_report_link(mention.file, f"line {mention.line}")
            lines.append(
                f"- {format_report_link(mention.idea_path, idea.title)}, {line_link}: {quotation}"
            )
    files = {
        _SCAN_STATE_FILE: dump_versioned_json(
            FORMAT_VERSION, {"date": day, "told": sorted(reported_keys)}
        )
    }
    return SuggestionSection(f"{day} scan", lines, files) if lines else None
