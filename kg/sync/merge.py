"""Merging the remote's commits into the working tree."""

import re
from pathlib import Path
from typing import NamedTuple

from kg.edit.bookkeeping import merge_backlinks
from kg.edit.change import EditablePage, Splice
from kg.errors import EditError, FileError
from kg.pages.names import find_template_names, get_navigation_kind, is_markdown, is_navigation
from kg.pages.reader import read_text_or_empty
from kg.sync.conflict_markers import HUNK, read_text_at, split_sides
from kg.sync.entry_merge import merge_index, merge_log
from kg.sync.merge_journal import is_merge_output
from kg.utils.files import resolve_write_path, write_atomically
from kg.utils.git import Repository

_ENTRY_MERGERS = {"index": merge_index, "log": merge_log}
_MARKER_LINE = re.compile(r"^(?:<{7,}|>{7,}) ", re.MULTILINE)
# Replaces git's union driver, which hides a conflict by keeping the lines of both sides.
_TEXT_DRIVER = "git merge-file -L HEAD -L base -L theirs --marker-size=%L %A %O %B || exit 1"


class Conflict(NamedTuple):
    path: str  # From the top of the repository.
    base: str | None  # None where that side has no such file.
    ours: str | None
    theirs: str | None

    def format_sides(self) -> str:
        """Return the diff of each side against the base."""
        from difflib import unified_diff

        parts = []
        for label, text in (("Yours", self.ours), ("Theirs", self.theirs)):
            if text is None or "\0" in text:
                parts.append(f"{label}: {'no such file' if text is None else 'a binary file'}")
            else:
                lines = unified_diff(
                    (self.base or "").splitlines(), text.splitlines(), n=1, lineterm=""
                )
                parts += [f"{label}:", *(f"  {line}" for line in list(lines)[2:])]
        return "\n".join(parts)


def start_merge(repository: Repository, theirs: str) -> str | None:
    """Merge the commit `theirs` without committing. Return git's message if it could not start."""
    options = ("--no-commit", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--ff")
    is_merged, output = repository.try_run(
        "-c", f"merge.union.driver={_TEXT_DRIVER}", "merge", *options, "--quiet", theirs
    )
    return None if is_merged or repository.resolve_commit("MERGE_HEAD") else output


def resolve_conflicts(repository: Repository, root: Path) -> list[Conflict]:
    """Stage the files that kg can merge or the user has resolved. Return the other conflicts.

    Each step works from the file as it is now, so this is safe to repeat after a kill or an edit.
    A file that never had markers needs `git add` or `git rm`.
    """
    remaining = []
    for conflict in list_conflicts(repository):
        if _resolve_conflict(repository, root, conflict):
            repository.run_with_paths([conflict.path], "add", "--force")
        else:
            remaining.append(conflict)
    return remaining


def _resolve_conflict(repository: Repository, root: Path, conflict: Conflict) -> bool:
    path = conflict.path
    if conflict.ours is None or conflict.theirs is None or "\0" in conflict.ours + conflict.theirs:
        return False
    driver = repository.run("check-attr", "-z", "merge", "--", path).split("\0")[2]
    # With `-merge`, or a driver of the user's, git leaves our version without markers.
    if driver not in ("unspecified", "set", "text", "union"):
        return False
    if (repository.top_directory / path).is_symlink():
        return False
    text = read_text_or_empty(repository.top_directory, path)
    if not _MARKER_LINE.search(text):
        return bool(text)
    if _MARKER_LINE.search(f"{conflict.ours}\n{conflict.theirs}"):
        return False  # The file quotes markers, which are indistinguishable from git's.
    try:
        source = EditablePage.read(repository.top_directory, path)
    except (EditError, FileError):
        return False
    merged = _merge_text(repository, root, conflict, source.text, driver)
    if merged is None or _MARKER_LINE.search(merged):
        return False
    change = source.plan_splices([Splice(0, len(source.text), merged)])
    write_atomically(resolve_write_path(repository.top_directory, path), [change.after])
    return True


def _merge_text(
    repository: Repository, root: Path, conflict: Conflict, text: str, driver: str
) -> str | None:
    """Return `text` with its hunks resolved, or None if the user must decide."""
    path = conflict.path
    sides = split_sides(text)
    if sides is None:
        return None
    merge_entries = _ENTRY_MERGERS.get(get_navigation_kind(path)) if is_markdown(path) else None
    if driver == "union" and merge_entries is None:
        return HUNK.sub(r"\1\2", text)  # The user's own attribute, not one that `kg init` wrote.
    if not is_markdown(path):
        return None
    base = "" if conflict.base is None else _read_stage(repository, 1, path)
    if merge_entries and (
        driver == "union" or _is_navigation_page(repository.top_directory / path, root)
    ):
        return merge_entries(base, sides.ours, sides.theirs)
    ours, theirs = (_read_stage(repository, stage, path) for stage in (2, 3))
    merged = merge_backlinks(base, ours, theirs) or merge_backlinks(base, theirs, ours)
    if base and merged and is_merge_output(repository, text, base, ours, theirs):
        return merged
    return None


def _read_stage(repository: Repository, stage: int, path: str) -> str:
    return EditablePage(path, read_text_at(repository, f":{stage}", path)).text


def _is_navigation_page(file: Path, root: Path) -> bool:
    templates = find_template_names(schema.name for schema in file.parent.glob("SCHEMA_*"))
    return file.is_relative_to(root) and is_navigation(file.name, templates)


def list_conflicts(repository: Repository) -> list[Conflict]:
    """Return the unmerged files of `repository`, each with its base, our and their version."""
    blob_ids_by_path: dict[str, dict[str, str]] = {}
    for entry in repository.run("ls-files", "--unmerged", "-z").split("\0")[:-1]:
        metadata, _, path = entry.partition("\t")
        _, blob_id, stage = metadata.split()
        blob_ids_by_path.setdefault(path, {})[stage] = blob_id
    blobs = repository.read_blobs(
        {blob_id for blob_ids in blob_ids_by_path.values() for blob_id in blob_ids.values()}
    )
    conflicts = []
    for path, blob_ids in blob_ids_by_path.items():
        texts = {
            stage: blobs[blob_id].decode(errors="replace") for stage, blob_id in blob_ids.items()
        }
        conflicts.append(Conflict(path, texts.get("1"), texts.get("2"), texts.get("3")))
    return conflicts
