"""Ranking of pages for a search, and the best matching line of each."""

import datetime
import math
import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.errors import UsageError
from kg.graph.compiled_page import TITLE, CompiledPage
from kg.graph.dataset import LINKS_GRAPH
from kg.pages.anchors import get_heading_text
from kg.pages.names import get_stem
from kg.pages.reader import parse_page, read_text_or_empty
from kg.rdf.store import to_named_node
from kg.rdf.terms import expand_curie, get_lexical_form, is_literal
from kg.search.filters import filter_paths, is_field
from kg.search.freshness_label import get_freshness_label
from kg.search.index import TOKENIZER, build_or_query, compute_text_scores, open_index
from kg.search.tokenizer import segment_cjk, tokenize
from kg.utils.normalization import normalize_name

_MIN_CANDIDATE_PAGES = 50  # The top pages by text score, which links and names then reorder.
_MAX_SNIPPET_CHARACTERS = 160
_MAX_COUNTED_LINKS = 200
_NAME_PREDICATES = (TITLE, expand_curie("skos:altLabel"), expand_curie("field:id"))


class Hit(NamedTuple):
    path: str
    title: str
    score: float
    section: str
    line: int
    snippet: str
    freshness: str


class SearchRequest(NamedTuple):
    terms: Sequence[str]  # A `field=value` term is a filter if the wiki has that field.
    top: int = 10
    fields: Mapping[str, str] = {}
    directory: str = ""
    under: str = ""
    semantic: bool = False
    rerank: bool = False


class ScoredPage(NamedTuple):
    page: CompiledPage
    score: float


class Ranking(NamedTuple):
    text: str  # The search terms, without the filters.
    pages: list[ScoredPage]  # In descending order of score.


class _LineMatch(NamedTuple):
    section: str
    line: int
    snippet: str


def search_pages(snapshot: Snapshot, request: SearchRequest, today: datetime.date) -> list[Hit]:
    """Return the hits for `request`, with their freshness as of `today`."""
    ranking = rank_pages(snapshot, request)
    words = tokenize(ranking.text)
    hits = []
    for page, score in ranking.pages:
        text = read_text_or_empty(snapshot.config.root, page.path)
        match = _find_best_line(page.path, text, words)
        hits.append(
            Hit(
                path=page.path,
                title=page.title,
                score=round(score, 3),
                section=match.section,
                line=match.line,
                snippet=match.snippet,
                freshness=get_freshness_label(snapshot, page.iri, today),
            )
        )
    return hits


def rank_pages(snapshot: Snapshot, request: SearchRequest) -> Ranking:
    """Return the `request.top` pages with the highest scores."""
    request = _extract_field_filters(snapshot, request)
    text = " ".join(request.terms)
    allowed_paths = filter_paths(snapshot, request.fields, request.directory, request.under)
    with open_index(snapshot) as index:
        words = tokenize(text)
        scores = compute_text_scores(index, words) if words else {}
        if not text.strip():
            scores = dict.fromkeys(allowed_paths or (), 0.0)
        if allowed_paths is not None:
            scores = {path: score for path, score in scores.items() if path in allowed_paths}
        candidates = _select_top_scores(scores, max(_MIN_CANDIDATE_PAGES, request.top))
        scores = {
            page.path: _adjust_score(snapshot, page, candidates[page.path], text)
            for page in snapshot.page_cache.load_pages("path", candidates)
        }
        if (request.semantic or request.rerank) and text.strip():
            from kg.search import semantic

            scores = _select_top_scores(scores, len(scores))
            scores = semantic.fuse_with_embeddings(snapshot, index, text, scores, allowed_paths)
            if request.rerank:
                scores = _select_top_scores(scores, len(scores))
                scores = semantic.rerank_pages(snapshot, text, scores)
    top_scores = _select_top_scores(scores, request.top)
    pages = snapshot.page_cache.load_pages("path", top_scores)
    return Ranking(text, [ScoredPage(page, top_scores[page.path]) for page in pages])


def _extract_field_filters(snapshot: Snapshot, request: SearchRequest) -> SearchRequest:
    """Validate `request.fields`, and move the `field=value` terms into it."""
    for name in request.fields:
        if not (normalize_name(name) in snapshot.vocabulary.keys or is_field(snapshot, name)):
            raise UsageError(f"No page has a field `{name}`. Use a frontmatter key of this wiki.")
    terms = []
    fields = {}
    for term in request.terms:
        name, _, value = term.partition("=")
        if value and is_field(snapshot, name):
            fields[name] = value
        else:
            terms.append(term)
    return request._replace(terms=terms, fields={**fields, **request.fields})


def _select_top_scores(scores: dict[str, float], count: int) -> dict[str, float]:
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0]))[:count])


def _adjust_score(snapshot: Snapshot, page: CompiledPage, score: float, text: str) -> float:
    """Raise `score` for a name matching `text` and for inbound links. Halve it for navigation."""
    names = [
        get_stem(page.path),
        *(
            get_lexical_form(o)
            for _, p, o in page.triples
            if p in _NAME_PREDICATES and is_literal(o)
        ),
    ]
    links = snapshot.store.quads_for_pattern(
        None, None, to_named_node(page.iri), to_named_node(LINKS_GRAPH)
    )
    inbound_count = sum(1 for _ in islice(links, _MAX_COUNTED_LINKS))
    if normalize_name(text) in map(normalize_name, names):
        score = (score + 1) * 3
    elif any(set(tokenize(text)) <= set(tokenize(name)) for name in names):
        score *= 1.8
    return score * (1 + 0.02 * math.log1p(inbound_count)) * (0.5 if page.is_navigation else 1)


def _find_best_line(path: str, text: str, words: list[str]) -> _LineMatch:
    """Return the line of `text` that best matches `words`, or else its first line of prose."""
    page = parse_page(path, text)
    lines = text.split("\n")
    body_start = text.count("\n", 0, page.body_offset) + 1 if page.body_offset else 0
    nonblank_lines = {index: line for index, line in enumerate(lines) if line.strip(" \t-+")}
    best_index = _search_lines(nonblank_lines, words, body_start) if words else None
    if best_index is None:
        best_index = min(
            nonblank_lines,
            key=lambda index: (index < body_start, lines[index].startswith("#")),
            default=0,
        )
    headings = {heading.partition("\n")[0].strip(): heading for heading in page.outline.headings}
    preceding = (
        headings[line.strip()] for line in lines[best_index::-1] if line.strip() in headings
    )
    snippet = _make_snippet(" ".join(lines[best_index].split()), words)
    return _LineMatch(get_heading_text(next(preceding, "")), best_index + 1, snippet)


def _search_lines(lines: dict[int, str], words: list[str], body_start: int) -> int | None:
    """Return the key in `lines` of the best match for `words`, with the index's own stemming."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE lines USING fts5(text, {TOKENIZER})")
        rows = ((index, segment_cjk(line, with_last=True)) for index, line in lines.items())
        database.executemany("INSERT INTO lines (rowid, text) VALUES (?, ?)", rows)
        row = database.execute(
            "SELECT rowid FROM lines WHERE lines MATCH ? "
            "ORDER BY rowid < ?, text LIKE '#%', rank, rowid",
            [build_or_query(words), body_start],
        ).fetchone()
    return int(row[0]) if row else None


def _make_snippet(line: str, words: list[str]) -> str:
    """Truncate `line` around the longest of `words` that it contains."""
    matches = (
        re.search(re.escape(word[:5]), line, re.IGNORECASE) for word in sorted(words, key=len)[::-1]
    )
    offset = next((match.start() for match in matches if match), 0)
    start = max(0, min(offset - _MAX_SNIPPET_CHARACTERS // 4, len(line) - _MAX_SNIPPET_CHARACTERS))
    end = start + _MAX_SNIPPET_CHARACTERS
    prefix = "…" if start else ""
    suffix = "…" if end < len(line) else ""
    return prefix + line[start:end] + suffix
