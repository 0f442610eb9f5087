"""Serializing triples as Turtle and JSON-LD.

Terms are already escaped, so this module only groups and abbreviates them. That is several times
faster than passing each triple to a library's serializer.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator

from kg.rdf.terms import NAMESPACES, RDF_TYPE, Triple

GroupedTriples = dict[str, dict[str, list[str]]]


class _MemoizedMapping(dict[str, str]):
    """A dictionary that computes and stores the value of a missing key with `convert`."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self.convert = convert

    def __missing__(self, key: str) -> str:
        self[key] = value = self.convert(key)
        return value


def group_triples(triples: Iterable[Triple]) -> GroupedTriples:
    """Return the objects of `triples` by subject and predicate, in input order."""
    subjects: GroupedTriples = {}
    for s, p, o in triples:
        properties = subjects.get(s) or subjects.setdefault(s, {})
        if p in properties:
            properties[p].append(o)
        else:
            properties[p] = [o]
    return subjects


class TurtleSerializer:
    def __init__(self, prefixes: dict[str, str]) -> None:
        self._prefix_by_namespace = {
            namespace: name for name, namespace in reversed(prefixes.items())
        }
        self.header = "".join(
            f"@prefix {prefix}: <{iri}> .\n"
            for iri, prefix in sorted(self._prefix_by_namespace.items())
        )
        namespaces = "|".join(map(re.escape, self._prefix_by_namespace))
        self._iri_pattern = re.compile(rf"<({namespaces})([\w%](?:[\w%.-]*[\w-])?)>$", re.ASCII)
        self.abbreviations = _MemoizedMapping(self._abbreviate_term)

    def _abbreviate_term(self, term: str) -> str:
        # In a literal, only a datatype can end in `>`.
        start = term.rfind("<") if term[-1] == ">" else len(term)
        match = self._iri_pattern.match(term, start)
        return f"{term[:start]}{self._prefix_by_namespace[match[1]]}:{match[2]}" if match else term

    def serialize_subjects(self, subjects: GroupedTriples) -> Iterator[str]:
        """Yield one Turtle statement for each of `subjects`."""
        abbreviate = self.abbreviations.__getitem__
        for subject, properties in subjects.items():
            lines = [
                f"{'a' if p == RDF_TYPE else abbreviate(p)} {_join_terms(objects, abbreviate)}"
                for p, objects in properties.items()
            ]
            yield f"\n{abbreviate(subject)}\n  " + " ;\n  ".join(lines) + " .\n"


class JsonLdSerializer:
    """Writes one node per line. Abbreviates only properties, so no URL is parsed as a CURIE."""

    def __init__(self) -> None:
        self._context = {
            prefix: NAMESPACES[prefix] for prefix in ("wiki", "kg", "field", "dcterms", "skos")
        }
        # JSON-LD 1.1 treats a term as a prefix only if its IRI ends in one of `:/?#[]@`.
        abbreviations = TurtleSerializer(self._context).abbreviations
        self._values = _MemoizedMapping(_format_json_value)
        self._keys = _MemoizedMapping(
            lambda p: '"@type"' if p == RDF_TYPE else f'"{abbreviations[p].strip("<>")}"'
        )

    def serialize_subjects(self, subjects: GroupedTriples) -> str:
        """Return the comma-separated node objects of `subjects`."""
        keys = self._keys
        format_value = self._values.__getitem__
        lines = []
        for subject, properties in subjects.items():
            members = []
            for p, objects in properties.items():
                format_object = _format_json_iri if p == RDF_TYPE else format_value
                members.append(f"{keys[p]}: [{_join_terms(objects, format_object)}]")
            lines.append(f'{{"@id": {_format_json_iri(subject)}, {", ".join(members)}}}')
        return ",\n".join(lines)

    def serialize_document(self, parts: Iterable[str]) -> Iterator[str]:
        """Yield the chunks of a document that contains `parts`, from `serialize_subjects`."""
        yield f'{{"@context": {json.dumps(self._context)},\n"@graph": ['
        separator = "\n"
        for nodes in parts:
            yield separator + nodes
            separator = ",\n"
        yield "\n]}\n"


def _join_terms(terms: list[str], format_term: Callable[[str], str]) -> str:
    # Most properties have one value.
    return format_term(terms[0]) if len(terms) == 1 else ", ".join(map(format_term, terms))


def _format_json_iri(term: str) -> str:
    return f'"{term[1:-1]}"'


def _format_json_value(term: str) -> str:
    if term[0] != '"':
        return f'{{"@id": "{term[1:-1]}"}}'
    if term[-1] == '"':
        return term  # The escapes of an N-Triples string are valid in JSON.
    lexical, _, datatype = term.rpartition("^^")
    return f'{{"@value": {lexical}, "@type": {_format_json_iri(datatype)}}}'
