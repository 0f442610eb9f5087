import datetime

import pytest
from helpers import commit_all, make_page

from kg.graph.iris import IriFactory
from kg.pages import change_detection
from kg.pages.dates import format_date_like, parse_date

LINK_RULES = ("broken-link", "ambiguous-link", "inexact-link", "duplicate-id")
PERMALINK_PAGE = make_page("title: First steps", "permalink: /help/first-steps/")
SLUG_PAGE = make_page("title: First steps", "slug: first-steps")
OBSIDIAN = {".obsidian/app.json": "{}"}


def query_targets(notes, source):
    query = f'SELECT ?path {{ ?s kg:path "{source}" ; wiki:mentions/kg:path ?path }}'
    return [row["path"] for row in notes.wiki.query(query)]


def list_link_rules(notes):
    return [finding.rule for finding in notes.get_findings(*LINK_RULES)]


@pytest.fixture(autouse=True)
def _trust_timestamps(monkeypatch):
    """Read only changed pages again, so that a missing invalidation key fails a test."""
    monkeypatch.setattr(change_detection, "_NANOSECONDS_PER_SECOND", 1)
    monkeypatch.setattr(change_detection.time, "time_ns", lambda: 0)


@pytest.mark.parametrize(
    ("link", "path", "text"),
    [
        ("[[Intro]]", "docs/Intro.mdx", ""),
        ("[a](Intro.mdx)", "Intro.mdx", ""),
        ("[a](guide/)", "guide/_index.md", ""),
        ("[[guide]]", "docs/guide/_index.md", ""),
        ("[a](/help/first-steps/)", "docs/Start.md", PERMALINK_PAGE),
        ("[a](help/first-steps)", "docs/Start.md", PERMALINK_PAGE),
        ("[a](first-steps)", "B.md", SLUG_PAGE),
        ("[a](/posts/first-steps/)", "content/posts/B.md", SLUG_PAGE),
        ("[a](/posts/first-steps/)", "content/posts/bundle/index.md", SLUG_PAGE),
        ("[[Garden/drip lines]]", "pages/garden___drip lines.md", ""),
        ("[[garden/drip]]", "pages/garden%2Fdrip.md", ""),
        ("[[Why?]]", "pages/Why%3F.md", ""),
        ("[[202602270930]]", "z/202602270930 Clay swells.md", ""),
        ("[[202602270930]]", "202602270930-clay.md", ""),
        ("[[20260227093015]]", "20260227093015_2 clays.md", ""),
        ("[[20260227T093015]]", "20260227T093015--clay.md", ""),
    ],
)
def test_link_resolves_only_while_its_target_exists(notes, link, path, text):
    assert query_targets(notes.write(A=link), "A.md") == []
    assert query_targets(notes.write({path: text}), "A.md") == [path]
    assert list_link_rules(notes) == []
    (notes.root / path).unlink()
    assert query_targets(notes, "A.md") == []


@pytest.mark.parametrize(
    ("link", "path", "text"),
    [
        ("[[2026]]", "2026 Plans.md", ""),
        ("[[20260227]]", "20260227 Meeting.md", ""),
        ("[[202602270930]]", "20260227093015 Clay.md", ""),
        ("[[drip]]", "garden___drip.md", ""),
        ("[a](/other/first-steps/)", "posts/B.md", SLUG_PAGE),
        ("[a](/first-steps/)", "B.md", make_page("permalink: /help/first-steps/")),
    ],
)
def test_partial_name_is_a_broken_link(notes, link, path, text):
    assert list_link_rules(notes.write({path: text}, A=link)) == ["broken-link"]


def test_wikilink_to_a_slug_is_inexact_and_a_shared_slug_is_no_duplicate(notes):
    page = make_page("slug: start")
    notes.write({"en/A.md": "[[start]]", "en/B.md": page, "fr/C.md": page})
    assert query_targets(notes, "en/A.md") == ["en/B.md"]
    assert list_link_rules(notes) == ["inexact-link"]


def test_fix_and_move_keep_permalinks_and_zettelkasten_ids(notes):
    text = "[a](/help/first-steps/) [[202602270930]]"
    notes.write({"202602270930 Clay.md": ""}, A=text, B=PERMALINK_PAGE)
    notes.run("lint", "--fix")
    assert notes.run("mv", "B", "C").exit_code == 0
    assert notes.run("mv", "202602270930", "202602270930 Sand").exit_code == 0
    assert notes.read("A.md") == text
    notes.run("mv", "202602270930", "Sand")
    assert notes.read("A.md") == "[a](/help/first-steps/) [[Sand]]"


def test_alias_is_exact_in_a_logseq_graph(notes):
    notes.write(A="[[RO]]", B=make_page("alias: RO"))
    assert list_link_rules(notes) == ["inexact-link"]
    assert list_link_rules(notes.write({"logseq/config.edn": "{}"})) == []


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("[[Plan]]", "Plan.md"),
        ("[[plan]]", "Plan.md"),
        ("[[./Plan]]", "p/Plan.md"),
        ("[a](Plan.md)", "p/Plan.md"),
    ],
)
def test_obsidian_vault_prefers_the_root(notes, link, expected):
    notes.write({"Plan.md": "", "p/Plan.md": "", "p/X.md": link})
    assert query_targets(notes, "p/X.md") == ["p/Plan.md"]
    assert query_targets(notes.write(OBSIDIAN), "p/X.md") == [expected]


def test_obsidian_vault_prefers_a_sibling_to_a_root_directory(notes):
    notes.write(OBSIDIAN | {"Plan/index.md": "", "p/Plan.md": "", "p/X.md": "[[Plan]]"})
    assert query_targets(notes, "p/X.md") == ["p/Plan.md"]


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("[[t]]", "entities/t.md"),
        ("[[t#Notes]]", "sources/t.md"),
        ("[[sources/t]]", "sources/t.md"),
        ("[a](t.md)", "sources/t.md"),
    ],
)
def test_name_shared_with_the_linking_page_means_the_other_page(notes, link, expected):
    notes.write({"sources/t.md": f"# Notes\n{link}", "Other.md": make_page("title: t")})
    assert query_targets(notes, "sources/t.md") == ["sources/t.md"]
    assert query_targets(notes.write({"entities/t.md": ""}), "sources/t.md") == [expected]


@pytest.mark.parametrize("paths", [["C D.md"], ["C-D.markdown"], ["C D.md", "C-D.md"]])
def test_mdx_pages_change_no_other_iri(paths):
    all_paths = [*paths, "C D.mdx", "C-D.mdx"]
    before = IriFactory("urn:x:", paths)
    after = IriFactory("urn:x:", all_paths)
    assert list(map(after.get_page_iri, paths)) == list(map(before.get_page_iri, paths))
    assert len(set(map(after.get_page_iri, all_paths))) == len(all_paths)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1718452800", "2024-06-15"),
        ("1718495999999", "2024-06-15"),
        ("1718496000.25", "2024-06-16"),
        ("20240615", "2024-06-15"),
        *((text, None) for text in ("2024061512", "202406151230", "202406155", "9999999999", "0")),
    ],
)
def test_parse_date_reads_plausible_epoch_times(text, expected):
    assert parse_date(text) == (expected and datetime.date.fromisoformat(expected))


@pytest.mark.parametrize(
    ("example", "expected"),
    [("1600000000", "1718452800"), ("1600000000123", "1718452800000"), ("20200101", "2024-06-15")],
)
def test_format_date_like_keeps_the_epoch_unit(example, expected):
    assert format_date_like(datetime.date(2024, 6, 15), example) == expected


def test_move_keeps_a_namespace_link_in_its_form(notes):
    notes.write({"pages/garden___drip.md": ""}, A="[[garden/drip]]")
    notes.run("mv", "garden/drip", "pages/garden___water")
    assert notes.read("A.md") == "[[garden/water]]"


def test_verify_resolves_the_base_with_ignored_obsidian_settings(notes):
    files = {".gitignore": ".obsidian", "Plan.md": "", "p/Plan.md": "# H", "p/X.md": "[[Plan#H]]"}
    commit_all(notes.write(OBSIDIAN | files).root)
    notes.write({"p/X.md": "[[Plan#H]] and more"})
    assert notes.get_locations("broken-anchor") == ["p/X.md:1"]
    assert notes.run("verify").exit_code == 0
