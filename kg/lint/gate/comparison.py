"""Comparing a wiki's findings before and after a change, and checking the gate's own rules."""

import datetime
import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.finding import Finding, get_location_key
from kg.history.renames import detect_renames
from kg.lint.gate.log_entries import LogEntry, find_rewritten_entries, parse_log
from kg.lint.gate.unbacked_numbers import find_unbacked_numbers
from kg.lint.hints import add_target_hints
from kg.lint.registry import RuleSelection
from kg.lint.runner import lint_snapshot
from kg.pages.link_checker import is_log
from kg.pages.names import find_template_names, strip_extension
from kg.pages.reader import parse_page, read_text_or_empty
from kg.pages.records import Scalar
from kg.utils.git_ignore import compile_patterns
from kg.utils.normalization import normalize_key
from kg.utils.text import parse_name_list, pluralize


class VerifyResult(NamedTuple):
    """The result of the gate for one change."""

    findings: list[Finding]  # The findings that the change adds. Any of them fails the gate.
    impact: list[Finding]  # The pages that the change makes outdated. These do not fail the gate.


class ChangeComparison:
    """Compares `snapshot` with an earlier state of the wiki, whose pages were `old_pages`.

    `read_old_text` returns the earlier text of a path. `changed_paths` lists the files that were
    modified or deleted. `read_file` reads cited files, by default from the working tree.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        read_old_text: Callable[[str], str],
        changed_paths: list[str],
        old_pages: set[str],
        read_file: Callable[[str], bytes | None] | None = None,
    ) -> None:
        self._snapshot = snapshot
        self._read_old_text = cache(read_old_text)
        self._read_new_text = cache(partial(read_text_or_empty, snapshot.config.root))
        self._read_file = read_file
        self._changed_paths = changed_paths
        self._old_pages = old_pages
        self._added_pages = sorted(snapshot.by_path.keys() - old_pages)
        self._removed_pages = old_pages - snapshot.by_path.keys()
        self._old_paths = detect_renames(
            self._removed_pages, self._added_pages, self._read_old_text, self._read_new_text
        )

    def evaluate(
        self,
        old_findings: list[Finding],
        selection: RuleSelection,
        policy: Config,
        today: datetime.date,
        model_page: str | None = None,
    ) -> VerifyResult:
        """Return the findings of `selection` that the change adds to `old_findings`.

        `policy` lists the protected files. `model_page` is a page whose new prose a model wrote.
        """
        selection = selection.with_base_ignores(self._read_base_ignores)
        new_findings = lint_snapshot(self._snapshot, selection, today)
        added_findings = self._find_added_findings(old_findings, new_findings)
        gate_findings = [*self._check_protected_files(policy), *self._check_conventions(model_page)]
        if model_page:
            gate_findings += self._check_numbers(model_page, check_counts=True)
        impact = [finding for finding in added_findings if finding.rule == "outdated"]
        findings = [finding for finding in added_findings if finding.rule != "outdated"]
        findings += selection.filter_findings(gate_findings, self._snapshot.by_path)
        findings.sort(key=get_location_key)
        return VerifyResult(add_target_hints(findings, self._snapshot), impact)

    def _read_base_ignores(self, path: str) -> set[str]:
        """Return the rules in the `kg_ignore` that the page at `path` had before the change."""
        old_path = self._old_paths.get(path, path)
        return parse_name_list(
            value.text
            for entry in parse_page(old_path, self._read_old_text(old_path)).entries
            if normalize_key(entry.key) == "kgignore"
            for value in entry.values
            if isinstance(value, Scalar)
        )

    def _find_added_findings(
        self, old_findings: list[Finding], new_findings: list[Finding]
    ) -> list[Finding]:
        """Return the `new_findings` that match none of `old_findings`.

        Findings match by key. Among those with equal keys, the text of the line breaks the tie.
        """
        old_names = {
            strip_extension(new_path): strip_extension(old_path)
            for new_path, old_path in self._old_paths.items()
        }
        old_keys = [_make_match_key(finding, {}, {}) for finding in old_findings]
        new_keys = [
            _make_match_key(finding, self._old_paths, old_names) for finding in new_findings
        ]
        added_counts = Counter(new_keys) - Counter(old_keys)
        old_lines = {
            (key, _read_line(self._read_old_text, finding))
            for key, finding in zip(old_keys, old_findings, strict=True)
            if key in added_counts
        }
        on_changed_lines = []
        on_unchanged_lines = []
        for key, finding in zip(new_keys, new_findings, strict=True):
            if key not in added_counts:
                continue
            if (key, _read_line(self._read_new_text, finding)) in old_lines:
                on_unchanged_lines.append((key, finding))
            else:
                on_changed_lines.append((key, finding))
        added_findings = []
        for key, finding in on_changed_lines + on_unchanged_lines:
            if added_counts[key]:
                added_counts[key] -= 1
                added_findings.append(finding)
        return sorted(added_findings, key=get_location_key)

    def _check_protected_files(self, policy: Config) -> Iterator[Finding]:
        """Yield a finding for each modified or deleted file that `policy` protects."""
        if not policy.protected:
            return
        is_protected = compile_patterns(policy.protected)
        directory = policy.file.parent if policy.file else policy.root
        for path in self._changed_paths:
            path_from_config = Path(os.path.relpath(policy.root / path, directory)).as_posix()
            if is_protected(path) or is_protected(path_from_config):
                message = "This file is protected, and must not change. Restore it with git."
                yield Finding("protected", "error", path, 1, 1, message)

    def _check_numbers(self, path: str, check_counts: bool = False) -> Iterator[Finding]:
        """Yield the unbacked numbers that the change adds to the page at `path`."""
        text = self._read_new_text(path)
        page = parse_page(path, text)
        old_path = self._old_paths.get(path, path)
        old_text = self._read_old_text(old_path) if old_path in self._old_pages else ""
        problems = find_unbacked_numbers(
            self._snapshot,
            page,
            text,
            old_text,
            check_counts=check_counts,
            read_file=self._read_file,
        )
        return map(page.to_finding, problems)

    def _check_conventions(self, model_page: str | None) -> Iterator[Finding]:
        """Check the template's rules for logs and, except in `model_page`, for numbers."""
        if "template" not in self._snapshot.conventions:
            return
        pages = self._snapshot.by_path
        modified_pages = {
            path
            for path in self._changed_paths
            if path in pages and self._read_old_text(path) != self._read_new_text(path)
        }
        content_pages = sorted(
            path for path in {*modified_pages, *self._added_pages} if not pages[path].is_navigation
        )
        for path in content_pages:
            if path != model_page:
                yield from self._check_numbers(path)
        deleted_pages = sorted(self._removed_pages - set(self._old_paths.values()))
        yield from self._check_logs([*content_pages, *deleted_pages])

    def _check_logs(self, changed_pages: list[str]) -> Iterator[Finding]:
        """Require a new entry for `changed_pages`, and that the existing entries are intact."""
        pages = self._snapshot.by_path
        templates = find_template_names({*self._old_pages, *pages})
        old_logs = sorted(path for path in self._old_pages if is_log(path, templates))
        logs = [path for path in pages if is_log(path, templates)]
        old_entries = {path: parse_log(self._read_old_text(path)) for path in old_logs}
        new_entries = self._parse_entries(logs)
        # Entries may move to an archive page that the same change adds or edits.
        archived_entries = self._parse_entries([path for path in changed_pages if path in pages])
        for path, entries in old_entries.items():
            for entry in find_rewritten_entries(entries, new_entries + archived_entries):
                yield self._create_rewrite_finding(path, entry)
        old_counts = Counter(entry.text for entries in old_entries.values() for entry in entries)
        added_counts = Counter(entry.text for entry in new_entries) - old_counts
        if changed_pages and not added_counts:
            message = (
                f"{pluralize(len(changed_pages), 'page')} changed, such as {changed_pages[0]}, and "
                "the log has no new entry. Run: kg log update SUBJECT"
            )
            path = logs[0] if logs else changed_pages[0]
            yield Finding("missing-log-entry", "warning", path, 1, 1, message)

    def _parse_entries(self, paths: list[str]) -> list[LogEntry]:
        return [entry for path in paths for entry in parse_log(self._read_new_text(path))]

    def _create_rewrite_finding(self, path: str, entry: LogEntry) -> Finding:
        text = self._read_new_text(path)
        offset = text.find(entry.heading)
        line = text.count("\n", 0, offset) + 1 if offset >= 0 else 1
        message = (
            f"The entry `{entry.heading.removeprefix('## ')}` was changed or removed. Restore it, "
            "and record a correction as a new entry."
        )
        return Finding("log-rewritten", "warning", path, line, 1, message)


def _make_match_key(
    finding: Finding, old_paths: dict[str, str], old_names: dict[str, str]
) -> tuple[str | None, ...]:
    """Return a key for `finding` that ignores its line, and undoes renames with the two maps."""
    subject = finding.subject.rpartition("../")[2] or finding.message
    old_subject = None if finding.rule == "outdated" else old_names.get(subject, subject)
    return finding.rule, finding.severity, old_paths.get(finding.path, finding.path), old_subject


def _read_line(read_text: Callable[[str], str], finding: Finding) -> str:
    """Return the text of the line of `finding`. A line past the end of the file is empty."""
    lines = read_text(finding.path).split("\n", finding.line)
    return lines[finding.line - 1] if 0 < finding.line <= len(lines) else ""
