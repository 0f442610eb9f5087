"""Recording that a page was reviewed."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path

from kg.cache.snapshot import Snapshot
from kg.edit.change import Change, EditablePage, Splice
from kg.errors import EditError
from kg.graph.compiled_page import CHECKSUM_FIELD
from kg.lint.checksums import (
    CHECKSUM_PATTERN,
    ModifiedSource,
    find_modified_sources,
)
from kg.pages.dates import format_date_like, parse_date
from kg.pages.records import FrontmatterEntry, Scalar
from kg.rdf import terms
from kg.utils.normalization import normalize_key

_VERIFIED = terms.expand_curie("kg:verified")
_VERIFIED_KEYS = ("last_verified", "last_reviewed", "verified", "reviewed")
_EMPTY_VALUE = re.compile(r"""[^:=\n]*[:=]([ \t]*(?:null|~|""|'')?)(?=[ \t]+#|[ \t]*\n)""")


def plan_review(snapshot: Snapshot, names: list[str], today: datetime.date) -> list[Change]:
    """Plan the new review dates, and new checksums for the pages' modified sources."""
    pages = {page.path: page for page in map(snapshot.lookup.find_page, names)}
    modified_sources = list(find_modified_sources(snapshot, pages.values()))
    changes = []
    for path in pages:
        source = EditablePage.read(snapshot.config.root, path)
        if any(problem.rule == "unreadable" for problem in source.page.problems):
            raise EditError(
                f"The frontmatter of {path} is unreadable. Correct it first: see `kg lint`."
            )
        splices = [
            _replace_checksum(source, modified)
            for page, modified in modified_sources
            if page.path == path
        ]
        change = source.plan_splices([_plan_verified_date(snapshot, source, today), *splices])
        old_page = snapshot.compiler.compile(source.page)
        new_page = snapshot.compiler.compile(EditablePage(path, change.after).page)
        changed_predicates = {p for _, p, _ in old_page.triples.keys() ^ new_page.triples.keys()}
        changed_predicates -= {_VERIFIED, CHECKSUM_FIELD}
        is_dated = (new_page.iri, _VERIFIED, terms.make_date_literal(today)) in new_page.triples
        if changed_predicates or not is_dated or len(new_page.findings) > len(old_page.findings):
            raise EditError(
                f"Cannot set the review date of {path} safely. Add `last_verified: {today}`."
            )
        changes.append(change)
    checksums = {modified.path: modified.actual_checksum for _, modified in modified_sources}
    changes += _plan_checksum_files(snapshot.config.root, checksums)
    return [change for change in changes if change.after != change.before]


def _replace_checksum(summary: EditablePage, modified: ModifiedSource) -> Splice:
    start = summary.text.find(modified.recorded_checksum, modified.offset)
    if start < 0:
        raise EditError(
            f"Cannot update the checksum in {summary.path}. "
            f"Set `sha256: {modified.actual_checksum}` by hand."
        )
    return Splice(start, start + len(modified.recorded_checksum), modified.actual_checksum)


def _plan_checksum_files(root: Path, checksums: dict[str, str]) -> Iterator[Change]:
    """Update the existing `.sha256` files of sources inside the wiki. `checksums` is by path."""
    for path, checksum in checksums.items():
        if not path.startswith("../") and (root / f"{path}.sha256").is_file():
            sidecar = EditablePage.read(root, f"{path}.sha256")
            if match := CHECKSUM_PATTERN.search(sidecar.text):
                yield sidecar.plan_splices([Splice(*match.span(), checksum)])


def plan_modified_date(snapshot: Snapshot, source: EditablePage, today: datetime.date) -> Change:
    """Return the change that sets the `updated` date of `source` to `today`, if it has one."""
    entries = _find_entries(snapshot, source, terms.expand_curie("dcterms:modified"))
    for entry in entries:
        if splice := _replace_date(source.text, entry, today):
            return source.plan_splices([splice])
    return source.plan_splices(())


def _find_entries(
    snapshot: Snapshot, source: EditablePage, predicate: str
) -> list[FrontmatterEntry]:
    keys = [
        (entry, snapshot.vocabulary.keys.get(normalize_key(entry.key)))
        for entry in source.page.entries
    ]
    return [entry for entry, key in keys if key and key.predicate == predicate]


def _plan_verified_date(snapshot: Snapshot, source: EditablePage, today: datetime.date) -> Splice:
    """Set the verified date to `today` in an existing key, else a new key, else new frontmatter."""
    text = source.text
    verified_entries = _find_entries(snapshot, source, _VERIFIED)
    for entry in verified_entries:
        if splice := _add_review_time(text, entry, today) or _replace_date(text, entry, today):
            return splice
    name = next(
        (
            key
            for key in _VERIFIED_KEYS
            if all(normalize_key(key) != normalize_key(entry.key) for entry in verified_entries)
        ),
        _VERIFIED_KEYS[0],
    )
    start, end = source.page.frontmatter_span
    if not end:
        return Splice(0, 0, f"---\n{name}: {today}\n---\n")
    if text[end] == "+":  # In TOML, a key after a table would belong to it.
        table = re.compile(r"^\[", re.MULTILINE).search(text, start, end)
        offset = table.start() if table else end
        return Splice(offset, offset, f"{name} = {today}\n")
    indent = re.compile(r"^( *)[^\s#]", re.MULTILINE).search(text, start, end)
    return Splice(end, end, f"{indent[1] if indent else ''}{name}: {today}\n")


def _add_review_time(text: str, entry: FrontmatterEntry, today: datetime.date) -> Splice | None:
    """Set `entry` to `today` with the time, if it is `today` already, so that git sees a review."""
    match entry.values:
        case [Scalar(text=day, offset=offset, links=())] if parse_date(day) == today:
            start = text.find(day, offset, offset + len(day) + 1)
            now = datetime.datetime.now().astimezone().time()
            written = f"{today}T{now:%H:%M:%S}"
            if written == day:  # A third review, within the same second.
                written = f"{today}T{now:%H:%M:%S.%f}"
            return Splice(start, start + len(day), written) if start >= 0 else None
    return None


def _replace_date(text: str, entry: FrontmatterEntry, today: datetime.date) -> Splice | None:
    """Set `entry` to `today`. Return None unless its value is a date or is empty."""
    match entry.values:
        case [Scalar(text=day, offset=offset, links=())] if parse_date(day):
            if (start := text.find(day, offset, offset + len(day) + 1)) >= 0:
                return Splice(start, start + len(day), format_date_like(today, day))
        case [] if empty := _EMPTY_VALUE.match(text, entry.offset):
            return Splice(*empty.span(1), f" {today}")
    return None
