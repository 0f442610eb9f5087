"""Rendering a page as HTML with explorer URLs. Raw HTML in the page is escaped."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from kg.cache.snapshot import Snapshot
from kg.pages.anchors import get_heading_text, remove_accents, to_anchor_key
from kg.pages.frontmatter import read_frontmatter
from kg.pages.markdown import MarkdownScanner
from kg.pages.names import is_hidden
from kg.pages.reader import read_text_or_empty
from kg.pages.records import LinkKind
from kg.pages.syntax.mdx import is_mdx
from kg.views.page_markdown import WIKILINK_SCHEME, convert_to_standard_markdown

IMAGE_EXTENSIONS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".bmp")
_EXTERNAL_URL = re.compile(r"https?:|mailto:", re.IGNORECASE)
_TASK_OR_CALLOUT_MARKER = re.compile(r"^\[( |x|X)\] |^\[!(\w+)\][+-]? ?")


def render_page_html(snapshot: Snapshot, path: str) -> str:
    """Render the body of the page at `path` as an HTML fragment."""
    parser = MarkdownIt("js-default").use(footnote_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False)
    env: dict[str, object] = {}
    if is_mdx(path):
        parser.disable("code")
    text = read_text_or_empty(snapshot.config.root, path)
    scanner = MarkdownScanner(text, read_frontmatter(text).end, path)
    tokens = parser.parse(convert_to_standard_markdown(scanner, snapshot.config.label_first), env)
    for token, next_token in zip(tokens, [*tokens[1:], None], strict=False):
        if token.type == "heading_open" and next_token:
            token.attrs["id"] = _to_heading_id(_get_rendered_text(next_token))
        if style := token.attrs.pop("style", ""):  # The content security policy forbids it.
            token.attrs["class"] = str(style).removeprefix("text-align:")
        if token.children:
            token.children[0].content = _TASK_OR_CALLOUT_MARKER.sub(
                _replace_marker, token.children[0].content
            )
            token.children = [
                rewritten
                for child in token.children
                for rewritten in _rewrite_link_token(snapshot, path, child)
            ]
    return str(parser.renderer.render(tokens, parser.options, env))


def _replace_marker(match: re.Match[str]) -> str:
    """Return the display text for the task checkbox or callout marker in `match`."""
    if callout_kind := match[2]:
        return f"{callout_kind.capitalize()}: "
    return "☐ " if match[1] == " " else "☑ "


def _get_rendered_text(inline: Token) -> str:
    """Return the text of the heading content `inline`, without images, footnotes and HTML tags."""
    children = inline.children or []
    return get_heading_text("".join(child.content for child in children if child.type != "image"))


def _to_heading_id(name: str) -> str:
    return f"h-{remove_accents(to_anchor_key(name))}"


def _rewrite_link_token(snapshot: Snapshot, path: str, token: Token) -> Iterator[Token]:
    """Yield `token` with its URL resolved. An image that is not a wiki file becomes a link."""
    if token.type not in ("link_open", "image"):
        yield token
        return
    url = _resolve_url(snapshot, path, str(token.attrs.get("href") or token.attrs.get("src", "")))
    attributes: dict[str, str | int | float] = {"href": url} if url else {"class": "broken"}
    if token.type == "link_open":
        yield token.copy(attrs=attributes)
    elif url and url.startswith("/file/") and url.lower().endswith(IMAGE_EXTENSIONS):
        yield token.copy(attrs={"src": url, "alt": ""})
    else:
        yield Token("link_open", "a", 1, attrs=attributes)
        yield from token.children or [Token("text", "", 0, content="image")]
        yield Token("link_close", "a", -1)


def _resolve_url(snapshot: Snapshot, path: str, destination: str) -> str | None:
    """Return the URL of the link `destination` in the page at `path`, or None if it has none."""
    if _EXTERNAL_URL.match(destination):
        return destination
    kind: LinkKind = "wiki" if destination.startswith(WIKILINK_SCHEME) else "markdown"
    target = unquote(destination.removeprefix(WIKILINK_SCHEME)) if kind == "wiki" else destination
    heading = get_heading_text(unquote(target.partition("#")[2])).rpartition("#")[2]
    anchor = f"#{_to_heading_id(heading)}" if "#" in target else ""
    if target.startswith("#"):
        return anchor
    resolution = snapshot.resolver.resolve(target, kind, path) if target else None
    if resolution is None or is_hidden(resolution.path):
        return None
    if resolution.kind == "page":
        return f"/page/{quote(resolution.path)}{anchor}"
    return (
        f"/file/{quote(resolution.path)}"
        if resolution.path in snapshot.files.listing.files
        else None
    )
