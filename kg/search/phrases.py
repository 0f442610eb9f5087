"""Matching of names in prose, ignoring case, punctuation and line wrapping."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from kg.search.tokenizer import tokenize

Owner = TypeVar("Owner", bound=Hashable)


class PhraseMatcher(Generic[Owner]):
    """An index of names, each with the owner to report when the name occurs in a text."""

    def __init__(self, names: Iterable[tuple[str, Owner]]) -> None:
        # Each owner is paired with the spelling that a one-word name requires, so that `Go`
        # does not match "let us go".
        self._owners: dict[tuple[str, ...], set[tuple[Owner, str]]] = defaultdict(set)
        self._lengths_by_first_token: dict[str, set[int]] = defaultdict(set)
        for name, owner in names:
            # A number or a single letter would match almost any text.
            if len(name) > 1 and any(map(str.isalpha, name)) and (tokens := tuple(tokenize(name))):
                self._owners[tokens].add((owner, name if name.isascii() and name.isalpha() else ""))
                self._lengths_by_first_token[tokens[0]].add(len(tokens))

    def find_phrases(self, lines: list[str]) -> Iterator[tuple[int, Owner]]:
        """Yield the line number and owner of each name in `lines`.

        The longest name takes precedence: `Cache pool` does not also match `Cache`.
        """
        numbered_tokens = [
            (token, number) for number, line in enumerate(lines, 1) for token in tokenize(line)
        ]
        tokens = tuple(token for token, _ in numbered_tokens)
        match_end = 0
        for start, (token, line_number) in enumerate(numbered_tokens):
            for length in sorted(self._lengths_by_first_token.get(token, ()), reverse=True):
                end = start + length
                if end <= match_end:
                    continue
                for owner, spelling in self._owners.get(tokens[start:end], ()):
                    if spelling.islower() or spelling in lines[line_number - 1]:
                        match_end = end
                        yield line_number, owner
