"""Inference: the ontology's axioms, and the rules in queries/infer/."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import pyoxigraph as ox

from kg.graph.vocabulary import Vocabulary
from kg.rdf.query_file import QueryFile
from kg.rdf.query_library import QueryLibrary
from kg.rdf.terms import NAMESPACES, Triple, expand_curie, serialize_n_triples, to_triples


class InferenceRule(NamedTuple):
    """A CONSTRUCT query. It is not run again on its own results, so it must be complete."""

    query: str
    reads: frozenset[str]
    asserted_only: bool = False


def _to_rule(source: QueryFile) -> InferenceRule:
    return InferenceRule(
        query=source.text,
        reads=frozenset(map(expand_curie, source.get_value("reads").split())),
        asserted_only="asserted" in source.get_value("sees"),
    )


class Reasoner:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.rules = [_to_rule(query.source) for query in QueryLibrary().load_queries("inference")]
        self.rules += [
            InferenceRule(f"CONSTRUCT {{ ?a {p} ?b }} WHERE {{ ?a {p}+ ?b }}", frozenset([p]))
            for p in vocabulary.transitive
        ]
        self._read_predicates = {p for rule in self.rules for p in rule.reads}
        # The properties whose triples can affect a rule's result.
        self.inputs = self._read_predicates | {
            p
            for p, implied in vocabulary.implied.items()
            for implied_predicate, _ in implied
            if implied_predicate in self._read_predicates
        }

    def infer(self, asserted: Collection[Triple]) -> set[Triple]:
        """Return the triples that follow from `asserted` and are not in it."""
        inferred = self.vocabulary.get_entailments(asserted)
        inferred |= self.apply_rules([triple for triple in asserted if triple[1] in self.inputs])
        inferred.difference_update(asserted)
        return inferred

    def apply_rules(self, asserted: Collection[Triple]) -> set[Triple]:
        """Return what the rules derive from `asserted`, and its entailments, up to a fixed point.

        Only the triples whose predicate is in `self.inputs` affect the result.
        """
        store = ox.Store()
        self._load_triples(store, asserted)
        inferred = {
            triple for rule in self.rules if rule.asserted_only for triple in _run_rule(store, rule)
        }
        inferred |= self.vocabulary.get_entailments(inferred)
        self._load_triples(store, inferred | self.vocabulary.get_entailments(asserted))
        recursive_rules = [rule for rule in self.rules if not rule.asserted_only]
        pending = list(recursive_rules)
        while pending:
            rule = pending.pop(0)
            constructed = set(_run_rule(store, rule)) - inferred
            entailed = self.vocabulary.get_entailments(constructed) - inferred - constructed
            inferred |= constructed | entailed
            self._load_triples(store, constructed | entailed)
            for other_rule in recursive_rules:
                changed = entailed if other_rule is rule else constructed | entailed
                if other_rule not in pending and any(p in other_rule.reads for _, p, _ in changed):
                    pending.append(other_rule)
        return inferred

    def _load_triples(self, store: ox.Store, triples: Iterable[Triple]) -> None:
        document = serialize_n_triples(
            triple for triple in triples if triple[1] in self._read_predicates
        )
        store.bulk_load(document, ox.RdfFormat.N_TRIPLES, lenient=True)


def _run_rule(store: ox.Store, rule: InferenceRule) -> list[Triple]:
    result = store.query(rule.query, prefixes=NAMESPACES)
    assert isinstance(result, ox.QueryTriples)
    return to_triples(result)
