"""The full OWL 2 RL closure, by owlrl."""

from collections.abc import Collection

import owlrl
import pyoxigraph as ox
import rdflib

from kg.graph.vocabulary import Vocabulary
from kg.rdf.terms import RDF_TYPE, Triple, expand_curie, serialize_n_triples, to_triples

_TRIVIAL_CLASSES = {expand_curie("owl:Thing"), expand_curie("rdfs:Resource")}
_SAME_AS = expand_curie("owl:sameAs")


def compute_owl_closure(triples: Collection[Triple], vocabulary: Vocabulary) -> set[Triple]:
    """Return what OWL 2 RL infers about the wiki from `triples` and `vocabulary`.

    Only existing pages gain types, so that a missing page remains untyped.
    """
    graph = rdflib.Graph().parse(
        data=serialize_n_triples([*vocabulary.triples, *triples]), format="nt"
    )
    input_triples = set(graph)
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    added = rdflib.Graph()
    for s, p, o in set(graph) - input_triples:
        if isinstance(s, rdflib.URIRef) and isinstance(p, rdflib.URIRef):
            added.add((s, p, o))
    pages = {s for s, p, _ in triples if p == RDF_TYPE}
    nodes = {node for s, p, o in triples if p != RDF_TYPE for node in (s, o)}
    return {
        (s, p, o)
        for s, p, o in to_triples(ox.parse(added.serialize(format="nt"), ox.RdfFormat.N_TRIPLES))
        if s in (pages if p == RDF_TYPE else nodes)
        and not (o.startswith("_:") or o in _TRIVIAL_CLASSES or (p == _SAME_AS and s == o))
    }
