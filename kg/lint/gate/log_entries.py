"""The entries of a log, and which of them a change has rewritten."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kg.pages.markdown import MarkdownScanner

_ENTRY = re.compile(
    r"^(?P<heading>## \[\d{4}-\d\d-\d\d\] +[^|\n]*\S *\| *\S.*)(?:\n(?!##? ).*)*", re.MULTILINE
)
_LINK = re.compile(
    r"\[\[[^\[\]|\n]*(?:\|(?P<wikilink_label>[^\[\]\n]*))?\]\]"
    r"|\[(?P<label>(?:\\.|[^\[\]\\\n])*)\]\((?:[^()\n]|\([^()\n]*\))*\)"
)
# Horizontal rules, comments and link definitions between entries belong to none of them.
_SEPARATOR = re.compile(r"^(?:[-*_]{3,}|<!--.*-->|\[[^\]^]+\]: .*)[ \t]*$", re.MULTILINE)


class LogEntry(NamedTuple):
    heading: str
    text: str  # With each link as a placeholder, and whitespace collapsed.
    labels: list[str | None]  # The text of each link. None for a wikilink without a label.

    def is_preserved_in(self, other: "LogEntry") -> bool:
        """Return whether the links of `other`, which has the same `text`, kept their labels."""
        pairs = zip(self.labels, other.labels, strict=False)
        return all(old is None or old == new for old, new in pairs)


def parse_log(text: str) -> list[LogEntry]:
    """Return the `## [YYYY-MM-DD] verb | Subject` entries of `text`."""
    entries = []
    for match in _ENTRY.finditer(text):
        entry_text = " ".join(_SEPARATOR.sub("", _remove_link_paths(match[0])).split())
        labels = [link["label"] or link["wikilink_label"] for link in _LINK.finditer(entry_text)]
        entries.append(LogEntry(match["heading"].rstrip(), _LINK.sub("\0", entry_text), labels))
    return entries


def _remove_link_paths(text: str) -> str:
    """Return `text` without the paths of its HTML links, shortcodes and `^[file.md]` citations."""
    if "<" not in text and "^[" not in text and "{{" not in text:
        return text
    spans = {link.path_span for link in MarkdownScanner(text, 0).links if link.path_span}
    for start, end in sorted(spans, reverse=True):
        # `kg mv` adds quotes to a shortcode's path that gains a space.
        text = text[:start].removesuffix('"') + text[end:].removeprefix('"')
    return text


def find_rewritten_entries(
    old_entries: Iterable[LogEntry], new_entries: Iterable[LogEntry]
) -> Iterator[LogEntry]:
    """Yield each of `old_entries` that `new_entries` lacks, ignoring link targets."""
    candidates = defaultdict(list)
    for entry in new_entries:
        candidates[entry.text].append(entry)
    for entry in old_entries:
        match = next(filter(entry.is_preserved_in, candidates[entry.text]), None)
        if match is None:
            yield entry
        else:
            candidates[entry.text].remove(match)
