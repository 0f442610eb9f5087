"""Printing the changes that a command made, or would make, to pages."""

import sys

import click

from kg.cli.output import echo_line, echo_lines
from kg.edit.change import Change

diff_option = click.option("--diff", is_flag=True, help="Show the changes, and write nothing.")


def show_changes(changes: list[Change], as_diff: bool, verb: str, err: bool = False) -> None:
    """Print `changes` as a diff if `as_diff` is true, or else as one line per file.

    `verb` labels the line of a modified file. If `err` is true, those lines go to stderr.
    """
    for change in changes:
        if not as_diff:
            echo_line(_format_change(change, verb), err=err)
        elif sys.stdout.isatty():
            echo_lines(change.diff().expandtabs().splitlines())
        else:
            click.echo(change.diff().encode(), nl=False)  # Unescaped bytes, for `git apply`.
    if not changes:
        click.echo("Nothing to change.", err=True)


def _format_change(change: Change, verb: str) -> str:
    if change.moved_to:
        return f"Moved: {change.path} -> {change.moved_to}"
    return f"{'Created' if change.is_new else verb}: {change.path}"
