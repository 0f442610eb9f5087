import datetime
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pyoxigraph as ox
import pytest
from click.testing import CliRunner

import kg
from kg.cli import cli
from kg.rdf.terms import get_prefixes

PROJECT = Path(__file__).parent.parent
SPEC = PROJECT.parent / "shared/spec"
BASE = "https://la3d.github.io/llm-wiki-colab/page/"
PREFIXES = get_prefixes(BASE)
ROLES = ("AUTHOR", "COMMITTER")
IDENTITY = {f"GIT_{role}_{part}": "t@example.org" for role in ROLES for part in ("NAME", "EMAIL")}
TODAY = datetime.date(2027, 1, 1)
TURTLE = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())

needs_spec = pytest.mark.skipif(not SPEC.is_dir(), reason="no copy of the published vocabulary")


def make_page(*lines, body=""):
    return "\n".join(["---", *lines, "---", body])


def make_idea(name, *lines, body=""):
    return make_page(f"id: idea-{name}", *lines, body=body)


def abbreviate_term(node):
    if isinstance(node, ox.Literal):
        kind = node.datatype.value.rpartition("#")[2]
        return node.value if kind == "string" else f"{node.value}^{kind}"
    for name, iri in PREFIXES.items():
        if node.value.startswith(iri):
            return f"{name}:{node.value.removeprefix(iri)}"
    return str(node)


class TemporaryWiki:
    def __init__(self, root):
        self.root = root
        self.out = root.parent / "out"
        root.mkdir()

    def write(self, files=None, **pages):
        for name, content in ((files or {}) | {f"{k}.md": v for k, v in pages.items()}).items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def read_files(self):
        files = (f for f in self.root.rglob("*") if f.is_file() and ".git" not in f.parts)
        return {f.relative_to(self.root).as_posix(): f.read_bytes() for f in files}

    @property
    def wiki(self):
        return kg.Wiki(self.root, today=TODAY)

    def build_triples(self, file="graph-full.ttl", **options):
        self.wiki.build(self.out, **options)
        quads = ox.parse(path=self.out / file)
        return {
            (abbreviate_term(q.subject), abbreviate_term(q.predicate), abbreviate_term(q.object))
            for q in quads
        }

    def get_objects(self, subject, predicate):
        return {o for s, p, o in self.build_triples() if (s, p) == (subject, predicate)}

    def get_findings(self, *rules, **options):
        return [f for f in self.wiki.lint(**options) if f.rule in rules]

    def get_locations(self, *rules, **options):
        return [f"{f.path}:{f.line}" for f in self.get_findings(*rules, **options)]

    def run(self, *arguments, stdin=None):
        return CliRunner().invoke(cli, [*map(str, arguments)], stdin, catch_exceptions=False)


@contextmanager
def create_temporary_wiki(files):
    """Yield a wiki of `files` for one example of a property test."""
    with tempfile.TemporaryDirectory() as directory:
        yield TemporaryWiki(Path(directory, "notes")).write(files)


def run_git(directory, *arguments, day="2026-01-01"):
    dates = {f"GIT_{role}_DATE": f"{day}T12:00" for role in ROLES}
    env = os.environ | dates
    process = subprocess.run(
        ["git", *arguments], cwd=directory, env=env, check=True, capture_output=True
    )
    return process.stdout.decode()


def commit_all(directory, day="2026-01-01"):
    run_git(directory, "init", "-q", "-b", "main")
    run_git(directory, "add", "-A")
    run_git(directory, "commit", "-qm", day, "--allow-empty", day=day)


PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources"
    b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 37>>stream\nBT /F 9 Tf (Cohorts lend quota) Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R/Size 5>>\nstartxref\n1\n%%EOF\n"
)
