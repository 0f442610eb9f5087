"""The words of a line, and how much it matters that they changed."""

import re

CORRECTION_WEIGHT = 4.0
REPLACEMENT_WEIGHT = 2.0
ADDITION_WEIGHT = 1.0
DETAIL_WEIGHT = 0.5
_MIN_STATEMENT_WORDS = 2
_MAX_DETAIL_WORDS = 8
_MAX_NEGATION_WORDS = 4
_MAX_RETRACTION_WORDS = 50
_FUNCTION_WORDS = frozenset(
    {"a", "an", "and", "the", "of", "that", "this", "which", "it", "i", "is", "are", "as", "also"}
)

LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]|\[([^\[\]]*)\]\([^()]*\)")
LINE_MARKERS = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]|#+)[ \t]+)?")
# CJK text has no spaces, so each character is a word.
_WORD = re.compile(
    r"(?:(?<!\S)-)?\d+(?:[.,]\d+)*|~~|[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+(?:['’]t)?|[<>≤≥]"
)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z?")  # Written by a program.
_NEGATION = re.compile(r"~~|not?|never|cannot|without|\w+n['’]t|[不无未没非]")
_RETRACTION = re.compile(
    r"\b(?:no longer|breaking change|end of life|shut down|(?:remov|deprecat|supersed)e[sd]"
    r"|renamed|replaced by|retracted|withdrawn|discontinued|obsolete|corrections?)\b"
    r"|不 再|废 弃|弃 用|移 除|更 正"
)


def list_words(line: str) -> list[str]:
    """Return the visible words of `line` in lower case, without markup and link targets."""
    markers = LINE_MARKERS.match(line)
    text = LINK.sub(r" \1\2 ", line[markers.end() if markers else 0 :])
    return _WORD.findall(_TIMESTAMP.sub(" ", text).casefold())


def list_unlinked_words(line: str) -> list[str]:
    """Return the words of `line` that are outside links."""
    return list_words(LINK.sub(" ", line))


def get_edit_weight(old_line: str, new_line: str) -> float:
    """Return the weight of replacing `old_line` with `new_line`, one of which may be empty."""
    old_words = list_unlinked_words(old_line)
    new_words = list_unlinked_words(new_line)
    if old_line and new_line and old_words == new_words:
        return _get_link_edit_weight(old_line, new_line)
    if _is_link_list(new_line or old_line):
        return 0
    is_retraction = _count_retractions(new_words) > _count_retractions(old_words)
    if is_retraction and len(new_words) - len(old_words) <= _MAX_RETRACTION_WORDS:
        return CORRECTION_WEIGHT
    if not old_line:
        return ADDITION_WEIGHT
    if not new_line:
        return REPLACEMENT_WEIGHT
    removed = set(old_words).difference(list_words(new_line), _FUNCTION_WORDS)
    added = set(new_words).difference(list_words(old_line), _FUNCTION_WORDS)
    if _is_correction(removed, added):
        return CORRECTION_WEIGHT
    if removed:
        return REPLACEMENT_WEIGHT
    if list_words(old_line) == list_words(new_line):
        return 0
    return DETAIL_WEIGHT if len(added) <= _MAX_DETAIL_WORDS else ADDITION_WEIGHT


def _count_retractions(words: list[str]) -> int:
    return len(_RETRACTION.findall(" ".join(words)))


def _is_correction(removed: set[str], added: set[str]) -> bool:
    """Return whether replacing the words `removed` with `added` changes a number or a negation."""
    if all(any(word.lstrip("-")[0].isdigit() for word in words) for words in (removed, added)):
        return True
    is_negated = any(map(_NEGATION.fullmatch, removed)) != any(map(_NEGATION.fullmatch, added))
    return is_negated and len(removed | added) <= _MAX_NEGATION_WORDS


def _get_link_edit_weight(old_line: str, new_line: str) -> float:
    """Return the weight of an edit of links only. A link that keeps a word is only respelt."""
    old_names, new_names = (
        {" ".join(list_words(link[0])) for link in LINK.finditer(line)}
        for line in (old_line, new_line)
    )
    removed = set(" ".join(old_names - new_names).split())
    added = set(" ".join(new_names - old_names).split())
    return ADDITION_WEIGHT if removed and removed.isdisjoint(added) else 0


def _is_link_list(line: str) -> bool:
    """Return whether `line` has too few words besides its links to be a statement."""
    return len(list_unlinked_words(line)) < _MIN_STATEMENT_WORDS * len(LINK.findall(line))
