"""Listing of a wiki's files, split into pages and files that are only link targets."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from kg.config import Config
from kg.errors import ConfigError, UsageError
from kg.finding import Finding
from kg.pages.names import find_template_names, is_markdown
from kg.utils.git_ignore import compile_patterns, find_ignored

SYMLINKED_DIRECTORY = "symlinked directory"
_VERSION_CONTROL_DIRECTORIES = {".git", ".hg", ".jj", ".svn"}
_REPORT_FILE_NAME = re.compile(r"_suggestions\.md|_dreamer-.*\.md")


class Listing(NamedTuple):
    """The files of a wiki. Paths are relative to its root and use `/`."""

    pages: list[str]  # Sorted.
    files: set[str]  # Every entry that is neither a page nor a directory.
    directories: set[str]
    symlinks: dict[str, str]  # The target of each symlink to a file inside the wiki.
    skipped: dict[str, str]  # Markdown files and symlinked directories that are not read, and why.
    findings: list[Finding]


class _PendingDirectory(NamedTuple):
    prefix: str  # With a trailing slash, or empty for the root.
    skip_reason: str


def list_wiki_files(config: Config) -> Listing:
    """Scan the wiki of `config` and classify its files."""
    scanner = _DirectoryScanner(config)
    pending = [_PendingDirectory("", "")]
    while pending:
        pending += scanner.scan_directory(*pending.pop())
    return scanner.apply_ignore_rules()


def get_skip_reason(config: Config, path: str) -> str:
    """Return why `config` skips a Markdown file at `path`, or "" if it would be a page."""
    scanner = _DirectoryScanner(config)
    directory = ""
    for name in path.split("/")[:-1]:
        directory += name
        if reason := scanner.get_directory_skip_reason(directory):
            return reason
        if os.path.islink(config.root / directory):
            return SYMLINKED_DIRECTORY
        directory += "/"
    if os.path.islink(config.root / path):
        return "symlink"
    return scanner.get_file_skip_reason(path) or find_ignored(config.root, [path]).get(path, "")


def require_pages(config: Config, listing: Listing) -> None:
    """Raise UsageError if `listing` has no page, since every check would pass on it."""
    if listing.pages:
        return
    sentences = [f"The wiki {config.root} has no page (a .md, .markdown or .mdx file)."]
    examples = {reason: path for path, reason in sorted(listing.skipped.items(), reverse=True)}
    for reason, count in sorted(Counter(listing.skipped.values()).items()):
        others = f" and {count - 1:,} more" if count > 1 else ""
        sentences.append(f"Skipped ({reason}): {examples[reason]}{others}.")
    sentences += [f"{finding.path}: {finding.message}" for finding in listing.findings]
    raise UsageError(" ".join([*sentences, "Use --wiki to select another directory."]))


class _DirectoryScanner:
    def __init__(self, config: Config) -> None:
        self.root = config.root
        self.listing = Listing([], set(), set(), {}, {}, [])
        # These are reported unless git ignores them.
        self._symlinked_directories: list[str] = []
        self._read_errors: dict[str, str] = {}
        try:
            self.exclude = compile_patterns(config.exclude) if config.exclude else None
        except ValueError as error:
            raise ConfigError(f"kg.toml: `exclude` has an invalid pattern: {error}") from error

    def scan_directory(self, prefix: str, skip_reason: str) -> list[_PendingDirectory]:
        """List the directory `prefix`, and return its subdirectories.

        `skip_reason` is why the directory has no pages, or "" if it can have some.
        """
        try:
            with os.scandir(self.root / prefix) as iterator:
                entries = list(iterator)
        except OSError as error:
            if not skip_reason:
                self._read_errors[prefix] = f"Cannot list this directory: {error.strerror}."
            return []
        subdirectories = []
        for entry in entries:
            path = prefix + entry.name
            if not path.isascii() and _replace_invalid_bytes(path) != path:
                if not skip_reason:
                    self._add_invalid_name(path, entry.is_dir(follow_symlinks=False))
            elif entry.is_file(follow_symlinks=False):
                if not is_markdown(path):
                    self._add_file(path, None)
                elif reason := skip_reason or self.get_file_skip_reason(path):
                    self._add_file(path, reason)
                else:
                    self.listing.pages.append(path)
            elif entry.is_symlink():
                self._add_symlink(path, skip_reason)
            elif entry.is_dir() and entry.name not in _VERSION_CONTROL_DIRECTORIES:
                self.listing.directories.add(path)
                reason = skip_reason or self.get_directory_skip_reason(path)
                subdirectories.append(_PendingDirectory(path + "/", reason))
        return subdirectories

    def apply_ignore_rules(self) -> Listing:
        """Complete the listing, with one lookup for all paths that git may ignore."""
        listing = self.listing
        paths = [*listing.pages, *self._symlinked_directories, *self._read_errors]
        ignored = find_ignored(self.root, filter(None, paths))
        for path in sorted(ignored.keys() & listing.pages):
            self._add_file(path, ignored[path])
        for path in self._symlinked_directories:
            if path not in ignored:
                listing.skipped[path] = SYMLINKED_DIRECTORY
        for path, message in self._read_errors.items():
            if path not in ignored:
                name = _replace_invalid_bytes(path) or "."
                listing.findings.append(Finding("unreadable", "error", name, 1, 1, message))
        return listing._replace(pages=sorted(path for path in listing.pages if path not in ignored))

    def get_file_skip_reason(self, path: str) -> str:
        """Return why the Markdown file `path` is not a page, or "". Git is not consulted."""
        name = path.rpartition("/")[2]
        if name.startswith("."):
            return "dot-file"
        if self.exclude and self.exclude(path):
            return "exclude"
        return "kg report" if name.startswith("_") and _REPORT_FILE_NAME.fullmatch(name) else ""

    def get_directory_skip_reason(self, path: str) -> str:
        """Return why the directory `path` has no pages, or "". Git is not consulted."""
        name = path.rpartition("/")[2]
        if name.startswith("."):
            return "dot-folder"
        if name.lower() in ("templates", "_templates"):
            return "templates"
        if name == "node_modules" or path == "staging":
            return name
        return "exclude" if self.exclude and self.exclude(path + "/") else ""

    def _add_file(self, path: str, skip_reason: str | None) -> None:
        """Record `path` as a file that is not a page. Only Markdown has a `skip_reason`."""
        self.listing.files.add(path)
        if skip_reason is not None:
            self.listing.skipped[path] = skip_reason

    def _add_symlink(self, path: str, skip_reason: str) -> None:
        target = Path(os.path.realpath(self.root / path))
        if target.is_relative_to(self.root):
            if os.path.isfile(target):
                self.listing.symlinks[path] = target.relative_to(self.root).as_posix()
        elif os.path.isdir(target) and not (skip_reason or self.get_directory_skip_reason(path)):
            self._symlinked_directories.append(path)
        self._add_file(path, (skip_reason or "symlink") if is_markdown(path) else None)

    def _add_invalid_name(self, path: str, is_directory: bool) -> None:
        if is_directory:
            is_relevant = not self.get_directory_skip_reason(path)
        else:
            is_relevant = is_markdown(path) and not self.get_file_skip_reason(path)
        if is_relevant:
            key = f"{path}/" if is_directory else path
            self._read_errors[key] = "This name is not UTF-8. Rename it."


def _replace_invalid_bytes(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def get_wiki_name(root: Path) -> str:
    """Return the X of `SCHEMA_X.md` in `root`, else the name of its directory or project."""
    directory = root.parent if root.name in ("wiki", ".llm-wiki") else root
    name = re.sub(r"[^\w-]+", "-", directory.name.removesuffix(".wiki")).strip("-_") or "wiki"
    return min(find_template_names(file.name for file in root.glob("SCHEMA_*.md")), default=name)
