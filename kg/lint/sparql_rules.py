"""Lint rules that are defined by a `.rq` file with a `#+ severity:` header."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from kg.cache.snapshot import Snapshot
from kg.errors import QueryError
from kg.finding import SEVERITIES
from kg.lint.rule import Rule, RuleContext, Violation
from kg.query.executor import Solutions, submit_query
from kg.query.message_template import MessageTemplate, require_columns
from kg.query.term_lookup import find_statement_offset, format_term
from kg.rdf.query_library import Query


def to_rule(query: Query) -> Rule:
    """Return the rule that `query` defines. Raise a QueryError if its severity is invalid."""
    get_header = query.source.get_value
    header_value = get_header("severity")
    severity = next((name for name in SEVERITIES if name == header_value.lower()), None)
    if severity is None:
        raise QueryError(
            f"{query.name}: `#+ severity:` must be error, warning or info, not `{header_value}`."
        )
    return Rule(
        name=query.name,
        severity=severity,
        summary=query.summary,
        about=get_header("about"),
        fix=get_header("fix"),
        convention=get_header("convention"),
        check=partial(_check_query, query),
    )


def _check_query(query: Query, context: RuleContext) -> Iterator[Violation]:
    """Submit `query` immediately, and return an iterator that waits for its results."""
    wait_for_solutions = submit_query(context.executor, context.snapshot, query, context.today)
    return _generate_violations(query, context.snapshot, wait_for_solutions)


def _generate_violations(
    query: Query, snapshot: Snapshot, wait_for_solutions: Callable[[], Solutions]
) -> Iterator[Violation]:
    columns, rows = wait_for_solutions()
    default_message = "{message}" if "message" in columns else query.summary or query.name
    template = MessageTemplate("\n".join(query.source.get_values("message")) or default_message)
    require_columns(query, columns, {"page", *template.column_names})
    format_value = cache(partial(format_term, snapshot))
    for row in rows:
        if page := snapshot.by_iri.get(row.get("page", "")):
            value = row.get("value", "")
            offset = find_statement_offset(page, row.get("property", ""), row.get("at") or value)
            subject = format_value(value) or query.name
            yield Violation(page, offset, template.render(row, format_value), subject)
