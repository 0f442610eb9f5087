import gc
import os
from contextlib import suppress

import click

from kg.cli.options import today_option, wiki_option
from kg.wiki import Wiki


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    metavar="N",
    help="Default: 8765. 0 selects a free port.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Default: 127.0.0.1. A non-loopback address requires a secret in $KG_TOKEN.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 100),
    default=30,
    metavar="SECONDS",
    help="The query timeout. Default: 30.",
)
@wiki_option
@today_option
def run_command(port: int, host: str, timeout: float, wiki: Wiki) -> None:
    """Serve the explorer at /, and read-only SPARQL at /sparql."""
    from kg.server.runner import run_server

    def show_urls(base_url: str) -> None:
        click.echo(f"Explorer: {base_url}/\nSPARQL:   {base_url}/sparql\nCtrl-C stops.", err=True)

    gc.enable()
    with suppress(KeyboardInterrupt):
        run_server(wiki, host, port, os.environ.get("KG_TOKEN"), timeout, show_urls)
