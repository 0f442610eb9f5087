import owlrl
import pyoxigraph as ox
import rdflib
from helpers import BASE, PREFIXES, SPEC, TURTLE, create_temporary_wiki, needs_spec
from hypothesis import given
from hypothesis import strategies as st
from strategies import adversarial_pages, wikis

from kg.graph.vocabulary import load_vocabulary

SHAPES = """
<urn:x:a> sh:targetClass wiki:ConceptNote, wiki:Person ;
  sh:property [ sh:path wiki:extends ; sh:class wiki:ConceptNote ],
    [ sh:path (wiki:up [ sh:inversePath wiki:up ]) ; sh:maxCount 1 ; sh:severity sh:Warning ],
    [ sh:path field:score ; sh:minInclusive 1 ], [ sh:path wiki:status ; sh:pattern "^l" ] .
<urn:x:b> sh:targetObjectsOf wiki:source ; sh:nodeKind sh:IRI ;
  sh:sparql [ sh:severity sh:Info ; sh:message "Also opposed." ;
    sh:select "SELECT $this ?value { ?value wiki:criticizes $this }" ] .
"""


@given(wikis)
def test_build_writes_the_same_report_with_both_engines(files):
    with create_temporary_wiki(files | {"../s.ttl": TURTLE + SHAPES}) as notes:
        reports = []
        for engine in (None, "pyshacl"):
            summary = notes.wiki.build(notes.out, engine=engine, shapes=[notes.root / "../s.ttl"])
            reports.append((summary.findings, (notes.out / "validation-report.ttl").read_text()))
        assert reports[0] == reports[1]


@needs_spec
@given(wikis, st.sampled_from([None, "pyshacl"]))
def test_validate_flags_the_same_pages_with_builtin_and_published_shapes(files, engine):
    with create_temporary_wiki(files | {"kg.toml": 'conventions = ["template", "ideas"]'}) as notes:
        actual = notes.wiki.validate()
        published = notes.wiki.validate([SPEC / "shapes.ttl"], engine=engine)
        assert {(finding.path, finding.severity) for finding in actual} == {
            (finding.path, finding.severity) for finding in published
        }
        assert not {finding.message for finding in actual} & {
            finding.message for finding in published
        }


_edge = st.sampled_from(["wiki:related", "wiki:extends", "wiki:partOf", "wiki:supports", "<urn:p>"])
_class = st.sampled_from(["wiki:Project", "wiki:MOC", "wiki:Person", "<urn:C>"])
_axiom = st.one_of(
    st.builds("{} a owl:{}Property .".format, _edge, st.sampled_from(["Symmetric", "Transitive"])),
    st.builds("{} rdfs:subPropertyOf {} .".format, _edge, _edge),
    st.builds("{} owl:inverseOf {} .".format, _edge, _edge),
    st.builds("{} owl:equivalentProperty {} .".format, _edge, _edge),
    st.builds("{} rdfs:subClassOf {} .".format, _class, _class),
    st.builds("{} owl:equivalentClass {} .".format, _class, _class),
)


@given(wikis, st.lists(_axiom, max_size=4))
def test_build_default_inference_matches_owlrl(files, axioms):
    wiki = rdflib.Namespace(PREFIXES["wiki"])
    ignored_predicates = {wiki.area, wiki.isHub, rdflib.OWL.sameAs}

    def select_page_triples(graph):
        return {
            (s, p, o)
            for s, p, o in graph
            if s.startswith(BASE)
            and p not in ignored_predicates
            and not o.startswith(str(rdflib.OWL))
        }

    files |= {"kg.toml": 'ontology = ["o.ttl"]', "o.ttl": TURTLE + "\n".join(axioms)}
    with create_temporary_wiki(files) as notes:
        notes.wiki.build(notes.out, validate=False)
        reference = rdflib.Graph().parse(notes.out / "graph.ttl")
        axiom_keywords = (
            "subClassOf",
            "subPropertyOf",
            "inverseOf",
            "equivalent",
            "Symm",
            "Transi",
        )
        axiom_lines = [
            " ".join(triple) + " ."
            for triple in load_vocabulary(notes.wiki.config).triples
            if any(keyword in triple[1] + triple[2] for keyword in axiom_keywords)
            and triple[2][0] == "<"
        ]
        reference.parse(data="\n".join(axiom_lines), format="nt")
        owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(reference)
        actual = rdflib.Graph().parse(notes.out / "graph-full.ttl")
        assert select_page_triples(actual) == select_page_triples(reference)


@given(st.lists(adversarial_pages, min_size=5, max_size=5))
def test_build_writes_valid_and_consistent_files_for_any_text(texts):
    names = ["A.md", "b c.md", '"<é>.md', "x/%.md", "-.md"]
    with create_temporary_wiki(dict(zip(names, texts, strict=True))) as notes:
        assert notes.wiki.build(notes.out).pages == 5
        for file in notes.out.iterdir():
            assert list(ox.parse(path=file)) or file.name == "graph-weights.ttl"
        graphs = {
            name: set(rdflib.Graph().parse(notes.out / name))
            for name in ("graph.ttl", "graph.jsonld", "graph-full.ttl", "validation-report.ttl")
        }
        assert graphs["graph.ttl"] == graphs["graph.jsonld"] <= graphs["graph-full.ttl"]
