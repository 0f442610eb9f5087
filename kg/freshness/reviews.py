"""When each page was changed and reviewed, and whether a dependency has changed since."""

from collections.abc import Mapping
from typing import NamedTuple

from kg.freshness.dates import (
    CREATED,
    MODIFIED,
    VERIFIED,
    PageDates,
    PageSummary,
    collect_linked_files,
    find_latest_day,
)
from kg.freshness.git_history import WORKING_TREE
from kg.freshness.history import Version
from kg.freshness.timeline import CHANGES, REVIEWS, Search
from kg.freshness.tracked_files import TrackedFile, TrackedFiles


class Dependency(NamedTuple):
    iri: str
    anchor: str | None  # The section on which a page rests, or None for all of it.


class Change(NamedTuple):
    """A change of a dependency since a review."""

    reviewed_version: Version | None  # None if only dates show the change.


class FileActivity(NamedTuple):
    days: set[str]
    last_commit_day: str | None  # Of its last change, which is today if that is uncommitted.


class _WrittenDays(NamedTuple):
    """The latest valid ISO date of each kind, or ""."""

    modified: str = ""
    created: str = ""
    verified: str = ""


_NO_DAYS = _WrittenDays()
_DATED_CHANGE = Change(None)


class Reviews:
    """The dates of `pages`, which are given by path, and of their linked files."""

    def __init__(self, pages: Mapping[str, PageSummary], tracked_files: TrackedFiles) -> None:
        self.tracked_files = tracked_files
        self._latest_day = tracked_files.latest_day
        self._written = {
            page.iri: _WrittenDays(
                find_latest_day(page.modified, self._latest_day),
                find_latest_day(page.created, self._latest_day),
                find_latest_day(page.verified, self._latest_day),
            )
            for page in pages.values()
        }
        paths = {page.iri: path for path, page in pages.items()}
        paths |= collect_linked_files(pages.values())
        self.files = {
            iri: file for iri, path in paths.items() if (file := tracked_files.find_file(path))
        }
        self.dates: dict[str, PageDates] = {}
        self._remaining = [*paths]
        tracked_files.evaluate(self._date_remaining_files)

    def _date_remaining_files(self) -> None:
        """Fill `dates`. A file whose result is provisional remains for the next call."""
        iris = self._remaining
        self._remaining = []
        for iri in iris:
            file = self.files.get(iri)
            pending_count = file.timeline.pending_count if file else 0
            dates = self._compute_dates(iri, file)
            if file and file.timeline.pending_count > pending_count:
                self._remaining.append(iri)
            elif dates:
                self.dates[iri] = dates

    def _compute_dates(self, iri: str, file: TrackedFile | None) -> PageDates | None:
        written = self._written.get(iri, _NO_DAYS)
        changed = written.modified or written.created
        reviewed = changed
        added = written.created
        if file:
            changed = self._find_last_day(iri, file, CHANGES)
            history = file.timeline.history
            is_first = history.get_first_version(file.version) is file.version
            reviewed = changed if is_first else self._find_last_day(iri, file, REVIEWS)
            added = (
                added or history.commits[history.get_first_version(file.version).commit].day or ""
            )
        reviewed = max(reviewed, written.modified, written.verified)
        if not reviewed:
            return None
        return PageDates(min(changed, reviewed) or None, reviewed, min(added, reviewed) or None)

    def _find_last_day(self, iri: str, file: TrackedFile, search: Search) -> str:
        """Return the day of the last version of `file` that `search` counts, or ""."""
        for attempt in (search, Search(search.counts_dates, skips_future=True)):
            versions = file.timeline.find_last_versions(file.version, attempt)
            day = max(self.get_version_day(iri, version, search) for version in versions)
            if day <= self._latest_day:
                return day
        return ""

    def get_version_day(self, iri: str, version: Version, search: Search) -> str:
        """Return the day of the change or review that `version` of the file `iri` made, or ""."""
        timeline = self.files[iri].timeline
        commit_day = timeline.history.commits[version.commit].day or ""
        if timeline.history.list_parents(version):
            predicates = (MODIFIED, VERIFIED) if search.counts_dates else (MODIFIED,)
            return timeline.find_moved_day(version, predicates) or commit_day
        written = self._get_written_days(iri, version)
        return (
            written.modified or written.created or min(commit_day, written.verified or commit_day)
        )

    def _get_written_days(self, iri: str, version: Version) -> _WrittenDays:
        file = self.files[iri]
        if version == file.version or iri not in self._written:
            return self._written.get(iri, _NO_DAYS)
        dates = file.timeline.get_dates(version)
        return _WrittenDays(
            *(
                max((date.day for date in dates if date.predicate == predicate), default="")
                for predicate in (MODIFIED, CREATED, VERIFIED)
            )
        )

    def list_review_versions(self, page: str) -> list[Version]:
        """Return the versions that last reviewed `page`, or [] if git does not know it."""
        file = self.files.get(page)
        return file.timeline.find_last_versions(file.version, REVIEWS) if file else []

    def is_dated_by_text(self, page: str, review: Version) -> bool:
        """Return whether `review` is the first version of `page`, and has a written date."""
        return any(self._written[page]) and not self.files[page].timeline.history.list_parents(
            review
        )

    def find_change(self, page: str, dependency: Dependency) -> Change | None:
        """Return how `dependency` changed since the review of the dated `page`, or None.

        While a comparison is pending, a change is assumed.
        """
        page_file = self.files.get(page)
        file = self.files.get(dependency.iri)
        if not (page_file and file and page_file.timeline is file.timeline):
            return _DATED_CHANGE if self._has_later_date(page, dependency.iri) else None
        timeline = file.timeline
        pending_count = timeline.pending_count
        change = None
        for review in self.list_review_versions(page):
            old = timeline.history.find_version(file.version, review.commit)
            compared = old or timeline.history.get_first_version(file.version)
            if timeline.has_other_content(compared, file.version, dependency.anchor):
                change = Change(compared)
            elif timeline.pending_count > pending_count:
                return _DATED_CHANGE
            elif old and self._changed_before_first_commit(page, review, dependency, old):
                change = _DATED_CHANGE
            else:
                return None
        return change

    def _has_later_date(self, page: str, iri: str) -> bool:
        """Return whether the dates of `iri`, in another repository or in none, follow `page`'s."""
        dates = self.dates.get(iri)
        if dates is None or (dates.changed_on or "") <= self.dates[page].reviewed_on:
            return False
        file = self.files.get(iri)
        return file is None or any(
            file.timeline.history.list_parents(version) or self._find_edit_day(iri, version)
            for version in file.timeline.find_last_versions(file.version, CHANGES)
        )

    def _changed_before_first_commit(
        self, page: str, review: Version, dependency: Dependency, old: Version
    ) -> bool:
        """Return whether `old` changed between the written date of `page` and its first commit."""
        reviewed_on = self.dates[page].reviewed_on
        dates = self.dates.get(dependency.iri)
        if not (dates and (dates.changed_on or "") > reviewed_on):
            return False
        if not self.is_dated_by_text(page, review):
            return False
        timeline = self.files[page].timeline
        for version in timeline.find_last_versions(old, Search(anchor=dependency.anchor)):
            if not timeline.history.list_parents(version):
                day = self._find_edit_day(dependency.iri, version)
            elif version.commit == review.commit:  # They were written together, unless it is dated.
                day = timeline.find_moved_day(version, (MODIFIED,))
            else:
                day = self.get_version_day(dependency.iri, version, CHANGES)
            if day and day > reviewed_on:
                return True
        return False

    def _find_edit_day(self, iri: str, first_version: Version) -> str | None:
        """Return the day on which `first_version` says that it was edited, or None."""
        written = self._get_written_days(iri, first_version)
        return written.modified if written.modified > written.created else None

    def list_uncertain_pages(self) -> list[str]:
        """Return the pages that have an old version which a partial clone lacks."""
        return [
            iri
            for iri, (timeline, version) in self.files.items()
            if version.file_id in timeline.uncertain_files
        ]

    def find_activity(self, page: str, first_day: str) -> FileActivity:
        """Return when commits changed `page`: the last time, and each time from `first_day` on."""
        timeline, current = self.files[page]
        history = timeline.history
        recent_versions = [
            version
            for version in history.list_versions(current)
            if (history.commits[version.commit].day or "") >= first_day
        ]
        is_committed = history.commits[current.commit].name != WORKING_TREE
        days = {
            self.get_version_day(page, change, CHANGES)
            for version in (
                *recent_versions,
                *([current] if is_committed else history.list_parents(current)),
            )
            for change in timeline.find_last_versions(version, CHANGES)
            if history.commits[change.commit].name != WORKING_TREE
        }
        last_changes = timeline.find_last_versions(current, CHANGES)
        last_day = max(history.commits[change.commit].day or "" for change in last_changes)
        return FileActivity(days - {""}, last_day or None)
