"""Binding a query's parameters. A value enters a query only as a serialised RDF term."""

import datetime
import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple, Protocol

from kg.errors import QueryError, UsageError
from kg.pages.dates import parse_date
from kg.rdf import terms
from kg.rdf.query_library import Parameter, Query
from kg.utils.fuzzy_match import get_edit_distance

Argument = str | int | datetime.date

SPARQL_TOKEN = re.compile(
    r"""
      \"\"\"(?:\\.|[^\\])*?\"\"\" | '''(?:\\.|[^\\])*?'''
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | <[^<>"{}|^`\\\x00-\x20]*> | \#[^\n\r]*
    | (?P<variable>[?$]\w+) | (?P<word>(?:[\w:%-]|\\.)+) | (?P<brace>[{}])
    """,
    re.VERBOSE | re.DOTALL,
)
_MIN_MISSPELT_NAME_CHARACTERS = 3
_FORMAT_BY_KIND = {"integer": "an integer", "date": "YYYY-MM-DD, today or today-N"}
_RELATIVE_DATE = re.compile(r"today(?:\s*([+-]\s*\d{1,5}))?", re.IGNORECASE)


def split_arguments(query: Query, words: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Split `words` into positional values and `name=VALUE` arguments.

    A word that contains `=` is positional unless it starts with a parameter name of `query`.
    """
    names = {parameter.name for parameter in query.parameters}
    positional = []
    named = {}
    for word in words:
        name, separator, value = word.partition("=")
        if separator and name in names:
            named[name] = value
            continue
        if value and (suggestion := _find_intended_name(name, names)):
            raise QueryError(
                f"{query.name} has no parameter `{name}`. Did you mean {suggestion}={value}?"
            )
        positional.append(word)
    return positional, named


def _find_intended_name(name: str, known_names: set[str]) -> str | None:
    """Return the name in `known_names` within one edit of `name`, or None."""
    if len(name) < _MIN_MISSPELT_NAME_CHARACTERS:
        return None
    matches = (known for known in known_names if get_edit_distance(name.lower(), known) <= 1)
    return min(matches, default=None)


def assign_arguments(
    query: Query, values: Sequence[Argument], named: Mapping[str, Argument]
) -> dict[Parameter, str]:
    """Return the value of each parameter of `query`: from `named`, `values` or its default."""
    usage = f"Usage: {query.usage}" if query.parameters else "It has no `#+ param:` line."
    named = {name: value for name, value in named.items() if value is not None}
    unassigned = [parameter.name for parameter in query.parameters if parameter.name not in named]
    if unknown := named.keys() - {parameter.name for parameter in query.parameters}:
        raise QueryError(f"{query.name} has no parameter `{min(unknown)}`. {usage}")
    if len(values) > len(unassigned):
        raise QueryError(
            f"{query.name} has no parameter left for `{values[len(unassigned)]}`. {usage}"
        )
    provided = {**dict(zip(unassigned, values, strict=False)), **named}
    assigned = {}
    for parameter in query.parameters:
        if (value := provided.get(parameter.name, parameter.default)) is None:
            raise QueryError(f"{query.name} needs a value for `{parameter.name}`. {usage}")
        assigned[parameter] = str(value)
    return assigned


class IriLookup(Protocol):
    """Resolves page names to IRIs, in a local wiki or on a server."""

    def find_iri(self, name: str, source: str = "") -> str: ...


def to_parameter_terms(
    values: Mapping[Parameter, str], lookup: IriLookup, today: datetime.date, source: str = ""
) -> dict[str, str]:
    """Convert `values` to N-Triples terms, by parameter name.

    `lookup` resolves page names from the page `source`. Relative dates count from `today`.
    """
    bindings = {}
    for parameter, value in values.items():
        try:
            if parameter.kind == "page":
                bindings[parameter.name] = lookup.find_iri(value, source)
            elif parameter.kind == "text":
                value.encode()  # Raises on a lone surrogate.
                bindings[parameter.name] = terms.make_text_literal(value)
            elif parameter.kind == "integer":
                bindings[parameter.name] = f'"{int(value)}"^^{terms.expand_curie("xsd:integer")}'
            else:
                bindings[parameter.name] = terms.make_date_literal(
                    _parse_date_argument(value, today)
                )
        except (ValueError, OverflowError) as error:
            expected = _FORMAT_BY_KIND.get(parameter.kind, "UTF-8 text")
            raise UsageError(f"`{parameter.name}` must be {expected}, not `{value}`.") from error
    return bindings


def _parse_date_argument(value: str, today: datetime.date) -> datetime.date:
    if match := _RELATIVE_DATE.fullmatch(value):
        return today + datetime.timedelta(int((match[1] or "0").replace(" ", "")))
    return parse_date(value) or datetime.date.fromisoformat(value)


# "select" encloses a subquery, and "data" a CONSTRUCT template or the rows of VALUES.
_GroupRole = Literal["pattern", "select", "data"]


class _Group(NamedTuple):
    """A pair of braces in a query."""

    body_offset: int
    role: _GroupRole
    variables: set[str]
    parent: "_Group | None"


def bind_parameters(text: str, bindings: Mapping[str, str]) -> str:
    """Insert `bindings` into the query `text`, as VALUES in each group that uses a parameter."""
    if not bindings:
        return text
    patterns = [group for group in _parse_groups(text) if group.role == "pattern"]
    if not patterns:  # `DESCRIBE ?page` and `CONSTRUCT WHERE` accept only a trailing VALUES.
        return f"{text}\n{_format_values_clause(bindings, list(bindings))}"
    pieces = []
    offset = 0
    for group in patterns:
        scope = group.parent if group.parent and group.parent.role == "select" else group
        if names := [name for name in bindings if name in scope.variables or not group.parent]:
            pieces += [text[offset : group.body_offset], _format_values_clause(bindings, names)]
            offset = group.body_offset
    return "".join([*pieces, text[offset:]])


def _format_values_clause(bindings: Mapping[str, str], names: list[str]) -> str:
    return f" VALUES (?{' ?'.join(names)}) {{ ({' '.join(bindings[name] for name in names)}) }} "


def _parse_groups(text: str) -> list[_Group]:
    """Return each pair of braces in `text`, in order, with the variables that it contains."""
    tokens = [token for token in SPARQL_TOKEN.finditer(text) if token.lastgroup]
    groups: list[_Group] = []
    current_group: _Group | None = None
    keyword = None
    for token, next_token in zip_longest(tokens, tokens[1:]):
        if token["word"]:
            word = token[0].upper()
            if (keyword, word) != ("CONSTRUCT", "WHERE"):
                keyword = word
        elif token["variable"]:
            name = token[0][1:]
            ancestor = current_group
            while ancestor and name not in ancestor.variables:
                ancestor.variables.add(name)
                ancestor = ancestor.parent
        elif token[0] == "{":
            role = _classify_group(keyword, next_token)
            current_group = _Group(token.end(), role, set(), current_group)
            groups.append(current_group)
            keyword = None
        else:
            current_group = current_group.parent if current_group else None
            keyword = None
    return groups


def _classify_group(keyword: str | None, first_token: re.Match[str] | None) -> _GroupRole:
    if keyword in ("CONSTRUCT", "VALUES"):
        return "data"
    return "select" if first_token and first_token[0].upper() == "SELECT" else "pattern"
