"""Parsing dated conversation notes into blocks, and grouping the blocks by topic."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from kg.errors import FileError, UsageError
from kg.pages.anchors import get_heading_text
from kg.pages.names import get_stem, is_hidden
from kg.search.phrases import PhraseMatcher
from kg.search.tokenizer import remove_stop_words
from kg.utils.files import read_text
from kg.utils.normalization import normalize_name

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_BLOCK = re.compile(
    r"^(?P<fence>```|~~~)[^\n]*(?P<code>.*?)^(?P=fence)|^(?P<level>#{1,6}) +(?P<heading>[^\n]*)"
    r"|^[ \t]*(?P<item>(?:[-*+]|\d+[.)])[ \t])?[ \t]*(?P<text>\S[^\n]*"
    r"(?:\n(?![ \t]*(?:[-*+] |\d+[.)] |#+ |```|~~~|$|[\w* ]{1,20}:))[^\n]*)*)",
    re.MULTILINE | re.DOTALL,
)
_WIKILINK_OR_TAG = re.compile(r"\[\[([^\]|#\n]+)|(?<!\S)#(?![0-9a-fA-F]{6}\b)([^\W\d][\w-]+)")
# Headings that structure a note and name no topic.
_GENERIC_HEADING = re.compile(
    r"(?:notes?|summary|user|assistant|human|claude|todo|tasks?|today|morning|afternoon|evening|"
    r"facts?|discover(?:y|ies)|advice|decisions?|next steps|misc|other|"
    r"(?:session|conversation|chat|meeting|daily|stand-?up|sync|call)(?: notes?| log)?)?",
    re.IGNORECASE,
)
_SPEAKER = re.compile(r"^\**(?:user|human|me|assistant|claude|ai|agent)\**:\**\s*", re.IGNORECASE)
_NOTE_EXTENSIONS = (".md", ".markdown", ".mdx", ".txt")
# YAML or TOML delimiters. As in a page, the frontmatter may follow or be inside an HTML comment.
_FRONTMATTER_DELIMITER = re.compile(
    r"(?:\A(?:\s|<!--[^\n]*?-->)*+(?:<!--\s*+)?|^)(?:-{3,}|\+{3}|\.{3})[ \t]*(?:\s*-->|$)",
    re.MULTILINE,
)
_METADATA_KEY = re.compile(r"^[^\n:]+:\s|^[ \t]*[\w\"'-]+[ \t]*(?::(?!//)|[：=])", re.MULTILINE)
_PROSE_PARAGRAPH = re.compile(r"\n\n(?=(?:#.*\n|\n)*+[^\s\[-][^\n:：=]*$)", re.MULTILINE)
_MAX_CASE_SENSITIVE_CHARACTERS = 3
_MAX_INFERRED_TOPIC_COUNT = 3


class NoteBlock(NamedTuple):
    """A paragraph or a list item of a note."""

    file: Path
    day: str
    line: int
    text: str
    headings: tuple[str, ...]  # The enclosing headings, outermost first.


class Topic(NamedTuple):
    """An existing page, or the name of a topic that has no page."""

    path: str | None = None
    name: str | None = None


def read_note_blocks(directory: Path, last_day: str) -> list[NoteBlock]:
    """Return the blocks of the notes in `directory` up to `last_day`, oldest first.

    The date of a note is the last YYYY-MM-DD in its path.
    """
    if not directory.is_dir():
        raise UsageError(f"Cannot read notes from {directory}: it is not a directory.")
    notes = []
    for file in directory.rglob("*"):
        path = file.relative_to(directory).as_posix()
        days = _DATE.findall(path)
        if not days or days[-1] > last_day or is_hidden(path):
            continue
        if file.suffix.lower() in _NOTE_EXTENSIONS and file.is_file():
            notes.append((days[-1], file))
    return [block for day, file in sorted(notes) for block in _parse_note(file, day)]


def _find_body_offset(text: str) -> int:
    """Return the offset in `text` after its frontmatter, or 0 if it has none.

    The frontmatter is split off but not loaded, so invalid YAML causes no error.
    """
    import frontmatter

    handler = frontmatter.default_handlers.YAMLHandler(fm_boundary=_FRONTMATTER_DELIMITER)
    if not handler.detect(text):
        return 0
    try:
        metadata, body = handler.split(text)
    except ValueError:  # No closing delimiter.
        return 0
    if not _METADATA_KEY.search(metadata):  # Prose between two thematic breaks.
        return 0
    # In unclosed frontmatter, the second delimiter is a thematic break in the body.
    if paragraph := _PROSE_PARAGRAPH.search(metadata):
        return text.index(metadata) + paragraph.end()
    return len(text) - len(body)


def _parse_note(file: Path, day: str) -> Iterator[NoteBlock]:
    """Yield the blocks of `file`. A line that ends in a colon prefixes the list or code below."""
    try:
        text = read_text(file)
    except FileError as error:
        logging.getLogger("kg").warning("Skipped a note: %s", error)
        return
    headings: dict[int, str] = {}  # By level.
    line = 1
    previous_offset = 0
    prefix = None
    for match in _BLOCK.finditer(text, _find_body_offset(text)):
        line += text.count("\n", previous_offset, match.start())
        previous_offset = match.start()
        if match["level"]:
            level = len(match["level"])
            headings = {outer: heading for outer, heading in headings.items() if outer < level}
            headings[level] = match["heading"]
            prefix = None
            continue
        content = _SPEAKER.sub("", match["text"] or "").strip()
        if content.rstrip("*").endswith((":", "：")):
            prefix = content
            continue
        if not (match["item"] or match["fence"]):
            prefix = None
        elif prefix:
            content = f"{prefix} {_to_code_spans(match['code']) if match['fence'] else content}"
        if len(remove_stop_words(content)) > 1:
            yield NoteBlock(file, day, line, " ".join(content.split()), tuple(headings.values()))


def _to_code_spans(code: str) -> str:
    lines = code.replace("`", "'").split("\n")
    return " ".join(f"`{line.strip()}`" for line in lines if line.strip())


def group_by_topic(
    blocks: list[NoteBlock], day: str, names_by_path: Mapping[str, list[str]]
) -> dict[Topic, list[NoteBlock]]:
    """Group `blocks` by the topics of `day`. `names_by_path` has the names of each page."""
    page_keys = {normalize_name(name) for names in names_by_path.values() for name in names}
    explicit_names = {
        normalize_name(name): name
        for block in reversed(blocks)
        if block.day == day
        for name in _find_explicit_topics(block)
    }
    topics = {Topic(path=path): names for path, names in names_by_path.items()}
    topics |= {
        Topic(name=name): [name] for key, name in explicit_names.items() if key not in page_keys
    }
    if groups := _match_topics(blocks, day, topics):
        return groups
    phrases = _find_recurring_phrases(blocks, day)
    return _match_topics(blocks, day, {Topic(name=phrase): [phrase] for phrase in phrases})


def _match_topics(
    blocks: list[NoteBlock], day: str, names_by_topic: Mapping[Topic, list[str]]
) -> dict[Topic, list[NoteBlock]]:
    """Return the `blocks` that mention each topic, for the topics that occur on `day`."""
    # Capitalization in conversations is unreliable, so only a short name such as `Go` needs it.
    matcher = PhraseMatcher(
        (name.lower() if len(name) > _MAX_CASE_SENSITIVE_CHARACTERS else name, topic)
        for topic, names in names_by_topic.items()
        for name in names
    )
    groups = defaultdict(list)
    for block in blocks:
        texts = (block.text, *block.headings)
        for topic in {topic for text in texts for _, topic in matcher.find_phrases([text])}:
            groups[topic].append(block)
    topics = sorted(groups, key=lambda topic: (topic.path or "", topic.name or ""))
    return {topic: groups[topic] for topic in topics if groups[topic][-1].day == day}


def _find_explicit_topics(block: NoteBlock) -> Iterator[str]:
    """Yield the topic names in the headings, wikilinks and tags of `block`."""
    for heading in block.headings:
        name = re.sub(
            r"\d{4}-\d\d-\d\d|\d\d?:\d\d|^topic:",
            "",
            get_heading_text(heading),
            flags=re.IGNORECASE,
        )
        name = name.strip(" -–—:,()[]")
        if not _GENERIC_HEADING.fullmatch(name.rstrip(" 0123456789")) and len(name.split()) <= 6:
            yield name
    for link, tag in _WIKILINK_OR_TAG.findall(block.text):
        if name := (get_stem(link) or tag).replace("-", " ").strip():
            yield name


def _find_recurring_phrases(blocks: list[NoteBlock], day: str) -> list[str]:
    """Return the proper nouns and word pairs in `blocks` that occur on `day` and another day."""
    days = defaultdict(set)
    counts = Counter[str]()
    for block in blocks:
        pairs = re.findall(r"(?=\b([^\W\d_]{3,} [^\W\d_]{3,})\b)", block.text.lower())
        proper_nouns = re.findall(r"(?<=[a-z,] )[A-Z]\w{2,}", block.text)
        for phrase in proper_nouns + [pair for pair in pairs if len(remove_stop_words(pair)) == 2]:
            days[phrase].add(block.day)
            counts[phrase] += 1
    selected: list[str] = []
    for phrase, _ in counts.most_common():
        is_new = all(
            set(phrase.lower().split()).isdisjoint(other.lower().split()) for other in selected
        )
        if (
            day in days[phrase]
            and len(days[phrase]) > 1
            and is_new
            and len(selected) < _MAX_INFERRED_TOPIC_COUNT
        ):
            selected.append(phrase)
    return selected
