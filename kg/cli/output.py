"""Printing text that may contain control characters from pages or arguments."""

from collections.abc import Iterable

import click

from kg.utils.text import escape_control_characters


def echo_line(line: str, err: bool = False) -> None:
    """Print `line` with its control characters escaped, to stderr if `err` is true."""
    click.echo(escape_control_characters(line), err=err)


def echo_lines(lines: Iterable[str], err: bool = False) -> None:
    """Print `lines` with their control characters escaped, to stderr if `err` is true."""
    click.echo("\n".join(map(escape_control_characters, lines)), err=err)
