"""Printing the items that a command has staged."""

import shlex

import click

from kg.cli.output import echo_line
from kg.lint.formatters.text import to_display_path
from kg.staging.items import StagedItem
from kg.wiki import Wiki


def show_staged(items: list[StagedItem], wiki: Wiki, fallback_note: str) -> None:
    """Print the paths of `items`. `fallback_note` describes an item that no model wrote."""
    for item in items:
        kind = "an update of" if item.base else "the new page"
        echo_line(f"Staged: {to_display_path(wiki.root) / item.path} ({kind} {item.target})")
    if not all(item.model for item in items):
        click.echo(f"No model wrote prose, so {fallback_note}.", err=True)
    if items:
        name = "NAME" if len(items) > 1 else shlex.quote(items[0].name)
        echo_line(f"Read and edit it, then run: kg promote {name}", err=True)
