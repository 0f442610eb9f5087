import pytest
from helpers import make_page

from kg.pages.reader import parse_page


def parse_fields(text):
    fields = parse_page("A.md", text).inline_fields
    assert not any(value.links for field in fields for value in field.values)
    return {field.key: [value.text for value in field.values] for field in fields}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Text.\nstatus:: draft\n", {"status": ["draft"]}),
        ("> 1. **Due date**:: May, June ^block", {"Due date": ["May, June"]}),
        ("**status::** draft <!-- why -->", {"status": ["draft"]}),
        ("`status`:: draft", {"status": ["draft"]}),
        ('_状态_:: "12"', {"状态": ["12"]}),
        ("Ran [rating:: 4] (mood:: calm (ok)).", {"rating": ["4"], "mood": ["calm (ok)"]}),
        ("[rating::4]", {"rating": ["4"]}),
        ("url:: https://example.org/a", {"url": ["https://example.org/a"]}),
        ("alias:: RO, [[a, b]]\ntitle:: C, D", {"alias": ["RO", "a, b"], "title": ["C, D"]}),
        ("- tags:: #[[x y]], z\n  type:: [[book]]", {"tags": ["x y", "z"], "type": ["book"]}),
        ("# Heading\n\ntype:: book", {"type": ["book"]}),
        (make_page("a: b", body="tags:: c"), {"tags": ["c"]}),
    ],
)
def test_plain_values_are_fields(text, expected):
    assert parse_fields(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "std::vector grows (std::move) [std::map]",
        "Always write the prefix std:: first",
        "map :: a -> b",
        "Listen on [fe80::1], and take rows[i::2].",
        "`status:: draft` and `[rating:: 4]`",
        "```\nstatus:: draft\n```",
        "<!--\nstatus:: draft\n-->",
        "::: note\n.. note:: text",
        "status::\ndraft",
        "supports:: [[B]], [[C]] because\n[up:: **[D](D.md)**]",
        "- Block\n  id:: 6578ed3e\n  collapsed:: true\n  title:: Block\n  type:: quote",
        "- [ ] Call [created:: 2026-01-01]",
    ],
)
def test_other_double_colons_are_not_fields(text):
    assert parse_fields(text) == {}


@pytest.mark.parametrize("key", ["`supports`::", "**supports**::", "*`supports`*::"])
def test_key_with_markup_gives_an_edge(notes, key):
    notes.write(A=f"{key} [[B]]", B="")
    assert notes.get_objects("page:A", "wiki:supports") == {"page:B"}


def test_alias_and_title_properties_are_names_and_not_links():
    page = parse_page("A.md", "alias:: [[RO]], filter\ntitle:: Osmosis\n\n- [[B]]")
    assert (page.names.aliases, page.names.titles) == (("RO", "filter"), ("Osmosis",))
    assert [link.target for link in page.links] == ["B"]


def test_frontmatter_title_overrides_the_property():
    assert parse_page("A.md", make_page("title: One", body="title:: Two")).names.titles == ("One",)
