"""Escaping and formatting of user-facing text."""

import re
from collections.abc import Iterable
from itertools import takewhile
from operator import eq

_CONTROL_CHARACTER = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_MARKUP = re.compile(r"[\\`*\[\]|$#~]|(?<![^\W_])_|_(?![^\W_])|=(?==)|%(?=%)|(?<=%)%")


def escape_control_characters(text: str) -> str:
    """Escape line breaks, terminal controls and bidirectional overrides in `text`."""
    return _CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def pluralize(count: int, noun: str) -> str:
    """Return `count` and `noun`, with an `s` unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(names: list[str], max_count: int = 4) -> str:
    """Join `names` as "a, b and c". Past `max_count` items, end with "and N more"."""
    if len(names) > max_count:
        return f"{', '.join(names[: max_count - 1])} and {len(names) - max_count + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def parse_name_list(texts: Iterable[str]) -> set[str]:
    """Return the lower-cased names in `texts`, split at commas and whitespace."""
    texts = [texts] if isinstance(texts, str) else texts
    return {name for text in texts for name in text.lower().replace(",", " ").split()}


def escape_markdown(text: str) -> str:
    """Return `text` as one line, with Markdown, wikilink, maths, tag and comment syntax escaped."""
    text = _MARKUP.sub(r"\\\g<0>", escape_control_characters(" ".join(text.split())))
    return text.replace("&", "&amp;").replace("<", "&lt;")


def count_common_prefix(first: Iterable[str], second: Iterable[str]) -> int:
    """Return the number of leading characters or words that `first` and `second` share."""
    return sum(takewhile(bool, map(eq, first, second)))
