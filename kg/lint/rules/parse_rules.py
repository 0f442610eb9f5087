"""Descriptions of the rules whose findings are recorded while pages are parsed and compiled."""

from kg.lint.rule import Rule

PARSE_RULES = (
    Rule(
        name="unreadable",
        severity="error",
        summary="A file, or part of its frontmatter, cannot be read.",
        about="Its content is missing from the graph. The cause may be an unsupported encoding, "
        "an unclosed block, YAML that cannot be repaired, or an exceeded limit.",
        fix="Fix the cause that the message reports.",
    ),
    Rule(
        name="broken-edge",
        severity="error",
        summary="A typed edge does not resolve to a page or file.",
        about="Queries and freshness checks follow typed edges, so their results are incomplete.",
        fix="Correct the name, or create the page. Rename pages with `kg mv`.",
    ),
    Rule(
        name="conflict-marker",
        severity="error",
        summary="A page contains merge conflict markers outside code.",
        about="Both sides of the conflict are compiled into the graph.",
        fix="Keep the correct text, and delete the markers.",
    ),
    Rule(
        name="broken-link",
        severity="warning",
        summary="A link that is not a typed edge does not resolve to a page or file.",
        about="The target is misspelled, or is a page that does not exist yet. "
        "`kg query wanted-pages` ranks such pages. Links in a log are historical, and are exempt.",
        fix="Correct the link, or create the page.",
    ),
    Rule(
        name="ambiguous-link",
        severity="warning",
        summary="A link matches several pages, and none is closer than the others.",
        about="kg uses the first in path order, and other tools may use a different one.",
        fix="Write enough of the path to make the link unique.",
    ),
    Rule(
        name="bad-frontmatter",
        severity="warning",
        summary="YAML rejects or would drop a value, or a key or the whole block is duplicated.",
        about="kg recovers the values that it can, but other tools may lose the whole frontmatter.",
        fix="Quote the value, or merge the duplicates. `kg lint --fix` adds quotes where that is "
        "safe.",
    ),
    Rule(
        name="bad-date",
        severity="warning",
        summary="A date is invalid, or is ambiguous, like `04/07/2026`.",
        about="It is stored as text, and freshness checks ignore it.",
        fix="Write it as YYYY-MM-DD.",
    ),
    Rule(
        name="misspelt-key",
        severity="warning",
        summary="A key with a link value is similar to an edge key, as `extend` is to `extends`.",
        about="It creates no typed edge, so no query or rule follows it.",
        fix="Correct the key. If it is intentional, declare it in your own ontology.",
    ),
    Rule(
        name="undefined-footnote",
        severity="warning",
        summary="A footnote reference, such as `[^1]`, has no definition on its page.",
        about="It is displayed as plain text, and the source or remark that it refers to is "
        "missing. Code, and character classes such as `[^a-z]`, are exempt.",
        fix="Add a line `[^1]: TEXT`, or remove the reference.",
    ),
    Rule(
        name="inexact-link",
        severity="info",
        summary="A link resolves only through an id, alias or title.",
        about="Obsidian and GitHub do not resolve it, and it breaks when the title changes.",
        fix="Link to the file name. `kg lint --fix` does this, and preserves the displayed text.",
    ),
)
