"""Converting SHACL results to located findings and to a W3C validation report."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.config import Config
from kg.finding import Finding, Severity, get_location_key
from kg.graph.build_summary import InferenceLevel
from kg.graph.compiled_page import TITLE, CompiledPage
from kg.graph.extracted_triples import find_extracted_triples
from kg.graph.full_build import infer_triples
from kg.graph.vocabulary import Vocabulary, load_vocabulary
from kg.pages.discovery import require_pages
from kg.rdf.serializers import TurtleSerializer
from kg.rdf.terms import (
    RDF_TYPE,
    Triple,
    expand_curie,
    get_lexical_form,
    get_local_name,
    get_prefixes,
    is_literal,
    make_text_literal,
)
from kg.validation.engines import Engine, ValidationResult, run_shacl
from kg.validation.shapes import Shapes, load_shapes

_WARNING = expand_curie("sh:Warning")
_DEFAULTED = (RDF_TYPE, TITLE)  # Every page has them, whether declared or extracted.
_UNTYPED_CLASS = expand_curie("wiki:UntypedNote")
_SEVERITIES: dict[str, Severity] = {
    _WARNING: "warning",
    expand_curie("sh:Info"): "info",
}
_CONSTRAINT_MESSAGES = {
    "minCount": "needs {} or more values. Add what is missing",
    "maxCount": "may have at most {}. Remove the other values",
    "class": "must lead to a page of the type {}",
    "closed": "is not allowed on this page. Remove it",
    "datatype": "must be of the type {}",
    "hasValue": "must have the value {}",
    "in": "must be one of {}",
    "pattern": "must match the pattern {}",
}
_FIRST = expand_curie("rdf:first")
_REST = expand_curie("rdf:rest")
_NIL = expand_curie("rdf:nil")


class _Position(NamedTuple):
    page: CompiledPage | None
    offset: int


def select_relevant_triples(
    shapes: Shapes, pages: list[CompiledPage], inferred: Iterable[Triple]
) -> list[Triple]:
    """Return the triples of `pages` and `inferred` whose predicate can affect `shapes`.

    The built-in shapes advise on declarations, so alone they get no extracted edges.
    """
    is_relevant = cache(shapes.uses_predicate)
    triples = [triple for triple in inferred if is_relevant(triple[1])]
    for page in pages:
        extracted = set(page.extraction.triples) if shapes.is_builtin else ()
        triples += [
            triple
            for triple in page.triples
            if is_relevant(triple[1]) and (triple not in extracted or triple[1] in _DEFAULTED)
        ]
    return triples


def _downgrade_extracted_errors(
    results: list[ValidationResult],
    shapes: Shapes,
    data: Sequence[Triple],
    extracted: set[Triple],
    engine: Engine | None,
) -> list[ValidationResult]:
    """Return `results`, with a warning for each error that `data` has only with `extracted`."""
    declared = [triple for triple in data if triple not in extracted]
    if len(declared) == len(data):
        return results
    declared += {(s, p, _UNTYPED_CLASS) for s, p, _ in extracted if p == RDF_TYPE}
    declared_results = set(run_shacl(shapes, declared, engine))
    return [
        result
        if result.severity in _SEVERITIES or result in declared_results
        else result._replace(severity=_WARNING)
        for result in results
    ]


class Validation:
    def __init__(
        self,
        shapes: Shapes,
        base: str,
        vocabulary: Vocabulary,
        pages: list[CompiledPage],
        data: Sequence[Triple],
        engine: Engine | None = None,
    ) -> None:
        self.shapes = shapes
        self.turtle = TurtleSerializer(get_prefixes(base))
        self.pages = {page.iri: page for page in pages}
        results = run_shacl(shapes, data, engine)
        if any(result.severity not in _SEVERITIES for result in results):
            extracted = find_extracted_triples(pages, vocabulary)
            results = _downgrade_extracted_errors(results, shapes, data, extracted, engine)
        self._all_results = results
        self.results = [*dict.fromkeys(self._all_results)]  # SHACL may report one violation twice.

    def to_finding(self, result: ValidationResult) -> Finding:
        """Return `result` as a finding of the rule `shape`."""
        position = self._locate_result(result)
        page = position.page
        location = page.get_location(position.offset) if page else (".", 1, 1)
        severity = _SEVERITIES.get(result.severity, "error")
        return Finding("shape", severity, *location, self._format_message(result, page))

    def format_report(self) -> Iterator[str]:
        """Yield the W3C validation report as chunks of Turtle."""
        yield self.turtle.header
        yield f"\n[] a sh:ValidationReport ;\n  sh:conforms {'false' if self.results else 'true'}"
        format_line = cache(self._format_report_line)  # Results share most of their lines.
        for result in self._all_results:
            properties = {
                "focusNode": result.focus,
                "resultPath": result.path,
                "value": result.value,
                "resultSeverity": result.severity,
                "sourceShape": result.shape,
                "sourceConstraintComponent": result.component,
                "sourceConstraint": result.constraint,
                "resultMessage": result.message and make_text_literal(result.message),
            }
            lines = "".join([format_line(*item) for item in properties.items()])
            yield f" ;\n  sh:result [\n    a sh:ValidationResult{lines}\n  ]"
        yield " .\n"

    def _format_report_line(self, name: str, term: str) -> str:
        return f" ;\n    sh:{name} {self._format_term(term)}" if term else ""

    def _locate_result(self, result: ValidationResult) -> _Position:
        """Locate the value of `result`, else its page's start, else a link to its focus node."""
        page = self.pages.get(re.sub(r"#.*", ">", result.focus))
        if page is None:
            return _Position(*self._first_references.get(result.focus, (None, 0)))
        triple = (result.focus, result.path, result.value)
        if triple in page.triples:
            return _Position(page, page.triples[triple])
        properties = [
            (p, o, offset) for (s, p, o), offset in page.triples.items() if s == result.focus
        ]
        if result.value and result.value != result.focus:
            return _Position(
                page, next((offset for _, o, offset in properties if o == result.value), 0)
            )
        if result.path:
            return _Position(
                page, max((offset for p, _, offset in properties if p == result.path), default=0)
            )
        # A SPARQL constraint may name the invalid value only in its message.
        iris = {f"<{word.strip('<>.,;()')}>" for word in result.message.split()}
        return _Position(page, next((offset for _, o, offset in properties if o in iris), 0))

    @cached_property
    def _first_references(self) -> dict[str, tuple[CompiledPage, int]]:
        pages = reversed(self.pages.values())
        return {o: (page, offset) for page in pages for (_, _, o), offset in page.triples.items()}

    def _format_message(self, result: ValidationResult, page: CompiledPage | None) -> str:
        message = result.message or self._describe_constraint(result)
        if result.value and result.value != result.focus:
            message += f" Found: {self._format_term(result.value)}"
        if page is None or page.iri != result.focus:
            message += f" On: {self._format_term(result.focus)}"
        return message

    def _describe_constraint(self, result: ValidationResult) -> str:
        """Describe the constraint of `result`, for a shape without a message."""
        name = get_local_name(result.component).removesuffix("ConstraintComponent")
        name = name[:1].lower() + name[1:]
        values = self.shapes.graph.get_objects(result.shape, expand_curie(f"sh:{name}"))
        formatted_values = ", ".join(
            get_lexical_form(value) if is_literal(value) else self._format_term(value)
            for value in values
        )
        subject = self._format_term(result.path) if result.path else "This"
        if name in _CONSTRAINT_MESSAGES:
            return f"{subject} {_CONSTRAINT_MESSAGES[name].format(formatted_values)}."
        constraint = f"sh:{name} {formatted_values}" if values else self._format_term(result.shape)
        return f"{subject} must meet {constraint}."

    def _format_term(self, node: str, ancestors: tuple[str, ...] = ()) -> str:
        """Format `node` as Turtle, with blank nodes inlined. `ancestors` detects cycles."""
        if not node.startswith("_:"):
            return self.turtle.abbreviations[node]
        if node in ancestors:
            return "[]"
        graph = self.shapes.graph
        ancestors = (*ancestors, node)
        if not graph.get_objects(node, _FIRST):
            properties = graph.by_subject.get(node, ())
            pairs = (
                f"{self.turtle.abbreviations[p]} {self._format_term(o, ancestors)}"
                for p, o in properties
            )
            return f"[ {' ; '.join(pairs)} ]"
        items: list[str] = []
        while node != _NIL and len(items) < len(self.shapes.triples):
            members = [
                self._format_term(item, ancestors) for item in graph.get_objects(node, _FIRST)
            ]
            items += members or ["[]"]
            node = next(iter(graph.get_objects(node, _REST)), _NIL)
        return f"( {' '.join(items)} )"


@retry_on_corrupt_cache
def validate_wiki(
    config: Config, shape_files: Sequence[Path], engine: Engine | None, inference: InferenceLevel
) -> list[Finding]:
    """Return every SHACL result of the built-in shapes, those of kg.toml, and `shape_files`."""
    vocabulary = load_vocabulary(config)
    with Cache(config).open_snapshot() as snapshot:
        require_pages(config, snapshot.files.listing)
        pages = snapshot.pages
    shapes = load_shapes(config, (page.path for page in pages), shape_files)
    triples = select_relevant_triples(shapes, pages, infer_triples(pages, vocabulary, inference))
    validation = Validation(shapes, config.base, vocabulary, pages, triples, engine)
    return sorted(map(validation.to_finding, validation.results), key=get_location_key)
