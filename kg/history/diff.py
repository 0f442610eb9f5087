"""The asserted statements that differ between two states of a wiki."""

import datetime
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pyoxigraph as ox

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.errors import UsageError
from kg.graph.compiled_page import PATH, TITLE, CompiledPage
from kg.history.commits import ResolvedCommit, require_repository, resolve_revision
from kg.history.copy_pool import CopyPool, lock_copy_pool
from kg.history.diff_formats import COLUMNS, Diff
from kg.history.renames import detect_renames
from kg.pages.names import get_stem
from kg.pages.reader import read_text_or_empty
from kg.rdf.terms import get_display_name, get_lexical_form, is_literal, make_text_literal


class _Statement(NamedTuple):
    predicates: tuple[str, ...]  # Several for a value in a nested frontmatter mapping.
    value: str


class _WikiState:
    """The compiled pages of one state. Unlike a snapshot, it needs no lock."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.base = snapshot.config.base
        self.pages = snapshot.by_path
        self.paths_by_iri = {page.iri: page.path for page in snapshot.pages}
        self.read_text = partial(read_text_or_empty, snapshot.config.root)

    def create_row(self, change: str, path: str, statement: _Statement) -> list[ox.Literal]:
        """Return the row of `Diff` for `statement`, which the page at `path` asserts."""
        names = (get_display_name(term[1:-1], self.base) for term in statement.predicates)
        return [*map(ox.Literal, (change, path, "/".join(names))), self._to_cell(statement.value)]

    def _to_cell(self, term: str) -> ox.Literal:
        if not is_literal(term):
            return ox.Literal(
                self.paths_by_iri.get(term) or get_display_name(term[1:-1], self.base)
            )
        datatype = term.rpartition('"')[2].removeprefix("^^").strip("<>")
        return ox.Literal(
            get_lexical_form(term), datatype=ox.NamedNode(datatype) if datatype else None
        )


@retry_on_corrupt_cache
def diff_revisions(
    config: Config, base: str | datetime.date, target: str | datetime.date | None
) -> Diff:
    """Return the changes from `base` to `target`, or to the working tree if that is None."""
    repository = require_repository(config.root)
    if base == "HEAD" and not repository.resolve_commit("HEAD"):
        base_commit = ResolvedCommit(repository, "")
    else:
        base_commit = resolve_revision(config.root, base)
    target_commit = None if target is None else resolve_revision(config.root, target)
    with lock_copy_pool(config) as pool:
        old = _load_commit(pool, base_commit)
        if target_commit:
            new = _load_commit(pool, target_commit)
        else:
            with Cache(config).open_snapshot() as snapshot:
                new = _WikiState(snapshot)
        if target_commit and not (old.pages or new.pages):
            raise UsageError(f"The wiki {config.root} has no page in `{base}` or `{target}`.")
        return Diff("select", COLUMNS, list(_Comparison(old, new).list_rows()), {}, new.base)


def _load_commit(pool: CopyPool, commit: ResolvedCommit) -> _WikiState:
    revision = pool.open_revision(commit)
    with revision.open_compiled(pool.load_config(revision)) as snapshot:
        return _WikiState(snapshot)


class _Comparison:
    """Compares `old` with `new`. A statement that only follows a rename is unchanged."""

    def __init__(self, old: _WikiState, new: _WikiState) -> None:
        self._old = old
        self._new = new
        removed_paths = old.pages.keys() - new.pages.keys()
        added_paths = new.pages.keys() - old.pages.keys()
        self._old_paths = detect_renames(removed_paths, added_paths, old.read_text, new.read_text)
        self._removed_paths = removed_paths - set(self._old_paths.values())
        self._new_iris = {
            old_page.iri: page.iri
            for path, page in new.pages.items()
            if (old_page := old.pages.get(self._old_paths.get(path, path)))
        }

    def list_rows(self) -> Iterator[list[ox.Literal]]:
        """Yield the rows by page: its rename, its removed statements, then its added ones."""
        for path in sorted({*self._new.pages, *self._removed_paths}):
            old_page = self._old.pages.get(self._old_paths.get(path, path))
            new_page = self._new.pages.get(path)
            if old_page and new_page and old_page.triples.keys() == new_page.triples.keys():
                continue
            removed = _list_statements(old_page) if old_page else []
            added = _list_statements(new_page) if new_page else []
            if old_page and new_page:
                if old_page.path != path:
                    old_path = _Statement((PATH,), make_text_literal(old_page.path))
                    yield self._old.create_row("renamed", path, old_path)
                successors = {
                    statement: {statement, self._follow_renames(statement, old_page, new_page)}
                    for statement in removed
                }
                current = set(added)
                expected = set().union(*successors.values())
                removed = [item for item in removed if successors[item].isdisjoint(current)]
                added = [item for item in added if item not in expected]
            yield from (self._old.create_row("removed", path, item) for item in removed)
            yield from (self._new.create_row("added", path, item) for item in added)

    def _follow_renames(
        self, statement: _Statement, old_page: CompiledPage, new_page: CompiledPage
    ) -> _Statement:
        """Return `statement` of `old_page` with the new paths, IRIs and default title."""
        predicates, value = statement
        if predicates == (PATH,):
            value = make_text_literal(new_page.path)
        elif predicates == (TITLE,) and old_page.triples[old_page.iri, TITLE, value] == 0:
            value = make_text_literal(get_stem(new_page.path))  # No title is written at offset 0.
        elif value in self._new_iris:
            value = self._new_iris[value]
        elif value.startswith(self._old.base, 1) and not is_literal(value):
            value = value.replace(self._old.base, self._new.base, 1)
        return _Statement(predicates, value)


def _list_statements(page: CompiledPage) -> list[_Statement]:
    """Return the distinct statements of `page`, with its nested mappings flattened.

    The IRI of a mapping has its position, so an inserted mapping would change all later ones.
    """
    node_prefix = f"{page.iri[:-1]}#"
    predicates_by_subject: dict[str, tuple[str, ...]] = {}
    statements: dict[_Statement, None] = {}
    for subject, predicate, value in page.triples:
        predicates = (*predicates_by_subject.get(subject, ()), predicate)
        if value.startswith(node_prefix):
            predicates_by_subject[value] = predicates
        else:
            statements[_Statement(predicates, value)] = None
    return list(statements)
