"""Insights from text similarity, computed with the model of `kg suggest`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.dreamer.insight import Evidence, Insight
from kg.dreamer.skills import load_skills
from kg.graph.compiled_page import TITLE
from kg.pages.frontmatter import read_frontmatter
from kg.pages.names import get_stem, strip_extension
from kg.pages.reader import read_text_or_empty
from kg.query.term_lookup import find_statement_line
from kg.search.tokenizer import tokenize
from kg.suggest.corpus import Corpus
from kg.suggest.model import Suggester, Suggestion, find_similar_pages

_MIN_LINK_SCORE = 0.3
_MAX_LINKS_PER_PAGE = 5


class _PairKind(NamedTuple):
    """The wording and weight of a kind of insight on two pages."""

    name: str
    summary: str
    action: str
    weight: float


_DUPLICATE = _PairKind(
    "duplicate",
    "say nearly the same.",
    "Merge them, or say in each how it differs from the other.",
    5,
)
_MISSING_LINK = _PairKind("missing-link", "have much in common, and no link.", "Link them.", 4)


def find_similarity_insights(
    snapshot: Snapshot, paths: set[str], kinds: set[str]
) -> Iterator[Insight]:
    """Yield the skill matches, duplicates and missing links among `paths` that `kinds` requires."""
    corpus = Corpus(snapshot)
    if "skill-match" in kinds:
        yield from _find_skill_matches(snapshot, corpus, paths)
    if len(paths) < 2 or not kinds & {"duplicate", "missing-link"}:
        return
    suggester = Suggester(corpus)
    candidates = {_DUPLICATE: list(suggester.find_duplicates())}
    if "missing-link" in kinds:
        links = suggester.find_best_links(paths, _MAX_LINKS_PER_PAGE, _MIN_LINK_SCORE)
        candidates[_MISSING_LINK] = sorted(links, key=lambda link: -link.score)
    reported_pairs = set()
    for kind, suggestions in candidates.items():
        for suggestion in suggestions:
            pair = frozenset((suggestion.path, suggestion.target))
            if pair <= paths and pair not in reported_pairs:
                reported_pairs.add(pair)
                yield _build_pair_insight(snapshot, suggestion, kind)


def _build_pair_insight(snapshot: Snapshot, pair: Suggestion, kind: _PairKind) -> Insight:
    source_name = strip_extension(pair.path)
    target_name = strip_extension(pair.target)
    return Insight(
        kind=kind.name,
        pages=sorted([pair.path, pair.target]),
        summary=f"{source_name} and {target_name} {kind.summary}",
        evidence=[
            _build_mention_evidence(snapshot, pair.path, pair.target, pair.why),
            _build_mention_evidence(
                snapshot, pair.target, pair.path, f"compare with {source_name}"
            ),
        ],
        action=kind.action,
        score=round(kind.weight * pair.score, 3),
        subject=min(source_name, target_name),
    )


def _build_mention_evidence(snapshot: Snapshot, path: str, other_path: str, text: str) -> Evidence:
    """Return evidence at the first body line of `path` that names `other_path`, or its title."""
    source = read_text_or_empty(snapshot.config.root, path)
    name_regex = re.compile(
        r"[\s_-]*".join(map(re.escape, tokenize(get_stem(other_path)))), re.IGNORECASE
    )
    if len(name_regex.pattern) > 2 and (
        match := name_regex.search(source, read_frontmatter(source).end)
    ):
        return Evidence(path, snapshot.by_path[path].get_location(match.start())[1], text)
    return _build_title_evidence(snapshot, path, text)


def _build_title_evidence(snapshot: Snapshot, path: str, text: str) -> Evidence:
    return Evidence(path, find_statement_line(snapshot.by_path[path], TITLE, ""), text)


def _find_skill_matches(snapshot: Snapshot, corpus: Corpus, paths: set[str]) -> Iterator[Insight]:
    skills = list(load_skills(snapshot.config))
    if not skills:
        return
    texts = [f"{skill.name}. {skill.description}" for skill in skills]
    for match in find_similar_pages(corpus, texts):
        skill = skills[match.text_index]
        if match.path in paths and match.path != skill.path:
            reason = f"shared words: {', '.join(match.shared_words)}"
            yield Insight(
                kind="skill-match",
                pages=[match.path],
                summary=f"The skill {skill.name} may move {strip_extension(match.path)} forward.",
                evidence=[
                    _build_title_evidence(snapshot, match.path, reason),
                    Evidence(skill.path, skill.line, skill.description),
                ],
                action=f"Try {skill.name} on its next action, if its trust tier allows.",
                score=round(2 + 2 * match.cosine, 3),
                subject=skill.name,
            )
