import json

import numpy as np
import pytest
from helpers import make_page
from hypothesis import given
from strategies import adversarial_text

from kg.search import semantic


def search_paths(notes, *words, **options):
    return [hit.path for hit in notes.wiki.search(*words, **options)]


def test_search_returns_section_line_and_snippet(notes):
    notes.write(
        A=make_page("title: Alpha", body="# Top\n\nx\n\n## Costs\n\nMerging runs is slow."), B="b"
    )
    [hit] = notes.wiki.search("merged run")
    assert (hit.title, hit.section, hit.line, hit.snippet) == (
        "Alpha",
        "Costs",
        10,
        "Merging runs is slow.",
    )


def test_search_ranks_names_above_text(notes):
    notes.write(
        A="quota quota quota",
        B=make_page("aliases: [quota model]", body="words " * 50),
        C="c",
        D="d",
        E="e",
    )
    assert search_paths(notes, "quota") == ["B.md", "A.md"]


@pytest.mark.parametrize("text", ["缓存", "存", "略", "キャッシュ", "ＬＲＵ", "cafe"])
def test_search_matches_cjk_and_accents(notes, text):
    assert search_paths(
        notes.write(A="这是LRU缓存策略。キャッシュを使う café", B="队列"), text
    ) == ["A.md"]


@given(adversarial_text)
def test_search_accepts_any_text(notes, text):
    notes.write(A="NEAR needle")
    assert search_paths(notes, f'{text} NEAR( "needle* AND') == ["A.md"]


def test_search_reindexes_changed_files(notes):
    assert search_paths(notes.write(A="one", B="one"), "one") == ["A.md", "B.md"]
    (notes.root / "B.md").unlink()
    notes.write(A="two", C="one")
    assert (search_paths(notes, "one"), search_paths(notes, "two")) == (["C.md"], ["A.md"])


@pytest.mark.parametrize(
    "words",
    ["--type source_summary", "--tag x", "--folder d", "--under Top", "wing=North-East", "up=mid"],
)
def test_search_applies_filters(notes, words):
    matching_page = make_page(
        "type: source-summary", "tags: x/y", "up: Mid", "wing: north east", body="word"
    )
    notes.write(
        {"d/A.md": matching_page},
        B=make_page("wing: south", body="word"),
        Mid=make_page("up: Top"),
        Top="",
    )
    rows = json.loads(notes.run("search", "word", *words.split(), "--format", "json").stdout)
    assert [row["path"] for row in rows] == ["d/A.md"]


def test_search_treats_unknown_field_as_text_and_lists_by_filter(notes):
    notes.write(A="e=mc2", B=make_page("room: 1"))
    assert (search_paths(notes, "e=mc2"), search_paths(notes, "room=1")) == (["A.md"], ["B.md"])


def test_search_labels_freshness(notes):
    notes.write(A=make_page("updated: 2020-01-01", "requires: B", body="word"))
    notes.write(B=make_page("updated: 2026-12-01", "superseded_by: C", body="word"), C="word")
    hits = {hit.path: hit.freshness for hit in notes.wiki.search("word")}
    assert hits == {"A.md": "stale, outdated", "B.md": "superseded", "C.md": "undated"}


def test_search_fuses_embeddings_and_caches_them(notes, monkeypatch):
    embedded_texts = []

    def embed_texts(_, texts):
        embedded_texts.extend(texts)
        return np.array(
            [[1, 0] if "car" in text or "auto" in text else [0, 1] for text in texts], np.float32
        )

    monkeypatch.setattr(semantic, "_embed_texts", embed_texts)
    notes.write(A="bread", B="automobile", C="car")
    assert search_paths(notes, "car") == ["C.md"]
    assert search_paths(notes, "car", semantic=True) == ["C.md", "B.md", "A.md"]
    search_paths(notes, "car", semantic=True)
    assert (
        sum("bread" in text for text in embedded_texts) <= 2
    )  # A racy mtime can cause one repeat.
