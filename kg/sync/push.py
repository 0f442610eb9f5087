"""`kg push`: verifying, merging and pushing, with concurrent writers and no force or rebase."""

import datetime
import random
import time
from typing import Literal, NamedTuple

from kg.config import Config
from kg.edit.transaction import lock_for_editing
from kg.errors import EditError, FileError, GitError, UsageError
from kg.lint.gate.verify import verify_change
from kg.sync import merge
from kg.sync.allowlist import select_files
from kg.sync.conflict_markers import find_marked_files
from kg.sync.gate_errors import build_gate_error
from kg.sync.merge_journal import MergeJournal, get_git_path
from kg.sync.merge_proposals import stage_merge_proposals
from kg.sync.pending_commit import get_tree_id, prepare_commit, stage_files
from kg.utils.git import find_repository
from kg.utils.text import format_list

_MAX_REJECTION_COUNT = 3  # Consecutive rejections while the remote has no new commit.
_INDEX_LOCK_TIMEOUT_SECONDS = 1.0


class PushResult(NamedTuple):
    outcome: Literal["pushed", "retry limit", "conflict"]
    attempts: int
    conflicts: list[merge.Conflict] = []  # noqa: RUF012
    git_output: str = ""  # The output of the last failed `git push`.
    # Paths from the top of the repository: the local changes that it committed, and the others.
    committed: list[str] = []  # noqa: RUF012
    uncommitted: list[str] = []  # noqa: RUF012


def push_wiki(
    config: Config, message: str, base: str | None, retries: int, model: str, today: datetime.date
) -> PushResult:
    """Verify and push the current branch. With a `message`, commit the wiki's changes first."""
    push = Push(config, today)
    with lock_for_editing(config):
        result = push.push_branch(message, base, retries)
    if model and result.conflicts:
        stage_merge_proposals(config, push.repository.top_directory, result.conflicts, model, today)
    return result


class Push:
    def __init__(self, config: Config, today: datetime.date) -> None:
        repository = find_repository(config.root)
        if repository is None:
            raise GitError(f"{config.root} is not in a git repository.")
        self.config = config
        self.today = today
        self.repository = repository
        self.committed: list[str] = []
        self.uncommitted: list[str] = []

    def push_branch(self, message: str, base: str | None, retries: int) -> PushResult:
        """Commit with `message`, verify against `base`, and push with up to `retries` retries."""
        try:
            result = self._commit_and_push(message, base, retries)
        except FileError as error:
            raise GitError(str(error)) from error
        return result._replace(committed=self.committed, uncommitted=self.uncommitted)

    def _commit_and_push(self, message: str, base: str | None, retries: int) -> PushResult:
        self._find_remote()
        self._wait_for_index_lock()
        journal = MergeJournal(self.repository)
        if journal.recover_merge() and (conflicts := self._finish_merge(journal)):
            return PushResult("conflict", 0, conflicts)
        if self.repository.resolve_commit("MERGE_HEAD"):
            if conflicts := merge.resolve_conflicts(self.repository, self.config.root):
                return PushResult("conflict", 0, conflicts)
            self._commit_resolved_merge(message or self._merge_message)
            commit = self._verify_head(self._resolve_base(base))
        else:
            commit = self._commit_changes(message, self._resolve_base(base))
        return self._push_with_retries(commit, retries, journal)

    def _find_remote(self) -> None:
        """Set the remote, branch and tracking ref that `git push` would use."""
        run = self.repository.run
        name = (
            run("symbolic-ref", "-q", "HEAD", valid_statuses=(0, 1))
            .strip()
            .removeprefix("refs/heads/")
        )
        if not name:
            raise GitError("Cannot push: HEAD is detached. Check out a branch.")
        keys = (f"branch.{name}.pushRemote", "remote.pushDefault", f"branch.{name}.remote")
        *remotes, mode, upstream = (
            run("config", key, valid_statuses=(0, 1)).strip()
            for key in (*keys, "push.default", f"branch.{name}.merge")
        )
        self.remote = next((remote for remote in remotes if remote not in ("", ".")), "origin")
        if mode == "upstream" and upstream and self.remote == remotes[-1]:
            name = upstream.removeprefix("refs/heads/")
        self.branch = f"refs/heads/{name}"
        if self.remote not in run("remote").split():
            raise GitError(
                f"The remote {self.remote} does not exist. Run: git remote add origin URL"
            )
        self.tracking_ref = f"refs/remotes/{self.remote}/{name}"
        self._merge_message = f"Merge {self.remote}/{name}"

    def _wait_for_index_lock(self) -> None:
        """Raise if index.lock persists. Editors hold it briefly, and a killed git leaves it."""
        lock_file = get_git_path(self.repository, "index.lock")
        deadline = time.monotonic() + _INDEX_LOCK_TIMEOUT_SECONDS
        while lock_file.exists():
            if time.monotonic() > deadline:
                raise GitError(
                    f"Cannot push: {lock_file} exists. If no git command is running, a killed one "
                    "left it. Delete it and run `kg push` again."
                )
            time.sleep(0.05)

    def _commit_changes(self, message: str, base: str) -> str:
        """Commit the allowed files if the gate accepts them. Return the verified commit."""
        selection = select_files(self.config, self.repository)
        if not message:
            root = self.config.root
            if changed := [
                path
                for path in selection.allowed
                if (self.repository.top_directory / path).is_relative_to(root)
            ]:
                raise EditError(
                    f"Commit first, or pass -m MESSAGE. Changed: {format_list(changed)}."
                )
            self.uncommitted = sorted([*selection.allowed, *selection.excluded])
            return self._verify_head(base)
        self.uncommitted = selection.excluded
        if not selection.allowed:
            return self._verify_head(base)
        if unmerged := [conflict.path for conflict in merge.list_conflicts(self.repository)]:
            raise EditError(
                f"Cannot commit: git has unresolved conflicts in {format_list(unmerged)}."
            )
        with prepare_commit(self.repository, selection) as pending:
            self._verify_commit(pending.create_preview(), base)
            self.committed = pending.commit_to_branch(message)
        commit = self.repository.resolve_commit("HEAD")
        if get_tree_id(self.repository, commit) != pending.tree:  # A hook changed the content.
            self._verify_commit(commit, base)
        return commit

    def _commit_resolved_merge(self, message: str) -> None:
        """Commit the open merge, with the wiki's changes to tracked files."""
        selection = select_files(self.config, self.repository)
        paths = [path for path in selection.allowed if path not in selection.untracked]
        stage_files(self.repository, paths)
        tree = self.repository.run("write-tree").strip()
        self._check_conflict_markers("MERGE_HEAD", tree)
        options = ("-r", "-z", "--name-only", "--no-renames")
        self.committed = self.repository.run("diff-tree", *options, "HEAD", tree).split("\0")[:-1]
        self.repository.run("commit", "--quiet", f"--message={message}")
        self.uncommitted = sorted(self.repository.list_uncommitted_files())

    def _finish_merge(self, journal: MergeJournal) -> list[merge.Conflict]:
        """Commit the merge that push started, or return its unresolved conflicts."""
        conflicts = merge.resolve_conflicts(self.repository, self.config.root)
        error = None
        if not conflicts and self.repository.resolve_commit("MERGE_HEAD"):
            is_committed, output = self.repository.try_run(
                "commit", "--quiet", f"--message={self._merge_message}"
            )
            error = None if is_committed else output
        journal.delete_record()
        if error is not None:
            raise GitError(f"git commit failed: {error}")
        return conflicts

    def _resolve_base(self, base: str | None) -> str:
        """Return the commit id for `base`, so that it stays fixed when HEAD moves."""
        name = self._find_last_pushed_commit() if base is None else base
        commit = name and self.repository.resolve_commit(name)
        if not commit and name not in ("", "HEAD"):
            raise UsageError(f"--base must name a commit, and `{name}` does not. Fetch it first.")
        return commit

    def _find_last_pushed_commit(self) -> str:
        """Return the last local commit that the remote is known to have, or the empty base."""
        if not self.repository.resolve_commit("HEAD"):
            return ""
        if self.repository.resolve_commit(self.tracking_ref):
            return self.repository.find_merge_base(self.tracking_ref)
        lines = self.repository.run(
            "rev-list", "--boundary", "HEAD", "--not", f"--remotes={self.remote}"
        ).split()
        return next((line[1:] for line in lines if line[0] == "-"), "" if lines else "HEAD")

    def _check_conflict_markers(self, base: str, target: str) -> None:
        """Raise if a file changed from `base` to `target` has markers, regardless of kg.toml."""
        if paths := find_marked_files(self.repository, base, target):
            raise EditError(f"Nothing was pushed: conflict markers remain in {format_list(paths)}.")

    def _verify_head(self, base: str) -> str:
        commit = self.repository.resolve_commit("HEAD")
        if not commit:
            raise GitError("The branch has no commit to push.")
        self._verify_commit(commit, base)
        return commit

    def _verify_commit(self, commit: str, base: str) -> None:
        self._check_conflict_markers(base and self.repository.find_merge_base(base), commit)
        if findings := verify_change(self.config, base, (), (), self.today, target=commit).findings:
            raise build_gate_error(
                self.config, self.repository, findings, self.uncommitted, bool(base)
            )

    def _push_with_retries(self, commit: str, retries: int, journal: MergeJournal) -> PushResult:
        attempt = 0
        rejection_count = 0
        fetch_start_time = 0.0
        while True:
            attempt += 1
            is_pushed, output = self.repository.try_run(
                "push", "--quiet", self.remote, f"{commit}:{self.branch}"
            )
            if is_pushed:
                return PushResult("pushed", attempt)
            if 1 < attempt <= retries:
                # Exponential backoff with jitter, scaled by the duration of the last attempt.
                time.sleep(
                    random.uniform(0, min(2**attempt, 16) * (time.monotonic() - fetch_start_time))
                )
            fetch_start_time = time.monotonic()
            theirs = self._fetch_unmerged_commit()
            rejection_count = 0 if theirs else rejection_count + 1
            if attempt > retries or rejection_count == _MAX_REJECTION_COUNT:
                return PushResult("retry limit", attempt, git_output=output)
            if theirs:
                journal.record_merge(theirs)
                if (error := merge.start_merge(self.repository, theirs)) is not None:
                    journal.recover_merge()
                    raise GitError(f"git merge failed: {error}")
                if conflicts := self._finish_merge(journal):
                    return PushResult("conflict", attempt, conflicts)
                commit = self._verify_head(theirs)

    def _fetch_unmerged_commit(self) -> str | None:
        """Fetch the remote branch. Return its commit, or None if it is absent or already merged."""
        if not self.repository.run("ls-remote", self.remote, self.branch):
            return None
        self.repository.run("fetch", "--quiet", self.remote, f"+{self.branch}:{self.tracking_ref}")
        commit = self.repository.resolve_commit(self.tracking_ref)
        return commit if commit and self.repository.find_merge_base(commit) != commit else None
