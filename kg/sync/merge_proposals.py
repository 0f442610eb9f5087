"""Staging a model's proposed resolution of a merge conflict."""

import datetime
import logging
import re
from pathlib import Path

from kg.config import Config
from kg.edit.change import EditablePage, Splice
from kg.edit.transaction import lock_for_editing
from kg.errors import ModelError
from kg.pages.discovery import get_skip_reason
from kg.pages.names import get_stem, is_markdown
from kg.staging.items import get_promotion_error, list_staged_items, stage_change
from kg.sync.conflict_markers import HUNK
from kg.sync.merge import Conflict
from kg.utils import llm_client

_TASK = (
    "Two people changed the same passage of a page. Write one passage that keeps what both say, "
    "in the same form. Reply with that passage alone."
)


def stage_merge_proposals(
    config: Config, top: Path, conflicts: list[Conflict], model: str, today: datetime.date
) -> None:
    """Stage a resolution by `model` for each page in `conflicts`. Only the hunks are replaced.

    Call it without the edit lock: it takes the lock only to write, after the model has replied.
    """
    root = config.root
    staged_targets = {
        item.target
        for item in list_staged_items(root)
        if item.verb == "merge" and not get_promotion_error(config, item)
    }
    for file in (top / conflict.path for conflict in conflicts):
        if not file.is_relative_to(root):
            continue
        path = file.relative_to(root).as_posix()
        if (
            not is_markdown(path)
            or get_skip_reason(config, path)
            or path in staged_targets
            or not file.exists()
        ):
            continue
        source = EditablePage.read(root, path)
        try:
            splices = [_request_merged_hunk(model, hunk) for hunk in HUNK.finditer(source.text)]
        except ModelError as error:
            logging.getLogger("kg").warning("%s", error)
            continue
        if splices:
            with lock_for_editing(config):
                stage_change(
                    root, source.plan_splices(splices), "merge", get_stem(path), today, model
                )


def _request_merged_hunk(model: str, hunk: re.Match[str]) -> Splice:
    reply = llm_client.request_completion(
        model, _TASK, {"one version": hunk[1], "the other": hunk[2]}
    )
    return Splice(*hunk.span(), re.sub(r"(?s)\A```\w*\n(.*)\n```\Z", r"\1", reply) + "\n")
