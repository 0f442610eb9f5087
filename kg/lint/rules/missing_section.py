"""The `missing-section` rule."""

import re
from collections.abc import Iterator

from kg.lint.page_requirements import find_requirements
from kg.lint.rule import Rule, RuleContext, Violation
from kg.pages.anchors import get_heading_text, to_anchor_key

_NUMBERING_OR_QUALIFIER = re.compile(r"^[\d.)\s]+|\s*[(:].*")


def check_required_sections(context: RuleContext) -> Iterator[Violation]:
    """Yield a violation for each required section that a page lacks."""
    for requirements in find_requirements(context.snapshot, "kg:requiredSection"):
        if not requirements.names:
            continue
        page = requirements.page
        section_keys = set(map(_to_section_key, page.outline.headings))
        for name in requirements.names:
            if to_anchor_key(name) not in section_keys:
                yield Violation(page, 0, f"The section `{name}` is missing. Add it.", name)


def _to_section_key(heading: str) -> str:
    """Normalize `heading`, so that `## Decision (final)` matches, but not `# Decision: use X`."""
    text = get_heading_text(heading)
    is_title = heading.startswith("# ")
    return to_anchor_key(text if is_title else _NUMBERING_OR_QUALIFIER.sub("", text))


RULE = Rule(
    name="missing-section",
    severity="warning",
    summary="An analysis or a decision lacks a required section.",
    about="An analysis requires Question, Context, Analysis, Conclusion and Open follow-ups. A "
    "decision requires Question, Options considered, Decision, Rejected alternatives and Revisit "
    "triggers.",
    fix="Add the heading and its content.",
    convention="template",
    check=check_required_sections,
)
