"""How much the sentence around a link says about the link's target."""

import re
from typing import NamedTuple

from kg.freshness.statements import LINE_MARKERS, LINK, list_unlinked_words
from kg.pages.records import Link

_SUBJECT_WEIGHT = 1.0
_OBJECT_WEIGHT = 0.6
_DESCRIPTION_WEIGHT = 0.4
_SHARED_FACTOR = 0.7  # For each further link.
_NUMBER_FACTOR = 1.3
_MIN_DESCRIPTION_WORDS = 12
_EXCERPT_CHARACTERS = 240
_CONTEXT_CHARACTERS = 1000
_SENTENCE_END = re.compile(r"[.!?][*_\"”]*\s+|[。！？]|\n(?=[ \t]*(?:[\n>|#]|[-*+] |\d+[.)] ))")
_HEADING_LINE = re.compile(r"^(?:#+ .*|---)\n", re.MULTILINE)
_ENTRY_SEPARATOR = re.compile(r"[*_ ]*(?:[—–:：|/=→(（]|-+ |$)")
_CROSS_REFERENCE = re.compile(
    r"\b(?:see|cf|pairs?|compared?|similar|related?|relates|parallels?|echoes|alongside|complements)\b"
    r"|参 见|详 见|对 比|对 照|类 似|一 起 看"
)


class Sentence(NamedTuple):
    weight: float
    excerpt: str


def read_sentence(text: str, link: Link) -> Sentence:
    """Return the sentence of `text` that contains `link`."""
    before = text[max(0, link.offset - _CONTEXT_CHARACTERS) : link.offset]
    before = _SENTENCE_END.split(_HEADING_LINE.split(before)[-1])[-1].lstrip()
    if markers := LINE_MARKERS.match(before):
        before = before[markers.end() :]
    after = text[link.end : link.end + _CONTEXT_CHARACTERS]
    if end := _SENTENCE_END.search(after):
        after = after[: end.end()]
    after = after.rstrip()
    excerpt = _format_excerpt(before, text[link.offset : link.end] + after)
    return Sentence(_get_weight(before, after), excerpt)


def _get_weight(before: str, after: str) -> float:
    """Return the weight of the sentence that has the text `before` and `after` a link."""
    leading_words = list_unlinked_words(before)
    words = leading_words + list_unlinked_words(after)
    if not words or _CROSS_REFERENCE.search(" ".join(words)):
        return 0
    is_first = leading_words in ([], ["the"])
    if is_first and _ENTRY_SEPARATOR.match(after):
        weight = _DESCRIPTION_WEIGHT if len(words) >= _MIN_DESCRIPTION_WORDS else 0
    elif before.rstrip("*_ ").endswith((":", "：", "|")) and not list_unlinked_words(after):
        weight = 0  # A label and a list of links.
    else:
        weight = _SUBJECT_WEIGHT if is_first else _OBJECT_WEIGHT
    if any(word[0].isdigit() for word in words):
        weight *= _NUMBER_FACTOR
    return weight * _SHARED_FACTOR ** len(LINK.findall(before + after))


def _format_excerpt(before: str, rest: str) -> str:
    """Return `before` and `rest` on one line. A long one is cut to start near `rest`."""
    if len(before) + len(rest) > _EXCERPT_CHARACTERS and len(before) > _EXCERPT_CHARACTERS // 2:
        before = "…" + before[-_EXCERPT_CHARACTERS // 2 :]
    line = " ".join((before + rest).split())
    return line if len(line) <= _EXCERPT_CHARACTERS else f"{line[:_EXCERPT_CHARACTERS]}…"
