"""Formatting a query result. Each format escapes page content, so it is never interpreted."""

import csv
import io
import posixpath
import re
from collections.abc import Callable
from urllib.parse import quote

import pyoxigraph as ox

from kg.errors import UsageError
from kg.pages.names import strip_extension
from kg.query import diagrams
from kg.query.result_set import Node, ResultSet, Value
from kg.rdf.serializers import TurtleSerializer, group_triples
from kg.rdf.terms import NAMESPACES, get_prefixes
from kg.utils.tables import format_json_array, format_text_table, format_value, to_printable_json
from kg.utils.text import escape_control_characters, escape_markdown

_SPREADSHEET_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def format_result(result: ResultSet, output_format: str) -> str:
    """Format `result` as `output_format`, a key of FORMATTERS."""
    if output_format not in FORMATTERS:
        raise UsageError(
            f"The format must be one of {', '.join(FORMATTERS)}, not `{output_format}`."
        )
    return FORMATTERS[output_format](result)


def _format_table(result: ResultSet) -> str:
    """Format `result` as aligned text. Values are never truncated, so grep can match them."""
    if result.kind == "ask":
        return format_value(bool(result)) + "\n"
    return format_text_table(result.columns, result.rows)


def _format_csv(result: ResultSet) -> str:
    def format_cell(value: Value) -> str:
        text = re.sub(
            r"[^\n\t]+", lambda match: escape_control_characters(match[0]), format_value(value)
        )
        return f"'{text}" if isinstance(value, str) and _SPREADSHEET_FORMULA.match(value) else text

    buffer = io.StringIO()
    rows = (map(format_cell, row.values()) for row in result.rows)
    csv.writer(buffer, lineterminator="\n").writerows([result.columns, *rows])
    return buffer.getvalue()


def format_markdown(result: ResultSet, root: str = ".", directory: str = "") -> str:
    """Format `result` as a Markdown table.

    Page links are relative to the wiki directory `directory`, and are prefixed with `root`.
    """

    def format_cell(node: Node | None) -> str:
        if isinstance(node, ox.NamedNode) and (path := result.paths.get(node.value)):
            relative_path = posixpath.relpath(f"/{path}", f"/{directory}")
            url = quote(posixpath.normpath(f"{root}/{relative_path}"))
            return f"[{escape_markdown(strip_extension(path))}]({url})"
        return escape_markdown(format_value(result.to_value(node)))

    if not result.terms:
        return "*No results.*\n"
    rows = [
        result.columns,
        ["---"] * len(result.columns),
        *(map(format_cell, row) for row in result.terms),
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _format_sparql_json(result: ResultSet) -> str:
    if result.kind == "graph":
        raise UsageError("The format `sparql-json` requires SELECT or ASK. Use turtle or json.")
    if result.kind == "ask":
        return to_printable_json({"head": {}, "boolean": bool(result)}) + "\n"
    bindings = [
        {name: _to_json_term(node) for name, node in zip(result.columns, row, strict=True) if node}
        for row in result.terms
    ]
    document = {"head": {"vars": result.columns}, "results": {"bindings": bindings}}
    return to_printable_json(document) + "\n"


def _to_json_term(node: Node) -> dict[str, object]:
    if isinstance(node, ox.Triple):
        parts = zip(("subject", "predicate", "object"), map(_to_json_term, node), strict=True)
        return {"type": "triple", "value": dict(parts)}
    if not isinstance(node, ox.Literal):
        return {"type": "uri" if isinstance(node, ox.NamedNode) else "bnode", "value": node.value}
    term: dict[str, object] = {"type": "literal", "value": node.value}
    if node.language:
        term["xml:lang"] = node.language
    elif node.datatype.value != NAMESPACES["xsd"] + "string":
        term["datatype"] = node.datatype.value
    return term


def _format_turtle(result: ResultSet) -> str:
    if result.kind != "graph":
        raise UsageError("The format `turtle` requires CONSTRUCT or DESCRIBE.")
    serializer = TurtleSerializer(get_prefixes(result.base))
    triples = ((str(s), str(p), str(o)) for s, p, o in result.terms)
    return serializer.header + "".join(serializer.serialize_subjects(group_triples(triples)))


FORMATTERS: dict[str, Callable[[ResultSet], str]] = {
    "table": _format_table,
    "json": lambda result: format_json_array(result.rows),
    "csv": _format_csv,
    "md": format_markdown,
    "sparql-json": _format_sparql_json,
    "turtle": _format_turtle,
    "mermaid": diagrams.format_mermaid,
    "dot": diagrams.format_dot,
}
