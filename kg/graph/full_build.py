"""Compiling pages from their files and running inference on them, without the cache."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from kg.config import Config
from kg.errors import UsageError
from kg.graph.build_summary import InferenceLevel, ProgressCallback
from kg.graph.compiled_page import CompiledPage
from kg.graph.compiler import Compiler
from kg.graph.inference import Reasoner
from kg.graph.outputs import OutputWriter, SerializedPage
from kg.graph.vocabulary import Vocabulary
from kg.pages.discovery import Listing
from kg.pages.reader import read_page
from kg.pages.records import PageNames
from kg.rdf.terms import Triple
from kg.utils.parallel import Output, WorkerGenerator, interleave_shards, start_worker_pool


def compile_pages(
    root: Path,
    paths: Sequence[str],
    merge_names: Callable[[dict[str, PageNames]], dict[str, PageNames]],
    create_compiler: Callable[[dict[str, PageNames]], Compiler],
    postprocess: Callable[[CompiledPage], Output],
) -> tuple[list[Output], Compiler]:
    """Compile the pages at `paths` below `root` in parallel. Return the results and the compiler.

    Links can be resolved only after all names are known. `merge_names` receives the names of these
    pages and returns the names of all pages, which are passed to `create_compiler`. `postprocess`
    converts each compiled page in its worker process.
    """

    def compile_shard(shard: Sequence[str]) -> WorkerGenerator:
        pages = [read_page(root, path) for path in shard]
        compiler = create_compiler((yield {page.path: page.names for page in pages}))
        compilers.append(compiler)
        pages.reverse()
        yield (
            [postprocess(compiler.compile(pages.pop())) for _ in shard],
            compiler.resolver.external_directories,
        )

    compilers: list[Compiler] = []  # Each process appends only its own shard's compiler.
    with start_worker_pool(compile_shard, paths) as run_step:
        names_by_path = {path: names for shard in run_step(None) for path, names in shard.items()}
        shards = run_step(merge_names({path: names_by_path[path] for path in paths}))
    for _, external_directories in shards:
        compilers[0].resolver.external_directories.update(external_directories)
    return interleave_shards([pages for pages, _ in shards]), compilers[0]


def compile_wiki(
    config: Config,
    vocabulary: Vocabulary,
    listing: Listing,
    writer: OutputWriter,
    report_progress: ProgressCallback,
) -> tuple[list[CompiledPage], list[SerializedPage]]:
    """Compile every page in `listing`, and serialize each with `writer`."""

    def report_names_read(names: dict[str, PageNames]) -> dict[str, PageNames]:
        report_progress("Resolving and mapping", 0.45)
        return names

    report_progress("Reading", 0)
    create_compiler = partial(Compiler, config, vocabulary, listing)
    results, _ = compile_pages(
        config.root,
        listing.pages,
        report_names_read,
        create_compiler,
        lambda page: (page, writer.serialize_page(page)),
    )
    return [page for page, _ in results], [serialized for _, serialized in results]


def infer_triples(
    pages: list[CompiledPage], vocabulary: Vocabulary, level: InferenceLevel
) -> set[Triple]:
    """Return the triples that follow from `pages` and `vocabulary` at the inference `level`."""
    if level not in ("default", "owl-rl", "none"):
        raise UsageError(f"`infer` must be default, owl-rl or none, not {level!r}.")
    if level == "none":
        return set()
    asserted = [triple for page in pages for triple in page.triples]
    inferred = Reasoner(vocabulary).infer(asserted)
    if level == "owl-rl":
        from kg.graph.owl import compute_owl_closure

        inferred |= compute_owl_closure([*asserted, *inferred], vocabulary)
    return inferred
