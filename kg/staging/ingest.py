"""`kg ingest`: storing a source and staging its summary."""

import datetime
import re
from collections import Counter
from pathlib import Path

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.edit.change import Change
from kg.edit.new import PageDraft, render_draft
from kg.edit.page_format import format_link, to_page_name
from kg.edit.transaction import lock_for_editing
from kg.graph.compiled_page import CompiledPage
from kg.pages.anchors import get_heading_text
from kg.pages.names import get_stem
from kg.pages.reader import parse_page, read_text_or_empty
from kg.rdf.terms import expand_curie, get_lexical_form, is_literal
from kg.search.ranking import SearchRequest, rank_pages
from kg.search.tokenizer import remove_stop_words
from kg.staging.items import StagedItem, list_staged_items
from kg.staging.prompts import Prompt, request_reply
from kg.staging.proposals import Proposal, find_unused_path
from kg.staging.prose import append_citation, escape_inline, truncate_text
from kg.staging.sources import SourceDocument, find_stored_source, read_source_text, store_source
from kg.staging.urls import remove_credentials

_TASK = (
    "Summarise the source in two or three short paragraphs of plain prose: its main claims, and "
    "the evidence for them. Copy figures exactly."
)
_MAX_RELATED_PAGE_COUNT = 5
_MAX_HEADING_COUNT = 20
_MAX_KEYWORD_COUNT = 25
_MAX_EXCERPT_CHARACTERS = 600
_MAX_KEYWORD_INPUT_CHARACTERS = 200_000


def find_existing_summary(snapshot: Snapshot, source: SourceDocument) -> str | None:
    """Return the path of the page or staged item that summarizes `source`, or None."""
    root = snapshot.config.root
    hashes = snapshot.by_predicate[expand_curie("field:sha256")]
    pages = [s for s, _, o in hashes if is_literal(o) and get_lexical_form(o) == source.sha256]
    if raw_path := find_stored_source(root, source):
        iri = snapshot.lookup.find_iri(f"/{raw_path}")
        pages += [s for s, _, o in snapshot.by_predicate[expand_curie("wiki:source")] if o == iri]
    staged = [
        item.path
        for item in list_staged_items(root)
        if source.sha256 in read_text_or_empty(root, item.path)
    ]
    paths = [snapshot.by_iri[page].path for page in pages if page in snapshot.by_iri]
    return next(iter(paths + staged), None)


def infer_title(source: SourceDocument, text: str) -> str:
    """Return the title or first heading of `text`, or else the file name of `source`."""
    page = parse_page("", text)
    headings = [
        get_heading_text(heading)
        for heading in page.outline.headings[:1]
        if heading.startswith("# ")
    ]
    name = re.sub(r"[_-]+", " ", Path(source.name).stem)
    return next(
        (title for title in [*page.names.titles, *headings, name] if any(map(str.isalnum, title))),
        "Source",
    )


def build_prompt(text: str) -> Prompt:
    """Return the prompt that requests a summary of `text`."""
    return Prompt(_TASK, {"source": text})


def propose_summary(
    snapshot: Snapshot,
    source: SourceDocument,
    raw_path: str,
    title: str,
    text: str,
    today: datetime.date,
) -> Proposal:
    """Return the proposal for a summary of `source`, which is stored at `raw_path`."""
    path = find_unused_path(snapshot, title)
    resolver = snapshot.resolver
    source_link = format_link(resolver, path, raw_path, "source")
    related_links = {
        page.path: format_link(resolver, path, page.path, page.title)
        for page in _find_related_pages(snapshot, title, text)
    }
    fields = {"url": remove_credentials(source.url), "sha256": source.sha256}
    header = render_draft(
        snapshot,
        PageDraft(title, "source-summary", {"source": [f"/{raw_path}"]}, fields),
        path,
        today,
    )

    def plan_change(prose: list[str]) -> Change:
        # Each paragraph cites the source, so that the gate checks its figures there.
        parts = (
            ["## Summary", *(append_citation(paragraph, f"({source_link})") for paragraph in prose)]
            if prose
            else _build_outline(text, source_link)
        )
        if related_links:
            parts += ["## Bears on", "\n".join(f"- {link}" for link in related_links.values())]
        return Change(path, "", "\n\n".join([header.rstrip(), *parts]) + "\n", is_new=True)

    return Proposal("ingest", title, build_prompt(text), related_links, plan_change)


def _build_outline(text: str, source_link: str) -> list[str]:
    """Return the blocks that replace a model's summary: an excerpt and the headings of `text`."""
    page = parse_page("", text)
    blocks = re.split(r"\n\s*\n", re.sub(r"(?m)^#+ .*", "", text[page.body_offset :]))
    excerpt = next((block for block in blocks if len(block) > 80), max(blocks, key=len))
    headings = [
        f"- {escape_inline(get_heading_text(heading))}"
        for heading in page.outline.headings
        if not heading.startswith("# ")
    ]
    parts = ["## Outline"]
    if excerpt.strip():
        quotation = escape_inline(truncate_text(excerpt, _MAX_EXCERPT_CHARACTERS))
        parts.append(f"The {source_link} opens:\n> {quotation}")
    if headings:
        parts.append(
            "\n".join([f"The {source_link} has these sections:", *headings[:_MAX_HEADING_COUNT]])
        )
    return parts


def _find_related_pages(snapshot: Snapshot, title: str, text: str) -> list[CompiledPage]:
    """Return the top search results that share several frequent words of `title` and `text`."""
    counts = Counter(
        word
        for word in remove_stop_words(f"{title} {title} {text[:_MAX_KEYWORD_INPUT_CHARACTERS]}")
        if not word.isdigit()
    )
    keywords = [word for word, _ in counts.most_common(_MAX_KEYWORD_COUNT)]
    request = SearchRequest([" ".join(keywords)], 3 * _MAX_RELATED_PAGE_COUNT)
    _, ranking = rank_pages(snapshot, request)
    pages = [
        (page, score)
        for page, score in ranking
        if not (page.is_navigation or page.path.startswith("raw/"))
    ]

    def count_shared_keywords(page: CompiledPage) -> int:
        page_text = f"{get_stem(page.path)} {read_text_or_empty(snapshot.config.root, page.path)}"
        return len(set(keywords).intersection(remove_stop_words(page_text)))

    best_score = max((score for _, score in pages), default=0.0)
    min_shared_count = max(2, len(keywords) // 8)
    return [
        page
        for page, score in pages
        if score >= best_score / 2 and count_shared_keywords(page) >= min_shared_count
    ][:_MAX_RELATED_PAGE_COUNT]


@retry_on_corrupt_cache
def ingest_source(
    config: Config, source: SourceDocument, title: str, model: str, today: datetime.date
) -> StagedItem | str:
    """Store `source` under raw/ and stage its summary, or return the path of an existing one."""
    content = read_source_text(source)
    text = content.text
    if not title:
        declared_title = content.title or ""
        title = (
            declared_title if any(map(str.isalnum, declared_title)) else infer_title(source, text)
        )
    to_page_name(title)  # An invalid title is refused before anything is stored.
    cache = Cache(config)
    if model:
        with cache.open_snapshot() as snapshot:
            if summary_path := find_existing_summary(snapshot, source):
                return summary_path
    reply = request_reply(model, build_prompt(text))
    with lock_for_editing(config):
        # Another command may have ingested the source during the model call.
        with cache.open_snapshot() as snapshot:
            if summary_path := find_existing_summary(snapshot, source):
                return summary_path
        raw_path = store_source(config, source)
        with cache.open_snapshot() as snapshot:
            proposal = propose_summary(snapshot, source, raw_path, title, text, today)
        return proposal.stage_item(config.root, today, reply)
