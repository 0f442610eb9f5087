"""Mean reciprocal rank of search on a wiki, with its own link labels as the queries.

A query is the label of a link that differs from its target's names. All such links are cut from
a copy of the wiki before it is indexed, and the right answer is the link's target.
"""

import argparse
import os
import random
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from pathlib import Path

import kg
from kg.cache.cache import Cache
from kg.cache.snapshot import Snapshot
from kg.pages.names import get_stem
from kg.pages.reader import parse_page, read_text_or_empty
from kg.pages.records import PageNames
from kg.search.index import TOKENIZER, build_or_query
from kg.search.tokenizer import segment_cjk, tokenize
from kg.utils.normalization import normalize_name


def extract_label_queries(snapshot: Snapshot) -> tuple[list[tuple[str, str]], dict[str, str]]:
    """Return the queries with their answers, and group page's text without those links."""
    queries = set()
    texts = {}
    for path in snapshot.by_path:
        text = read_text_or_empty(snapshot.config.root, path)
        links = snapshot.compiler.resolve_links(parse_page(path, text))
        for link, match in sorted(links, key=lambda pair: -pair[0].offset):
            is_inline = link.kind == "markdown" and "](" in text[link.offset : link.end]
            label = text[link.offset + 1 : link.end].partition("](")[0] if is_inline else link.label
            names = [
                get_stem(match.path),
                *(n for group in snapshot.names.get(match.path, PageNames()).groups for n in group),
            ]
            if (
                match.kind == "page"
                and match.path != path
                and tokenize(label)
                and normalize_name(label) not in map(normalize_name, names)
            ):
                queries.add((label, match.path))
                text = text[: link.offset] + text[link.end :]
        texts[path] = text
    return sorted(queries), texts


def create_bm25_search(texts: dict[str, str]) -> Callable[[str], list[str]]:
    """Return a search of `texts` by one column of name and text, with kg's tokenizer."""
    index = sqlite3.connect(":memory:")
    index.execute(f"CREATE VIRTUAL TABLE t USING fts5(path UNINDEXED, text, {TOKENIZER})")
    rows = (
        (path, segment_cjk(f"{get_stem(path)}\n{text}", with_last=True))
        for path, text in texts.items()
    )
    index.executemany("INSERT INTO t VALUES (?, ?)", rows)
    query = "SELECT path FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10"
    return lambda text: [path for (path,) in index.execute(query, [build_or_query(tokenize(text))])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wiki", type=Path)
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--extra", action="store_true", help="also --semantic and --rerank")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work_directory:
        os.environ["KG_CACHE_DIR"] = f"{work_directory}/cache"
        wiki = kg.Wiki(
            shutil.copytree(
                options.wiki, f"{work_directory}/wiki", ignore=shutil.ignore_patterns(".git")
            )
        )
        with Cache(wiki.config).open_snapshot() as snapshot:
            queries, texts = extract_label_queries(snapshot)
        for path, text in texts.items():
            (wiki.root / path).write_text(text, encoding="utf-8")
        queries = random.Random(options.seed).sample(queries, min(options.queries, len(queries)))
        methods = {"plain BM25": create_bm25_search(texts)}
        for flag in ["", *(["semantic", "rerank"] if options.extra else [])]:
            flags = {flag: True} if flag else {}
            methods[f"kg {flag}"] = lambda text, flags=flags: [
                hit.path for hit in wiki.search(text, **flags)
            ]
        for name, search in methods.items():
            ranks = [
                paths.index(answer) + 1
                for text, answer in queries
                if answer in (paths := search(text))
            ]
            mean = sum(1 / rank for rank in ranks) / len(queries)
            print(
                f"{name:<12} MRR@10 {mean:.3f} on {len(queries)} queries",
                flush=True,
            )


if __name__ == "__main__":
    main()
