"""Recovery from a kill during `git merge`.

Git writes MERGE_HEAD last. Before that, the files that it has written look like the user's own
changes, so push records each merge in a journal file until it is committed or reported.
"""

import os
import tempfile
from pathlib import Path

from kg.sync.conflict_markers import decode_text, read_text_at, split_sides
from kg.utils.files import dump_versioned_json, read_versioned_json, remove_file, write_atomically
from kg.utils.git import Repository

_FORMAT_VERSION = 1


def get_git_path(repository: Repository, name: str) -> Path:
    """Return the path of the file `name` in the repository's git directory."""
    return repository.top_directory / repository.run("rev-parse", "--git-path", name).removesuffix(
        "\n"
    )


class MergeJournal:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.file = get_git_path(repository, "kg-merge.json")

    def record_merge(self, theirs: str) -> None:
        """Record that a merge of the commit `theirs` is about to start."""
        record = {
            "ours": self.repository.resolve_commit("HEAD"),
            "theirs": theirs,
            "uncommitted": sorted(self.repository.list_uncommitted_files()),
        }
        write_atomically(self.file, [dump_versioned_json(_FORMAT_VERSION, record)])

    def delete_record(self) -> None:
        """Delete the journal file, if it exists."""
        remove_file(self.file)

    def recover_merge(self) -> bool:
        """Undo a merge that git did not finish. Return whether a finished one awaits its commit."""
        if not self.file.exists():
            return False
        record = read_versioned_json(self.file, _FORMAT_VERSION)
        if self.repository.resolve_commit("HEAD") == record["ours"]:
            if merge_head := self.repository.resolve_commit("MERGE_HEAD"):
                if merge_head == record["theirs"]:
                    return True
            else:
                self._undo_merge(record["theirs"], set(record["uncommitted"]))
        self.delete_record()
        return False

    def _undo_merge(self, theirs: str, user_paths: set[str]) -> None:
        """Restore the files that git wrote. A file that the user has edited since is kept."""
        repository = self.repository
        revisions = (repository.find_merge_base(theirs), "HEAD", theirs)
        trees = [{path: blob for _, blob, path in repository.list_tree(name)} for name in revisions]
        base_tree, our_tree, their_tree = trees
        paths = [
            path
            for path in sorted(repository.list_uncommitted_files() - user_paths)
            if their_tree.get(path) not in (base_tree.get(path), our_tree.get(path))
            or (path not in their_tree and path in base_tree and path in our_tree)
        ]
        repository.run_with_paths(paths, "reset", "--quiet", "HEAD")
        for path in paths:
            file = repository.top_directory / path
            versions = [
                read_text_at(repository, revision, path) if path in tree else ""
                for revision, tree in zip(revisions, trees, strict=True)
            ]
            if file.is_dir() or not is_merge_output(repository, _read_file(file), *versions):
                continue
            if path in our_tree:
                repository.run("checkout-index", "--force", "--", path)
            else:
                remove_file(file)


def _read_file(file: Path) -> str:
    if file.is_symlink():
        return os.readlink(file)
    return decode_text(file.read_bytes()) if file.exists() else ""


def is_merge_output(repository: Repository, text: str, base: str, ours: str, theirs: str) -> bool:
    """Return whether git's merge of the three versions, finished or not, accounts for `text`."""
    if text in ("", ours, theirs):
        return True
    sides = split_sides(text)
    if sides is None or "\0" in base + ours + theirs:
        return False
    with tempfile.TemporaryDirectory() as directory:
        files = [os.path.join(directory, name) for name in ("ours", "base", "theirs")]
        for file, version in zip(files, (ours, base, theirs), strict=True):
            Path(file).write_bytes(os.fsencode(version))
        return all(
            repository.run("merge-file", "--stdout", option, *files).rstrip() == side.rstrip()
            for option, side in (("--ours", sides.ours), ("--theirs", sides.theirs))
        )
