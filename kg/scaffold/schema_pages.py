"""Generating `SCHEMA_X.md` and `Edge-Types.md` from the ontology."""

from kg.graph.vocabulary import Vocabulary
from kg.rdf.terms import RDF_TYPE, expand_curie, get_lexical_form, get_local_name
from kg.utils.text import escape_markdown

_SCHEMA = """\
How to write a page here. `kg new` does the bookkeeping, and `kg verify` checks it.

## Pages

Keep to one subject. Name the file `Title-Case-Hyphenated.md`, and give it `type` and `up`.
Move `updated` when the content changes. If you check a page and find it right, run `kg review`.

Write a typed link in the frontmatter, as `requires: "[[Other-Page]]"`, with a key from
[Edge types](Edge-Types). Write only its forward direction, and give the other page a link back.

Beside each measured figure, cite where it comes from, or call it an estimate.

## Files

| Where | Holds |
|---|---|
| [Index]({index}) | A line for every page |
| [Log]({log}) | An entry for every change, from `kg log VERB SUBJECT` |
| `raw/` | Sources, as they came |
| `staging/` | Drafts that wait for a person |

## Types

| Type | For | Also needs |
|---|---|---|
"""


def _get_escaped_values(vocabulary: Vocabulary, subject: str, predicate: str) -> list[str]:
    return [
        escape_markdown(get_lexical_form(value))
        for value in vocabulary.graph.get_objects(subject, expand_curie(predicate))
    ]


def render_schema_page(vocabulary: Vocabulary, index: str, log: str) -> str:
    """Return the schema page body for `vocabulary`, linking to the pages `index` and `log`."""
    names_by_class: dict[str, list[str]] = {}
    for class_iri, type_name in sorted(vocabulary.types.values(), key=lambda pair: pair[1]):
        names_by_class.setdefault(class_iri, []).append(f"`{type_name}`")
    rows = []
    for class_iri, spellings in names_by_class.items():
        fields = [
            f"`{field}`" for field in _get_escaped_values(vocabulary, class_iri, "kg:requiredField")
        ]
        sections = ", ".join(_get_escaped_values(vocabulary, class_iri, "kg:requiredSection"))
        requirements = "; ".join([*fields, *([f"the sections {sections}"] if sections else [])])
        description = " ".join(_get_escaped_values(vocabulary, class_iri, "skos:definition"))
        rows.append(f"| {', '.join(spellings)} | {description} | {requirements} |")
    return _SCHEMA.format(index=index, log=log) + "\n".join(rows)


def render_edge_types_page(vocabulary: Vocabulary) -> str:
    """Return a page body that describes each forward edge of `vocabulary`."""
    inverses = set(vocabulary.graph.get_subjects(RDF_TYPE, expand_curie("kg:InverseEdge")))
    keys = {key.predicate: key.name for key in reversed(vocabulary.keys.values()) if key.is_edge}
    parts = ["Each is read from the page that writes it to the page that it names."]
    for predicate, key in sorted(keys.items(), key=lambda pair: pair[1].lower()):
        if predicate not in inverses:
            description = _get_escaped_values(vocabulary, predicate, "skos:definition")
            inverse_predicates = [
                implied
                for implied, is_inverse in vocabulary.implied.get(predicate, ())
                if is_inverse
            ]
            description += [
                f"It implies `{get_local_name(inverse)}` the other way."
                for inverse in inverse_predicates[-1:]
            ]
            parts += [f"## {key}", " ".join(description)]
    return "\n\n".join(parts)
