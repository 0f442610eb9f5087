"""RDF terms, represented as N-Triples text, which is cheap to hash, sort and serialize."""

import datetime
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote, unquote

import pyoxigraph as ox

from kg.utils.normalization import normalize_key

Triple = tuple[str, str, str]

NAMESPACES = {
    "wiki": "https://la3d.github.io/llm-wiki-colab/ontology#",
    "kg": "urn:wiki-kg:vocab:",
    "field": "urn:wiki-kg:field:",
    "type": "urn:wiki-kg:type:",
    "file": "urn:wiki-kg:file:",
    "dcterms": "http://purl.org/dc/terms/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "sh": "http://www.w3.org/ns/shacl#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}


def get_prefixes(base: str) -> dict[str, str]:
    """Return the predeclared prefixes, with `page:` bound to `base`."""
    return {**NAMESPACES, "llm-wiki-colab": NAMESPACES["wiki"], "page": base}


def expand_curie(name: str) -> str:
    """Return the term for the prefixed `name`, such as `wiki:up`."""
    prefix, _, local_name = name.partition(":")
    return f"<{NAMESPACES[prefix]}{local_name}>"


RDF_TYPE = expand_curie("rdf:type")
TRUE = f'"true"^^{expand_curie("xsd:boolean")}'

_NON_WORD_CHARACTERS = re.compile(r"[^\w.-]+")
_INVALID_IRI_CHARACTER = re.compile(r"[^\w:/?#@!$&'()*+,;=.~%-]|%(?![0-9A-Fa-f]{2})")
_TYPED_VALUE = re.compile(
    r"(?P<boolean>true|false|True|False|TRUE|FALSE)"
    r"|(?P<integer>-?(?:0|[1-9]\d{0,17}))"
    r"|(?P<decimal>-?(?:0|[1-9]\d{0,17})\.\d{1,18})"
    r"|(?P<date>\d{4}-\d\d-\d\d)"
    r"|(?P<dateTime>\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[+-]\d\d(?::?\d\d)?)?)",
    re.ASCII,
)


def make_user_term(prefix: str, name: str) -> str:
    """Return the term for the user-defined key or type `name` in the namespace `prefix`."""
    return f"<{NAMESPACES[prefix]}{_NON_WORD_CHARACTERS.sub(_percent_encode_match, name)}>"


def make_url_term(url: str) -> str:
    """Return the term for `url`, percent-encoded only as far as a valid IRI requires."""
    with suppress(ValueError):
        return str(ox.NamedNode(url))
    with suppress(ValueError):
        return str(ox.NamedNode(_INVALID_IRI_CHARACTER.sub(_percent_encode_match, url)))
    scheme, _, rest = url.partition(":")
    return f"<{scheme}:{quote(rest)}>"


def _percent_encode_match(match: re.Match[str]) -> str:
    return quote(match[0], safe="")


def make_text_literal(value: str) -> str:
    """Return `value` as a string literal."""
    return str(ox.Literal(value))


def make_date_literal(day: datetime.date) -> str:
    """Return `day` as an xsd:date literal."""
    return f'"{day}"^^<{NAMESPACES["xsd"]}date>'


def make_typed_literal(value: str) -> str:
    """Return the unquoted `value` as a boolean, number, date, dateTime or string literal."""
    match = _TYPED_VALUE.fullmatch(value)
    if match is None:
        return make_text_literal(value)
    lexical_form = value.lower()
    if match["date"] or match["dateTime"]:
        value_type = datetime.date if match["date"] else datetime.datetime
        try:
            lexical_form = value_type.fromisoformat(
                value[:11] + value[11:].replace(" ", "")
            ).isoformat()
        except ValueError:
            return make_text_literal(value)
    return f'"{lexical_form}"^^<{NAMESPACES["xsd"]}{match.lastgroup}>'


def is_literal(value: str) -> bool:
    """Return whether the term `value` is a literal."""
    return value[0] == '"'


def serialize_n_triples(triples: Iterable[Triple]) -> str:
    """Return `triples` as an N-Triples document."""
    return "".join([f"{s} {p} {o} .\n" for s, p, o in triples])


def parse_n_triples(document: str) -> list[Triple]:
    """Return the triples of the N-Triples `document`, with Oxigraph's spelling of each term."""
    # Splitting the text of a triple is faster than converting each of its terms.
    quads = ox.parse(document, ox.RdfFormat.N_TRIPLES, lenient=True)
    return [(s, p, o) for s, p, o in (str(quad).split(" ", 2) for quad in quads)]


def to_triples(triples: Iterable[ox.Triple | ox.Quad]) -> list[Triple]:
    """Convert Oxigraph's `triples` to tuples of terms."""
    return [(str(triple.subject), str(triple.predicate), str(triple.object)) for triple in triples]


def get_lexical_form(literal: str) -> str:
    """Return the unescaped text of `literal`. All of Oxigraph's escapes are valid in JSON."""
    text = literal[1 : literal.rindex('"')]
    return str(json.loads(f'"{text}"', strict=False)) if "\\" in text else text


def normalize_literal(value: str) -> str:
    """Return the text of `value` case-folded and without separators, or "" for a non-literal."""
    return normalize_key(get_lexical_form(value)) if is_literal(value) else ""


def get_local_name(iri: str) -> str:
    """Return the part of `iri` after its last `#`, `/` or `:`."""
    return re.split("[#/:]", iri.strip("<>"))[-1]


def get_display_name(iri: str, base: str) -> str:
    """Return `iri`, given without brackets, as a page name below `base`, a file path or a CURIE.

    An IRI in no known namespace is returned unchanged.
    """
    for namespace in (NAMESPACES["file"], base):
        if iri.startswith(namespace):
            return unquote(iri.removeprefix(namespace).removesuffix("?missing"))
    for prefix, namespace in NAMESPACES.items():
        if iri.startswith(namespace):
            return f"{prefix}:{iri.removeprefix(namespace)}"
    return iri
