"""Lookup of a page by a name given on the command line."""

import os
from pathlib import Path

from kg.errors import UsageError
from kg.pages.names import get_stem, strip_extension
from kg.pages.resolver import Resolution, Resolver
from kg.utils.fuzzy_match import find_close_matches, format_suggestions


def find_by_name(resolver: Resolver, name: str, source: str = "") -> Resolution:
    """Resolve `name` as a wikilink on the page `source`, or as a path from the working directory.

    Raise UsageError if `name` is ambiguous or unknown.
    """
    target = name.strip()
    if target.startswith("[[") and target.endswith("]]"):
        target = target[2:-2].partition("|")[0].strip()
    if not source and os.path.isfile(name):
        file = Path(name).resolve()
        if file.is_relative_to(resolver.root):
            target = "/" + file.relative_to(resolver.root).as_posix()
    resolution = resolver.resolve(target, "wiki", source)
    if resolution is None:
        paths_by_name = {get_stem(path): path for path in resolver.listing.pages}
        paths_by_name |= {
            page_name: path
            for path, page_names in resolver.names.items()
            for group in page_names.groups
            for page_name in group
        }
        suggestions = dict.fromkeys(
            strip_extension(paths_by_name[close_name])
            for close_name in find_close_matches(get_stem(target), paths_by_name)
        )
        raise UsageError(f"There is no page `{name}`.{format_suggestions(suggestions)}")
    if resolution.alternatives:
        paths = ", ".join([resolution.path, *resolution.alternatives])
        raise UsageError(f"`{name}` could be {paths}. Give the path.")
    return resolution
