"""Tokenization, including scripts that have no spaces between words."""

import re
import unicodedata

_CJK_RANGES = "\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_CJK_RUN = re.compile(f"[{_CJK_RANGES}]+")
_WORD = re.compile(r"[^\W_]+")
# Inverse document frequency discounts these words in a large wiki, but not in a small one.
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after all also an and any are as at be been before but by can do does each for
        from has have how i if in into is it its may me more my no not of on one only or our should
        so some than that the their them then there these they this to up use was we were what when
        where which while who why will with would you your""",
    )
)


def segment_cjk(text: str, *, with_last: bool = False) -> str:
    """Split the Chinese, Japanese and Korean runs in `text` into overlapping bigrams.

    `with_last` adds each run's last character, so that any character starts some word.
    """
    if text.isascii():
        return text

    def to_bigrams(run: re.Match[str]) -> str:
        count = len(run[0]) if with_last else max(len(run[0]) - 1, 1)
        return f" {' '.join(run[0][index : index + 2] for index in range(count))} "

    return _CJK_RUN.sub(to_bigrams, unicodedata.normalize("NFKC", text))


def tokenize(text: str) -> list[str]:
    """Return the lowercase words of `text`."""
    return _WORD.findall(segment_cjk(text).lower())


def remove_stop_words(text: str) -> list[str]:
    """Return the lowercase words of `text`, without English stop words."""
    return [word for word in tokenize(text) if word not in _STOP_WORDS]


def is_one_character_word(word: str) -> bool:
    """Return whether `word` is a single CJK character."""
    return len(word) == 1 and bool(_CJK_RUN.match(word))


def count_tokens(text: str) -> int:
    """Estimate the model tokens in `text`: one per CJK character, and one per four others."""
    cjk_count = 0 if text.isascii() else sum(map(len, _CJK_RUN.findall(text)))
    return cjk_count + (len(text) - cjk_count + 3) // 4
