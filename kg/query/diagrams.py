"""Formatting the edges of a result as a Mermaid or Graphviz diagram."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import pyoxigraph as ox

from kg.errors import UsageError
from kg.pages.names import strip_extension
from kg.query.result_set import Node, ResultSet
from kg.rdf.terms import get_local_name
from kg.utils.text import escape_control_characters

T = TypeVar("T")
_LABEL_COLUMNS = ("edge", "predicate", "relation", "pred", "p", "path")


class _Edge(NamedTuple):
    source: Node
    label: str
    target: Node


class _IndexedEdge(NamedTuple):
    source_index: int
    label: str
    target_index: int


def _extract_edges(result: ResultSet) -> Iterator[_Edge]:
    """Yield an edge per row of `result`, between its first two columns that contain IRIs."""
    label_index = next(
        (result.columns.index(name) for name in _LABEL_COLUMNS if name in result.columns), None
    )
    node_indexes = [
        index
        for index in range(len(result.columns))
        if index != label_index and any(type(row[index]) is ox.NamedNode for row in result.terms)
    ]
    if result.kind == "graph":
        node_indexes = [0, 2]
    if len(node_indexes) < 2 and result.terms:
        raise UsageError(
            "A diagram needs edges: use CONSTRUCT, or select two columns that contain pages."
        )
    for row in result.terms:
        source = row[node_indexes[0]]
        target = row[node_indexes[1]]
        term = None if label_index is None else row[label_index]
        label = get_local_name(str(term)) if type(term) is ox.NamedNode else result.to_value(term)
        if source is not None and target is not None:
            yield _Edge(source, str(label or ""), target)


def _index_nodes(edges: Iterable[tuple[T, str, T]]) -> tuple[list[T], list[_IndexedEdge]]:
    """Return the nodes of `edges`, and the distinct edges as indexes into that list."""
    indexes: dict[T, int] = {}
    indexed_edges = [
        _IndexedEdge(
            indexes.setdefault(source, len(indexes)),
            label,
            indexes.setdefault(target, len(indexes)),
        )
        for source, label, target in dict.fromkeys(edges)
    ]
    return list(indexes), indexed_edges


def _get_node_label(result: ResultSet, node: Node) -> str:
    return strip_extension(str(result.to_value(node)))


def _quote_mermaid_label(text: str) -> str:
    escaped = re.sub(
        r"[^\w ./,'()-]", lambda match: f"#{ord(match[0])};", escape_control_characters(text)
    )
    return f'"{escaped or " "}"'


def format_mermaid(result: ResultSet) -> str:
    """Format the edges of `result` as a Mermaid flowchart."""
    return format_mermaid_graph(_extract_edges(result), partial(_get_node_label, result))


def format_mermaid_graph(
    edges: Iterable[tuple[T, str, T]], get_label: Callable[[T], str] = str
) -> str:
    """Format (source, label, target) `edges` as a flowchart. `get_label` labels the nodes."""
    nodes, indexed_edges = _index_nodes(edges)
    lines = [
        f"  n{index}[{_quote_mermaid_label(get_label(node))}]" for index, node in enumerate(nodes)
    ]
    for edge in indexed_edges:
        label = f"|{_quote_mermaid_label(edge.label)}|" if edge.label else ""
        lines.append(f"  n{edge.source_index} -->{label} n{edge.target_index}")
    return "\n".join(["flowchart LR", *lines, ""])


def _format_dot_label(text: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", escape_control_characters(text)).replace("&", "&amp;")
    return f' [label="{escaped}"]'


def format_dot(result: ResultSet) -> str:
    """Format the edges of `result` as a Graphviz digraph."""
    nodes, indexed_edges = _index_nodes(_extract_edges(result))
    lines = [
        f"  n{index}{_format_dot_label(_get_node_label(result, node))};"
        for index, node in enumerate(nodes)
    ]
    for edge in indexed_edges:
        label = _format_dot_label(edge.label) if edge.label else ""
        lines.append(f"  n{edge.source_index} -> n{edge.target_index}{label};")
    return "\n".join(["digraph wiki {", "  rankdir=LR; node [shape=box];", *lines, "}", ""])
