"""Whether two spellings of a link, in two versions of a page, lead to the same file."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from kg.freshness.content import Atom
from kg.freshness.history import History, Version
from kg.pages.discovery import Listing
from kg.pages.names import get_directory, get_stem, is_markdown
from kg.pages.records import LinkKind
from kg.pages.resolver import Resolver, list_target_spellings
from kg.utils.fuzzy_match import get_edit_distance
from kg.utils.normalization import normalize_name

_MIN_CORRECTED_NAME_CHARACTERS = 4


class LinkTargets:
    """Resolves links in the `history` of the repository at `top`.

    `get_resolver` returns the resolver of the current wiki, whose root is `root`.
    """

    def __init__(
        self, history: History, top: Path, root: Path, get_resolver: Callable[[], Resolver]
    ) -> None:
        self._history = history
        self._top = top
        self._root_prefix = Path(os.path.relpath(root, top)).as_posix()
        self._get_resolver = get_resolver
        self._resolve_among = cache(self._resolve_among_paths)

    def is_same_target(self, old: Atom, old_page: Version, new: Atom, new_page: Version) -> bool:
        """Return whether the link `old` in `old_page` meant what `new` does in `new_page`.

        Adding a file can retarget `old`, so it is also resolved just before `new_page`.
        """
        target = self._identify_target(new, new_page)
        old_target = self._identify_target(old, old_page)
        if old_target == target or any(
            self._identify_target(old, old_page._replace(commit=commit)) == target
            for commit in self._history.commits[new_page.commit].parents
        ):
            return True
        if isinstance(old_target, str) and isinstance(target, int) and old.kind != "bare":
            return _is_corrected_name(old_target, _to_name_key(new.text.partition("#")[0]))
        return False

    def _identify_target(self, link: Atom, page: Version) -> int | str:
        """Return the file id of the target of `link` in `page`, or else a normalized name."""
        kind: LinkKind = "bare" if link.kind == "code" else link.kind
        names = list_target_spellings(link.text, kind)
        if not names or link.text.startswith("#"):
            return page.file_id
        paths = self._paths_by_name.get(_to_name_key(names[-1]), ())
        for find_path in (self._history.find_path, self._history.find_later_path):
            files = {path: file for path in paths if (file := find_path(path, page.commit))}
            if files and (path := self._resolve_among(tuple(files), link.text, kind, page.path)):
                return files[path].file_id
        # A title, an alias or a file that git ignores.
        source = posixpath.relpath(f"/{page.path}", f"/{self._root_prefix}")
        if resolution := self._get_resolver().resolve(link.text, kind, source):
            path = posixpath.normpath(f"{self._root_prefix}/{resolution.path}")
            version = self._history.find_path(path)
            return version.file_id if version else f"/{path}"
        return link.text if kind == "bare" else normalize_name(get_stem(names[-1]))

    def _resolve_among_paths(
        self, paths: tuple[str, ...], target: str, kind: LinkKind, source: str
    ) -> str | None:
        """Return the one of `paths` that `target` means on `source`. All are from the top."""
        if len(paths) == 1 and "/" not in target:
            return paths[0]
        pages = [path for path in paths if is_markdown(path)]
        directories = set(map(get_directory, paths))
        listing = Listing(pages, set(paths) - set(pages), directories, {}, {}, [])
        if target.startswith("/"):
            target = posixpath.normpath(f"/{self._root_prefix}{target}")
        resolution = Resolver(self._top, listing, {}).resolve(target, kind, source)
        return resolution.path if resolution and resolution.path in paths else None

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in sorted(self._history.paths):
            key = _to_name_key(path)
            paths[key].append(path)
            if key in ("index", "readme"):
                paths[_to_name_key(get_directory(path))].append(path)
        return paths


def _to_name_key(path: str) -> str:
    return normalize_name(get_stem(path.rstrip("/")))


def _is_corrected_name(broken_name: str, name: str) -> bool:
    """Return whether `broken_name` is a misspelling or a short form of the page `name`."""
    shorter, longer = sorted((broken_name, name), key=len)
    has_same_digits = [*filter(str.isdigit, shorter)] == [*filter(str.isdigit, longer)]
    is_similar = shorter in longer or get_edit_distance(shorter, longer) <= 1
    return is_similar and has_same_digits and len(shorter) >= _MIN_CORRECTED_NAME_CHARACTERS
