"""The dates that are written in a page, and those that kg derives: `GRAPH kg:dates`."""

import datetime
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from kg.graph.compiled_page import CompiledPage, EdgeAnchor
from kg.graph.dataset import DATES_GRAPH, Quad
from kg.rdf.terms import NAMESPACES, expand_curie

MODIFIED = expand_curie("dcterms:modified")
CREATED = expand_curie("dcterms:created")
VERIFIED = expand_curie("kg:verified")
_GRAPH_PREDICATES = [expand_curie(f"kg:{name}On") for name in ("changed", "reviewed", "added")]
_FILE_PREFIX = f"<{NAMESPACES['file']}"
_DATE_SUFFIX = f'"^^{expand_curie("xsd:date")}'


class PageSummary(NamedTuple):
    """What freshness needs from a compiled page. The dates are in ISO format."""

    iri: str
    modified: list[str]
    created: list[str]
    verified: list[str]
    linked_files: list[str]  # IRIs.
    edge_anchors: Sequence[EdgeAnchor]


class PageDates(NamedTuple):
    """When a page or file changed, was reviewed and was added. ISO dates compare as text."""

    changed_on: str | None
    reviewed_on: str
    added_on: str | None


def summarize_page(page: CompiledPage) -> PageSummary:
    """Return the written dates, the linked files and the anchors of the edges of `page`."""
    days: dict[str, list[str]] = {MODIFIED: [], CREATED: [], VERIFIED: []}
    files = []
    for _, p, o in page.triples:
        if p in days and o.endswith(_DATE_SUFFIX):
            days[p].append(o[1:11])
        elif o.startswith(_FILE_PREFIX):
            files.append(o)
    modified, created, verified = days.values()
    return PageSummary(page.iri, modified, created, verified, files, page.edge_anchors)


def collect_linked_files(pages: Iterable[PageSummary]) -> dict[str, str]:
    """Return the path from the wiki root of each file that `pages` link to, by IRI."""
    iris = {iri for page in pages for iri in page.linked_files}
    return {iri: unquote(iri[len(_FILE_PREFIX) : -1]) for iri in sorted(iris)}


def get_latest_valid_day(today: datetime.date) -> str:
    """Return the last non-future ISO date: `today` plus one day, to allow for time zones."""
    return str(today + datetime.timedelta(days=1) if today < datetime.date.max else today)


def find_latest_day(days: Iterable[str], limit: str) -> str:
    """Return the latest of the ISO `days` that is not after `limit`, or "" if there is none."""
    latest = ""
    for day in days:
        if latest < day <= limit:
            latest = day
    return latest


def build_date_quads(dates_by_iri: dict[str, PageDates]) -> set[Quad]:
    """Return the quads of `kg:dates` for `dates_by_iri`."""
    return {
        (iri, predicate, f'"{day}{_DATE_SUFFIX}', DATES_GRAPH)
        for iri, dates in dates_by_iri.items()
        for predicate, day in zip(_GRAPH_PREDICATES, dates, strict=True)
        if day
    }
