"""Resolve the blockers of ideas. Only a reference to exactly one finished idea is cleared."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import pyoxigraph as ox

from kg.graph.compiled_page import CompiledPage, PageLoader
from kg.pages.frontmatter import read_frontmatter
from kg.pages.names import get_stem, strip_extension
from kg.pages.reader import read_text_or_empty
from kg.rdf import terms
from kg.rdf.store import get_pairs, to_named_node
from kg.rdf.terms import (
    RDF_TYPE,
    expand_curie,
    get_lexical_form,
    get_local_name,
    is_literal,
    normalize_literal,
)
from kg.utils.normalization import normalize_key, normalize_name

_BLOCKED_BY = expand_curie("kg:blockedBy")
_BLOCKS = expand_curie("kg:blocks")
_STATUS = expand_curie("wiki:status")
_STATUS_MAPPING = expand_curie("field:status")
_FIELD_PREFIX = f"<{terms.NAMESPACES['field']}"
_NO_BLOCKER = {"", "none", "nothing", "nil", "no", "false", "n/a", "—", "–"}
# Matches a case-folded key without separators: `blocked_by`, its synonyms and common typos.
_BLOCKER_KEY = re.compile(
    r"(?:is)?blo?c?k(?:e?d|ers?|e?d?by|sby|ed(?:on|until|reason)|ing(?:issues?|on))"
    r"|wait(?:s|ing)?(?:on|for)"
)
# A flow mapping, or a nested key without a value. The YAML reader drops valueless keys.
_MAPPING_SYNTAX = re.compile(
    r"\{\s*[^\s}]|:[ \t]*[\],]|^[ \t-]+[^\s#-].*:[ \t]*(?:#.*)?$", re.MULTILINE
)
_NAME_SEPARATOR = re.compile(r"[^\w-]+")


def is_placeholder(value: str) -> bool:
    """Return whether the term `value` is text that means "no blocker", such as `none`."""
    return is_literal(value) and normalize_literal(value).rstrip(".") in _NO_BLOCKER


def is_unreadable(page: CompiledPage) -> bool:
    """Return whether part of `page` could not be parsed, so that any key may be missing."""
    return any(finding.rule in ("unreadable", "conflict-marker") for finding in page.findings)


def find_malformed_keys(text: str) -> set[str]:
    """Return the folded frontmatter keys in `text` whose values may have been misread."""
    frontmatter = read_frontmatter(text)
    offsets = sorted({frontmatter.end, *(entry.offset for entry in frontmatter.entries)})
    end_offsets = dict(pairwise(offsets))
    return {
        normalize_key(entry.key)
        for entry in frontmatter.entries
        if _MAPPING_SYNTAX.search(
            text, entry.offset, end := end_offsets.get(entry.offset, len(text))
        )
        or any(entry.offset <= problem.offset < end for problem in frontmatter.problems)
    }


class BlockerResolver:
    """Decides what each idea waits on. A blocker that is not a page is returned as a literal."""

    def __init__(
        self, store: ox.Store, page_loader: PageLoader, root: Path, done: set[str]
    ) -> None:
        self._root = root
        self._done = done
        self.ideas = {
            page.iri: page for page in page_loader.load_pages("iri", find_idea_iris(store))
        }
        self._declared: dict[str, set[str]] = defaultdict(set)
        self._ids: dict[str, set[str]] = defaultdict(set)
        self._pages_by_id: dict[str, set[str]] = defaultdict(set)
        if self.ideas:
            self._index_ids(store)
            self._index_blockers(store, page_loader)

    def _index_ids(self, store: ox.Store) -> None:
        for iri, value in get_pairs(store, "field:id"):
            if is_literal(value) and "#" not in iri:  # A fragment IRI is a nested mapping.
                self._ids[iri].add(normalize_literal(value))
        for iri, page in self.ideas.items():
            self._ids.setdefault(iri, {normalize_name(get_stem(page.path))})
        for iri, ids in self._ids.items():
            for page_id in ids:
                self._pages_by_id[page_id].add(iri)

    def _index_blockers(self, store: ox.Store, page_loader: PageLoader) -> None:
        for iri, blocker in get_pairs(store, "kg:blockedBy"):
            if not is_placeholder(blocker):
                self._declared[iri].add(blocker)
        # A `blocks` value that is ambiguous or partly resolved blocks every idea that it names.
        ideas_by_name = defaultdict(set)
        for iri, page in self.ideas.items():
            for name in (
                *self._ids[iri],
                normalize_name(get_stem(page.path)),
                normalize_name(page.title),
            ):
                ideas_by_name[name].add(iri)
        for page in page_loader.load_pages(
            "iri", {iri for iri, _ in get_pairs(store, "kg:blocks")}
        ):
            for name in _find_unresolved_blocks(page):
                for iri in ideas_by_name[normalize_name(name)] - {page.iri}:
                    self._declared[iri].add(page.iri)

    def find_open_blockers(self, idea: CompiledPage) -> Iterator[str]:
        """Yield the terms that `idea` still waits on."""
        declared = self._declared[idea.iri]
        for blocker in declared:
            if blocker not in self._done:
                yield blocker
            elif error := self._get_blocker_error(blocker):
                yield terms.make_text_literal(error)
        unresolved = list(self._find_unresolved_blockers(idea))
        has_blocked_status = any(
            p == _STATUS and normalize_literal(o) == "blocked" for _, p, o in idea.triples
        )
        if has_blocked_status and not declared and not unresolved:
            unresolved.append(f"an unnamed blocker (`status: blocked` in {idea.path})")
        yield from map(terms.make_text_literal, unresolved)

    def _get_blocker_error(self, iri: str) -> str | None:
        """Return why the page `iri` still blocks although its status is `done`, or None."""
        page = self.ideas.get(iri)
        if page is None:
            return f"{unquote(get_local_name(iri))} (done, but not an idea)"
        name = strip_extension(page.path)
        if is_unreadable(page) or "status" in self._read_malformed_keys(page):
            return f"{name} (its status is unreadable)"
        ids = {*self._ids[iri], normalize_name(get_stem(page.path))}
        if any(self._pages_by_id[page_id] - {iri} for page_id in ids):
            return f"{name} (done, but another page has the same id)"
        return None

    def _find_unresolved_blockers(self, idea: CompiledPage) -> Iterator[str]:
        """Yield a description of each blocker of `idea` that has no reliable edge."""
        for target in _find_ambiguous_targets(idea, _BLOCKED_BY):
            yield f"{target} (an ambiguous link)"
        field_values = list(_find_blocker_fields(idea))
        yield from field_values
        if is_unreadable(idea):
            yield f"unreadable text in {idea.path}"
        for key in self._read_malformed_keys(idea):
            if key == "status":
                yield f"an unreadable status in {idea.path}"
            elif _BLOCKER_KEY.fullmatch(key) and not field_values:
                yield f"an unreadable blocker in {idea.path}"

    def _read_malformed_keys(self, page: CompiledPage) -> set[str]:
        text = read_text_or_empty(self._root, page.path)
        # Parsing is the expensive step, and well-formed pages do not need it.
        has_warning = any(finding.rule == "bad-frontmatter" for finding in page.findings)
        keys = find_malformed_keys(text) if has_warning or _MAPPING_SYNTAX.search(text) else set()
        if any(s == page.iri and p == _STATUS_MAPPING for s, p, _ in page.triples):
            keys.add("status")
        return keys


def find_idea_iris(store: ox.Store) -> list[str]:
    """Return the IRIs of the ideas in `store`."""
    quads = store.quads_for_pattern(
        None, to_named_node(RDF_TYPE), to_named_node(expand_curie("kg:Idea")), ox.DefaultGraph()
    )
    return [str(quad.subject) for quad in quads]


def _find_blocker_fields(idea: CompiledPage) -> Iterator[str]:
    """Yield the blockers that are mappings, text around a link, or under a nonstandard key."""
    for _, predicate, value in idea.triples:
        if not predicate.startswith(_FIELD_PREFIX) or is_placeholder(value):
            continue
        key = normalize_key(get_local_name(predicate))
        if _BLOCKER_KEY.fullmatch(key):
            prefix = "" if key == "blockedby" else f"{get_local_name(predicate)}: "
            yield prefix + _format_value(idea, value)


def _format_value(page: CompiledPage, value: str) -> str:
    if is_literal(value):
        return get_lexical_form(value)
    is_mapping = value.startswith(f"{page.iri[:-1]}#")
    entries = [(p, o) for s, p, o in page.triples if s == value and is_mapping]
    text = ", ".join(f"{get_local_name(p)}: {_format_value(page, o)}" for p, o in entries)
    return unquote(text or get_local_name(value))


def _find_ambiguous_targets(page: CompiledPage, predicate: str) -> list[str]:
    """Return the link targets under `predicate` that match several pages."""
    findings = [finding for finding in page.findings if finding.rule == "ambiguous-link"]
    if not findings:
        return []
    locations = {
        page.get_location(offset) for (_, p, _), offset in page.triples.items() if p == predicate
    }
    return [
        finding.subject
        for finding in findings
        if (finding.path, finding.line, finding.column) in locations
    ]


def _find_unresolved_blocks(page: CompiledPage) -> Iterator[str]:
    """Yield each name in the `blocks` values of `page` that has no reliable edge."""
    yield from map(get_stem, _find_ambiguous_targets(page, _BLOCKS))
    for _, predicate, value in page.triples:
        if predicate in (_BLOCKS, f"{_FIELD_PREFIX}blocks>"):
            text = _format_value(page, value) if is_literal(value) or "#" in value else ""
            yield from filter(None, (*text.split(","), *_NAME_SEPARATOR.split(text)))
