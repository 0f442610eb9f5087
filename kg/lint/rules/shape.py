"""The description of the `shape` rule. The SHACL validator reports its findings."""

from kg.lint.rule import Rule

RULE = Rule(
    name="shape",
    severity="warning",
    summary="A page violates a built-in or user-defined SHACL shape.",
    about="The shape sets the severity. Lint omits a result whose cause another finding reports. "
    "`kg validate` shows all results.",
    fix="Follow the instruction in the message.",
)
