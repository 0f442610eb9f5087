"""`kg distill`: staging a page or an update for each topic of today's conversation notes."""

import datetime
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.edit.change import Change, EditablePage
from kg.edit.new import PageDraft, build_page_path, find_conflicting_page, render_draft
from kg.edit.page_format import format_link
from kg.edit.review import plan_modified_date
from kg.edit.transaction import lock_for_editing
from kg.errors import UsageError
from kg.lint.gate.unbacked_numbers import NOTES_SUMMARY_SUFFIX
from kg.pages.names import get_stem
from kg.pages.records import PageNames
from kg.staging.conversations import NoteBlock, group_by_topic, read_note_blocks
from kg.staging.items import StagedItem, list_staged_items
from kg.staging.prompts import Prompt, request_reply
from kg.staging.proposals import Proposal
from kg.staging.prose import append_citation, escape_inline
from kg.utils.normalization import normalize_name

_CATEGORY_PATTERNS = {
    "Advice": r"advice|tips?|should|must|always|never|don't|avoid|prefer|recommend\w*|^use",
    "Discoveries": r"discover\w*|found|turn(?:s|ed) out|learn(?:ed|t)|reali[sz]ed|noticed",
    "Facts": r"facts?",
}
_QUESTION = re.compile(r"(?:(?![.!] ).)*\?")
_TASK = "In one short paragraph of plain prose, say what these notes establish about their topic."


def read_todays_notes(directory: Path, today: datetime.date) -> list[NoteBlock]:
    """Return the blocks of the notes in `directory` up to `today`, which must have a note."""
    blocks = read_note_blocks(directory.resolve(), str(today))
    if not blocks or blocks[-1].day != str(today):
        raise UsageError(
            f"{directory} has no note for today: it needs text, and {today} in its path."
        )
    return blocks


def get_topic_key(proposal: Proposal) -> tuple[str, ...]:
    """Identify the topic and notes of `proposal`, whether or not the topic has a page yet."""
    return normalize_name(proposal.subject), *proposal.prompt.documents.values()


def propose_distillations(
    snapshot: Snapshot, directory: Path, blocks: list[NoteBlock], today: datetime.date
) -> Iterator[Proposal]:
    """Yield a proposal for each topic of `today` in `blocks`, the notes from `directory`.

    A topic is skipped if it has a staged item, or if its page already contains every block.
    """
    root = snapshot.config.root
    note_paths = {Path(os.path.relpath(block.file, root)).as_posix() for block in blocks}
    names_by_path = {}
    for page in snapshot.pages:
        if not (page.is_navigation or page.path in note_paths or page.path.startswith("raw/")):
            names = snapshot.names.get(page.path, PageNames())
            names_by_path[page.path] = [get_stem(page.path), *names.titles, *names.aliases]
    staged_targets = {item.target for item in list_staged_items(root)}
    for topic, topic_blocks in group_by_topic(blocks, str(today), names_by_path).items():
        name = topic.name or ""
        path = topic.path
        if path is None:
            path = build_page_path(snapshot, name)
            path = find_conflicting_page(snapshot, path) or path
        if path not in staged_targets:
            staged_targets.add(path)
            title = name[:1].upper() + name[1:]
            if proposal := _propose_topic(snapshot, directory, path, title, topic_blocks, today):
                yield proposal


def _propose_topic(
    snapshot: Snapshot,
    directory: Path,
    path: str,
    title: str,
    blocks: list[NoteBlock],
    today: datetime.date,
) -> Proposal | None:
    """Return the proposal that adds `blocks` to the page at `path`, or None if none is new."""
    if page := snapshot.by_path.get(path):
        title = page.title
        base = plan_modified_date(snapshot, EditablePage.read(snapshot.config.root, path), today)
    else:
        draft = render_draft(snapshot, PageDraft(title, "synthesis"), path, today)
        base = Change(path, "", draft, is_new=True)
    source = EditablePage(path, base.after)
    # A repeated text cites its first note. A question selects a topic but states nothing.
    statements = {
        _format_block_text(block): block
        for block in reversed(blocks)
        if not _QUESTION.fullmatch(block.text)
    }
    new_blocks = {
        text: block for text, block in reversed(statements.items()) if text not in source.text
    }
    if not new_blocks:
        return None
    sections = []
    for category in reversed(_CATEGORY_PATTERNS):
        lines = [
            f"- {text} ({_format_trace(snapshot, directory, path, block)})"
            for text, block in new_blocks.items()
            if _classify_block(block) == category
        ]
        if lines:
            sections += [f"### {category}", "\n".join(lines)]

    def plan_change(prose: list[str]) -> Change:
        summary = [
            append_citation(paragraph, NOTES_SUMMARY_SUFFIX)
            for paragraph in prose
            if not paragraph.startswith("```")
        ]
        addition = "\n\n".join([f"## From conversations, to {today}", *summary, *sections])
        return base._replace(after=source.plan_append(addition).after)

    notes = "\n".join(f"{block.day}: {block.text}" for block in reversed(blocks))
    prompt = Prompt(_TASK, {f"notes on the topic {title}": notes})
    return Proposal("create" if base.is_new else "update", title, prompt, {}, plan_change)


def _format_block_text(block: NoteBlock) -> str:
    return escape_inline(re.sub(r"\[\[(?:[^\]|]*\|)?([^\]]*)\]\]|\*\*", r"\1", block.text))


def _classify_block(block: NoteBlock) -> str:
    """Return the category of `block`, from its label, else its heading, else its text."""
    label = block.text.partition(":")[0] if ":" in block.text[:16] else ""
    for text in (label, *block.headings[-1:], block.text):
        for category, pattern in _CATEGORY_PATTERNS.items():
            if re.search(rf"\b(?:{pattern})\b", text, re.IGNORECASE):
                return category
    return "Facts"


def _format_trace(snapshot: Snapshot, directory: Path, path: str, block: NoteBlock) -> str:
    """Cite the file and line of `block`, as a link only if the note is in the wiki."""
    location = f"{block.file.relative_to(directory.resolve()).as_posix()}:{block.line}"
    if block.file.is_relative_to(snapshot.config.root):
        note = block.file.relative_to(snapshot.config.root).as_posix()
        return f"source: {format_link(snapshot.resolver, path, note, location)}"
    return f"source: {escape_inline(location)}"


@retry_on_corrupt_cache
def distill_notes(
    config: Config, directory: Path, model: str, today: datetime.date
) -> list[StagedItem]:
    """Stage a page or an update for each topic of the notes of `today` in `directory`."""
    blocks = read_todays_notes(directory, today)

    def plan_proposals() -> list[Proposal]:
        with Cache(config).open_snapshot() as snapshot:
            return list(propose_distillations(snapshot, directory, blocks, today))

    proposals = plan_proposals() if model else []
    replies = {
        get_topic_key(proposal): request_reply(model, proposal.prompt) for proposal in proposals
    }
    with lock_for_editing(config):
        # Pages and staged items may have changed during the model calls.
        return [
            proposal.stage_item(config.root, today, replies.get(get_topic_key(proposal)))
            for proposal in plan_proposals()
        ]
