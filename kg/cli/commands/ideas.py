import sys
from typing import get_args

import click

from kg.cli.completers import complete_page
from kg.cli.options import format_option, today_option, wiki_option, write_output
from kg.cli.output import echo_line
from kg.ideas.trust import Action
from kg.utils.tables import format_json_array, format_text_table
from kg.utils.text import pluralize
from kg.wiki import Wiki

_COLUMNS = ("id", "score", "velocity_7d", "velocity_30d", "trend", "priority", "blocked", "title")


class _DefaultCommandGroup(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse `args`, defaulting to `list` and allowing options before the subcommand."""
        is_value = [
            False,
            *(argument.startswith("--") and "=" not in argument for argument in args),
        ]
        positional_indexes = [
            index
            for index, argument in enumerate(args)
            if not argument.startswith("-") and not is_value[index]
        ]
        if positional_indexes:
            index = positional_indexes[0]
            args = [args[index], *args[:index], *args[index + 1 :]]
        elif args not in (["-h"], ["--help"]) and not ctx.resilient_parsing:
            args = ["list", *args]
        return super().parse_args(ctx, args)


@click.group("ideas", cls=_DefaultCommandGroup)
def run_command() -> None:
    """Rank, review and gate the ideas. The default is `list`. Idea files are never modified."""


@run_command.command("list")
@wiki_option
@today_option
@format_option("table", "json")
def list_ideas(wiki: Wiki, output_format: str) -> None:
    """List the open ideas by score."""
    rows = [idea._asdict() for idea in wiki.ideas()]
    write_output(
        format_json_array(rows)
        if output_format == "json"
        else format_text_table([*_COLUMNS, "path"], rows)
    )
    click.echo(pluralize(len(rows), "open idea"), err=True)


@run_command.command("nightly")
@wiki_option
@today_option
def run_nightly(wiki: Wiki) -> None:
    """Save today's velocities, and add the top three to _suggestions.md. Once a day."""
    _show_added_suggestions(
        wiki.nightly(), "The nightly job has already run today, or there are no ideas."
    )


@run_command.command("scan")
@wiki_option
@today_option
def scan_daily_file(wiki: Wiki) -> None:
    """Add new mentions of ideas in today's daily file to _suggestions.md."""
    _show_added_suggestions(
        wiki.scan_today(), f"No daily file {wiki.today}.md has a new mention of an open idea."
    )


def _show_added_suggestions(added_text: str, empty_message: str) -> None:
    write_output(f"{added_text}\n" if added_text else "")
    click.echo("Added to _suggestions.md." if added_text else empty_message, err=True)


@run_command.command("review")
@wiki_option
@today_option
@format_option("text", "json")
def review_ideas(wiki: Wiki, output_format: str) -> None:
    """Recommend keep, shelve or kill for each open idea, with the evidence."""
    recommendations = wiki.review_ideas()
    if output_format == "json":
        write_output(
            format_json_array([recommendation._asdict() for recommendation in recommendations])
        )
        return
    for recommendation in recommendations:
        echo_line(
            f"{recommendation.verdict:<7}{recommendation.id}  {recommendation.title}  "
            f"({recommendation.path})"
        )
        echo_line(f"{'':<7}{'; '.join(recommendation.evidence)}")
    click.echo(
        f"{pluralize(len(recommendations), 'open idea')}. To apply this, set their `status`.",
        err=True,
    )


@run_command.command("may")
@click.argument("action", type=click.Choice(get_args(Action)))
@click.argument("idea", shell_complete=complete_page)
@wiki_option
@today_option
def check_permission(action: Action, idea: str, wiki: Wiki) -> None:
    """Exit 0 if an agent may research or execute IDEA without approval, and 1 if not."""
    permission = wiki.may(action, idea)
    echo_line(f"{'Yes' if permission else 'No'}: {permission.reason}")
    sys.exit(0 if permission else 1)
