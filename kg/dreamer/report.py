"""The Dreamer's report, `_dreamer-YYYY-MM-DD.md`, and its digest."""

import datetime
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from kg.dreamer.insight import Insight
from kg.errors import EditError
from kg.ideas.records import IdeaRecord, compute_digest
from kg.pages.names import strip_extension
from kg.query.diagrams import format_mermaid_graph
from kg.utils.files import read_text, write_atomically
from kg.utils.normalization import normalize_name
from kg.utils.optional_files import read_optional_text
from kg.utils.text import escape_control_characters, escape_markdown, pluralize

REPORT_INSIGHT_COUNT = 10
_MAX_EVIDENCE_LINES = 5
_MAX_DIAGRAM_EDGES = 60
_MAX_COMPARED_REPORTS = 90
_MAX_DIGEST_LINE_CHARACTERS = 350
_INSIGHT_KEY_PATTERN = re.compile(r"^<!-- kg:insight (\w+) -->$", re.MULTILINE)
_CHECKSUM_PATTERN = re.compile(r"<!-- kg:dreamer (\w+) -->\n(.*)", re.DOTALL)


class Dream(NamedTuple):
    day: datetime.date
    insights: list[Insight]  # In rank order.
    blockers: list[tuple[str, str]]  # Pairs of an open idea and one of its blockers.
    empty_hints: Mapping[str, str] = {}  # By kind, for the selected kinds without an insight.

    def markdown(self) -> str:
        """Return the report as Markdown."""
        lines = [f"# Dreamer, {self.day}", "", self._format_headline(), ""]
        for number, insight in enumerate(self.insights[:REPORT_INSIGHT_COUNT], 1):
            lines += _format_section(number, insight)
        if self.blockers:
            edges = [
                (blocker, "blocks", idea) for idea, blocker in self.blockers[:_MAX_DIAGRAM_EDGES]
            ]
            omitted_count = len(self.blockers) - len(edges)
            lines += ["## Blockers", "", f"```mermaid\n{format_mermaid_graph(edges)}```", ""]
            lines += [f"And {omitted_count:,} more.", ""] if omitted_count else []
        if self.empty_hints:
            lines += ["## Scans without a result", ""]
            lines += [
                f"- {escape_markdown(kind)}: {hint}" for kind, hint in self.empty_hints.items()
            ]
            lines.append("")
        return "\n".join(lines)

    def format_digest(self) -> str:
        """Return a plain-text summary that is short enough for a chat message."""
        lines = (
            f"{number}. {'(new) ' if insight.new else ''}{insight.summary} {insight.action}"[
                :_MAX_DIGEST_LINE_CHARACTERS
            ]
            for number, insight in enumerate(self.insights[:REPORT_INSIGHT_COUNT], 1)
        )
        return "\n".join([self._format_headline(), *map(escape_control_characters, lines)])

    def _format_headline(self) -> str:
        top_insights = self.insights[:REPORT_INSIGHT_COUNT]
        if not top_insights:
            return "Nothing to report."
        count = pluralize(len(self.insights), "insight")
        shown = (
            f"The best {len(top_insights)} of {count}"
            if self.insights[REPORT_INSIGHT_COUNT:]
            else count
        )
        return f"{shown}, {sum(insight.new for insight in top_insights)} new."


def list_blockers(records: list[IdeaRecord]) -> list[tuple[str, str]]:
    """Return (idea, blocker) pairs for the open `records`, with one spelling per blocker."""
    spellings: dict[str, str] = {}
    return [
        (
            strip_extension(record.page.path),
            spellings.setdefault(normalize_name(name).rstrip("."), name),
        )
        for record in records
        for name in record.waits_on
        if record.is_open
    ]


def format_report_link(path: str, label: str) -> str:
    """Return a Markdown link to `path`, with `label` or else the path as its text."""
    return f"[{escape_markdown(label or path)}]({quote(path)})"


def _format_section(number: int, insight: Insight) -> Iterator[str]:
    yield f"## {number}. {escape_markdown(insight.kind)}{' (new)' if insight.new else ''}"
    yield from (f"<!-- kg:insight {insight.key} -->", "", escape_markdown(insight.summary), "")
    for evidence in insight.evidence[:_MAX_EVIDENCE_LINES]:
        link = format_report_link(evidence.path, f"{evidence.path}:{evidence.line}")
        yield f"- {link}: {escape_markdown(evidence.text)}"
    yield from ("", f"**Action:** {escape_markdown(insight.action)}", "")
    if insight.comment:
        yield from (f"> **A model's comment, unchecked:** {escape_markdown(insight.comment)}", "")


def _get_report_path(root: Path, day: datetime.date) -> Path:
    return root / f"_dreamer-{day}.md"


def mark_new_insights(insights: list[Insight], root: Path, today: datetime.date) -> list[Insight]:
    """Set `new` on the `insights` that no recent report in `root` before `today` contains."""
    earlier = sorted(
        file for file in root.glob("_dreamer-????-??-??.md") if file < _get_report_path(root, today)
    )
    reports = filter(None, map(read_optional_text, earlier[-_MAX_COMPARED_REPORTS:]))
    reported_keys = {key for report in reports for key in _INSIGHT_KEY_PATTERN.findall(report)}
    return (
        [insight._replace(new=insight.key not in reported_keys) for insight in insights]
        if reported_keys
        else insights
    )


def write_report(dream: Dream, root: Path) -> Path:
    """Write `dream` into `root`. Raise EditError if that day's report has been edited."""
    file = _get_report_path(root, dream.day)
    text = dream.markdown()
    if file.exists():
        match = _CHECKSUM_PATTERN.fullmatch(read_text(file))
        if not (match and compute_digest(match[2].strip()) == match[1]):
            raise EditError(f"{file.name} has been edited, so kg did not overwrite it.")
    write_atomically(file, [f"<!-- kg:dreamer {compute_digest(text.strip())} -->\n{text}"])
    return file
