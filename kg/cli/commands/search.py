import click

from kg.cli.completers import complete_page
from kg.cli.options import format_option, today_option, top_option, wiki_option, write_output
from kg.cli.output import echo_line
from kg.lint.formatters.text import to_display_path
from kg.utils.tables import format_json_array
from kg.utils.text import pluralize
from kg.wiki import Wiki


@click.command(
    "search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("words", nargs=-1)
@click.option("--type", "page_type", metavar="TYPE", help="Only pages of this type.")
@click.option("--tag", metavar="TAG", help="Only pages with this tag.")
@click.option(
    "--folder", "directory", metavar="DIR", default="", help="Only pages in this directory."
)
@click.option(
    "--under",
    metavar="PAGE",
    default="",
    shell_complete=complete_page,
    help="Only pages below this one in the hierarchy.",
)
@click.option("--semantic", is_flag=True, help="Also search by meaning. Needs wiki-kg[semantic].")
@click.option(
    "--rerank", is_flag=True, help="Like --semantic, and rerank the top hits with a cross-encoder."
)
@top_option(10, "The number of hits.")
@wiki_option
@today_option
@format_option("text", "json")
def run_command(
    words: tuple[str, ...],
    page_type: str | None,
    tag: str | None,
    directory: str,
    under: str,
    semantic: bool,
    rerank: bool,
    top: int,
    wiki: Wiki,
    output_format: str,
) -> None:
    """Search the pages' text. A word of the form FIELD=VALUE is a filter."""
    if words == ("-h",):  # As an option, it would also match words such as `-high`.
        click.echo(click.get_current_context().get_help())
        return
    fields = {name: value for name, value in (("type", page_type), ("tag", tag)) if value}
    hits = wiki.search(
        *words,
        top=top,
        fields=fields,
        folder=directory,
        under=under,
        semantic=semantic,
        rerank=rerank,
    )
    if output_format == "json":
        write_output(format_json_array([hit._asdict() for hit in hits]))
        return
    for hit in hits:
        section = f" > {hit.section}" if hit.section not in ("", hit.title) else ""
        warning = f"  [{hit.freshness}]" if hit.freshness not in ("fresh", "undated") else ""
        echo_line(
            f"{to_display_path(wiki.root) / hit.path}:{hit.line}  {hit.title}{section}{warning}"
        )
        echo_line(f"  {hit.snippet}")
    hint = ". --top may show hint." if len(hits) == top else ""
    click.echo(pluralize(len(hits), "hit") + hint, err=True)
