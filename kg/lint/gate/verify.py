"""The gate: the errors and warnings that a change adds to its base commit."""

import datetime
import logging
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.errors import ConfigError, FileError, QueryError, ShapesError, UsageError
from kg.finding import Finding
from kg.graph.source_files import has_local_sources
from kg.history.commit_copy import CommitCopy
from kg.history.revision import Revision
from kg.lint.gate.comparison import ChangeComparison, VerifyResult
from kg.lint.gate.policy import apply_policy, list_policy_changes, resolve_conventions
from kg.lint.registry import RuleSelection
from kg.lint.runner import lint_snapshot
from kg.pages.discovery import list_wiki_files, require_pages
from kg.pages.reader import read_text_or_empty
from kg.utils.git import Repository, find_repository

STAGED = ":index"  # As a `target`, git's index. No commit can have this name.
_SETTINGS_ERRORS = (ConfigError, FileError, QueryError, ShapesError, UsageError)
_logger = logging.getLogger("kg")


class _Baseline(NamedTuple):
    config: Config
    findings: list[Finding]
    pages: set[str]
    has_local_sources: bool | None


def select_gate_rules(
    config: Config, select: Iterable[str] = (), ignore: Iterable[str] = ()
) -> RuleSelection:
    """Return the rules of `config` that `select` and `ignore` choose, without info findings."""
    return RuleSelection(config, select, [*ignore, "info"])


@retry_on_corrupt_cache
def verify_change(
    config: Config,
    base: str,
    select: Iterable[str],
    ignore: Iterable[str],
    today: datetime.date,
    target: str | None = None,
) -> VerifyResult:
    """Return what `target` adds to its merge base with `base`, under that commit's policy.

    `target` is a commit, `STAGED`, or None for the working tree. An empty `base` has no files.
    """
    repository = find_repository(config.root)
    if repository is None:
        raise UsageError(
            f"{config.root} is not in a git repository, so there is no commit to compare with."
        )
    if target == STAGED:
        target = repository.commit_index(str(today))
    base_commit = _find_merge_base(repository, base, target)
    cache = Cache(config)
    with cache.lock_exclusive("base"):
        directory = cache.directory.resolve()
        base_revision = Revision(config, CommitCopy(repository, base_commit, directory / "base"))
        revision = None
        if target:
            revision = Revision(config, CommitCopy(repository, target, directory / "target"))
            config = revision.load_config()
        return _Gate(base_revision, revision, config, today).run(select, ignore)


def _find_merge_base(repository: Repository, base: str, target: str | None) -> str:
    commit = base and repository.resolve_commit(base)
    if not commit and base not in ("", "HEAD"):
        raise UsageError(
            f"The base `{base}` is not a commit in this repository. In CI, fetch it first."
        )
    if not commit or (base == "HEAD" and not target):
        return commit
    heads = [target] if target else repository.list_parents()
    merge_base = (
        heads and repository.run("merge-base", commit, *heads, valid_statuses=(0, 1)).strip()
    )
    if not merge_base:
        _logger.warning(
            "`%s` and HEAD have no merge base in this clone, so kg compares with `%s` itself. "
            "In a shallow clone, run: git fetch --unshallow",
            base,
            base,
        )
    return merge_base or commit


class _Gate:
    """Compares `base` with `target`, or with the working tree if `target` is None."""

    def __init__(
        self, base: Revision, target: Revision | None, config: Config, today: datetime.date
    ) -> None:
        self.base = base
        self.target = target
        self.config = config
        self.today = today

    def run(self, select: Iterable[str], ignore: Iterable[str]) -> VerifyResult:
        """Return the findings that the change adds, filtered by `select` and `ignore`."""
        selection = select_gate_rules(self.config, select, ignore)
        listing = list_wiki_files(self.config)
        config = resolve_conventions(self.config, listing.pages)
        try:
            baseline = self._lint_base(self.base.load_config(), selection)
        except _SETTINGS_ERRORS as error:
            baseline = self._lint_base(self.base.adapt_config(config), selection)
            cause = str(error).replace(str(self.base.copy.directory), "")
            _logger.warning(
                "The change's policy is used, as that of the base is invalid: %s", cause
            )
        else:
            if baseline.pages and (changes := list_policy_changes(baseline.config, config)):
                config = self._defer_policy(config, baseline.config, changes)
        require_pages(
            config, listing if config.exclude == self.config.exclude else list_wiki_files(config)
        )
        selection = selection.with_policy(config).with_local_sources(baseline.has_local_sources)
        with self._open_target(config) as snapshot:
            return self._compare_with_baseline(baseline, selection, snapshot)

    def _open_target(self, config: Config) -> AbstractContextManager[Snapshot]:
        if self.target:
            return self.target.open_snapshot(config, self.today)
        return Cache(config).open_snapshot(self.today)

    def _lint_base(self, config: Config, selection: RuleSelection) -> _Baseline:
        with self.base.open_snapshot(config, self.today) as snapshot:
            findings = lint_snapshot(snapshot, selection.with_policy(config), self.today)
            pages = set(snapshot.by_path)
            is_local = has_local_sources(snapshot.pages)
        return _Baseline(resolve_conventions(config, pages), findings, pages, is_local)

    def _defer_policy(self, config: Config, policy: Config, changes: list[str]) -> Config:
        """Check that the new policy in `config` is valid, and return `config` under `policy`."""
        with self._open_target(config) as snapshot:
            lint_snapshot(snapshot, RuleSelection(config), self.today)
        _logger.warning(
            "This changes the policy of the gate (kg.toml: %s). The change is checked under the "
            "policy of its base, and the new policy applies once it is committed or merged.",
            ", ".join(changes),
        )
        return apply_policy(config, policy, self.base.copy.list_files(self.base.original_root))

    def _compare_with_baseline(
        self, baseline: _Baseline, selection: RuleSelection, snapshot: Snapshot
    ) -> VerifyResult:
        comparison = ChangeComparison(
            snapshot,
            partial(read_text_or_empty, self.base.root),
            self._list_changed_files(),
            baseline.pages,
            self.target.read_file if self.target else None,
        )
        policy = baseline.config if baseline.pages else snapshot.config
        return comparison.evaluate(baseline.findings, selection, policy, self.today)

    def _list_changed_files(self) -> list[str]:
        """Return the base's files that the change edits or deletes, relative to its wiki root."""
        repository = self.base.copy.repository
        target_commit = self.target.copy.commit if self.target else None
        files = (
            repository.top_directory / path
            for path in repository.list_changed_files(self.base.copy.commit, target_commit)
        )
        return sorted(
            Path(os.path.relpath(file, self.base.original_root)).as_posix() for file in files
        )
