"""Source pages that link to a page, are newer than its review, and are not cited by it."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.graph.compiled_page import MENTIONS, SOURCE, CompiledPage
from kg.graph.dataset import DATES_GRAPH
from kg.graph.page_types import is_raw_path
from kg.lint.review_queue.records import ReviewReason
from kg.lint.review_queue.relevance import get_name_keys, get_search_key
from kg.lint.review_queue.sentences import Sentence, read_sentence
from kg.pages.reader import read_page
from kg.pages.records import Link
from kg.rdf.store import get_pairs
from kg.rdf.terms import expand_curie, get_lexical_form, is_literal
from kg.utils.text import format_list, pluralize

UNCITED_SOURCE = "uncited-source"

_MIN_WEIGHT = 0.5  # Less is a passing mention, which is no evidence.
_MIN_BROAD_WEIGHT = 1.0  # The same, in a source that links to many pages.
_MAX_NARROW_LINKS = 8
_SUBJECT_WEIGHT = 1.5
_MAX_TITLE_CHARACTERS = 120  # A longer title lists many subjects.
_RELATION_WEIGHT = 1.0
_REPETITION_WEIGHT = 0.2
_MAX_REPETITIONS = 4
_FURTHER_SOURCE_FACTOR = 0.3
_MAX_NAMED_SOURCES = 3
_LISTING_EDGES = set(map(expand_curie, ("wiki:related", "wiki:up")))
_WRITTEN_DATES = set(map(expand_curie, ("dcterms:created", "dcterms:modified")))


class _Mention(NamedTuple):
    """What one source page says about a page."""

    weight: float
    added_on: str
    path: str
    excerpt: str | None


def find_uncited_sources(
    snapshot: Snapshot,
    review_dates: Mapping[str, str],
    links: Mapping[str, set[str]],
    today: datetime.date,
) -> dict[str, ReviewReason]:
    """Return a reason for each page that a newer, uncited source page links to, by IRI.

    `links` has the link targets of each page to consider, and `review_dates` has ISO dates.
    """
    added_dates = _read_added_dates(snapshot, today)
    mentions: dict[str, list[_Mention]] = defaultdict(list)
    for iri, targets in links.items():
        source = snapshot.by_iri[iri]
        if not source.is_source or iri not in added_dates:
            continue
        citations = {iri, *_list_documents(snapshot, source)}
        older_pages = {
            target
            for target in targets
            if target in links
            and review_dates.get(target, added_dates[iri]) < added_dates[iri]
            and not snapshot.by_iri[target].is_source
            and citations.isdisjoint(links[target])
        }
        if older_pages:
            for target, mention in _read_mentions(snapshot, source, older_pages, added_dates[iri]):
                mentions[target].append(mention)
    return {
        iri: _to_reason(sorted(page_mentions, reverse=True), review_dates[iri])
        for iri, page_mentions in _remove_joint_imports(snapshot, mentions, today).items()
    }


def _read_added_dates(snapshot: Snapshot, today: datetime.date) -> dict[str, str]:
    """Return the ISO date on which each page was added, by IRI.

    It is at most `today`, so that a review on that day is never earlier.
    """
    dates: dict[str, str] = {}
    for predicate in ("kg:addedOn", "kg:changedOn"):
        for iri, day in get_pairs(snapshot.store, predicate, DATES_GRAPH):
            dates[iri] = min(get_lexical_form(day), dates.get(iri, today.isoformat()))
    return dates


def _list_documents(snapshot: Snapshot, source: CompiledPage) -> set[str]:
    """Return the files and URLs that `source` summarizes. Citing one of them cites `source`."""
    return {
        o
        for _, p, o in source.triples
        if p == SOURCE
        and not is_literal(o)
        and (o not in snapshot.by_iri or is_raw_path(snapshot.by_iri[o].path))
    }


def _remove_joint_imports(
    snapshot: Snapshot, mentions: dict[str, list[_Mention]], today: datetime.date
) -> dict[str, list[_Mention]]:
    """Drop the sources whose only date is that of the commit that also added the page."""
    undated_paths = {
        path
        for path in {mention.path for group in mentions.values() for mention in group}
        if _WRITTEN_DATES.isdisjoint(p for _, p, _ in snapshot.by_path[path].triples)
    }
    if not undated_paths:
        return mentions
    paths = {iri: snapshot.by_iri[iri].path for iri in mentions}
    commits = snapshot.dates.list_commits([*undated_paths, *paths.values()], today)
    first_commits = {path: history[0] for path, history in commits.items() if history}
    remaining: dict[str, list[_Mention]] = defaultdict(list)
    for iri, group in mentions.items():
        page_commits = commits.get(paths[iri], ())
        for mention in group:
            first_commit = first_commits.get(mention.path)
            if mention.path not in undated_paths or first_commit not in page_commits:
                remaining[iri].append(mention)
    return remaining


def _read_mentions(
    snapshot: Snapshot, source: CompiledPage, targets: set[str], added_on: str
) -> Iterator[tuple[str, _Mention]]:
    """Yield each of `targets` with what `source` says about it, unless that is too little."""
    page = read_page(snapshot.config.root, source.path)
    # The compiled page has the first offset of each edge, so no link is resolved again.
    edges: dict[str, dict[str, int]] = defaultdict(dict)
    for (_, predicate, target), offset in source.triples.items():
        if target in targets:
            edges[target][predicate] = offset
    links_by_offset = {link.offset: link for link in page.links}
    links_by_text: dict[str, list[Link]] = defaultdict(list)
    for link in page.links:
        if link.offset >= page.body_offset:
            links_by_text[link.target].append(link)
    source_names = [key for key in get_name_keys(source) if len(key) <= _MAX_TITLE_CHARACTERS]
    body_key = get_search_key(page.text[page.body_offset :])
    min_weight = _MIN_BROAD_WEIGHT if len(links_by_text) > _MAX_NARROW_LINKS else _MIN_WEIGHT
    for target, offsets in edges.items():
        link_texts = {links_by_offset[o].target for o in offsets.values() if o in links_by_offset}
        listing_offsets = {offsets.get(predicate) for predicate in _LISTING_EDGES}
        sentences = [
            read_sentence(page.text, link)
            for link_text in sorted(link_texts)
            for link in links_by_text.get(link_text, ())
            if link.offset not in listing_offsets
        ]
        best = max(sentences, key=lambda sentence: sentence.weight, default=Sentence(0, ""))
        weight = best.weight
        if offsets.keys() - _LISTING_EDGES - {MENTIONS}:
            weight = max(weight, _RELATION_WEIGHT)
        names = get_name_keys(snapshot.by_iri[target])
        excerpt = best.excerpt if best.weight else None
        if any(name in source_name for name in names for source_name in source_names):
            weight += _SUBJECT_WEIGHT
            excerpt = excerpt or source.title
        if weight:
            repetition_count = max([1, *map(body_key.count, names)]) - 1
            weight += _REPETITION_WEIGHT * min(repetition_count, _MAX_REPETITIONS)
        if weight >= min_weight:
            yield target, _Mention(weight, added_on, source.path, excerpt)


def _to_reason(mentions: list[_Mention], reviewed_on: str) -> ReviewReason:
    """Return the reason that `mentions`, the strongest first, give together."""
    paths = [mention.path for mention in mentions]
    text = (
        f"Does not cite {pluralize(len(mentions), 'source')} added after its review "
        f"on {reviewed_on}: discussed in {format_list(paths, _MAX_NAMED_SOURCES)}."
    )
    excerpt = (mentions[0].excerpt,) if mentions[0].excerpt else ()
    weight = sum(
        mention.weight * _FURTHER_SOURCE_FACTOR**index for index, mention in enumerate(mentions)
    )
    return ReviewReason(UNCITED_SOURCE, text, tuple(paths), excerpt, weight)
