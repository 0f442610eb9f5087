"""A slow reference implementation of freshness for the pages of `random_history`.

It reads every version of every page with plain git commands, and imports nothing from kg.
"""

import re
from typing import NamedTuple

from helpers import TODAY, run_git

WORKING_TREE = "working tree"
PAGE_ID = re.compile(r"page\d")


class Version(NamedTuple):
    facts: frozenset  # Of (section, value).
    edges: frozenset  # Of (page id, section or "").
    links: frozenset  # Of page ids.
    dates: frozenset

    def get_content(self, section=""):
        if section:
            return {fact for fact in self.facts if fact[0] == section}
        return self.facts | self.edges | self.links


def parse_version(text):
    requires = re.search(r"^requires:(.*)", text, re.MULTILINE)[1]
    return Version(
        facts=frozenset(re.findall(r"(Price|Scope)\s+is\s+(\w+)", text)),
        edges=frozenset(re.findall(r"(page\d)\w*#?(\w*)", requires)),
        links=frozenset(re.findall(r"mentions\s+\[\[\S*(page\d)", text)),
        dates=frozenset(re.findall(r"^verified: (.+)", text, re.MULTILINE)),
    )


class ReferenceFreshness:
    def __init__(self, root):
        self.parents = {WORKING_TREE: run_git(root, "rev-parse", "HEAD").split()}
        self.days = {WORKING_TREE: str(TODAY)}
        for line in run_git(root, "log", "--format=%H %as %cs %P").splitlines():
            commit, author_day, committer_day, *parents = line.split()
            self.parents[commit] = parents
            self.days[commit] = min(author_day, committer_day)
        self.texts = {
            (WORKING_TREE, PAGE_ID.search(path.name)[0]): path.read_text()
            for path in root.rglob("page*.md")
        }
        for line in run_git(root, "grep", "-e", "", *list(self.parents)[1:]).splitlines():
            commit, path, text = line.split(":", 2)
            key = (commit, PAGE_ID.search(path)[0])
            self.texts[key] = f"{self.texts.get(key, '')}{text}\n"
        self.versions = {key: parse_version(text) for key, text in self.texts.items()}
        self.pages = {page for commit, page in self.versions if commit == WORKING_TREE}

    def get_ancestors(self, commit):
        return {a for parent in self.parents[commit] for a in {parent} | self.get_ancestors(parent)}

    def get_merged_parents(self, page, commit):
        """Return the parents of `commit` that have `page`, without a side that a merge discards."""
        parents = [parent for parent in self.parents[commit] if (parent, page) in self.versions]
        identical = [p for p in parents if self.texts[p, page] == self.texts[commit, page]]
        equivalent = [p for p in parents if self.versions[p, page] == self.versions[commit, page]]
        return identical[:1] or equivalent or parents

    def get_reviews(self, page, commit=WORKING_TREE):
        """Return the last reviews of `page` as of `commit`. None is an ancestor of another."""
        version = self.versions[commit, page]
        parents = self.get_merged_parents(page, commit)
        previous = [self.versions[parent, page] for parent in parents]
        if len(previous) == 1:
            is_edited = version.get_content() != previous[0].get_content()
        else:
            is_edited = version.get_content().difference(*(old.get_content() for old in previous))
        if is_edited or self.get_moved_dates(page, commit):
            return {commit}
        reviews = set().union(*(self.get_reviews(page, parent) for parent in parents))
        return reviews - set().union(*map(self.get_ancestors, reviews))

    def get_moved_dates(self, page, commit):
        previous = filter(None, (self.versions.get((p, page)) for p in self.parents[commit]))
        return self.versions[commit, page].dates.difference(*(old.dates for old in previous))

    def get_review_date(self, page):
        days = [*self.versions[WORKING_TREE, page].dates]
        for commit in self.get_reviews(page):
            days += self.get_moved_dates(page, commit) or [self.days[commit]]
        return max(days)

    def get_version(self, page, commit):
        """Return `page` as of `commit`, or its first version if `commit` does not contain it."""
        if (commit, page) in self.versions:
            return self.versions[commit, page]
        commits = [commit for commit, name in self.versions if name == page]
        return self.versions[min(commits, key=lambda c: len(self.get_ancestors(c))), page]

    def has_changed_since_review(self, dependency, section, page):
        content = self.versions[WORKING_TREE, dependency].get_content(section)
        return all(
            self.get_version(dependency, review).get_content(section) != content
            for review in self.get_reviews(page)
        )

    def get_edges(self, page):
        return [edge for edge in self.versions[WORKING_TREE, page].edges if edge[0] in self.pages]

    def is_outdated(self, page):
        chain = [page]
        for dependent in chain:
            for dependency, section in self.get_edges(dependent):
                if dependency != page and all(
                    self.has_changed_since_review(dependency, section, reader)
                    for reader in (page, dependent)
                ):
                    return True
                if dependency not in chain:
                    chain.append(dependency)
        return False
