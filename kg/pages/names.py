"""Page path helpers, and the names of navigation pages."""

from collections.abc import Iterable

PAGE_EXTENSIONS = (".md", ".markdown", ".mdx")
# The stems of the page that a link to its directory resolves to, in order of precedence.
INDEX_PAGE_STEMS = ("index", "README", "_index")
_INDEX_PAGE_NAMES = {
    stem.lower() + extension for stem in INDEX_PAGE_STEMS for extension in PAGE_EXTENSIONS
}
# Starts a report that kg generated. Its links are not part of the graph.
REPORT_MARKER = "<!-- kg:report -->"
_NAVIGATION_STEMS = {
    *("index", "log", "home", "readme", "schema", "agents", "claude"),
    *("_index", "_sidebar", "_footer", "edge-types"),
}


def is_markdown(path: str) -> bool:
    """Return whether `path` has a page extension, in any case."""
    return path.lower().endswith(PAGE_EXTENSIONS)


def strip_extension(path: str) -> str:
    """Return `path` without its page extension. Other extensions are kept."""
    return path.rpartition(".")[0] if is_markdown(path) else path


def get_stem(path: str) -> str:
    """Return the last component of `path`, without a page extension."""
    return strip_extension(path.rpartition("/")[2])


def get_directory(path: str) -> str:
    """Return the directory of `path`, or "" at the root."""
    return path.rpartition("/")[0]


def is_index_page(path: str) -> bool:
    """Return whether `path` is named as the index page of its directory, in any case."""
    return path.rpartition("/")[2].lower() in _INDEX_PAGE_NAMES


def find_template_names(pages: Iterable[str]) -> frozenset[str]:
    """Return the X of each `SCHEMA_X.md` in `pages`."""
    stems = (get_stem(path) for path in pages if "SCHEMA_" in path)
    return frozenset(name.removeprefix("SCHEMA_") for name in stems if name.startswith("SCHEMA_"))


def is_navigation(path: str, templates: frozenset[str]) -> bool:
    """Return whether `path` is a navigation page. `templates` has the X of each `SCHEMA_X.md`."""
    name = get_stem(path)
    kind, _, suffix = name.partition("_")
    return name.lower() in _NAVIGATION_STEMS or (
        suffix in templates and kind.lower() in ("index", "log", "home", "schema")
    )


def get_navigation_kind(path: str) -> str:
    """Return the kind of the navigation page `path`: `log` for both `Log.md` and `log_X.md`."""
    return get_stem(path).lower().partition("_")[0]


def is_hidden(path: str) -> bool:
    """Return whether `path` is a dot-file, is in a dot-directory, or is outside the wiki."""
    return any(part.startswith(".") for part in path.split("/"))
