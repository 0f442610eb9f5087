import click

from kg.cli.options import budget_option, model_option, today_option, wiki_option
from kg.cli.output import echo_line, echo_lines
from kg.cli.reading_list import format_budget_summary, show_reading_list
from kg.cli.staged import show_staged
from kg.utils.text import format_list
from kg.wiki import Wiki


@click.command("ask")
@click.argument("question", nargs=-1, required=True)
@budget_option(4000)
@model_option
@wiki_option
@today_option
def run_command(question: tuple[str, ...], budget: int, model: str, wiki: Wiki) -> None:
    """Answer a question from the wiki, citing pages. Without a model, list pages to read."""
    answer = wiki.ask(" ".join(question), budget=budget, model=model)
    if answer.staged:
        cited = [
            f"{page.path} ({page.freshness})"
            for page in answer.reading.pages
            if page.path in answer.cited
        ]
        lines = [*answer.text.splitlines(), "", f"By the model {model}, from {', '.join(cited)}"]
        echo_lines(lines)
        if omitted := [page.path for page in answer.reading.left_out]:
            message = f"Not sent to the model, because of --budget {budget}: {format_list(omitted)}"
            echo_line(message, err=True)
        show_staged([answer.staged], wiki, "")
        return
    show_reading_list(answer.reading)
    echo_line(format_budget_summary(answer.reading, budget))
    reason = "The model gave no answer that cites a page" if model else "No model was given"
    if answer.reading.pages:
        click.echo(f"{reason}, so this is the reading list.", err=True)
