"""The types that directories name, and the recognition of source pages."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from kg.graph.vocabulary import TypeDefinition, Vocabulary
from kg.pages.names import get_directory, is_navigation
from kg.pages.records import PageNames
from kg.rdf.terms import expand_curie
from kg.utils.normalization import normalize_key

_SOURCE_CLASSES = set(
    map(expand_curie, ("wiki:LiteratureNote", "wiki:BookNote", "wiki:ExternalResource"))
)
# Types that wikis give to source pages, and that the ontology does not define.
_OTHER_SOURCE_TYPES = {
    *("sources", "sourcenote", "sourcepage", "sourcedocument", "rawsource"),
    *("literature", "paper", "papersummary", "papernote"),
}
# An idea is acted on according to its trust tier, so a directory does not make one.
_DECLARED_ONLY_TYPES = ("idea", "untyped")
_NUMBERING = re.compile(r"^[\W\d_]+")
_PLURAL_ENDINGS = (
    *(("s", ""), ("ies", "y"), ("es", "is"), ("es", "")),
    *(("people", "person"), ("indices", "index"), ("isations", "ization")),
)


class PageTypes:
    """Classifies the pages that have `names`, in a wiki with the template names `templates`."""

    def __init__(
        self, vocabulary: Vocabulary, names: Mapping[str, PageNames], templates: frozenset[str]
    ) -> None:
        self._types = vocabulary.types
        self._names = names
        self._templates = templates
        self._source_types = _OTHER_SOURCE_TYPES | {
            name
            for name, (class_iri, _) in vocabulary.types.items()
            if _SOURCE_CLASSES & {class_iri, *vocabulary.superclasses.get(class_iri, ())}
        }
        self.find_directory_type = cache(self._find_directory_type)
        self.is_source_page = cache(self._is_source_page)

    def _find_directory_type(self, directory: str) -> TypeDefinition | None:
        """Return the type that the innermost possible component of `directory` names, or None."""
        for component in reversed(directory.split("/")):
            for name in _list_type_names(_normalize_directory_name(component)):
                if name in self._types and name not in _DECLARED_ONLY_TYPES:
                    return self._types[name]
        return None

    def _is_source_page(self, path: str) -> bool:
        """Return whether the page `path` has a source type, or is below `sources/`."""
        if is_navigation(path, self._templates):
            return False
        directory = get_directory(path)
        type_names = self._names[path].types if path in self._names else ()
        if not type_names and (definition := self.find_directory_type(directory)):
            type_names = (definition.name,)
        return "sources" in map(_normalize_directory_name, directory.split("/")) or any(
            normalize_key(name.strip("[]")) in self._source_types for name in type_names
        )


def is_raw_path(path: str) -> bool:
    """Return whether `path` is below a `raw/` directory."""
    return path.startswith("raw/") or "/raw/" in path


def _normalize_directory_name(name: str) -> str:
    return normalize_key(_NUMBERING.sub("", name))


def _list_type_names(name: str) -> Iterator[str]:
    """Yield the type names that the normalized directory `name` can be the plural of."""
    singulars = [
        name.removesuffix(plural) + singular
        for plural, singular in _PLURAL_ENDINGS
        if name.endswith(plural)
    ]
    for suffix in ("", "note"):
        yield from (singular + suffix for singular in (name, *singulars))
