"""`staging/`: new pages and updates that await review.

An item is `NAME.md`, the proposed page, and `NAME.json`, its target path and other metadata.
"""

import datetime
import hashlib
import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from kg.config import Config
from kg.edit.change import Change, EditablePage, apply_changes, plan_deletion
from kg.edit.journal import Step
from kg.edit.log import get_author
from kg.edit.page_format import check_page_path
from kg.errors import EditError, UsageError
from kg.pages.names import get_stem, is_hidden, strip_extension
from kg.utils.files import dump_versioned_json, read_versioned_json
from kg.utils.fuzzy_match import find_close_matches, format_suggestions
from kg.utils.normalization import normalize_name

_STAGING_DIRECTORY = "staging"
_REJECTED_PREFIX = "rejected/"
_FORMAT_VERSION = 1


class StagedItem(NamedTuple):
    name: str
    target: str  # The page's path after promotion.
    base: str = ""  # For an update: the SHA-256 of the text that it is based on.
    verb: str = "create"  # For the log.
    subject: str = ""
    date: str = ""
    by: str = ""
    model: str = ""  # The model that wrote the prose.

    @property
    def path(self) -> str:
        return f"{_STAGING_DIRECTORY}/{self.name}.md"

    @property
    def metadata_path(self) -> str:
        return f"{_STAGING_DIRECTORY}/{self.name}.json"


def _compute_sha256(source: EditablePage) -> str:
    return hashlib.sha256(source.text.encode()).hexdigest()


def list_staged_items(root: Path) -> list[StagedItem]:
    """Return the staged items of `root`. One without metadata is a new page of the same path."""
    items = []
    for file in sorted((root / _STAGING_DIRECTORY).rglob("*.md")):
        name = file.relative_to(root / _STAGING_DIRECTORY).as_posix().removesuffix(".md")
        if file.is_file() and not (name.startswith(_REJECTED_PREFIX) or is_hidden(name)):
            item = StagedItem(name, f"{name}.md", subject=get_stem(name))
            metadata_file = root / item.metadata_path
            metadata = (
                read_versioned_json(metadata_file, _FORMAT_VERSION)
                if metadata_file.exists()
                else {}
            )
            fields = {key: str(metadata[key]) for key in item._fields[1:] if key in metadata}
            items.append(item._replace(**fields))
    return items


def find_staged_item(root: Path, name: str) -> StagedItem:
    """Return the one staged item that matches `name`, exactly or else after normalization."""
    items = list_staged_items(root)
    item_name = strip_extension(name).rpartition(f"{_STAGING_DIRECTORY}/")[2]
    matches = [item for item in items if item.name == item_name]
    if not matches:
        matches = [item for item in items if normalize_name(item.name) == normalize_name(item_name)]
    if len(matches) != 1:
        hint = format_suggestions(find_close_matches(item_name, [item.name for item in items]))
        raise UsageError(
            f"Nothing is staged as `{name}`.{hint} Run `kg staging` to list the items."
        )
    return matches[0]


def _find_unused_name(root: Path, name: str) -> str:
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(
        candidate
        for candidate in names
        if not os.path.lexists(root / _STAGING_DIRECTORY / f"{candidate}.md")
    )


def _plan_item(root: Path, item: StagedItem, text: str, **extra_metadata: str) -> list[Change]:
    """Plan the files of `item`. The page is last, because metadata alone is not an item."""
    metadata = {key: value for key, value in item._asdict().items() if key != "name"}
    metadata_change = (
        EditablePage.read_or_new(root, item.metadata_path)
        .plan_splices(())
        ._replace(after=dump_versioned_json(_FORMAT_VERSION, metadata | extra_metadata))
    )
    return [metadata_change, Change(item.path, "", text, is_new=True)]


def stage_change(
    root: Path, change: Change, verb: str, subject: str, today: datetime.date, model: str = ""
) -> StagedItem:
    """Write `change` as a staged item. `verb` and `subject` are for its log entry."""
    base = "" if change.is_new else _compute_sha256(EditablePage(change.path, change.before))
    name = _find_unused_name(root, get_stem(change.path))
    item = StagedItem(name, change.path, base, verb, subject, str(today), get_author(root), model)
    apply_changes(root, _plan_item(root, item, change.after))
    return item


def to_change(config: Config, item: StagedItem) -> Change:
    """Return the change from the current target of `item` to its staged text."""
    check_page_path(config, item.target)
    text = EditablePage.read(config.root, item.path).plan_splices(()).after
    return EditablePage.read_or_new(config.root, item.target).plan_splices(())._replace(after=text)


def get_promotion_error(config: Config, item: StagedItem) -> str | None:
    """Return why `item` cannot be promoted, or None if it can."""
    try:
        change = to_change(config, item)
    except EditError as error:
        return str(error)
    if not item.base:
        return None if change.is_new else f"The target {item.target} already exists."
    if change.is_new or _compute_sha256(EditablePage(change.path, change.before)) != item.base:
        return f"{item.target} has changed since this update was staged."
    return None


def plan_unstaging(root: Path, item: StagedItem) -> list[Step]:
    """Return the steps that delete the files of `item`."""
    paths = [path for path in (item.path, item.metadata_path) if os.path.lexists(root / path)]
    return [plan_deletion(root, path) for path in paths]


def reject_item(
    root: Path,
    item: StagedItem,
    reason: str,
    today: datetime.date,
    log_changes: Sequence[Change] = (),
) -> str:
    """Move `item` to the rejected items and make `log_changes`, atomically. Return its new path."""
    rejected = item._replace(name=_find_unused_name(root, _REJECTED_PREFIX + item.name))
    deletions = plan_unstaging(root, item)
    text = EditablePage.read(root, item.path).plan_splices(()).after
    changes = _plan_item(
        root, rejected, text, rejected=str(today), rejected_by=get_author(root), reason=reason
    )
    apply_changes(root, [*changes, *log_changes], deletions)
    return rejected.path


class StagingStatus(NamedTuple):
    item: StagedItem
    obstacle: str  # Why it cannot be promoted. Empty if it can.


def list_staging_statuses(config: Config) -> list[StagingStatus]:
    """Return each staged item of the wiki in `config`, with its promotion error."""
    items = list_staged_items(config.root)
    return [StagingStatus(item, get_promotion_error(config, item) or "") for item in items]
