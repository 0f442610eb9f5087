import sys

import click

from kg.cli.findings import show_gate_findings_on_error
from kg.cli.options import model_option, today_option, wiki_option
from kg.cli.output import echo_lines
from kg.sync.push import PushResult
from kg.utils.text import pluralize
from kg.wiki import Wiki

_EXIT_STATUS_BY_OUTCOME = {"pushed": 0, "retry limit": 2, "conflict": 4}


@click.command("push")
@click.option(
    "-m",
    "--message",
    metavar="TEXT",
    default="",
    help="First commit the pages and what they link to.",
)
@click.option(
    "--base", metavar="REF", help="Verify against this revision. Default: the remote branch."
)
@click.option(
    "--retries",
    type=click.IntRange(0),
    metavar="N",
    default=30,
    envvar="AGENT_MAX_RETRIES",
    help="The maximum number of retries. Default: $AGENT_MAX_RETRIES, or 30.",
)
@model_option
@wiki_option
@today_option
def run_command(message: str, base: str | None, retries: int, model: str, wiki: Wiki) -> None:
    """Verify and push. If the remote has new commits, merge, verify the result, and retry.

    Exit status: 0 pushed; 1 refused; 2 retry limit; 3 git failed; 4 content conflict.
    """
    with show_gate_findings_on_error(wiki):
        result = wiki.push(message, base=base, retries=retries, model=model)
    for label, paths in (("Committed", result.committed), ("Left uncommitted", result.uncommitted)):
        if paths:
            lines = [f"{label}:", *(f"  {path}" for path in paths)]
            echo_lines(lines, err=True)
    for conflict in result.conflicts:
        lines = [
            f"Conflict in {conflict.path}",
            *conflict.format_sides().expandtabs().split("\n"),
            "",
        ]
        echo_lines(lines)
    echo_lines(_format_outcome(result, wiki), err=True)
    sys.exit(_EXIT_STATUS_BY_OUTCOME[result.outcome])


def _format_outcome(result: PushResult, wiki: Wiki) -> list[str]:
    if result.outcome == "pushed":
        return [f"Pushed, at attempt {result.attempts}."]
    if result.outcome == "retry limit":
        return [
            *result.git_output.split("\n"),
            f"Not pushed after {pluralize(result.attempts, 'attempt')}.",
        ]
    proposals = [
        status.item.name
        for status in wiki.staging()
        if status.item.verb == "merge" and not status.obstacle
    ]
    return [
        "Nothing was pushed, and the merge is left open. Keep the right text, remove the markers,",
        "and run `kg push` again. A file without markers needs `git add` or `git rm` first.",
        *(f"A model's proposal is staged. See it with: kg staging {name}" for name in proposals),
    ]
