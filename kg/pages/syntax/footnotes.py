"""Footnote references that have no definition."""

import re
from collections.abc import Iterator

from kg.pages.records import Problem

FOOTNOTE_LABEL = re.compile(r"\[(?<!\\\[)\^(\w[\w.:-]*+)\]")
_DEFINITION_PREFIX = re.compile(r"(?:[ \t>]|[-*+] |\d++\. )*+")
_MAX_PREFIX_CHARACTERS = 80
# A negated character class in prose has ranges, is a textbook example, or has a quantifier.
_CHARACTER_CLASS = re.compile(
    r"\[\^(?:(?:[_.:]|[a-z]-[a-z]|[A-Z]-[A-Z]|[а-яА-Я]-[а-яА-Я]|\d-\d)++-?\]"
    r"|(?i:abc|xyz|aeiouy?)\]"
    r"|\d*+[^\d\]][^\]]*+\](?:\+|\*(?!\*)|\{\d))"
)


def _is_definition(label: re.Match[str]) -> bool:
    """Return whether `label` precedes a colon and starts a line, a list item or a block quote."""
    if not label.string.startswith(":", label.end()):
        return False
    prefix = label.string[max(0, label.start() - _MAX_PREFIX_CHARACTERS) : label.start()]
    return bool(_DEFINITION_PREFIX.fullmatch(prefix.rpartition("\n")[2]))


def check_footnotes(text: str, labels: list[re.Match[str]]) -> Iterator[Problem]:
    """Yield a problem for each of `labels`, the matches in the prose of `text`, left undefined."""
    defined_labels = {label[1].casefold() for label in labels if _is_definition(label)}
    for label in labels:
        is_defined = label[1].casefold() in defined_labels
        if not (is_defined or _CHARACTER_CLASS.match(text, label.start())):
            message = (
                f"The footnote `{label[0]}` has no definition. "
                f"Add a line `{label[0]}: TEXT`, or remove the reference."
            )
            yield Problem("undefined-footnote", "warning", label.start(), message, subject=label[0])
