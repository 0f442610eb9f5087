"""YAML frontmatter parsing, with per-entry recovery when a block is invalid."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

import yaml
from yaml import MappingNode, Node, ScalarNode
from yaml._yaml import CParser

from kg.pages.limits import MAX_NESTING_DEPTH, ValueBudget, check_depth
from kg.pages.records import FrontmatterEntry, FrontmatterMapping, Problem, Replacement, Scalar
from kg.pages.values import parse_scalar
from kg.utils.normalization import normalize_key

_NULL_SPELLINGS = {"", "~", "null", "Null", "NULL"}
# YAML parses an unquoted `[[Link]]` as a list and a `{{placeholder}}` as a mapping.
_NOT_A_COLLECTION = re.compile(r"\[\[[^\[\]]+\]\]|\{\{.*\}\}")
_HASH_WORD = re.compile(r"[ \t]+(#[^\s#].*)")
_ENTRY_START = re.compile(r"^(?![\s#\]}]|-(?:\s|$))", re.MULTILINE)
_SINGLE_LINE_ENTRY = re.compile(
    r"""[ \t]*([^\s:：#](?:[^:：\n]*[^\s:：])?)\s*+[:：]\s*+((?:.*?\S)??)(?: ++# [^"\]]*+)?\s*+"""
)
_LIST_ITEM = re.compile(r"([ \t]*)-[ \t]*+((?:.*\S)?)[ \t]*")
_CONTENT_LINE = re.compile(r"^[ \t]*[^\s#].*", re.MULTILINE)
_ANCHOR_OR_ALIAS = re.compile(r"(?:^|(?<=[\s\[{,]))([&*])([\w-]+)(?![^\s\]},])")
# A shorter source cannot nest deeply enough to overflow the C composer's stack.
_MAX_UNCHECKED_CHARACTERS = 2000


class _UntaggedComposer(CParser):
    """PyYAML's C composer, without the resolution of tags, which runs in Python for each node."""

    def resolve(self, _kind: object, _value: object, _implicit: object) -> None:
        """Return no tag."""

    def descend_resolver(self, _parent: object, _index: object) -> None:
        """Do nothing: no tag depends on a node's path."""

    def ascend_resolver(self) -> None:
        """Do nothing: no tag depends on a node's path."""


class YamlBlock:
    """The entries of `text[start:end]`, with their problems."""

    def __init__(self, text: str, start: int, end: int, budget: ValueBudget) -> None:
        self.text = text
        self.budget = budget
        self.problems: list[Problem] = []
        self.parse_error = ""
        self._span = (start, end)
        entries = self._parse_span(start, end)
        self.entries = list(self._recover_entries(start, end)) if entries is None else entries

    def _compose_span(self, start: int, end: int) -> Node | None:
        return self._compose_source(self.text[start:end])

    def _compose_source(self, source: str) -> Node | None:
        try:
            if len(source) > _MAX_UNCHECKED_CHARACTERS:
                _check_nesting(source)
            node: Node | None = _UntaggedComposer(source).get_single_node()
        except yaml.MarkedYAMLError as error:
            if "nesting" in (error.problem or ""):  # libyaml hit its own, higher limit first.
                check_depth(MAX_NESTING_DEPTH + 1)
            raise
        return node

    def _parse_span(self, start: int, end: int) -> list[FrontmatterEntry] | None:
        """Return the entries between `start` and `end`, or set `parse_error` and return None."""
        try:
            node = self._compose_span(start, end)
        except yaml.YAMLError as error:
            self.parse_error = getattr(error, "problem", None) or getattr(error, "reason", "")
            return None
        if isinstance(node, MappingNode):
            return self._convert_mapping(node, start, 1)
        self.parse_error = "expected `key: value`"
        return [] if node is None else None

    def _convert_mapping(
        self, node: MappingNode, base_offset: int, depth: int
    ) -> list[FrontmatterEntry]:
        entries = []
        merged = []
        for key, value in node.value:
            name = key.value if type(key) is ScalarNode else self._get_node_source(key, base_offset)
            values = self._convert_node(value, base_offset, depth, name)
            if name == "<<" and all(type(value) is FrontmatterMapping for value in values):
                merged += [
                    entry
                    for value in values
                    if type(value) is FrontmatterMapping
                    for entry in value.entries
                ]
            else:
                entries.append(
                    FrontmatterEntry(name.strip(), base_offset + key.start_mark.index, values)
                )
        if merged:
            explicit_keys = {entry.key for entry in entries}
            entries += [entry for entry in merged if entry.key not in explicit_keys]
        return entries

    def _convert_node(
        self, node: Node, base_offset: int, depth: int, key: str
    ) -> list[Scalar | FrontmatterMapping]:
        offset = base_offset + node.start_mark.index
        if type(node) is ScalarNode:
            return self._convert_scalar(node, offset, base_offset + node.end_mark.index, key)
        if self.text.startswith(("[[", "{{"), offset):
            source = self._get_node_source(node, base_offset)
            if _NOT_A_COLLECTION.fullmatch(source):
                self.budget.count_value(source)
                return [parse_scalar(source, offset, False, self.text)]
        check_depth(depth + 1)
        if type(node) is MappingNode:
            self.budget.count_value()
            entries = self._convert_mapping(node, base_offset, depth + 1)
            return (
                [FrontmatterMapping(entries, offset)]
                if any(entry.values for entry in entries)
                else []
            )
        if not node.value or type(node.value[0]) is not ScalarNode:
            self.budget.count_value()
        return [
            value
            for item in node.value
            for value in self._convert_node(item, base_offset, depth + 1, key)
        ]

    def _convert_scalar(
        self, node: ScalarNode, offset: int, end: int, key: str
    ) -> list[Scalar | FrontmatterMapping]:
        text = node.value.strip()
        self.budget.count_value(text)
        if node.style:
            return [parse_scalar(text, offset, True, self.text)] if text else []
        if self.text[offset] == "!" and self.text[offset + 1] != "!":
            text = self.text[offset:end]
            self._add_warning(
                offset, "A leading `!` is a YAML tag, but was kept as text. Quote the value."
            )
        if comment := _HASH_WORD.match(self.text, end):
            # YAML parses `tags: #a #b` as a comment, but the author means two tags.
            if normalize_key(key) in ("tag", "tags"):
                text = f"{text} {comment[1]}".strip()
            else:
                advice = "If it is text, quote the value. If not, put a space after the `#`."
                self._add_warning(
                    comment.start(1), f"YAML parses `{comment[1][:40]}` as a comment. {advice}"
                )
        return [] if text in _NULL_SPELLINGS else [parse_scalar(text, offset, False, self.text)]

    def _get_node_source(self, node: Node, base_offset: int) -> str:
        return self.text[base_offset + node.start_mark.index : base_offset + node.end_mark.index]

    def _recover_entries(self, start: int, end: int) -> Iterator[FrontmatterEntry]:
        """Parse each top-level entry between `start` and `end` separately."""
        parse_error = self.parse_error
        starts = sorted(
            {start, *(match.start() for match in _ENTRY_START.finditer(self.text, start, end))}
        )
        spans = list(zip(starts, [*starts[1:], end], strict=True))
        linked_nodes = self._compose_linked_entries(spans) if self._aliased_anchors else {}
        for entry_start, entry_end in spans:
            node = linked_nodes.get(entry_start)
            entries = (
                self._convert_mapping(node, start, 1)
                if node
                else self._parse_span(entry_start, entry_end)
            )
            yield from (
                self._parse_invalid_entry(entry_start, entry_end) if entries is None else entries
            )
        if not self.problems:
            self._add_warning(
                start,
                f"YAML rejects this block ({parse_error}). Its entries were parsed separately.",
            )

    @cached_property
    def _aliased_anchors(self) -> set[str]:
        """The names that occur both as `&name` and as `*name`."""
        occurrences = _ANCHOR_OR_ALIAS.findall(self.text, *self._span)
        anchors = {name for sigil, name in occurrences if sigil == "&"}
        return anchors & {name for sigil, name in occurrences if sigil == "*"}

    def _compose_linked_entries(self, spans: list[tuple[int, int]]) -> dict[int, MappingNode]:
        """Compose the valid entries together, so that aliases resolve. Keys are span starts."""
        anchors: set[str] = set()
        sources = []
        for start, end in spans:
            source = self.text[start:end]
            is_valid = _collect_anchors(source, anchors)
            sources.append(source if is_valid else re.sub(r"[^\n]", " ", source))
        starts = [start for start, _ in spans]
        nodes: dict[int, MappingNode] = {}
        with suppress(yaml.YAMLError):
            root = self._compose_source("".join(sources))
            for key, value in root.value if isinstance(root, MappingNode) else ():
                start = starts[bisect_right(starts, starts[0] + key.start_mark.index) - 1]
                nodes.setdefault(start, MappingNode("", [])).value.append((key, value))
        return nodes

    def _parse_invalid_entry(self, start: int, end: int) -> list[FrontmatterEntry]:
        """Parse the entry from `start` to `end` if it is one line or a list of one-line items."""
        parse_error = self.parse_error
        lines = list(_CONTENT_LINE.finditer(self.text, start, end))
        if not lines:
            return []
        key_line = _SINGLE_LINE_ENTRY.fullmatch(self.text, *lines[0].span())
        items = [_LIST_ITEM.fullmatch(self.text, *line.span()) for line in lines[1:]]
        if key_line and not items:
            self._warn_unquoted(key_line, parse_error)
            return [FrontmatterEntry(key_line[1], key_line.start(1), self._parse_as_text(key_line))]
        if key_line and not key_line[2] and _is_plain_list(items):
            problem_count = len(self.problems)
            values = [
                value
                for item in filter(None, items)
                for value in self._parse_list_item(item, key_line[1])
            ]
            if len(self.problems) == problem_count:
                advice = "Indent with spaces, and put one after each `-`."
                self._add_warning(start, f"YAML rejects this list ({parse_error}). {advice}")
            return [FrontmatterEntry(key_line[1], key_line.start(1), values)]
        message = f"This entry is not valid YAML ({parse_error}), so it is ignored. Correct it."
        self.problems.append(Problem("unreadable", "error", lines[0].start(), message))
        return []

    def _parse_list_item(self, item: re.Match[str], key: str) -> list[Scalar | FrontmatterMapping]:
        try:
            node = self._compose_span(*item.span(2))
        except yaml.YAMLError as error:
            self._warn_unquoted(item, getattr(error, "problem", None) or "a control character")
            return self._parse_as_text(item)
        return (
            self._convert_node(node, item.start(2), 2, key) if node else self._parse_as_text(item)
        )

    def _parse_as_text(self, line: re.Match[str]) -> list[Scalar | FrontmatterMapping]:
        self.budget.count_value(line[2])
        return [parse_scalar(line[2], line.start(2), False, self.text)] if line[2] else []

    def _warn_unquoted(self, line: re.Match[str], parse_error: str) -> None:
        """Report `parse_error` for the value in `line`, with a fix if quoting it is safe."""
        value = line[2]
        offset = line.start(2)
        replacement = None
        if self.text[offset - 1] != " " or "：" in self.text[line.start() : offset]:
            message = "Put an ASCII colon and a space between the key and its value."
        elif any(name in self._aliased_anchors for _, name in _ANCHOR_OR_ALIAS.findall(value)):
            message = "Correct it, and keep anchors and aliases outside quotes."
        elif not _is_balanced(value) or (value[:1] == value[-1:] == '"' and value.count('"') == 2):
            message = "Check its quotes, brackets and escapes."
        else:
            scalar = parse_scalar(value, 0, False, value)
            links = (
                [value[link.offset : link.end] for link in scalar.links]
                if scalar.only_links
                else []
            )
            quoted = json.dumps(links if len(links) > 1 else value, ensure_ascii=False)
            message = "Put it in quotes."
            replacement = Replacement(value, quoted) if value.isprintable() else None
        message = f"YAML rejects this value ({parse_error}), so it was read as text. {message}"
        self.problems.append(Problem("bad-frontmatter", "warning", offset, message, replacement))

    def _add_warning(self, offset: int, message: str) -> None:
        self.problems.append(Problem("bad-frontmatter", "warning", offset, message))


def _collect_anchors(source: str, anchors: set[str]) -> bool:
    """Return whether `source` is a mapping whose aliases resolve. If so, extend `anchors`."""
    defined: set[str] = set()
    try:
        events = list(islice(yaml.parse(source, Loader=yaml.CBaseLoader), 2, None))
    except yaml.YAMLError:
        return False
    if not events or not isinstance(events[0], yaml.MappingStartEvent) or events[0].flow_style:
        return False
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors and event.anchor not in defined:
                return False
        elif isinstance(event, yaml.NodeEvent) and event.anchor:
            defined.add(event.anchor)
    anchors.update(defined)
    return True


def _is_plain_list(items: list[re.Match[str] | None]) -> bool:
    """Return whether all `items` are complete list items with the same indentation."""
    balanced_items = [item for item in items if item and _is_balanced(item[2])]
    return len(balanced_items) == len(items) and len({item[1] for item in balanced_items}) == 1


def _is_balanced(text: str) -> bool:
    return text.count('"') % 2 == 0 and text.count("[") == text.count("]")


def _check_nesting(source: str) -> None:
    depth = 0
    for event in yaml.parse(source, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        check_depth(depth - 2)  # The two brackets of an unquoted link do not count.
