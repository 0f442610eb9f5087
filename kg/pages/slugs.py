"""The URL paths that `slug` and `permalink` give a page in a static site generator."""

from collections import defaultdict
from collections.abc import Mapping

from kg.pages.names import get_directory, is_index_page
from kg.pages.records import PageNames
from kg.utils.normalization import normalize_name

UrlKey = tuple[str, ...]


def to_url_key(url_path: str) -> UrlKey:
    """Return the normalized segments of `url_path`. Surrounding slashes are ignored."""
    return tuple(normalize_name(segment) for segment in url_path.split("/") if segment)


def index_slugs(names: Mapping[str, PageNames]) -> dict[UrlKey, list[str]]:
    """Map each URL path that a slug in `names` can denote to the paths of its pages.

    A slug replaces the last segment of the page's path. The directory that is the site's root
    is unknown, so the slug is indexed below each suffix of the page's directory.
    """
    index = defaultdict(list)
    for path, page_names in names.items():
        for slug_key in filter(None, map(to_url_key, page_names.slugs)):
            directory = get_directory(get_directory(path) if is_index_page(path) else path)
            directory_key = to_url_key(directory)
            for start in range(len(directory_key) + 1):
                index[directory_key[start:] + slug_key].append(path)
    return index
