"""Detection of a subdirectory that is more likely to be the wiki than the default choice."""

import os
import re
from collections import deque
from itertools import islice
from pathlib import Path

from kg.pages.names import get_stem, is_markdown

_EDITOR_DIRECTORIES = {".obsidian", "logseq", ".foam"}
_ENTRY_PAGE_STEMS = {"index", "home", "_index", "schema"}
_WIKI_NAME = re.compile(r"(?:.*[\W_])?(?:wiki|vault)(?:[\W_].*)?", re.IGNORECASE)
_DOCUMENTATION_NAMES = {"docs", "doc", "documentation", "content", "notes", "kb", "knowledge"}
_SKIPPED_DIRECTORIES = {"node_modules", "raw", "templates", "_templates", "vendor", "venv"}
_PROJECT_FILE_STEMS = {
    *("readme", "changelog", "contributing", "license", "security", "code_of_conduct"),
    *("agents", "claude", "gemini"),
}
# These limits bound the cost in a large repository.
_MAX_SUBDIRECTORIES = 100
_MAX_CANDIDATES = 4
_MAX_SCANNED_ENTRIES = 2000


def find_likelier_wiki(root: Path, working_directory: Path) -> Path | None:
    """Return a subdirectory of `working_directory` that is a likelier wiki than `root`, or None.

    `root` is the default wiki for `working_directory`.
    """
    if _has_wiki_marker(root) or (root != working_directory and _count_pages(root)):
        return None
    subdirectories = sorted(
        Path(entry) for entry in _list_entries(working_directory) if _can_contain_pages(entry)
    )
    candidates = (path for path in subdirectories[:_MAX_SUBDIRECTORIES] if _is_candidate(path))
    page_counts = {path: _count_pages(path) for path in islice(candidates, _MAX_CANDIDATES)}
    best = max(page_counts, key=page_counts.__getitem__, default=None)
    if best is None or page_counts[best] < 2:
        return None
    if _has_editor_settings(best) or _WIKI_NAME.fullmatch(best.name):
        return best
    return best if page_counts[best] > _count_pages(root, excluded_directory=best) else None


def _is_candidate(directory: Path) -> bool:
    return bool(
        directory.name.lower() in _DOCUMENTATION_NAMES
        or _WIKI_NAME.fullmatch(directory.name)
        or _has_editor_settings(directory)
        or all(os.path.isfile(directory / name) for name in ("index.md", "log.md"))
    )


def _has_editor_settings(directory: Path) -> bool:
    return any(os.path.isdir(directory / name) for name in _EDITOR_DIRECTORIES)


def _has_wiki_marker(directory: Path) -> bool:
    """Return whether `directory` has an editor's settings, or an index, home or schema page."""
    return _has_editor_settings(directory) or any(
        is_markdown(entry.name)
        and (get_stem(entry.name).lower() in _ENTRY_PAGE_STEMS or entry.name.startswith("SCHEMA_"))
        for entry in _list_entries(directory)
    )


def _count_pages(directory: Path, excluded_directory: Path | None = None) -> int:
    """Count the pages among the first entries below `directory`, except README and the like."""
    page_count = 0
    entry_count = 0
    pending = deque([directory])
    while pending and entry_count < _MAX_SCANNED_ENTRIES:
        for entry in _list_entries(pending.popleft()):
            entry_count += 1
            if is_markdown(entry.name):
                page_count += get_stem(entry.name).lower() not in _PROJECT_FILE_STEMS
            elif _can_contain_pages(entry) and Path(entry) != excluded_directory:
                pending.append(Path(entry))
    return page_count


def _can_contain_pages(entry: os.DirEntry[str]) -> bool:
    is_skipped = entry.name.startswith(".") or entry.name.lower() in _SKIPPED_DIRECTORIES
    return not is_skipped and entry.is_dir(follow_symlinks=False)


def _list_entries(directory: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            return list(islice(entries, _MAX_SCANNED_ENTRIES))
    except OSError:
        return []
