import pytest
from helpers import make_page

from kg import Fix


@pytest.mark.parametrize(
    "text",
    [
        "---\ntype: concept\n---\n",
        "\ufeff---\r\ntype: concept\r\n---\r\n",
        "---\rtype: concept\r---\r",
        "\n\n--- \ntype: concept\n---\t",
        "---\n  type: concept\n...\n",
        "---\nNote Type: Concept\n---",
        "<!--\n---\ntype: concept\n---\n-->\n",
        "<!-- generated -->\n---\ntype: concept\n---\n",
        '+++\ntype = "concept"\n+++\n',
        "---\n{type: concept}\n---\n",
        "---\nbase: &b {type: concept}\n<<: *b\n---\n",
    ],
)
def test_read_frontmatter_accepts_fence_and_line_ending_variants(notes, text):
    assert notes.write(A=text).get_objects("page:A", "kg:typeName") == {"concept"}
    assert notes.get_locations("bad-frontmatter", "unreadable") == []


def test_read_frontmatter_treats_prose_between_thematic_breaks_as_body(notes):
    notes.write(A="---\nSee [[B]].\n\n---\n", B="")
    assert notes.get_objects("page:A", "wiki:mentions") == {"page:B"}
    assert notes.get_locations("unreadable") == []


def test_read_frontmatter_keeps_invalid_value_as_text_with_fix(notes):
    notes.write(A=make_page("type: concept", "title: Rust: a tour"))
    assert notes.get_objects("page:A", "dcterms:title") == {"Rust: a tour"}
    [finding] = notes.get_findings("bad-frontmatter")
    assert finding.fix == Fix(3, 8, "Rust: a tour", '"Rust: a tour"')


@pytest.mark.parametrize(
    "lines",
    [["tags:", "\t- a", "\t- b"], ["tags:", "  - 'a'", "  -b"], ["tags: [#a, #b]"]],
)
def test_read_frontmatter_keeps_items_of_invalid_list(notes, lines):
    notes.write(A=make_page("up: A2", *lines), A2="")
    assert notes.get_objects("page:A", "wiki:tag") == {"a", "b"}
    assert notes.get_locations("bad-frontmatter")
    assert notes.get_locations("unreadable") == []


def test_read_frontmatter_reports_unrecoverable_entry_and_keeps_others(notes):
    notes.write(A=make_page("type: concept", "meta:", "  a: [1", " b: 2", "status: live"))
    assert notes.get_locations("unreadable") == ["A.md:3"]
    assert notes.get_objects("page:A", "wiki:status") == {"live"}


def test_read_frontmatter_merges_repeated_key_and_second_block(notes):
    notes.write(A=make_page("tags: a", "Tags: b") + make_page("tags: c"))
    assert notes.get_objects("page:A", "wiki:tag") == {"a", "b", "c"}
    assert notes.get_locations("bad-frontmatter") == ["A.md:3", "A.md:5"]


def test_read_frontmatter_keeps_toml_lines_and_float_text(notes):
    notes.write(A='+++\nversion = 1.10\nup = [\n  "[[Gone]]",\n]\n+++\n', B="+++\na = 1\nb =\n+++")
    assert notes.get_objects("page:A", "field:version") == {"1.10"}
    assert notes.get_locations("broken-edge", "unreadable") == ["A.md:4", "B.md:3"]


ALIAS_EXPANSION_LINES = ["a0: &a0 [x, x, x, x, x, x, x, x]"] + [
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 8)}]" for level in range(1, 12)
]


@pytest.mark.parametrize(
    ("make_text", "limit"),
    [
        (lambda: make_page("a: " + "[" * 70 + "x" + "]" * 70), "64 levels"),
        (lambda: make_page("a: " + "[" * 200_000), "64 levels"),
        (lambda: make_page("a:", "- " * 100_000 + "x"), "64 levels"),
        (lambda: make_page("a: &a [*a]"), "64 levels"),
        (lambda: "+++\na = " + "[" * 5000 + "]" * 5000 + "\n+++\n", "64 levels"),
        (lambda: make_page(*ALIAS_EXPANSION_LINES), "100,000 values"),
        (lambda: make_page("a: " + "x" * 2**20), "1 MB"),
        (lambda: "x" * (32 * 2**20 + 1), "32 MB"),
    ],
)
def test_read_page_names_exceeded_limit(notes, make_text, limit):
    [finding] = notes.write(A=make_text()).get_findings("unreadable")
    assert limit in finding.message


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_read_page_reports_non_utf8_encoding_and_stays_link_target(notes, encoding):
    notes.write(A="café au lait".encode(encoding), B="[[A]]")
    [finding] = notes.get_findings("unreadable", "broken-link")
    assert (finding.path, "UTF-8" in finding.message) == ("A.md", True)


def test_read_frontmatter_does_not_close_at_thematic_break_in_body(notes):
    notes.write(A="---\ntype: plan\n\n# Head\nSee [[B]].\n\n---\nMore.", B="")
    assert notes.get_locations("unreadable") == ["A.md:1"]
    assert notes.get_objects("page:A", "wiki:mentions") == {"page:B"}


def test_read_frontmatter_reports_text_that_yaml_drops(notes):
    notes.write(A=make_page("title: Issue #42", "status: !blocked", "tags: a, #b", "x: 1 # fine"))
    assert notes.get_locations("bad-frontmatter") == ["A.md:2", "A.md:3"]
    assert notes.get_objects("page:A", "wiki:status") == {"!blocked"}
    assert notes.get_objects("page:A", "wiki:tag") == {"a", "b"}


def test_read_frontmatter_offers_no_fix_for_unbalanced_brackets(notes):
    assert [
        finding.fix
        for finding in notes.write(A=make_page("x: [a, b")).get_findings("bad-frontmatter")
    ] == [None]
