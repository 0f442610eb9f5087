"""Format findings as a SARIF 2.1.0 log, for code scanning."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from kg.finding import Finding
from kg.lint.formatters.repository_paths import find_wiki_directory, to_repository_path
from kg.lint.rule import Rule
from kg.utils.tables import to_printable_json

_SCHEMA_URL = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_MAX_DESCRIPTION_CHARACTERS = 1000
# In a SARIF message, brackets delimit a link, and braces a placeholder.
_MESSAGE_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def format_sarif(findings: Sequence[Finding], root: Path, rules: Sequence[Rule]) -> str:
    """Return a log of `findings` for the wiki at `root`. `rules` must include their rules."""
    from importlib.metadata import version

    wiki_directory = find_wiki_directory(root)
    rule_indexes = {rule.name: index for index, rule in enumerate(rules)}
    descriptors = [_to_descriptor(rule) for rule in rules]
    run = {
        "tool": {"driver": {"name": "kg", "version": version("wiki-kg"), "rules": descriptors}},
        "columnKind": "unicodeCodePoints",
        "results": [
            _to_result(finding, wiki_directory, rule_indexes[finding.rule]) for finding in findings
        ],
    }
    return to_printable_json({"$schema": _SCHEMA_URL, "version": "2.1.0", "runs": [run]}) + "\n"


def _to_descriptor(rule: Rule) -> dict[str, object]:
    paragraphs = rule.get_paragraphs()
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary or rule.name},
        "fullDescription": {"text": (paragraphs[0] or rule.name)[:_MAX_DESCRIPTION_CHARACTERS]},
        "help": {"text": "\n\n".join(paragraphs)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _to_result(finding: Finding, wiki_directory: str, rule_index: int) -> dict[str, object]:
    uri = quote(to_repository_path(wiki_directory, finding.path))
    region = {"startLine": finding.line, "startColumn": finding.column}
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": finding.message.translate(_MESSAGE_ESCAPES)},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }
