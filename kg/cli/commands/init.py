from pathlib import Path

import click

from kg.cli.options import today_option
from kg.cli.output import echo_line
from kg.errors import FileError
from kg.lint.formatters.text import to_display_path
from kg.wiki import Wiki


@click.command("init")
@click.argument("directory", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option("--wiki", type=click.Path(path_type=Path), metavar="DIR", help="The same as DIR.")
@click.option("--ideas", is_flag=True, help="Add an idea store.")
@click.option(
    "--agent",
    "agents",
    type=click.Choice(["claude", "cursor", "agents"]),
    multiple=True,
    help="Add this agent's rules, commands, MCP entry and startup hook. May be repeated.",
)
@today_option
@click.pass_context
def run_command(
    ctx: click.Context,
    directory: Path | None,
    wiki: Path | None,
    ideas: bool,
    agents: tuple[str, ...],
) -> None:
    """Create a wiki, or add its missing files. Nothing is overwritten.

    Without DIR, use the wiki that other commands would find, or else the current directory.
    """
    if directory := directory or wiki:
        try:
            directory.expanduser().mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(
                f"Cannot create the directory {directory}: {error.strerror}."
            ) from error
    written_files = Wiki(directory, today=ctx.meta.get("today")).init(ideas=ideas, agents=agents)
    for file in written_files:
        echo_line(f"Wrote: {to_display_path(file)}")
    if not written_files:
        click.echo("Nothing to add.", err=True)
