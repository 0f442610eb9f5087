import pytest
from helpers import make_page

from kg.search.tokenizer import count_tokens


@pytest.fixture
def linked_notes(notes):
    return notes.write(
        Top=make_page("requires: Mid", body="How rollouts work."),
        Mid=make_page("source: Base", "superseded_by: New"),
        Base="x" * 4000,
        New="",
        Critic=make_page("criticizes: Top"),
        Other="unrelated",
    )


@pytest.mark.parametrize("topic", ["top", "how do rollouts go?"])
def test_context_lists_prerequisites_first_with_reasons(linked_notes, topic):
    pages = linked_notes.wiki.context(topic).pages
    assert [page.path for page in pages] == ["Base.md", "Mid.md", "Top.md", "Critic.md", "New.md"]
    assert pages[1].heading == "Mid.md (superseded): Top rests on it"


def test_context_respects_budget_and_reports_omitted_pages(linked_notes):
    *body, last = linked_notes.run(
        "context", "Top", "--budget", "200", "--full"
    ).stdout.splitlines()
    assert 40 < count_tokens("\n".join(body)) <= 200
    assert "Did not fit: Base.md" in last
