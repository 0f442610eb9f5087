"""The option types of a build, and the summary of its result."""

from collections import Counter
from collections.abc import Callable
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

from kg.finding import Finding
from kg.graph.compiled_page import ATTACHES, CITES, MENTIONS, TYPE_NAME, CompiledPage
from kg.graph.vocabulary import Vocabulary
from kg.rdf.terms import get_lexical_form, get_local_name

InferenceLevel = Literal["default", "owl-rl", "none"]
# Receives the label of the stage, and the completed fraction of the build, from 0 to 1.
ProgressCallback = Callable[[str, float], None]


class Build(NamedTuple):
    out: Path
    pages: int
    types: dict[str, int]  # Pages by type name.
    edges: dict[str, int]  # Asserted edges by kind.
    asserted: int
    inferred: int
    skipped: dict[str, str]  # Markdown files that are not pages, and why.
    findings: list[Finding]
    origins: dict[str, int]  # Typed edges by origin.
    untyped: dict[str, int]  # Pages that list links without an edge, by the heading or key.
    external_sources: int  # Missing source files, if most are missing, which are not findings.


def count_types(pages: list[CompiledPage]) -> dict[str, int]:
    """Return the number of `pages` of each type name, most frequent first."""
    names = Counter(o for page in pages for _, p, o in page.triples if p == TYPE_NAME)
    return {get_lexical_form(name): count for name, count in names.most_common()}


def count_edges(pages: list[CompiledPage], vocabulary: Vocabulary) -> dict[str, int]:
    """Return how often `pages` assert each edge type of `vocabulary`, most frequent first."""
    edges = {*vocabulary.edges, MENTIONS, ATTACHES, CITES}
    counts: Counter[str] = Counter()
    triples = chain.from_iterable(page.triples for page in pages)
    for predicate, count in Counter(map(itemgetter(1), triples)).items():
        if predicate in edges:
            counts[get_local_name(predicate)] += count
    return dict(counts.most_common())


def count_origins(pages: list[CompiledPage]) -> dict[str, int]:
    """Return the number of typed edges of `pages` from each origin, most frequent first."""
    counts = Counter([origin for page in pages for origin in page.extraction.origins])
    return dict(counts.most_common())


def count_untyped_names(pages: list[CompiledPage]) -> dict[str, int]:
    """Return how many of `pages` list untyped links under each heading or key, highest first."""
    link_counts = Counter([name for page in pages for name in page.extraction.untyped_names])
    page_counts = Counter([name for page in pages for name in {*page.extraction.untyped_names}])
    names = sorted(link_counts, key=lambda name: (-page_counts[name], -link_counts[name], name))
    return {name: page_counts[name] for name in names}
