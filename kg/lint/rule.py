"""The types that define a lint rule, its input and its output."""

import datetime
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.finding import Severity
from kg.graph.compiled_page import CompiledPage


class RuleContext(NamedTuple):
    """The input of a rule's check function."""

    snapshot: Snapshot
    today: datetime.date
    executor: Executor  # For work that can run concurrently with other rules.


class Violation(NamedTuple):
    """One result of a check function. The runner converts it to a `Finding`."""

    page: CompiledPage
    offset: int
    message: str
    subject: str
    max_severity: Severity = "error"


class Rule(NamedTuple):
    """A lint rule: its id, default severity, documentation and check function."""

    name: str
    severity: Severity
    summary: str
    about: str  # Why the rule matters.
    fix: str
    convention: str = ""  # If set, the rule needs this convention, and skips navigation pages.
    # None if the parser, the SHACL validator or the gate reports the findings.
    check: Callable[[RuleContext], Iterable[Violation]] | None = None

    def get_paragraphs(self) -> list[str]:
        """Return the rule's documentation: its description and, if it has one, its fix."""
        scope = f" Only under the {self.convention} conventions." if self.convention else ""
        description = f"{self.summary}{scope} {self.about}".strip()
        return [description, self.fix] if self.fix else [description]
