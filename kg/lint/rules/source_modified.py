"""The `source-modified` rule."""

import shlex
from collections.abc import Iterator

from kg.graph.compiled_page import CHECKSUM_FIELD
from kg.lint.checksums import find_modified_sources
from kg.lint.rule import Rule, RuleContext, Violation
from kg.pages.names import strip_extension


def check_source_checksums(context: RuleContext) -> Iterator[Violation]:
    """Yield a violation for each ingested file that differs from its summary's checksum."""
    snapshot = context.snapshot
    iris = {s for s, _, _ in snapshot.by_predicate[CHECKSUM_FIELD]}
    summaries = [snapshot.by_iri[iri] for iri in sorted(iris) if iri in snapshot.by_iri]
    for page, source in find_modified_sources(snapshot, summaries):
        message = (
            f"{source.path} no longer matches this checksum. Restore the file, or check this page "
            f"and run: kg review {shlex.quote(strip_extension(page.path))}"
        )
        yield Violation(page, source.offset, message, source.path)


RULE = Rule(
    name="source-modified",
    severity="warning",
    summary="An ingested file no longer matches the `sha256` checksum in its summary.",
    about="The summary describes a different version of the file. Line ending conversions are "
    "ignored, as is a `sha256` field that another tool wrote.",
    fix="Restore the file. Or check the summary against it and run `kg review` on the summary, "
    "which records the new checksum.",
    check=check_source_checksums,
)
