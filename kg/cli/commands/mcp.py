import gc

import click

from kg.cli.options import today_option, wiki_option
from kg.wiki import Wiki


@click.command("mcp")
@click.option("--write", is_flag=True, help="Also expose the tools new, ingest, log and staging.")
@wiki_option
@today_option
def run_command(write: bool, wiki: Wiki) -> None:
    """Serve the wiki to an agent over the Model Context Protocol on stdin and stdout."""
    from kg.server.mcp.server import create_server

    gc.enable()
    create_server(wiki, write).run("stdio")
