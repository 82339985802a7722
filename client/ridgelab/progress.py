"""The progress bar, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn


class Standing(NamedTuple):
    fraction: float
    text: str


@contextmanager
def progress_bar(wanted: bool | None) -> Iterator[Callable[[Standing], None] | None]:
    """Yields a function that redraws the bar, or None if there is to be no bar."""
    console = None if wanted is False else Console(stderr=True)
    if console is None or not (wanted or console.is_terminal or console.is_jupyter):
        yield None
        return
    columns = (BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda now: bar.update(task, description=now.text, completed=now.fraction)
