"""Dataview's and Logseq's `key:: value` fields. `typed_links` reads the values that are links."""

import re
from collections.abc import Callable, Sequence

from kg.pages.records import FrontmatterEntry, Link, Scalar
from kg.utils.normalization import normalize_key

ProseSearch = Callable[[re.Pattern[str]], list[re.Match[str]]]

_SEPARATOR = re.compile(r"::(?<!:::)(?!:)")
# At most three words, so that a sentence that ends in `std::` is not a key.
_KEY = r"[*_`]{0,3}(?P<key>[^\W\d_][\w-]{0,39}?(?: [\w-]{1,40}?){0,2})[*_`]{0,3}"
_LINE_KEY = re.compile(rf"(?P<prefix>[ \t>]*+(?:(?:[-*+]|\d+[.)]) +)?){_KEY}")
_BRACKETED_KEY = re.compile(rf"(?P<bracket>[\[(]){_KEY}$")
# The space distinguishes a field from a qualified name such as `std::vector`.
_LINE_VALUE = re.compile(r"[*_]{0,3}[ \t]+(?P<value>\S.*)")
_BRACKETED_VALUES = {
    "[": re.compile(r"(?:[*_]{0,3} +|(?=\d))(?P<value>(?:[^\[\]\n]|\[\[[^\[\]\n]*\]\]){1,999})\]"),
    "(": re.compile(r"[*_]{0,3} +(?P<value>(?:[^()\n]|\([^()\n]*\)){1,999})\)"),
}
# The start of an IPv6 address or of a slice: `[fe80::1]`, `[start::2]`.
_ADDRESS_OR_INDEX = re.compile(r"[\da-f]{1,4}|\w\w?|start|offset", re.IGNORECASE)
_VALUE_SUFFIX = re.compile(r"<!--|%%| \^[\w-]+\s*$")
_LIST_ITEM = re.compile(r"(?:\[\[[^\[\]]*\]\]|[^,，])+")
_WIKILINK = re.compile(r"#?\[\[([^\[\]|]+)(?:\|[^\[\]]*)?\]\]")
_TASK = re.compile(r"[ \t>]*(?:[-*+]|\d+[.)]) +\[.\] ")
_FIRST_BLOCK = re.compile(r"\s*+(?:- )?(?:[ \t]*+[\w.-]++::.*\n?)*")
_MAX_LINE_PREFIX_CHARACTERS = 1000
_MAX_KEY_CHARACTERS = 64

_ALIAS_KEYS = {"alias", "aliases"}
_LIST_KEYS = {*_ALIAS_KEYS, "tag", "tags", "type", "notetype"}
# In a list item or a sentence, these describe that item and not the page.
_PAGE_KEYS = {*_LIST_KEYS, "title", "slug", "permalink"}
# Logseq's state of a single block.
_BLOCK_STATE_KEY = re.compile(
    r"id|collapsed|heading|backgroundcolor|lstype|hl(?:page|color|type|stamp)"
    r"|card(?:last\w+|next\w+|repeats|easefactor)|query(?:table|properties|sort\w+)"
)


def parse_inline_fields(
    text: str, start: int, links: Sequence[Link], find_in_prose: ProseSearch
) -> list[FrontmatterEntry]:
    """Return the fields with plain values in `text`, whose body at `start` has `links`."""
    separators = find_in_prose(_SEPARATOR) if "::" in text else []
    if not separators:
        return []
    first_block = _FIRST_BLOCK.match(text, start)
    first_block_end = first_block.end() if first_block else start
    links_by_offset = {link.offset: link for link in links}
    fields = []
    for separator in separators:
        if not (matches := _match_field(separator, start)):
            continue
        key, value = matches
        name = normalize_key(key["key"])
        is_page_level = key.start() < first_block_end or key.groupdict().get("prefix") == ""
        if _BLOCK_STATE_KEY.fullmatch(name) or (name in _PAGE_KEYS and not is_page_level):
            continue
        if scalars := _parse_value(name, value, links_by_offset):
            fields.append(FrontmatterEntry(key["key"], key.start("key"), [*scalars]))
    return fields


def remove_alias_links(links: list[Link], fields: list[FrontmatterEntry]) -> list[Link]:
    """Return `links` without those that define an alias in `fields`, as in `alias:: [[RO]]`."""
    alias_offsets = {
        value.offset
        for field in fields
        if normalize_key(field.key) in _ALIAS_KEYS
        for value in field.values
    }
    return [link for link in links if link.offset not in alias_offsets] if alias_offsets else links


def _match_field(
    separator: re.Match[str], body_start: int
) -> tuple[re.Match[str], re.Match[str]] | None:
    """Return the key and the value around `separator`, or None if they are no field of the page."""
    text = separator.string
    key_end, value_start = separator.span()
    search_start = max(body_start, key_end - _MAX_LINE_PREFIX_CHARACTERS)
    line_start = max(search_start, text.rfind("\n", search_start, key_end) + 1)
    if key := _LINE_KEY.fullmatch(text, line_start, key_end):
        value = _LINE_VALUE.match(text, value_start)
        return (key, value) if value else None
    key = _BRACKETED_KEY.search(text, max(line_start, key_end - _MAX_KEY_CHARACTERS), key_end)
    # The status and dates on a task's line are those of the task.
    if key is None or _TASK.match(text, line_start):
        return None
    value = _BRACKETED_VALUES[key["bracket"]].match(text, value_start)
    if value is None or (value[0][0].isdigit() and _ADDRESS_OR_INDEX.fullmatch(key["key"])):
        return None
    return key, value


def _parse_value(name: str, value: re.Match[str], links_by_offset: dict[int, Link]) -> list[Scalar]:
    """Return the scalars of `value` under the normalized key `name`, or [] if it lists links."""
    offset = value.start("value")
    text = _VALUE_SUFFIX.split(value["value"], maxsplit=1)[0].rstrip()
    if name in _LIST_KEYS:
        items = [(item[0], offset + item.start()) for item in _LIST_ITEM.finditer(text)]
    else:
        items = [(text, offset)]
        link = links_by_offset.get(offset + len(text) - len(text.lstrip("*_")))
        is_bare_url = link is not None and link.target == text
        if link and not is_bare_url and name not in _PAGE_KEYS:
            return []
    return [scalar for item in items if (scalar := _make_scalar(*item)).text]


def _make_scalar(source: str, offset: int) -> Scalar:
    """Return the value `source` at `offset` without surrounding space, quotes or `[[ ]]`."""
    text = source.strip()
    offset += len(source) - len(source.lstrip())
    if wikilink := _WIKILINK.fullmatch(text):
        return Scalar(wikilink[1].strip(), offset)
    if text.count('"') == 2 and text[0] == text[-1] == '"':
        return Scalar(text[1:-1], offset, quoted=True)
    return Scalar(text, offset)
