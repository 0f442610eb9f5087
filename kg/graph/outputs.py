"""The four graph files of a build."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kg.graph.compiled_page import CompiledPage
from kg.rdf.serializers import JsonLdSerializer, TurtleSerializer, group_triples
from kg.rdf.terms import Triple, get_prefixes
from kg.utils.files import write_atomically


class SerializedPage(NamedTuple):
    """One page's part of each file."""

    turtle: str
    json_ld: str
    weights: str


class OutputWriter:
    def __init__(self, base: str) -> None:
        self._turtle = TurtleSerializer(get_prefixes(base))
        self._json_ld = JsonLdSerializer()

    def serialize_page(self, page: CompiledPage) -> SerializedPage:
        """Serialize `page`. Pages share no subject, so each can be serialized in its own worker."""
        subjects = group_triples(page.triples)
        abbreviations = self._turtle.abbreviations
        mentions = f"{abbreviations[page.iri]} wiki:mentions"
        edges = (
            (f"{mentions} {abbreviations[target]}", count)
            for target, count in page.mention_counts.items()
        )
        return SerializedPage(
            "".join(self._turtle.serialize_subjects(subjects)),
            self._json_ld.serialize_subjects(subjects),
            "".join([f"{edge} .\n<< {edge} >> wiki:weight {count} .\n" for edge, count in edges]),
        )

    def write_graph_files(
        self, output_directory: Path, pages: list[SerializedPage], inferred: Iterable[Triple]
    ) -> None:
        """Write the graph files of `pages` and the `inferred` triples to `output_directory`."""
        header = self._turtle.header
        asserted_chunks = [header, *(page.turtle for page in pages)]
        write_atomically(output_directory / "graph.ttl", asserted_chunks)
        write_atomically(
            output_directory / "graph.jsonld",
            self._json_ld.serialize_document(page.json_ld for page in pages),
        )
        subjects = group_triples(inferred)
        sorted_subjects = {
            subject: {p: sorted(objects) for p, objects in sorted(subjects[subject].items())}
            for subject in sorted(subjects)
        }
        inferred_chunks = (
            ["\n# Inferred\n", *self._turtle.serialize_subjects(sorted_subjects)]
            if subjects
            else []
        )
        write_atomically(output_directory / "graph-full.ttl", [*asserted_chunks, *inferred_chunks])
        write_atomically(
            output_directory / "graph-weights.ttl",
            [header, "\n", *(page.weights for page in pages)],
        )
