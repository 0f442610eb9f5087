"""Reading the conflict markers that git writes."""

import os
import re
from typing import NamedTuple

from kg.pages.names import is_markdown
from kg.pages.reader import parse_page
from kg.utils.git import Repository

HUNK = re.compile(
    r"^<{7,} [^\n]*\n(.*?)(?:^\|{7,} .*?)?^={7,}\n(.*?)^>{7,} [^\n]*\n?", re.MULTILINE | re.DOTALL
)
_SEPARATOR = re.compile(r"^={7,}$", re.MULTILINE)


class Sides(NamedTuple):
    ours: str
    theirs: str


def split_sides(text: str) -> Sides | None:
    """Return `text` with every hunk resolved to each side, or None if a hunk is ambiguous."""
    # A heading's underline inside a hunk is indistinguishable from the separator.
    if any(len(_SEPARATOR.findall(hunk[0])) > 1 for hunk in HUNK.finditer(text)):
        return None
    return Sides(HUNK.sub(r"\1", text), HUNK.sub(r"\2", text))


def has_markers(path: str, text: str) -> bool:
    """Return whether `text` has conflict markers. Those in a page's code blocks do not count."""
    if is_markdown(path):
        return any(problem.rule == "conflict-marker" for problem in parse_page(path, text).problems)
    return "\0" not in text and bool(HUNK.search(text))


def find_marked_files(repository: Repository, base: str, target: str) -> list[str]:
    """Return the files with conflict markers that changed between two commits or trees."""
    base = base or repository.run("hash-object", "-t", "tree", "--stdin").strip()
    options = ("-r", "-z", "--name-only", "--no-renames", "--diff-filter=d", "--text", "-G^<{7,} ")
    paths = repository.run("diff-tree", *options, base, target).split("\0")[:-1]
    return [path for path in paths if has_markers(path, read_text_at(repository, target, path))]


def read_text_at(repository: Repository, revision: str, path: str) -> str:
    """Return the checked-out form of `path` in `revision`, with `\\n` for line ends."""
    return decode_text(
        repository.run_with_input(b"", "cat-file", "--filters", f"{revision}:{path}")
    )


def decode_text(content: bytes) -> str:
    """Decode `content` losslessly, and convert CRLF to LF."""
    return os.fsdecode(content).replace("\r\n", "\n")
