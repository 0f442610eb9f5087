"""The freshness label of a search hit or a reading list item."""

import datetime

from kg.cache.snapshot import Snapshot
from kg.graph.dataset import FRESHNESS_GRAPH
from kg.rdf.store import get_objects


def get_freshness_label(snapshot: Snapshot, iri: str, today: datetime.date) -> str:
    """Return `fresh`, `undated`, or which of `stale`, `outdated`, `superseded` apply to `iri`."""
    conditions = {
        "stale": any(
            day[1:11] <= str(today)
            for day in get_objects(snapshot.store, iri, "kg:staleOn", FRESHNESS_GRAPH)
        ),
        "outdated": get_objects(snapshot.store, iri, "kg:outdatedBy", FRESHNESS_GRAPH),
        "superseded": get_objects(snapshot.store, iri, "kg:supersededBy"),
    }
    warnings = ", ".join(name for name, applies in conditions.items() if applies)
    return warnings or ("fresh" if iri in snapshot.dates.by_iri else "undated")
