"""Formatting the name, frontmatter and links of a page that kg writes."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping
from functools import partial

from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.edit.relink import choose_link_target, encode_destination
from kg.errors import EditError, UsageError
from kg.pages.discovery import get_skip_reason
from kg.pages.names import (
    find_template_names,
    get_navigation_kind,
    is_hidden,
    is_markdown,
    is_navigation,
)
from kg.pages.records import Link, LinkKind
from kg.pages.resolver import Resolution, Resolver
from kg.utils.files import resolve_write_path
from kg.utils.text import escape_control_characters, escape_markdown

Fields = Mapping[str, object]
_MAX_NAME_BYTES = 120
_WINDOWS_RESERVED_NAME = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def to_page_name(title: str) -> str:
    """Convert `title` to Title-Case-Hyphenated, keeping only letters, marks and digits."""
    text = re.sub(r"(?<=[\w+])\+", " plus ", re.sub(r"(?<=\w)#", " sharp ", title))
    text = unicodedata.normalize("NFC", re.sub("['’]", "", text))
    words = "".join(
        character if unicodedata.category(character)[0] in "LMN" else " " for character in text
    )
    name = "-".join(word[0].upper() + word[1:] for word in words.split())
    name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").rstrip("-")
    if not name:
        raise UsageError(f"The title `{title}` needs a letter or a digit.")
    is_reserved = _WINDOWS_RESERVED_NAME.fullmatch(name) or is_navigation(name, frozenset())
    return f"{name}-Page" if is_reserved else name


def check_page_path(config: Config, path: str) -> None:
    """Raise EditError unless kg may write a page at `path`."""
    if is_hidden(path) or not (is_markdown(path) and path.isprintable()):
        raise EditError(f"{path} must be a printable, non-hidden Markdown path inside the wiki.")
    resolve_write_path(config.root, path)
    if reason := get_skip_reason(config, path):
        raise EditError(f"{path} would not be a page ({reason}).")


def render_page(fields: Fields, title: str, body: str) -> str:
    """Return a page with the frontmatter `fields`, the heading `title`, and `body`.

    A field that is None is written without a value. An empty string or list is omitted.
    """
    from kg.edit.frontmatter_writer import render_document

    values = {
        key: _normalize_value(value) for key, value in fields.items() if value not in ("", [])
    }
    return render_document(values, f"# {escape_markdown(title)}\n\n{body.strip()}")


def _normalize_value(value: object) -> object:
    """Return `value` with each string on one line, and a list of one item as that item."""
    if isinstance(value, list):
        items = [_normalize_value(item) for item in value]
        return items[0] if len(items) == 1 else items
    return escape_control_characters(" ".join(value.split())) if isinstance(value, str) else value


def _choose_target(resolver: Resolver, kind: LinkKind, source: str, target: str) -> str:
    match = Resolution(target, "page" if target in resolver.pages else "file")
    relative = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{source}"))
    return choose_link_target(resolver, Link(kind, "", 0, 0), "", source, match) or relative


def format_link(resolver: Resolver, source: str, target: str, label: str) -> str:
    """Return a Markdown link from the page `source` to `target`, with the text `label`."""
    destination = encode_destination(_choose_target(resolver, "markdown", source, target))
    return f"[{escape_markdown(label)}]({destination})"


def format_edge_value(resolver: Resolver, source: str, target: str) -> str:
    """Return a wikilink from `source` to `target`, or a Markdown link if its name requires one."""
    name = _choose_target(resolver, "wiki", source, target) if target in resolver.pages else target
    return (
        format_link(resolver, source, target, "link")
        if re.search(r"[\[\]|#^]", name)
        else f"[[{name}]]"
    )


def find_special_page(snapshot: Snapshot, kind: str) -> str:
    """Return the path of the navigation page of `kind`, such as "index", or "" if there is none.

    The page nearest to the root is preferred, and then the one with the template's name.
    """
    pages = snapshot.files.listing.pages
    candidates = (
        path for path in pages if kind in path.lower() and get_navigation_kind(path) == kind
    )
    paths = filter(partial(is_navigation, templates=find_template_names(pages)), candidates)
    return min(
        paths, key=lambda path: (path.count("/"), f"{kind}_" not in path.lower(), path), default=""
    )
