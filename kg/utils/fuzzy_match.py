"""String similarity, and suggestions of known names for a misspelt one.

rapidfuzz is imported on first use, to keep start-up fast.
"""

from collections.abc import Iterable, Sequence

from kg.utils.normalization import normalize_name


def get_edit_distance(first: str, second: str) -> int:
    """Return the edit distance between `first` and `second`. A transposition is one edit."""
    from rapidfuzz.distance import OSA

    return OSA.distance(first, second)


def find_similar_strings(text: str, candidates: Sequence[str], min_similarity: float) -> list[str]:
    """Return up to five of `candidates` that are similar to `text`, the most similar first.

    `min_similarity` is a normalized insertion and deletion similarity, from 0 to 100 (equal).
    """
    from rapidfuzz import fuzz, process

    matches = process.extract(text, candidates, scorer=fuzz.ratio, score_cutoff=min_similarity)
    return [candidate for candidate, _score, _index in matches]


def find_close_matches(name: str, known: Iterable[str]) -> list[str]:
    """Return up to three of the `known` names that are similar to `name` or contain it."""
    normalized_name = normalize_name(name)
    names = {normalize_name(known_name): known_name for known_name in known}
    containing = sorted(
        (key for key in names if normalized_name and normalized_name in key), key=len
    )
    similar = find_similar_strings(normalized_name, [*names], 70)
    return [names[key] for key in dict.fromkeys([*similar, *containing])][:3]


def format_suggestions(names: Iterable[str]) -> str:
    """Return a "Did you mean" sentence for `names` with a leading space, or "" for none."""
    alternatives = " or ".join(f"`{name}`" for name in names)
    return f" Did you mean {alternatives}?" if alternatives else ""
