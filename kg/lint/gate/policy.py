"""The settings that decide what the gate rejects. A change is checked under its base's."""

import re
from collections.abc import Iterable

from kg.config import Config
from kg.graph.vocabulary import load_vocabulary
from kg.pages.conventions import uses_template
from kg.pages.discovery import list_wiki_files
from kg.pages.names import is_markdown
from kg.rdf.query_library import QueryLibrary
from kg.utils.files import read_text
from kg.utils.git_ignore import compile_patterns
from kg.utils.normalization import normalize_name

_PATTERN_SYNTAX = re.compile(r"[\\*?\[\] !#]")


def resolve_conventions(config: Config, page_paths: Iterable[str]) -> Config:
    """Return `config` with the conventions that `page_paths` imply, unless it sets its own."""
    if config.conventions is not None:
        return config
    is_template = uses_template(config, page_paths)
    return config._replace(conventions=("template", "ideas") if is_template else ("ideas",))


def list_policy_changes(base: Config, change: Config) -> list[str]:
    """Return the names of the policy settings in which `change` differs from `base`."""
    old_policy = _describe_policy(base)
    new_policy = _describe_policy(change)
    return [name for name, value in old_policy.items() if value != new_policy[name]]


def _describe_policy(config: Config) -> dict[str, object]:
    return {
        "rules": dict(config.rules),
        "conventions": set(config.conventions or ()),
        "max_age": dict(config.max_age),
        "rests_on": config.rests_on,
        "protected": config.protected,
        "exclude": config.exclude,
        "shapes": [*map(read_text, config.shapes)],
        "queries": QueryLibrary(config.queries).load_queries("rule"),
    }


def apply_policy(change: Config, base: Config, base_files: set[str]) -> Config:
    """Return `change` with the policy of `base`, whose wiki contains `base_files`."""
    keys = load_vocabulary(change).keys  # The change may remove an edge from the ontology.
    return change._replace(
        rules=base.rules,
        conventions=base.conventions,
        max_age=base.max_age,
        rests_on=tuple(name for name in base.rests_on if normalize_name(name) in keys),
        protected=base.protected,
        exclude=(*base.exclude, *_list_new_exclusions(change, base, base_files)),
        shapes=base.shapes,
        queries=base.queries,
    )


def _list_new_exclusions(change: Config, base: Config, base_files: set[str]) -> list[str]:
    """Return literal patterns for what `change` excludes, except for any of `base_files`."""
    if not change.exclude or change.exclude == base.exclude:
        return []
    is_excluded = compile_patterns(change.exclude)
    base_paths = {
        prefix for path in base_files if is_markdown(path) for prefix in _list_path_prefixes(path)
    }
    excluded_paths = {
        next(
            (
                prefix
                for prefix in _list_path_prefixes(path)
                if prefix not in base_paths and is_excluded(prefix)
            ),
            None,
        )
        for path, reason in list_wiki_files(change).skipped.items()
        if reason == "exclude"
    }
    return sorted("/" + _PATTERN_SYNTAX.sub(r"\\\g<0>", path) for path in excluded_paths if path)


def _list_path_prefixes(path: str) -> list[str]:
    """Return the directories of `path` from the root, each with its `/`, and then `path`."""
    return [*(path[: match.end()] for match in re.finditer("/", path)), path]
