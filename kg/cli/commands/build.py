import json
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import click

from kg.cli.options import engine_option, infer_option, shapes_option, wiki_option
from kg.cli.output import echo_line
from kg.cli.progress import open_progress_bar
from kg.finding import Finding
from kg.graph.build_summary import Build, InferenceLevel
from kg.lint.formatters.text import format_findings, format_severity_counts
from kg.pages.discovery import SYMLINKED_DIRECTORY
from kg.utils.text import pluralize
from kg.validation.engines import Engine
from kg.wiki import Wiki

_MAX_UNTYPED_NAMES = 5
_MAX_SHOWN_FINDINGS = 10


class _SummaryRow(NamedTuple):
    label: str
    text: str


@click.command("build")
@wiki_option
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    default="build",
    help="The output directory. Default: build/.",
)
@click.option(
    "--strict", is_flag=True, help="Exit 1 on any error, including those that only lint finds."
)
@click.option("--stats", is_flag=True, help="Also count pages by type, and list skipped files.")
@shapes_option
@engine_option
@infer_option
@click.option("--skip-materialize", is_flag=True, help="The same as --infer none.")
@click.option("--skip-validate", is_flag=True, help="Run no SHACL, and write no report.")
@click.option(
    "--refresh-spec",
    is_flag=True,
    help="Use the published ontology and shapes, downloaded from $SPEC_BASE_URL.",
)
def run_command(
    wiki: Wiki,
    out: Path,
    strict: bool,
    stats: bool,
    shapes: tuple[Path, ...],
    engine: Engine | None,
    infer: InferenceLevel,
    skip_materialize: bool,
    skip_validate: bool,
    refresh_spec: bool,
) -> None:
    """Compile the wiki, validate it, and write the graph files.

    Exits 1 if a page is unreadable. The outputs are written in either case.
    """
    start_time = time.perf_counter()
    with open_progress_bar() as progress:
        build = wiki.build(
            out,
            infer="none" if skip_materialize else infer,
            validate=not skip_validate,
            shapes=shapes,
            engine=engine,
            refresh_spec=refresh_spec,
            progress=progress,
        )
    failures = _find_failures(wiki, build, strict)
    for line in format_findings(failures[:_MAX_SHOWN_FINDINGS], wiki.root):
        click.echo(line, err=True)
    if len(failures) > _MAX_SHOWN_FINDINGS:
        click.echo(f"... and {len(failures) - _MAX_SHOWN_FINDINGS:,} more.", err=True)
    seconds = time.perf_counter() - start_time
    echo_line(f"Built {pluralize(build.pages, 'page')} of {wiki.root} in {seconds:.2f} s")
    for row in _summarize_build(build, stats):
        echo_line(f"  {row.label:<9} {row.text}")
    sys.exit(1 if failures else 0)


def _find_failures(wiki: Wiki, build: Build, strict: bool) -> list[Finding]:
    """Return the findings that fail `build`: unreadable pages and, if `strict`, all errors."""
    failures = [
        finding
        for finding in build.findings
        if finding.rule == "unreadable" or (strict and finding.severity == "error")
    ]
    if strict:  # Some errors, such as cycles, are found only by lint.
        get_key = attrgetter("rule", "severity", "path", "line", "column")
        reported_keys = set(map(get_key, failures))
        lint_errors = wiki.lint(select="error", ignore="shape")
        failures += [finding for finding in lint_errors if get_key(finding) not in reported_keys]
    return failures


def _summarize_build(build: Build, stats: bool) -> Iterator[_SummaryRow]:
    if stats:
        yield _SummaryRow("types", _format_counts(build.types))
    yield _SummaryRow("edges", _format_counts(build.edges))
    yield from _summarize_extraction(build)
    yield _SummaryRow("triples", f"{build.asserted:,} asserted, {build.inferred:,} inferred")
    reason_counts = Counter(build.skipped.values())
    yield _SummaryRow("skipped", _format_counts(dict(reason_counts.most_common())))
    for path, reason in sorted(build.skipped.items()):
        if stats or reason == SYMLINKED_DIRECTORY:
            yield _SummaryRow("", f"{path} ({reason})")
    rule_counts = Counter(finding.rule for finding in build.findings)
    findings_text = _format_counts(dict(rule_counts.most_common()))
    if build.findings:
        findings_text += f" ({format_severity_counts(build.findings)}; see `kg lint`)"
    yield _SummaryRow("findings", findings_text)
    yield _SummaryRow("outputs", str(build.out))


def _summarize_extraction(build: Build) -> Iterator[_SummaryRow]:
    if build.origins:
        yield _SummaryRow("origins", _format_counts(build.origins))
    if untyped := dict(islice(build.untyped.items(), _MAX_UNTYPED_NAMES)):
        quoted = {json.dumps(name, ensure_ascii=False): count for name, count in untyped.items()}
        counts = ", ".join(
            f"{name} on {pluralize(count, 'page')}" for name, count in quoted.items()
        )
        yield _SummaryRow("untyped", counts)
        line = f'{next(iter(quoted))} = "related"'
        yield _SummaryRow("", f"To type such links, add to [relations] in kg.toml: {line}")
    if build.external_sources:
        files = pluralize(build.external_sources, "source file")
        yield _SummaryRow(
            "sources", f"{files} not found, so sources are taken to be kept elsewhere"
        )


def _format_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"
