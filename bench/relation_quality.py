"""Coverage of relation extraction on wikis, and random samples from which to label its accuracy.

Coverage is the share of linked page pairs that have a typed edge. A pair is ordered, and consists
of two distinct existing pages. `--sample` also prints extracted edges, for precision, and linked
list items under likely relation headings, for recall. The wikis are not modified.
"""

import argparse
import os
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import kg
from kg.cache.cache import Cache
from kg.cache.snapshot import Snapshot
from kg.graph.compiled_page import ATTACHES, CITES, MENTIONS, LinkLocation
from kg.pages.reader import parse_page, read_text_or_empty
from kg.pages.records import get_line_and_column
from kg.pages.sections import get_section_title

_UNTYPED_PREDICATES = frozenset({MENTIONS, ATTACHES, CITES})
_EXTRACTED_ORIGINS = frozenset({"label", "heading", "citation"})
# These patterns share no code with kg, so that the recall sample includes what kg misses.
_RELATION_HEADING = re.compile(
    r"relat|see also|source|referenc|connect|prerequisite|depend|builds on|further reading|links"
    r"|citation|bibliograph|evidence|contradict|voir aussi|connexe|siehe auch|verwandt|quelle"
    r"|véase|relacion|fuente|связ|источник|см\. также|liên quan|xem thêm|nguồn|tham khảo"
    r"|相关|相關|关联|关系|参见|参考|来源|引用|前置|関連|参照|出典|관련|참고|출처"
    r"|เกี่ยวข้อง|ดูเพิ่ม|อ้างอิง|แหล่ง",
    re.IGNORECASE,
)
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_LINKED_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s.*(?:\[\[.+\]\]|\]\(.+\)|https?://)")


class SampleRow(NamedTuple):
    """A line of a page, with links on that line."""

    path: Path
    line_number: int
    section: str
    text: str
    locations: Sequence[LinkLocation]


class WikiMeasurement(NamedTuple):
    content_pairs: dict[tuple[str, str], bool]  # Whether each pair has a typed edge.
    all_pairs: dict[tuple[str, str], bool]  # Including those from navigation pages.
    extracted_edges: list[SampleRow]
    list_items: list[SampleRow]


def find_relation_items(lines: Sequence[str], start_line: int) -> Iterator[tuple[int, str]]:
    """Yield the line number and heading path of each linked item under a likely relation heading.

    Scanning begins at the 1-based `start_line`. A level-1 heading is the title, and is ignored.
    """
    headings: dict[int, str] = {}
    is_in_fence = False
    for line_number, line in enumerate(lines[start_line - 1 :], start_line):
        if _FENCE.match(line):
            is_in_fence = not is_in_fence
        elif is_in_fence:
            continue
        elif match := _HEADING.match(line):
            level = len(match[1])
            headings = {outer: title for outer, title in headings.items() if outer < level}
            if level > 1:
                headings[level] = match[2]
        elif _LINKED_LIST_ITEM.match(line):
            heading_path = " > ".join(headings.values())
            if _RELATION_HEADING.search(heading_path):
                yield line_number, heading_path


def measure_wiki(snapshot: Snapshot) -> WikiMeasurement:
    """Return the linked page pairs of `snapshot`, and the populations of both samples."""
    result = WikiMeasurement({}, {}, [], [])
    for path, compiled_page in sorted(snapshot.by_path.items()):
        page = parse_page(path, read_text_or_empty(snapshot.config.root, path))
        full_path = snapshot.config.root / path
        lines = page.text.split("\n")
        locations_by_line = defaultdict(list)
        for location in snapshot.compiler.locate_links(page):
            line_number, _ = get_line_and_column(page.line_starts, location.offset)
            locations_by_line[line_number].append(location)
            if location.target in snapshot.by_iri and location.target != compiled_page.iri:
                pair = (compiled_page.iri, location.target)
                is_typed = location.predicate not in _UNTYPED_PREDICATES
                result.all_pairs[pair] = is_typed or result.all_pairs.get(pair, False)
                if not compiled_page.is_navigation:
                    result.content_pairs[pair] = result.all_pairs[pair]
            if location.origin in _EXTRACTED_ORIGINS:
                section = get_section_title(page.outline, location.offset) or ""
                result.extracted_edges.append(
                    SampleRow(full_path, line_number, section, lines[line_number - 1], [location])
                )
        if not compiled_page.is_navigation:
            body_line, _ = get_line_and_column(page.line_starts, page.body_offset)
            result.list_items.extend(
                SampleRow(full_path, number, section, lines[number - 1], locations_by_line[number])
                for number, section in find_relation_items(lines, body_line)
            )
    return result


def get_typed_share(pairs: dict[tuple[str, str], bool]) -> float:
    """Return the share of `pairs` that have a typed edge, or 0 if `pairs` is empty."""
    return sum(pairs.values()) / len(pairs) if pairs else 0.0


def print_coverage(measurements: dict[Path, WikiMeasurement]) -> None:
    print(f"{'typed':>6} {'pairs':>7} {'with navigation':>16} {'pairs':>7}  wiki")
    for directory, measurement in measurements.items():
        content_pairs = measurement.content_pairs
        all_pairs = measurement.all_pairs
        print(
            f"{get_typed_share(content_pairs):6.1%} {len(content_pairs):7} "
            f"{get_typed_share(all_pairs):16.1%} {len(all_pairs):7}  {directory}"
        )
    content_mean = mean(get_typed_share(wiki.content_pairs) for wiki in measurements.values())
    overall_mean = mean(get_typed_share(wiki.all_pairs) for wiki in measurements.values())
    print(f"{content_mean:6.1%} {'':7} {overall_mean:16.1%} {'':7}  mean")


def print_sample(title: str, rows: Sequence[SampleRow], sample_size: int, seed: int) -> None:
    sample = random.Random(seed).sample(rows, min(sample_size, len(rows)))
    print(f"\n{title}: {len(sample)} of {len(rows)}")
    for index, row in enumerate(sample, 1):
        print(f"{index}. {row.path}:{row.line_number} [{row.section}]")
        for location in row.locations:
            edge_name = re.split(r"[#/:]", location.predicate.rstrip(">"))[-1]
            print(f"   {edge_name} ({location.origin}) {location.target}")
        print(f"   | {row.text.strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wikis", type=Path, nargs="+", help="the root directory of each wiki")
    parser.add_argument("--sample", type=int, default=0, help="rows in each sample, over all wikis")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.sample < 0:
        parser.error(f"--sample is {options.sample}, but must be 0 or greater")
    measurements = {}
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["KG_CACHE_DIR"] = cache_directory
        for directory in options.wikis:
            with Cache(kg.Wiki(directory).config).open_snapshot() as snapshot:
                measurements[directory] = measure_wiki(snapshot)
    print_coverage(measurements)
    if options.sample:
        edges = [row for wiki in measurements.values() for row in wiki.extracted_edges]
        items = [row for wiki in measurements.values() for row in wiki.list_items]
        print_sample("Extracted edges", edges, options.sample, options.seed)
        print_sample("List items under relation headings", items, options.sample, options.seed)


if __name__ == "__main__":
    main()
