"""Which actions an agent may take on an idea without approval. Ambiguous input is denied."""

from pathlib import Path
from typing import Literal, NamedTuple

from kg.cache.snapshot import Snapshot
from kg.errors import UsageError
from kg.graph.blockers import find_malformed_keys, is_unreadable
from kg.ideas.committed import find_committed_versions
from kg.ideas.records import IdeaRecord, load_idea_records
from kg.pages.reader import read_text_or_empty
from kg.utils.normalization import normalize_name
from kg.utils.text import format_list

Action = Literal["research", "execute"]
_ACTIONS_BY_TIER = {"autonomous": ("research", "execute"), "supervised": ("research",)}
_EXECUTABLE_STATUSES = {
    "",
    "draft",
    "active",
    "new",
    "open",
    "todo",
    "ready",
    "planned",
    "inprogress",
}
_TIERS = (*_ACTIONS_BY_TIER, "approvalrequired")


class Permission(NamedTuple):
    """The result of a permission check. It is truthy if the action is allowed."""

    allowed: bool
    reason: str

    def __bool__(self) -> bool:
        return self.allowed


def check_permission(snapshot: Snapshot, action: Action, name: str) -> Permission:
    """Return whether an agent may take `action` on the idea with the id or page name `name`."""
    if action not in _ACTIONS_BY_TIER["autonomous"]:
        raise UsageError(f"`action` is `{action}`, but must be research or execute.")
    records = load_idea_records(snapshot)
    # An id takes precedence, so that a file named like an id cannot grant that idea's permission.
    matches = [record for record in records if normalize_name(record.id) == normalize_name(name)]
    page = matches[0].page if matches else snapshot.lookup.find_page(name)
    idea = next((record for record in records if record.page.path == page.path), None)
    text = read_text_or_empty(snapshot.config.root, page.path)
    if is_unreadable(page) or "trust" in find_malformed_keys(text):
        return Permission(False, f"{page.path} cannot be parsed reliably. See `kg lint`.")
    if idea is None:
        return Permission(False, f"{page.path} is not an idea.")
    normalized_id = normalize_name(idea.id)
    paths = [record.page.path for record in records if normalize_name(record.id) == normalized_id]
    if len(paths) > 1:
        return Permission(False, f"{format_list(paths)} share the id {idea.id}.")
    if error := _get_tier_error(idea.id, idea.trust, action):
        return Permission(False, error)
    if action == "execute" and idea.waits_on:
        return Permission(False, f"{idea.id} is blocked by {', '.join(idea.waits_on)}.")
    # `blocked` is outdated here: the idea lists blockers, and all of them are done.
    if action == "execute" and normalize_name(idea.status) not in (
        *_EXECUTABLE_STATUSES,
        "blocked",
    ):
        return Permission(False, f"{idea.id} has the status `{idea.status}`.")
    if error := _get_committed_tier_error(snapshot.config.root, idea, action):
        return Permission(False, error)
    return Permission(True, f"{idea.id} is {idea.trust[0].lower()}.")


def _get_tier_error(subject: str, tiers: list[str], action: Action) -> str | None:
    """Return why `tiers` forbid `action`, or None if all of them allow it."""
    if not tiers:
        return f"{subject} has no trust tier."
    for tier in tiers:
        if normalize_name(tier) not in _TIERS:
            return f"{subject} has the unknown trust tier `{tier}`."
        if action not in _ACTIONS_BY_TIER.get(normalize_name(tier), ()):
            return f"{subject} is {tier.lower()}. Ask a person."
    return None


def _get_committed_tier_error(root: Path, idea: IdeaRecord, action: Action) -> str | None:
    """Return why the last commit forbids `action`, or None if it does not."""
    versions = find_committed_versions(root, idea)
    if versions is None:
        return None
    if versions.is_new and action == "execute":
        return f"{idea.id} is not committed, so it counts as supervised. Ask a person to commit it."
    for page in versions.pages:
        subject = f"The trust tier of {idea.id} is not committed. In HEAD, {page.path}"
        if error := _get_tier_error(subject, page.tiers, action):
            return error
    return None
