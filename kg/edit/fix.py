"""The safe fixes: quotes in frontmatter, exact links, and entries in the index."""

import re
from collections import defaultdict
from collections.abc import Iterator

from kg.cache.snapshot import Snapshot
from kg.edit.change import Change, EditablePage, Splice
from kg.edit.index import plan_index_entries
from kg.edit.page_format import find_special_page
from kg.edit.relink import choose_link_target, encode_destination, is_exact_match, retarget_link
from kg.finding import Finding
from kg.pages.link_checker import get_link_target
from kg.pages.names import get_stem
from kg.pages.records import Link
from kg.pages.resolver import Resolution
from kg.utils.text import escape_markdown

_FIXABLE_RULES = ("bad-frontmatter", "inexact-link", "not-in-index")
_TABLE_SEPARATOR = re.compile(r"^[ \t>]*\|? *:?-+:? *\|", re.MULTILINE)


def is_fixable(finding: Finding) -> bool:
    """Return whether `kg lint --fix` has a fix for `finding`."""
    return finding.rule in _FIXABLE_RULES and (
        finding.rule != "bad-frontmatter" or bool(finding.fix)
    )


def plan_fixes(snapshot: Snapshot, findings: list[Finding]) -> list[Change]:
    """Return the changes that fix the fixable `findings`."""
    rules_by_path: dict[str, set[str]] = defaultdict(set)
    for finding in filter(is_fixable, findings):
        # Recovery of an interrupted edit may have removed the page since it was linted.
        if finding.path in snapshot.by_path:
            rules_by_path[finding.path].add(finding.rule)
    changes = {
        path: _plan_page_fixes(snapshot, path, rules) for path, rules in rules_by_path.items()
    }
    index = snapshot.by_path.get(find_special_page(snapshot, "index"))
    pages = [
        snapshot.by_path[path] for path, rules in rules_by_path.items() if "not-in-index" in rules
    ]
    unlisted_pages = [page for page in pages if index and page.iri not in index.mention_counts]
    if unlisted_pages:
        change = plan_index_entries(snapshot, snapshot.resolver, unlisted_pages, changes)
        changes[change.path] = change
    return [change for change in changes.values() if change.after != change.before]


def _plan_page_fixes(snapshot: Snapshot, path: str, rules: set[str]) -> Change:
    """Fix the findings of `rules` in `path`, skipping a fix that would change its triples."""
    original = EditablePage.read(snapshot.config.root, path)
    source = original
    # Links are fixed first, because a value that contains one may then be quoted whole.
    for rule, plan_splices in (
        ("inexact-link", _plan_exact_links),
        ("bad-frontmatter", _plan_quotes),
    ):
        if rule in rules:
            fixed = EditablePage(path, source.plan_splices(plan_splices(snapshot, source)).after)
            fixed_triples = _compile_comparable_triples(snapshot, fixed)
            if fixed_triples == _compile_comparable_triples(snapshot, source):
                source = fixed
    return original.plan_replacement(source.plan_splices(()).after)


def _compile_comparable_triples(snapshot: Snapshot, source: EditablePage) -> object:
    """Return the triples of `source`, except literals that may contain the text of a link."""
    triples = snapshot.compiler.compile(source.page).triples
    return {triple for triple in triples if triple[2][0] == "<" or "[" not in triple[2]}


def _plan_quotes(_: Snapshot, source: EditablePage) -> Iterator[Splice]:
    for problem in source.page.problems:
        if problem.replacement:
            old_text, new_text = problem.replacement
            yield Splice(problem.offset, problem.offset + len(old_text), new_text)


def _plan_exact_links(snapshot: Snapshot, source: EditablePage) -> Iterator[Splice]:
    label_first = snapshot.config.label_first
    # GitHub reads `[[a|b]]` label first, so only a Markdown link means the same there and here.
    needs_markdown = snapshot.config.root.name.endswith(".wiki") and not label_first
    for link, match in snapshot.compiler.resolve_links(source.page):
        old_target = get_link_target(link, label_first)
        if match.is_inexact and not match.alternatives and link.kind != "bare":
            style_example = old_target.replace(
                "/", ""
            )  # A slash in a title is not a path separator.
            if needs_markdown and _is_body_wikilink(source, link):
                yield from _convert_to_markdown(snapshot, source, link, match)
            elif name := choose_link_target(
                snapshot.resolver, link, style_example, source.path, match
            ):
                yield from retarget_link(source, link, old_target, name, match.path)
                yield from _plan_label(source, link, label_first)


def _is_body_wikilink(source: EditablePage, link: Link) -> bool:
    """Return whether `link` is a wikilink in the body, and not an embed."""
    return (
        link.kind == "wiki"
        and not link.syntax
        and link.offset >= source.page.body_offset
        and source.text[link.offset] != "!"
    )


def _convert_to_markdown(
    snapshot: Snapshot, source: EditablePage, link: Link, match: Resolution
) -> Iterator[Splice]:
    """Replace a wikilink with a Markdown link to `match` that shows the same text."""
    stem = get_stem(match.path)  # GitHub serves each page under its name, whatever its directory.
    resolved = snapshot.resolver.resolve(encode_destination(stem), "markdown", source.path)
    name: str | None = stem
    if not is_exact_match(resolved, match.path):
        markdown_link = link._replace(kind="markdown")
        name = choose_link_target(snapshot.resolver, markdown_link, "page", source.path, match)
    if name:
        anchor = link.target.rpartition("#")[2] if "#" in link.target else ""
        fragment = f"#{_make_github_slug(anchor)}" if anchor else ""
        label = escape_markdown(link.label or link.target)
        yield Splice(link.offset, link.end, f"[{label}]({encode_destination(name)}{fragment})")


def _make_github_slug(heading: str) -> str:
    if heading.startswith("^"):  # A block id, which GitHub has no spelling for.
        return encode_destination(heading)
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


def _plan_label(source: EditablePage, link: Link, label_first: bool) -> Iterator[Splice]:
    """Add a label to `link`, if it is a wikilink in the body, so that its text is unchanged."""
    text = source.text
    if _is_body_wikilink(source, link) and "|" not in text[link.offset : link.end]:
        paragraph_start = max(text.rfind("\n\n", 0, link.offset), 0)
        paragraph = text[paragraph_start : link.end] + text[link.end :].partition("\n\n")[0]
        separator = "\\|" if _TABLE_SEPARATOR.search(paragraph) else "|"
        if label_first:
            yield Splice(link.offset + 2, link.offset + 2, link.target + separator)
        else:
            yield Splice(link.end - 2, link.end - 2, separator + link.target)
