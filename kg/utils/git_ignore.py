"""Which paths git ignores. Without a usable repository, the `.gitignore` files decide."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from kg.errors import FileError
from kg.utils.git import Repository, find_repository
from kg.utils.git_tracking import is_valid_repository

# For a relative path: True if ignored, False if re-included with `!`, None if nothing matches.
Matcher = Callable[[str], bool | None]

_GITIGNORE = ".gitignore"
# A rule from outside the root that matches this path ignores the root as a whole.
_PROBE_PATH = "Any-Page.md"


def find_ignored(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Return the ignored `paths`, each with the name of the file that contains its rule.

    `paths` are relative to `root`, need not exist, and pass through no symlink. A directory ends
    in `/`. Rules that ignore `root` as a whole do not apply.
    """
    repository = find_repository(root)
    top = repository.top_directory if repository else root.parent
    tracked = _list_tracked_paths(root) if repository and is_valid_repository(repository) else None
    untracked = set(paths).difference(tracked or ())
    if not untracked:
        return {}
    nested = _group_by_repository(root, untracked)
    direct_paths = nested.pop("", [])
    # A submodule is tracked under its name without the slash.
    direct_paths += [directory for directory in nested if directory[:-1] not in (tracked or ())]
    ignored = None if tracked is None else _run_check_ignore(root, top, direct_paths)
    if ignored is None:
        ignored = _match_gitignore_files(root, top, direct_paths)
    for directory, members in nested.items():
        if directory in ignored:
            ignored |= dict.fromkeys(members, ignored[directory])
        else:
            nested_ignored = find_ignored(
                root / directory, (member.removeprefix(directory) for member in members)
            )
            ignored |= {directory + path: source for path, source in nested_ignored.items()}
    return {path: source for path, source in ignored.items() if path in untracked}


def compile_patterns(lines: Iterable[str]) -> Matcher:
    """Compile patterns in `.gitignore` syntax. Raise ValueError for an invalid one."""
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(lines, backend="simple")
    except re.error as error:
        raise ValueError(error.msg) from error
    # Few paths match any pattern, and one combined search rejects the rest faster.
    sources = (pattern.regex.pattern for pattern in spec.patterns if pattern.regex)
    search = re.compile("|".join(re.sub(r"\(\?P<\w+>", "(?:", text) for text in sources)).search
    return lambda path: spec.check_file(path).include if search(path) else None


def _list_tracked_paths(root: Path) -> set[str] | None:
    """Return the index entries below `root`, or None if git is missing or fails."""
    try:
        return set(Repository(root).run("ls-files", "-z").split("\0"))
    except FileError:
        return None


def _group_by_repository(root: Path, paths: Iterable[str]) -> dict[str, list[str]]:
    """Group `paths` by their outermost nested repository, or under "" if they are in none."""

    @cache
    def find_nested_repository(directory: str) -> str:
        if not directory:
            return ""
        if outer := find_nested_repository(directory.rpartition("/")[0]):
            return outer
        return f"{directory}/" if os.path.exists(root / directory / ".git") else ""

    groups = defaultdict(list)
    for path in paths:
        groups[find_nested_repository(path.rstrip("/").rpartition("/")[0])].append(path)
    return groups


def _run_check_ignore(root: Path, top: Path, paths: list[str]) -> dict[str, str] | None:
    """Return git's result, or None if git fails or ignores `root` as a whole."""
    # `./` keeps a leading colon from being read as pathspec magic.
    by_argument = {f"./{path.rstrip('/')}": path for path in [_PROBE_PATH, *paths]}
    stdin = os.fsencode("\0".join(by_argument) + "\0")
    # With the index, git would compare every path with every entry.
    arguments = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
    try:
        output = Repository(root).run_with_input(stdin, *arguments, valid_statuses=(0, 1))
    except FileError:
        return None
    fields = os.fsdecode(output).split("\0")
    sources = {
        by_argument[argument]: source
        for source, pattern, argument in zip(fields[::4], fields[2::4], fields[3::4], strict=False)
        if not pattern.startswith("!")
    }
    if root != top and _PROBE_PATH in sources and top / sources[_PROBE_PATH] != root / _GITIGNORE:
        return None
    return {
        path: _GITIGNORE
        if source.endswith(f"/{_GITIGNORE}") and not os.path.isabs(source)
        else source
        for path, source in sources.items()
    }


def _match_gitignore_files(root: Path, top: Path, paths: list[str]) -> dict[str, str]:
    """Apply the `.gitignore` files from `top` down, the innermost first."""
    outer_matchers = [
        (matcher, root_prefix)
        for directory in root.parents
        if directory.is_relative_to(top) and (matcher := _read_gitignore(directory))
        if not matcher((root_prefix := f"{root.relative_to(directory).as_posix()}/") + _PROBE_PATH)
    ]

    @cache
    def get_matchers(prefix: str) -> list[tuple[Matcher, int]]:
        """Return the matchers for a directory, each with the length of its own prefix."""
        inherited = get_matchers(_get_parent(prefix)) if prefix else []
        matcher = _read_gitignore(root / prefix)
        return [(matcher, len(prefix)), *inherited] if matcher else inherited

    @cache
    def is_ignored(path: str) -> bool:
        parent = _get_parent(path)
        if parent and is_ignored(parent):
            return True
        for matcher, length in get_matchers(parent):
            if (result := matcher(path[length:])) is not None:
                return result
        for matcher, root_prefix in outer_matchers:
            if (result := matcher(root_prefix + path)) is not None:
                return result
        return False

    return dict.fromkeys(filter(is_ignored, paths), _GITIGNORE)


def _get_parent(path: str) -> str:
    """Return the parent directory with its final slash, or "" for the root."""
    return path[: path.rfind("/", 0, -1) + 1]


def _read_gitignore(directory: Path) -> Matcher | None:
    """Compile the `.gitignore` of `directory`. Like git, skip symlinks and invalid patterns."""
    file = directory / _GITIGNORE
    if os.path.islink(file) or not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return None
    lines = file.read_text("utf-8-sig", "replace").splitlines()
    with suppress(ValueError):
        return compile_patterns(lines)
    return compile_patterns(filter(_is_valid_pattern, lines))


def _is_valid_pattern(line: str) -> bool:
    try:
        compile_patterns([line])
    except ValueError:
        return False
    return True
