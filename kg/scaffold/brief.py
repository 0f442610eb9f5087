"""The summary of the wiki that an agent reads at the start of a session."""

import datetime
import re
from collections import Counter
from collections.abc import Iterator

from kg.cache.snapshot import Snapshot
from kg.edit.page_format import find_special_page
from kg.errors import UsageError
from kg.finding import SEVERITIES
from kg.ideas.velocity import Activity
from kg.lint.registry import RuleSelection
from kg.lint.review_queue.ranking import rank_pages
from kg.lint.runner import lint_snapshot
from kg.pages.discovery import get_wiki_name
from kg.pages.frontmatter import read_frontmatter
from kg.pages.reader import read_text_or_empty
from kg.search.tokenizer import count_tokens
from kg.staging.items import list_staged_items
from kg.utils.text import escape_control_characters, format_list, pluralize

_LOG_ENTRY = re.compile(r"^## +\[?(\d{4}-\d\d-\d\d).*(?:\n(?!## ).*)*", re.MULTILINE)
_MAX_LOG_ENTRIES = 5
_MAX_QUEUE_ROWS = 3
_MAX_ENTRY_LINES = 4
_MAX_LINE_CHARACTERS = 200
_MIN_TOKEN_BUDGET = 200
_TRUNCATION_NOTICE_TOKENS = 10


def build_brief(snapshot: Snapshot, budget: int, today: datetime.date) -> str:
    """Return the brief for `today`, in at most `budget` tokens.

    The attention items and the log get up to a third each, and the index gets the remainder.
    """
    if budget < _MIN_TOKEN_BUDGET:
        raise UsageError(f"The budget must be {_MIN_TOKEN_BUDGET} tokens or more, not {budget}.")
    entries = _read_latest_log_entries(snapshot)
    log = [line for entry in entries for line in entry]
    log = log if _count_line_tokens(log) <= budget // 3 else [entry[0] for entry in entries]
    sections = {
        "Needs attention": _truncate_lines(
            [*_list_attention_items(snapshot, today)] or ["Nothing."], budget // 3
        ),
        "Latest in the log": _truncate_lines(log[::-1], budget // 3)[::-1],
    }
    wiki_name = get_wiki_name(snapshot.config.root)
    heading = f"# The {wiki_name} wiki: {pluralize(len(snapshot.pages), 'page')}"
    section_lines = [
        line for name, lines in sections.items() if lines for line in ("", f"## {name}", *lines)
    ]
    index = _truncate_lines(
        _read_index_lines(snapshot),
        budget - _count_line_tokens([heading, "", "## Index", *section_lines]),
    )
    return (
        "\n".join(map(escape_control_characters, [heading, "", "## Index", *index, *section_lines]))
        + "\n"
    )


def _count_line_tokens(lines: list[str]) -> int:
    return sum(count_tokens(f"{escape_control_characters(line)}\n") for line in lines)


def _truncate_lines(lines: list[str], budget: int) -> list[str]:
    if _count_line_tokens(lines) <= budget:
        return lines
    kept_lines = []
    budget -= _TRUNCATION_NOTICE_TOKENS
    for line in lines:
        if (budget := budget - _count_line_tokens([line])) < 0:
            break
        kept_lines.append(line)
    return [*kept_lines, f"… and {pluralize(len(lines) - len(kept_lines), 'more line')}."]


def _read_index_lines(snapshot: Snapshot) -> list[str]:
    """Return the lines of the index, or without one, the pages by inbound link count."""
    if not (path := find_special_page(snapshot, "index")):
        inbound_counts = Counter(
            target for page in snapshot.pages for target in page.mention_counts
        )
        return [
            f"- {page.path}"
            for page in sorted(snapshot.pages, key=lambda page: -inbound_counts[page.iri])
        ]
    text = read_text_or_empty(snapshot.config.root, path)
    lines = text[read_frontmatter(text).end :].expandtabs(2).split("\n")
    return [
        f"#{line}" if line.startswith("#") else line
        for line in lines
        if line.strip() and line[:2] != "# "
    ]


def _read_latest_log_entries(snapshot: Snapshot) -> list[list[str]]:
    """Return the lines of the latest entries, oldest first, whatever the log's order."""
    path = find_special_page(snapshot, "log")
    matches = list(
        _LOG_ENTRY.finditer(read_text_or_empty(snapshot.config.root, path) if path else "")
    )
    matches = matches[::-1] if matches and matches[0][1] > matches[-1][1] else matches
    latest = sorted(matches, key=lambda entry: entry[1])[-_MAX_LOG_ENTRIES:]
    return [
        [line[:_MAX_LINE_CHARACTERS] for line in f"#{entry[0]}".split("\n") if line.strip()][
            :_MAX_ENTRY_LINES
        ]
        for entry in latest
    ]


def _list_attention_items(snapshot: Snapshot, today: datetime.date) -> Iterator[str]:
    if staged := [item.name for item in list_staged_items(snapshot.config.root)]:
        yield f"- Waiting for a person, in `kg staging`: {format_list(staged)}"
    paths_by_rule: dict[tuple[int, str], list[str]] = {}
    findings = lint_snapshot(snapshot, RuleSelection(snapshot.config), today)
    for finding in (finding for finding in findings if finding.severity != "info"):
        paths_by_rule.setdefault((SEVERITIES.index(finding.severity), finding.rule), []).append(
            finding.path
        )
    for (severity_index, rule), paths in sorted(paths_by_rule.items()):
        pages = format_list([*dict.fromkeys(paths)], 3)
        yield f"- {rule}, {pluralize(len(paths), SEVERITIES[severity_index])}: {pages}"
    for idea in Activity(snapshot, today).rank_open_ideas()[:3]:
        state = f"blocked by {format_list(idea.blocked_by)}" if idea.blocked else idea.next_action
        yield f"- Idea {idea.id}, {idea.title} ({idea.trust or 'no trust tier'}): {state or 'open'}"
    if queue := rank_pages(snapshot, findings, today):
        yield f"- To review, in `kg review`: {pluralize(len(queue), 'page')}"
        for item in queue[:_MAX_QUEUE_ROWS]:
            yield f"  - {item.path}: {item.reasons[0].text}"
