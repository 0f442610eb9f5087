"""Extraction of links and tags from Markdown, excluding code, maths and comments."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise, zip_longest
from operator import attrgetter
from typing import Any, NamedTuple

from pyromark import Markdown, Options

from kg.pages.inline_fields import parse_inline_fields, remove_alias_links
from kg.pages.markers import has_marker
from kg.pages.names import REPORT_MARKER
from kg.pages.records import FrontmatterEntry, Link, Outline, Problem, QueryBlock
from kg.pages.spans import Span, is_in_spans, merge_spans
from kg.pages.syntax import mdx
from kg.pages.syntax.admonitions import mask_admonitions
from kg.pages.syntax.citations import CITATION, parse_citation
from kg.pages.syntax.footnotes import FOOTNOTE_LABEL, check_footnotes
from kg.pages.syntax.html import HTML_TAG, Element, find_html_links, parse_elements
from kg.pages.syntax.hugo import Shortcodes
from kg.pages.syntax.link_characters import mask_link_characters, unmask_link_characters
from kg.pages.syntax.tags import TAG_CANDIDATE, parse_tags
from kg.pages.typed_links import add_declared_edges

# Tables stay off: a table's cells would split `[[Target|label]]` at its `|`.
_PARSER = Markdown(
    options=Options.ENABLE_WIKILINKS | Options.ENABLE_MATH | Options.ENABLE_FOOTNOTES
)


URL_PATTERN = re.compile(
    r"[a-z][a-z0-9+.-]*://|(?:mailto|tel|sms|doi|arxiv|urn|geo|magnet|xmpp|news|about):(?=\S)",
    re.IGNORECASE,
)
_IGNORED_SCHEME = re.compile(r"data:|javascript:", re.IGNORECASE)
_BARE_URL = re.compile(r"https?://[^\s<>\"`|\[\]\\\u3000-\u303f\uff00-\uffef]+")
_DESTINATION = re.compile(
    r"\(((?:\w+://|\.{0,2}/|#)[^\s()]*(?:\([^\s()]*\)[^\s()]*)?|[^\s()]+\.md)\)"
)

# Delimiters that hide text across paragraphs, which CommonMark does not support.
_HIDDEN_SPAN_OPENER = re.compile(
    r"%%|<!--|\$\$|<(code|pre|script|style|CODE|PRE|SCRIPT|STYLE)(?:\s[^<>]*)?>"
)

_QUERY_MARKER = re.compile(r"<!--\s*(/)?kg:query(?![\w])(.*)-->", re.DOTALL)
_POSSIBLE_MARKER = re.compile(r"<!--[\s/\\]*kg\b", re.IGNORECASE)
_CONTAINER_PREFIX = re.compile(r"(?:[ \t>]|[-*+] |\d+\. )*")

_RELEVANT_EVENT_KINDS = {
    "Heading",
    "Link",
    "Image",
    "Code",
    "CodeBlock",
    "InlineMath",
    "DisplayMath",
    "InlineHtml",
}

_BLOCK_ID = re.compile(r"(\^[\w-]+)[ \t|]*$", re.MULTILINE)
_ID_VALUE = r"""([^\s"'<>{}]+)"""
# Two patterns, because `re` searches much faster for one that starts with a literal.
_HTML_ID = re.compile(rf"""=(?:(?<=\sid=)|(?<=\sname=))["']?{_ID_VALUE}""")
_ATTRIBUTE_LIST_ID = re.compile(rf"\{{:? ?#{_ID_VALUE}")
_CONFLICT = re.compile(r"^(?:(<{7,})(?: .*)?|>{7,} .+)$", re.MULTILINE)

_get_link_offset = attrgetter("offset")


class Body(NamedTuple):
    links: list[Link]
    tags: list[tuple[str, int]]  # Name and offset.
    queries: list[QueryBlock]
    outline: Outline
    problems: list[Problem]
    inline_fields: list[FrontmatterEntry]
    code_spans: list[Span]


def parse_body(text: str, start: int, path: str = "") -> Body:
    """Parse `text`, the page `path`, from the offset `start`. Offsets are relative to `text`."""
    scanner = MarkdownScanner(text, start, path)
    links = scanner.links
    tags = []
    ids = []
    problems = list(_check_conflict_markers(scanner))
    if "#" in text:
        tags = list(parse_tags(scanner.find_in_prose(TAG_CANDIDATE)))
    if "://" in text:
        links = sorted(
            [*links, *map(_make_url_link, scanner.find_in_prose(_BARE_URL))], key=_get_link_offset
        )
    if "^" in text:
        ids += _BLOCK_ID.findall(text, start)
        if "[^" in text:
            problems += check_footnotes(text, scanner.find_in_prose(FOOTNOTE_LABEL))
    if "=" in text:
        ids += _HTML_ID.findall(text, start)
    if "{" in text:
        ids += _ATTRIBUTE_LIST_ID.findall(text, start)
    heading_spans = scanner.heading_spans
    outline = Outline(
        [text[heading_start:heading_end] for heading_start, heading_end in heading_spans],
        ids,
        [heading_start for heading_start, _ in heading_spans],
    )
    inline_fields = parse_inline_fields(text, start, links, scanner.find_in_prose)
    links = add_declared_edges(text, remove_alias_links(links, inline_fields))
    return Body(links, tags, scanner.queries, outline, problems, inline_fields, scanner.code_spans)


def _check_conflict_markers(scanner: "MarkdownScanner") -> Iterator[Problem]:
    """Yield one problem for each merge conflict, even if only one of its markers remains."""
    if not (has_marker(scanner.text, "<<<<<<<") or has_marker(scanner.text, ">>>>>>>")):
        return
    code_spans = merge_spans(scanner.code_spans)
    is_open = False
    for marker in _CONFLICT.finditer(scanner.text):
        if not is_in_spans(code_spans, marker.start()):
            if marker[1] or not is_open:
                message = (
                    "Unresolved merge conflict. Keep the correct text, and delete the markers."
                )
                yield Problem("conflict-marker", "error", marker.start(), message)
            is_open = bool(marker[1])


class MarkdownScanner:
    """Parses `text` from `start` once, collecting its links and the spans that are not prose."""

    def __init__(self, text: str, start: int, path: str = "") -> None:
        self.text = text
        self.start = start
        self.links: list[Link] = []
        self.heading_spans: list[Span] = []
        self.code_spans: list[Span] = []
        self.markup_spans: list[Span] = []
        self.elements: list[Element] = []
        self.script_spans: list[Span] = []  # Of the JavaScript in an MDX page.
        self.shortcodes: Shortcodes | None = None
        self._tag_spans: list[Span] = []
        source = text[start:]
        if has_marker(source, "{{"):
            self.shortcodes = Shortcodes(source, start)
            source = self.shortcodes.masked_source
        self._scan_body(source, mdx.is_mdx(path))
        hidden_spans = list(self._find_hidden_spans())
        self.queries = list(_find_query_blocks(text, hidden_spans)) if hidden_spans else []
        result_spans = [(block.start, block.end) for block in self.queries if block.end]
        if text.startswith(REPORT_MARKER):
            result_spans = [(0, len(text))]
        hidden_spans = merge_spans(hidden_spans + result_spans + self.script_spans)
        if self._tag_spans:
            self._add_html_elements(text[:start] + source, hidden_spans)
        if self.shortcodes:
            self._add_shortcodes(self.shortcodes)
        if hidden_spans:
            self.links = [link for link in self.links if not is_in_spans(hidden_spans, link.offset)]
            self.markup_spans += hidden_spans
        if has_marker(source, "^["):
            self._add_citations()
        self.links.sort(key=_get_link_offset)

    def find_in_prose(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        """Return the matches of `pattern` that start outside code, links and other markup."""
        matches = list(pattern.finditer(self.text, self.start))
        spans = merge_spans(self.code_spans + self.markup_spans) if matches else []
        return [match for match in matches if not is_in_spans(spans, match.start())]

    def _scan_body(self, source: str, is_mdx: bool) -> None:
        if is_mdx:
            self._tag_spans += [
                (self.start + start, self.start + end)
                for start, end in mdx.find_leading_tags(source)
            ]
        self._scan_source(mask_indented_blocks(mask_link_characters(source), is_mdx), self.start)
        if is_mdx:
            self.script_spans = [script.span() for script in self.find_in_prose(mdx.SCRIPT)]
        self.markup_spans += self._tag_spans

    def _scan_source(self, source: str, base_offset: int) -> None:
        for kind, data, start, end in _parse_events(source):
            span = (base_offset + start, base_offset + end)
            if kind in ("Link", "Image"):
                self._add_link(data, span)
            elif kind == "Heading":
                self.heading_spans.append(span)
            elif kind == "InlineMath" and source[end : end + 1].isdigit():
                # As in Pandoc, the second `$` of `$5/[[B]]/$6` closes nothing.
                self._scan_source("." + source[start + 1 : end - 1], span[0])
            elif kind == "HtmlBlock":
                self._scan_html_block(source[start:end], span[0])
            else:
                (self._tag_spans if kind == "InlineHtml" else self.code_spans).append(span)

    def _scan_html_block(self, block: str, base_offset: int) -> None:
        """Scan the text between the tags of `block`, as Obsidian does."""
        self._tag_spans += [
            (base_offset + tag.start(), base_offset + tag.end()) for tag in HTML_TAG.finditer(block)
        ]
        prose = HTML_TAG.sub(lambda tag: "." * len(tag[0]), block).replace("<", ".")
        self._scan_source("." + prose[1:], base_offset)

    def _add_html_elements(self, masked_text: str, hidden_spans: list[Span]) -> None:
        """Add the links and headings of the HTML elements outside code and `hidden_spans`."""
        excluded_spans = merge_spans(self.code_spans + hidden_spans)
        tag_spans = [span for span in self._tag_spans if not is_in_spans(excluded_spans, span[0])]
        self.elements = parse_elements(masked_text, sorted(tag_spans))
        for element in self.elements:
            for link in find_html_links(masked_text, element):
                self._add_destination(link)
        self.heading_spans += [element.span for element in self.elements if element.is_heading]
        self.heading_spans.sort()

    def _add_shortcodes(self, shortcodes: Shortcodes) -> None:
        code_spans = merge_spans(self.code_spans)
        self.links = [*map(shortcodes.resolve_placeholder, self.links)]
        for link in shortcodes.list_unused_links():
            if not is_in_spans(code_spans, link.offset):
                self.links.append(link)
                self.markup_spans.append((link.offset, link.end))

    def _add_citations(self) -> None:
        for citation in self.find_in_prose(CITATION):
            if links := parse_citation(citation):
                self.links += links
                self.markup_spans.append(citation.span())

    def _add_link(self, data: dict[str, Any], span: Span) -> None:
        start, end = span
        target = unmask_link_characters(data["dest_url"])
        link_type = data["link_type"]
        label = ""
        is_wikilink = type(link_type) is dict
        if is_wikilink and (destination := _DESTINATION.match(self.text, end)):
            # `[[1]](https://example.org)` is a Markdown link whose text is `[1]`.
            target = destination[1]
            end = destination.end()
            is_wikilink = False
        if is_wikilink:
            if not _is_page_name(target):
                return
            if link_type["WikiLink"]["has_pothole"]:
                label = self.text[start : end - 2].partition("|")[2].strip()
            target = target.removesuffix("\\").replace("\n", " ")
        elif link_type == "Email":
            target = f"mailto:{target}"
        self.markup_spans.append((start, end))
        kind: Any = "wiki" if is_wikilink else "url" if link_type == "Autolink" else "markdown"
        self._add_destination(Link(kind, target.strip(), start, end, label))

    def _add_destination(self, link: Link) -> None:
        """Add `link`, as a URL if its target is one. Skip an empty target or inline data."""
        target = link.target
        if link.kind == "markdown" and target.startswith("//"):
            target = f"https:{target}"
        if ":" not in target:
            if target:
                self.links.append(link)
        elif link.kind == "url" or URL_PATTERN.match(target):
            self.links.append(Link("url", target, link.offset, link.end, syntax=link.syntax))
        elif not _IGNORED_SCHEME.match(target):
            self.links.append(link)

    def _find_hidden_spans(self) -> Iterator[Span]:
        """Yield the spans of comments, display maths and raw HTML elements such as `<pre>`."""
        text = self.text
        offset = self.start
        if not ("<" in text or has_marker(text, "%%") or has_marker(text, "$$")):
            return
        code_spans = merge_spans(self.code_spans)
        unclosed_delimiters = set()
        while opening := _HIDDEN_SPAN_OPENER.search(text, offset):
            offset = opening.end()
            closing = f"</{opening[1]}>" if opening[1] else opening[0].replace("<!--", "-->")
            if (
                closing in unclosed_delimiters
                or is_in_spans(code_spans, opening.start())
                or not _is_opening_delimiter(opening)
            ):
                continue
            end = text.find(closing, offset)
            while closing == "%%" and end >= 0 and is_in_spans(code_spans, end):
                end = text.find(closing, end + 2)
            if end < 0:
                # An unclosed delimiter, as in `100%%`, hides nothing.
                unclosed_delimiters.add(closing)
            else:
                offset = end + len(closing)
                yield opening.start(), offset


def mask_indented_blocks(source: str, is_mdx: bool) -> str:
    """Rewrite `source`, keeping its offsets, so that only indented code is parsed as such."""
    return mdx.mask_mdx(source) if is_mdx else mask_admonitions(source)


def _find_query_blocks(text: str, comments: list[Span]) -> Iterator[QueryBlock]:
    """Yield a block for each opening `kg:query` marker among the `comments` of `text`."""
    # A misspelt marker is None. It keeps the markers on its two sides from forming a pair.
    markers = [
        _QUERY_MARKER.fullmatch(text, *span)
        for span in comments
        if _POSSIBLE_MARKER.match(text, *span)
    ]
    for marker, next_marker in zip_longest(markers, markers[1:]):
        if marker and not marker[1]:
            line_prefix = text[text.rfind("\n", 0, marker.start()) + 1 : marker.start()]
            indent = (
                re.sub(r"[^\s>]", " ", line_prefix)
                if _CONTAINER_PREFIX.fullmatch(line_prefix)
                else ""
            )
            call = marker[2].replace(f"\n{indent}", "\n").strip()
            end = next_marker.start() if next_marker and next_marker[1] else None
            yield QueryBlock(call, marker.start(), indent, marker.end(), end)


def _is_opening_delimiter(delimiter: re.Match[str]) -> bool:
    """Return whether `delimiter` is unescaped and, if it is `$$`, starts a line."""
    prefix = delimiter.string[max(0, delimiter.start() - 16) : delimiter.start()]
    if delimiter[0] == "$$":
        return not prefix.rpartition("\n")[2].strip(" \t>")
    return not prefix.endswith("\\")


def _parse_events(source: str) -> list[tuple[str, Any, int, int]]:
    """Return the kind, data, start and end of each relevant event in `source`.

    Offsets count characters. The events are plain tuples because this is the hot path.
    """
    events: list[tuple[str, Any, int, int]] = []
    event: Any
    for event, span in _PARSER.events_with_range(source, merge_text=True):
        if "Text" in event or "End" in event or type(event) is str:
            continue
        event = event.get("Start", event)
        if type(event) is str:
            if event == "HtmlBlock":
                events.append((event, None, span["start"], span["end"]))
            continue
        for kind in event:
            if kind in _RELEVANT_EVENT_KINDS:
                events.append((kind, event[kind], span["start"], span["end"]))
    if source.isascii() or not events:
        return events
    encoded = source.encode()
    _, _, starts, ends = zip(*events, strict=True)
    byte_offsets = sorted({0, *starts, *ends})
    lengths = [len(encoded[start:end].decode()) for start, end in pairwise(byte_offsets)]
    character_offsets = dict(zip(byte_offsets, accumulate(lengths, initial=0), strict=True))
    return [
        (kind, data, character_offsets[start], character_offsets[end])
        for kind, data, start, end in events
    ]


def _is_page_name(target: str) -> bool:
    """Return False if `target` is an array, as in `[[1, 2], [3, 4]]`, or spans over two lines."""
    return target.count("\n") < 2 and (
        "]" not in target or -1 < target.find("[") < target.find("]")
    )


def _make_url_link(match: re.Match[str]) -> Link:
    url = match[0].rstrip(".,;:!?*_~'")
    unmatched_count = url.count(")") - url.count("(")
    if unmatched_count > 0:
        url = url.rsplit(")", unmatched_count)[0].rstrip(".,;:!?*_~'")
    return Link("url", url, match.start(), match.start() + len(url))
