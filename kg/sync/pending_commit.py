"""A commit that can be verified before the branch or git's index changes."""

import shutil
import tempfile
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from subprocess import CompletedProcess

from kg.sync.allowlist import Selection
from kg.sync.merge_journal import get_git_path
from kg.utils.git import Repository


class _TemporaryIndexRepository(Repository):
    """Runs git with `index_file` in place of the repository's index."""

    def __init__(self, top: Path, index_file: Path) -> None:
        super().__init__(top)
        self.index_file = index_file

    def _run_process(
        self,
        arguments: tuple[str, ...],
        stdin: bytes,
        valid_statuses: Container[int],
        variables: Mapping[str, str] = {},
    ) -> CompletedProcess[bytes]:
        variables = {"GIT_INDEX_FILE": str(self.index_file), **variables}
        return super()._run_process(arguments, stdin, valid_statuses, variables)


def stage_files(repository: Repository, paths: list[str]) -> None:
    """Make the index entries of `paths` match the working tree, deletions included."""
    stdin = b"".join(path.encode(errors="surrogateescape") + b"\0" for path in paths)
    if paths:
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        repository.run_with_input(stdin, "update-index", *options)


class PendingCommit:
    """HEAD plus the allowed files of `selection`. Other staged changes are not part of it."""

    def __init__(self, repository: Repository, selection: Selection, index_file: Path) -> None:
        self.repository = repository
        self.temporary = _TemporaryIndexRepository(repository.top_directory, index_file)
        self.parent = repository.resolve_commit("HEAD")
        # A file that `git rm --cached` left on disk must not be added again.
        self.paths = [path for path in selection.allowed if path not in selection.removed]
        if (user_index := get_git_path(repository, "index")).exists():
            shutil.copy2(user_index, index_file)  # Its stat data saves hashing every file.
        self.temporary.run("read-tree", *(["--reset", self.parent] if self.parent else ["--empty"]))
        self.temporary.run_with_paths(
            sorted(selection.removed), "rm", "--cached", "--force", "--ignore-unmatch"
        )
        stage_files(self.temporary, self.paths)
        self.tree = self.temporary.run("write-tree").strip()

    def create_preview(self) -> str:
        """Return the id of an equivalent commit that no ref points to. No hook runs."""
        parents = ["-p", self.parent] if self.parent else []
        return self.repository.run("commit-tree", "-m", "Preview", *parents, self.tree).strip()

    def commit_to_branch(self, message: str) -> list[str]:
        """Run `git commit`, with the user's hooks. Return the paths that the commit changes."""
        # Staged first, so that after a kill the index is never behind HEAD.
        stage_files(self.repository, self.paths)
        if self.parent and self.tree == get_tree_id(self.repository, self.parent):
            return []
        self.temporary.run("commit", "--quiet", f"--message={message}")
        options = ("-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
        paths = self.repository.run("diff-tree", *options, "HEAD", "--").split("\0")[:-1]
        if get_tree_id(self.repository, "HEAD") != self.tree:  # A hook changed the content.
            self.repository.run_with_paths(
                sorted({*paths, *self.paths}), "reset", "--quiet", "HEAD"
            )
        return paths


@contextmanager
def prepare_commit(repository: Repository, selection: Selection) -> Iterator[PendingCommit]:
    """Yield a pending commit of `selection`, and delete its temporary index afterwards."""
    # In the git directory, where `kg verify --staged` in a hook accepts an index file.
    git_directory = get_git_path(repository, "index").parent
    with tempfile.TemporaryDirectory(prefix="kg-index-", dir=git_directory) as directory:
        yield PendingCommit(repository, selection, Path(directory, "index"))


def get_tree_id(repository: Repository, commit: str) -> str:
    """Return the id of the tree of `commit`."""
    return repository.run("rev-parse", f"{commit}^{{tree}}").strip()
