import random

import pytest


def test_suggest_gives_reasons_in_small_wiki(notes):
    notes.write(
        Yeast="Dough rises by fermentation.", Bread="Knead the dough with yeast.", Linker="Symbols."
    )
    notes.write(index="dough yeast", Oven="Bake the dough. [[Bread]]")
    best, *rest = notes.wiki.suggest("Bread")
    assert (best.target, "words of" in best.why, rest) == ("Yeast.md", True, [])


def test_suggest_flags_near_duplicate(notes):
    text = " ".join(f"word{index}" for index in range(60))
    [suggestion] = notes.write(A=text, B=text + " more", C="other", D="else").wiki.suggest("A")
    assert (suggestion.target, suggestion.duplicate, suggestion.why[:14]) == (
        "B.md",
        True,
        "near-duplicate",
    )


def test_suggest_trains_weights_deterministically(notes):
    """Here links follow directories, and shared words mislead."""
    rng = random.Random(1)
    pages = [(directory, index) for directory in "abcdefgh" for index in range(8)]
    for directory, index in pages:
        links = " ".join(
            f"[[{directory}{other_index}]]" for other_index in range(index) if rng.random() < 0.7
        )
        notes.write({f"{directory}/{directory}{index}.md": f"topic{index} theme{index} {links}"})
    suggestions = notes.wiki.suggest(top=1)
    assert suggestions == notes.wiki.suggest(top=1)
    assert sum(
        suggestion.path[0] == suggestion.target[0] for suggestion in suggestions
    ) > 0.8 * len(pages)


@pytest.mark.parametrize("pages", [{}, {"A": ""}, {"A": "", "B": ""}, {"A": "[[B]]", "B": ""}])
def test_suggest_returns_nothing_without_candidates(notes, pages):
    assert notes.write(**pages).wiki.suggest() == []
