import pytest
import rdflib
from helpers import PROJECT, SPEC, TURTLE, make_page, needs_spec

import kg

both_engines = pytest.mark.parametrize("engine", [None, "pyshacl"])


def validate_shapes(notes, shapes, **options):
    notes.write({"../mine.ttl": TURTLE + shapes})
    return notes.wiki.validate(["../mine.ttl"], **options)


def make_page_shape(constraint):
    return f"<urn:x:s> a sh:NodeShape ; sh:targetSubjectsOf kg:path ; {constraint} ."


@both_engines
def test_validate_reports_the_line_and_the_expected_value(notes, engine):
    notes.write(A=make_page("tags:", "- ok", "- bad"))
    shapes = make_page_shape('sh:property [ sh:path wiki:tag ; sh:in ("ok") ]')
    [finding] = validate_shapes(notes, shapes, engine=engine)
    assert finding[:5] == ("shape", "error", "A.md", 4, 3)
    assert finding.message == 'wiki:tag must be one of ( "ok" ). Found: "bad"'


@both_engines
def test_validate_keeps_sparql_severity_and_declares_prefixes(notes, engine):
    notes.write(A=make_page("type: plan", "status: x"))
    select = '"SELECT $this ?value { $this wiki:status ?value }"'
    shapes = make_page_shape(f"sh:sparql [ sh:severity sh:Warning ; sh:select {select} ]")
    [finding] = validate_shapes(notes, shapes, engine=engine)
    assert (finding.severity, finding.line) == ("warning", 3)


@both_engines
def test_validate_uses_a_sparql_target(notes, engine):
    target = '[ a sh:SPARQLTarget ; sh:select "SELECT ?this { ?this wiki:status ?s }" ]'
    shape = f"<urn:x:s> a sh:NodeShape ; sh:target {target} ; sh:class wiki:Plan ."
    notes.write(A=make_page("status: x"), B="")
    assert [finding.path for finding in validate_shapes(notes, shape, engine=engine)] == ["A.md"]


@both_engines
def test_validate_checks_every_property_against_a_closed_shape(notes, engine):
    notes.write(A=make_page("odd: 1"))
    ignored = "(rdf:type kg:path kg:typeName dcterms:title)"
    shapes = make_page_shape(f"sh:closed true ; sh:ignoredProperties {ignored}")
    assert [finding.line for finding in validate_shapes(notes, shapes, engine=engine)] == [2]


@both_engines
@pytest.mark.parametrize(
    "shapes",
    [
        "not Turtle",
        "<urn:a> <urn:b> <urn:c> .",
        make_page_shape('sh:sparql [ sh:select "SELECT $this {" ]'),
        make_page_shape('sh:property [ sh:path kg:path ; sh:pattern "(" ]'),
        make_page_shape('sh:property [ sh:path wiki:up ; sh:minCount "many" ]'),
        make_page_shape("sh:property [ sh:minCount 1 ]"),
        make_page_shape("sh:property [ sh:path wiki:up ; sh:mincount 1 ]"),
    ],
)
def test_validate_raises_for_invalid_shapes(notes, engine, shapes):
    with pytest.raises(kg.ShapesError, match=r"mine\.ttl"):
        validate_shapes(notes.write(A=""), shapes, engine=engine)


def test_validate_reports_results_that_lint_deduplicates(notes):
    notes.write(index=make_page("title: a", "title: b", "up: Gone", "source: https://e.org"))
    assert [finding.rule for finding in notes.wiki.lint()] == ["bad-frontmatter", "broken-edge"]
    assert [finding.line for finding in notes.wiki.validate()] == [3, 4, 5]


def test_validate_infers_property_chains_only_with_owl_rl(notes):
    chain = "<urn:x:grand> owl:propertyChainAxiom (wiki:up wiki:up) ."
    notes.write({"kg.toml": 'ontology = ["o.ttl"]', "o.ttl": TURTLE + chain})
    notes.write(A=make_page("up: B", "author: '[[Gone]]'"), B=make_page("up: C"), C="")
    shapes = make_page_shape("sh:property [ sh:path <urn:x:grand> ; sh:maxCount 0 ]")
    errors = {
        level: [
            finding.path
            for finding in validate_shapes(notes, shapes, infer=level)
            if finding.severity == "error"
        ]
        for level in ("default", "owl-rl")
    }
    assert errors == {"default": [], "owl-rl": ["A.md"]}


def test_build_writes_a_w3c_validation_report(notes):
    notes.write(A=make_page("type: moc"), SCHEMA_x="").wiki.build(notes.out)
    report = rdflib.Graph().parse(notes.out / "validation-report.ttl")
    sh = rdflib.SH
    [result] = report.objects(None, sh.result)
    assert list(report.objects(None, sh.conforms)) == [rdflib.Literal(False)]
    assert report.value(result, sh.resultSeverity) == sh.Warning
    assert report.value(result, sh.focusNode).endswith("/page/A")


@needs_spec
def test_ontology_has_every_published_term_and_axiom():
    ours = rdflib.Graph()
    published = rdflib.Graph().parse(SPEC / "ontology.ttl")
    for file in (PROJECT / "ontology").glob("*.ttl"):
        ours.parse(file)

    def list_axioms(graph):
        rdfs = rdflib.RDFS
        for p in (rdflib.RDF.type, rdfs.subClassOf, rdflib.OWL.inverseOf, rdflib.SKOS.notation):
            yield from graph.triples((None, p, None))
        for p in (rdfs.domain, rdfs.range):
            for s, o in graph.subject_objects(p):
                union = graph.value(o, rdflib.OWL.unionOf)
                yield s, p, frozenset(graph.items(union)) if union else o

    assert set(list_axioms(published)) - set(list_axioms(ours)) == set()
