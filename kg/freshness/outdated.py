"""The outdated pages, each with its shortest chain to a change.

A set of changes is a bit mask. Chains are found in Python, because SPARQL property paths take
quadratic time in their length.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from kg.freshness.changed_lines import ChangeSummary
from kg.freshness.history import History
from kg.freshness.reviews import Change, Dependency, Reviews
from kg.freshness.statements import ADDITION_WEIGHT
from kg.freshness.timeline import Search
from kg.utils.graph_algorithms import list_postorder

DISPLAYED_HOPS = 4  # At each end of a long chain.
_MAX_COMPARED_CAUSES = 8  # The latest ones. Each costs a diff.


class Edge(NamedTuple):
    page: str
    predicate: str
    dependency: Dependency


class Chain(NamedTuple):
    """A path from a page to a changed page or file. Only its ends are stored."""

    length: int
    first_edges: tuple[Edge, ...]
    last_edges: tuple[Edge, ...]

    def prepend_edge(self, edge: Edge) -> "Chain":
        """Return a copy of this chain that starts with `edge`."""
        first_edges = (edge, *self.first_edges)[: 2 * DISPLAYED_HOPS]
        last_edges = self.last_edges if self.length >= DISPLAYED_HOPS else (edge, *self.last_edges)
        return Chain(self.length + 1, first_edges, last_edges)


class Outdated(NamedTuple):
    chain: Chain
    summary: ChangeSummary
    other_causes: Sequence[str] = ()  # Further pages and files on which it rests directly.


def find_outdated_pages(
    reviews: Reviews, edges: Sequence[Edge], pages: Container[str]
) -> dict[str, Outdated]:
    """Return those of the dated `pages` that `edges` connect to a change since their review."""

    def find_direct_changes() -> dict[Edge, Change]:
        return {
            edge: change
            for edge in edges
            if edge.page in reviews.dates
            and (change := reviews.find_change(edge.page, edge.dependency))
        }

    direct_changes = reviews.tracked_files.evaluate(find_direct_changes)
    if not direct_changes:
        return {}
    search = _ChainSearch(reviews, edges, direct_changes)
    candidates = {page: mask for page, mask in search.find_candidates() if page in pages}
    return reviews.tracked_files.evaluate(lambda: search.find_chains(candidates))


class _ChainSearch:
    def __init__(
        self, reviews: Reviews, edges: Sequence[Edge], direct_changes: Mapping[Edge, Change]
    ) -> None:
        self._reviews = reviews
        self._direct_changes = direct_changes
        # The latest change has the highest bit.
        dependencies = {edge.dependency for edge in direct_changes}
        self._changed = sorted(
            dependencies, key=lambda d: (self._get_day(d), d.iri, d.anchor or "")
        )
        bits = {dependency: index for index, dependency in enumerate(self._changed)}
        self._direct_edges: dict[str, dict[int, Edge]] = defaultdict(dict)
        for edge in direct_changes:
            self._direct_edges[edge.page][bits[edge.dependency]] = edge
        self._direct_masks = {
            page: sum(1 << bit for bit in edges_by_bit)
            for page, edges_by_bit in self._direct_edges.items()
        }
        self._dependents: dict[str, list[str]] = defaultdict(list)
        self._edges_by_page: dict[str, list[Edge]] = defaultdict(list)
        for edge in edges:
            self._dependents[edge.dependency.iri].append(edge.page)
            self._edges_by_page[edge.page].append(edge)

    def _get_day(self, dependency: Dependency) -> str:
        dates = self._reviews.dates.get(dependency.iri)
        return (dates and dates.changed_on) or ""

    def find_candidates(self) -> Iterator[tuple[str, int]]:
        """Yield each dated page with the changes that reach it, and may follow its review."""
        reviews = self._reviews
        days = list(map(self._get_day, self._changed))
        masks_by_history: dict[History, list[int]] = {}
        for page, mask in self._compute_reachable_changes().items():
            if page not in reviews.dates:
                continue
            earlier_mask = (1 << bisect_right(days, reviews.dates[page].reviewed_on)) - 1
            known_mask = earlier_mask
            if versions := reviews.list_review_versions(page):
                history = reviews.files[page].timeline.history
                if history not in masks_by_history:
                    masks_by_history[history] = self._compute_commit_masks(history)
                commit_masks = masks_by_history[history]
                known_mask = earlier_mask & ~commit_masks[-1]  # Those in other repositories.
                for version in versions:
                    is_dated = reviews.is_dated_by_text(page, version)
                    known_mask |= commit_masks[version.commit] & (earlier_mask if is_dated else -1)
            if mask := mask & ~known_mask | self._direct_masks.get(page, 0):
                yield page, mask

    def _compute_reachable_changes(self) -> dict[str, int]:
        """Return the changes that outdate each page, or one on which it rests transitively."""
        masks = defaultdict(int, self._direct_masks)
        order = list_postorder(self._dependents)[::-1]
        is_stable = False
        while not is_stable:
            is_stable = True
            for iri in order:
                if mask := masks.get(iri):
                    for page in self._dependents.get(iri, ()):
                        if (union := masks[page] | mask) != masks[page]:
                            masks[page] = union
                            is_stable = False
        return masks

    def _compute_commit_masks(self, history: History) -> list[int]:
        """Return, for each commit of `history`, the changes that it or an ancestor made."""
        masks = [0] * len(history.commits)
        for bit, (iri, anchor) in enumerate(self._changed):
            file = self._reviews.files.get(iri)
            if file and file.timeline.history is history:
                versions = file.timeline.find_last_versions(file.version, Search(anchor=anchor))
                masks[(versions[0] if len(versions) == 1 else file.version).commit] |= 1 << bit
        for index, commit in enumerate(history.commits):
            for parent in commit.parents:
                masks[index] |= masks[parent]
        return masks

    def find_chains(self, candidates: Mapping[str, int]) -> dict[str, Outdated]:
        """Return the nearest of `candidates` that is a change for each page, breadth-first."""
        pending = dict(candidates)
        outdated = {}
        levels = [self._direct_masks]  # The changes that reach each page by one more edge.
        reached = defaultdict(int, self._direct_masks)
        chains: dict[tuple[str, int], Chain] = {}
        needed_mask = -1
        counted_size = 2 * len(pending)
        while pending and levels[-1]:
            for page, mask in levels[-1].items():
                if page in pending and (match := self._find_change(page, mask & pending[page])):
                    bit, summary = match
                    chain = self._build_chain(page, bit, levels, chains)
                    outdated[page] = Outdated(chain, summary, self._list_other_causes(page, bit))
                    del pending[page]
            if 2 * len(pending) <= counted_size:
                counted_size = len(pending)
                needed_mask = 0
                for mask in pending.values():
                    needed_mask |= mask
            levels.append(self._extend_level(levels[-1], needed_mask, reached) if pending else {})
        return outdated

    def _extend_level(
        self, level: Mapping[str, int], needed_mask: int, reached: dict[str, int]
    ) -> dict[str, int]:
        """Return the changes in `level` that are new to each dependent. Add them to `reached`."""
        masks: dict[str, int] = {}
        for iri, mask in level.items():
            for page in self._dependents.get(iri, ()):
                masks[page] = masks[page] | mask if page in masks else mask
        next_level = {}
        for page, mask in masks.items():
            mask &= needed_mask
            if new_mask := mask ^ (mask & reached[page]):
                next_level[page] = new_mask
                reached[page] |= new_mask
        return next_level

    def _find_change(self, page: str, mask: int) -> tuple[int, ChangeSummary] | None:
        """Return the bit and summary of the most significant change in `mask` for `page`.

        Only changes that follow the review of `page` count. The latest wins a tie.
        """
        changes: list[tuple[int, ChangeSummary]] = []
        while mask and len(changes) < _MAX_COMPARED_CAUSES:
            bit = mask.bit_length() - 1
            dependency = self._changed[bit]
            if edge := self._direct_edges.get(page, {}).get(bit):
                change: Change | None = self._direct_changes[edge]
            else:
                change = self._reviews.find_change(page, dependency)
            if change and dependency.iri != page:
                changes.append((bit, self._summarize_change(dependency, change)))
                if page not in self._direct_masks:  # A chain can reach any number of changes.
                    break
            mask ^= 1 << bit
        return max(changes, key=lambda pair: pair[1].weight, default=None)

    def _summarize_change(self, dependency: Dependency, change: Change) -> ChangeSummary:
        if old := change.reviewed_version:
            timeline, version = self._reviews.files[dependency.iri]
            if summary := timeline.get_change_summary(old, version, dependency.anchor):
                return summary
        return ChangeSummary(ADDITION_WEIGHT, "")  # Only dates or bytes show the change.

    def _list_other_causes(self, page: str, bit: int) -> list[str]:
        bits = sorted(self._direct_edges.get(page, ()), reverse=True)
        iris = dict.fromkeys(self._changed[other_bit].iri for other_bit in bits)
        return [iri for iri in iris if iri != self._changed[bit].iri]

    def _build_chain(
        self,
        page: str,
        bit: int,
        levels: list[dict[str, int]],
        chains: dict[tuple[str, int], Chain],
    ) -> Chain:
        """Return the chain from `page`, in the last of `levels`, to `bit`. `chains` is a memo."""
        route = []
        for level_index in reversed(range(len(levels) - 1)):
            if (page, bit) in chains:
                break
            masks = levels[level_index]
            edges = self._edges_by_page[page]
            route.append(next(e for e in edges if masks.get(e.dependency.iri, 0) >> bit & 1))
            page = route[-1].dependency.iri
        if (page, bit) not in chains:
            last_edges = (self._direct_edges[page][bit],)
            chains[page, bit] = Chain(1, last_edges, last_edges)
        chain = chains[page, bit]
        for edge in reversed(route):
            chain = chain.prepend_edge(edge)
            chains[edge.page, bit] = chain
        return chain
