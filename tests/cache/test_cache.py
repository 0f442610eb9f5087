import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import grimp
import pyoxigraph as ox
import pytest
from helpers import TODAY, TURTLE, create_temporary_wiki, make_page
from hypothesis import given, settings
from hypothesis import strategies as st

import kg
from kg.cache.cache import CACHE_KEY_DIRECTORIES, Cache, retry_on_corrupt_cache
from kg.cache.page_cache import CacheCorruptError
from kg.cache.triple_store import TripleStore
from kg.graph import full_build
from kg.pages import change_detection
from kg.query.export import export_n_quads

PATHS = [
    *("A.md", "a.md", "B.md", "d/A.md", "d/B.md", "d/index.md", "e/README.md", "C D.md", "C-D.md"),
    *("SCHEMA_x.md", "log_x.md", "templates/B.md", "p.png", "../raw/B.md", "../raw/f/G.md"),
    *("B.mdx", "e/_index.md", "e/d___G.md", "202602270930 Z.md", ".obsidian/app.json"),
]
TARGETS = ["A", "B", "d/A", "d", "e/", "..", "c_d", "C D", "p.png", "G", "raw/B.md", "nick", "A, B"]
TARGETS += ["d/G", "202602270930", "/d/url/", "url"]
_target = st.sampled_from(TARGETS)
_key = st.sampled_from(["up", "area", "supports", "supportedBy", "requires", "source", "partOf"])
_line = st.one_of(
    st.builds("{}: {}".format, _key, _target),
    st.builds('{}: "[[{}]]"'.format, _key, _target),
    st.sampled_from(["alias: nick", "title: Nick", "id: G", "n: 0.80", "n: 0.8", "type: concept"]),
    st.sampled_from(["slug: url", "permalink: /d/url/", "type: source"]),
)
_link = st.one_of(_target.map("[[{}]]".format), _target.map("[x](<{}>)".format))
_text = st.builds(
    lambda lines, links: make_page(*lines, body=" ".join(links)),
    st.lists(_line, max_size=4),
    st.lists(_link, max_size=3),
)
_path = st.sampled_from(PATHS)
_edit = st.one_of(
    st.tuples(st.just("write"), _path, _text),
    st.tuples(st.just("write"), st.just(".gitignore"), st.sampled_from(["", "d/"])),
    st.tuples(st.sampled_from(["move", "delete"]), _path, _path),
)


@pytest.fixture
def trust_timestamps(monkeypatch):
    """Trust recent modification times, so that only changed files are read again."""
    monkeypatch.setattr(change_detection, "_NANOSECONDS_PER_SECOND", 1)
    monkeypatch.setattr(change_detection.time, "time_ns", lambda: 0)


def parse_default_graph(text, syntax):
    store = ox.Store()
    store.load(text, syntax)
    return set(store.quads_for_pattern(None, None, None, ox.DefaultGraph()))


@settings(max_examples=settings().max_examples // 2)
@given(st.dictionaries(_path, _text, min_size=5), st.lists(_edit, min_size=1, max_size=5))
def test_cache_equals_a_full_build_after_any_edits(trust_timestamps, files, edits):
    config = {
        "kg.toml": 'ontology = ["o.ttl"]',
        "o.ttl": TURTLE + "wiki:partOf a owl:TransitiveProperty .",
    }
    hub_pages = {f"n{index}.md": make_page("up: A") for index in range(9)}
    with create_temporary_wiki(files | config | hub_pages) as notes:
        notes.wiki.export()
        for action, path, argument in edits:
            file = notes.root / path
            if action == "write":
                file.unlink(missing_ok=True)
                notes.write({path: argument})
            elif file.exists():
                notes.write({argument: file.read_bytes()} if action == "move" else {})
                file.unlink()
            cached = notes.wiki.export()
        fresh_cache = Cache(notes.wiki.config, notes.out / "fresh")
        with fresh_cache.open_snapshot(TODAY, with_locations=True) as snapshot:
            assert cached == export_n_quads(snapshot)
        summary = notes.wiki.build(notes.out)
        full_graph = (notes.out / "graph-full.ttl").read_text()
        assert parse_default_graph(cached, ox.RdfFormat.N_QUADS) == parse_default_graph(
            full_graph, ox.RdfFormat.TURTLE
        )
        # Lint omits a shape's result if another rule reports its cause.
        assert {finding[:5] for finding in summary.findings if finding.rule != "shape"} <= {
            finding[:5] for finding in notes.wiki.lint()
        }


def test_update_reads_only_changed_and_affected_pages(notes, monkeypatch, trust_timestamps):
    notes.write(A="[[New]]", B="[[A]]", C="").wiki.query("graph-stats")
    read_paths = []
    original = full_build.read_page

    def record_read(root, path):
        read_paths.append(path)
        return original(root, path)

    monkeypatch.setattr(full_build, "read_page", record_read)
    notes.wiki.query("graph-stats")
    notes.write(C="[[B]]").wiki.query("graph-stats")
    notes.write(New="").wiki.query("graph-stats")
    assert read_paths == ["C.md", "New.md", "A.md"]


def query_titles(notes):
    return [row["t"] for row in notes.wiki.query("SELECT ?t { ?p dcterms:title ?t } ORDER BY ?t")]


def test_update_detects_an_edit_with_unchanged_size_and_mtime(notes):
    assert query_titles(notes.write(A=make_page("title: one"))) == ["one"]
    old_stat = (notes.root / "A.md").stat()
    notes.write(A=make_page("title: two"))
    os.utime(notes.root / "A.md", ns=(old_stat.st_atime_ns, old_stat.st_mtime_ns))
    assert query_titles(notes) == ["two"]


def test_query_reloads_a_changed_kg_toml(notes):
    wiki = notes.write(A="", B="").wiki
    assert len(wiki.query("orphan-notes")) == 2
    notes.write({"kg.toml": 'exclude = ["B.md"]\nbase = "urn:x:"'})
    assert [row[0].value for row in wiki.query("orphan-notes").terms] == ["urn:x:A"]


@pytest.mark.parametrize("pattern", ["lock", "pages.db", "store/*.sst", "store/CURRENT", "store"])
def test_query_rebuilds_a_corrupt_cache(notes, pattern):
    query_titles(notes.write(A=""))
    corrupted_paths = list(Path(os.environ["KG_CACHE_DIR"]).glob(f"*/{pattern}"))
    for path in corrupted_paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.write_bytes(b"x" * (path.stat().st_size or 999))
    assert (bool(corrupted_paths), query_titles(notes)) == (True, ["A"])


def test_update_recovers_from_an_interrupt_after_the_store_write(notes, monkeypatch):
    query_titles(notes.write(A=make_page("title: one")))
    original = TripleStore.apply_diff

    def apply_diff_then_interrupt(*arguments):
        original(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TripleStore, "apply_diff", apply_diff_then_interrupt)
        query_titles(notes.write(A=make_page("title: two")))
    assert query_titles(notes.write(A=make_page("title: three"))) == ["three"]


def test_query_tolerates_concurrent_and_killed_processes(notes):
    notes.write({f"P{index}.md": f"[[P{index + 1}]]" for index in range(200)})
    count_query = "SELECT (COUNT(*) AS ?n) { ?p kg:path ?x }"
    command = [sys.executable, "-m", "kg", "query", count_query, "--format", "csv"]

    def edit_and_query(index):
        (notes.root / f"P{index}.md").write_text(f"[[Q{index}]]")
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        if index % 2:
            time.sleep(0.05 * index)
            process.kill()
        return process.communicate()[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(edit_and_query, range(12)))[::2] == ["n\n200\n"] * 6
    assert len(notes.wiki.query("wanted-pages")) == 13


def test_query_reports_an_unusable_cache_directory(notes, monkeypatch):
    monkeypatch.setenv("KG_CACHE_DIR", str(notes.write(A="").root / "A.md"))
    result = notes.run("query", "graph-stats")
    assert (result.exit_code, "KG_CACHE_DIR" in result.stderr) == (2, True)


def test_cache_key_directories_cover_every_imported_package():
    graph = grimp.build_graph("kg", cache_dir=None)
    entry_modules = {*graph.find_descendants("kg.cache"), "kg.search.index"}
    modules = entry_modules.union(*map(graph.find_upstream_modules, entry_modules))
    source_root = Path(kg.__file__).parent.parent
    paths = [source_root.joinpath(*module.split(".")) for module in modules]
    directories = {path if path.is_dir() else path.parent for path in paths}
    assert source_root / "kg/pages" in directories
    assert directories - set(CACHE_KEY_DIRECTORIES) == set()


def corrupt_compiled_pages(cache):
    """Corrupt a column that `open_snapshot` does not read, so that only its block fails."""
    with closing(sqlite3.connect(cache.directory / "pages.db")) as database, database:
        database.execute("UPDATE pages SET compiled = x'00'")


def read_page_paths(cache):
    with cache.open_snapshot() as snapshot:
        return [page.path for page in snapshot.pages]


def test_open_snapshot_raises_and_invalidates_if_its_block_finds_corruption(
    notes, trust_timestamps
):
    cache = Cache(notes.write(A="").wiki.config)
    read_page_paths(cache)
    corrupt_compiled_pages(cache)
    with pytest.raises(CacheCorruptError, match="KG_CACHE_DIR"):
        read_page_paths(cache)
    assert read_page_paths(cache) == ["A.md"]


def test_retry_on_corrupt_cache_repeats_the_call_on_a_rebuilt_cache(notes, trust_timestamps):
    cache = Cache(notes.write(A="").wiki.config)
    read_page_paths(cache)
    corrupt_compiled_pages(cache)
    revisions = []

    @retry_on_corrupt_cache
    def read_with_retry():
        with cache.open_snapshot() as snapshot:
            revisions.append(snapshot.revision)
            return [page.path for page in snapshot.pages]

    assert read_with_retry() == ["A.md"]
    assert len(revisions) == len(set(revisions)) == 2


def test_retry_on_corrupt_cache_raises_file_error_if_corruption_persists(notes):
    cache = Cache(notes.write(A="").wiki.config)

    @retry_on_corrupt_cache
    def corrupt_and_read():
        with cache.open_snapshot() as snapshot:
            corrupt_compiled_pages(cache)
            return snapshot.pages

    with pytest.raises(kg.FileError, match="KG_CACHE_DIR"):
        corrupt_and_read()
