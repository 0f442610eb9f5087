"""Planning minimal changes to files, and applying them unless a file was modified since."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kg.edit.journal import Journal, Step, lock_journals
from kg.edit.recovery import roll_back
from kg.errors import EditError, FileError
from kg.pages.reader import parse_page
from kg.pages.records import Page
from kg.utils.files import resolve_write_path

_LINE_END = re.compile(r"\r\n?|\n")


class Splice(NamedTuple):
    """A replacement for a span of `EditablePage.text`."""

    start: int
    end: int
    text: str


class Change(NamedTuple):
    """A file's content before and after an edit, including byte order mark and line endings."""

    path: str
    before: str
    after: str
    moved_to: str = ""
    is_new: bool = False

    def diff(self) -> str:
        """Return the change as a patch that `git apply` accepts."""
        from difflib import unified_diff

        from kg.edit.line_merge import split_lines

        new_path = self.moved_to or self.path
        header = f"diff --git a/{self.path} b/{new_path}\n"
        if self.moved_to:
            header += f"rename from {self.path}\nrename to {new_path}\n"
        if self.is_new:
            header += "new file mode 100644\n"
        lines = unified_diff(
            split_lines(self.before),
            split_lines(self.after),
            "/dev/null" if self.is_new else f"a/{self.path}",
            f"b/{new_path}",
        )
        no_newline = "\n\\ No newline at end of file\n"
        return header + "".join(
            line if line.endswith("\n") else line + no_newline for line in lines
        )


class EditablePage:
    """A file to edit. Its `text` has LF line endings and no byte order mark."""

    def __init__(self, path: str, raw: str, is_new: bool = False) -> None:
        self.path = path
        self._raw = raw
        self._is_new = is_new
        self.text = _LINE_END.sub("\n", self._raw.removeprefix("\ufeff"))

    @classmethod
    def read(cls, root: Path, path: str) -> "EditablePage":
        """Read the file at `path`, relative to `root`."""
        return cls(path, _read_file(root, path))

    @classmethod
    def read_or_new(cls, root: Path, path: str) -> "EditablePage":
        """Read the file at `path` under `root`, or return an empty new page if it is missing."""
        return cls.read(root, path) if os.path.lexists(root / path) else cls(path, "", True)

    @cached_property
    def page(self) -> Page:
        return parse_page(self.path, self.text)

    def plan_append(self, block: str) -> Change:
        """Return the change that appends `block` after a blank line."""
        end = len(self.text)
        newline_count = end - len(self.text.rstrip("\n"))
        separator = "\n" * max(2 - newline_count, 0) if end else ""
        return self.plan_splices([Splice(end, end, f"{separator}{block}\n")])

    def plan_splices(self, splices: Iterable[Splice]) -> Change:
        """Return the change that applies `splices`, keeping the BOM and line endings."""
        raw = self._raw
        bom_length = 1 if raw.startswith("\ufeff") else 0
        # Each CRLF is one character in `self.text` and two in `raw`.
        crlf_offsets = [
            match.start() - bom_length - index
            for index, match in enumerate(re.finditer("\r\n", raw))
        ]
        line_end = first[0] if (first := _LINE_END.search(raw)) else "\n"
        pieces = []
        position = 0
        for splice in sorted(set(splices)):
            if self.text[splice.start : splice.end] != splice.text:
                start = bom_length + splice.start + bisect_left(crlf_offsets, splice.start)
                pieces += [raw[position:start], splice.text.replace("\n", line_end)]
                position = bom_length + splice.end + bisect_left(crlf_offsets, splice.end)
        return self.plan_replacement("".join([*pieces, raw[position:]]))

    def plan_replacement(self, content: str) -> Change:
        """Return the change that replaces the whole file with `content`."""
        return Change(self.path, self._raw, content, is_new=self._is_new)


def apply_changes(root: Path, changes: list[Change], deletions: Sequence[Step] = ()) -> None:
    """Make `changes` and then `deletions` as one transaction: all of them, or none."""
    if steps := [*_plan_steps(root, changes), *deletions]:
        with _open_transaction(root, steps) as journal:
            _run_steps(journal, range(len(steps)))


@contextmanager
def apply_tentatively(
    root: Path, changes: list[Change], deletions: Sequence[Step] = ()
) -> Iterator[None]:
    """Make `changes`, run the block, and then make `deletions`, as one transaction.

    It is rolled back if the block raises, or if the process is killed before the block ends.
    """
    steps = _plan_steps(root, changes)
    with _open_transaction(root, [*steps, *deletions]) as journal:
        journal.require_rollback()
        _run_steps(journal, range(len(steps)))
        yield
        journal.allow_completion()
        _run_steps(journal, range(len(steps), len(journal.steps)))


def plan_deletion(root: Path, path: str) -> Step:
    """Return the step that deletes `path`, relative to `root`."""
    return Step(path, before=_read_file(root, path))


@contextmanager
def _open_transaction(root: Path, steps: list[Step]) -> Iterator[Journal]:
    with lock_journals(root):
        journal = Journal.create(root, steps)
        with ExitStack() as on_error:
            on_error.callback(roll_back, journal)
            yield journal
            on_error.pop_all()
        journal.delete()


def _plan_steps(root: Path, changes: list[Change]) -> list[Step]:
    steps = []
    for change in changes:
        before = None if change.is_new else change.before
        _check_unmodified(root, change.path, before)
        if change.moved_to:
            steps.append(Step(change.path, destination=change.moved_to))
        if change.after != before:
            steps.append(Step(change.moved_to or change.path, before, change.after))
    return steps


def _run_steps(journal: Journal, indexes: range) -> None:
    for index in indexes:
        step = journal.steps[index]
        if not step.destination:
            _check_unmodified(journal.root, step.path, step.before)
        journal.apply_step(index, step.after)


def _check_unmodified(root: Path, path: str, expected: str | None) -> None:
    if expected is None:
        if os.path.lexists(resolve_write_path(root, path)):
            raise EditError(f"Cannot create {path}: the file already exists.")
    elif _read_file(root, path) != expected:
        raise EditError(f"{path} has changed since kg read it. Run the command again.")


def _read_file(root: Path, path: str) -> str:
    try:
        return resolve_write_path(root, path).read_bytes().decode()
    except UnicodeDecodeError as error:
        raise EditError(f"Cannot edit {path}: it is not UTF-8.") from error
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
