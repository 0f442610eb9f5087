"""Descriptions of the rules that apply to a change. `kg.lint.gate` reports their findings."""

from kg.lint.rule import Rule

GATE_RULES = (
    Rule(
        name="protected",
        severity="error",
        summary="A file that matches `protected` in kg.toml was modified or deleted.",
        about="Only `kg verify` checks this. Adding a file is allowed.",
        fix="Restore the file with git.",
    ),
    Rule(
        name="missing-log-entry",
        severity="warning",
        summary="Content pages changed, and the log has no new `## [YYYY-MM-DD] verb | Subject` "
        "entry.",
        about="Later authors read the log to learn what changed. Only `kg verify` checks this.",
        fix="Add an entry to the log.",
        convention="template",
    ),
    Rule(
        name="log-rewritten",
        severity="warning",
        summary="An existing log entry was changed or removed.",
        about="The log is a historical record, so it is append-only. Link targets may change, as "
        "they do in `kg mv`, and entries may move to an archive page. Only `kg verify` checks "
        "this.",
        fix="Restore the entry with git, and record a correction as a new entry.",
        convention="template",
    ),
    Rule(
        name="unbacked-number",
        severity="warning",
        summary="A new percentage, decimal or number with a unit has no source.",
        about="Its paragraph has no citation and does not mark it as an estimate. A link to a page "
        "or text file in the repository counts only if the target is another file and contains "
        "the figure (73.3% matches 0.733). A URL, PDF or image always counts. Only `kg verify` "
        "checks this. `kg promote` also checks counts in a model's prose, under any conventions, "
        "and there no wording exempts a number.",
        fix="Cite the source of the figure, or mark it as an estimate.",
        convention="template",
    ),
)
