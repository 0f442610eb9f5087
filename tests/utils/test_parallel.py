import os
import sys

import pytest
from helpers import make_page

import kg
from kg.utils import parallel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")


@pytest.fixture
def set_cpu_count(monkeypatch):
    monkeypatch.setattr(parallel, "_MIN_ITEMS_PER_WORKER", 1)
    monkeypatch.setattr(parallel.threading, "active_count", lambda: 1)
    return lambda cpu_count: monkeypatch.setattr(parallel, "get_cpu_count", lambda: cpu_count)


def test_wiki_results_do_not_depend_on_cpu_count(notes, set_cpu_count, monkeypatch):
    pages = {
        f"P{index}": make_page(
            f"aliases: a{index}",
            f"requires: a{index // 2}",
            body=f"w{index % 5} [x](../{index % 3}/f)",
        )
        for index in range(20)
    }
    notes.write({"../1/f": ""}, **pages)
    results = []
    for cpu_count in (1, 3):
        set_cpu_count(cpu_count)
        monkeypatch.setenv("KG_CACHE_DIR", str(notes.root.parent / f"cache{cpu_count}"))
        wiki = notes.wiki
        wiki.build(notes.out)
        graph_bytes = (notes.out / "graph-full.ttl").read_bytes()
        results.append([graph_bytes, wiki.lint(), wiki.search("w1"), wiki.suggest()])
    assert results[0] == results[1]
    assert all(results[0])
    assert len(notes.write({"../2/f": ""}).get_findings("broken-link")) == 7


def test_parallel_map_raises_if_worker_fails_or_exits(set_cpu_count):
    set_cpu_count(3)
    assert len(set(parallel.parallel_map(lambda _: os.getpid(), range(5)))) == 3
    with pytest.raises(ZeroDivisionError):
        parallel.parallel_map(lambda index: 1 / index, [1, 0, 1])
    with pytest.raises(kg.KgError, match="was killed"):
        parallel.parallel_map(lambda index: index or os._exit(9), [1, 0, 1])
