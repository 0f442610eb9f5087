"""The `missing-special-file` rule."""

from collections.abc import Iterator

from kg.lint.rule import Rule, RuleContext, Violation
from kg.pages.names import find_template_names, get_stem


def check_special_files(context: RuleContext) -> Iterator[Violation]:
    """Yield a violation on each schema page for each of its companion pages that is missing."""
    snapshot = context.snapshot
    # `Rule.convention` would exempt the schema page, which is a navigation page.
    if "template" not in snapshot.conventions:
        return
    pages_by_stem = {get_stem(page.path).lower(): page for page in reversed(snapshot.pages)}
    for name in sorted(find_template_names(snapshot.by_path)):
        for stem in (f"index_{name}", f"log_{name}", f"Home_{name}"):
            if stem.lower() not in pages_by_stem:
                schema_page = pages_by_stem[f"schema_{name.lower()}"]
                yield Violation(schema_page, 0, f"{stem}.md is missing. Create it.", stem)


RULE = Rule(
    name="missing-special-file",
    severity="warning",
    summary="Under the template conventions, `SCHEMA_X.md` exists without `index_X`, `log_X` or "
    "`Home_X`.",
    about="Agents read these files first, and write to the index and the log.",
    fix="Create the file.",
    check=check_special_files,
)
