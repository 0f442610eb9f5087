"""The build pipeline: from pages to the graph files and the validation report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from kg.config import Config
from kg.finding import Finding, get_location_key
from kg.graph.build_summary import (
    Build,
    InferenceLevel,
    ProgressCallback,
    count_edges,
    count_origins,
    count_types,
    count_untyped_names,
)
from kg.graph.compiled_page import CompiledPage
from kg.graph.full_build import compile_wiki, infer_triples
from kg.graph.output_files import check_build_directory
from kg.graph.outputs import OutputWriter, SerializedPage
from kg.graph.source_files import count_missing_elsewhere, list_missing_sources
from kg.graph.vocabulary import load_vocabulary
from kg.lint.registry import RuleSelection
from kg.lint.runner import collect_parse_findings, find_unexplained_results
from kg.pages.discovery import list_wiki_files
from kg.rdf.terms import Triple
from kg.utils.files import remove_file, write_atomically
from kg.utils.parallel import pause_garbage_collection
from kg.validation.engines import Engine
from kg.validation.results import Validation, select_relevant_triples
from kg.validation.shapes import load_shapes

_REPORT_FILE = "validation-report.ttl"


class BuildOptions(NamedTuple):
    output_directory: Path
    inference: InferenceLevel
    validate: bool
    shape_files: Sequence[Path]
    engine: Engine | None
    refresh_spec: bool
    report_progress: ProgressCallback


class _BuildState:
    """The inputs of a build, and what its stages have produced so far."""

    def __init__(self, config: Config, options: BuildOptions) -> None:
        published_ontologies = []
        published_shapes = None
        if options.refresh_spec:
            from kg.graph.published_spec import download_spec_file

            published_ontologies.append(download_spec_file("ontology.ttl"))
            published_shapes = download_spec_file("shapes.ttl")
        self.config = config
        self.options = options
        self.vocabulary = load_vocabulary(config, published_ontologies)
        self.listing = list_wiki_files(config)
        self.shapes = load_shapes(config, self.listing.pages, options.shape_files, published_shapes)
        self.rules = RuleSelection(config)
        self.writer = OutputWriter(config.base)
        self.pages: list[CompiledPage] = []
        self.serialized_pages: list[SerializedPage] = []
        self.inferred: set[Triple] = set()
        self.findings: list[Finding] = []


def _compile_pages(state: _BuildState) -> None:
    state.pages, state.serialized_pages = compile_wiki(
        state.config, state.vocabulary, state.listing, state.writer, state.options.report_progress
    )
    state.findings += collect_parse_findings(state.listing, state.pages)
    state.findings += list_missing_sources(state.pages, None)


def _infer_triples(state: _BuildState) -> None:
    state.inferred = infer_triples(state.pages, state.vocabulary, state.options.inference)


def _write_graphs(state: _BuildState) -> None:
    directory = state.options.output_directory
    remove_file(directory / _REPORT_FILE)  # An old report does not describe the new graph.
    state.writer.write_graph_files(directory, state.serialized_pages, state.inferred)
    state.serialized_pages = []  # Frees their memory before validation.


def _validate_graph(state: _BuildState) -> None:
    if not state.options.validate:
        return
    triples = select_relevant_triples(state.shapes, state.pages, state.inferred)
    engine = state.options.engine
    validation = Validation(
        state.shapes, state.config.base, state.vocabulary, state.pages, triples, engine
    )
    write_atomically(state.options.output_directory / _REPORT_FILE, validation.format_report())
    state.findings += find_unexplained_results(validation, state.findings)


class _Stage(NamedTuple):
    label: str
    progress: float  # The share of the build that is done when this stage starts.
    run: Callable[[_BuildState], None]


_STAGES = [
    _Stage("Reading", 0, _compile_pages),
    _Stage("Inferring", 0.7, _infer_triples),
    _Stage("Writing", 0.75, _write_graphs),
    _Stage("Validating", 0.9, _validate_graph),
]


@pause_garbage_collection()
def build_wiki(config: Config, options: BuildOptions) -> Build:
    """Run each stage on the wiki in `config` with `options`, and return a summary."""
    check_build_directory(config, options.output_directory)
    state = _BuildState(config, options)
    for stage in _STAGES:
        options.report_progress(stage.label, stage.progress)
        stage.run(state)
    pages_by_path = {page.path: page for page in state.pages}
    findings = state.rules.filter_findings(state.findings, pages_by_path)
    return Build(
        out=options.output_directory,
        pages=len(state.pages),
        types=count_types(state.pages),
        edges=count_edges(state.pages, state.vocabulary),
        asserted=sum(len(page.triples) for page in state.pages),
        inferred=len(state.inferred),
        skipped=state.listing.skipped,
        findings=sorted(findings, key=get_location_key),
        origins=count_origins(state.pages),
        untyped=count_untyped_names(state.pages),
        external_sources=count_missing_elsewhere(state.pages),
    )
