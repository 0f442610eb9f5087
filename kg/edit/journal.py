"""The write-ahead journal of a transaction.

A journal is a hidden directory in the directory that the transaction edits. It contains:

- `.gitignore`, which keeps the journal out of commits.
- `steps.json`, the steps. It is written last and removed first, so it marks an open transaction.
- `N.pending` while step N is not applied. New content is written to this file and renamed over
  its target, so one atomic operation applies the step and records that it was applied.
- `rollback` while the transaction must not be completed.
"""

import errno
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from kg.errors import EditError, FileError
from kg.utils.files import resolve_write_path, write_atomically

_PREFIX = ".kg-journal-"
_STEPS_FILE = "steps.json"
_ROLLBACK_FILE = "rollback"
_FORMAT = 1


class Step(NamedTuple):
    """One file operation: a rename to `destination`, or else a change of content."""

    path: str
    before: str | None = None  # None: the file does not exist.
    after: str | None = None
    destination: str | None = None


class Journal:
    def __init__(self, directory: Path, steps: list[Step], new_directories: list[str]) -> None:
        self.root = directory.parent
        self.directory = directory
        self.steps = steps
        self.new_directories = new_directories

    @classmethod
    def create(cls, root: Path, steps: list[Step]) -> "Journal":
        """Record `steps`, none of them applied. The journal starts with `must_roll_back` unset."""
        parents = {
            parent for step in steps for parent in Path(step.destination or step.path).parents
        }
        new_directories = sorted(
            parent.as_posix() for parent in parents if not os.path.exists(root / parent)
        )
        directory = root / f"{_get_local_prefix(root)}{os.urandom(6).hex()}"
        journal = cls(directory, steps, new_directories)
        with report_write_errors(root), ExitStack() as cleanup:
            directory.mkdir()
            cleanup.callback(journal.delete)
            (directory / ".gitignore").write_bytes(b"*\n")
            for index in range(len(steps)):
                journal._get_marker(index).touch()
            content = {
                "format": _FORMAT,
                "origin": _get_origin(directory),
                "steps": steps,
                "new_directories": new_directories,
            }
            write_atomically(directory / _STEPS_FILE, [json.dumps(content)])
            cleanup.pop_all()
        return journal

    @classmethod
    def load(cls, directory: Path) -> "Journal | None":
        """Return the journal in `directory`, or None unless kg created it at this location."""
        if directory.is_symlink() or not directory.name.startswith(
            _get_local_prefix(directory.parent)
        ):
            return None
        if not os.path.lexists(directory / _STEPS_FILE):
            return cls(directory, [], [])
        with suppress(OSError, ValueError, KeyError, TypeError):
            content = json.loads((directory / _STEPS_FILE).read_bytes())
            if content["format"] == _FORMAT and content["origin"] == _get_origin(directory):
                steps = [Step(*fields) for fields in content["steps"]]
                return cls(directory, steps, content["new_directories"])
        return None

    def delete(self) -> None:
        """Delete the journal, which closes the transaction."""
        with report_write_errors(self.directory):
            (self.directory / _STEPS_FILE).unlink(missing_ok=True)
            for file in self.directory.iterdir():
                if file.name != ".gitignore":
                    file.unlink()
            shutil.rmtree(self.directory)

    @property
    def must_roll_back(self) -> bool:
        return (self.directory / _ROLLBACK_FILE).exists()

    def require_rollback(self) -> None:
        """Make recovery roll the transaction back."""
        with report_write_errors(self.directory):
            (self.directory / _ROLLBACK_FILE).touch()

    def allow_completion(self) -> None:
        """Let recovery complete the transaction."""
        with report_write_errors(self.directory):
            (self.directory / _ROLLBACK_FILE).unlink()

    def is_applied(self, index: int) -> bool:
        """Return whether step `index` has been applied."""
        step = self.steps[index]
        if not self._get_marker(index).exists():
            return True
        # A rename or deletion takes effect just before its marker is removed.
        if step.destination:
            return self.has_file(step.destination) and not self.has_file(step.path)
        return step.after is None and not self.has_file(step.path)

    def has_file(self, path: str) -> bool:
        """Return whether `path` exists with this letter case, on any file system."""
        file = self.root / path
        return os.path.lexists(file) and file.name in os.listdir(file.parent)

    def read_file(self, path: str) -> str | None:
        """Return the text at `path`, or None. Raise EditError if it is no plain path or file."""
        try:
            return resolve_write_path(self.root, path).read_bytes().decode(errors="surrogateescape")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise EditError(f"Cannot read {path}: {error.strerror}.") from error

    def apply_step(self, index: int, content: str | None) -> None:
        """Apply a step. Unless it is a rename, its file gets `content`, or is deleted for None."""
        step = self.steps[index]
        marker = self._get_marker(index)
        with report_write_errors(self.root / (step.destination or step.path)):
            if step.destination:
                self._rename(step.path, step.destination)
            else:
                self._replace(step.path, content, marker)
            marker.unlink(missing_ok=True)

    def revert_step(self, index: int, content: str | None) -> None:
        """Revert a step. `content` is as for `apply_step`."""
        step = self.steps[index]
        with report_write_errors(self.root / step.path):
            if not step.destination:
                self._replace(step.path, content, self.directory / "reverted")
            elif self.has_file(step.destination):
                self._rename(step.destination, step.path)
            self._get_marker(index).touch()

    def remove_file(self, path: str) -> None:
        """Delete `path`, outside any step."""
        with report_write_errors(self.root / path):
            resolve_write_path(self.root, path).unlink()

    def remove_new_directories(self) -> None:
        """Remove the directories that the transaction created, if they are empty."""
        for path in reversed(self.new_directories):
            with suppress(OSError, EditError):
                resolve_write_path(self.root, path).rmdir()

    def _get_marker(self, index: int) -> Path:
        return self.directory / f"{index}.pending"

    def _rename(self, path: str, destination: str) -> None:
        old = resolve_write_path(self.root, path)
        new = self.root / destination
        resolve_write_path(self.root, Path(destination).parent.as_posix()).mkdir(
            parents=True, exist_ok=True
        )
        if is_path_taken(new, old):
            raise EditError(f"Cannot move {path}: the destination {destination} already exists.")
        old.rename(new)

    def _replace(self, path: str, content: str | None, temporary_file: Path) -> None:
        file = resolve_write_path(self.root, path)
        if content is None:
            file.unlink(missing_ok=True)
            return
        data = content.encode(errors="surrogateescape")
        if temporary_file.exists():
            temporary_file.chmod(temporary_file.stat().st_mode | 0o200)
        with temporary_file.open("wb") as stream:
            if file.exists():
                shutil.copymode(file, temporary_file)
            stream.write(data)
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary_file.replace(file)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            write_atomically(file, data)  # The file is on another mount than the journal.


def find_journal_directories(root: Path) -> list[Path]:
    """Return the journal directories in `root`, sorted."""
    return sorted(path for path in root.glob(f"{_PREFIX}*") if path.is_dir())


def has_interrupted_edit(root: Path) -> bool:
    """Return whether the next editing command would recover a transaction in `root`.

    It writes nothing. If there is a journal, it waits for a running transaction to finish, so it
    must not be called inside one.
    """
    if not find_journal_directories(root):
        return False
    with lock_journals(root):
        journals = map(Journal.load, find_journal_directories(root))
        return any(journal and journal.steps for journal in journals)


def is_path_taken(new: Path, old: Path) -> bool:
    """Return whether `new` exists, other than as `old` itself in another letter case."""
    return os.path.lexists(new) and (new.name in os.listdir(new.parent) or not new.samefile(old))


@contextmanager
def lock_journals(root: Path) -> Iterator[None]:
    """Exclude other transactions in `root`, so that a running one is never taken as interrupted.

    The edit lock cannot: it is in the cache, and two processes may use different caches.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # Some network file systems cannot lock a directory.
                descriptor = os.open(root, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield


@contextmanager
def report_write_errors(path: Path) -> Iterator[None]:
    """Convert an OSError in the block to a FileError that names `path`."""
    try:
        yield
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error


def _get_local_prefix(root: Path) -> str:
    return f"{_PREFIX}{root.stat().st_ino:x}-"


def _get_origin(directory: Path) -> list[int]:
    """Return file metadata that the author of a repository or an archive cannot choose."""
    status = (directory / ".gitignore").lstat()
    return [status.st_ino, status.st_mtime_ns]
