"""The rows of the review queue, and their form as a query result."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

import pyoxigraph as ox

from kg.query.result import Result
from kg.query.result_set import Node


class ReviewReason(NamedTuple):
    """One reason to review a page."""

    kind: str  # outdated, contested, uncited-source or stale.
    text: str
    causes: tuple[str, ...] = ()  # The pages or files to check the page against.
    excerpt: tuple[str, ...] = ()  # Lines of the first cause.
    weight: float = 0  # The strength of the evidence. Age alone has none.


class ReviewItem(NamedTuple):
    """A page in the review queue."""

    path: str
    reasons: tuple[ReviewReason, ...]  # The strongest first.
    reviewed: datetime.date | None
    dependents: int  # The number of pages that rest on it directly.
    backlinks: int  # The number of pages that link to it.

    @property
    def kind(self) -> str:
        """The kind of the strongest reason."""
        return self.reasons[0].kind

    @property
    def reason(self) -> str:
        """The texts of all reasons, on one line."""
        return " ".join(reason.text for reason in self.reasons)

    def to_json(self) -> dict[str, object]:
        """Return the row of `kg review --format json`."""
        return {
            "path": self.path,
            "kind": self.kind,
            "reason": self.reason,
            "kinds": [reason.kind for reason in self.reasons],
            "causes": [*dict.fromkeys(path for reason in self.reasons for path in reason.causes)],
            "excerpt": [line for reason in self.reasons for line in reason.excerpt],
            "reviewed": self.reviewed and self.reviewed.isoformat(),
            "dependents": self.dependents,
            "backlinks": self.backlinks,
        }


def to_result(items: Sequence[ReviewItem]) -> Result:
    """Return `items` as a query result, which the table formats and the report accept."""
    # The formatters link a cell only if it is an IRI that has a path.
    items_by_iri = {f"file:{quote(item.path)}": item for item in items}
    rows: list[Sequence[Node | None]] = [
        (ox.NamedNode(iri), ox.Literal(item.kind), ox.Literal(item.reason))
        for iri, item in items_by_iri.items()
    ]
    paths = {iri: item.path for iri, item in items_by_iri.items()}
    return Result("select", ["path", "kind", "reason"], rows, paths, "file:")
