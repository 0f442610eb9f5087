"""Detecting renamed pages by the similarity of their words."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from urllib.parse import unquote

from kg.pages.names import get_stem

_MIN_SIMILARITY = 0.5  # The Jaccard index of two pages' words.
_LINK_TARGET = re.compile(r"(?<=\]\()(?:<[^<>#\n]*|[^()#\s]*)|(?<=\[\[)[^\[\]|#\n]*")

_WordSets = Mapping[str, frozenset[str]]  # By path.


def detect_renames(
    removed_paths: Iterable[str],
    added_paths: Iterable[str],
    read_old_text: Callable[[str], str],
    read_new_text: Callable[[str], str],
) -> dict[str, str]:
    """Map each of `added_paths` that is a renamed page to its path among `removed_paths`."""
    removed_paths = sorted(removed_paths)
    added_paths = sorted(added_paths)
    if not (removed_paths and added_paths):
        return {}
    old_words = {path: _extract_words(path, read_old_text(path)) for path in removed_paths}
    new_words = {path: _extract_words(path, read_new_text(path)) for path in added_paths}
    old_paths = {}
    stages = (_pair_by_stem_and_words, _pair_by_words, _pair_by_stem, _pair_by_rare_word)
    for list_candidates in stages:
        scores = [
            (-similarity, new_path, old_path)
            for old_path, new_path in list_candidates(old_words, new_words)
            if (similarity := _compute_similarity(old_words[old_path], new_words[new_path]))
            >= _MIN_SIMILARITY
        ]
        for _, new_path, old_path in sorted(scores):
            if old_path in old_words and new_path in new_words:
                old_paths[new_path] = old_path
                del old_words[old_path], new_words[new_path]
    return old_paths


def _extract_words(path: str, text: str) -> frozenset[str]:
    """Return the words of the page at `path`, without the parts of links that a move rewrites."""

    def normalize_target(match: re.Match[str]) -> str:
        stem = get_stem(unquote(match[0]).lstrip("<"))
        return "" if stem == get_stem(path) else stem

    return frozenset(_LINK_TARGET.sub(normalize_target, text).split())


def _compute_similarity(old_words: frozenset[str], new_words: frozenset[str]) -> float:
    shared_count = len(old_words & new_words)
    total_count = len(old_words) + len(new_words) - shared_count
    return shared_count / total_count if total_count else 1


def _group_paths(
    words: _WordSets, get_key: Callable[[str, frozenset[str]], Hashable]
) -> dict[Hashable, list[str]]:
    groups = defaultdict(list)
    for path, page_words in words.items():
        groups[get_key(path, page_words)].append(path)
    return groups


def _pair_in_order(
    old: _WordSets, new: _WordSets, get_key: Callable[[str, frozenset[str]], Hashable]
) -> Iterator[tuple[str, str]]:
    old_groups = _group_paths(old, get_key)
    for key, new_paths in _group_paths(new, get_key).items():
        yield from zip(old_groups.get(key, ()), new_paths, strict=False)


def _pair_by_stem_and_words(old: _WordSets, new: _WordSets) -> Iterator[tuple[str, str]]:
    return _pair_in_order(old, new, lambda path, words: (get_stem(path), words))


def _pair_by_words(old: _WordSets, new: _WordSets) -> Iterator[tuple[str, str]]:
    return _pair_in_order(old, new, lambda _, words: words)


def _pair_by_stem(old: _WordSets, new: _WordSets) -> Iterator[tuple[str, str]]:
    old_groups = _group_paths(old, lambda path, _: get_stem(path))
    for new_path in new:
        for old_path in old_groups.get(get_stem(new_path), ()):
            yield old_path, new_path


def _pair_by_rare_word(old: _WordSets, new: _WordSets) -> Iterator[tuple[str, str]]:
    """Yield the pairs that share one of their rarer words, as all similar pairs do."""
    frequencies = Counter(word for words in (*old.values(), *new.values()) for word in words)

    def list_rare_words(words: frozenset[str]) -> list[str]:
        count = int(len(words) * (1 - _MIN_SIMILARITY)) + 1
        return sorted(words, key=lambda word: (frequencies[word], word))[:count]

    old_paths_by_word = defaultdict(list)
    for path, words in old.items():
        for word in list_rare_words(words):
            old_paths_by_word[word].append(path)
    for new_path, words in new.items():
        for old_path in set().union(*(old_paths_by_word[word] for word in list_rare_words(words))):
            yield old_path, new_path
