"""Finding what a partial clone lacks, before git would fetch it."""

from kg.errors import FileError
from kg.utils.git import Repository

_PARTIAL_CLONE_SETTINGS = r"^(remote\..*\.promisor|extensions\.partialclone)$"


def list_missing_objects(repository: Repository, commit: str) -> set[str]:
    """Return the ids of the blobs of `commit` that are absent. Raise FileError if a tree is."""
    if not repository.run("config", "--get-regexp", _PARTIAL_CLONE_SETTINGS, valid_statuses=(0, 1)):
        return set()
    arguments = ("rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", commit)
    if repository.run(*arguments, "--filter=blob:none", "--"):
        raise create_missing_object_error(repository, commit, "a directory")
    return {line.removeprefix("?") for line in repository.run(*arguments, "--").split()}


def has_local_object(repository: Repository, object_id: str) -> bool:
    """Return whether `repository` has `object_id`. Resolving an absent id would fetch it."""
    return bool(repository.run("rev-parse", f"--disambiguate={object_id}"))


def create_missing_object_error(repository: Repository, commit: str, name: str) -> FileError:
    """Return the error for `name`, a part of `commit` that the partial clone lacks."""
    return FileError(
        f"The partial clone {repository.top_directory} lacks {name} of commit {commit[:12]}, and "
        f"kg fetches nothing. To fetch it, run: git diff --shortstat {commit[:12]}"
    )
