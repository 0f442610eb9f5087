"""Paths relative to the repository root, which SARIF and GitHub annotations require."""

import os
from pathlib import Path

from kg.utils.git import find_repository


def find_wiki_directory(root: Path) -> str:
    """Return `root` relative to its repository or, without one, to the working directory."""
    repository = find_repository(root)
    return os.path.relpath(root, repository.top_directory if repository else Path.cwd())


def to_repository_path(wiki_directory: str, path: str) -> str:
    """Join `wiki_directory` and `path` into a normalized POSIX path."""
    return Path(os.path.normpath(Path(wiki_directory, path))).as_posix()
