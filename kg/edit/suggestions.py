"""Inserting a section at the top of `_suggestions.md`, keeping the existing text."""

import datetime
import re
from collections.abc import Callable
from pathlib import Path

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.dreamer.nightly import SuggestionSection
from kg.edit.change import Change, EditablePage, Splice, apply_changes
from kg.edit.transaction import lock_for_editing

_FILE = "_suggestions.md"
_TITLE = re.compile(r"\s*# .*\n?")


def prepend_suggestions(root: Path, section: SuggestionSection) -> str:
    """Write `section` and its files under `root` as one transaction, and return its text."""
    changes = _plan_section(root, section)
    for path, text in section.files.items():
        changes.append(EditablePage.read_or_new(root, path).plan_replacement(text))
    apply_changes(root, changes)
    return "\n".join(section.lines)


def _plan_section(root: Path, section: SuggestionSection) -> list[Change]:
    source = EditablePage.read_or_new(root, _FILE)
    text = source.text
    content = "\n".join(section.lines)
    if content.strip() in _find_section_text(text, section.heading):
        return []  # An interrupted run already wrote it.
    title = _TITLE.match(text, source.page.body_offset)
    start = title.end() if title else source.page.body_offset
    first_section = re.compile(r"^## \d{4}-\d\d-\d\d", re.MULTILINE).search(text, start)
    offset = first_section.start() if first_section else start
    if text.strip():
        prefix = "\n" * (2 - text[:offset][-2:].count("\n")) if offset else ""
    else:
        prefix = "# Suggestions\n\n"
    body = "\n".join(["", "- [ ] UNREVIEWED", "", *section.lines, "", ""])
    return [source.plan_splices([Splice(offset, offset, f"{prefix}## {section.heading}\n{body}")])]


def _find_section_text(text: str, heading: str) -> str:
    return "".join(re.findall(rf"^## {heading}\n(.*?)(?=^## |\Z)", text, re.MULTILINE | re.DOTALL))


@retry_on_corrupt_cache
def update_suggestions(
    config: Config,
    plan_section: Callable[[Snapshot, datetime.date], SuggestionSection | None],
    today: datetime.date,
) -> str:
    """Add the section that `plan_section` returns, if any, and return its text."""
    with lock_for_editing(config):
        with Cache(config).open_snapshot(today) as snapshot:
            section = plan_section(snapshot, today)
        return prepend_suggestions(config.root, section) if section else ""
