"""Property tests: parsers accept any text, and report offsets within it."""

from contextlib import suppress

import pyoxigraph as ox
import yaml
from hypothesis import given
from hypothesis import strategies as st
from strategies import adversarial_pages, adversarial_text

import kg
from kg.pages.reader import parse_page
from kg.query.parameters import bind_parameters
from kg.rdf.query_library import parse_query
from kg.rdf.terms import make_text_literal

_words = st.text("abcxyz019é缓 :#-'\"[]{},&*!|>%@\\", min_size=1, max_size=12).filter(
    lambda word: word == word.strip() and "[" not in word
)
_keys = st.from_regex(r"k[a-z]{1,5}", fullmatch=True)


@given(adversarial_pages)
def test_parse_page_returns_offsets_within_text(text):
    text = text.replace("\r", "\n")
    page = parse_page("A.md", text)
    assert 0 <= page.body_offset <= len(text)
    assert all(0 <= record.offset <= len(text) for record in [*page.problems, *page.entries])
    assert all(page.body_offset <= link.offset < link.end <= len(text) for link in page.links)


@given(st.dictionaries(_keys, st.lists(_words, min_size=1), min_size=1), st.booleans())
def test_parse_page_round_trips_dumped_yaml(fields, is_flow):
    block = yaml.safe_dump(fields, default_flow_style=is_flow and None, allow_unicode=True)
    page = parse_page("A.md", f"---\n{block}---\n")
    assert {entry.key: [value.text for value in entry.values] for entry in page.entries} == fields
    assert page.problems == []


@given(adversarial_text, adversarial_text)
def test_parse_page_finds_leading_link_and_none_in_code(suffix, code):
    fenced = "~~~~~~\n" + code.replace("\r", "\n") + "\n~~~~~~"
    text = f"Go [[Top]].\n\n{fenced}\n\n{suffix}".replace("\r", "\n")
    first, *rest = parse_page("A.md", text).links
    assert (first.target, text[first.offset : first.end]) == ("Top", "[[Top]]")
    assert all(link.offset >= len(text) - len(suffix) for link in rest)


_parts = st.sampled_from(
    ["param", "summary", "x", " text", " page", " = ", ":", "?", " ", "'", "\t"]
)
_headers = st.lists(st.lists(_parts | adversarial_text, max_size=6).map("".join), max_size=4)


@given(_headers, st.sampled_from(["#+ param: ", "#+ ", "#+"]))
def test_parse_query_accepts_header_or_raises_query_error(lines, prefix):
    with suppress(kg.QueryError):
        query = parse_query("".join(f"{prefix}{line}\n" for line in lines) + "ASK {}")
        assert all(parameter.name.isidentifier() for parameter in query.parameters)
        assert query.usage.count("=") >= len(query.parameters)


@given(adversarial_text)
def test_bind_parameters_keeps_any_value_as_one_term(value):
    query = bind_parameters(
        "SELECT ?v { { SELECT ?v { FILTER (isLiteral(?v)) } } }", {"v": make_text_literal(value)}
    )
    assert [row["v"].value for row in ox.Store().query(query)] == [value]
