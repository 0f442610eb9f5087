"""The registry of lint rules, and the selection of rules and severities for one run."""

import copy
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import cast

from kg.config import Config
from kg.errors import ConfigError, UsageError
from kg.finding import SEVERITIES, Finding, Severity
from kg.graph.compiled_page import CompiledPage
from kg.lint.rule import Rule
from kg.lint.rules import (
    broken_anchor,
    cycle,
    missing_field,
    missing_section,
    missing_special_file,
    shape,
    source_modified,
)
from kg.lint.rules.gate_rules import GATE_RULES
from kg.lint.rules.parse_rules import PARSE_RULES
from kg.lint.sparql_rules import to_rule
from kg.rdf.query_library import QueryLibrary
from kg.rdf.terms import expand_curie, get_lexical_form, is_literal
from kg.utils.fuzzy_match import find_close_matches, format_suggestions
from kg.utils.text import parse_name_list

_PYTHON_RULES = (
    *PARSE_RULES,
    *GATE_RULES,
    broken_anchor.RULE,
    cycle.RULE,
    missing_field.RULE,
    missing_section.RULE,
    missing_special_file.RULE,
    shape.RULE,
    source_modified.RULE,
)
_GATE_RULE_NAMES = {rule.name for rule in GATE_RULES}
_IGNORE_FIELD = expand_curie("field:kg_ignore")


def load_rules(config: Config) -> dict[str, Rule]:
    """Return all rules by name, errors first. A rule of `config` overrides a built-in one."""
    sparql_rules = map(to_rule, QueryLibrary(config.queries).load_queries("rule"))
    rules_by_name = {rule.name: rule for rule in (*_PYTHON_RULES, *sparql_rules)}
    sorted_rules = sorted(
        rules_by_name.values(), key=lambda rule: (SEVERITIES.index(rule.severity), rule.name)
    )
    return {rule.name: rule for rule in sorted_rules}


class RuleSelection:
    """The rules that a run reports, and their severities.

    Each item of `select` and `ignore` is a comma-separated list of rule ids and severities.
    """

    def __init__(
        self, config: Config, select: Iterable[str] = (), ignore: Iterable[str] = ()
    ) -> None:
        self.rules = load_rules(config)
        self.select = parse_name_list(select)
        self._ignore = parse_name_list(ignore)
        self._severity_overrides = dict(config.rules)
        self._read_base_ignores: Callable[[str], set[str]] | None = None
        # Whether missing source files are findings. None: decide from the linted wiki.
        self.has_local_sources: bool | None = None
        self._validate_names()

    def _validate_names(self) -> None:
        if unknown_names := self._severity_overrides.keys() - self.rules.keys():
            raise ConfigError(f"kg.toml: [rules]: {self._format_unknown_rule(min(unknown_names))}")
        if unknown_names := (self.select | self._ignore) - {*SEVERITIES, *self.rules}:
            raise UsageError(self._format_unknown_rule(min(unknown_names)))

    def _format_unknown_rule(self, name: str) -> str:
        suggestions = format_suggestions(find_close_matches(name, self.rules))
        return f"There is no rule `{name}`.{suggestions} `kg explain --rules` lists the rules."

    def with_policy(self, policy: Config) -> "RuleSelection":
        """Return this selection, with the rules and severities of `policy`."""
        selection = RuleSelection(policy)
        selection.select = self.select
        selection._ignore = self._ignore
        return selection

    def with_base_ignores(self, read_base_ignores: Callable[[str], set[str]]) -> "RuleSelection":
        """Return a copy in which only a `kg_ignore` of the base suppresses errors and gate rules.

        `read_base_ignores` takes a page's path, and returns the rules that it ignored in the base.
        """
        selection = copy.copy(self)
        selection._read_base_ignores = cache(read_base_ignores)
        return selection

    def with_local_sources(self, has_local_sources: bool | None) -> "RuleSelection":
        """Return a copy that reports missing source files according to `has_local_sources`."""
        selection = copy.copy(self)
        selection.has_local_sources = has_local_sources
        return selection

    def get_severity(self, rule_name: str, default: Severity) -> Severity | None:
        """Return the configured severity of `rule_name`, or None if it is not reported.

        Selecting a rule by name enables it at its `default` severity, even if it is set to "off".
        """
        severity = self._severity_overrides.get(rule_name, default)
        if severity == "off" and rule_name in self.select:
            severity = default
        is_selected = not self.select or self.select & {rule_name, severity}
        is_reported = is_selected and severity != "off" and not self._ignore & {rule_name, severity}
        return cast(Severity, severity) if is_reported else None

    def is_enabled(self, rule: Rule) -> bool:
        """Return whether any finding of `rule` can be reported."""
        severities = SEVERITIES if rule in (shape.RULE, cycle.RULE) else (rule.severity,)
        return any(self.get_severity(rule.name, severity) for severity in severities)

    def filter_findings(
        self, findings: Iterable[Finding], pages: dict[str, CompiledPage]
    ) -> Iterator[Finding]:
        """Yield the selected `findings` at their configured severities.

        `pages` maps paths to the pages whose `kg_ignore` fields suppress findings.
        """
        ignored_rules: dict[str, set[str]] = {}
        for finding in findings:
            if finding.path not in ignored_rules:
                ignored_rules[finding.path] = _get_ignored_rules(pages.get(finding.path))
            severity = self.get_severity(finding.rule, finding.severity)
            if severity is None:
                continue
            if severity != finding.severity:
                finding = finding._replace(severity=severity)
            if not (finding.rule in ignored_rules[finding.path] and self._is_suppressible(finding)):
                yield finding

    def _is_suppressible(self, finding: Finding) -> bool:
        needs_base_ignore = finding.severity == "error" or finding.rule in _GATE_RULE_NAMES
        if self._read_base_ignores is None or not needs_base_ignore:
            return True
        return finding.rule in self._read_base_ignores(finding.path)


def _get_ignored_rules(page: CompiledPage | None) -> set[str]:
    """Return the rules in the `kg_ignore` of `page`. `protected` cannot be ignored."""
    if page is None:
        return set()
    values = [o for _, p, o in page.triples if p == _IGNORE_FIELD and is_literal(o)]
    return parse_name_list(map(get_lexical_form, values)) - {"protected"} if values else set()
