"""Generate a random git history of a small wiki."""

import itertools
import random
import re
import subprocess

from helpers import TODAY, run_git

import kg

PAGE_COUNT = 6
# Constant paragraphs separate the edits, so that git merges them and detects renames.
TEMPLATE = """\
---
requires: [{edges}]
type: concept
tags: [tag0]
status: active
---
Overview of subject {index} mentions [[{link}]] in passing.

{padding}

## Price

Price is v0 today.

{padding}

## Scope

Scope is v0 today.

{padding}

* A *short* item
"""


class RandomHistory:
    def __init__(self, notes, seed):
        self.notes = notes
        self.random = random.Random(seed)
        self.serial_numbers = itertools.count(1)
        self.page_count = 0
        self.day = "2026-01-01"
        self.log = []
        self.run_git("init", "-q", "-b", "main")
        for _ in range(PAGE_COUNT - 2):
            self.add_page()
        self.commit()
        self.run_git("branch", "topic")
        self.branches = ["main", "topic"]  # The current one is first.

    def run_git(self, *arguments):
        return run_git(self.notes.root, *arguments, day=self.day)

    def try_git(self, command, *arguments):
        """Run a git command that can conflict, and abort it if it does."""
        try:
            self.run_git(command, *arguments)
        except subprocess.CalledProcessError:
            self.log.append("aborted")
            subprocess.run(["git", command, "--abort"], cwd=self.notes.root, capture_output=True)

    def commit(self):
        self.log.append(f"commit {self.day}")
        self.run_git("add", "-A")
        self.run_git("commit", "-q", "--allow-empty", "-m", self.day)

    def choose_page(self):
        path = self.random.choice(sorted(self.notes.root.rglob("page*.md")))
        self.log.append(path.name)
        return path

    def choose_name(self, excluded_index):
        """Return the current name of a random page, which may not exist yet."""
        index = self.random.choice([i for i in range(PAGE_COUNT) if i != excluded_index])
        paths = self.notes.root.rglob(f"page{index}*.md")
        return next((path.stem for path in paths), f"page{index}")

    def substitute(self, pattern, replacement, path=None):
        path = path or self.choose_page()
        path.write_text(re.sub(pattern, replacement, path.read_text(), count=1))

    def add_page(self):
        index = self.page_count
        if index == PAGE_COUNT:
            return
        self.page_count += 1
        edges = [
            f'"[[{self.choose_name(index)}{self.random.choice(["", "", "#Price", "#Scope"])}]]"'
            for _ in range(self.random.choice([0, 1, 1, 2]))
        ]
        padding = "\n\n".join(f"{letter * 30}{index} {str(index) * 30}" for letter in "ab")
        link = self.choose_name(index)
        text = TEMPLATE.format(edges=", ".join(edges), index=index, link=link, padding=padding)
        self.notes.write({f"page{index}.md": text})

    def edit_content(self):
        section = self.random.choice(["Price", "Scope"])
        value = self.random.choice([0, next(self.serial_numbers), next(self.serial_numbers)])
        self.substitute(rf"({section}\s+is\s+)\w+", rf"\g<1>v{value}")

    def edit_link(self):
        path = self.choose_page()
        name = self.choose_name(int(path.name[4]))
        self.substitute(r"(mentions\s+\[\[)[^]]+", rf"\g<1>{name}", path)

    def edit_tags(self):
        self.substitute(r"tag\d+", f"tag{next(self.serial_numbers)}")

    def reformat(self):
        path = self.choose_page()
        text = path.read_text()
        old, new = self.random.choice([(" today", "\ntoday"), ("* A *short*", "- A _short_")])
        path.write_text(text.replace(old, new) if old in text else text.replace(new, old))

    def review(self):
        path = self.choose_page()
        self.substitute(r"(status: active\n)(verified: .*\n)?", rf"\1verified: {self.day}\n", path)

    def move_to_directory(self):
        path = self.choose_page()
        directory = self.notes.root / f"directory{next(self.serial_numbers)}"
        directory.mkdir()
        self.run_git("add", "-A")
        self.run_git("mv", path, directory)

    def rename(self):
        path = self.choose_page()
        if path.name[:5] not in self.run_git("ls-tree", "-r", "--name-only", "HEAD"):
            return  # git has no record of a rename before the first commit of a page.
        name = f"{path.name[:5]}r{next(self.serial_numbers)}"
        kg.Wiki(self.notes.root, today=TODAY).move(str(path), name)

    def switch_branch(self):
        self.branches.reverse()
        self.run_git("checkout", "-q", self.branches[0])

    def merge(self):
        strategy = self.random.choice(["-Xours", "-Xtheirs"])
        self.try_git("merge", "-q", "--no-ff", "--no-edit", strategy, self.branches[1])

    def merge_with_edit(self):
        head = self.run_git("rev-parse", "HEAD")
        self.merge()
        if self.run_git("rev-parse", "HEAD") != head:
            self.substitute(r"(Price\s+is\s+)\w+", rf"\g<1>v{next(self.serial_numbers)}")
            self.run_git("commit", "-qa", "--amend", "--no-edit")

    def rebase(self):
        self.try_git("rebase", "-q", self.branches[1])

    def revert(self):
        commits = self.run_git("rev-list", "--no-merges", "--min-parents=1", "HEAD").split()
        if commits:
            commit = self.random.choice(commits[:3])
            if not self.run_git("show", "--format=", "--name-only", "--diff-filter=A", commit):
                self.try_git("revert", "--no-edit", commit)

    def apply(self, weights):
        [operation] = self.random.choices(list(weights), list(weights.values()))
        self.log.append(f"\n{operation}")
        getattr(self, operation)()

    def edit(self):
        weights = {"edit_content": 7, "review": 4, "edit_tags": 1, "reformat": 2, "edit_link": 1}
        self.apply(weights | {"add_page": 2, "move_to_directory": 1, "rename": 1})

    def commit_edits(self):
        for _ in range(self.random.choice([1, 1, 2])):
            self.edit()
        self.commit()

    def advance(self):
        """Apply one random operation, on a day that does not follow ancestry."""
        self.day = f"2026-{self.random.randint(2, 12):02}-{self.random.randint(10, 12)}"
        weights = {"commit_edits": 12, "switch_branch": 5, "merge": 4, "merge_with_edit": 1}
        self.apply(weights | {"rebase": 1, "revert": 2})
