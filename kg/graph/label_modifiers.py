"""Labels that consist of a modifier and a short noun phrase, such as `Related theorems`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from kg.graph.vocabulary import KeyDefinition

Tokens = tuple[str, ...]

# Han and hiragana have no spaces between words, so each character is a token.
_UNSPACED = "\u3040-\u309f\u3400-\u9fff"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_WORD = rf"[^\W_{_UNSPACED}{_KATAKANA}]+"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[{_KATAKANA}]+|{_WORD}(?:['’-]{_WORD})*")
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_CHARACTERS_PER_WORD = 3
_MAX_PHRASE_WORDS = 2


class LabelModifiers:
    """Matches `prefixes` and `suffixes` in labels that contain none of the `exclusions`."""

    def __init__(
        self,
        prefixes: Mapping[str, KeyDefinition],
        suffixes: Mapping[str, KeyDefinition],
        exclusions: Iterable[str],
    ) -> None:
        self._prefixes = {_tokenize(text): edge for text, edge in prefixes.items()}
        self._suffixes = {_tokenize(text): edge for text, edge in suffixes.items()}
        self._exclusions = {_tokenize(text) for text in exclusions}

    def find_edge(self, label: str) -> KeyDefinition | None:
        """Return the edge of the modifier in `label`, which has no numbering, or None."""
        tokens = _tokenize(label)
        for index in range(1, len(tokens)):
            head = tokens[:index]
            tail = tokens[index:]
            for edge, phrase in (
                (self._prefixes.get(head), tail),
                (self._suffixes.get(tail), head),
            ):
                if edge and _is_short(phrase) and not self._is_excluded(tokens):
                    return edge
        return None

    def find_prefix(self, label: str) -> str | None:
        """Return the modifier that begins `label`, case-folded and without spaces, or None."""
        tokens = _tokenize(label)
        heads = (tokens[:index] for index in range(len(tokens), 0, -1))
        return next(("".join(head) for head in heads if head in self._prefixes), None)

    def _is_excluded(self, tokens: Tokens) -> bool:
        return any(
            tokens[start:end] in self._exclusions
            for end in range(len(tokens) + 1)
            for start in range(end)
        )


def _tokenize(text: str) -> Tokens:
    # Case folding leaves a combining dot after the Turkish `İ`.
    folded = unicodedata.normalize("NFKC", text).casefold().replace("\u0307", "")
    return tuple(_TOKEN.findall(folded))


def _is_short(phrase: Tokens) -> bool:
    length = sum(
        1 if _UNSPACED_CHARACTER.match(token) else _CHARACTERS_PER_WORD for token in phrase
    )
    return length <= _MAX_PHRASE_WORDS * _CHARACTERS_PER_WORD
