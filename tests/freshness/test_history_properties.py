"""Compare freshness with a reference implementation on random git histories."""

import os

import pytest
from freshness.random_history import RandomHistory
from freshness.reference_freshness import PAGE_ID, ReferenceFreshness

EXAMPLE_COUNT = max(1, int(os.environ.get("KG_EXAMPLES", "40")) // 4)
CHECKPOINT_COUNT = 3
STEPS_PER_CHECKPOINT = 7
REVIEW_DATES_QUERY = "SELECT * { GRAPH kg:dates { ?page kg:reviewedOn ?day } }"


def get_freshness(notes):
    rows = notes.wiki.query(REVIEW_DATES_QUERY)
    return notes.wiki.lint(select=["outdated"]), {row["page"]: str(row["day"]) for row in rows}


def assert_matches_reference(history):
    findings, review_dates = get_freshness(history.notes)
    reference = ReferenceFreshness(history.notes.root)
    log = " ".join(history.log)
    outdated_pages = {PAGE_ID.search(finding.path)[0] for finding in findings}
    assert outdated_pages == set(filter(reference.is_outdated, reference.pages)), log
    assert {PAGE_ID.search(path)[0]: day for path, day in review_dates.items()} == {
        page: reference.get_review_date(page) for page in reference.pages
    }, log


@pytest.mark.parametrize("seed", range(EXAMPLE_COUNT))
def test_freshness_matches_the_reference_in_any_cache_state(notes, tmp_path, monkeypatch, seed):
    history = RandomHistory(notes, seed)
    for _ in range(CHECKPOINT_COUNT):
        history.commit()
        for _ in range(STEPS_PER_CHECKPOINT):
            history.advance()
        for _ in range(history.random.choice([0, 1, 2])):
            history.edit()
        assert_matches_reference(history)
    warm_result = get_freshness(notes)
    monkeypatch.setenv("KG_CACHE_DIR", str(tmp_path / "cold-cache"))
    assert get_freshness(notes) == warm_result
