"""`kg promote` and `kg reject`: moving a staged item into the wiki, or to the rejected items."""

import datetime
from typing import NamedTuple

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.config import Config
from kg.edit.bookkeeping import plan_bookkeeping
from kg.edit.change import Change, EditablePage, apply_tentatively
from kg.edit.log import NewLogEntry, plan_log_entry
from kg.edit.page_format import find_special_page
from kg.edit.transaction import lock_for_editing
from kg.errors import EditError, GateError, UsageError
from kg.graph.source_files import has_local_sources
from kg.lint.gate.comparison import ChangeComparison, VerifyResult
from kg.lint.gate.verify import select_gate_rules
from kg.lint.runner import lint_snapshot
from kg.pages.reader import read_text_or_empty
from kg.staging.items import (
    StagedItem,
    find_staged_item,
    get_promotion_error,
    plan_unstaging,
    reject_item,
    to_change,
)
from kg.utils.text import escape_markdown


class Promotion(NamedTuple):
    changes: list[Change]
    verification: VerifyResult


@retry_on_corrupt_cache
def promote_item(config: Config, name: str, today: datetime.date) -> Promotion:
    """Move the staged item `name` into the wiki. Raise GateError if it adds a finding."""
    with lock_for_editing(config):
        item = find_staged_item(config.root, name)
        if error := get_promotion_error(config, item):
            raise EditError(f"{error} Copy what you need from {item.path} manually, and reject it.")
        return _apply_and_verify(config, item, today)


def _apply_and_verify(config: Config, item: StagedItem, today: datetime.date) -> Promotion:
    """Apply `item` and compare with the working tree before it, which needs no git commit."""
    notes = [f"Its prose is by the model {escape_markdown(item.model)}."] if item.model else []
    entry = NewLogEntry(today, item.verb, item.subject, notes)
    rules = select_gate_rules(config)
    deletions = plan_unstaging(config.root, item)
    with Cache(config).open_snapshot(today) as snapshot:
        changes = plan_bookkeeping(snapshot, to_change(config, item), entry)
        old_findings = lint_snapshot(snapshot, rules, today)
        rules = rules.with_local_sources(has_local_sources(snapshot.pages))
        old_pages = set(snapshot.by_path)
    old_texts = {change.path: EditablePage(change.path, change.before).text for change in changes}

    def read_old_text(path: str) -> str:
        return old_texts[path] if path in old_texts else read_text_or_empty(config.root, path)

    edited_paths = [change.path for change in changes if not change.is_new]
    model_page = item.target if item.model else None
    with apply_tentatively(config.root, changes, deletions):
        with Cache(config).open_snapshot(today) as snapshot:
            comparison = ChangeComparison(snapshot, read_old_text, edited_paths, old_pages)
            result = comparison.evaluate(old_findings, rules, config, today, model_page)
        if result.findings:
            message = f"{item.path} stays staged. Fix these findings in that file."
            raise GateError(message, result.findings)
    return Promotion(changes, result)


@retry_on_corrupt_cache
def reject_and_log(config: Config, name: str, reason: str, today: datetime.date) -> str:
    """Reject the staged item `name`, log `reason`, and return the item's new path."""
    if not reason.strip():
        raise UsageError(f"Cannot reject `{name}`: the reason must not be empty.")
    with lock_for_editing(config):
        item = find_staged_item(config.root, name)
        notes = [escape_markdown(f"Reason: {reason}")]
        entry = NewLogEntry(today, "reject", item.subject or item.name, notes)
        with Cache(config).open_snapshot() as snapshot:
            has_log = find_special_page(snapshot, "log")
            log_changes = [plan_log_entry(snapshot, entry)] if has_log else []
        return reject_item(config.root, item, reason, today, log_changes)
