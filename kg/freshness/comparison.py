"""Comparison of two versions of a page. A result depends only on their bytes and the settings."""

import re
from typing import Literal, NamedTuple

from kg.freshness.bookkeeping import WrittenDate
from kg.freshness.changed_lines import ChangeSummary, summarize_change
from kg.freshness.content import PLACEHOLDER, Atom, Content
from kg.freshness.page_version import PageVersion
from kg.pages.names import get_stem
from kg.utils.normalization import normalize_name
from kg.utils.text import count_common_prefix

# A word or a path. Each character of a script without spaces is a token, so wrapping has no effect.
_LETTER = r"[^\W\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff]"
_TOKEN = re.compile(rf"(?:\.{{1,2}}/)*{_LETTER}+(?:[./-]{_LETTER}+)*|\S")
_FILE_NAME = re.compile(r"[^\n]*\w\.[A-Za-z]\w{0,7}|[\w./-]*\w/[\w./-]+")
_LABEL_MARKUP = re.compile(r"[*`\\]")


class ComparisonKey(NamedTuple):
    old_blob: str
    new_blob: str
    anchor: str | None = None  # Only this section is compared.
    detail: Literal["lines", "words"] | None = None


class Comparison(NamedTuple):
    """The content is the same if `is_different` is false and each pair of links has one target."""

    is_different: bool
    link_pairs: tuple[tuple[Atom, Atom], ...] = ()
    old_dates: tuple[WrittenDate, ...] = ()
    new_dates: tuple[WrittenDate, ...] = ()
    summary: ChangeSummary | None = None  # With the detail `lines`.
    added_words: frozenset[str] = frozenset()  # With the detail `words`.


def compare_pages(key: ComparisonKey, old: PageVersion, new: PageVersion) -> Comparison:
    """Compare `old` with `new`, as `key` specifies."""
    old_section = old.find_section(key.anchor)
    new_section = new.find_section(key.anchor)
    if not (old_section and new_section):
        old_section = None
        new_section = None
    if key.detail == "lines":  # They are asked for only if the content differs.
        summary = summarize_change((old, old_section), (new, new_section))
        return Comparison(True, (), old.dates, new.dates, summary)
    old_content = old.get_content(old_section)
    new_content = new.get_content(new_section)
    link_pairs = _find_link_pairs(old_content, new_content)
    comparison = Comparison(link_pairs is None, tuple(link_pairs or ()), old.dates, new.dates)
    if key.detail == "words":
        added_words = _collect_words(new_content) - _collect_words(old_content)
        return comparison._replace(added_words=frozenset(added_words))
    return comparison


def _collect_words(content: Content) -> set[str]:
    code = (atom.text for atom in content.atoms if atom.kind == "code")
    return set(_TOKEN.findall(" ".join([*content.words, *code])))


def _find_link_pairs(old: Content, new: Content) -> list[tuple[Atom, Atom]] | None:
    """Return the links and paths that are spelt differently, or None if anything else differs."""
    if len(old.atoms) < len(new.atoms):
        new = _unlink_other_atoms(new, old.atoms)
    elif len(old.atoms) > len(new.atoms):
        old = _unlink_other_atoms(old, new.atoms)
    if len(old.atoms) != len(new.atoms):
        return None
    pairs = _find_path_pairs(old.words, new.words)
    if pairs is None:
        return None
    for old_atom, new_atom in zip(old.atoms, new.atoms, strict=True):
        if old_atom == new_atom:
            continue
        if "code" in (old_atom.kind, new_atom.kind):
            if not (_FILE_NAME.fullmatch(old_atom.text) and _FILE_NAME.fullmatch(new_atom.text)):
                return None
            pairs.append((Atom("bare", old_atom.text), Atom("bare", new_atom.text)))
        elif _is_label_changed(old_atom, new_atom):
            return None
        elif old_atom.text != new_atom.text:
            if "url" in (old_atom.kind, new_atom.kind):
                return None
            pairs.append((old_atom, new_atom))
    return [*dict.fromkeys(pairs)]


def _unlink_other_atoms(content: Content, kept_atoms: list[Atom]) -> Content:
    """Return `content` with each link that is not the next of `kept_atoms` as its visible text."""
    pieces = " ".join(content.words).split(PLACEHOLDER, len(content.atoms))
    text = [pieces[0]]
    atoms: list[Atom] = []
    for atom, piece in zip(content.atoms, pieces[1:], strict=False):
        is_kept = kept_atoms[len(atoms) : len(atoms) + 1] == [atom]
        if is_kept or atom.kind not in ("wiki", "markdown"):
            atoms.append(atom)
            text += (PLACEHOLDER, piece)
        else:
            text += (atom.label or atom.text, piece)
    return Content("".join(text).split(), atoms)


def _find_path_pairs(old: list[str], new: list[str]) -> list[tuple[Atom, Atom]] | None:
    """Return the paths in which the words `old` and `new` differ, or None if other words do."""
    if old == new:
        return []
    prefix_count = count_common_prefix(old, new)
    start = max(0, prefix_count - 1)
    suffix_count = count_common_prefix(old[:start:-1], new[:start:-1])
    old_tokens = _TOKEN.findall(" ".join(old[start : len(old) - suffix_count]))
    new_tokens = _TOKEN.findall(" ".join(new[start : len(new) - suffix_count]))
    if len(old_tokens) != len(new_tokens):
        return None
    pairs = []
    for index, (old_token, new_token) in enumerate(zip(old_tokens, new_tokens, strict=True)):
        if old_token != new_token:
            is_field_value = old_tokens[max(0, index - 2) : index] == [":", ":"]
            if not (is_field_value or _FILE_NAME.fullmatch(old_token)):
                return None
            pairs.append((Atom("bare", old_token), Atom("bare", new_token)))
    return pairs


def _is_label_changed(old: Atom, new: Atom) -> bool:
    """Return whether `old` and `new` have different labels, neither of which is a target's name."""
    old_label, new_label, *names = (
        normalize_name(_LABEL_MARKUP.sub("", text))
        for text in (old.label, new.label, old.text, new.text, *map(get_stem, (old.text, new.text)))
    )
    return old_label != new_label and not {old_label, new_label} & {"", *names}
