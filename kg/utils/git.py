"""A git subprocess wrapper."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kg.errors import FileError

if TYPE_CHECKING:
    import subprocess

# A hook of an enclosing repository sets these, and they would hide the wiki's own.
_EXCLUDED_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
)
# The second is for versions of git that do not know the first.
_OFFLINE_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_SUBMODULE_MODE = "160000"
_GLOBAL_OPTIONS = (
    *("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "--no-optional-locks"),
    *("-c", "i18n.logOutputEncoding=UTF-8", "-c", "commit.cleanup=whitespace"),
)


class GitResult(NamedTuple):
    succeeded: bool
    output: str  # stderr, then stdout.


class TreeEntry(NamedTuple):
    mode: str
    blob: str
    path: str


class Submodule(NamedTuple):
    path: str
    repository: "Repository"
    commit: str  # The commit that the parent repository records.


class Repository:
    """A git working tree whose top-level directory is `top`."""

    def __init__(self, top: Path) -> None:
        self.top_directory = top

    def run(self, *arguments: str, valid_statuses: tuple[int, ...] = (0,)) -> str:
        """Return the stdout of git with `arguments`, whose exit status is in `valid_statuses`."""
        return os.fsdecode(self._run_process(arguments, b"", valid_statuses).stdout)

    def run_offline(self, *arguments: str) -> str:
        """Return the stdout of git with `arguments`. It fetches no missing object."""
        return os.fsdecode(self._run_process(arguments, b"", (0,), _OFFLINE_VARIABLES).stdout)

    def run_with_input(
        self, stdin: bytes, *arguments: str, valid_statuses: tuple[int, ...] = (0,)
    ) -> bytes:
        """Run git with `arguments` and `stdin`, and return stdout as bytes."""
        return self._run_process(arguments, stdin, valid_statuses).stdout

    def try_run(self, *arguments: str) -> GitResult:
        """Run git with `arguments`, and return its result without raising for a failure."""
        process = self._run_process(arguments, b"", range(-64, 256))
        return GitResult(
            not process.returncode, os.fsdecode(process.stderr + process.stdout).strip()
        )

    def run_with_paths(self, paths: list[str], *arguments: str) -> None:
        """Run git with `arguments` on any number of literal `paths`. Do nothing for none."""
        stdin = b"\0".join(os.fsencode(f":(literal){path}") for path in paths)
        if paths:
            self._run_process(
                (*arguments, "--pathspec-from-file=-", "--pathspec-file-nul"), stdin, (0,)
            )

    def find_merge_base(self, other: str) -> str:
        """Return the merge base of HEAD and `other`, or "" if there is none."""
        return self.run("merge-base", "HEAD", other, valid_statuses=(0, 1)).strip()

    def _run_process(
        self,
        arguments: tuple[str, ...],
        stdin: bytes,
        valid_statuses: Container[int],
        variables: Mapping[str, str] = {},
    ) -> "subprocess.CompletedProcess[bytes]":
        import subprocess

        environment = {
            name: value for name, value in os.environ.items() if name not in _EXCLUDED_VARIABLES
        }
        command = ["git", *_GLOBAL_OPTIONS, *arguments]
        try:
            process = subprocess.run(
                command,
                cwd=self.top_directory,
                env={**environment, **variables},
                input=stdin,
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise FileError(
                f"{self.top_directory} is a git repository, but git cannot be run: "
                f"{error.strerror}. Install git."
            ) from error
        if process.returncode not in valid_statuses:
            output = os.fsdecode(process.stderr or process.stdout).strip()
            raise FileError(f"git {arguments[0]} failed: {output}")
        return process

    def resolve_commit(self, name: str) -> str:
        """Return the id of the commit that `name` refers to, or "" if there is none."""
        options = ("-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return self.run("rev-parse", *options, valid_statuses=(0, 1)).strip()

    def list_tree(self, commit: str) -> Iterator[TreeEntry]:
        """Yield an entry for each file in `commit`."""
        for entry in self.run("ls-tree", "-rz", commit).split("\0")[:-1] if commit else ():
            metadata, _, path = entry.partition("\t")
            mode, _, blob = metadata.split()
            yield TreeEntry(mode, blob, path)

    def list_submodules(self, commit: str) -> Iterator[Submodule]:
        """Yield the submodules of `commit` that are checked out."""
        if commit and (self.top_directory / ".gitmodules").exists():
            for entry in self.list_tree(commit):
                if entry.mode != _SUBMODULE_MODE:
                    continue
                submodule = Repository(self.top_directory / entry.path)
                if (submodule.top_directory / ".git").exists() and submodule.has_object(entry.blob):
                    yield Submodule(entry.path, submodule, entry.blob)

    def has_object(self, name: str) -> bool:
        """Return whether the object `name` is available without fetching it."""
        arguments = ("cat-file", "-e", name)
        return not self._run_process(arguments, b"", (0, 1, 128), _OFFLINE_VARIABLES).returncode

    def read_blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Return the content of each blob id in `names`."""
        stdin = "".join(f"{name}\n" for name in names).encode()
        output = self._run_process(("cat-file", "--batch"), stdin, (0,)).stdout
        blobs = {}
        offset = 0
        while offset < len(output):
            end = output.index(b"\n", offset)
            name, *_, size = output[offset:end].decode().split()
            if not size.isdecimal():
                raise FileError(f"The git object {name} is missing. Fetch the whole commit.")
            blobs[name] = output[end + 1 : end + 1 + int(size)]
            offset = end + int(size) + 2
        return blobs

    def list_changed_files(self, commit: str, target: str | None = None) -> set[str]:
        """Return the files of `commit` that `target`, or the working tree, changes or deletes."""
        if not commit:
            return set()
        options = ("--name-only", "--no-renames", "--diff-filter=a", "--no-ext-diff", "-z")
        output = self.run("diff", *options, commit, *filter(None, [target]), "--")
        return set(output.split("\0")[:-1])

    def list_parents(self) -> list[str]:
        """Return the parents that the next commit would have."""
        return [*filter(None, map(self.resolve_commit, ("HEAD", "MERGE_HEAD")))]

    def commit_index(self, day: str) -> str:
        """Record the index in a commit of `day` that no ref points to, and return its id."""
        # `git commit -a` and `git commit PATH` give their hooks a temporary index.
        index_file = Path(os.environ.get("GIT_INDEX_FILE", "/")).resolve()
        git_directory = Path(self.run("rev-parse", "--absolute-git-dir").rstrip("\n")).resolve()
        is_own_index = index_file.is_relative_to(git_directory)
        variables = {"GIT_INDEX_FILE": str(index_file)} if is_own_index else {}
        tree = self._run_process(("write-tree",), b"", (0,), variables).stdout.decode().strip()
        for role in ("AUTHOR", "COMMITTER"):
            variables[f"GIT_{role}_NAME"] = variables[f"GIT_{role}_EMAIL"] = "kg"
            variables[f"GIT_{role}_DATE"] = f"{day}T12:00:00+0000"
        parents = [option for parent in self.list_parents() for option in ("-p", parent)]
        arguments = ("commit-tree", "--no-gpg-sign", *parents, tree)
        return self._run_process(arguments, b"index", (0,), variables).stdout.decode().strip()

    def check_out_files(self, commit: str, paths: Iterable[str], directory: Path) -> None:
        """Write `paths` of `commit` below `directory`, through git's content filters."""
        from tempfile import TemporaryDirectory

        stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
        checkout = ("checkout-index", "-fz", "--stdin", f"--prefix={directory.as_posix()}/")
        with TemporaryDirectory() as temporary_directory:
            variables = {"GIT_INDEX_FILE": os.path.join(temporary_directory, "index")}
            self._run_process(("read-tree", "--no-sparse-checkout", commit), b"", (0,), variables)
            self._run_process(checkout, stdin, (0,), variables)

    def read_filter_settings(self) -> str:
        """Return the settings that determine how git converts a blob to a file."""
        pattern = r"^(filter\.|core\.(autocrlf|eol|symlinks|attributesfile)$)"
        attributes = self.top_directory / self.run(
            "rev-parse", "--git-path", "info/attributes"
        ).rstrip("\n")
        local_attributes = os.fsdecode(attributes.read_bytes()) if attributes.exists() else ""
        return self.run("config", "--get-regexp", pattern, valid_statuses=(0, 1)) + local_attributes

    def list_uncommitted_files(self) -> set[str]:
        """Return the modified, staged and untracked paths."""
        output = self.run(
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
        )
        return {entry[3:] for entry in output.split("\0") if entry}


def find_repository(directory: Path) -> Repository | None:
    """Return the innermost repository that contains `directory`, or None."""
    tops = (top for top in (directory, *directory.parents) if os.path.exists(top / ".git"))
    return next(map(Repository, tops), None)


@cache
def has_git() -> bool:
    """Return whether git is installed. Log a warning, once, if it is not."""
    from shutil import which

    if not (is_installed := bool(which("git"))):
        from logging import getLogger

        getLogger("kg").warning("git is not installed, so only written dates count.")
    return is_installed
