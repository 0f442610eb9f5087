"""Daily files, `YYYY-MM-DD.md`, and the ideas that they mention."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.errors import ConfigError
from kg.ideas.records import IdeaRecord
from kg.pages.link_checker import get_link_target
from kg.pages.names import get_stem, is_markdown
from kg.pages.reader import parse_page
from kg.pages.records import get_line_and_column
from kg.search.phrases import PhraseMatcher
from kg.utils.optional_files import read_optional_text

_DAY_PATTERN = re.compile(r"\d{4}-\d\d-\d\d")


class Mention(NamedTuple):
    idea_path: str
    day: str
    file: str  # Relative to the wiki root.
    line: int
    text: str


def find_mentions(
    snapshot: Snapshot, ideas: list[IdeaRecord], first_day: str, last_day: str
) -> Iterator[Mention]:
    """Yield each line that has the id or title of one of `ideas`, or a link to it.

    Only the daily files from `first_day` to `last_day`, inclusive, are read.
    """
    matcher = PhraseMatcher(
        (name, idea.page.path) for idea in ideas for name in (idea.id.lower(), idea.title)
    )
    root = snapshot.config.root
    paths = {idea.page.path for idea in ideas}
    for file in _list_daily_files(snapshot):
        if first_day <= (day := get_stem(file)) <= last_day and file not in paths:
            text = read_optional_text(root / file)
            if text is None:
                continue
            lines = text.split("\n")
            matches = set(_find_linked_pages(snapshot, file, text))
            for line, path in sorted(matches.union(matcher.find_phrases(lines))):
                if path in paths:
                    yield Mention(path, day, file, line, lines[line - 1].strip())


def _list_daily_files(snapshot: Snapshot) -> list[str]:
    """Return the daily files in `ideas.memory` or, if that is not set, in the wiki."""
    root = snapshot.config.root
    memory = snapshot.config.ideas.memory
    paths = snapshot.files.listing.pages
    if memory:
        if not memory.is_dir():
            raise ConfigError(f"kg.toml: `ideas.memory` is {memory}, which is not a directory.")
        files = (file for file in memory.resolve().rglob("[0-9]*") if not file.is_symlink())
        paths = sorted(
            Path(os.path.relpath(file, root)).as_posix() for file in files if file.is_file()
        )
    return [path for path in paths if is_markdown(path) and _DAY_PATTERN.fullmatch(get_stem(path))]


def _find_linked_pages(snapshot: Snapshot, file: str, text: str) -> Iterator[tuple[int, str]]:
    """Yield the line number and target path of each resolved link in `text`."""
    page = parse_page(file, text)
    field_links = (
        link
        for entry in page.entries
        for value in entry.values
        for link in getattr(value, "links", ())
    )
    for link in [*page.links, *field_links]:
        target = get_link_target(link, snapshot.config.label_first)
        if link.kind != "url" and (match := snapshot.resolver.resolve(target, link.kind, file)):
            yield get_line_and_column(page.line_starts, link.offset)[0], match.path
