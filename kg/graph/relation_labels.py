"""The edges that headings, line labels and frontmatter keys name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from kg.config import Config
from kg.errors import ConfigError
from kg.graph.compiled_page import RELATED
from kg.graph.vocabulary import KeyDefinition, Vocabulary
from kg.pages.anchors import get_heading_text
from kg.pages.conventions import uses_template
from kg.pages.sections import get_heading_level
from kg.rdf.terms import expand_curie, get_lexical_form, is_literal
from kg.utils.fuzzy_match import find_close_matches, format_suggestions
from kg.utils.normalization import normalize_name

if TYPE_CHECKING:
    from kg.graph.label_modifiers import LabelModifiers

# The value of a name that kg.toml maps to "none".
NO_EDGE = KeyDefinition("", "edge", "none")

_MAX_LABEL_CHARACTERS = 120
_KEY_HEAD_CHARACTERS = 4
_NUMBERING = re.compile(
    r"(?:[\W\d_\u2139]*?:[a-z_]+:(?= ))?[\W\d_\u2139]*"
    r"(?:(?:[IVX]+|[A-Z]|[一二三四五六七八九十]+)[.、)）])?"
)
_PUNCTUATION = re.compile(r"[\W_]+")
_FINAL_REMARK = re.compile(r"[(（][^()（）]*[)）][\W_]*$")
_CONJUNCTION = re.compile(r"[&/,|+，、·与和及]|\s(?:and|und|et|y|и|và)\s", re.IGNORECASE)
# Latin text followed by text in another script, or the reverse.
_BILINGUAL = re.compile(r"([A-Za-z][ -~]*+)([^A-Za-z]++)|([^A-Za-z]++)([A-Za-z][ -~]*+)")
_EMPHASIZED = re.compile(r"[*_]+[^*_]+")


class RelationSettings(NamedTuple):
    """The settings that decide which edges are extracted. Every page depends on them."""

    uses_builtin: bool  # The ontology's labels, citations, header fields and directory types.
    reads_body: bool
    relations: tuple[tuple[str, str], ...]


def get_relation_settings(config: Config, page_paths: Iterable[str]) -> RelationSettings:
    """Return the settings of `config` for the wiki that contains `page_paths`."""
    if config.extract_relations is not None:
        return RelationSettings(
            config.extract_relations, config.extract_relations, config.relations
        )
    uses_builtin = not uses_template(config, page_paths)
    return RelationSettings(uses_builtin, uses_builtin or bool(config.relations), config.relations)


def to_label_key(label: str) -> str:
    """Return `label` case-folded, without numbering, emoji, punctuation and spaces."""
    text = unicodedata.normalize("NFKC", _strip_numbering(label) or label)
    key = text.casefold().replace(" ", "")
    return key if key.isalnum() else _PUNCTUATION.sub("", key)


def strip_final_remark(label: str) -> str:
    """Return `label` without a final remark in parentheses, such as a count."""
    return _FINAL_REMARK.sub("", label).strip()


class RelationLabels:
    """Looks up names in kg.toml's `[relations]`, and then in the labels of `vocabulary`.

    Each `find_` method returns an edge, `NO_EDGE`, or None for an unknown name.
    """

    def __init__(self, settings: RelationSettings, vocabulary: Vocabulary) -> None:
        self.settings = settings
        self._find_similar_edge_key = vocabulary.find_similar_edge_key
        self._configured = {
            to_label_key(name): _get_configured_edge(name, edge_key, vocabulary)
            for name, edge_key in settings.relations
        }
        self._headings = dict(self._configured)
        self._labels = dict(self._configured)
        self._keys = dict(self._configured)
        self._vocabulary = vocabulary
        self._prefix_keys: tuple[str, ...] = ()
        self._suffix_keys: tuple[str, ...] = ()
        if settings.uses_builtin:
            self._prefix_keys = tuple(_index_labels(vocabulary, "kg:labelPrefix"))
            self._suffix_keys = tuple(_index_labels(vocabulary, "kg:labelSuffix"))
            edge_keys = {name: key for name, key in vocabulary.keys.items() if key.is_edge}
            self._headings = _index_labels(vocabulary, "skos:altLabel") | self._configured
            self._keys = _index_labels(vocabulary, "skos:hiddenLabel") | self._headings
            self._labels = edge_keys | self._keys
        keys = [*self._labels, *self._prefix_keys]
        self._key_heads = {key[:_KEY_HEAD_CHARACTERS] for key in keys}
        self._key_starts = {start for key in keys for start in accumulate(key)}
        self._suffix_pattern = re.compile("|".join(map(re.escape, self._suffix_keys)))
        # The same few names recur on most pages.
        self.find_heading_edge = cache(self._find_heading_edge)
        self.find_label_edge = cache(self._find_label_edge)
        self.find_key_edge = cache(self._find_key_edge)
        self.is_configured = cache(self._is_configured)

    def can_begin_label(self, word: str) -> bool:
        """Return whether a label of a line can begin with `word`, which has only ASCII letters."""
        return word.lower() in self._key_starts

    def _find_heading_edge(self, source: str) -> KeyDefinition | None:
        if len(source) > 2 * _MAX_LABEL_CHARACTERS:
            return None
        # A title such as `# Connected graphs` names the page's subject.
        allows_modifier = get_heading_level(source) > 1
        return self._find_edge(get_heading_text(source), self._headings, allows_modifier)

    def _find_label_edge(self, label: str) -> KeyDefinition | None:
        # Without emphasis, `label` can be the start of a sentence: `Connected devices use`.
        return self._find_edge(label, self._labels, bool(_EMPHASIZED.fullmatch(label)))

    def _find_key_edge(self, key: str) -> KeyDefinition | None:
        edge = self._keys.get(to_label_key(key))
        is_misspelt = edge and not self.is_configured(key) and self._find_similar_edge_key(key)
        return None if is_misspelt else edge

    def _is_configured(self, key: str) -> bool:
        return bool(self._configured) and to_label_key(key) in self._configured

    def _find_edge(
        self, text: str, edges: dict[str, KeyDefinition], allows_modifier: bool
    ) -> KeyDefinition | None:
        """Return the edge that all of `text` names, as in `Sources & references (3)`."""
        text_key = to_label_key(text)
        if edge := edges.get(text_key):
            return edge
        # A configured name can be a number, which `text_key` lacks in `2024 (old)`.
        has_complete_key = not self._configured or text[:1].isalpha()
        if len(text) > _MAX_LABEL_CHARACTERS or (
            has_complete_key and self._is_ruled_out(text_key, allows_modifier)
        ):
            return None

        def find_part_edge(part: str) -> KeyDefinition | None:
            key = text_key if part == text else to_label_key(part)
            if edge := edges.get(key):
                return edge
            if allows_modifier and (
                key.startswith(self._prefix_keys) or key.endswith(self._suffix_keys)
            ):
                return self._modifiers.find_edge(_strip_numbering(part))
            return None

        first_part, *other_parts = _CONJUNCTION.split(strip_final_remark(text))
        if not other_parts:
            translations = _split_translations(first_part)
            edge = _merge_edges(map(find_part_edge, translations)) if translations else None
            return edge or find_part_edge(first_part)
        first_edge = find_part_edge(first_part)
        if first_edge is None:
            return None
        # In `Related concepts and tools`, the modifier also belongs to the second part.
        first_label = _strip_numbering(first_part)
        modifier = self._modifiers.find_prefix(first_label) or first_label.partition(" ")[0]
        other_edges = (
            edges.get(to_label_key(modifier + part)) or find_part_edge(part) for part in other_parts
        )
        return _merge_edges([first_edge, *other_edges])

    def _is_ruled_out(self, text_key: str, allows_modifier: bool) -> bool:
        """Return whether no label or prefix begins `text_key`, and it contains no suffix.

        This rejects most headings before they are split into parts.
        """
        if not self._key_heads.isdisjoint(accumulate(text_key[:_KEY_HEAD_CHARACTERS])):
            return False
        return not (allows_modifier and self._suffix_pattern.search(text_key))

    @cached_property
    def _modifiers(self) -> "LabelModifiers":
        # Imported on first use, because its Unicode patterns take milliseconds to compile.
        from kg.graph.label_modifiers import LabelModifiers

        return LabelModifiers(
            _read_labels(self._vocabulary, "kg:labelPrefix"),
            _read_labels(self._vocabulary, "kg:labelSuffix"),
            _read_labels(self._vocabulary, "kg:labelExclusion"),
        )


def _strip_numbering(label: str) -> str:
    numbering = _NUMBERING.match(label)
    assert numbering
    return label[numbering.end() :]


def _split_translations(label: str) -> list[str]:
    """Return both parts of a bilingual `label`, such as `参见 See also`, or an empty list."""
    match = None if label.isascii() else _BILINGUAL.fullmatch(_strip_numbering(label))
    return [part for part in match.groups() if part] if match else []


def _merge_edges(part_edges: Iterable[KeyDefinition | None]) -> KeyDefinition | None:
    """Return the edge of a label whose parts have `part_edges`, or None if one is unknown."""
    edges = set()
    for edge in part_edges:
        if edge is None:
            return None
        edges.add(edge)
    if len(edges) == 1:
        return edges.pop()
    # The links under `References and further reading` are at least related.
    return next((edge for edge in edges if edge.predicate == RELATED), None)


def _read_labels(vocabulary: Vocabulary, curie: str) -> dict[str, KeyDefinition]:
    """Return the edges of `vocabulary` by each of their values of the property `curie`."""
    edges = {key.predicate: key for key in reversed(vocabulary.keys.values()) if key.is_edge}
    return {
        get_lexical_form(label): edges[subject]
        for subject, label in vocabulary.graph.by_predicate[expand_curie(curie)]
        if subject in edges and is_literal(label)
    }


def _index_labels(vocabulary: Vocabulary, curie: str) -> dict[str, KeyDefinition]:
    """Return the result of `_read_labels` by label key."""
    return {to_label_key(label): edge for label, edge in _read_labels(vocabulary, curie).items()}


def _get_configured_edge(name: str, edge_key: str, vocabulary: Vocabulary) -> KeyDefinition:
    if not to_label_key(name):
        raise ConfigError(f"kg.toml: the name `{name}` in `relations` has no letter or digit.")
    if edge_key.lower() == NO_EDGE.name:
        return NO_EDGE
    edge = vocabulary.keys.get(normalize_name(edge_key))
    if edge and edge.is_edge:
        return edge
    edge_keys = [key.name for key in vocabulary.keys.values() if key.is_edge]
    raise ConfigError(
        f'kg.toml: `relations` maps `{name}` to `{edge_key}`, which is not an edge key or "none".'
        + format_suggestions(find_close_matches(edge_key, edge_keys))
    )
