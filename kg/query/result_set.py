"""The rows of a query result, as RDF terms and as Python values."""

import datetime
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

import pyoxigraph as ox

from kg.rdf.terms import NAMESPACES, get_display_name

Node = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple
Value = str | int | float | bool | datetime.date | None
Row = dict[str, Value]
ResultKind = Literal["select", "ask", "graph"]

_XSD = NAMESPACES["xsd"]
_PARSER_BY_DATATYPE: dict[str, Callable[[str], Value]] = {
    f"{_XSD}boolean": lambda text: {"true": True, "1": True, "false": False, "0": False}[text],
    f"{_XSD}integer": int,
    f"{_XSD}date": datetime.date.fromisoformat,
    f"{_XSD}dateTime": datetime.datetime.fromisoformat,
    **dict.fromkeys((f"{_XSD}decimal", f"{_XSD}double", f"{_XSD}float"), float),
}


class ResultSet:
    """Rows, each a dict by column. A page is its path, and a literal is a Python value.

    ASK returns one row with the column `answer`. CONSTRUCT and DESCRIBE return `subject`,
    `predicate` and `object`. A result is truthy if it has rows or, for ASK, if `answer` is true.
    """

    def __init__(
        self,
        kind: ResultKind,
        columns: Sequence[str],
        terms: Sequence[Sequence[Node | None]],
        paths: Mapping[str, str],
        base: str,
    ) -> None:
        self.kind = kind
        self.columns = list(columns)
        self.terms = terms  # The rows as RDF terms.
        self.paths = paths  # The path of each page in `terms`, by IRI.
        self.base = base

    @cached_property
    def rows(self) -> list[Row]:
        return [dict(zip(self.columns, map(self.to_value, row), strict=True)) for row in self.terms]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    def __len__(self) -> int:
        return len(self.terms)

    def __bool__(self) -> bool:
        return bool(self.rows[0]["answer"] if self.kind == "ask" else self.terms)

    def __repr__(self) -> str:
        return f"<Result of {len(self)} rows: {', '.join(self.columns)}>"

    def to_value(self, node: Node | None) -> Value:
        """Convert `node` to a Python value. An IRI becomes a page path or a display name."""
        if isinstance(node, ox.Literal):
            return _to_python_value(node)
        if isinstance(node, ox.NamedNode):
            return self.paths.get(node.value) or get_display_name(node.value, self.base)
        return None if node is None else str(node)


def _to_python_value(literal: ox.Literal) -> Value:
    try:
        value = _PARSER_BY_DATATYPE.get(literal.datatype.value, str)(literal.value)
    except (ValueError, KeyError):
        return literal.value
    return literal.value if isinstance(value, float) and not math.isfinite(value) else value
