"""The IRIs of pages and files."""

import unicodedata
from collections import defaultdict
from functools import cache
from urllib.parse import quote

from kg.pages.names import strip_extension
from kg.pages.resolver import Resolution
from kg.rdf.terms import NAMESPACES


class IriFactory:
    """Mints IRIs below `base` that are unique among the paths in `pages`."""

    def __init__(self, base: str, pages: list[str]) -> None:
        self.base = base
        self._paths_by_slug: dict[str, list[str]] = defaultdict(list)
        for path in pages:
            self._paths_by_slug[_to_slug(path)].append(path)
        # The local name of each page whose slug collides with that of another page.
        self.disambiguated = {
            path: name
            for paths in self._paths_by_slug.values()
            if len(paths) > 1
            for path, name in _disambiguate_paths(paths).items()
        }
        self.get_iri = cache(self._mint_iri)

    def get_page_iri(self, path: str) -> str:
        """Return the IRI of the page at `path`."""
        return self.get_iri(Resolution(path, "page"))

    def _mint_iri(self, resolution: Resolution) -> str:
        """Return the IRI of the page or file in `resolution`, which may be missing."""
        if resolution.kind in ("file", "missing file"):
            return to_file_iri(resolution.path)
        slug = _to_slug(resolution.path)
        if resolution.kind == "page":
            return f"<{self.base}{self.disambiguated.get(resolution.path) or quote(slug)}>"
        return f"<{self.base}{quote(slug)}{'?missing' if slug in self._paths_by_slug else ''}>"


def to_file_iri(path: str) -> str:
    """Return the IRI of the file at `path`, relative to the wiki root."""
    return f"<{NAMESPACES['file']}{quote(path)}>"


def _to_page_name(path: str) -> str:
    return unicodedata.normalize("NFC", strip_extension(path))


def _to_slug(path: str) -> str:
    return _to_page_name(path).replace(" ", "-")


def _disambiguate_paths(paths: list[str]) -> dict[str, str]:
    """Return a unique name for each of `paths`: with its spaces kept, or else the whole path."""
    # An MDX file never changes the IRI of a page with another extension.
    preferred_paths = [path for path in paths if not path.lower().endswith(".mdx")] or paths
    to_name = _to_slug if len(preferred_paths) == 1 else _to_page_name
    names: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: (_to_page_name(path) + ".md" != path, path)):
        name = quote(to_name(path))
        is_available = path in preferred_paths and name not in names.values()
        names[path] = name if is_available else quote(path).replace(".", "%2E")
    return names
