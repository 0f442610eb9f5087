import click

from kg.cli.options import format_option, wiki_option, write_output
from kg.utils.tables import format_json_array
from kg.utils.text import escape_control_characters
from kg.wiki import Wiki


@click.command("queries")
@wiki_option
@format_option("text", "json")
def run_command(wiki: Wiki, output_format: str) -> None:
    """List the query library."""
    library = wiki.queries()
    if output_format == "json":
        rows = [
            {
                "name": query.name,
                "summary": query.summary,
                "parameters": [parameter._asdict() for parameter in query.parameters],
            }
            for query in library
        ]
        write_output(format_json_array(rows))
    else:
        width = max(len(query.usage) for query in library)
        write_output(
            "".join(
                escape_control_characters(f"{query.usage:<{width}}  {query.summary}") + "\n"
                for query in library
            )
        )
