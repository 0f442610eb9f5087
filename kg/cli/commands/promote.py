import click

from kg.cli.changes import show_changes
from kg.cli.findings import show_gate_findings_on_error, show_impact
from kg.cli.options import today_option, wiki_option
from kg.errors import UsageError
from kg.wiki import Wiki


@click.command("promote")
@click.argument("names", metavar="NAME...", nargs=-1)
@click.option("--all", "promote_all", is_flag=True, help="Promote every staged item.")
@wiki_option
@today_option
def run_command(names: tuple[str, ...], promote_all: bool, wiki: Wiki) -> None:
    """Move staged items into the wiki, in order. Stop at the first that adds a finding."""
    if bool(names) == promote_all:
        raise UsageError("Pass either NAME or --all. `kg staging` lists the names.")
    selected_names = names or [status.item.name for status in wiki.staging()]
    if not selected_names:
        click.echo("Nothing is staged.", err=True)
    for name in selected_names:
        with show_gate_findings_on_error(wiki):
            promotion = wiki.promote(name)
        show_changes(promotion.changes, False, "Changed")
        show_impact(promotion.verification, wiki)
