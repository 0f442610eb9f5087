"""Resolution of a link target to a page or file."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from kg.pages.discovery import Listing
from kg.pages.editors import detect_editors
from kg.pages.encoded_names import list_encoded_names
from kg.pages.names import (
    INDEX_PAGE_STEMS,
    PAGE_EXTENSIONS,
    find_template_names,
    get_directory,
    get_stem,
    is_index_page,
    strip_extension,
)
from kg.pages.records import LinkKind, PageNames
from kg.pages.slugs import UrlKey, index_slugs, to_url_key
from kg.utils.normalization import normalize_key, normalize_name
from kg.utils.text import count_common_prefix

_OPTIONAL_EXTENSIONS = (*PAGE_EXTENSIONS, "")
_BARE_ANCHOR = re.compile(r"\S#\S")
_URL_QUERY = re.compile(r"\?[\w-]+=.*")


class Resolution(NamedTuple):
    path: str  # From the wiki root. It starts with `../` outside the wiki.
    kind: Literal["page", "file", "missing page", "missing file"]
    by_name: bool = False  # The target matched a name of the page, and not its path.
    alternatives: tuple[str, ...] = ()  # Other candidates at the same distance.
    is_inexact: bool = False  # It matched a name that the wiki's other tools do not resolve.


class _Step(NamedTuple):
    """A way to match a target, and the flags of the Resolution that it gives."""

    match: Callable[[str, LinkKind, str], Iterable[list[str]]]
    by_name: bool = False
    is_inexact: bool = False


class Resolver:
    """Resolves targets against one state of a wiki's files."""

    def __init__(self, root: Path, listing: Listing, names: Mapping[str, PageNames]) -> None:
        self.root = root
        self.listing = listing
        self.names = names
        self.pages = set(listing.pages)
        self.editors = detect_editors(listing)
        # The entries of each directory outside the wiki that has been listed.
        self.external_directories: dict[str, frozenset[str]] = {}
        self._search_cached = cache(self._search_target)
        self._root_prefix = f"../{root.name}/"

    def resolve(self, target: str, kind: LinkKind, source: str = "") -> Resolution | None:
        """Resolve `target`, a link of `kind` on the page `source`. Return None if it is broken.

        A bare target never resolves to `source`. A wikilink that is only a name resolves to
        `source` if no other page has that name.
        """
        directory = source.rpartition("/")[0]
        resolution = self._search_cached(target, kind, directory, None)
        if not resolution or (source != resolution.path and source not in resolution.alternatives):
            return resolution
        if kind == "bare":
            return self._search_target(target, kind, directory, source)
        if kind == "wiki" and "/" not in target and "#" not in target:
            other = self._search_target(target, kind, directory, source)
            # Another page's alias or title does not override the file name of `source`.
            if other and other.kind == "page" and (resolution.by_name or not other.by_name):
                return other
        return resolution

    def _search_target(
        self, target: str, kind: LinkKind, directory: str, excluded_path: str | None
    ) -> Resolution | None:
        spellings = list_target_spellings(target, kind)
        for step in self._markdown_steps if kind == "markdown" else self._wikilink_steps:
            for name in spellings:
                for candidates in step.match(name, kind, directory):
                    if excluded_path is not None:
                        candidates = [
                            path
                            for path in candidates
                            if self._resolve_symlink(path) != excluded_path
                        ]
                    if candidates:
                        return self._select_nearest(candidates, directory, step)
        return None

    @cached_property
    def _markdown_steps(self) -> list[_Step]:
        return [
            _Step(self._match_exact_path),
            _Step(self._match_path_suffix),
            _Step(self._match_normalized_path),
            _Step(self._match_slug, by_name=True),
            _Step(self._match_page_name, by_name=True, is_inexact=True),
            _Step(self._match_raw_source),
            _Step(self._match_encoded_name, by_name=True),
            _Step(self._match_directory),
        ]

    @cached_property
    def _wikilink_steps(self) -> list[_Step]:
        return [
            *([_Step(self._match_vault_root)] if self.editors.obsidian else []),
            _Step(self._match_exact_path),
            _Step(self._match_path_suffix),
            _Step(self._match_normalized_path),
            _Step(self._match_page_name, by_name=True, is_inexact=not self.editors.logseq),
            _Step(self._match_raw_source),
            _Step(self._match_encoded_name, by_name=True),
            _Step(self._match_slug, by_name=True, is_inexact=True),
            _Step(self._match_directory),
        ]

    # Each step yields groups of candidates, the best group first.

    def _match_vault_root(self, name: str, _: LinkKind, __: str) -> Iterator[list[str]]:
        """Match `name` as a file at the root, in any case, as Obsidian does first."""
        for extension in _OPTIONAL_EXTENSIONS:
            file_name = name + extension
            if paths := self._root_files_by_name.get(file_name.lower()):
                yield [file_name] if file_name in paths else paths

    def _match_exact_path(self, name: str, kind: LinkKind, directory: str) -> Iterator[list[str]]:
        for candidate_path in self._list_candidate_paths(name, kind, directory):
            for extension in () if name.endswith("/") else _OPTIONAL_EXTENSIONS:
                if self._is_file(file_path := candidate_path + extension):
                    yield [file_path]
            if not candidate_path or candidate_path in self.listing.directories:
                prefix = f"{candidate_path}/" if candidate_path else ""
                file_paths = [
                    prefix + page + extension
                    for page in INDEX_PAGE_STEMS
                    for extension in PAGE_EXTENSIONS
                ]
                yield from ([file_path] for file_path in file_paths if self._is_file(file_path))

    def _match_path_suffix(self, name: str, _: LinkKind, __: str) -> Iterator[list[str]]:
        if not _is_anchored(name) and (candidates := self._find_by_stem(name)):
            suffix = "/" + name.rstrip("/")
            suffixes = tuple([suffix + extension for extension in _OPTIONAL_EXTENSIONS])
            yield [path for _, path in candidates if path.endswith(suffixes)]
            yield [path for link_name, path in candidates if link_name.endswith(suffix)]

    def _match_normalized_path(
        self, name: str, kind: LinkKind, directory: str
    ) -> Iterator[list[str]]:
        candidates = [
            (normalize_name(link_name), path) for link_name, path in self._find_by_stem(name)
        ]
        if not candidates:
            return
        for candidate_path in self._list_candidate_paths(name, kind, directory):
            expected_name = normalize_name(strip_extension(candidate_path))
            yield _prefer_case_insensitive_match(
                name, [path for link_name, path in candidates if link_name == expected_name]
            )
        if not _is_anchored(name):
            suffix = "/" + normalize_name(strip_extension(name.rstrip("/")))
            yield _prefer_case_insensitive_match(
                name, [path for link_name, path in candidates if link_name.endswith(suffix)]
            )

    def _match_page_name(self, name: str, _: LinkKind, __: str) -> Iterator[list[str]]:
        key = normalize_name(strip_extension(name))
        return (index.get(key, []) for index in self._name_indexes)

    def _match_encoded_name(self, name: str, _: LinkKind, __: str) -> Iterator[list[str]]:
        if self._pages_by_encoded_name:
            yield self._pages_by_encoded_name.get(normalize_name(strip_extension(name)), [])

    def _match_slug(self, name: str, kind: LinkKind, directory: str) -> Iterator[list[str]]:
        # A target such as `..` names a directory, whatever slug equals that directory's name.
        if self._pages_by_url and name.rstrip("/").rpartition("/")[2].strip("."):
            for candidate_path in self._list_candidate_paths(name, kind, directory):
                yield self._pages_by_url.get(to_url_key(candidate_path), [])

    def _match_raw_source(self, name: str, _: LinkKind, __: str) -> Iterator[list[str]]:
        """Match `name` as a path suffix in the `raw/` directory next to the wiki."""
        if not _is_anchored(name):
            suffixes = tuple(f"/{name}{extension}" for extension in ("", *PAGE_EXTENSIONS))
            yield [
                path
                for path in self._raw_paths_by_stem.get(get_stem(name), ())
                if path.endswith(suffixes)
            ]

    def _match_directory(self, name: str, kind: LinkKind, directory: str) -> Iterator[list[str]]:
        """Match `name` as a directory without an index page, which a Markdown link can open."""
        if kind == "markdown" or "/" in name:
            for candidate_path in self._list_candidate_paths(name, kind, directory):
                if (
                    not candidate_path
                    or candidate_path in self.listing.directories
                    or self._has_external_entry(candidate_path, "/")
                ):
                    yield [candidate_path or "."]

    def _list_candidate_paths(self, name: str, kind: LinkKind, directory: str) -> Iterator[str]:
        """Yield the root-relative paths that `name` can denote from `directory`, best first."""
        if name.startswith("/"):
            base_directories = [""]
        elif kind == "markdown" or "/" not in name or _is_anchored(name):
            base_directories = [directory, ""]
        else:
            base_directories = ["", directory]
        root_prefix = self._root_prefix
        for base_directory in dict.fromkeys([*base_directories, ".."]):
            candidate_path = posixpath.normpath(f"{base_directory or '.'}/{name.lstrip('/')}")
            # The wiki's directory name alone must not resolve to its index page.
            if base_directory != ".." or "/" in name or candidate_path + "/" != root_prefix:
                yield (
                    ""
                    if candidate_path == "."
                    else (candidate_path + "/").removeprefix(root_prefix).rstrip("/")
                )

    def _is_file(self, path: str) -> bool:
        return (
            path in self.pages or path in self.listing.files or self._has_external_entry(path, "")
        )

    def _has_external_entry(self, path: str, suffix: str) -> bool:
        """Return whether `path` exists outside the wiki. `suffix` is "/" for a directory."""
        if not path.startswith("../"):
            return False
        directory, _, name = path.rpartition("/")
        return name + suffix in self._get_external_names(directory)

    def _get_external_names(self, directory: str) -> frozenset[str]:
        if directory not in self.external_directories:
            self.external_directories[directory] = list_external_directory(self.root, directory)
        return self.external_directories[directory]

    def _resolve_symlink(self, path: str) -> str:
        return self.listing.symlinks.get(path, path)

    def _select_nearest(self, candidates: list[str], directory: str, step: _Step) -> Resolution:
        if len(candidates) > 1:
            candidates = [
                path for path in candidates if self._resolve_symlink(path) in self.pages
            ] or candidates
            distances = {path: _compute_distance(directory, path) for path in candidates}
            min_distance = min(distances.values())
            candidates = sorted(
                path for path, distance in distances.items() if distance == min_distance
            )
        path, *alternatives = dict.fromkeys(map(self._resolve_symlink, candidates))
        kind: Literal["page", "file"] = "page" if path in self.pages else "file"
        return Resolution(path, kind, step.by_name, tuple(alternatives), step.is_inexact)

    def _find_by_stem(self, name: str) -> list[tuple[str, str]]:
        """Return the link name and path of each file with the normalized stem of `name`."""
        return self._paths_by_stem.get(normalize_key(get_stem(name.rstrip("/"))), [])

    @cached_property
    def templates(self) -> frozenset[str]:
        return find_template_names(self.listing.pages)

    @cached_property
    def _paths_by_stem(self) -> dict[str, list[tuple[str, str]]]:
        index = defaultdict(list)
        for path in (*self.listing.pages, *self.listing.files):
            for link_name in _list_link_names(path):
                index[normalize_key(link_name.rpartition("/")[2])].append((link_name, path))
        return index

    @cached_property
    def _root_files_by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in (*self.listing.pages, *self.listing.files):
            if "/" not in path:
                index[path.lower()].append(path)
        return index

    @cached_property
    def _pages_by_encoded_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self.listing.pages:
            for name in list_encoded_names(path):
                index[normalize_name(strip_extension(name))].append(path)
        return index

    @cached_property
    def _pages_by_url(self) -> dict[UrlKey, list[str]]:
        return index_slugs(self.names)

    @cached_property
    def _raw_paths_by_stem(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        pending = [] if self.root.name == "raw" else ["../raw"]
        while pending:
            directory = pending.pop()
            for name in self._get_external_names(directory):
                if not name.endswith("/"):
                    index[strip_extension(name)].append(f"{directory}/{name}")
                elif not name.startswith("."):
                    pending.append(f"{directory}/{name[:-1]}")
        return index

    @cached_property
    def _name_indexes(self) -> list[dict[str, list[str]]]:
        indexes: list[dict[str, list[str]]] = [defaultdict(list) for _ in PageNames().groups]
        for path, names in self.names.items():
            for index, texts in zip(indexes, names.groups, strict=True):
                for text in texts:
                    index[normalize_name(strip_extension(text))].append(path)
        return indexes


def list_target_spellings(target: str, kind: LinkKind) -> list[str]:
    """Return the names that `target`, a link of `kind`, can denote. The last is fully decoded."""
    if kind == "bare" and not _BARE_ANCHOR.search(target):
        name = target
    else:
        name = target.partition("#")[0].strip()
    # `[[C# basics]]` can be a page, though `#` usually starts an anchor.
    spellings = [target] if name != target and kind != "markdown" else []
    if kind == "markdown":
        name = _URL_QUERY.sub("", name)
    spellings += [name, unquote(name).replace("\\", "/")] if "%" in name or "\\" in name else [name]
    return list(filter(None, spellings))


def list_external_directory(root: Path, directory: str) -> frozenset[str]:
    """Return the names in `directory`, relative to `root`. Subdirectory names end in `/`."""
    try:
        with os.scandir(root / directory) as entries:
            return frozenset(
                f"{entry.name}/" if entry.is_dir(follow_symlinks=False) else entry.name
                for entry in entries
            )
    except (OSError, ValueError):
        return frozenset()


def _prefer_case_insensitive_match(name: str, paths: list[str]) -> list[str]:
    """Return the `paths` whose stem equals that of `name` except for case, else all `paths`.

    As in Obsidian, `[[AICommand]]` resolves to `aicommand` rather than `ai-command`.
    """
    return [
        path for path in paths if get_stem(path).casefold() == get_stem(name).casefold()
    ] or paths


def _list_link_names(path: str) -> Iterable[str]:
    """Return `path` without its page extension and, for an index page, its directory."""
    name = strip_extension(path)
    return (name, get_directory(path)) if "/" in path and is_index_page(path) else (name,)


def _is_anchored(name: str) -> bool:
    return name.startswith(("/", "./", "../"))


def _compute_distance(directory: str, path: str) -> tuple[int, int]:
    """Return the number of levels up, and then down, from `directory` to the file `path`."""
    source_parts = [*filter(None, directory.split("/"))]
    target_parts = [*filter(None, get_directory(path).split("/"))]
    common_depth = count_common_prefix(source_parts, target_parts)
    return len(source_parts) - common_depth, len(target_parts) - common_depth
