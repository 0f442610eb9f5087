"""How closely a change of a dependency concerns the page that rests on it."""

from collections.abc import Iterator, Sequence

from kg.freshness.statements import list_words
from kg.graph.compiled_page import CompiledPage
from kg.pages.names import get_stem

_DIRECT_FACTOR = 1.5
_UNRELATED_FACTOR = 0.6
_MIN_PHRASE_BYTES = 12  # About three English words, or four CJK characters.


def get_relevance(lines: Sequence[str], page: CompiledPage, text: str) -> float:
    """Return a factor for `lines`, each `- old` or `+ new`. `text` is that of `page`."""
    page_key = get_search_key(text)
    old_key, new_key = (
        get_search_key(" ".join(line for line in lines if line.startswith(sign))) for sign in "-+"
    )
    removed_words = set(old_key.split()).difference(new_key.split())
    if any(p in page_key for p in _iter_phrases(old_key) if removed_words.intersection(p.split())):
        return _DIRECT_FACTOR  # The page repeats what the dependency no longer says.
    if any((name in old_key) != (name in new_key) for name in get_name_keys(page)):
        return _DIRECT_FACTOR
    is_shared = any(phrase in page_key for phrase in _iter_phrases(old_key + new_key))
    return 1 if is_shared else _UNRELATED_FACTOR


def get_search_key(text: str) -> str:
    """Return `text` in a form in which substrings match whole words."""
    return f" {' '.join(list_words(text))} "


def get_name_keys(page: CompiledPage) -> set[str]:
    """Return the search keys of the stem and the title of `page`."""
    return {key for key in map(get_search_key, (get_stem(page.path), page.title)) if key.strip()}


def _iter_phrases(key: str) -> Iterator[str]:
    """Yield the search key of each shortest word sequence in `key` that is likely to be rare."""
    words = key.split()
    for start in range(len(words)):
        for end in range(start + 2, len(words) + 1):
            if len("".join(words[start:end]).encode()) >= _MIN_PHRASE_BYTES:
                yield f" {' '.join(words[start:end])} "
                break
