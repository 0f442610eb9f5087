"""Normalized spellings of names and keys."""

import re
import unicodedata
from functools import lru_cache

_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\s_-]+(?=\d)")
_SEPARATORS = re.compile(r"[\s_\-\u2010]+")
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z0-9])(?=[A-Z])")


def normalize_name(name: str) -> str:
    """Return `name` in NFKC, case-folded, without separators. `1-12` and `11-2` stay distinct."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return _SEPARATORS.sub("", _BETWEEN_DIGITS.sub("\0", name))


normalize_key = lru_cache(maxsize=4096)(normalize_name)


def to_snake_case(key: str) -> str:
    """Convert `key` to snake_case, splitting at separators and camelCase boundaries."""
    return _WORD_BREAK.sub("_", unicodedata.normalize("NFC", key)).lower()


def to_kebab_case(name: str) -> str:
    """Convert `name` to lower case, with a hyphen for each run of separators."""
    return _SEPARATORS.sub("-", unicodedata.normalize("NFC", name)).lower()
