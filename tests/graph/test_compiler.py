import pytest
from helpers import TURTLE, make_page


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("true", "true^boolean"),
        ("-12", "-12^integer"),
        ("0.80", "0.80^decimal"),
        ("2026-05-01", "2026-05-01^date"),
        ("2026-05-01 09:30", "2026-05-01T09:30:00^dateTime"),
        ("2026-02-30", "2026-02-30"),
        ("'12'", "12"),
        ("no", "no"),
        ("010", "010"),
        ("1:30", "1:30"),
        ("{{date}}", "{{date}}"),
        ("[[B]]", "page:B"),
        ("see [[B]]", "see [[B]]"),
    ],
)
def test_compile_infers_the_datatype_of_a_value(notes, value, expected):
    notes.write(A=make_page(f"nextAction: {value}"), B="")
    assert notes.get_objects("page:A", "field:next_action") == {expected}


@pytest.mark.parametrize(
    "value",
    [
        *("2026-04-07", "'2026-04-07T23:30:00-08:00'", "2026/4/7", "7 April 2026", "Apr 7th, 2026"),
        *("2026年4月7日", "Tuesday, April 7th 2026, 9:30:00 am"),
    ],
)
def test_compile_parses_date_formats(notes, value):
    notes.write(A=make_page(f"updated: {value}"))
    assert notes.get_objects("page:A", "dcterms:modified") == {"2026-04-07^date"}


def test_compile_keeps_an_invalid_date_as_text(notes):
    notes.write(A=make_page("created: 04/07/2026", "verified: soon"))
    assert notes.get_objects("page:A", "field:created") == {"04/07/2026"}
    assert notes.get_objects("page:A", "field:verified") == {"soon"}
    assert notes.get_locations("bad-date") == ["A.md:2"]


def test_compile_distinguishes_hash_tags_from_comments(notes):
    notes.write(A=make_page("tags: #a #b", "tag: # none yet"))
    assert notes.get_objects("page:A", "wiki:tag") == {"a", "b"}


def test_compile_splits_a_bare_value_only_if_every_part_resolves(notes):
    notes.write(A=make_page("related: B, C", "author: B, and others"), B="", C="")
    assert notes.get_objects("page:A", "wiki:related") == {"page:B", "page:C"}
    assert notes.get_objects("page:A", "wiki:author") == {"B, and others"}


def test_compile_keeps_text_around_an_edge(notes):
    notes.write(A=make_page("source: page 3 of [[B]]"), B="")
    assert notes.get_objects("page:A", "wiki:source") == {"page:B"}
    assert notes.get_objects("page:A", "field:source") == {"page 3 of [[B]]"}


def test_compile_maps_a_mapping_to_a_node_and_a_key_value(notes):
    notes.write(
        A=make_page(
            "sources:", "- {resource: B.md, year: 2020}", "verified: {by: me, at: 2026-01-02}"
        ),
        B="",
    )
    assert notes.build_triples() >= {
        ("page:A", "wiki:source", "page:B"),
        ("page:A", "field:sources", "page:A#sources-1"),
        ("page:A#sources-1", "field:year", "2020^integer"),
        ("page:A", "kg:verified", "2026-01-02^date"),
    }


def test_compile_detects_ideas(notes):
    notes.write(
        A=make_page("trust: x"), B=make_page("id: idea-1"), C=make_page("type: plan", "trust: x")
    )
    assert {s for s, _, o in notes.build_triples() if o == "kg:Idea"} == {"page:A", "page:B"}


def test_build_uses_keys_types_and_axioms_of_a_user_ontology(notes):
    ontology = """
    <urn:x:in> a owl:TransitiveProperty ; skos:notation "inside" ; owl:inverseOf <urn:x:contains> .
    <urn:x:Room> rdfs:subClassOf wiki:Concept ; skos:notation "room" .
    """
    notes.write({"kg.toml": 'ontology = ["mine.ttl"]', "mine.ttl": TURTLE + ontology})
    notes.write(A=make_page("type: Room", "inside: B"), B=make_page("inside: C"), C="")
    assert notes.get_objects("page:C", "<urn:x:contains>") == {"page:A", "page:B"}
    assert notes.get_objects("page:A", "rdf:type") == {
        "<urn:x:Room>",
        "wiki:Concept",
        "wiki:ConceptNote",
    }


def test_infer_counts_only_asserted_edges_for_hubs(notes):
    notes.write({f"N{index}.md": make_page("supports: Hub") for index in range(10)}, Hub="")
    notes.write(Other=make_page(f"supportedBy: [{', '.join(f'N{index}' for index in range(10))}]"))
    assert {s for s, p, _ in notes.build_triples() if p == "wiki:isHub"} == {"page:Hub"}


def test_infer_inherits_area_through_a_cycle(notes):
    notes.write(A=make_page("up: B", "area: Ops"), B=make_page("up: A"), C=make_page("up: B"))
    assert notes.get_objects("page:C", "wiki:area") == {"Ops"}


def test_compile_uses_the_configured_base_iri(notes):
    notes.write({"kg.toml": 'base = "https://example.org/w/"'}, A="")
    assert notes.get_objects("<https://example.org/w/A>", "kg:path") == {"A.md"}
