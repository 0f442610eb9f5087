"""Detection of renames. git's own fetches blobs in a partial clone, and skips untracked files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

from kg.freshness.history import FileChange, LogEntry
from kg.pages.names import is_markdown

_MIN_SIMILARITY = 0.5
_MIN_SIMILARITY_WITH_SAME_NAME = 0.25
_MAX_COMPARED_PAIRS = 40_000  # In a commit with more, only files of the same name are compared.
_WORD = re.compile(rb"[\w\x80-\xff]{1,12}")

BlobReader = Callable[[Iterable[str]], Mapping[str, bytes]]


def detect_renames(
    entries: Sequence[LogEntry], read_blobs: BlobReader
) -> dict[str, dict[str, str]]:
    """Return the old path of each file that `entries` rename, by commit name and new path.

    A page can be edited as it is renamed. Any other file must keep its bytes.
    """
    renames = {}
    unmatched = {}
    for entry in entries:
        if deleted := [change for change in entry.changes if change.new_blob is None]:
            added = [change for change in entry.changes if change.old_blob is None]
            matches = renames[entry.name] = _match_identical_files(deleted, added)
            matched_paths = {*matches, *matches.values()}
            pages = [
                [
                    file
                    for file in files
                    if is_markdown(file.path) and file.path not in matched_paths
                ]
                for files in (deleted, added)
            ]
            if all(pages):
                unmatched[entry.name] = pages
    changes = (change for groups in unmatched.values() for group in groups for change in group)
    blobs = read_blobs(map(_get_blob, changes)) if unmatched else {}
    for name, (deleted, added) in unmatched.items():
        renames[name] |= _match_similar_pages(deleted, added, blobs)
    return renames


def _get_blob(change: FileChange) -> str:
    return change.old_blob or change.new_blob or ""


def _get_name(change: FileChange) -> str:
    return change.path.rpartition("/")[2]


def _match_identical_files(deleted: list[FileChange], added: list[FileChange]) -> dict[str, str]:
    """Pair `added` and `deleted` files that have one blob, first those that also have one name."""
    matches: dict[str, str] = {}
    for get_key in (lambda file: (_get_blob(file), _get_name(file)), _get_blob):
        matched_paths = set(matches.values())
        old_paths = defaultdict(list)
        for file in reversed(deleted):
            if file.path not in matched_paths:
                old_paths[get_key(file)].append(file.path)
        for file in added:
            if file.path not in matches and (paths := old_paths.get(get_key(file))):
                matches[file.path] = paths.pop()
    return matches


def _match_similar_pages(
    deleted: list[FileChange], added: list[FileChange], blobs: Mapping[str, bytes]
) -> dict[str, str]:
    """Pair `added` and `deleted` pages by the Dice coefficient of their word bigrams."""
    bigrams = {
        file: set(map(hash, pairwise(_WORD.findall(blobs.get(_get_blob(file), b"")))))
        for file in (*deleted, *added)
    }
    deleted_by_name = defaultdict(list)
    for file in deleted:
        deleted_by_name[_get_name(file)].append(file)
    compares_all = len(deleted) * len(added) <= _MAX_COMPARED_PAIRS
    candidates = []
    for new in added:
        for old in deleted if compares_all else deleted_by_name[_get_name(new)]:
            size = len(bigrams[old]) + len(bigrams[new])
            similarity = 2 * len(bigrams[old] & bigrams[new]) / size if size else 0
            is_same_name = _get_name(old) == _get_name(new)
            if similarity >= (_MIN_SIMILARITY_WITH_SAME_NAME if is_same_name else _MIN_SIMILARITY):
                candidates.append((-similarity, new.path, old.path))
    matches: dict[str, str] = {}
    matched_paths = set()
    for _, new_path, old_path in sorted(candidates):
        if new_path not in matches and old_path not in matched_paths:
            matches[new_path] = old_path
            matched_paths.add(old_path)
    return matches
