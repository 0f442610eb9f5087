import datetime
import json
from typing import NamedTuple

import jsonschema
import pytest
from helpers import PROJECT, create_temporary_wiki, make_page
from hypothesis import given
from hypothesis import strategies as st

import kg

SARIF_SCHEMA_FILE = PROJECT / ".venv/sarif.json"
TEMPLATE_FILES = {
    "SCHEMA_x.md": "",
    "Home_x.md": make_page("up: '[[WIKI-INDEX]]'"),
    "log_x.md": "",
    "index_x.md": "- [A](A)\n- [B](B)\n",
}


def make_date(day_offset):
    return datetime.date(2026, 12, 1) + datetime.timedelta(day_offset)


def test_stale_uses_the_max_age_of_the_page_type(notes):
    notes.write({"kg.toml": '[max_age]\ndefault = 30\n"Source Summary" = 400'})
    notes.write(A=make_page("updated: 2026-12-01"), B=make_page("updated: 2026-12-02"))
    notes.write(
        C=make_page("type: source-summary", "updated: 2026-01-01"),
        index=make_page("updated: 2020-01-01"),
    )
    assert notes.get_locations("stale") == ["A.md:2"]
    notes.write({"kg.toml": "max_age = 31"})
    assert notes.get_locations("stale") == []
    notes.write({"kg.toml": "[max_age]\nsource-summary = 300"})
    assert notes.get_locations("stale") == ["C.md:3"]


def test_lint_counts_undated_pages(notes):
    assert notes.write(A="", B=make_page("created: 2026-12-01"), index="").wiki.lint().undated == 1


class PageDays(NamedTuple):
    updated: int
    verified: int


def compute_outdated_chain_lengths(page_days, edges):
    """Compute each outdated page's shortest chain length directly from the definition."""
    changed = {page: days.updated for page, days in enumerate(page_days) if days}
    reviewed = {page: max(days) for page, days in enumerate(page_days) if days}
    dated_edges = [(source, target) for source, target in edges if {source, target} <= {*changed}]
    chain_lengths = {}
    for page in reviewed:
        reached = {page}
        for length in range(1, 8):
            if any(
                changed[target] > max(reviewed[page], reviewed[source])
                for source, target in dated_edges
                if source in reached
            ):
                chain_lengths.setdefault(f"P{page}.md", length)
            reached |= {target for source, target in edges if source in reached}
    return chain_lengths


@given(
    st.lists(
        st.one_of(st.none(), st.builds(PageDays, st.integers(0, 9), st.integers(0, 9))),
        min_size=7,
        max_size=7,
    ),
    st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=6, max_size=14),
)
def test_outdated_matches_its_definition_and_reports_the_shortest_chain(page_days, edges):
    files = {}
    for page, days in enumerate(page_days):
        fields = []
        if days:
            fields = [
                f"updated: {make_date(days.updated)}",
                f"verified: {make_date(days.verified)}",
            ]
        links = ", ".join(f"[[P{target}]]" for source, target in edges if source == page)
        files[f"P{page}.md"] = make_page(*fields, f"requires: [{links}]")
    expected = compute_outdated_chain_lengths(page_days, edges)
    with create_temporary_wiki(files) as notes:
        rows = notes.wiki.query("outdated-pages")
        assert {row["note"]: row["chain"].count("->") for row in rows} == expected


def test_outdated_elides_the_middle_of_a_long_chain(notes):
    notes.write(
        {
            f"P{index}.md": make_page(f"updated: {make_date(0)}", f"source: P{index + 1}")
            for index in range(20)
        }
    )
    [finding] = notes.write(P20=make_page(f"updated: {make_date(1)}")).wiki.lint(
        "P0", select="outdated"
    )
    assert "-source-> P4 ... 12 more ... -source-> P17" in finding.message
    assert "-source-> P20\n" in finding.message


def test_cycle_reports_each_strongly_connected_component_once(notes):
    notes.write(
        A=make_page("extends: B"), B=make_page("extends: [A, C]"), C=make_page("extends: A")
    )
    notes.write(D=make_page("blocked_by: '[[D]]'"), E=make_page("up: '[[E]]'", "extends: A"))
    assert notes.get_locations("cycle") == ["A.md:2", "D.md:2"]


def test_rests_on_superseded_exempts_the_successor(notes):
    notes.write(
        Old="", New=make_page("supersedes: Old", "derived_from: Old"), A=make_page("source: Old")
    )
    assert notes.get_locations("rests-on-superseded") == ["A.md:2"]


@pytest.mark.parametrize(
    ("anchor", "is_broken"),
    [
        ("Set up: *now*", False),
        ("set-up-now", False),
        ("set-up-now-1", False),
        ("Top#缓存", False),
        ("%E7%BC%93%E5%AD%98", False),
        ("see-docs", False),
        ("own", False),
        ("^blk", False),
        ("html", False),
        ("set", True),
        ("set-up-now-2", True),
        ("^other", True),
        ("in-code", True),
    ],
)
def test_broken_anchor_reports_only_undefined_anchors(notes, anchor, is_broken):
    headings = "# Top\n## Set up: *now*\n## Set up now\n缓存\n--\n## See [docs](B.md) {#own}\n"
    notes.write(
        A=f"[[B#{anchor}]]", B=headings + "x ^blk\n\n<a id='html'></a>\n\n```\n# in code\n```"
    )
    assert bool(notes.get_findings("broken-anchor")) == is_broken


def test_misspelt_key_requires_a_similar_key_with_a_link_value(notes):
    notes.write(
        A=make_page("criticises: '[[B]]'", "support: email", "course: '[[B]]'"), B="suports:: [[A]]"
    )
    assert notes.get_locations("misspelt-key") == ["A.md:2", "B.md:1"]


def test_lint_reports_a_frontmatter_conflict_once(notes):
    notes.write(index=make_page("<<<<<<< HEAD", "a: 1", "=======", "a: 2", ">>>>>>> other"))
    assert [(finding.rule, finding.line) for finding in notes.wiki.lint()] == [
        ("conflict-marker", 2)
    ]


def test_lint_checks_the_template_conventions(notes):
    notes.write(TEMPLATE_FILES | {"log_x.md": ""}, A=make_page("type: moc", "supportedBy: B"))
    notes.write(
        B=make_page("type: analysis", "up: A", "hub: true", body="# Question\n## 2. Context")
    )
    (notes.root / "log_x.md").unlink()
    assert [
        (finding.rule, finding.path, finding.subject) for finding in notes.wiki.lint(ignore="info")
    ] == [
        ("missing-field", "A.md", "up"),
        ("asserted-inverse", "A.md", "B"),
        ("missing-field", "B.md", "derived_from"),
        *(
            ("missing-section", "B.md", name)
            for name in ("Analysis", "Conclusion", "Open follow-ups")
        ),
        ("missing-special-file", "SCHEMA_x.md", "log_x"),
    ]
    notes.write({"kg.toml": "conventions = []"})
    assert [finding.rule for finding in notes.wiki.lint(ignore="info")] == []


def test_page_name_requires_hyphenated_title_case(notes):
    valid_names = ["Rate-of-the-Log", "LSM-2", "缓存", "A-vs-B"]
    notes.write(
        TEMPLATE_FILES,
        **dict.fromkeys([*valid_names, "Two Words", "Snake_Case", "lower", "Half-done"], ""),
    )
    assert [finding.path for finding in notes.get_findings("page-name")] == [
        "Half-done.md",
        "Snake_Case.md",
        "Two Words.md",
        "lower.md",
    ]


def test_lint_loads_a_user_rule_from_a_query_file(notes):
    rule = """#+ severity: error
#+ summary: No drafts.
#+ message: {page} is still a {value}.
SELECT ?page ?value { ?page wiki:status ?value FILTER (?value = "draft") }"""
    notes.write(
        {"kg.toml": 'queries = "q"', "q/no-draft.rq": rule}, A=make_page("x: 1", "status: draft")
    )
    assert [finding[:6] for finding in notes.get_findings("no-draft")] == [
        ("no-draft", "error", "A.md", 3, 9, "A is still a draft.")
    ]
    assert "No drafts." in notes.run("explain", "no-draft").stdout


def test_lint_applies_paths_rule_selection_and_fail_on(notes):
    notes.write({"d/A.md": "[[Gone]]", "B.md": make_page("up: Gone", "kg_ignore: orphan")})
    assert [finding.rule for finding in notes.wiki.lint("d")] == ["broken-link", "orphan"]
    assert [finding.path for finding in notes.wiki.lint(select="orphan,broken-edge")] == [
        "B.md",
        "d/A.md",
    ]
    exit_codes = [
        notes.run("lint", *arguments.split()).exit_code
        for arguments in (
            "",
            "d",
            "d --fail-on warning",
            "--ignore broken-edge",
            "--select brokenlink",
        )
    ]
    assert exit_codes == [1, 0, 1, 0, 2]
    notes.write({"kg.toml": '[rules]\nbroken-edge = "off"\norphan = "error"'})
    assert [finding.rule for finding in notes.wiki.lint(select="error")] == ["orphan"]
    with pytest.raises(kg.ConfigError, match="Did you mean `orphan`"):
        notes.write({"kg.toml": '[rules]\norphans = "off"'}).wiki.lint()


def test_build_strict_fails_on_a_cycle(notes):
    notes.write(A=make_page("up: B"), B=make_page("up: A"))
    assert notes.run("build", "--out", notes.out, "--strict").exit_code == 1


def test_lint_text_groups_targets_suggests_names_and_only_counts_info(notes):
    notes.write(
        {f"P{index}.md": f"[[Schedular]] [[Missing {index}]]" for index in range(30)}, Scheduler=""
    )
    result = notes.run("lint")
    assert result.stdout.count("Did you mean `Scheduler`?") == 1
    assert "and 26 more" in result.stdout
    assert "... and 21 more" in result.stdout
    assert ("orphan" in result.stdout, "31 orphan" in result.stderr) == (False, True)
    assert notes.run("lint", "--select", "info").stdout.count("info orphan") == 31


def test_lint_escapes_github_annotations(notes):
    output = (
        notes.write({"a,b:c.md": "[[50%\n::error::x]]"}).run("lint", "--format", "github").stdout
    )
    assert output.startswith("::warning file=a%2Cb%3Ac.md,line=1,col=1,title=broken-link::`50%25 ")
    assert output.count("\n") == 1


@pytest.mark.skipif(not SARIF_SCHEMA_FILE.exists(), reason=".ci/run fetches the schema")
def test_lint_sarif_conforms_to_its_schema(notes):
    log = json.loads(notes.write({"a b.md": "\n[[Gone]]"}).run("lint", "--format", "sarif").stdout)
    jsonschema.validate(log, json.loads(SARIF_SCHEMA_FILE.read_text("utf-8-sig")))
    [run] = log["runs"]
    result = run["results"][1]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "broken-link"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.md"},
        "region": {"startLine": 2, "startColumn": 1},
    }
