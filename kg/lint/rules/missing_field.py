"""The `missing-field` rule."""

from collections.abc import Iterator

from kg.graph.compiled_page import TYPE_NAME
from kg.lint.page_requirements import find_requirements
from kg.lint.rule import Rule, RuleContext, Violation
from kg.rdf.terms import RDF_TYPE, make_user_term
from kg.utils.normalization import normalize_name, to_snake_case

_ALWAYS_REQUIRED_FIELDS = ("type", "up")


def check_required_fields(context: RuleContext) -> Iterator[Violation]:
    """Yield a violation for each required frontmatter field that a page lacks."""
    keys = context.snapshot.vocabulary.keys
    for requirements in find_requirements(context.snapshot, "kg:requiredField"):
        page = requirements.page
        predicates = {p for _, p, _ in page.triples}
        if not requirements.has_explicit_type:
            predicates -= {RDF_TYPE, TYPE_NAME}
        for name in (*_ALWAYS_REQUIRED_FIELDS, *requirements.names):
            key = keys.get(normalize_name(name))
            predicate = key.predicate if key else make_user_term("field", to_snake_case(name))
            if predicate not in predicates:
                yield Violation(page, 0, f"`{name}` is missing. Add it to the frontmatter.", name)


RULE = Rule(
    name="missing-field",
    severity="warning",
    summary="A page lacks `type` or `up`, an analysis lacks `derived_from`, or a decision lacks "
    "`decided_at`.",
    about="Without these fields, the page is outside the hierarchy or its origin cannot be traced.",
    fix="Add the field. If no type applies, write `type: untyped`.",
    convention="template",
    check=check_required_fields,
)
