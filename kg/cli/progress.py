"""A progress bar, on a terminal only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from kg.graph.build_summary import ProgressCallback


@contextmanager
def open_progress_bar() -> Iterator[ProgressCallback]:
    """Yield a callback that updates a progress bar, or does nothing if stderr is not a TTY."""
    if not sys.stderr.isatty():
        yield lambda stage, fraction: None
        return
    from rich import progress
    from rich.console import Console

    columns = ("{task.description}", progress.BarColumn())
    # auto_refresh starts a thread, and a multithreaded process cannot safely fork workers.
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Listing", total=1)
        yield lambda stage, fraction: bar.update(
            task, description=stage, completed=fraction, refresh=True
        )
