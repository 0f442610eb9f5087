"""Mapping the terms of a query result to display names and to positions in pages."""

from kg.cache.snapshot import Snapshot
from kg.graph.compiled_page import MENTIONS, CompiledPage
from kg.query.term_text import format_term_text
from kg.rdf.terms import get_display_name, is_literal


def format_term(snapshot: Snapshot, value: str) -> str:
    """Format the N-Triples term `value` for a message."""
    page = snapshot.by_iri.get(value)
    return format_term_text(
        value,
        page.path if page else None,
        lambda iri: get_display_name(iri.strip("<>"), snapshot.config.base),
    )


def find_statement_offset(page: CompiledPage, predicate: str, value: str) -> int:
    """Return the offset in `page` of the statement with `predicate` and `value`.

    Fall back to any statement with `value` (or `predicate`, if `value` is empty), and then to 0.
    """
    if not (predicate or value):
        return 0
    if (exact_offset := page.triples.get((page.iri, predicate, value))) is not None:
        return exact_offset
    # Typed edges sort before mentions. The last literal wins, or else the first IRI.
    candidates = [
        (p == MENTIONS, -offset if is_literal(o) else offset)
        for (_, p, o), offset in page.triples.items()
        if (o == value if value else p == predicate)
    ]
    return abs(min(candidates)[1]) if candidates else 0


def find_statement_line(page: CompiledPage, predicate: str, value: str) -> int:
    """Return the line in `page` of the statement with `predicate` and `value`."""
    return page.get_location(find_statement_offset(page, predicate, value))[1]
