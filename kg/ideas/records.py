"""Idea records, read from the graph."""

import hashlib
from collections import defaultdict
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.graph.blockers import find_idea_iris
from kg.graph.compiled_page import CompiledPage
from kg.graph.status import CLOSED_STATUSES, PROGRESS_GRAPH, URGENCY_BY_PRIORITY
from kg.pages.names import get_stem
from kg.pages.reader import read_text_or_empty
from kg.query.term_lookup import format_term
from kg.rdf.store import get_pairs
from kg.rdf.terms import expand_curie, get_lexical_form, is_literal, normalize_literal
from kg.utils.graph_algorithms import group_successors

IDEA = expand_curie("kg:Idea")
_ID = expand_curie("field:id")
_STATUS = expand_curie("wiki:status")
_TRUST = expand_curie("field:trust")
_PRIORITY = expand_curie("field:priority")
_NEXT_ACTION = expand_curie("field:next_action")
_MODIFIED = expand_curie("dcterms:modified")


class IdeaRecord(NamedTuple):
    page: CompiledPage
    id: str  # Defaults to the file's stem.
    title: str
    status: str
    trust: list[str]
    priority: str  # Defaults to medium.
    next_action: str
    touched_days: list[str]  # The modification dates in its frontmatter.
    is_open: bool
    waits_on: list[str]


def load_idea_records(snapshot: Snapshot) -> list[IdeaRecord]:
    """Return the ideas of `snapshot`, which must be dated, in path order."""
    blockers = group_successors(sorted(get_pairs(snapshot.store, "kg:waitsOn", PROGRESS_GRAPH)))
    ideas = snapshot.page_cache.load_pages("iri", find_idea_iris(snapshot.store))
    pages = sorted(ideas, key=lambda page: page.path)
    return [_build_record(snapshot, page, blockers.get(page.iri, [])) for page in pages]


def _build_record(snapshot: Snapshot, page: CompiledPage, blockers: list[str]) -> IdeaRecord:
    values = defaultdict(list)
    for subject, predicate, value in page.triples:
        if subject == page.iri:
            values[predicate].append(value)

    def format_values(predicate: str) -> list[str]:
        return [format_term(snapshot, value) for value in values[predicate]]

    priorities = [
        normalize_literal(value)
        for value in values[_PRIORITY]
        if normalize_literal(value) in URGENCY_BY_PRIORITY
    ]
    return IdeaRecord(
        page=page,
        id=next(iter(format_values(_ID)), get_stem(page.path)),
        title=page.title,
        status=", ".join(format_values(_STATUS)).lower(),
        trust=format_values(_TRUST),
        priority=max(priorities, key=URGENCY_BY_PRIORITY.__getitem__, default="medium"),
        next_action="; ".join(format_values(_NEXT_ACTION)),
        touched_days=[get_lexical_form(value) for value in values[_MODIFIED] if is_literal(value)],
        is_open=CLOSED_STATUSES.isdisjoint(map(normalize_literal, values[_STATUS])),
        waits_on=[format_term(snapshot, blocker) for blocker in blockers],
    )


def compute_digest(text: str) -> str:
    """Return the first 12 hexadecimal digits of the SHA-256 of `text`."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def compute_content_digest(snapshot: Snapshot, record: IdeaRecord) -> str:
    """Return a digest of the file of `record` that does not depend on its line endings."""
    return compute_digest(read_text_or_empty(snapshot.config.root, record.page.path).strip())
