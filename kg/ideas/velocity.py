"""The velocity, trend and score of ideas."""

import datetime
from collections import defaultdict
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from kg.cache.snapshot import Snapshot
from kg.config import IdeaWeights
from kg.freshness.dates import find_latest_day, get_latest_valid_day
from kg.ideas.daily_notes import find_mentions
from kg.ideas.records import IdeaRecord, compute_content_digest, load_idea_records
from kg.ideas.velocity_snapshots import IdeaState, VelocitySnapshot, load_velocity_snapshots

Trend = Literal["rising", "steady", "falling", "dormant"]
WEEK_DAYS = 7
MONTH_DAYS = 30
_ABSENT_STATE = IdeaState(id="", digest="", last_touched="", blocked=False)


class Idea(NamedTuple):
    id: str
    path: str
    title: str
    status: str
    trust: str
    priority: str
    velocity_7d: int
    velocity_30d: int
    trend: Trend
    blocked: bool
    blocked_by: list[str]  # The blockers that are not done.
    score: float
    last_active: str | None
    next_action: str


class Activity:
    """The days on which each idea was modified or mentioned, over the last `days` days."""

    def __init__(self, snapshot: Snapshot, today: datetime.date, days: int = MONTH_DAYS) -> None:
        self.snapshot = snapshot
        self.today = today
        self.records = load_idea_records(snapshot)
        self._first_day = self._get_day_before(days - 1)
        self._last_day = str(today)

    def _get_day_before(self, days: int) -> str:
        return str(datetime.date.fromordinal(max(self.today.toordinal() - days, 1)))

    @cached_property
    def velocity_snapshots(self) -> list[VelocitySnapshot]:
        """The stored snapshots of the period and the preceding one, oldest first."""
        return load_velocity_snapshots(self.snapshot.config.root, self._first_day, self._last_day)

    @cached_property
    def current_velocity_snapshot(self) -> VelocitySnapshot:
        """A velocity snapshot of the current files."""
        latest_valid_day = get_latest_valid_day(self.today)
        ideas = {
            record.page.path: IdeaState(
                record.id,
                compute_content_digest(self.snapshot, record),
                find_latest_day(record.touched_days, latest_valid_day),
                bool(record.waits_on),
            )
            for record in self.records
        }
        return VelocitySnapshot(str(self.today), ideas, set())

    @cached_property
    def active_days(self) -> dict[str, set[str]]:
        """The active days of each idea by path, up to and including today."""
        days = defaultdict(
            set, {record.page.path: set(record.touched_days) for record in self.records}
        )
        activity = self.snapshot.dates.read_activity(list(days), self._first_day, self.today)
        for path, file_activity in activity.items():
            days[path] |= file_activity.days
        if self.velocity_snapshots:
            last_changes = {path: changes.last_commit_day for path, changes in activity.items()}
            self._add_snapshot_days(days, last_changes)
        if self.records:
            for mention in find_mentions(
                self.snapshot, self.records, self._first_day, self._last_day
            ):
                days[mention.idea_path].add(mention.day)
        return {
            path: {day for day in idea_days if day <= self._last_day}
            for path, idea_days in days.items()
        }

    def _add_snapshot_days(
        self, days: dict[str, set[str]], last_changes: dict[str, str | None]
    ) -> None:
        """Add earlier `last_touched` values to `days`, and the days of otherwise undated edits.

        An edit does not count if `last_changes` shows that the content has not changed since.
        """
        ids_by_path = {record.page.path: record.id for record in self.records}
        series = [
            stored._replace(ideas=stored.match_states(ids_by_path))
            for stored in [*self.velocity_snapshots, self.current_velocity_snapshot]
        ]
        for earlier, later in pairwise(series):
            for path, current in later.ideas.items():
                previous = earlier.ideas.get(path, _ABSENT_STATE)
                days[path].update(filter(None, (previous.last_touched, current.last_touched)))
                is_dated = (
                    current.last_touched != previous.last_touched
                    and current.last_touched >= earlier.day
                ) or any(earlier.day < day <= later.day for day in days[path])
                is_unchanged = (last_changes.get(path) or later.day) < earlier.day
                if current.digest != previous.digest and not (is_dated or is_unchanged):
                    days[path].add(later.day)

    def score_idea(self, record: IdeaRecord) -> Idea:
        """Return the velocity, trend and score of `record`."""
        weights = self.snapshot.config.ideas.weights
        days = self.active_days[record.page.path]
        week_count = sum(day > self._get_day_before(WEEK_DAYS) for day in days)
        month_count = sum(day > self._get_day_before(MONTH_DAYS) for day in days)
        score = (week_count + month_count * weights.month) * getattr(weights, record.priority)
        return Idea(
            id=record.id,
            path=record.page.path,
            title=record.title,
            status=record.status,
            trust=", ".join(record.trust).lower(),
            priority=record.priority,
            velocity_7d=week_count,
            velocity_30d=month_count,
            trend=_classify_trend(week_count, month_count, weights),
            blocked=bool(record.waits_on),
            blocked_by=record.waits_on,
            score=round(float(score * (1 if record.waits_on else weights.unblocked)), 4),
            last_active=max(days, default=None),
            next_action=record.next_action,
        )

    def rank_open_ideas(self) -> list[Idea]:
        """Return the open ideas by descending score, then by priority, then unblocked first."""
        weights = self.snapshot.config.ideas.weights
        ideas = (self.score_idea(record) for record in self.records if record.is_open)
        return sorted(
            ideas, key=lambda idea: (-idea.score, -getattr(weights, idea.priority), idea.blocked)
        )


def _classify_trend(week_count: int, month_count: int, weights: IdeaWeights) -> Trend:
    """Compare the daily rates of `week_count` and `month_count` active days."""
    if not month_count:
        return "dormant"
    ratio = (week_count * MONTH_DAYS) / (month_count * WEEK_DAYS)
    if ratio > weights.rising:
        return "rising"
    return "falling" if ratio < weights.falling else "steady"
