"""The monthly review: whether to keep, shelve or kill each open idea."""

import datetime
from typing import Literal, NamedTuple

from kg.cache.snapshot import Snapshot
from kg.ideas.velocity import MONTH_DAYS, Activity, Idea
from kg.pages.names import strip_extension
from kg.utils.graph_algorithms import group_successors
from kg.utils.text import format_list, pluralize

Verdict = Literal["kill", "shelve", "keep"]
_VERDICT_ORDER: tuple[Verdict, ...] = ("kill", "shelve", "keep")
_KILL_AFTER_IDLE_DAYS = {"low": 90, "medium": 180}  # A high-priority idea is only shelved.


class Advice(NamedTuple):
    verdict: Verdict
    id: str
    path: str
    title: str
    evidence: list[str]


def review_ideas(snapshot: Snapshot, today: datetime.date) -> list[Advice]:
    """Return advice on each open idea as of `today`, in the order kill, shelve, keep."""
    activity = Activity(snapshot, today, max(_KILL_AFTER_IDLE_DAYS.values()) + 1)
    ideas = activity.rank_open_ideas()
    dependents = group_successors(
        (blocker, idea.id) for idea in ideas for blocker in idea.blocked_by
    )
    advice = [
        _build_advice(idea, dependents.get(strip_extension(idea.path), []), today) for idea in ideas
    ]
    return sorted(advice, key=lambda item: _VERDICT_ORDER.index(item.verdict))


def _build_advice(idea: Idea, dependents: list[str], today: datetime.date) -> Advice:
    idle_days = (today - datetime.date.fromisoformat(idea.last_active or str(today))).days
    if idea.last_active is None:
        evidence = ["no activity is dated up to today: set `last_touched`"]
    elif idea.velocity_30d:
        evidence = [f"active on {idea.velocity_30d} of the last {MONTH_DAYS} days, {idea.trend}"]
    else:
        evidence = [f"idle for {pluralize(idle_days, 'day')}, since {idea.last_active}"]
    evidence.append(f"{idea.priority} priority")
    if idea.blocked:
        evidence.append(f"blocked by {format_list(idea.blocked_by)}")
    if dependents:
        evidence.append(f"holds up {format_list(dependents)}")
    verdict: Verdict = "keep"
    if idle_days >= MONTH_DAYS and not dependents:
        verdict = (
            "kill" if idle_days > _KILL_AFTER_IDLE_DAYS.get(idea.priority, idle_days) else "shelve"
        )
    return Advice(verdict, idea.id, idea.path, idea.title, evidence)
