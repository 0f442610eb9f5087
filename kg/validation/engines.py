"""Running SHACL on either engine, with the same results."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

from kg.errors import ShapesError, UsageError
from kg.rdf.documents import TripleIndex
from kg.rdf.terms import (
    Triple,
    expand_curie,
    get_lexical_form,
    is_literal,
    parse_n_triples,
    serialize_n_triples,
)
from kg.validation.shapes import Shapes

Engine = Literal["shacl", "pyshacl"]
_RDFLIB_LOCK = threading.Lock()  # rdflib's SPARQL settings are global.


class ValidationResult(NamedTuple):
    """A SHACL result. Every field except `message` is an RDF term, or empty if absent."""

    focus: str
    path: str
    value: str
    severity: str
    shape: str
    component: str
    constraint: str
    message: str


def run_shacl(
    shapes: Shapes, data: Iterable[Triple], engine: Engine | None
) -> list[ValidationResult]:
    """Validate `data` against `shapes`. Without `engine`, use `shacl` if it is installed."""
    if engine is None:
        engine = "shacl" if find_spec("shacl") else "pyshacl"
    elif engine not in _ENGINES or not find_spec(engine):
        raise UsageError(f"The engine `{engine}` is not installed. Use pyshacl.")
    try:
        report = _ENGINES[engine](serialize_n_triples(shapes.triples), serialize_n_triples(data))
    except Exception as error:  # Neither engine has a common base class for its errors.
        raise ShapesError(f"{engine} cannot run the shapes in {shapes.source}: {error}") from error
    return sorted(_parse_results(TripleIndex(parse_n_triples(report)), shapes.graph))


def _run_native_engine(shapes: str, data: str) -> str:
    import shacl

    report = shacl.Shapes.from_text(shapes, "ntriples").validate_text(data, "ntriples")
    return str(report.serialize("ntriples"))


def _run_pyshacl(shapes: str, data: str) -> str:
    import pyshacl
    import rdflib

    # rdflib logs a traceback for each literal that Python's types cannot represent.
    logging.getLogger("rdflib").addHandler(logging.NullHandler())
    original_normalize = rdflib.NORMALIZE_LITERALS
    rdflib.NORMALIZE_LITERALS = False
    try:
        data_graph = rdflib.Graph().parse(data=data, format="nt")
        shapes_graph = rdflib.Graph().parse(data=shapes, format="nt")
    finally:
        rdflib.NORMALIZE_LITERALS = original_normalize
    with _RDFLIB_LOCK, _disable_rdflib_network():
        _, report, _ = pyshacl.validate(
            data_graph, shacl_graph=shapes_graph, inference="none", advanced=True
        )
    if isinstance(report, Exception):
        raise report
    return str(report.serialize(format="nt"))


@contextmanager
def _disable_rdflib_network() -> Iterator[None]:
    """Keep SPARQL in a shape from calling a SERVICE, and from loading the IRI after FROM."""
    from rdflib.plugins import sparql

    def reject_service(_: object, pattern: Any) -> None:
        if pattern.name == "ServiceGraphPattern":
            raise ShapesError("SERVICE is not allowed in a shape.")
        raise NotImplementedError  # This makes rdflib evaluate the pattern itself.

    loads_graphs = sparql.SPARQL_LOAD_GRAPHS
    sparql.SPARQL_LOAD_GRAPHS = False
    sparql.CUSTOM_EVALS["kg"] = reject_service
    try:
        yield
    finally:
        del sparql.CUSTOM_EVALS["kg"]
        sparql.SPARQL_LOAD_GRAPHS = loads_graphs


_ENGINES = {"shacl": _run_native_engine, "pyshacl": _run_pyshacl}
_RESULT_PREDICATES = [
    expand_curie(f"sh:{name}")
    for name in (
        *("focusNode", "resultPath", "value", "resultSeverity"),
        *("sourceShape", "sourceConstraintComponent", "sourceConstraint"),
    )
]
_PATH = expand_curie("sh:path")
_SEVERITY = expand_curie("sh:severity")
_MESSAGE = expand_curie("sh:message")
_RESULT_MESSAGE = expand_curie("sh:resultMessage")


def _parse_results(report: TripleIndex, shapes: TripleIndex) -> Iterator[ValidationResult]:
    get_shape_objects = cache(shapes.get_objects)  # Many results have the same shape.
    for _, node in report.by_predicate[expand_curie("sh:result")]:
        properties = dict(report.by_subject[node])
        focus, path, value, severity, shape, component, constraint = [
            properties.get(predicate, "") for predicate in _RESULT_PREDICATES
        ]
        if path.startswith("_:"):
            path = next(iter(get_shape_objects(shape, _PATH)), "")
        # pyshacl ignores a severity on a SPARQL constraint, and generates its own messages.
        severity = next(iter(get_shape_objects(constraint, _SEVERITY)), severity)
        has_message = get_shape_objects(shape, _MESSAGE) or get_shape_objects(constraint, _MESSAGE)
        is_custom = not component.startswith("<http://www.w3.org/")
        messages = report.get_objects(node, _RESULT_MESSAGE) if has_message or is_custom else []
        ranked = sorted(
            filter(is_literal, messages),
            key=lambda literal: (literal[-1] != '"', literal[-3:] != "@en", literal),
        )
        message = get_lexical_form(ranked[0]) if ranked else ""
        yield ValidationResult(focus, path, value, severity, shape, component, constraint, message)
