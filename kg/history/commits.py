"""Finding the commit that a REF or DATE argument names."""

import datetime
import re
from pathlib import Path
from typing import NamedTuple

from kg.errors import UsageError
from kg.history.partial_clones import has_local_object
from kg.utils.git import Repository, find_repository

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_FULL_OBJECT_ID = re.compile(r"(?:[0-9a-f]{40}|[0-9a-f]{64})(?=$|[~^:])", re.IGNORECASE)


class ResolvedCommit(NamedTuple):
    """The commit that a REF or DATE names."""

    repository: Repository
    id: str  # Empty for the HEAD of a repository without commits.
    day: datetime.date | None = None  # The DATE, if it was named by one.

    @property
    def short_id(self) -> str:
        return self.id[:12]


def require_repository(root: Path) -> Repository:
    """Return the repository of the wiki at `root`, or raise UsageError."""
    repository = find_repository(root)
    if repository is None:
        raise UsageError(f"{root} is not in a git repository, so it has no commit to read.")
    return repository


def resolve_revision(root: Path, revision: str | datetime.date) -> ResolvedCommit:
    """Return the commit that `revision`, a REF or DATE, names for the wiki at `root`."""
    repository = require_repository(root)
    name = f"{revision:%Y-%m-%d}" if isinstance(revision, datetime.date) else revision
    if _ISO_DATE.fullmatch(name):
        try:
            day = datetime.date.fromisoformat(name)
        except ValueError as error:
            raise UsageError(f"`{name}` is not a valid date: {error}.") from error
        return ResolvedCommit(repository, _find_last_commit(repository, day), day)
    object_id = _FULL_OBJECT_ID.match(name)
    is_absent = object_id and not has_local_object(repository, object_id[0])
    commit = repository.resolve_commit(name) if name.isprintable() and not is_absent else None
    if not commit:
        remedy = (
            " This clone is shallow. For older commits, run: git fetch --unshallow"
            if _is_shallow(repository)
            else ""
        )
        raise UsageError(
            f"`{name}` is neither a commit in {repository.top_directory} nor a date "
            f"(YYYY-MM-DD).{remedy}"
        )
    return ResolvedCommit(repository, commit)


def _find_last_commit(repository: Repository, day: datetime.date) -> str:
    """Return the last first-parent commit of HEAD whose committer date is at most `day`.

    Each date is read in its commit's time zone, so the result is the same on every machine.
    """
    if not repository.resolve_commit("HEAD"):
        raise UsageError(f"There is no commit up to {day}: the repository has no commits.")
    first_day = None
    for line in repository.run(
        "log", "--first-parent", "--format=%H %cs", "HEAD", "--"
    ).splitlines():
        commit, _, first_day = line.partition(" ")
        if first_day <= day.isoformat():
            return commit
    if _is_shallow(repository):
        raise UsageError(
            f"There is no commit up to {day} in this shallow clone, whose history starts on "
            f"{first_day}. Run: git fetch --unshallow"
        )
    raise UsageError(f"There is no commit up to {day}: the first commit is of {first_day}.")


def _is_shallow(repository: Repository) -> bool:
    return repository.run("rev-parse", "--is-shallow-repository").strip() == "true"
