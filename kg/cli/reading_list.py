"""Printing the reading list of `kg context` and `kg ask`."""

from kg.cli.output import echo_line
from kg.search.reading_list import ReadingList
from kg.utils.text import pluralize

_MAX_LISTED_OMITTED_PAGES = 5


def show_reading_list(reading: ReadingList) -> None:
    """Print a numbered line for each page of `reading`."""
    for number, page in enumerate(reading.pages, 1):
        echo_line(f"{number}. {page.heading} [{page.tokens:,} tokens]")


def format_budget_summary(reading: ReadingList, budget: int) -> str:
    """Return a line with the tokens of `budget` that `reading` uses and the pages it omits."""
    usage = f"{sum(page.tokens for page in reading.pages):,} of {budget:,} tokens."
    omitted = reading.left_out
    if not omitted:
        return f"{usage} Everything fit." if reading.pages else "Nothing matches."
    listed = omitted[:_MAX_LISTED_OMITTED_PAGES]
    page_list = ", ".join(f"{page.path} ({page.tokens:,})" for page in listed)
    if unlisted_count := len(omitted) - len(listed):
        page_list += f" and {pluralize(unlisted_count, 'other')}"
    return f"{usage} Did not fit: {page_list}"
