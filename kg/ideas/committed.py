"""Read an idea's trust tiers from the last commit."""

from pathlib import Path
from typing import NamedTuple

from kg.graph.blockers import find_malformed_keys
from kg.ideas.records import IdeaRecord
from kg.pages.frontmatter import read_frontmatter
from kg.pages.names import get_stem, is_markdown
from kg.pages.records import Scalar
from kg.utils.git import Repository, find_repository, has_git
from kg.utils.normalization import normalize_key, normalize_name


class CommittedPage(NamedTuple):
    path: str  # Relative to the repository root.
    id: str
    tiers: list[str]


class CommittedVersions(NamedTuple):
    pages: list[CommittedPage]  # Every committed page that the idea may derive from.
    is_new: bool  # No committed page has the idea's path or id.


def find_committed_versions(root: Path, idea: IdeaRecord) -> CommittedVersions | None:
    """Return the versions of `idea` in HEAD, or None if it is not under version control."""
    file = (root / idea.page.path).resolve()
    repository = find_repository(file.parent)
    if repository is None or not has_git() or not (head := repository.resolve_commit("HEAD")):
        return None
    path = file.relative_to(repository.top_directory).as_posix()
    is_committed = any(tree_path == path for _, _, tree_path in repository.list_tree(head))
    pages = [_read_page(repository, head, path)] if is_committed else []
    if pages and normalize_name(pages[0].id) == normalize_name(idea.id):
        return CommittedVersions(pages, is_new=False)
    changed_paths = sorted(filter(is_markdown, repository.list_changed_files(head) - {path}))
    changed_pages = [_read_page(repository, head, changed) for changed in changed_paths]
    pages += [page for page in changed_pages if normalize_name(page.id) == normalize_name(idea.id)]
    if pages:
        return CommittedVersions(pages, is_new=False)
    if repository.run("check-ignore", "--", f"./{path}", valid_statuses=(0, 1)):
        return None
    # With both its path and its id changed, any deleted idea may be this one.
    deleted = [
        page
        for page in changed_pages
        if page.tiers and not (repository.top_directory / page.path).exists()
    ]
    return CommittedVersions(deleted, is_new=True)


def _read_page(repository: Repository, commit: str, path: str) -> CommittedPage:
    content = repository.run_with_input(b"", "cat-file", "--filters", f"{commit}:{path}")
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    frontmatter = read_frontmatter(text)

    def get_values(key: str) -> list[str]:
        entries = (entry for entry in frontmatter.entries if normalize_key(entry.key) == key)
        return [
            value.text if isinstance(value, Scalar) else "{...}"
            for entry in entries
            for value in entry.values
        ]

    has_error = any(problem.rule == "unreadable" for problem in frontmatter.problems)
    tiers = [] if has_error or "trust" in find_malformed_keys(text) else get_values("trust")
    return CommittedPage(path, next(iter(get_values("id")), get_stem(path)), tiers)
