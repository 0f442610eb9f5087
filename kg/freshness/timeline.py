"""Which versions of a file changed its content or reviewed it, by git ancestry."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kg.freshness.bookkeeping import WrittenDate
from kg.freshness.changed_lines import ChangeSummary
from kg.freshness.comparer import Comparer
from kg.freshness.comparison import Comparison, ComparisonKey
from kg.freshness.dates import MODIFIED, VERIFIED
from kg.freshness.git_history import GitHistoryReader
from kg.freshness.history import History, Version
from kg.freshness.link_targets import LinkTargets
from kg.pages.names import is_markdown

_Difference = Literal["none", "content", "date", "unknown", "pending"]


class Search(NamedTuple):
    """The kind of version that a walk through a file's history stops at."""

    counts_dates: bool = False  # A moved modification or review date counts, as content does.
    anchor: str | None = None  # Only this section counts.
    skips_future: bool = False  # Commits that are dated in the future do not count.


CHANGES = Search()
REVIEWS = Search(counts_dates=True)


class Timeline:
    """Walks the `history` that `git` read. Dates after `latest_day` are in the future.

    While a comparison is pending, results are provisional. The caller then computes the pending
    comparisons with `comparer`, and asks again.
    """

    def __init__(
        self,
        git: GitHistoryReader,
        history: History,
        links: LinkTargets,
        comparer: Comparer,
        latest_day: str,
    ) -> None:
        self.history = history
        self.uncertain_files: set[int] = set()  # The ids of those with an unavailable version.
        self.pending_count = 0  # How often a pending comparison has been asked for.
        # How many pending comparisons one walk asks for. If it grows, long walks take few rounds.
        self.lookahead = 1
        self._git = git
        self._links = links
        self._comparer = comparer
        self._latest_day = latest_day
        self._dates_by_blob: dict[str, Sequence[WrittenDate]] = {}
        self._found: dict[tuple[Version, Search], list[Version]] = {}

    def find_last_versions(self, version: Version, search: Search) -> list[Version]:
        """Return the last versions, up to `version`, that `search` counts.

        A file's first version always counts. There are several if a merge combined them.
        """
        if (version, search) in self._found:
            return self._found[version, search]
        initial_pending_count = self.pending_count
        found = []
        stack = [version]
        visited = {version}
        while stack and self.pending_count - initial_pending_count < self.lookahead:
            current = stack.pop()
            parents = self._find_equivalent_parents(current, search)
            if not parents:
                found.append(current)
            stack += (parent for parent in parents if parent not in visited)
            visited.update(parents)
        if len(found) > 1:
            found = self.history.remove_ancestors(found)
        if self.pending_count == initial_pending_count:
            self._found[version, search] = found
        return found or [version]

    def _find_equivalent_parents(self, version: Version, search: Search) -> list[Version]:
        """Return the parents at which `search` continues, or [] if it counts `version`."""
        parents = self.history.list_parents(version)
        commit = self.history.commits[version.commit]
        is_future = search.skips_future and (commit.day or "") > self._latest_day
        if not parents or is_future or commit.name in self._git.state.ignored_commits:
            return parents
        identical = [parent for parent in parents if parent.blob == version.blob]
        if identical:
            return identical
        accepted = ("none", "pending") if search.counts_dates else ("none", "pending", "date")
        equivalent = [
            parent
            for parent in parents
            if self._find_difference(parent, version, search.anchor) in accepted
        ]
        if equivalent or len(parents) == 1:
            return equivalent
        return [] if self._is_edited_in_merge(parents, version, search) else parents

    def _is_edited_in_merge(self, parents: list[Version], merged: Version, search: Search) -> bool:
        """Return whether `merged` has a word or a date that none of `parents` has."""
        if not is_markdown(merged.path):
            return True
        results = [self._compare(parent, merged, search.anchor, "words") for parent in parents]
        comparisons = [comparison for comparison in results if comparison]
        if len(comparisons) < len(parents):
            return True
        if search.counts_dates and self.has_moved_date(merged):
            return True
        return bool(frozenset.intersection(*(result.added_words for result in comparisons)))

    def has_other_content(self, old: Version, new: Version, anchor: str | None) -> bool:
        """Return whether `old` and `new` are known to differ in the section `anchor`, or at all."""
        if old.blob == new.blob or self._find_difference(old, new, anchor) != "content":
            return False
        search = Search(anchor=anchor)  # It passes over ignored commits.
        return self.find_last_versions(old, search) != self.find_last_versions(new, search)

    def _find_difference(self, old: Version, new: Version, anchor: str | None) -> _Difference:
        if not is_markdown(new.path):
            return "content"
        pending_count = self.pending_count
        comparison = self._compare(old, new, anchor)
        if comparison is None:
            return "unknown" if self.pending_count == pending_count else "pending"
        if comparison.is_different or not all(
            self._links.is_same_target(old_link, old, new_link, new)
            for old_link, new_link in comparison.link_pairs
        ):
            return "content"
        return "date" if self._list_moved_dates(new, [old]) else "none"

    def _compare(
        self,
        old: Version,
        new: Version,
        anchor: str | None,
        detail: Literal["lines", "words"] | None = None,
    ) -> Comparison | None:
        key = ComparisonKey(old.blob or "", new.blob or "", anchor, detail)
        comparison = self._comparer.get_comparison(key, self._git, new.path)
        if comparison:
            self._dates_by_blob[key.old_blob] = comparison.old_dates
            self._dates_by_blob[key.new_blob] = comparison.new_dates
        elif key in self._comparer.unavailable:
            self.uncertain_files.add(new.file_id)
        else:
            self.pending_count += 1
        return comparison

    def get_dates(self, version: Version) -> list[WrittenDate]:
        """Return the written dates of `version` that are not in the future."""
        if version.blob not in self._dates_by_blob and is_markdown(version.path):
            self._compare(version, version, None)
        dates = self._dates_by_blob.get(version.blob or "", ())
        return [date for date in dates if date.day <= self._latest_day]

    def find_moved_day(self, version: Version, predicates: Sequence[str]) -> str | None:
        """Return the latest day under `predicates` that `version` has and its parents lack."""
        dates = self._list_moved_dates(version, self.history.list_parents(version))
        return max((date.day for date in dates if date.predicate in predicates), default=None)

    def has_moved_date(self, version: Version) -> bool:
        """Return whether `version` has a modification or review date that its parents lack."""
        return self.find_moved_day(version, (MODIFIED, VERIFIED)) is not None

    def _list_moved_dates(self, version: Version, parents: list[Version]) -> list[WrittenDate]:
        dates = [date for date in self.get_dates(version) if date.predicate in (MODIFIED, VERIFIED)]
        old_dates = {date for parent in parents for date in self.get_dates(parent)} if dates else ()
        return [date for date in dates if date not in old_dates]

    def get_change_summary(
        self, old: Version, new: Version, anchor: str | None
    ) -> ChangeSummary | None:
        """Return a summary of what differs from `old` to `new`, or None if it is not a page."""
        comparison = self._compare(old, new, anchor, "lines") if is_markdown(new.path) else None
        return comparison.summary if comparison else None
