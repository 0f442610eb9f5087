"""Shell completion callbacks. An invalid wiki gives no completions."""

from collections.abc import Iterable
from contextlib import suppress

import click

from kg.errors import KgError
from kg.pages.discovery import list_wiki_files
from kg.pages.names import get_stem, strip_extension
from kg.rdf.query_library import QueryLibrary
from kg.wiki import Wiki


def complete_query(ctx: click.Context, _: object, prefix: str) -> list[str]:
    """Return the query names that start with `prefix`."""
    with suppress(KgError):
        return _filter_by_prefix(prefix, (query.name for query in _get_wiki(ctx).queries()))
    return []


def complete_rule(ctx: click.Context, _: object, prefix: str) -> list[str]:
    """Return the lint rule ids that start with `prefix`."""
    with suppress(KgError):
        return _filter_by_prefix(prefix, (rule.name for rule in _get_wiki(ctx).rules()))
    return []


def complete_page(ctx: click.Context, _: object, prefix: str) -> list[str]:
    """Return the page names that start with `prefix`, or the paths if it contains a slash."""
    with suppress(KgError):
        to_name = strip_extension if "/" in prefix else get_stem
        paths = list_wiki_files(_get_wiki(ctx).config).pages
        # A hyphen resolves to the same page as a space, and needs no shell quoting.
        return _filter_by_prefix(prefix, (to_name(path).replace(" ", "-") for path in paths))
    return []


def complete_value(ctx: click.Context, _: object, prefix: str) -> list[str]:
    """Return the query's `NAME=` arguments, and pages if it takes one, that start with `prefix`."""
    with suppress(KgError):
        library = QueryLibrary(_get_wiki(ctx).config.queries)
        parameters = library.load_query(ctx.params["query_source"]).parameters
        takes_page = any(parameter.kind == "page" for parameter in parameters)
        names = _filter_by_prefix(prefix, (f"{parameter.name}=" for parameter in parameters))
        return names + (complete_page(ctx, None, prefix) if takes_page else [])
    return []


def _get_wiki(ctx: click.Context) -> Wiki:
    wiki = ctx.params.get("wiki")
    return wiki if isinstance(wiki, Wiki) else Wiki()


def _filter_by_prefix(prefix: str, names: Iterable[str]) -> list[str]:
    return sorted(
        {name for name in names if name.lower().startswith(prefix.lower()) and name.isprintable()}
    )
