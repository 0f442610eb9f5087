import click

from kg.cli.changes import show_changes
from kg.cli.options import format_option, wiki_option, write_output
from kg.utils.tables import format_json_array, format_text_table
from kg.utils.text import pluralize
from kg.wiki import Wiki

_COLUMNS = ["name", "verb", "target", "date", "model", "obstacle"]


@click.command("staging")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--diff", is_flag=True, help="Show the diffs of all staged items.")
@wiki_option
@format_option("table", "json")
def run_command(names: tuple[str, ...], diff: bool, wiki: Wiki, output_format: str) -> None:
    """List the staged items, or show the change that NAME would make."""
    rows = [
        status.item._asdict() | {"path": status.item.path, "obstacle": status.obstacle}
        for status in wiki.staging()
    ]
    if names or diff:
        selected_names = names or [row["name"] for row in rows]
        show_changes([wiki.staged_change(name) for name in selected_names], True, "Changed")
        return
    if output_format == "json":
        write_output(format_json_array(rows))
    elif rows:
        write_output(format_text_table(_COLUMNS, rows))
    click.echo(f"{pluralize(len(rows), 'item')} staged.", err=True)
