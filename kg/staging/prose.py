"""Escaping text from a source or a model, so that it is not markup in a staged page."""

import re
from collections.abc import Mapping

from kg.pages.names import get_stem, strip_extension
from kg.utils.normalization import normalize_name
from kg.utils.text import escape_control_characters, escape_markdown

_WIKILINK = re.compile(r"\[\[([^\]\n]*)\]\]")
_CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
_CODE_BLOCK = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```[^\n]*", re.MULTILINE | re.DOTALL)
_LIST_MARKER = re.compile(r"\s*(?:[-*+•]|(\d+)[.)])\s+")
_ESCAPE_POSITION = re.compile(r"^(?=[-+>=])|(?<=^\d)(?=[.)] )|(?<=:)(?=:)|(?<=\w)(?=://)")


def escape_inline(text: str) -> str:
    """Return `text` as one line that can neither start a block nor create an edge."""
    parts = _CODE_SPAN.split(" ".join(text.split()))
    return "".join(
        escape_control_characters(part) if index % 2 else _escape_text(part)
        for index, part in enumerate(parts)
    )


def _escape_text(text: str) -> str:
    """Escape `text`, keeping the spaces that separate it from adjacent code spans."""
    escaped = _ESCAPE_POSITION.sub(r"\\", escape_markdown(text))
    prefix = " " if text.startswith(" ") else ""
    suffix = " " if escaped and text.endswith(" ") else ""
    return prefix + escaped + suffix


def truncate_text(text: str, max_characters: int) -> str:
    """Return `text` as one line, truncated at a word boundary to `max_characters`."""
    text = " ".join(text.split())
    return (
        text
        if len(text) <= max_characters
        else (text[:max_characters].rpartition(" ")[0] or text[:max_characters]) + " …"
    )


def find_cited_pages(reply: str, paths: list[str]) -> list[str]:
    """Return the `paths` that `reply` cites as `[[Name]]`, in order of first citation."""
    paths_by_key = _index_by_link_key(paths)
    keys = map(_to_link_key, _WIKILINK.findall(reply))
    return list(dict.fromkeys(paths_by_key[key] for key in keys if key in paths_by_key))


def sanitize_reply(reply: str, links: Mapping[str, str]) -> list[str]:
    """Return the blocks of `reply`, escaped except for lists, code and wikilinks to `links`."""
    links_by_key = {key: links[path] for key, path in _index_by_link_key(list(links)).items()}
    blocks = []
    for index, part in enumerate(_CODE_BLOCK.split(reply)):
        if index % 2:
            blocks.append(_format_code_block(part))
        elif part.strip():
            for paragraph in re.split(r"\n\s*\n", part.strip()):
                lines = (_sanitize_line(line, links_by_key) for line in paragraph.splitlines())
                blocks.append("\n".join(filter(None, lines)))
    return list(filter(None, blocks))


def _format_code_block(code: str) -> str:
    lines = [escape_control_characters(line.expandtabs(4)) for line in code.splitlines()]
    fence = "`" * max([3, *(len(backticks) + 1 for backticks in re.findall("`+", code))])
    return "\n".join([fence, *lines, fence])


def _sanitize_line(line: str, links_by_key: Mapping[str, str]) -> str:
    if bullet := _LIST_MARKER.match(line):
        marker = f"{bullet[1]}. " if bullet[1] else "- "
        content = line[bullet.end() :]
    else:
        marker = ""
        content = line.strip().lstrip("# ")
    parts = (
        links_by_key[_to_link_key(part)]
        if index % 2 and _to_link_key(part) in links_by_key
        else escape_inline(part.replace("**", ""))
        for index, part in enumerate(_WIKILINK.split(content))
    )
    return marker + re.sub(r" (?=[.,;:])", "", " ".join(filter(None, parts)))


def append_citation(paragraph: str, citation: str) -> str:
    """Return `paragraph` with `citation` at its end, unless it is a code block or kg's notice."""
    return paragraph if paragraph.startswith(("```", ">")) else f"{paragraph} {citation}"


def _to_link_key(name: str) -> str:
    return normalize_name(strip_extension(name.partition("|")[0].partition("#")[0].strip()))


def _index_by_link_key(paths: list[str]) -> dict[str, str]:
    return {
        normalize_name(to_name(path)): path
        for to_name in (get_stem, strip_extension)
        for path in paths
    }
