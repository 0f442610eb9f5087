import pytest
from helpers import PDF, TODAY, commit_all

import kg
from kg.cache.cache import Cache
from kg.lint.gate.unbacked_numbers import find_unbacked_numbers
from kg.pages.reader import parse_page

STUDY = "We used 1,200 examples from forty-two sites and 3M tokens, and reached 71.5%.\n"


def list_unbacked_messages(wiki, text, path="A.md", old_text="", **options):
    page = parse_page(path, text)
    with Cache(wiki.config).open_snapshot(TODAY) as snapshot:
        problems = find_unbacked_numbers(snapshot, page, text, old_text, **options)
        return [problem.message for problem in problems]


def list_unbacked_figures(notes, item):
    text = notes.read(item.path)
    messages = list_unbacked_messages(notes.wiki, text, item.target, check_counts=True)
    return [message.split()[0] for message in messages]


@pytest.mark.parametrize(
    ("text", "is_backed"),
    [
        ("It is 71.5% ([[Study]]).", True),
        ("It is 71.5% ([[Other]], [[Study#Results]]).", True),
        ("It is 88.8% ([[Study]]).", False),
        ("It is 88.8%. Source: [[Study]]", False),
        ("It is 88.8% ([[Cost estimate]]).", False),
        ("It is 12% ([[Other]]).", False),
        ("It is 88.8% ([[A]]).", False),
        ("It is 88.8% ([above](#results), [[#Results]]).", False),
        ("It is 88.8% ([[Missing]]).", False),
        ("It is 88.8% ([data](data/)).", False),
        ("It is 88.8% ([plot](data/plot.png)).", True),
        ("It is 88.8% ([paper](data/paper.pdf)).", True),
        ("It is 88.8% (Smith et al.), unlike [[Other]].", True),
    ],
)
def test_find_unbacked_numbers_requires_the_number_in_the_link_target(notes, text, is_backed):
    notes.write({"data/plot.png": b"\x89PNG", "data/paper.pdf": PDF, "Cost estimate.md": "None."})
    notes.write(A=text, Study=STUDY, Other="---\nupdated: 2026-12-01\n---\n")
    assert len(list_unbacked_messages(notes.wiki, text)) == (0 if is_backed else 1)


def test_find_unbacked_numbers_reads_repository_files_outside_the_wiki(notes):
    text = "It is 71.5% ([run](../raw/run.txt)).\n\nIt is 88.8% ([run](../raw/run.txt))."
    commit_all(notes.write({"wiki/A.md": text, "raw/run.txt": STUDY}).root)
    wiki = kg.Wiki(notes.root / "wiki", today=TODAY)
    assert [message[:30] for message in list_unbacked_messages(wiki, text)] == [
        "88.8% is not in ../raw/run.txt"
    ]
    messages = list_unbacked_messages(wiki, text, read_file={"../raw/run.txt": b"0.888"}.get)
    assert [message[:5] for message in messages] == ["71.5%"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("It used 1200 examples from 42 sites, 3 million tokens, and 1.2k rows.", []),
        ("It used 50,000 examples.", ["50,000"]),
        ("5000 examples were used, then 2000 examples, then 50k.", ["5000", "2000", "50k"]),
        ("It used `5000` examples.", ["5000"]),
        ("Smith et al. estimate 88.8%. Source: https://example.org [1]", ["88.8%"]),
        ("### Facts\n\n- It used 900 examples (source: notes.md:1)\n**\nDone.", ["900"]),
        ("> The model read only 900 examples.", ["900"]),
        ("In 1789, in 2019, on 2026-12-25 at 14:30, on March 15 and 16 May, 3 teams met.", []),
        ("14. See table 15 for the 2020 results.", []),
    ],
)
def test_find_unbacked_numbers_checks_model_prose_against_the_source(notes, model, reply, expected):
    model.replies.append(reply)
    item = notes.write({"../study.txt": STUDY}).wiki.ingest(
        "../study.txt", title="Top 500", model="m"
    )
    assert list_unbacked_figures(notes, item) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", PDF.replace(b"Cohorts lend quota", b"Lent to 75 cohorts")),
        ("a.html", b"<html><body><article><p data-n='200'>" + b"Lent to 75 cohorts. " * 20),
    ],
    ids=["pdf", "html"],
)
def test_find_unbacked_numbers_checks_model_prose_against_extracted_text(
    notes, model, name, content
):
    model.replies.append("It was lent to 75 cohorts in 200 clusters.")
    item = notes.write({name: content}).wiki.ingest(name, model="m")
    assert list_unbacked_figures(notes, item) == ["200"]


def test_find_unbacked_numbers_checks_an_answer_against_the_cited_pages(notes, model):
    model.replies.append("See [[Study]].\n\nIt used 1,200 examples and 900 hosts.")
    answer = notes.write(Study=STUDY).wiki.ask("examples from sites", model="m")
    assert list_unbacked_figures(notes, answer.staged) == ["900"]


def test_find_unbacked_numbers_checks_distilled_prose_against_the_quoted_notes(notes, model):
    model.replies.append("The quota is 450 jobs on 32 hosts.")
    notes.write({"../talks/2027-01-01.md": "## Quota" + "\n" * 31 + "The quota is 450 jobs."})
    (item,) = notes.wiki.distill("../talks", model="m")
    assert "2027-01-01.md:32" in notes.read(item.path)
    assert list_unbacked_figures(notes, item) == ["32"]
