"""Entries in the wiki's log."""

import datetime
import getpass
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.edit.change import Change, EditablePage
from kg.edit.page_format import find_special_page
from kg.errors import KgError, UsageError
from kg.utils.git import Repository
from kg.utils.text import escape_markdown

_AGENT_BY_ENVIRONMENT_VARIABLE = {"CLAUDECODE": "claude-code", "CURSOR_AGENT": "cursor"}


class NewLogEntry(NamedTuple):
    day: datetime.date
    verb: str
    subject: str
    notes: Sequence[str] = ()  # One line of Markdown per note.

    def to_markdown(self, root: Path) -> str:
        """Format the entry, attributed to the author configured for `root`."""
        if not re.fullmatch(r"[^\W_]+(?:-[^\W_]+)*", self.verb):
            raise UsageError(f"The log verb must be one word, such as update, not `{self.verb}`.")
        if not self.subject.strip():
            raise UsageError("The log subject must not be blank.")
        lines = [f"by: {escape_markdown(get_author(root))}", *self.notes]
        heading = f"## [{self.day}] {self.verb} | {escape_markdown(self.subject)}"
        return "\n".join([heading, *(f"- {line}" for line in lines)])


def get_author(root: Path) -> str:
    """Return `NAME via AGENT`, from the environment or the git configuration of `root`."""
    name = os.environ.get("KG_BY")
    with suppress(KgError):
        name = name or Repository(root).run("config", "user.name", valid_statuses=(0, 1)).strip()
    with suppress(KeyError, OSError):
        name = name or getpass.getuser()
    detected_agent = next(
        (
            agent
            for variable, agent in _AGENT_BY_ENVIRONMENT_VARIABLE.items()
            if os.environ.get(variable)
        ),
        "kg",
    )
    return f"{name or 'someone'} via {os.environ.get('KG_AGENT') or detected_agent}"


def plan_log_entry(snapshot: Snapshot, entry: NewLogEntry) -> Change:
    """Return the change that appends `entry` to the log, creating `log.md` if there is none."""
    root = snapshot.config.root
    source = EditablePage.read_or_new(root, find_special_page(snapshot, "log") or "log.md")
    return source.plan_append(
        ("" if source.text.strip() else "# Log\n\n") + entry.to_markdown(root)
    )
