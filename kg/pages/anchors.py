"""Matching of link anchors to headings and ids, in Obsidian's and GitHub's spellings."""

import html
import re
import unicodedata
from collections import Counter
from urllib.parse import unquote

from kg.pages.records import Outline

_MARKUP = re.compile(
    r"\]\([^()]*+(?:\([^()]*+\)[^()]*+)*+\)|\[\[[^\[\]|]*+\||<[^<>]++>|\{:? ?#[^{}]*+\}"
    r"|\[\^[^\[\]]*+\]"
)
# The label of a reference link and the alternative text of an image, which are not rendered.
_UNRENDERED_TEXT = re.compile(r"(?<=\])\[[^\[\]]*+\]|(?<=!\[)[^\[\]]++(?=\][(\[])")
_NON_ALPHANUMERIC = re.compile(r"[\W_]")
# Variation selectors and the keycap are combining marks, but belong to emoji.
_EMOJI_MARK = re.compile(r"[\ufe00-\ufe0f\u20e3]")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_STROKED_LETTER_TABLE = str.maketrans("đħıłø", "dhilo")
# Anchors that a browser or a host provides: the top, lines, text fragments and footnotes.
_BUILT_IN_ANCHOR = re.compile(r"top|readme|L\d+(?:-L\d+)?|:~:.*|fn(?:ref)?[:-]?\w+|/.*")


def to_anchor_key(text: str) -> str:
    """Return `text` case-folded, with only its letters, digits and combining marks."""
    text = unicodedata.normalize("NFKC", html.unescape(text)).casefold()
    return _NON_ALPHANUMERIC.sub(_keep_combining_mark, _EMOJI_MARK.sub("", text))


def _keep_combining_mark(character: re.Match[str]) -> str:
    return character[0] if unicodedata.category(character[0])[0] == "M" else ""


def remove_accents(key: str) -> str:
    """Return the anchor key `key` without accents. Vowel signs, as in Hindi, are kept."""
    letters = _ACCENT.sub("", unicodedata.normalize("NFD", key))
    return unicodedata.normalize("NFC", letters).translate(_STROKED_LETTER_TABLE)


def get_heading_text(source: str) -> str:
    """Return the heading `source` without its markers, link targets and HTML tags."""
    return _MARKUP.sub("", source).strip("#=-*_ \t\n")


def collect_anchor_keys(outline: Outline) -> set[str]:
    """Return the keys of `outline`, including GitHub's numbered keys for repeated headings."""
    key_counts = Counter(key for heading in outline.headings for key in _list_slug_keys(heading))
    numbered_keys = {
        f"{key}{number}" for key, count in key_counts.items() for number in range(1, count)
    }
    return {*key_counts, *numbered_keys, *map(to_anchor_key, [*outline.headings, *outline.ids])}


def _list_slug_keys(heading: str) -> set[str]:
    """Return the keys of the slugs that site generators derive from the source of `heading`."""
    keys = set()
    for text in map(get_heading_text, {heading, _UNRENDERED_TEXT.sub("", heading)}):
        key = to_anchor_key(text)
        keys.add(key)
        if not key.isascii():
            # MkDocs drops each character that has no ASCII base letter.
            ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
            keys |= {remove_accents(key), to_anchor_key(ascii_text) or key}
    return keys


def has_anchor(keys: set[str], anchor: str) -> bool:
    """Return whether `anchor` is built in or matches `keys`."""
    anchor = anchor.removeprefix("user-content-")
    if _BUILT_IN_ANCHOR.fullmatch(anchor):
        return True
    spellings = ([anchor], [unquote(anchor)], unquote(anchor).split("#"))
    return any(
        all(key in keys or not key for key in map(to_anchor_key, parts)) for parts in spellings
    )
