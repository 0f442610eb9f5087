"""Planning the backlinks, index entry and log entry of a new or updated page."""

import posixpath
import re
from collections.abc import Iterator

from kg.cache.snapshot import Snapshot
from kg.edit.change import Change, EditablePage, Splice
from kg.edit.index import plan_index_entries
from kg.edit.log import NewLogEntry, plan_log_entry
from kg.edit.page_format import find_special_page, format_link
from kg.graph.compiled_page import CompiledPage
from kg.graph.compiler import Compiler
from kg.pages.names import get_directory
from kg.pages.records import Page

_SEE_ALSO_LINE = re.compile(r"^(?:\*\*)?See also\b(?:\*\*)?:.*?(?=\.?[ \t]*$)", re.MULTILINE | re.I)
_LINK = re.compile(r"\[(?:\\.|[^\]\\])*\]\([^)]*\)")
_SEE_ALSO_LIST = re.compile(
    r"^#+ +See also *\n+(?:(?:[-*+]| {2,})[ \t].*\n?)+", re.MULTILINE | re.I
)


def plan_bookkeeping(snapshot: Snapshot, change: Change, entry: NewLogEntry) -> list[Change]:
    """Return `change`, then its backlinks, its index entry and the log `entry`.

    A missing index or log is not created.
    """
    page = EditablePage(change.path, change.after).page
    compiler = _build_compiler_with_page(snapshot, page)
    compiled = compiler.compile(page)
    changes = {change.path: change}
    changes |= {
        backlink.path: backlink for backlink in _plan_backlinks(snapshot, compiler, compiled)
    }
    index = snapshot.by_path.get(find_special_page(snapshot, "index"))
    if index and change.path not in (index.path, *snapshot.by_path):
        changes[index.path] = plan_index_entries(snapshot, compiler.resolver, [compiled], changes)
    if (log := find_special_page(snapshot, "log")) and log != change.path:
        link_text = format_link(compiler.resolver, log, change.path, compiled.title)
        note = f"{'Added' if change.is_new else 'Changed'} {link_text}."
        changes[log] = plan_log_entry(snapshot, entry._replace(notes=[note, *entry.notes]))
    return list(changes.values())


def _build_compiler_with_page(snapshot: Snapshot, page: Page) -> Compiler:
    listing = snapshot.files.listing
    directories = set()
    directory = page.path
    while directory := get_directory(posixpath.normpath(directory)):
        directories.add(directory)
    listing = listing._replace(
        pages=sorted({*listing.pages, page.path}), directories=listing.directories | directories
    )
    names = snapshot.names | {page.path: page.names}
    return Compiler(snapshot.config, snapshot.vocabulary, listing, names)


def _plan_backlinks(snapshot: Snapshot, compiler: Compiler, page: CompiledPage) -> Iterator[Change]:
    """Yield a backlink from each target of a new typed edge of `page`, except under raw/."""
    old_triples = snapshot.by_path[page.path].triples if page.path in snapshot.by_path else {}
    edges = (
        triple
        for triple in page.triples
        if triple[1] in snapshot.vocabulary.edges and triple not in old_triples
    )
    for iri in dict.fromkeys(target for _, _, target in edges):
        target_page = snapshot.by_iri.get(iri)
        if target_page is None or target_page.is_navigation or target_page.path.startswith("raw/"):
            continue
        if iri != page.iri and all(target != page.iri for _, _, target in target_page.triples):
            source = EditablePage.read(snapshot.config.root, target_page.path)
            yield _plan_see_also_link(
                source, format_link(compiler.resolver, target_page.path, page.path, page.title)
            )


def merge_backlinks(base: str, ours: str, theirs: str) -> str | None:
    """Return `theirs` with the backlinks that `ours` adds to `base`.

    Return None if `ours` adds no backlink, or has any other change.
    """

    def add_backlinks(text: str, links: list[str]) -> str:
        for link_text in links:
            text = _plan_see_also_link(EditablePage("", text), link_text).after
        return text

    added_links = [
        link for link in _LINK.findall(ours[len(base.rstrip(". \r\n")) :]) if link not in base
    ]
    adds_only_backlinks = added_links and add_backlinks(base, added_links) == ours
    return (
        add_backlinks(theirs, [link for link in added_links if link not in theirs])
        if adds_only_backlinks
        else None
    )


def _plan_see_also_link(source: EditablePage, link_text: str) -> Change:
    """Add `link_text` to the final "See also" list or line of `source`, or append such a line."""
    end = len(source.text.rstrip())
    for pattern, separator in ((_SEE_ALSO_LIST, "\n- "), (_SEE_ALSO_LINE, ", ")):
        for match in pattern.finditer(source.text, source.page.body_offset):
            if (offset := match.start() + len(match[0].rstrip())) >= end - 1:
                return source.plan_splices([Splice(offset, offset, separator + link_text)])
    return source.plan_append(f"See also: {link_text}")
