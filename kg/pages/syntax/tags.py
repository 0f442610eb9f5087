"""`#tag` in prose. A tag has letters, digits, combining marks and emoji, and `_`, `-` and `/`."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile

_EMOJI = r"\u231a\u231b\u23e9-\u23fa\u2600-\u27bf\u2b05-\u2b55\U0001f000-\U0001faff"
# `re` has no class for combining marks, so a match can extend past the end of its tag.
TAG_CANDIDATE = re.compile(rf"#(?<!\S#)(?=[{_EMOJI}]|[\d/-]*[^\W\d])([^\s\x00-,.:-@\[-^`{{-\x7f]+)")
# Joiners and the tag characters of flags are parts of words and emoji.
_TAG_CHARACTER = re.compile(rf"[\w/\-{_EMOJI}\u200c\u200d\U000e0020-\U000e007f]")


def parse_tags(candidates: list[re.Match[str]]) -> Iterator[tuple[str, int]]:
    """Yield the name and offset of the tag that starts each `TAG_CANDIDATE` match."""
    for candidate in candidates:
        name = candidate[1]
        if not name.isascii():
            name = "".join(takewhile(_is_tag_character, name))
        yield name, candidate.start()


def _is_tag_character(character: str) -> bool:
    return bool(_TAG_CHARACTER.match(character)) or unicodedata.category(character)[0] == "M"
