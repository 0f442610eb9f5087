"""`kg ask`: answering a question from a reading list."""

import datetime
from typing import NamedTuple

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.edit.change import Change
from kg.edit.new import PageDraft, render_draft
from kg.edit.page_format import format_link
from kg.edit.transaction import lock_for_editing
from kg.lint.gate.numbers import find_measurements_and_counts
from kg.pages.names import strip_extension
from kg.search.reading_list import ReadingList, build_reading_list
from kg.staging.items import StagedItem
from kg.staging.prompts import Prompt, request_reply
from kg.staging.proposals import Proposal, find_unused_path
from kg.staging.prose import append_citation, find_cited_pages


class Answer(NamedTuple):
    text: str  # The model's reply. Empty without a model, or if the reply cites no listed page.
    cited: list[str]
    reading: ReadingList
    staged: StagedItem | None


def propose_answer(
    snapshot: Snapshot, question: str, reading_list: ReadingList, today: datetime.date
) -> Proposal:
    """Return the proposal for a synthesis page that answers `question` from `reading_list`."""
    path = find_unused_path(snapshot, question)
    paths = [page.path for page in reading_list.pages if page.path in snapshot.by_path]
    links = {
        target: format_link(snapshot.resolver, path, target, snapshot.by_path[target].title)
        for target in paths
    }
    documents = {
        f"[[{strip_extension(page.path)}]] ({page.freshness})": page.text
        for page in reading_list.pages
    }
    task = (
        "Answer the question from these pages alone, in plain prose. After each claim, cite its "
        "page as [[Its-Name]]. Say so if a page is stale, outdated or superseded, or if the pages "
        f"do not answer it.\n\nQuestion: {question}"
    )

    def is_citation_missing(paragraph: str) -> bool:
        has_link = any(page_link in paragraph for page_link in links.values())
        return not has_link and any(find_measurements_and_counts(paragraph, 0))

    def plan_change(prose: list[str]) -> Change:
        cited = [page for page in paths if any(links[page] in paragraph for paragraph in prose)]
        citation = f"({', '.join(links[page] for page in cited)})"
        # The gate checks a figure against the links in its own paragraph.
        body = "\n\n".join(
            append_citation(paragraph, citation) if is_citation_missing(paragraph) else paragraph
            for paragraph in prose
        )
        sources = [f"/{page}" for page in cited]
        draft = PageDraft(question, "synthesis", {"source": sources}, body=body)
        return Change(path, "", render_draft(snapshot, draft, path, today), is_new=True)

    return Proposal("query", question, Prompt(task, documents), links, plan_change)


@retry_on_corrupt_cache
def answer_question(
    config: Config, question: str, budget: int, model: str, today: datetime.date
) -> Answer:
    """Return the reading list for `question` and, with a `model`, an answer, which is staged."""
    with Cache(config).open_snapshot(today) as snapshot:
        reading_list = build_reading_list(snapshot, question, budget, today)
        proposal = propose_answer(snapshot, question, reading_list, today)
    reply = request_reply(model, proposal.prompt) if reading_list.pages else None
    if reply is None:
        return Answer("", [], reading_list, None)
    with lock_for_editing(config):
        # The target may have been taken, or a page removed, during the model call.
        with Cache(config).open_snapshot() as snapshot:
            proposal = propose_answer(snapshot, question, reading_list, today)
        if not (cited_paths := find_cited_pages(reply.text, [*proposal.links])):
            return Answer("", [], reading_list, None)
        return Answer(
            reply.text, cited_paths, reading_list, proposal.stage_item(config.root, today, reply)
        )
