"""Time every command once, in order, on a copy of each wiki, with a cache that starts empty."""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from run import Benchmark


def list_commands(benchmark: Benchmark, work_directory: Path) -> Iterator[tuple[str, list[str]]]:
    yield "build", ["build", "--out", str(benchmark.output_directory)]
    yield "first query", ["query", "notes-by-type"]
    yield "query", ["query", "notes-by-type"]
    hub, other = (row["note"] for row in benchmark.read_rows("query", "hub-notes")[:2])
    words = " ".join((benchmark.wiki / hub).read_text("utf-8").split()[-4:])
    (work_directory / "source.txt").write_text(f"# Bench source\n\n{words}\n", encoding="utf-8")
    (work_directory / "notes/2027-01-01.md").write_text(
        f"## Bench topic\n{words} and more\n", encoding="utf-8"
    )
    for name in ("first lint", "lint", "validate", "ideas", "brief", "first verify", "verify"):
        yield name, [name.split()[-1]]
    for name in ("first search", "search", "context", "ask"):
        yield name, [name.split()[-1], f"about {words}"]
    yield "path", ["path", hub, other]
    yield "suggest for a page", ["suggest", hub]
    yield "dream", ["dream", "--all", "--no-report"]
    yield from ((name, [name]) for name in ("report", "export", "render"))
    yield "new", ["new", "Bench page", "--type", "concept", "--requires", hub]
    yield "log", ["log", "update", "Bench"]
    yield "query after an edit", ["query", "notes-by-type"]
    yield "review", ["review", "Bench page"]
    yield "mv", ["mv", other, "Bench-Moved"]
    yield "ingest", ["ingest", str(work_directory / "source.txt")]
    yield "distill", ["distill", str(work_directory / "notes"), "--today", "2027-01-01"]
    yield "promote", ["promote", "Bench-Source"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wikis", type=Path, nargs="+")
    parser.add_argument("--only", nargs="*", help="the names of some steps")
    options = parser.parse_args()
    for source in options.wikis:
        with tempfile.TemporaryDirectory() as directory:
            work_directory = Path(directory)
            wiki = shutil.copytree(source, work_directory / "wiki", symlinks=True)
            if not (wiki / ".git").exists():
                identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]
                for arguments in (
                    ["init", "-q"],
                    ["add", "-A"],
                    [*identity, "commit", "-qm", "All"],
                ):
                    subprocess.run(["git", "-c", "gc.auto=0", *arguments], cwd=wiki, check=True)
            (work_directory / "notes").mkdir()
            print(source, flush=True)
            benchmark = Benchmark(wiki, work_directory, None, None)
            for name, arguments in list_commands(benchmark, work_directory):
                if not options.only or name in options.only:
                    sample = benchmark.time_kg(*arguments)
                    print(
                        f"  {name:<24}{sample.seconds:8.2f} s{sample.megabytes:7.0f} MB", flush=True
                    )


if __name__ == "__main__":
    main()
