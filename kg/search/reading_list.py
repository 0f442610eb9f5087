"""Reading lists that fit a token budget."""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.errors import UsageError
from kg.graph.dataset import BASIS_GRAPH
from kg.pages.names import strip_extension
from kg.pages.reader import read_text_or_empty
from kg.rdf.store import get_objects
from kg.search.freshness_label import get_freshness_label
from kg.search.ranking import SearchRequest, rank_pages
from kg.search.tokenizer import count_tokens

_WHAT_IS = re.compile(r"(?i)^what(?: is| are|'s) (?:an? |the )?|^什么是|(?:是什么|とは)?[?？]?$")
_MAX_SEED_PAGES = 5
_MAX_CANDIDATE_PAGES = 200
_OBJECTION_VERBS = {"kg:supersededBy": "supersedes", "wiki:criticizedBy": "criticizes"}


class ReadingItem(NamedTuple):
    path: str
    why: str
    freshness: str
    tokens: int  # Of its text and its heading in the list.
    text: str

    @property
    def heading(self) -> str:
        return f"{self.path} ({self.freshness}): {self.why}"


class ReadingList(NamedTuple):
    pages: list[ReadingItem]  # In reading order.
    left_out: list[ReadingItem]  # In descending order of relevance.


class _Candidate(NamedTuple):
    path: str
    reason: str


def build_reading_list(
    snapshot: Snapshot, topic: str, budget: int, today: datetime.date
) -> ReadingList:
    """Return the pages to read on `topic`, a page name or a question, within `budget` tokens."""
    if budget < 1:
        raise UsageError(f"`budget` is {budget}, but must be at least one token.")
    collector = _CandidateCollector(snapshot)
    try:
        collector.add_page(_find_topic_iri(snapshot, topic))
    except UsageError:
        collector.add_hits(_search_seed_pages(snapshot, topic))
    selected = {}
    omitted = []
    for iri, candidate in collector.pages.items():
        text = read_text_or_empty(snapshot.config.root, candidate.path)
        freshness = get_freshness_label(snapshot, iri, today)
        item = ReadingItem(candidate.path, candidate.reason, freshness, 0, text)
        item = item._replace(tokens=count_tokens(f"## {item.heading}\n\n{text}\n\n"))
        if item.tokens <= budget:
            selected[iri] = item
            budget -= item.tokens
        else:
            omitted.append(item)
    pages = [selected[iri] for iri in collector.iter_reading_order() if iri in selected]
    return ReadingList(pages, omitted)


def _search_seed_pages(snapshot: Snapshot, question: str) -> list[str]:
    """Return the IRIs of the content pages that score at least a third of the best hit."""
    hits = rank_pages(snapshot, SearchRequest([question], 2 * _MAX_SEED_PAGES)).pages
    iris = [
        hit.page.iri
        for hit in hits
        if not hit.page.is_navigation and hit.score >= hits[0].score / 3
    ]
    return iris[:_MAX_SEED_PAGES]


def _find_topic_iri(snapshot: Snapshot, topic: str) -> str:
    """Return the IRI of the page that `topic` names, directly or as `What is X?`."""
    try:
        return snapshot.lookup.find_page(topic).iri
    except UsageError:
        return snapshot.lookup.find_page(_WHAT_IS.sub("", topic.strip())).iri


class _CandidateCollector:
    """The candidate pages of a reading list by IRI, in descending order of relevance."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.pages: dict[str, _Candidate] = {}

    def add_page(self, page: str) -> None:
        """Add `page`, its prerequisites and the pages that it links to."""
        self._add_candidates([page], "asked for")
        self._add_prerequisites([page])
        self._add_candidates(
            get_objects(self.snapshot.store, page, "wiki:mentions"),
            f"linked from {self._get_name(page)}",
        )

    def add_hits(self, hits: list[str]) -> None:
        """Add `hits`, the objections to them and their prerequisites."""
        for rank, page in enumerate(hits, 1):
            self.pages.pop(page, None)
            self._add_candidates([page], f"match {rank} for the question")
            self._add_objections(page)
        self._add_prerequisites(hits)

    def _add_prerequisites(self, pages: list[str]) -> None:
        """Add the transitive prerequisites of `pages` breadth-first, and the objections to each."""
        queue = [page for page in pages if page in self.pages]
        for page in queue:
            self._add_objections(page)
            basis = get_objects(self.snapshot.store, page, "kg:restsOn", BASIS_GRAPH)
            self._add_candidates(basis, f"{self._get_name(page)} rests on it")
            queue += [iri for iri in basis if iri in self.pages and iri not in queue]

    def _add_objections(self, page: str) -> None:
        """Add the pages that supersede or criticize `page`."""
        for predicate, verb in _OBJECTION_VERBS.items():
            self._add_candidates(
                get_objects(self.snapshot.store, page, predicate), f"{verb} {self._get_name(page)}"
            )

    def _add_candidates(self, iris: list[str], reason: str) -> None:
        for page in self.snapshot.page_cache.load_pages("iri", iris[:_MAX_CANDIDATE_PAGES]):
            if len(self.pages) < _MAX_CANDIDATE_PAGES and not (page.is_navigation and self.pages):
                self.pages.setdefault(page.iri, _Candidate(page.path, reason))

    def _get_name(self, page: str) -> str:
        return strip_extension(self.pages[page].path)

    def iter_reading_order(self) -> Iterator[str]:
        """Iterate over the IRIs, each page after its prerequisites."""
        visited: set[str] = set()

        def visit_page(page: str) -> Iterator[str]:
            if page in self.pages and page not in visited:
                visited.add(page)
                for basis in get_objects(self.snapshot.store, page, "kg:restsOn", BASIS_GRAPH):
                    yield from visit_page(basis)
                yield page

        return (iri for page in self.pages for iri in visit_page(page))
