"""The `kg` command. Each subcommand is `run_command` in a lazily imported module of its name."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from kg.cli.output import echo_line, echo_lines
from kg.errors import KgError

_COMMAND_NAMES = [
    *("init", "brief", "new", "log", "ingest", "distill", "ask"),
    *("staging", "promote", "reject", "push"),
    *("build", "validate", "lint", "verify", "mv", "review"),
    *("query", "queries", "explain", "path", "diff"),
    *("search", "suggest", "context", "ideas", "dream"),
    *("report", "render", "export", "publish", "serve", "mcp", "completion"),
]


class _LazyGroup(click.Group):
    """A group that imports subcommands on demand and maps errors to exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMAND_NAMES

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _COMMAND_NAMES:
            return None
        command: click.Command = import_module(f"kg.cli.commands.{name}").run_command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KgError as error:
            echo_lines(f"Error: {error}".split("\n"), err=True)
            ctx.exit(error.exit_status)
        except MemoryError:
            click.echo(
                "Error: There is not enough memory for this wiki, or for one of its pages.",
                err=True,
            )
            ctx.exit(2)
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            echo_line(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wiki-kg")
def cli() -> None:
    """Compile a Markdown wiki into an RDF graph, check it, and query it.

    Exit status: 0 success; 1 findings; 2 invalid usage, setting, query or shapes file.
    """


def main() -> None:
    """Run the command line with UTF-8 output."""
    gc.disable()  # Commands are short-lived, so garbage collection would only cost time.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        cli(prog_name="kg")
    finally:
        gc.freeze()  # Python collects once more at exit, even if the collector is disabled.
