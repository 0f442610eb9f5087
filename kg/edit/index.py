"""Adding pages to the wiki's index."""

import re
from collections import defaultdict

from kg.cache.snapshot import Snapshot
from kg.edit.change import Change, EditablePage, Splice
from kg.edit.page_format import find_special_page, format_edge_value, format_link
from kg.graph.compiled_page import CompiledPage
from kg.pages.resolver import Resolver
from kg.rdf.terms import expand_curie, get_lexical_form, is_literal
from kg.utils.text import escape_markdown

_UP = expand_curie("wiki:up")
_DESCRIPTION_PREDICATES = {expand_curie("field:description"), expand_curie("field:summary")}
# A list item that starts with a link, and that no indented line continues.
_ENTRY = re.compile(r"^[-*+] +\**(?=\[).*$(?!\n[ \t]+\S)", re.MULTILINE)


def plan_missing_index_entry(snapshot: Snapshot, path: str) -> list[Change]:
    """Return the change that adds `path` to the index, unless the index links to it."""
    page = snapshot.by_path[path]
    index = snapshot.by_path[find_special_page(snapshot, "index")]
    if page.iri in index.mention_counts:
        return []
    return [plan_index_entries(snapshot, snapshot.resolver, [page], {})]


def plan_index_entries(
    snapshot: Snapshot, resolver: Resolver, pages: list[CompiledPage], pending: dict[str, Change]
) -> Change:
    """Return the change that adds `pages` to the index, on top of its change in `pending`.

    An entry follows the last one with the same parent, else with the same type, else the text.
    """
    path = find_special_page(snapshot, "index")
    pending_change = pending.get(path) or EditablePage.read(
        snapshot.config.root, path
    ).plan_splices(())
    source = EditablePage(path, pending_change.after)
    entry_ends = {
        match.start() + match[0].index("["): match.end() for match in _ENTRY.finditer(source.text)
    }
    group_ends = {
        key: entry_ends[link.offset]
        for link, match in snapshot.compiler.resolve_links(source.page)
        if link.offset in entry_ends and match.kind == "page"
        for key in _get_group_keys(snapshot.by_path[match.path])
    }
    end = len(source.text.rstrip())
    uses_wikilinks = (
        sum(source.text.startswith("[[", offset) for offset in entry_ends) > len(entry_ends) / 2
    )
    insertions: dict[int, str] = defaultdict(str)
    for page in sorted(pages, key=lambda page: page.path):
        offset = next((group_ends[key] for key in _get_group_keys(page) if key in group_ends), end)
        separator = "\n" if offset == end and end not in (*entry_ends.values(), *insertions) else ""
        insertions[offset] += f"{separator}\n{_format_entry(resolver, path, page, uses_wikilinks)}"
    change = source.plan_splices(
        Splice(offset, offset, text) for offset, text in insertions.items()
    )
    return pending_change._replace(after=change.after)


def _get_group_keys(page: CompiledPage) -> list[str]:
    """Return the parents of `page`, then its type names."""
    types = _get_objects(page, {expand_curie("kg:typeName")})
    return [
        *_get_objects(page, {_UP}),
        *(type_name for type_name in types if get_lexical_form(type_name) != "untyped"),
    ]


def _format_entry(
    resolver: Resolver, index_path: str, page: CompiledPage, uses_wikilinks: bool
) -> str:
    if uses_wikilinks:
        link_text = format_edge_value(resolver, index_path, page.path)
    else:
        link_text = format_link(resolver, index_path, page.path, page.title)
    descriptions = _get_objects(page, _DESCRIPTION_PREDICATES)
    if descriptions and is_literal(descriptions[0]):
        return f"- {link_text} — {escape_markdown(get_lexical_form(descriptions[0]))}"
    return f"- {link_text}"


def _get_objects(page: CompiledPage, predicates: set[str]) -> list[str]:
    return [o for s, p, o in page.triples if p in predicates and s == page.iri]
