import textwrap
from collections.abc import Iterator

import click

from kg.cli.completers import complete_query, complete_rule
from kg.cli.options import wiki_option
from kg.cli.output import echo_lines
from kg.lint.rule import Rule
from kg.rdf.query_library import Query, QueryLibrary
from kg.wiki import Wiki

_LINE_WIDTH_COLUMNS = 100


@click.command("explain")
@click.argument(
    "name",
    required=False,
    shell_complete=lambda *arguments: complete_query(*arguments) + complete_rule(*arguments),
)
@click.option("--rules", is_flag=True, help="Explain every lint rule, as Markdown.")
@wiki_option
def run_command(name: str | None, rules: bool, wiki: Wiki) -> None:
    """Explain what a query or a lint rule does."""
    rules_by_name = {rule.name: rule for rule in wiki.rules()}
    if rules:
        lines = _format_rule_reference(list(rules_by_name.values()))
    elif name is None:
        raise click.UsageError("Missing NAME: pass a query name or a rule id, or use --rules.")
    elif name in rules_by_name:
        lines = _format_rule(rules_by_name[name], "")
    else:
        lines = _format_query(QueryLibrary(wiki.config.queries).load_query(name, rules_by_name))
    echo_lines(lines)


def _wrap_paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, _LINE_WIDTH_COLUMNS, break_on_hyphens=False)


def _format_query(query: Query) -> Iterator[str]:
    yield from (f"kg query {query.usage}", "")
    yield from (*_wrap_paragraph(f"{query.summary} {query.source.get_value('about')}"), "")
    yield from (line for line in query.source.text.expandtabs(2).splitlines() if line[:2] != "#+")


def _format_rule(rule: Rule, heading_prefix: str) -> Iterator[str]:
    yield f"{heading_prefix}{rule.name} ({rule.severity})"
    for paragraph in rule.get_paragraphs():
        yield from ("", *_wrap_paragraph(paragraph))


def _format_rule_reference(rules: list[Rule]) -> Iterator[str]:
    yield from ("# Lint rules", "", "Made from the rules themselves, by `kg explain --rules`.")
    for rule in rules:
        yield from ("", *_format_rule(rule, "## "))
