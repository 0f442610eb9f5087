"""Running the lint rules on a wiki, and removing findings that duplicate others."""

import datetime
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future

from kg.cache.snapshot import Snapshot
from kg.errors import UsageError
from kg.finding import SEVERITIES, Finding, get_location_key
from kg.graph.compiled_page import CompiledPage
from kg.graph.source_files import list_missing_sources
from kg.lint.hints import BROKEN_LINK_RULES, add_target_hints
from kg.lint.registry import RuleSelection
from kg.lint.rule import Rule, RuleContext, Violation
from kg.lint.rules import shape
from kg.lint.rules.gate_rules import GATE_RULES
from kg.pages.discovery import Listing, require_pages
from kg.rdf.terms import expand_curie, get_local_name
from kg.utils.normalization import normalize_name
from kg.utils.parallel import start_thread_pool
from kg.validation.engines import ValidationResult
from kg.validation.results import Validation
from kg.validation.shapes import load_shapes

# Its results are broken edges, which have their own rule, or valid edges to a URL or a file.
_DANGLING_SHAPE = "<https://la3d.github.io/llm-wiki-colab/shapes/DanglingReferenceConstraint>"
_MIN_COUNT_COMPONENT = expand_curie("sh:MinCountConstraintComponent")
_MAX_COUNT_COMPONENT = expand_curie("sh:MaxCountConstraintComponent")
_FRONTMATTER_RULES = ("unreadable", "bad-frontmatter")
_DATE_PREDICATES = set(
    map(expand_curie, ("dcterms:created", "dcterms:modified", "kg:verified", "kg:staleAfter"))
)


class Findings(list[Finding]):
    """A list of findings, sorted by location."""

    undated = 0  # The number of content pages without a date, which are never stale or outdated.
    uncertain = 0  # The number of pages with an old version that a partial clone lacks.


def lint_paths(
    snapshot: Snapshot,
    paths: Sequence[str | os.PathLike[str]],
    select: Iterable[str],
    ignore: Iterable[str],
    today: datetime.date,
) -> Findings:
    """Lint all of `snapshot`, and return the findings under `paths`, or all if it is empty."""
    prefixes = tuple(snapshot.lookup.find_path_prefix(os.fspath(path)) for path in paths) or ("",)
    selection = RuleSelection(snapshot.config, select, ignore)
    for rule in GATE_RULES:
        if rule.name in selection.select:
            raise UsageError(f"Cannot select `{rule.name}`: only `kg verify` checks this rule.")
    require_pages(snapshot.config, snapshot.files.listing)
    selected_findings = [
        finding
        for finding in lint_snapshot(snapshot, selection, today)
        if f"{finding.path}/".startswith(prefixes)
    ]
    findings = Findings(add_target_hints(selected_findings, snapshot))
    findings.uncertain = len(snapshot.dates.uncertain_pages)
    undated_iris = snapshot.by_iri.keys() - snapshot.dates.by_iri.keys()
    undated_pages = (snapshot.by_iri[iri] for iri in undated_iris)
    findings.undated = sum(
        not page.is_navigation and f"{page.path}/".startswith(prefixes) for page in undated_pages
    )
    return findings


def lint_snapshot(
    snapshot: Snapshot, selection: RuleSelection, today: datetime.date
) -> list[Finding]:
    """Run the rules of `selection` on `snapshot`, and return the findings sorted by location."""
    with start_thread_pool() as executor:
        context = RuleContext(snapshot, today, executor)
        # A SPARQL rule submits its query here, so that it runs while the pages are loaded.
        pending_checks = [
            (rule, rule.check(context))
            for rule in selection.rules.values()
            if rule.check
            and rule.convention in ("", *snapshot.conventions)
            and selection.is_enabled(rule)
        ]
        findings = collect_parse_findings(snapshot.files.listing, snapshot.pages)
        findings += list_missing_sources(snapshot.pages, selection.has_local_sources)
        validation = None
        if selection.is_enabled(shape.RULE):
            validation = _submit_validation(executor, snapshot)
        for rule, violations in pending_checks:
            findings += _to_findings(rule, violations)
        if validation:
            findings += find_unexplained_results(validation.result(), findings)
    findings = _remove_conflict_side_effects(findings)
    return sorted(set(selection.filter_findings(findings, snapshot.by_path)), key=get_location_key)


def _submit_validation(executor: Executor, snapshot: Snapshot) -> Future[Validation]:
    shapes = load_shapes(snapshot.config, snapshot.files.listing.pages, ())
    data_triples = [
        triple
        for predicate, triples in snapshot.by_predicate.items()
        if shapes.uses_predicate(predicate)
        for triple in triples
    ]
    return executor.submit(
        Validation, shapes, snapshot.config.base, snapshot.vocabulary, snapshot.pages, data_triples
    )


def _remove_conflict_side_effects(findings: list[Finding]) -> list[Finding]:
    """Drop the frontmatter findings of pages with conflict markers, which also break the YAML."""
    conflicted_paths = {finding.path for finding in findings if finding.rule == "conflict-marker"}
    return [
        finding
        for finding in findings
        if not (finding.path in conflicted_paths and finding.rule in _FRONTMATTER_RULES)
    ]


def collect_parse_findings(listing: Listing, pages: list[CompiledPage]) -> list[Finding]:
    """Return the findings that were recorded while creating `listing` and compiling `pages`."""
    return [*listing.findings, *(finding for page in pages for finding in page.findings)]


def _to_findings(rule: Rule, violations: Iterable[Violation]) -> Iterator[Finding]:
    for violation in violations:
        if not (rule.convention and violation.page.is_navigation):
            location = violation.page.get_location(violation.offset)
            severity = max(rule.severity, violation.max_severity, key=SEVERITIES.index)
            yield Finding(
                rule.name, severity, *location, violation.message, None, violation.subject
            )


def find_unexplained_results(validation: Validation, findings: list[Finding]) -> Iterator[Finding]:
    """Yield a finding for each result of `validation` whose cause is not among `findings`."""
    findings_by_path = defaultdict(list)
    for finding in findings:
        findings_by_path[finding.path].append(finding)
    dangling_shapes = {
        _DANGLING_SHAPE,
        *validation.shapes.graph.get_objects(_DANGLING_SHAPE, expand_curie("sh:property")),
    }
    for result in validation.results:
        if result.shape not in dangling_shapes:
            shape_finding = validation.to_finding(result)
            page_findings = findings_by_path[shape_finding.path]
            if not any(_is_cause(finding, result, shape_finding) for finding in page_findings):
                yield shape_finding


def _is_cause(finding: Finding, result: ValidationResult, shape_finding: Finding) -> bool:
    """Return whether `finding` reports the cause of `result`, located at `shape_finding`."""
    if result.component == _MIN_COUNT_COMPONENT:
        if finding.rule == "missing-field":
            return normalize_name(finding.subject) == normalize_name(get_local_name(result.path))
        if finding.rule == "bad-date":
            return result.path in _DATE_PREDICATES
        return finding.rule == "unreadable"
    is_same_line = finding.line == shape_finding.line
    if result.component == _MAX_COUNT_COMPONENT:
        return finding.rule == "bad-frontmatter" and is_same_line
    is_same_position = is_same_line and finding.column == shape_finding.column
    return is_same_position and bool(result.value) and finding.rule in BROKEN_LINK_RULES
