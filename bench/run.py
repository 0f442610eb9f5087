"""Time kg as whole processes, in turns with a peer, and print medians, ratios and peak memory."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from generate import GRAPH_SHAPES, generate_graph_shape, generate_wiki
from timing import KG_EXECUTABLE, Sample, Step, measure_steps, time_command

TYPES_QUERY = "SELECT ?type (COUNT(?s) AS ?n) { ?s a ?type } GROUP BY ?type"
RDFLIB_QUERY = f"""
import sys, rdflib
graph = rdflib.Graph().parse(sys.argv[1])
print(list(graph.query("{TYPES_QUERY}")))
"""


class Benchmark:
    """The steps to time on one wiki. Each `time_` method is one run."""

    def __init__(
        self, wiki: Path, work_directory: Path, peer: str | None, peer_graph: Path | None
    ) -> None:
        self.wiki = wiki
        self.output_directory = work_directory / "out"
        self.cache_directory = work_directory / "cache"
        self.peer = peer
        self.peer_graph = peer_graph
        self.edit_count = 0
        self.pages = sorted(wiki.rglob("*.md"))
        os.environ["KG_CACHE_DIR"] = str(self.cache_directory)

    def time_kg(self, *arguments: str) -> Sample:
        return time_command([KG_EXECUTABLE, *arguments, "--wiki", str(self.wiki)])

    def time_peer_build(self) -> Sample:
        words = shlex.split(self.peer or "")
        return time_command(
            [word.replace("{wiki}", str(self.wiki)) for word in words], valid_statuses=(0,)
        )

    def time_cold_build(self) -> Sample:
        shutil.rmtree(self.cache_directory, ignore_errors=True)
        return self.time_kg("build", "--out", str(self.output_directory))

    def time_rdflib_query(self) -> Sample:
        graph = self.peer_graph or self.output_directory / "graph-full.ttl"
        return time_command([sys.executable, "-c", RDFLIB_QUERY, str(graph)], valid_statuses=(0,))

    def time_after_edit(self, *arguments: str) -> Sample:
        """Change one page's typed edges and links, which is the costliest kind of edit."""
        self.edit_count += 1
        page, other = (self.pages[len(self.pages) // 2 + n] for n in (0, 1 + self.edit_count % 2))
        line = f'---\nrelated: "[[{other.stem}]]"\nup: "[[{self.pages[0].stem}]]"\n---\n'
        page.write_text(f"{line}[[Edit-{self.edit_count}]]\n", encoding="utf-8")
        return self.time_kg(*arguments)

    def list_core_steps(self) -> Iterator[Step]:
        query = ("query", "notes-by-type")
        if self.peer:
            yield Step("peer build", self.time_peer_build)
        yield Step("cold build", self.time_cold_build, ["peer build"])
        yield Step("rdflib query", self.time_rdflib_query)
        yield Step("first query", lambda: self.time_kg(*query))
        yield Step("warm query", lambda: self.time_kg(*query), ["rdflib query"])
        yield Step(
            "query after an edit",
            lambda: self.time_after_edit(*query),
            ["peer build", "rdflib query"],
        )
        yield Step("first lint", lambda: self.time_kg("lint"))
        yield Step("lint after an edit", lambda: self.time_after_edit("lint"), ["peer build"])

    def list_wazootech_steps(self, executable: str) -> Iterator[Step]:
        """Yield kg's steps beside those of wazootech-wiki's `executable`, which has no cache."""

        def time_wazootech(*words: str) -> Sample:
            return time_command([executable, "--input", str(self.wiki), *words])

        yield Step("their check", partial(time_wazootech, "check"))
        yield Step("cold build", self.time_cold_build, ["their check"])
        yield Step("first lint", partial(self.time_kg, "lint"), ["their check"])
        yield Step("validate", partial(self.time_kg, "validate"), ["their check"])
        yield Step("lint", partial(self.time_kg, "lint"), ["their check"])
        yield Step("their query", partial(time_wazootech, "query", TYPES_QUERY))
        yield Step("query", partial(self.time_kg, "query", TYPES_QUERY), ["their query"])

    def list_growth_steps(self) -> Iterator[Step]:
        yield Step("cold build", self.time_cold_build)
        yield Step("first lint", partial(self.time_kg, "lint"))
        yield Step("lint", partial(self.time_kg, "lint"))
        yield Step("dream", partial(self.time_kg, "dream", "--no-report"))

    def list_search_steps(self) -> Iterator[Step]:
        phrase = " ".join(self.pages[0].read_text("utf-8").split()[-4:])
        self.time_kg("search", phrase)
        yield Step("warm query", partial(self.time_kg, "query", "notes-by-type"))
        yield Step("warm search", partial(self.time_kg, "search", phrase), ["warm query"])
        yield Step("context", partial(self.time_kg, "context", phrase))
        yield Step("suggest", partial(self.time_kg, "suggest", "--format", "json"))

    def list_library_steps(self) -> Iterator[Step]:
        """Yield each library query, on the page with the most links to it."""
        hub = self.read_rows("query", "hub-notes")[0]
        tags = self.read_rows(
            "query", "SELECT ?t { ?s wiki:tag ?t } GROUP BY ?t ORDER BY DESC(COUNT(*))"
        )
        values = {"page": hub["note"], "tag": tags[0]["t"] if tags else "none"}
        for query in self.read_rows("queries"):
            required_names = [p["name"] for p in query["parameters"] if p["default"] is None]
            words = [values.get(name, hub["title"]) for name in required_names]
            yield Step(
                f"query {query['name']}", partial(self.time_kg, "query", query["name"], *words)
            )

    def read_rows(self, *arguments: str) -> list[dict]:
        command = [KG_EXECUTABLE, *arguments, "--wiki", str(self.wiki), "--format", "json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def list_lint_steps(self) -> Iterator[Step]:
        """Yield lint from an empty and a full cache, for shapes that could make it quadratic."""

        def time_cold_lint() -> Sample:
            shutil.rmtree(self.cache_directory, ignore_errors=True)
            return self.time_kg("lint")

        yield Step("first lint", time_cold_lint)
        yield Step("warm lint", partial(self.time_kg, "lint"))


SUITES = {
    "steps": Benchmark.list_core_steps,
    "finding": Benchmark.list_search_steps,
    "library": Benchmark.list_library_steps,
    "growing": Benchmark.list_growth_steps,
}


def create_benchmarks(options: argparse.Namespace) -> Iterator[Benchmark]:
    for source in [*options.pages, *options.wiki]:
        with tempfile.TemporaryDirectory() as work_directory:
            wiki = Path(work_directory, "wiki")
            if isinstance(source, Path):
                shutil.copytree(source, wiki, symlinks=True)
            else:
                generate_wiki(wiki, source, options.seed)
            print(f"{source if isinstance(source, Path) else f'{source:,} pages'}", flush=True)
            yield Benchmark(wiki, Path(work_directory), options.peer, options.peer_graph)


def main() -> None:
    suites = ["steps", "finding", "library", "shapes"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a build command to compare with; {wiki} is the wiki's path")
    parser.add_argument("--peer-graph", type=Path, help="the peer's output, for rdflib to query")
    parser.add_argument("--wazootech", help="the `wiki` command of wazootech-wiki, to compare with")
    parser.add_argument(
        "--pages", type=int, nargs="*", default=[1000, 10000], help="sizes to generate"
    )
    parser.add_argument("--wiki", type=Path, nargs="*", default=[], help="time copies of these too")
    parser.add_argument("--suites", nargs="*", choices=[*suites, "growing"], default=suites)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    for benchmark in create_benchmarks(options):
        if options.wazootech:
            measure_steps(benchmark.list_wazootech_steps(options.wazootech), options.runs)
        for suite in options.suites:
            if suite != "shapes":
                measure_steps(SUITES[suite](benchmark), options.runs)
    for shape, size in GRAPH_SHAPES if "shapes" in options.suites else ():
        with tempfile.TemporaryDirectory() as work_directory:
            generate_graph_shape(Path(work_directory, "wiki"), shape, size)
            print(f"a {shape} of {size:,} pages", flush=True)
            benchmark = Benchmark(Path(work_directory, "wiki"), Path(work_directory), None, None)
            measure_steps(benchmark.list_lint_steps(), options.runs)


if __name__ == "__main__":
    main()
