"""The triples that a wiki has only through extraction."""

from collections.abc import Sequence

from kg.graph.compiled_page import CompiledPage
from kg.graph.vocabulary import Vocabulary
from kg.rdf.terms import Triple


def find_extracted_triples(pages: Sequence[CompiledPage], vocabulary: Vocabulary) -> set[Triple]:
    """Return the extracted triples of `pages` and their entailments, less what is declared."""
    extracted = {triple for page in pages for triple in page.extraction.triples}
    if not extracted:
        return extracted
    declared = {triple for page in pages for triple in page.triples} - extracted
    extracted |= vocabulary.get_entailments(extracted)
    return extracted - declared - vocabulary.get_entailments(declared)
