"""Checks that a tracked file does not make kg read outside its repository."""

import os
import re
from pathlib import Path

from kg.errors import ConfigError
from kg.utils.git import Repository, find_repository


def is_valid_repository(repository: Repository) -> bool:
    """Return whether `repository` has a valid `.git`.

    Git skips an invalid `.git` directory and uses an enclosing repository instead.
    """
    git_directory = repository.top_directory / ".git"
    if os.path.isfile(git_directory):  # A worktree or submodule. Git fails if it is invalid.
        return True
    try:
        head = (git_directory / "HEAD").read_bytes()
    except OSError:
        return False
    has_directories = all(os.path.isdir(git_directory / name) for name in ("objects", "refs"))
    return has_directories and bool(re.match(rb"ref:\s*refs/|[0-9a-f]{40}", head))


def find_escaped_repository(file: Path, target: Path) -> Path | None:
    """Return the top of the repository that tracks `file`, if `target` resolves to outside it."""
    directory = Path(os.path.realpath(file.parent))
    repository = find_repository(directory)
    if repository is None or Path(os.path.realpath(target)).is_relative_to(
        repository.top_directory
    ):
        return None
    if not is_valid_repository(repository):
        return None
    # A case-insensitive file system opens a tracked `KG.toml` as `kg.toml`.
    path = (directory / file.name).relative_to(repository.top_directory).as_posix()
    is_tracked = repository.run("ls-files", "-z", "--", f":(literal,icase){path}")
    return repository.top_directory if is_tracked else None


def reject_escaping_symlink(path: Path, start: Path, remedy: str) -> None:
    """Raise ConfigError if a tracked symlink below `start` takes `path` out of its repository."""
    for link in (path, *path.parents):
        if link == start:
            return
        if link.is_symlink() and (top := find_escaped_repository(link, path)):
            raise ConfigError(
                f"{link} is a tracked symlink that leads to {os.path.realpath(path)}, outside "
                f"its repository {top}. {remedy}"
            )
