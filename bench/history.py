"""Time lint on a generated wiki with a git history, in turns with a copy of it without one."""

import argparse
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from generate import generate_history, generate_wiki
from timing import KG_EXECUTABLE, Sample, Step, measure_steps, time_command


def time_lint(wiki: Path) -> Sample:
    os.environ["KG_CACHE_DIR"] = f"{wiki}-cache"
    return time_command([KG_EXECUTABLE, "lint", "--today", "2027-01-01", "--wiki", str(wiki)])


def time_first_lint(wiki: Path) -> Sample:
    shutil.rmtree(f"{wiki}-cache", ignore_errors=True)
    return time_lint(wiki)


def time_lint_after_edit(wiki: Path) -> Sample:
    with min(wiki.glob("*.md")).open("a", encoding="utf-8") as page:
        page.write("One more sentence.\n")
    return time_lint(wiki)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10000)
    parser.add_argument("--commits", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work_directory:
        wiki = Path(work_directory, "git")
        plain_wiki = Path(work_directory, "plain")
        generate_wiki(wiki, options.pages, options.seed)
        generate_history(wiki, options.commits, options.seed)
        shutil.copytree(wiki, plain_wiki, ignore=shutil.ignore_patterns(".git"))
        steps = []
        for name, time_step in (
            ("first lint", time_first_lint),
            ("lint", time_lint),
            ("lint after an edit", time_lint_after_edit),
        ):
            baseline = f"{name} without git"
            steps.append(Step(baseline, partial(time_step, plain_wiki)))
            steps.append(Step(name, partial(time_step, wiki), [baseline]))
        measure_steps(steps, options.runs)


if __name__ == "__main__":
    main()
