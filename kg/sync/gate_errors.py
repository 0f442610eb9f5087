"""The error that `kg push` raises when the gate rejects a commit."""

import os
import shlex
from pathlib import Path

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.config import Config
from kg.errors import GateError
from kg.finding import Finding
from kg.lint.hints import BROKEN_LINK_RULES
from kg.utils.git import Repository
from kg.utils.text import format_list


def build_gate_error(
    config: Config,
    repository: Repository,
    findings: list[Finding],
    uncommitted: list[str],
    has_base: bool,
) -> GateError:
    """Return the error for `findings`, naming the git-ignored or `uncommitted` files involved."""
    targets = _resolve_broken_links(config, repository.top_directory, findings)
    ignored = _filter_ignored(repository, set(targets.values()))
    sentences = ["Nothing was pushed. Fix these findings, and push again."]
    if ignored:
        # `kg push -m` skips a git-ignored file even if it is staged, so the user must commit it.
        paths = (f"./{path}" if path.startswith(("-", ":")) else path for path in ignored)
        arguments = shlex.join(paths)
        sentences.append(
            f"Linked but git-ignored: {', '.join(ignored)}. Remove the link, or publish its "
            f"target by running `git add -f {arguments}` and `git commit {arguments}` in "
            f"{repository.top_directory}."
        )
        linked_paths = set(targets.values()).difference(ignored)
        uncommitted = [path for path in uncommitted if path in linked_paths]
    if uncommitted:
        sentences.append(f"The verified commit leaves out {format_list(uncommitted)}.")
    if not has_base:
        sentences.append("To push a wiki with its existing findings, pass --base HEAD.")
    messages = {
        finding: f"`{finding.subject}` resolves to {path}, which is git-ignored and not committed."
        for finding, path in targets.items()
        if path in ignored
    }
    return GateError(
        " ".join(sentences),
        [finding._replace(message=messages.get(finding, finding.message)) for finding in findings],
    )


@retry_on_corrupt_cache
def _resolve_broken_links(config: Config, top: Path, findings: list[Finding]) -> dict[Finding, str]:
    """Map each broken link in `findings` to its target in the working tree, relative to `top`."""
    broken_links = [finding for finding in findings if finding.rule in BROKEN_LINK_RULES]
    if not broken_links:
        return {}
    targets = {}
    with Cache(config).open_snapshot() as snapshot:
        resolve = snapshot.resolver.resolve
        for finding in broken_links:
            name = finding.subject
            match = resolve(name, "markdown", finding.path) or resolve(name, "wiki", finding.path)
            if match is None:
                continue
            # `git check-ignore` rejects a path that is beyond a symlink or outside the repository.
            file = Path(os.path.realpath(config.root / match.path))
            if top in file.parents and os.path.exists(file):
                targets[finding] = file.relative_to(top).as_posix()
    return targets


def _filter_ignored(repository: Repository, paths: set[str]) -> list[str]:
    """Return the `paths` that match an ignore rule and are not in HEAD, sorted."""
    if not paths:
        return []
    # `./` keeps a leading colon from being parsed as pathspec magic.
    stdin = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    arguments = ("check-ignore", "--no-index", "-z", "--stdin")
    output = os.fsdecode(repository.run_with_input(stdin, *arguments, valid_statuses=(0, 1)))
    ignored = {path.removeprefix("./") for path in output.split("\0")[:-1]}
    committed = {path for _, _, path in repository.list_tree(repository.resolve_commit("HEAD"))}
    return sorted(ignored - committed)
