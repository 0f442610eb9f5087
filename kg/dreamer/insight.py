"""What the Dreamer has to say."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from kg.ideas.records import compute_digest

_REPEAT = 0.7  # What each further insight of one kind is worth, beside the one before.


class Evidence(NamedTuple):
    path: str
    line: int
    text: str


class Insight(NamedTuple):
    kind: str
    pages: list[str]  # All that are involved, sorted.
    summary: str
    evidence: list[Evidence]
    action: str
    score: float
    subject: str = ""  # What it is about. With the kind and the pages, it outlasts a new wording.
    new: bool = True  # No earlier report has had it.
    comment: str = ""  # A model's.

    def to_json(self) -> dict[str, object]:
        return self._asdict() | {"evidence": [each._asdict() for each in self.evidence]}

    @property
    def key(self) -> str:
        return compute_digest("\n".join([self.kind, self.subject, *self.pages]))


def rank_insights(insights: Iterable[Insight]) -> list[Insight]:
    """By score, but so that neither one kind nor one page fills the top."""
    kinds: Counter[str] = Counter()
    subjects: Counter[str] = Counter()
    worth = []
    for insight in sorted(insights, key=lambda each: (-each.score, each.kind, each.pages)):
        repeats = kinds[insight.kind] + 2 * subjects[insight.subject]
        kinds[insight.kind] += 1
        subjects[insight.subject] += 1
        worth.append((insight.score * _REPEAT ** min(repeats, 500), insight))
    # The order within a kind stays that of its scores.
    in_kind = {kind: iter([i for _, i in worth if i.kind == kind]) for kind in kinds}
    return [next(in_kind[i.kind]) for _, i in sorted(worth, key=lambda pair: -pair[0])]
