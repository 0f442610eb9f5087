"""Updating the cache incrementally: only changed pages and those they affect are recompiled."""

from functools import partial

from kg.cache.locations import load_location_quads
from kg.cache.page_cache import PageCache, PageRow, pack_page
from kg.cache.triple_store import TripleStore
from kg.config import Config
from kg.freshness.dates import summarize_page
from kg.graph.compiled_page import CompiledPage
from kg.graph.compiler import Compiler
from kg.graph.dataset import Dataset, Quad, serialize_n_quads
from kg.graph.full_build import compile_pages
from kg.graph.inference import Reasoner
from kg.graph.vocabulary import Vocabulary
from kg.pages.change_detection import FileState, get_name_keys, get_path_keys, get_target_keys
from kg.pages.records import PageNames
from kg.rdf.terms import Triple

_NO_NAMES = PageNames()


class IncrementalUpdate:
    """One update of `page_cache` and `store`. The caller must have the exclusive lock."""

    def __init__(
        self, config: Config, vocabulary: Vocabulary, page_cache: PageCache, store: TripleStore
    ) -> None:
        self._config = config
        self._vocabulary = vocabulary
        self._page_cache = page_cache
        self._store = store
        self._dataset = Dataset(config, vocabulary)
        self._reasoner = Reasoner(vocabulary)

    def apply_changes(self, old: FileState, new: FileState) -> None:
        """Update the cache from the file state `old` to `new`.

        The directories outside the wiki that links now refer to are added to `new`.
        """
        page_cache = self._page_cache
        root = self._config.root
        deleted = old.stamps.keys() - new.stamps.keys()
        changed = new.list_changed_pages(old)
        changed_keys: set[str] = set()
        is_store_empty = not self._store.get_file_sizes()

        def create_compiler(names: dict[str, PageNames]) -> Compiler:
            compiler = Compiler(self._config, self._vocabulary, new.listing, names)
            compiler.resolver.external_directories = new.external_directories
            return compiler

        merge_names = partial(self._update_names, deleted, changed_keys)
        pack = partial(self._pack_page, is_store_empty)
        packed, compiler = compile_pages(root, changed, merge_names, create_compiler, pack)
        affected = sorted(
            self._find_affected_pages(compiler, old, new, changed_keys).difference(changed)
        )
        packed += compile_pages(root, affected, lambda _: {}, lambda _: compiler, pack)[0]
        replaced = old.stamps.keys() & {*changed, *affected, *deleted}
        old_pages = list(page_cache.load_pages("path", replaced))
        for path in deleted:
            page_cache.delete_page(path)
        page_cache.save_pages(row for row, _ in packed)
        documents = [n_quads for _, n_quads in packed if n_quads is not None]
        del packed  # Frees the rows before the store is loaded.
        if is_store_empty:
            self._fill_store(documents)
        else:
            new_pages = list(page_cache.load_pages("path", [*changed, *affected]))
            self._update_store(old_pages, new_pages)

    def _pack_page(self, is_store_empty: bool, page: CompiledPage) -> tuple[PageRow, str | None]:
        """Return the row of `page` and, if `is_store_empty`, its N-Quads for a bulk load."""
        keys = {key for target in page.requested_targets for key in get_target_keys(target)}
        row = pack_page(
            page._replace(requested_targets=set()),
            keys,
            self._select_rule_inputs([page]),
            tuple(summarize_page(page)),  # A plain tuple unpickles much faster.
        )
        if not is_store_empty:
            return row, None
        return row, serialize_n_quads(self._dataset.get_page_quads([page]))

    def _update_names(
        self, deleted: set[str], changed_keys: set[str], parsed_names: dict[str, PageNames]
    ) -> dict[str, PageNames]:
        """Return the names of all pages, after applying `parsed_names` and the `deleted` paths.

        The keys of added and removed names are added to `changed_keys`.
        """
        names: dict[str, PageNames] = self._page_cache.get_metadata("names", {})
        for path, new_names in (parsed_names | dict.fromkeys(deleted, _NO_NAMES)).items():
            old_names = names.pop(path, _NO_NAMES)
            if new_names != old_names:
                changed_keys |= get_name_keys(old_names) | get_name_keys(new_names)
            if new_names.types != old_names.types:  # Links to a source page are citations.
                changed_keys.update(get_path_keys(f"{self._config.root.name}/{path}"))
            if new_names != _NO_NAMES:
                names[path] = new_names
        if changed_keys:
            self._page_cache.put_metadata("names", names)
        return names

    def _find_affected_pages(
        self, compiler: Compiler, old: FileState, new: FileState, name_keys: set[str]
    ) -> set[str]:
        """Return the pages whose links may resolve differently in `new` than in `old`.

        `name_keys` are the keys of the ids, aliases and titles that changed.
        """
        context = _get_global_context(compiler)
        if not old.stamps:
            self._page_cache.put_metadata("context", context)
            return set()
        path_keys = new.get_changed_keys(old, self._config.root)
        if path_keys is None or context != self._page_cache.get_metadata("context"):
            self._page_cache.put_metadata("context", context)
            return set(new.stamps)
        changed_keys = name_keys | path_keys
        keys_by_path = self._page_cache.load_column("keys") if changed_keys else {}
        return {
            path
            for path in keys_by_path.keys() & new.stamps
            if not changed_keys.isdisjoint(keys_by_path[path])
        }

    def _select_rule_inputs(self, pages: list[CompiledPage]) -> list[Triple]:
        predicates = self._reasoner.inputs
        return [triple for page in pages for triple in page.triples if triple[1] in predicates]

    def _apply_rules(self) -> set[Triple]:
        """Run the inference rules on all pages, and store and return their triples."""
        inputs = self._page_cache.load_column("inputs").values()
        derived = self._reasoner.apply_rules([triple for triples in inputs for triple in triples])
        self._page_cache.put_metadata("rule triples", derived)
        return derived

    def _fill_store(self, documents: list[str]) -> None:
        """Load the ontology, the N-Quads `documents` and the rules' triples into the store."""
        # The ontology is loaded separately, because a bulk load would rename its blank nodes.
        self._store.load_n_quads([serialize_n_quads(self._dataset.get_ontology_quads())])
        documents.append(serialize_n_quads(self._dataset.to_quads(self._apply_rules())))
        self._store.load_n_quads(documents)

    def _update_store(self, old_pages: list[CompiledPage], new_pages: list[CompiledPage]) -> None:
        """Replace the quads of `old_pages` with those of `new_pages`."""
        dataset = self._dataset
        old_quads = dataset.get_page_quads(old_pages)
        new_quads = dataset.get_page_quads(new_pages)
        if old_quads == new_quads:
            return
        old_derived = self._page_cache.get_metadata("rule triples", set())
        new_derived = old_derived
        if set(self._select_rule_inputs(old_pages)) != set(self._select_rule_inputs(new_pages)):
            new_derived = self._apply_rules()
        added = (new_quads - old_quads) | dataset.to_quads(new_derived - old_derived)
        removed = (old_quads | dataset.to_quads(old_derived - new_derived)) - new_quads
        if removed:
            removed -= dataset.to_quads(new_derived) | self._load_endpoint_quads(removed)
            # Oxigraph stores 0.80 and 0.8 as one value, so removing either removes both.
            added |= {quad for quad in new_quads if quad[2][0] == '"' and quad[2][-1] == ">"}
        # Lookups across all graphs must not find a target that is no longer linked.
        if unlinking_pages := [
            page.iri
            for page in old_pages
            if any(o[0] == "<" and (s, p, o, "") not in new_quads for s, p, o in page.triples)
        ]:
            removed |= load_location_quads(self._store, unlinking_pages)
        self._store.apply_diff(removed, added)

    def _load_endpoint_quads(self, quads: set[Quad]) -> set[Quad]:
        """Return the quads of the pages at both ends of `quads`: either page can assert an edge."""
        endpoints = {node for s, _, o, _ in quads for node in (s, o) if node[0] == "<"}
        return self._dataset.get_page_quads(self._page_cache.load_pages("iri", endpoints))


def _get_global_context(compiler: Compiler) -> object:
    """Return the state of `compiler` that rarely changes but can affect every page."""
    return (
        compiler.iris.disambiguated,
        compiler.relation_settings,
        compiler.templates,
        compiler.resolver.editors,
    )
