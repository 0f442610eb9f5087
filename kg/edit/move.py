"""Moving a page so that every link keeps its target."""

import os
import posixpath
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.edit.change import Change, EditablePage, Splice, apply_changes
from kg.edit.journal import Step, is_path_taken
from kg.edit.relink import (
    choose_link_target,
    choose_page_name,
    find_link_definitions,
    retarget_link,
)
from kg.edit.transaction import lock_for_editing, run_edit
from kg.errors import EditError, UsageError
from kg.graph.compiler import Compiler
from kg.pages.change_detection import get_name_keys, get_path_keys
from kg.pages.discovery import get_skip_reason
from kg.pages.link_checker import get_link_target
from kg.pages.lookup import find_by_name
from kg.pages.names import get_directory, is_markdown
from kg.pages.records import Link, PageNames
from kg.pages.resolver import Resolution

_MAX_NAME_BYTES = 255


def move_page(config: Config, name: str, destination: str, write: bool) -> list[Change]:
    """Return the changes that move the page `name` to `destination`, and apply them if `write`.

    If recovery completes an interrupted run of the same move, return the changes of that run.
    """
    if not write:
        return run_edit(config, partial(plan_move, name=name, destination=destination), write=False)
    with lock_for_editing(config) as completed_steps:
        changes = _plan_unless_recovered(config, os.fspath(name), destination, completed_steps)
        if changes is None:
            return _to_changes(config.root, completed_steps)
        apply_changes(config.root, changes)
    return changes


@retry_on_corrupt_cache
def _plan_unless_recovered(
    config: Config, name: str, destination: str, completed_steps: list[Step]
) -> list[Change] | None:
    """Plan the move of `name` to `destination`. Return None if it is in `completed_steps`."""
    with Cache(config).open_snapshot() as snapshot:
        if any(_is_same_move(snapshot, step, name, destination) for step in completed_steps):
            return None
        return plan_move(snapshot, name, destination)


def _is_same_move(snapshot: Snapshot, step: Step, name: str, destination: str) -> bool:
    """Return whether the completed `step` moved the page `name` to `destination`."""
    if step.destination not in snapshot.by_path or step.path in snapshot.by_path:
        return False
    if _resolve_destination(snapshot, step.path, destination) != step.destination:
        return False
    if Path(name).resolve() == snapshot.config.root / step.path:
        return True
    # `name` is resolved in the wiki as it was before the move.
    resolver = _Move(snapshot, step.destination, step.path).new_compiler.resolver
    try:
        return find_by_name(resolver, name).path == step.path
    except UsageError:
        return False


def _to_changes(root: Path, steps: list[Step]) -> list[Change]:
    """Return the changes that the `steps` of a completed move made, the move first."""
    changes = {
        step.path: Change(step.path, step.before or "", step.after or "")
        for step in steps
        if not step.destination
    }
    moves = []
    for step in steps:
        if step.destination:
            unchanged = EditablePage.read(root, step.destination).plan_splices(())
            change = changes.pop(step.destination, unchanged)
            moves.append(change._replace(path=step.path, moved_to=step.destination))
    return [*moves, *changes.values()]


def plan_move(snapshot: Snapshot, name: str, destination: str) -> list[Change]:
    """Return the move of the page `name` to `destination`, then the changes to linking pages."""
    old_path = snapshot.lookup.find_file(name).path
    if old_path not in snapshot.files.listing.pages:
        raise UsageError(
            f"`{name}` is {old_path}, which is a file but not a page, and `kg mv` moves only "
            "pages. Move it with `git mv`, then correct the broken links that `kg lint` reports."
        )
    new_path = _resolve_destination(snapshot, old_path, destination)
    _check_destination(snapshot, old_path, new_path)
    move = _Move(snapshot, old_path, new_path)
    keys = get_name_keys(snapshot.names.get(old_path, PageNames()))
    for path in (old_path, new_path, *map(str, Path(new_path).parents)):
        keys |= set(get_path_keys(f"{snapshot.config.root.name}/{path}"))
    linking_paths = {
        path
        for path, page_keys in snapshot.page_cache.load_column("keys").items()
        if keys & page_keys
    }
    changes = [move.plan_relink(path) for path in [old_path, *sorted(linking_paths - {old_path})]]
    return [
        changes[0]._replace(moved_to=new_path),
        *(change for change in changes[1:] if change.after != change.before),
    ]


def _resolve_destination(snapshot: Snapshot, old_path: str, destination: str) -> str:
    """Return `destination` as a page path relative to the wiki root.

    It starts at the root, unless it enters the wiki from a working directory outside.
    """
    root = snapshot.config.root
    absolute_path = Path(os.path.abspath(destination))
    if absolute_path.is_relative_to(root) and (
        os.path.isabs(destination) or not Path.cwd().is_relative_to(root)
    ):
        trailing_slash = "/" if destination.endswith("/") else ""
        destination = absolute_path.relative_to(root).as_posix() + trailing_slash
    if destination.endswith("/") or os.path.isdir(root / destination):
        destination = posixpath.join(destination, posixpath.basename(old_path))
    return posixpath.normpath(
        destination if is_markdown(destination) else destination + Path(old_path).suffix
    )


def _check_destination(snapshot: Snapshot, old_path: str, path: str) -> None:
    root = snapshot.config.root
    if any(len(name.encode(errors="replace")) > _MAX_NAME_BYTES for name in path.split("/")):
        raise UsageError(
            f"The destination `{path}` is too long: a file or directory name has at most "
            f"{_MAX_NAME_BYTES} bytes."
        )
    if (
        not path.isprintable()
        or (root / path).resolve() != root / path
        or path.startswith(("/", "../"))
    ):
        raise EditError(
            f"The destination {path} must be a printable path inside the wiki, with no symlink."
        )
    if is_path_taken(root / path, root / old_path):
        raise EditError(f"Cannot move {old_path}: the destination {path} already exists.")
    if reason := get_skip_reason(snapshot.config, path):
        raise EditError(f"Cannot move {old_path}: {path} would not be a page ({reason}).")
    if old_path in snapshot.files.listing.symlinks.values():
        raise EditError(f"Cannot move {old_path}: it is the target of a symlink.")


class _Move:
    """Rewrites links, using one compiler for the wiki before the move and one for after."""

    def __init__(self, snapshot: Snapshot, old_path: str, new_path: str) -> None:
        self.old_path = old_path
        self.new_path = new_path
        self.config = snapshot.config
        self.old_compiler = snapshot.compiler
        listing = snapshot.files.listing
        listing = listing._replace(
            pages=sorted(map(self._map_path, listing.pages)),
            directories=listing.directories
            | {directory.as_posix() for directory in Path(new_path).parents[:-1]},
        )
        names = {self._map_path(path): names for path, names in snapshot.names.items()}
        self.new_compiler = Compiler(self.config, snapshot.vocabulary, listing, names)

    def _map_path(self, path: str) -> str:
        return self.new_path if path == self.old_path else path

    def plan_relink(self, path: str) -> Change:
        """Return the change that keeps the targets of the links in the page at `path`."""
        source = EditablePage.read(self.config.root, path)
        links = self.old_compiler.resolve_links(source.page)
        splices = [splice for link, match in links for splice in self._relink(source, link, match)]
        splices += self._relink_definitions(source, splices, [link for link, _ in links])
        change = source.plan_splices(splices)
        self._check_links_preserved(source, EditablePage(self._map_path(path), change.after), links)
        return change

    def _relink_definitions(
        self, source: EditablePage, link_splices: list[Splice], links: list[Link]
    ) -> list[Splice]:
        """Retarget the link definitions in `source`. Rename a label that only a wikilink uses."""
        text = source.text
        splices: list[Splice] = []
        renamed_targets = {
            text[splice.start : splice.end]: splice.text
            for splice in link_splices
            if text.endswith("[[", 0, splice.start)
        }
        used_targets = {
            link.target for link in links if link.kind == "markdown" and text[link.end - 1] == "]"
        }
        for link in find_link_definitions(source):
            if match := self.old_compiler.resolver.resolve(link.target, "markdown", source.path):
                splices += self._relink(source, link._replace(label=""), match)
            label = link.label.partition("|")[0].partition("#")[0]
            if label in renamed_targets and link.target not in used_targets:
                splices.append(
                    Splice(link.offset + 1, link.offset + 1 + len(label), renamed_targets[label])
                )
        return splices

    def _relink(self, source: EditablePage, link: Link, old_match: Resolution) -> Iterator[Splice]:
        """Retarget `link`, unless it still resolves to `old_match` after the move."""
        old_target = get_link_target(link, self.config.label_first)
        source_path = self._map_path(source.path)
        expected = old_match._replace(path=self._map_path(old_match.path))
        is_relative = link.kind == "markdown" or old_target.startswith(("./", "../"))
        has_new_base = (
            is_relative
            and get_directory(source_path) != get_directory(source.path)
            and old_target[0] != "/"
        )
        if old_match.kind.startswith("missing"):
            is_valid = not has_new_base
        else:
            new_match = self.new_compiler.resolver.resolve(old_target, link.kind, source_path)
            is_valid = (
                new_match is not None
                and new_match.path == expected.path
                and new_match.kind == expected.kind
                and new_match.by_name == expected.by_name
                and len(new_match.alternatives) <= len(old_match.alternatives)
            )
            # kg would still find it, but other tools need the exact path.
            is_valid &= old_match.by_name or not (has_new_base or old_match.path == self.old_path)
        if is_valid:
            return
        resolver = self.new_compiler.resolver
        name = choose_page_name(
            resolver, link, old_target, source_path, old_match.path, expected.path
        ) or choose_link_target(resolver, link, old_target, source_path, expected)
        if name:
            yield from retarget_link(source, link, old_target, name, old_match.path)

    def _check_links_preserved(
        self, old: EditablePage, new: EditablePage, links: list[tuple[Link, Resolution]]
    ) -> None:
        """Raise EditError unless `new` has the targets in `links`, and no new parse problem."""
        new_links = self.new_compiler.resolve_links(new.page)
        is_equivalent = len(new_links) == len(links) and len(new.page.problems) <= len(
            old.page.problems
        )
        for (link, old_match), (_, new_match) in zip(links, new_links, strict=False):
            is_created_by_move = (
                old_match.kind == "missing page" and new_match.path == self.new_path
            )
            if (self._map_path(old_match.path), old_match.kind) != (
                new_match.path,
                new_match.kind,
            ) and not is_created_by_move:
                line = old.text.count("\n", 0, link.offset) + 1
                raise EditError(
                    f"{old.path}:{line}: the link `{link.target}` would not keep its target, so "
                    "nothing was moved. Choose another destination, or rewrite that link first."
                )
        if not is_equivalent:
            raise EditError(
                f"The move to {self.new_path} would change how {old.path} is parsed, so nothing "
                "was moved. Choose another destination, or double-quote the values that link to it."
            )
