"""Wiki root discovery and kg.toml parsing."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kg.errors import ConfigError, UsageError
from kg.finding import SEVERITIES
from kg.utils.files import read_text
from kg.utils.git_tracking import find_escaped_repository, reject_escaping_symlink

# Takes a value and the directory of kg.toml. Raises ValueError with the allowed values.
ValueParser = Callable[[object, Path], object]


class IdeaWeights(NamedTuple):
    """The weights of an idea's score, and the daily-rate ratios at which its trend changes."""

    high: float = 3
    medium: float = 2
    low: float = 1
    unblocked: float = 1.5
    month: float = 0.1
    rising: float = 1.25
    falling: float = 0.75


class IdeaSettings(NamedTuple):
    memory: Path | None = None  # The directory of daily files.
    weights: IdeaWeights = IdeaWeights()


class CopyOrigin(NamedTuple):
    """The wiki and commit of which a directory is a copy."""

    root: Path
    commit: str
    cache_home: Path


class Config(NamedTuple):
    """A wiki's root and settings. Every path is absolute."""

    root: Path
    base: str = "https://la3d.github.io/llm-wiki-colab/page/"
    name: str = ""  # The wiki's name on a SPARQL server.
    exclude: tuple[str, ...] = ()
    label_first: bool = False
    ontology: tuple[Path, ...] = ()
    shapes: tuple[Path, ...] = ()
    queries: tuple[Path, ...] = ()
    rests_on: tuple[str, ...] = ("requires", "dependsOn", "source", "derived_from")
    max_age: tuple[tuple[str, int], ...] = ()  # Days by type name, and under `default`.
    rules: tuple[tuple[str, str], ...] = ()  # Severities by rule.
    conventions: tuple[str, ...] | None = None  # None: detect them from the wiki.
    relations: tuple[tuple[str, str], ...] = ()  # Edge keys by heading, label or key.
    extract_relations: bool | None = None  # None: unless the template's conventions apply.
    protected: tuple[str, ...] = ()
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    ideas: IdeaSettings = IdeaSettings()
    skills: tuple[Path, ...] = ()
    file: Path | None = None  # The kg.toml that these settings were read from.
    origin: CopyOrigin | None = None  # Set if `root` is a copy of a commit.


def load_config(wiki: Path | None, working_directory: Path) -> Config:
    """Return the settings of `wiki`, or of the one found from `working_directory` if it is None."""
    local_settings = {} if wiki else _load_nearest_settings(working_directory)
    if "wiki" in local_settings:
        _reject_external_path(local_settings["file"], "wiki", local_settings["wiki"])
    root = wiki or local_settings.get("wiki") or _find_default_wiki(working_directory)
    if not root.is_dir():
        raise UsageError(f"There is no wiki at {root}: it is not a directory.")
    root = root.resolve()
    # A kg.toml that names a wiki elsewhere also configures it, unless that wiki has its own.
    settings = _load_nearest_settings(root) or (local_settings if "wiki" in local_settings else {})
    settings.pop("wiki", None)
    config = Config(root, **settings)
    if config.file:
        for key, path in list_configured_paths(config, config.file.parent):
            _reject_external_path(config.file, key, path)
    return config


def _find_default_wiki(working_directory: Path) -> Path:
    candidates = [
        working_directory / ".llm-wiki",
        *sorted(working_directory.glob("wiki/*.wiki")),
        working_directory / "wiki",
    ]
    root = next((candidate for candidate in candidates if candidate.is_dir()), working_directory)
    remedy = "To read that directory, pass --wiki, or set `wiki` in an untracked kg.toml."
    reject_escaping_symlink(root, working_directory, remedy)
    return root


def list_configured_paths(config: Config, directory: Path) -> Iterator[tuple[str, Path]]:
    """Yield each configured path with its key. `directory` is that of kg.toml."""
    for key in ("ontology", "shapes", "queries", "skills"):
        yield from ((key, path) for path in getattr(config, key))
    for key in ("encoder", "reranker"):
        if (model := getattr(config, key)) != Config._field_defaults[key]:
            yield key, _parse_path(model, directory)
    if config.ideas.memory:
        yield "ideas.memory", config.ideas.memory


def _reject_external_path(file: Path, key: str, path: Path) -> None:
    """Raise ConfigError if `file` is tracked and `path`, set by `key`, leaves its repository.

    A cloned kg.toml must not make kg read the user's other files.
    """
    if top := find_escaped_repository(file, path):
        option = "pass --wiki, or " if key == "wiki" else ""
        raise ConfigError(
            f"{file}: `{key}` leads to {os.path.realpath(path)}, outside the repository {top} "
            f"that tracks this file. To use that path, {option}set it in an untracked kg.toml "
            "(`git rm --cached kg.toml` untracks this one)."
        )


def _load_nearest_settings(start: Path) -> dict[str, Any]:
    """Parse the nearest kg.toml in or above `start`. Return {} if there is none."""
    files = (directory / "kg.toml" for directory in (start, *start.parents))
    file = next((file for file in files if file.is_file()), None)
    if file is None:
        return {}
    try:
        document = tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{file} is not valid TOML: {error}.") from error
    if isinstance(ideas := document.get("ideas"), dict) and "skills" in ideas:
        # TOML puts a line appended to the file into its last table.
        document.setdefault("skills", ideas.pop("skills"))
    try:
        return {"file": file} | _parse_table(document, file.parent, _PARSERS)
    except ConfigError as error:
        raise ConfigError(f"{file}: {error}") from error


def _parse_table(
    table: object, directory: Path, parsers: dict[str, ValueParser], prefix: str = ""
) -> dict[str, Any]:
    """Parse each value of `table` with `parsers`. `prefix` qualifies keys in errors."""
    if not isinstance(table, dict):
        raise ValueError("a table")
    settings = {}
    for key, value in table.items():
        if key not in parsers:
            raise ConfigError(f"unknown key `{prefix}{key}`. The keys are {', '.join(parsers)}.")
        try:
            settings[key] = parsers[key](value, directory)
        except ValueError as error:
            raise ConfigError(f"`{prefix}{key}` must be {error}, not {value!r}.") from error
    return settings


def _parse_boolean(value: object, _: Path) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _parse_strings(value: object, _: Path) -> tuple[str, ...]:
    items: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError("a list of strings")
    return tuple(items)


def _parse_path(value: object, directory: Path) -> Path:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("a path")
    return directory / os.path.expanduser(value)


def _parse_paths(value: object, directory: Path) -> tuple[Path, ...]:
    return tuple(_parse_path(text, directory) for text in _parse_strings(value, directory))


def _parse_base_iri(value: object, _: Path) -> str:
    iri = r"[A-Za-z][A-Za-z0-9+.-]*:(?:[\w.~:/@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*[/:]"
    if not (isinstance(value, str) and re.fullmatch(iri, value)):
        raise ValueError("an absolute IRI that ends in `/` or `:` and has no `#` or `?`")
    return value


def _parse_max_age(value: object, _: Path) -> tuple[tuple[str, int], ...]:
    table: dict[str, Any] = value if isinstance(value, dict) else {"default": value}
    if not all(type(days) is int and days >= 0 for days in table.values()):
        raise ValueError("a number of days, or a table of them by type")
    return tuple(table.items())


def _parse_rules(value: object, _: Path) -> tuple[tuple[str, str], ...]:
    if not (
        isinstance(value, dict)
        and all(severity in (*SEVERITIES, "off") for severity in value.values())
    ):
        raise ValueError('a table that sets rules to "error", "warning", "info" or "off"')
    return tuple(value.items())


def _parse_relations(value: object, _: Path) -> tuple[tuple[str, str], ...]:
    if not (isinstance(value, dict) and all(isinstance(key, str) for key in value.values())):
        raise ValueError('a table that maps headings, labels and keys to an edge key or "none"')
    return tuple(value.items())


def _parse_conventions(value: object, directory: Path) -> tuple[str, ...]:
    names = _parse_strings(value, directory)
    if not set(names) <= {"template", "ideas"}:
        raise ValueError('a list of "template" and "ideas", or []')
    return names


def _parse_string(value: object, _: Path) -> str:
    if not isinstance(value, str):
        raise ValueError("a string")
    return value


def _parse_model(value: object, directory: Path) -> str:
    if not (isinstance(value, str) and value):
        raise ValueError("a model's name or directory")
    return str(path) if (path := _parse_path(value, directory)).is_dir() else value


def _parse_weight(value: object, _: Path) -> float:
    if isinstance(value, bool) or not (isinstance(value, int | float) and 0 <= value < 1e6):
        raise ValueError("a number from 0 up")
    return value


def _parse_weights(value: object, directory: Path) -> IdeaWeights:
    parsers: dict[str, ValueParser] = dict.fromkeys(IdeaWeights._fields, _parse_weight)
    return IdeaWeights(**_parse_table(value, directory, parsers, "ideas.weights."))


def _parse_idea_settings(value: object, directory: Path) -> IdeaSettings:
    return IdeaSettings(
        **_parse_table(
            value, directory, {"memory": _parse_path, "weights": _parse_weights}, "ideas."
        )
    )


_PARSERS: dict[str, ValueParser] = {
    "wiki": _parse_path,
    "base": _parse_base_iri,
    "name": _parse_string,
    "exclude": _parse_strings,
    "label_first": _parse_boolean,
    "ontology": _parse_paths,
    "shapes": _parse_paths,
    "queries": _parse_paths,
    "rests_on": _parse_strings,
    "max_age": _parse_max_age,
    "rules": _parse_rules,
    "conventions": _parse_conventions,
    "relations": _parse_relations,
    "extract_relations": _parse_boolean,
    "protected": _parse_strings,
    "encoder": _parse_model,
    "reranker": _parse_model,
    "ideas": _parse_idea_settings,
    "skills": _parse_paths,
}
