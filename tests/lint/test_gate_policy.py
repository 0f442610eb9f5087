"""A change cannot relax the policy under which `kg verify` checks it."""

import pytest
from helpers import TURTLE, commit_all, make_page, run_git

RULE = "#+ severity: error\nSELECT ?page { ?page wiki:status 'draft' }"
SHAPE = (
    TURTLE + "[] sh:targetClass wiki:Concept ; sh:property [ sh:path wiki:tag ; sh:minCount 1 ] ."
)


def list_new_rules(notes, **options):
    return sorted({finding.rule for finding in notes.wiki.verify(**options).findings})


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize(
    ("base", "change", "rule"),
    [
        ({}, {"kg.toml": 'rules.broken-link = "off"', "A.md": "[[Gone]]"}, "broken-link"),
        ({}, {"kg.toml": 'rules.broken-link = "info"', "A.md": "[[Gone]]"}, "broken-link"),
        ({}, {"kg.toml": 'exclude = ["A.md"]', "A.md": "[[Gone]]"}, "broken-link"),
        ({}, {".gitignore": "A.md", "A.md": "[[Gone]]"}, "broken-link"),
        ({}, {"A.md": make_page("kg_ignore: broken-edge", "requires: Gone")}, "broken-edge"),
        (
            {"kg.toml": 'queries = "q"', "q/no-draft.rq": RULE},
            {"q/no-draft.rq": RULE.replace("draft", "x"), "A.md": make_page("status: draft")},
            "no-draft",
        ),
        (
            {"kg.toml": 'shapes = "s.ttl"', "s.ttl": SHAPE},
            {"kg.toml": "", "A.md": make_page("type: concept")},
            "shape",
        ),
        (
            {"SCHEMA_x.md": ""},
            {"kg.toml": "conventions = []", "A.md": "Recall is 91.2%."},
            "unbacked-number",
        ),
        (
            {"SCHEMA_x.md": ""},
            {"A.md": make_page("kg_ignore: unbacked-number", body="Recall is 91.2%.")},
            "unbacked-number",
        ),
    ],
)
def test_verify_applies_a_rule_that_the_change_disables(notes, base, change, rule, staged):
    commit_all(notes.write(base, A="a").root)
    run_git(notes.write(change).root, "add", "-A")
    assert rule in list_new_rules(notes, staged=staged)


def test_verify_keeps_the_conventions_when_the_schema_page_is_deleted(notes):
    commit_all(notes.write(SCHEMA_x="", A="a").root)
    (notes.root / "SCHEMA_x.md").unlink()
    assert "unbacked-number" in list_new_rules(notes.write(A="Recall is 91.2%."))


def test_verify_reports_a_policy_change_and_applies_it_once_committed(notes, caplog):
    commit_all(notes.write(A="a").root)
    assert list_new_rules(notes.write({"kg.toml": 'rules.broken-link = "off"'})) == []
    assert "(kg.toml: rules)" in caplog.text
    commit_all(notes.root)
    assert list_new_rules(notes.write(A="[[Gone]]")) == []


def test_verify_does_not_apply_a_stricter_new_policy_to_old_pages(notes):
    commit_all(notes.write(A="a", B="b").root)
    assert list_new_rules(notes.write({"kg.toml": 'rules.orphan = "error"'})) == []


def test_verify_rejects_an_invalid_new_policy(notes):
    commit_all(notes.write(A="a").root)
    notes.write({"kg.toml": 'queries = "q"', "q/bad.rq": "#+ severity: error\nSELECT {"})
    assert notes.run("verify").exit_code == 2


def test_verify_uses_the_new_policy_if_the_base_policy_is_invalid(notes):
    commit_all(notes.write({"kg.toml": 'rules.no-such-rule = "off"'}, A="[[Old]]").root)
    notes.write(
        {"kg.toml": 'rules.broken-edge = "off"'}, B=make_page("requires: Gone", body="[[New]]")
    )
    assert [finding.subject for finding in notes.wiki.verify().findings] == ["New"]


def test_verify_applies_new_exclusions_to_new_files(notes):
    commit_all(notes.write(A="a").root)
    notes.write(
        {"kg.toml": 'exclude = ["raw/", "*x.md"]', "raw/s.md": "[[Gone]]", "[1] x.md": "[[G]]"}
    )
    assert list_new_rules(notes) == []


def test_verify_suppresses_errors_with_a_committed_kg_ignore(notes):
    commit_all(notes.write(A=make_page("kg_ignore: broken-edge")).root)
    assert (
        list_new_rules(notes.write(A=make_page("kg_ignore: broken-edge", "requires: Gone"))) == []
    )


def test_verify_keeps_the_policy_and_old_findings_of_a_moved_wiki(notes):
    commit_all(notes.write({"kg.toml": 'wiki = "old"', "old/A.md": "[[Gone]]"}).root)
    run_git(notes.root, "mv", "old", "new")
    notes.write({"kg.toml": 'wiki = "new"\nrules.broken-link = "off"', "new/B.md": "[[Lost]]"})
    result = notes.run("verify", "--format", "json")
    assert ("Lost" in result.stdout, "Gone" in result.stdout) == (True, False)
