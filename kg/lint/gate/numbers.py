"""Finding the numeric claims in a page, and matching them with the numbers in a source."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from kg.pages.markdown import MarkdownScanner

_UNITS = (
    "%|percent|pp|ns|[µμu]s|ms|s|secs?|seconds?|min|minutes?|h|hours?|[kKMGTP]i?B(?:/s)?|bytes?|"
    "[kMG]bps|[kMG]?Hz|[kKM]?W|kWh|[kcm]m|kg|mg|°[CF]|[x×]|fps|[qr]ps|QPS|IOPS|tokens|(?:ops|req|tok)/s"
)
_EXPONENTS = {
    "hundred": 2,
    "thousand": 3,
    "million": 6,
    "billion": 9,
    "trillion": 12,
    "k": 3,
    "K": 3,
    "M": 6,
    "B": 9,
}
_MAGNITUDE = "|".join(_EXPONENTS)
_FIGURE = re.compile(
    rf"(?<![\w.,/#§^:])(?<![A-Za-z]-)(\d{{1,3}}(?:,\d{{3}})+|\d{{1,18}})(\.\d{{1,18}})?(?![.,]?\d)"
    rf"(?:[ \u00a0\u202f]?(?:({_UNITS})|({_MAGNITUDE})))?(?![\w/])",
    re.ASCII,
)

# The prefixes of a version or a cross-reference, as in `see section 3.2` and `on Ubuntu 22.04`.
_LABEL_WORD = (
    r"(?i:version|release|section|chapter|figure|fig\.|table|step|phase|appendix|arxiv|python)"
)
_EXPLICIT_LABEL = re.compile(rf"\b{_LABEL_WORD}[ :]?\Z")
_PROBABLE_LABEL = re.compile(rf"(?:{_LABEL_WORD}|[a-z,] [A-Z][a-z]\w*|\n[#\s*-]*|\A)[ :]?\Z")

_MAX_UNCHECKED_COUNT = 12  # A summary can derive such a count by enumerating items.
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_ISO_DATE = r"\b\d{4}-\d\d-\d\d(?!\d)"
_DATE_OR_LIST_MARKER = re.compile(
    rf"{_ISO_DATE}|\b\d\d?[./-]\d\d?[./-]\d{{4}}\b|\b\d\d?:\d\d\b|\b(?:19|20)\d\d[–-]\d\d\b"
    rf"|\b{_MONTH} \d\d?(?:[–-]\d\d?)?(?![,.]?\d)|\b\d\d? {_MONTH}|^[ \t]*\d+\\?[.)] ",
    re.MULTILINE,
)
_YEAR_PREFIX = re.compile(rf"\b(?:(?i:in|since|until|by|from|before|after|the|year)|{_MONTH}) \Z")
_PLURAL_NOUN = re.compile(r" (?:[a-z]{2,}[a-rtv-z]s|people)\b")
_NUMERIC_CODE_SPAN = re.compile(r"(?<!`)`(\d[\d.,]*%?)`(?!`)")

_NUMBER = re.compile(
    r"(\d{1,30}(?:\.\d{1,30})?(?:[eE][+-]?\d{1,2}\b)?|\.\d{1,30})"
    rf"(?: ?(%|(?:{_MAGNITUDE})\b))?"
)
_GROUP_SEPARATOR = re.compile(r"(?<=\d)[, \u00a0\u2009\u202f](?=\d{3}(?!\d))")
_DATE_OR_CHECKSUM = re.compile(rf"{_ISO_DATE}|\b[0-9a-f]{{32,}}\b")
_ONES = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMERALS = {word: index for index, word in enumerate(_ONES.split(), 1)} | {
    word: 10 * index for index, word in enumerate(_TENS.split(), 2)
}
_SPELLED_NUMBER = re.compile(
    rf"\b(?:({_TENS.replace(' ', '|')})[- ])?({'|'.join(_NUMERALS)})\b", re.IGNORECASE | re.ASCII
)


class Figure(NamedTuple):
    text: str  # Without whitespace.
    value: Decimal
    exponent: int  # 6 for `1.2 million`, whose value is 1.2.
    offset: int
    paragraph: tuple[int, int]


class SourceNumbers:
    """The numbers in a source text, in each notation that a page may use for them."""

    def __init__(self, text: str) -> None:
        text = _SPELLED_NUMBER.sub(_convert_to_digits, _DATE_OR_CHECKSUM.sub(" ", text))
        matches = {*_NUMBER.findall(text), *_NUMBER.findall(_GROUP_SEPARATOR.sub("", text))}
        exponents = _EXPONENTS | {"%": -2, "": 0}
        self._values = {
            Decimal(digits).scaleb(exponent)
            for digits, suffix in matches
            for exponent in (0, exponents[suffix])
        }

    def contains(self, figure: Figure) -> bool:
        """Return whether a number rounds to `figure`: 0.733 matches both 0.73 and 73.3%."""
        tolerance = Decimal(5).scaleb(int(figure.value.as_tuple().exponent) - 1)
        exponent = 2 if figure.text.endswith(("%", "percent")) else -figure.exponent
        return any(
            abs(value.scaleb(shift) - figure.value) <= tolerance
            for shift in {0, exponent}
            for value in self._values
        )


def _convert_to_digits(match: re.Match[str]) -> str:
    return str(sum(_NUMERALS[word.lower()] for word in match.groups() if word))


def find_measurements(text: str, start: int) -> Iterator[Figure]:
    """Yield the percentages, decimals and numbers with a unit in the prose after `start`."""
    for match in MarkdownScanner(text, start).find_in_prose(_FIGURE):
        _, fraction, unit, magnitude = match.groups()
        is_label = not unit and _PROBABLE_LABEL.search(_get_prefix(match))
        is_suffixed = magnitude and len(magnitude) == 1  # Usually a name, as in `Qwen 1.5B`.
        if (unit or fraction) and not (_is_decade(match) or is_label or is_suffixed):
            yield _create_figure(match, start)


def find_measurements_and_counts(text: str, start: int) -> Iterator[Figure]:
    """Yield every number after `start` except dates, list markers, labels and small counts."""
    text = _NUMERIC_CODE_SPAN.sub(r" \1 ", text)
    excluded_offsets = {
        offset
        for match in _DATE_OR_LIST_MARKER.finditer(text, start)
        for offset in range(*match.span())
    }
    for match in MarkdownScanner(text, start).find_in_prose(_FIGURE):
        _, fraction, unit, magnitude = match.groups()
        figure = _create_figure(match, start)
        if unit or magnitude:
            is_claim = not _is_decade(match)
        elif match.start() in excluded_offsets or _EXPLICIT_LABEL.search(_get_prefix(match)):
            is_claim = False
        else:
            is_claim = bool(fraction) or (
                figure.value > _MAX_UNCHECKED_COUNT and not _is_year(match)
            )
        if is_claim:
            yield figure


def _get_prefix(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]


def _is_decade(match: re.Match[str]) -> bool:
    return bool(re.fullmatch(r"(?:1\d|20)\d0s", match[0]))


def _is_year(match: re.Match[str]) -> bool:
    """Distinguish `in 1789` and `the 2020 results` from `in 1200 trials` and `2000 examples`."""
    has_prefix = bool(_YEAR_PREFIX.search(_get_prefix(match)))
    has_plural_noun = bool(_PLURAL_NOUN.match(match.string, match.end()))
    if re.fullmatch(r"(?:19|20)\d\d", match[0]):
        return has_prefix or not has_plural_noun
    return bool(re.fullmatch(r"1\d{3}", match[0])) and has_prefix and not has_plural_noun


def _create_figure(match: re.Match[str], start: int) -> Figure:
    text = match.string
    whole, fraction, _, magnitude = match.groups("")
    paragraph_start = max(text.rfind("\n\n", start, match.start()), start)
    paragraph_end = text.find("\n\n", match.end())
    return Figure(
        text="".join(match[0].split()),
        value=Decimal(whole.replace(",", "") + fraction),
        exponent=_EXPONENTS.get(magnitude, 0),
        offset=match.start(),
        paragraph=(paragraph_start, paragraph_end if paragraph_end >= 0 else len(text.rstrip())),
    )
