"""Deciding whether `--out` may replace a file: only one that kg generated, and never a source."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from kg.config import Config
from kg.errors import EditError
from kg.pages.names import REPORT_MARKER, is_markdown

_HEAD_CHARACTERS = 4096
_BUILD_FILES = (
    "graph.ttl",
    "graph.jsonld",
    "graph-full.ttl",
    "graph-weights.ttl",
    "validation-report.ttl",
)
_TURTLE = re.compile(r"@prefix dcterms: .*\n(?:@prefix .*\n)*@prefix kg: <urn:wiki-kg:vocab:> ")
_JSON_LD = re.compile(r'\{"@context": \{.*"kg": "urn:wiki-kg:vocab:"')
_HTML_REPORT = re.compile(
    r"<!doctype html>\n<html .*\n(?:<meta .*\n)*"
    r'<meta http-equiv="Content-Security-Policy" .*\n<title>Report on '
)
_GRAPHML = re.compile(
    r'<\?xml .*\n<graphml xmlns="[^"]*">\n  <key id="path" for="node" attr.name="path" .*\n'
    r'  <key id="label" for="node" '
)


def check_output_file(config: Config, file: Path) -> None:
    """Raise EditError unless a report or an export may be written to `file`."""
    _check_replaceable(config, file, _is_report_or_export)


def check_build_directory(config: Config, directory: Path) -> None:
    """Raise EditError unless the files of a build may be written to `directory`."""
    for name in _BUILD_FILES:
        _check_replaceable(config, directory / name, _is_build_file)


def _check_replaceable(config: Config, file: Path, is_generated: Callable[[Path], bool]) -> None:
    real_path = Path(os.path.realpath(file))
    settings = {os.path.realpath(path) for path in (*config.ontology, *config.shapes)}
    if _is_in_source_directory(config.root, real_path):
        reason = "raw/ is reserved for the wiki's sources"
    elif file.name.lower() == "kg.toml" or str(real_path) in settings:
        reason = "it is a settings file"
    elif not os.path.lexists(file) or (
        file.is_file() and (_is_placeholder(file) or is_generated(file))
    ):
        return
    else:
        reason = "it already exists, and kg did not write it"
    raise EditError(f"Cannot write to {file}: {reason}. Choose another path for --out.")


def _is_in_source_directory(root: Path, real_path: Path) -> bool:
    """Return whether `real_path` is in the `raw/` directory inside or beside the wiki `root`."""
    directories = [root / "raw"]
    if root.name != "raw":  # Otherwise the sibling directory is the wiki itself.
        directories.append(root.parent / "raw")
    return any(real_path.is_relative_to(os.path.realpath(directory)) for directory in directories)


def _is_placeholder(file: Path) -> bool:
    """Return whether `file` is empty, as `mktemp` leaves it. An empty page is still a page."""
    return file.stat().st_size == 0 and not is_markdown(file.name)


def _read_head(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_HEAD_CHARACTERS)


def _is_build_file(file: Path) -> bool:
    head = _read_head(file)
    return bool(_TURTLE.match(head) or _JSON_LD.match(head))


def _is_report_or_export(file: Path) -> bool:
    head = _read_head(file)
    if head.startswith(REPORT_MARKER) or _HTML_REPORT.match(head) or _GRAPHML.match(head):
        return True
    # Every TriG or N-Quads export contains the graph kg:ontology.
    if _TURTLE.match(head):
        return _has_line_ending(file, "kg:ontology {\n")
    is_n_quads = re.match(r"<[^\s<>]+> <[^\s<>]+> .* \.\n", head) is not None
    return is_n_quads and _has_line_ending(file, " <urn:wiki-kg:vocab:ontology> .\n")


def _has_line_ending(file: Path, suffix: str) -> bool:
    with file.open(encoding="utf-8", errors="replace") as stream:
        return any(line.endswith(suffix) for line in stream)
