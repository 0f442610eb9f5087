"""Completing or rolling back a transaction without overwriting changes made outside it."""

from contextlib import suppress
from pathlib import Path

from kg.edit.journal import Journal, Step, find_journal_directories, lock_journals
from kg.errors import EditError, FileError


def recover_transactions(root: Path) -> list[Step]:
    """Finish each interrupted transaction in `root`, and log the outcome.

    Return the steps of the transactions that were completed, and not rolled back.
    """
    if not find_journal_directories(root):
        return []
    completed_steps = []
    with lock_journals(root):
        for directory in find_journal_directories(root):
            if journal := Journal.load(directory):
                completed_steps += _recover_transaction(journal)
            else:
                _log_warning(
                    f"Ignored the edit journal {directory}: it is damaged, or was copied or "
                    "cloned from another directory. Run `kg lint`, then delete it."
                )
    return completed_steps


def roll_back(journal: Journal) -> None:
    """Revert the applied steps, and delete the journal."""
    journal.require_rollback()
    restored_moves = _find_restored_moves(journal)
    for move in restored_moves:
        _remove_moved_copy(journal, move)
    copy_paths = {move.destination for move in restored_moves}
    for index, step in reversed([*enumerate(journal.steps)]):
        if journal.is_applied(index) and (step.destination or step.path) not in copy_paths:
            try:
                content = _merge_content(journal, step.path, step.after, step.before)
                journal.revert_step(index, content)
            except EditError:
                _log_conflict(step.path, "rolled back")
    journal.remove_new_directories()
    journal.delete()


def _find_restored_moves(journal: Journal) -> list[Step]:
    """Return the renames that took effect but whose source exists again, as after a checkout."""
    return [
        step
        for index, step in enumerate(journal.steps)
        if step.destination
        and journal.has_file(step.path)
        # A process that is killed just after the rename has not yet marked it as applied.
        and (journal.is_applied(index) or journal.has_file(step.destination))
    ]


def _remove_moved_copy(journal: Journal, move: Step) -> None:
    """Delete the destination of `move` if it is kg's own copy of the source, or else log it."""
    if not move.destination or not journal.has_file(move.destination):
        return
    with suppress(EditError):
        original = journal.read_file(move.path)
        relinked = [
            step.after
            for step in journal.steps
            if step.path == move.destination and step.before == original
        ]
        if journal.read_file(move.destination) in (original, *relinked):
            journal.remove_file(move.destination)
            return
    _log_warning(
        f"Kept {move.destination}, the destination of the move of {move.path}: both exist, with "
        f"different content. Compare them, and delete {move.destination} if it is a duplicate."
    )


def _recover_transaction(journal: Journal) -> list[Step]:
    """Complete or roll back `journal`. Return its steps if it was completed."""
    has_applied_step = any(map(journal.is_applied, range(len(journal.steps))))
    if not has_applied_step and not _find_restored_moves(journal):
        journal.remove_new_directories()
        journal.delete()
        return []
    paths = list(dict.fromkeys(step.destination or step.path for step in journal.steps))
    summary = ", ".join(paths[:5]) + (f" and {len(paths) - 5:,} more files" if paths[5:] else "")
    if _should_complete(journal):
        try:
            _complete_steps(journal)
        except FileError as error:
            _log_warning(str(error))
        else:
            journal.delete()
            _log_warning(f"Completed an interrupted edit of {summary}.")
            return journal.steps
    roll_back(journal)
    _log_warning(f"Rolled back an interrupted edit of {summary}.")
    return []


def _should_complete(journal: Journal) -> bool:
    """Choose the direction that conflicts with fewer of the files that have changed since.

    A file that was edited after its step agrees with the new state of the wiki. A file that was
    edited before its step, or restored after it, agrees with the old state.
    """
    if journal.must_roll_back or any(
        _is_undone(journal, move) for move in _find_restored_moves(journal)
    ):
        return False
    old_state_count = 0
    new_state_count = 0
    for index, step in enumerate(journal.steps):
        is_applied = journal.is_applied(index)
        if step.destination:
            continue
        try:
            content = journal.read_file(step.path)
        except EditError:
            old_state_count += not is_applied
            continue
        if content == step.after:
            continue
        is_modified = content != step.before
        if is_modified:
            _log_warning(f"Keeping the changes made to {step.path} since the interruption.")
        if is_applied and is_modified:
            new_state_count += 1
        elif is_applied or is_modified:
            old_state_count += 1
    return old_state_count <= new_state_count


def _is_undone(journal: Journal, move: Step) -> bool:
    """Return whether the user undid `move`, whose source exists again.

    An empty source does not count: an editor creates one when a stale link is followed.
    """
    with suppress(EditError):
        if journal.read_file(move.path) == "" and move.destination:
            return not journal.read_file(move.destination)
    return True


def _complete_steps(journal: Journal) -> None:
    for index, step in enumerate(journal.steps):
        if not journal.is_applied(index):
            try:
                content = _merge_content(journal, step.path, step.before, step.after)
                journal.apply_step(index, content)
            except EditError:
                _log_conflict(step.path, "completed")


def _merge_content(journal: Journal, path: str, old: str | None, new: str | None) -> str | None:
    """Return the content of `path` with the change from `old` to `new`, or raise EditError."""
    if old == new:
        return None  # A rename carries the content along.
    content = journal.read_file(path)
    if content in (old, new):
        return new
    if old is not None and new is not None and content is not None:
        from kg.edit.line_merge import merge_lines

        if (merged := merge_lines(old, new, content)) is not None:
            return merged
    raise EditError(f"{path} has conflicting changes.")


def _log_conflict(path: str, outcome: str) -> None:
    _log_warning(
        f"Left {path} unchanged: it was modified outside kg, so its part of the edit was not "
        f"{outcome}. Review it, and run `kg lint`."
    )


def _log_warning(message: str) -> None:
    import logging

    logging.getLogger("kg").warning("%s", message)
