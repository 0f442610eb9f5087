"""Resolution of one page's links, with a problem for each broken, ambiguous or inexact one."""

import posixpath
import re

from kg.pages.names import (
    get_directory,
    get_navigation_kind,
    get_stem,
    is_markdown,
    is_navigation,
    strip_extension,
)
from kg.pages.records import Link, Problem
from kg.pages.resolver import Resolution, Resolver, list_target_spellings
from kg.pages.values import make_bare_link
from kg.utils.normalization import normalize_name

_ATTACHMENT = re.compile(
    r"\.(?:avif|base|bmp|canvas|csv|docx?|epub|flac|gif|html?|ipynb|jpe?g|m4a|mkv|mov|mp[34]|ogg"
    r"|pdf|png|pptx?|svg|tsv|txt|wav|web[mp]|xlsx?|zip)$",
    re.IGNORECASE,
)
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{0,4}$")
_COMMA = re.compile(r"[,，]")


def get_link_target(link: Link, label_first: bool) -> str:
    """Return the target of `link`. With `label_first`, that is the text after its `|`."""
    return link.label if label_first and link.label else link.target


def is_log(path: str, templates: frozenset[str]) -> bool:
    """Return whether `path` is a log, in a wiki with a `SCHEMA_X.md` for each X of `templates`."""
    return get_navigation_kind(path) == "log" and is_navigation(path, templates)


class LinkChecker:
    """Resolves the links of the page `path`, and collects their problems and anchors."""

    def __init__(self, resolver: Resolver, path: str, label_first: bool) -> None:
        self.resolver = resolver
        self.path = path
        self.label_first = label_first
        self.problems: list[Problem] = []
        # Every target that was looked up, for cache invalidation.
        self.requested_targets: set[str] = set()
        self.resolved_links: list[tuple[Link, Resolution]] = []
        # Page path, anchor and link offset. Plain tuples are faster to create and to pickle.
        self.anchors: list[tuple[str, str, int]] = []

    def resolve_link(self, link: Link, edge: str = "") -> Resolution | None:
        """Return the existing or missing target of `link`, whose edge key is `edge`.

        Return None for a link within the page, such as `[[#Heading]]`.
        """
        target = get_link_target(link, self.label_first)
        if target[0] in "#^" and link.kind != "bare":
            self.anchors.append((self.path, target.removeprefix("#"), link.offset))
            return None
        resolution = self._resolve_target(target, link) or self._resolve_broken_link(
            target, link, edge
        )
        self.resolved_links.append((link, resolution))
        if "#" in target and resolution.kind == "page" and "#" not in resolution.path:
            self.anchors.append((resolution.path, target.partition("#")[2], link.offset))
        if resolution.alternatives:
            self._report_ambiguous_link(target, link, resolution)
        elif resolution.is_inexact and link.kind != "bare":
            message = (
                f"`{target}` is not a file name, so other tools miss this link. "
                f"Link to `{strip_extension(resolution.path)}`."
            )
            self.problems.append(Problem("inexact-link", "info", link.offset, message))
        return resolution

    def parse_bare_links(self, text: str, offset: int) -> list[Link]:
        """Return the links in `text`, a value at `offset` without link markup.

        The list is empty unless the whole value, or each comma-separated part, resolves.
        """
        whole_link = make_bare_link(text, offset)
        if self._is_resolvable(whole_link):
            return [whole_link]
        parts = [
            make_bare_link(part.strip(), offset) for part in _COMMA.split(text) if part.strip()
        ]
        return parts if all(map(self._is_resolvable, parts)) else []

    def find_bare_target(self, text: str) -> Resolution | None:
        """Return what the bare value `text` resolves to, or None, and report no problem."""
        return self._resolve_target(text, make_bare_link(text, 0))

    def _is_resolvable(self, link: Link) -> bool:
        if link.kind == "url":
            return len(link.target.split()) == 1
        return self._resolve_target(link.target, link) is not None

    def _resolve_target(self, target: str, link: Link) -> Resolution | None:
        self.requested_targets.add(target)
        return self.resolver.resolve(target, link.kind, self.path)

    def _report_ambiguous_link(self, target: str, link: Link, resolution: Resolution) -> None:
        alternatives = ", ".join(resolution.alternatives[:3]) + (
            " and more" if resolution.alternatives[3:] else ""
        )
        message = (
            f"`{target}` resolves to {resolution.path}, but also matches {alternatives}. "
            "Use a path."
        )
        self.problems.append(
            Problem("ambiguous-link", "warning", link.offset, message, subject=target)
        )

    def _resolve_broken_link(self, target: str, link: Link, edge: str) -> Resolution:
        """Report `link` as broken, and return the path that its `target` would have."""
        name = (list_target_spellings(target, link.kind) or [target])[-1]
        message = self._describe_broken_link(name, link)
        # The template's Home page is filed under an index of the project around the wiki.
        is_project_index = name == "WIKI-INDEX" and get_stem(self.path).startswith("Home_")
        is_history = not edge and is_log(self.path, self.resolver.templates)
        if not (is_project_index or is_history):
            self.problems.append(
                Problem("broken-edge", "error", link.offset, f"{edge}: {message}", subject=name)
                if edge
                else Problem("broken-link", "warning", link.offset, message, subject=name)
            )
        if link.kind == "markdown" or name.startswith(("./", "../")):
            name = posixpath.join(get_directory(self.path), name)
        path = posixpath.normpath(name).lstrip("/")
        extension = _EXTENSION if link.kind == "markdown" else _ATTACHMENT
        is_file = not is_markdown(path) and extension.search(path)
        is_external = path.partition("/")[0] in ("", ".", "..")
        return Resolution(path, "missing file" if is_file or is_external else "missing page")

    def _describe_broken_link(self, name: str, link: Link) -> str:
        has_distinct_label = normalize_name(link.label) not in ("", normalize_name(get_stem(name)))
        if has_distinct_label and not self.label_first and self._resolve_target(link.label, link):
            return (
                f"`{name}` is not a page or file, but its label `{link.label}` is. If this wiki "
                "writes [[label|Target]], set `label_first = true` in kg.toml."
            )
        if link.kind == "bare" and self.resolver.resolve(link.target, "wiki", self.path):
            return f"A bare `{name}` never resolves to its own page. For that, write `[[{name}]]`."
        return f"`{name}` is not a page or file. Correct the link, or create its target."
