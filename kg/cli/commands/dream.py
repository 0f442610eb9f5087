from pathlib import Path

import click

from kg.cli.options import (
    endpoint_option,
    format_option,
    model_option,
    today_option,
    wiki_option,
    write_output,
)
from kg.cli.output import echo_line, echo_lines
from kg.dreamer.insight import Insight
from kg.dreamer.notification import create_notifier
from kg.dreamer.report import REPORT_INSIGHT_COUNT, write_report
from kg.errors import EditError
from kg.lint.formatters.text import to_display_path
from kg.utils.tables import format_json_array
from kg.utils.text import pluralize
from kg.wiki import Wiki

_MAX_EVIDENCE_LINES = 4


@click.command("dream")
@click.option("--all", "everything", is_flag=True, help="Scan every page, not only the ideas.")
@click.option(
    "--select", metavar="KINDS", multiple=True, help="Run only these comma-separated kinds."
)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help="The number of insights. Default: 10 in text, all in JSON.",
)
@click.option("--no-report", is_flag=True, help="Do not write _dreamer-YYYY-MM-DD.md.")
@click.option("--notify", is_flag=True, help="Send a digest to the Apprise URL in $KG_NOTIFY_URL.")
@model_option
@endpoint_option
@wiki_option
@today_option
@format_option("text", "json")
def run_command(
    everything: bool,
    select: tuple[str, ...],
    top: int | None,
    no_report: bool,
    notify: bool,
    model: str,
    endpoint: str | None,
    wiki: Wiki,
    output_format: str,
) -> None:
    """Scan the ideas, or all pages, for patterns that span several pages.

    Without --select it also writes the top ten insights to today's report in the wiki. With
    --endpoint it runs the scans that need no page's text, calls no model, and writes no report.
    """
    send_notification = create_notifier() if notify else None
    if endpoint is None:
        result = wiki.dream(select=select, everything=everything, model=model)
    else:
        if model:
            click.echo("With --endpoint, no model is called.", err=True)
        result = wiki.at(endpoint).dream(select=select, everything=everything)
    directory = Path() if endpoint else to_display_path(wiki.root)
    shown_insights = result.insights[
        : top or (REPORT_INSIGHT_COUNT if output_format == "text" else None)
    ]
    if output_format == "json":
        write_output(format_json_array([insight.to_json() for insight in shown_insights]))
    else:
        for number, insight in enumerate(shown_insights, 1):
            echo_lines(_format_insight(number, insight, directory))
    click.echo(f"{pluralize(len(result.insights), 'insight')}.", err=True)
    if select or not result.insights:
        for kind, hint in result.empty_hints.items():
            echo_line(f"{kind}: {hint}", err=True)
    if not (select or no_report or endpoint):
        try:
            report_file = write_report(result, wiki.root)
            echo_line(f"Report: {to_display_path(wiki.root) / report_file.name}", err=True)
        except EditError as error:
            click.echo(str(error), err=True)
    if send_notification and result.insights:
        send_notification(result)


def _format_insight(number: int, insight: Insight, directory: Path) -> list[str]:
    """Return the lines of `insight`, with its evidence paths prefixed by `directory`."""
    new_marker = " (new)" if insight.new else ""
    lines = [f"{number}. {insight.kind}{new_marker}: {insight.summary}"]
    for evidence in insight.evidence[:_MAX_EVIDENCE_LINES]:
        lines.append(f"   {directory / evidence.path}:{evidence.line}  {evidence.text}")
    lines.append(f"   Action: {insight.action}")
    if insight.comment:
        lines.append(f"   A model's comment, unchecked: {insight.comment}")
    return [*lines, ""]
