"""The options that several commands share."""

import datetime
import json
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from kg.cli.output import echo_line
from kg.pages.wiki_candidates import find_likelier_wiki
from kg.utils.files import write_atomically
from kg.wiki import Wiki

Command = TypeVar("Command", bound=Callable[..., None])


def _store_today(ctx: click.Context, _: object, value: datetime.datetime | None) -> None:
    ctx.meta["today"] = value and value.date()


def _open_wiki(ctx: click.Context, _: object, path: str | None) -> Wiki:
    wiki = Wiki(path, today=ctx.meta.get("today"))
    if path is None and not ctx.resilient_parsing and wiki.config.file is None:
        _suggest_likelier_wiki(wiki.root)
    return wiki


def _suggest_likelier_wiki(root: Path) -> None:
    """Print a note to stderr if a subdirectory is a likelier wiki than the default `root`."""
    working_directory = Path.cwd()
    if candidate := find_likelier_wiki(root, working_directory):
        chosen = "the current directory" if root == working_directory else os.path.relpath(root)
        name = candidate.name
        toml_string = json.dumps(name, ensure_ascii=False)
        echo_line(
            f"Note: Using {chosen} as the wiki, but {name}/ is more likely to be it. "
            f"Pass `--wiki {shlex.quote(name)}`, or set `wiki = {toml_string}` in kg.toml.",
            err=True,
        )


today_option = click.option(
    "--today",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    is_eager=True,  # The callback of --wiki reads it.
    expose_value=False,
    callback=_store_today,
    help="Use this as today's date.",
)
wiki_option = click.option(
    "--wiki",
    type=click.Path(),
    metavar="DIR",
    callback=_open_wiki,
    help="The wiki directory. Default: the one set in kg.toml, .llm-wiki/, wiki/*.wiki/, wiki/ "
    "or the current directory.",
)
at_option = click.option(
    "--at",
    "revision",
    metavar="REF|DATE",
    help="Read this commit, or the last one up to this date, instead of the working tree.",
)
out_option = click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write to this file, not to stdout.",
)
model_option = click.option(
    "--model",
    metavar="NAME",
    envvar="KG_MODEL",
    default="",
    help="Use this model, at $OPENAI_BASE_URL with $OPENAI_API_KEY. Default: $KG_MODEL, or none.",
)
endpoint_option = click.option(
    "--endpoint", metavar="URL", help="Query this SPARQL server, across the wikis published to it."
)
shapes_option = click.option(
    "--shapes",
    type=click.Path(path_type=Path),
    metavar="FILE",
    multiple=True,
    help="Additional SHACL shapes. May be repeated.",
)
engine_option = click.option(
    "--engine",
    type=click.Choice(["shacl", "pyshacl"]),
    help="The SHACL engine. Default: shacl, the faster one, if it is installed.",
)
infer_option = click.option(
    "--infer",
    type=click.Choice(["default", "owl-rl", "none"]),
    default="default",
    help="The inference level. owl-rl adds the full OWL 2 RL closure, and is slow.",
)


def format_option(*formats: str, default_help: str | None = None) -> Callable[[Command], Command]:
    """Return a --format option that accepts `formats` and defaults to the first.

    With `default_help`, the default is None: the command chooses, as that text describes.
    """
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats),
        default=None if default_help else formats[0],
        help=f"Default: {default_help or formats[0]}.",
    )


def top_option(default: int, description: str) -> Callable[[Command], Command]:
    """Return a --top option with the value `default` and the help text `description`."""
    help_text = f"{description} Default: {default}."
    return click.option(
        "--top", type=click.IntRange(1), metavar="N", default=default, help=help_text
    )


def budget_option(default: int) -> Callable[[Command], Command]:
    """Return a --budget option whose default is `default` tokens."""
    help_text = f"The token budget. Default: {default}."
    return click.option(
        "--budget", type=click.IntRange(1), metavar="TOKENS", default=default, help=help_text
    )


def select_revision(wiki: Wiki, revision: str | None) -> Wiki:
    """Return `wiki` at `revision`, the value of --at."""
    return wiki if revision is None else wiki.at_revision(revision)


def write_output(text: str) -> None:
    """Write `text` to stdout unescaped, without adding a newline."""
    click.echo(text, nl=False)


def write_generated_output(wiki: Wiki, text: str, out: Path | None) -> None:
    """Write `text`, a report or an export, to the file `out`, or to stdout if it is None."""
    from kg.graph.output_files import check_output_file

    if out is None:
        write_output(text)
    else:
        check_output_file(wiki.config, out)
        write_atomically(out, [text])
