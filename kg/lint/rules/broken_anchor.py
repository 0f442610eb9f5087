"""The `broken-anchor` rule."""

from collections.abc import Iterator
from functools import cache

from kg.lint.page_requirements import is_readable
from kg.lint.rule import Rule, RuleContext, Violation
from kg.pages.anchors import collect_anchor_keys, has_anchor
from kg.pages.names import strip_extension


def check_anchors(context: RuleContext) -> Iterator[Violation]:
    """Yield a violation for each link to an anchor that its target page does not define."""
    snapshot = context.snapshot
    get_anchor_keys = cache(lambda path: collect_anchor_keys(snapshot.by_path[path].outline))
    for page in snapshot.pages:
        for target_path, anchor, offset in page.anchors:
            if not is_readable(snapshot.by_path[target_path]):
                continue
            if not has_anchor(get_anchor_keys(target_path), anchor):
                name = "This page" if target_path == page.path else strip_extension(target_path)
                message = f"{name} has no heading or block `{anchor}`. Correct the anchor."
                yield Violation(page, offset, message, f"#{anchor}")


RULE = Rule(
    name="broken-anchor",
    severity="warning",
    summary="A link refers to a heading or block that its target page does not contain.",
    about="The link opens the top of the page instead. Case and punctuation are ignored, so both "
    "Obsidian's and GitHub's anchor formats match, as do HTML headings and ids, and slugs "
    "without the heading's accents.",
    fix="Correct the anchor, or remove it.",
    check=check_anchors,
)
