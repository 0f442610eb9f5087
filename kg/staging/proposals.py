"""The proposal that `ingest`, `distill` and `ask` stage, with or without a model's prose."""

import datetime
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.edit.change import Change
from kg.edit.new import build_page_path, find_conflicting_page
from kg.staging.items import StagedItem, list_staged_items, stage_change
from kg.staging.prompts import Prompt, Reply
from kg.staging.prose import sanitize_reply


class Proposal(NamedTuple):
    """A draft for one state of the wiki. Create and stage it without releasing the edit lock."""

    verb: str
    subject: str
    prompt: Prompt
    links: Mapping[str, str]  # The links that the prose may contain, by target path.
    plan_change: Callable[[list[str]], Change]  # Takes zero or more paragraphs of prose.

    def stage_item(self, root: Path, today: datetime.date, reply: Reply | None) -> StagedItem:
        """Stage this proposal in `root`, with the prose of `reply` if there is one."""
        if reply is None:
            return stage_change(root, self.plan_change([]), self.verb, self.subject, today)
        prose = sanitize_reply(reply.text, self.links)
        change = self.plan_change([reply.notice, *prose] if reply.notice else prose)
        return stage_change(root, change, self.verb, self.subject, today, reply.model)


def find_unused_path(snapshot: Snapshot, title: str) -> str:
    """Return a path for `title` that no page has and no staged item targets."""
    staged_targets = {item.target for item in list_staged_items(snapshot.config.root)}
    base_path = build_page_path(snapshot, title).removesuffix(".md")
    paths = (f"{base_path}-{number}.md" if number > 1 else f"{base_path}.md" for number in count(1))
    return next(
        path
        for path in paths
        if path not in staged_targets and not find_conflicting_page(snapshot, path)
    )
