"""Changing the target of a link while keeping its syntax."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote

from pyromark import reference_definitions

from kg.edit.change import EditablePage, Splice
from kg.pages.encoded_names import list_encoded_names
from kg.pages.markdown import mask_indented_blocks
from kg.pages.names import get_directory, get_stem, is_index_page, is_markdown, strip_extension
from kg.pages.records import Link, PageNames
from kg.pages.resolver import Resolution, Resolver, list_target_spellings
from kg.pages.slugs import to_url_key
from kg.pages.spans import Span
from kg.pages.syntax.citations import encode_cited_path
from kg.pages.syntax.mdx import is_mdx
from kg.utils.normalization import normalize_name

_DESTINATION = r"(?:\n[ >]*|\s)*(?:<(?P<angled>[^<>#\n]*)|"
_DESTINATION += r"(?P<plain>(?:\\.|\([^\s()]*\)|(?!\?\w+=)[^\s()#\\])+))"
_INLINE_DESTINATION = re.compile(r"\]\(" + _DESTINATION)
_DEFINITION_DESTINATION = re.compile(r"\]:" + _DESTINATION)
_UNSAFE_CHARACTER = re.compile(r"""[\s()<>#?%\\|&"':]""")
_UNSAFE_IN_ATTRIBUTE = re.compile(r"[{}$=`]")
_YAML_VALUE_END = r"""\s*(?:[,，#'"\]}]|$)"""
# A value in the body can be in a code span, in emphasis or in brackets, or share its line.
_BODY_VALUE_END = r"""[ \t*_\\]*(?:[,，#"`)\]|·•]|<!--|%%|(?<= )\^|$)"""
_MAX_LOOKAHEAD_CHARACTERS = 4096


def choose_link_target(
    resolver: Resolver, link: Link, old_target: str, source: str, expected: Resolution
) -> str | None:
    """Return a target in the style of `old_target` that resolves from `source` to `expected`.

    Return None if no target resolves to it exactly.
    """
    name = (list_target_spellings(old_target, link.kind) or [old_target])[-1]
    path = (
        expected.path
        if is_markdown(name) or expected.kind == "file"
        else strip_extension(expected.path)
    )
    relative = posixpath.relpath(
        f"{resolver.root}/{path}", f"{resolver.root}/{get_directory(source)}"
    )
    if name.startswith("/"):
        candidates = [f"/{path}"]
    elif link.syntax == "hugo" and "/" not in name and expected.kind == "page":
        # Hugo finds a unique name in any directory.
        candidates = [posixpath.basename(path), relative]
    elif link.kind == "markdown" or name.startswith(("./", "../")):
        needs_dot_prefix = name.startswith("./") or link.kind != "markdown"
        candidates = [
            f"./{relative}" if needs_dot_prefix and not relative.startswith("../") else relative
        ]
    else:
        candidates = [*([] if "/" in name else [posixpath.basename(path)]), path, f"/{path}"]
    if name.endswith("/"):  # Prefer a directory link, if it still resolves to the page.
        directories = (
            get_directory(candidate) or "." if expected.kind == "page" else candidate
            for candidate in candidates
        )
        candidates = [*(f"{directory}/" for directory in directories), *candidates]
    elif link.syntax == "hugo" and is_index_page(expected.path) and not is_markdown(name):
        candidates = [*filter(None, map(get_directory, candidates)), *candidates]
    if expected.kind.startswith("missing"):
        return candidates[0]
    for candidate in [*candidates, f"/{expected.path}"]:
        if is_exact_match(resolver.resolve(candidate, link.kind, source), expected.path):
            return candidate
    return None


def choose_page_name(
    resolver: Resolver, link: Link, old_target: str, source: str, old_path: str, new_path: str
) -> str | None:
    """Return the slug, Logseq name or Zettelkasten id of `new_path`, if `old_target` is one.

    `old_target` resolved to `old_path`. Return None if no such name resolves to `new_path` alone.
    """
    old_name = (list_target_spellings(old_target, link.kind) or [old_target])[-1]
    is_encoded = normalize_name(old_name) in map(normalize_name, list_encoded_names(old_path))
    if link.kind == "markdown" and link.syntax != "hugo":
        candidates = _list_slug_targets(resolver, old_name, source, new_path)
    elif is_encoded or (resolver.editors.logseq and link.kind == "wiki" and not link.syntax):
        candidates = [*list_encoded_names(new_path), get_stem(new_path)]
    else:
        return None
    for candidate in candidates:
        match = resolver.resolve(candidate, link.kind, source)
        if match and match.path == new_path and not (match.is_inexact or match.alternatives):
            return candidate
    return None


def _list_slug_targets(resolver: Resolver, old_name: str, source: str, path: str) -> list[str]:
    """Return the URL paths of the page `path` in the style of `old_name`, if it has a slug."""
    old_key = to_url_key(old_name)
    directory = get_directory(get_directory(path) if is_index_page(path) else path)
    targets = []
    for slug in resolver.names.get(path, PageNames()).slugs:
        slug_key = to_url_key(slug)
        if slug_key and old_key[-len(slug_key) :] == slug_key:
            url = posixpath.join("/", directory, slug).rstrip("/")
            if not old_name.startswith("/"):
                url = posixpath.relpath(url, f"/{get_directory(source)}")
            targets.append(url + "/" if old_name.endswith("/") else url)
    return targets


def is_exact_match(match: Resolution | None, path: str) -> bool:
    """Return whether `match` is `path`, unambiguously and not by an id, alias or title."""
    return match is not None and match.path == path and not (match.by_name or match.alternatives)


def retarget_link(
    source: EditablePage, link: Link, old_target: str, name: str, old_path: str
) -> Iterator[Splice]:
    """Replace `old_target`, which resolved to `old_path`, with `name`. Keep anchor and label."""
    if link.path_span:
        yield Splice(*link.path_span, _format_path(source.text, link, link.path_span, name))
        return
    if link.kind == "markdown":
        yield from _retarget_markdown_link(source, link, name)
        return
    old_name = old_target if "#" in old_path else old_target.partition("#")[0].strip()
    pattern = r"\s+".join(map(re.escape, old_name.split()))
    start = link.offset
    if link.kind == "bare":  # The value at `link.offset` may list several names.
        if start < source.page.body_offset:
            pattern = rf"(?:^|(?<=[,，'\"]))\s*(?P<name>{pattern})(?={_YAML_VALUE_END})"
        else:
            pattern = rf"(?:^|(?<=[,，\"]))[\s`*_]*?(?P<name>{pattern})(?={_BODY_VALUE_END})"
    else:
        start = source.text.find("|" if old_target != link.target else "[[", start)
        pattern = f"(?P<name>{pattern})"
    if match := re.search(
        pattern, source.text[start : link.end + _MAX_LOOKAHEAD_CHARACTERS], re.MULTILINE
    ):
        yield Splice(start + match.start("name"), start + match.end("name"), name)


def _format_path(text: str, link: Link, path_span: Span, name: str) -> str:
    """Return `name` as the syntax of `link` spells it at `path_span` in `text`."""
    start, end = path_span
    is_quoted = text[start - 1] in "\"'`"
    if link.syntax == "html":
        has_literal_spaces = is_quoted and " " in text[start:end]
        encoded_name = encode_destination(name, " ()" if has_literal_spaces else "()")
        return _UNSAFE_IN_ATTRIBUTE.sub(lambda unsafe: quote(unsafe[0]), encoded_name)
    if link.syntax == "citation":
        return encode_cited_path(name)
    if not is_quoted and " " in name and text[end] != "#":
        return f'"{name}"'
    return name


def find_link_definitions(source: EditablePage) -> Iterator[Link]:
    """Yield each `[label]: target` in `source`, used or not. Foam writes one for every wikilink."""
    if "]:" not in source.text:
        return
    text = mask_indented_blocks(source.text, is_mdx(source.path))
    for label, definition in reference_definitions(text).items():
        offset = len(text.encode()[: definition["span"]["start"]].decode())
        if not label.startswith("^"):
            yield Link("markdown", definition["dest"].strip(), offset, offset + 1, label)


def _retarget_markdown_link(source: EditablePage, link: Link, name: str) -> Iterator[Splice]:
    text = source.text
    if text[link.end - 1] == ")":
        matches = list(_INLINE_DESTINATION.finditer(text, link.offset, link.end))[-1:]
    else:
        starts = [
            definition.offset
            for definition in find_link_definitions(source)
            if definition.target == link.target
        ]
        matches = [
            match for start in starts if (match := _DEFINITION_DESTINATION.search(text, start))
        ]
    for match in matches:
        style = "angled" if match["angled"] is not None else "plain"
        yield Splice(
            *match.span(style), encode_destination(name, " ()" if style == "angled" else "")
        )


def encode_destination(name: str, allowed: str = "") -> str:
    """Percent-encode `name` for a Markdown link, except for the characters in `allowed`."""
    return _UNSAFE_CHARACTER.sub(lambda unsafe: quote(unsafe[0], safe=allowed), name)
