"""A seeded wiki of any size, in the template's conventions.

A page has about 4 KB of text, 4 typed edges and 11 links. A few pages draw most of the links, and
one link in fifty is broken.
"""

import datetime
import random
import string
import subprocess
from pathlib import Path

TYPES = ("concept", "concept", "concept", "source-summary", "entity", "synthesis")
EDGES = ("extends", "supports", "criticizes", "requires", "source")
FAN_OUT = 30


def generate_wiki(directory: Path, page_count: int, seed: int) -> None:
    rng = random.Random(seed)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(9000)]
    names = [
        f"{rng.choice(words)}-{rng.choice(words)}-{index}".title() for index in range(page_count)
    ]

    def choose_skewed(items: list[str], power: float) -> str:
        return items[int(len(items) * rng.random() ** power)]

    def generate_text(length: int) -> str:
        return " ".join(choose_skewed(words, 4) for _ in range(length))

    def choose_target() -> str:
        return (
            f"Wanted-{rng.randrange(page_count // 10 + 1)}"
            if rng.random() < 0.02
            else choose_skewed(names, 2.5)
        )

    def generate_link() -> str:
        return (
            f"[[{choose_target()}]]"
            if rng.random() < 0.6
            else f"[{generate_text(2)}]({choose_target()})"
        )

    directory.mkdir(parents=True)
    for index, name in enumerate(names):
        days = sorted(
            datetime.date(2026, 1, 1) + datetime.timedelta(d) for d in rng.sample(range(365), 2)
        )
        lines = ["---", f"type: {rng.choice(TYPES)}", f"created: {days[0]}", f"updated: {days[1]}"]
        lines.append(f"tags: [{', '.join(rng.sample(words[:150], 3))}]")
        if index:
            lines.append(f'up: "[[{names[(index - 1) // FAN_OUT]}]]"')
            earlier = {edge: names[rng.randrange(index)] for edge in EDGES if rng.random() < 0.35}
            lines += [f'{edge}: "[[{page}]]"' for edge, page in earlier.items()]
            lines += [
                "related:",
                *(f'  - "[[{choose_target()}]]"' for _ in range(rng.randint(1, 2))),
            ]
        lines += ["---", f"# {name}"]
        for _ in range(rng.randint(3, 4)):
            lines += [
                "",
                f"## {generate_text(3)}",
                "",
                f"{generate_text(70)} {generate_link()} *{generate_text(2)}* {generate_text(45)}.",
                "",
            ]
            lines += [
                f"- {generate_text(10)} {generate_link()}",
                f"- {generate_link()} `{generate_text(1)}` {generate_text(10)}",
            ]
        (directory / f"{name}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")


def generate_history(directory: Path, commit_count: int, seed: int) -> None:
    """Commit the wiki in `directory`, and then `commit_count` - 1 edits of one to three pages.

    Of ten edits, seven change a sentence, two add a tag and one only rewraps a line.
    """
    rng = random.Random(seed)
    texts = {file.name: file.read_text("utf-8") for file in sorted(directory.glob("*.md"))}
    names = list(texts)
    start_time = int(datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC).timestamp())
    stream = []
    for index in range(commit_count):
        timestamp = start_time + index * (365 * 86400 // commit_count)
        stream.append(f"commit refs/heads/main\ncommitter A <a@b> {timestamp} +0000\ndata 0\n")
        for name in rng.sample(names, rng.randint(1, 3)) if index else names:
            edits = [(".\n", f" v{index}.\n"), ("tags: [", f"tags: [t{index}, "), (" *", "\n*")]
            if index:
                texts[name] = texts[name].replace(*rng.choices(edits, [7, 2, 1])[0], 1)
            stream.append(f"M 644 inline {name}\ndata {len(texts[name].encode())}\n{texts[name]}\n")
    for arguments in ("init -q -b main", "fast-import --quiet", "repack -adfq", "reset -q --hard"):
        stdin = "".join(stream).encode() if "import" in arguments else b""
        subprocess.run(["git", *arguments.split()], cwd=directory, input=stdin, check=True)


GRAPH_SHAPES = [("chain", 1000), ("chain", 4000), ("fan", 1250), ("fan", 5000)]


def generate_graph_shape(directory: Path, shape: str, page_count: int) -> None:
    """Write pages that rest on the first, which changed last, in a chain or a fan by `shape`."""
    directory.mkdir(parents=True)
    (directory / "P0.md").write_text("---\nupdated: 2026-12-31\narea: Field\n---\n")
    for index in range(1, page_count):
        basis = f"P{index - 1 if shape == 'chain' else 0}"
        day = datetime.date(2026, 12, 30) - datetime.timedelta(index % 1000)
        text = f"---\nupdated: {day}\nrequires: {basis}\nup: {basis}\n---\n"
        (directory / f"P{index}.md").write_text(text)
