"""The text that represents an RDF term in a message, for local and remote wikis."""

from collections.abc import Callable

from kg.pages.names import strip_extension
from kg.rdf.terms import get_lexical_form, is_literal


def format_term_text(term: str, path: str | None, format_iri: Callable[[str], str]) -> str:
    """Return the text of a literal `term`, the name of its page `path`, or `format_iri(term)`."""
    if term and is_literal(term):
        return " ".join(get_lexical_form(term).split())
    return strip_extension(path) if path else format_iri(term)
