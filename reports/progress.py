"""Progress bars on standard error. They are silent unless the command line switches them on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_showing: list[Progress] = []


@contextmanager
def showing_progress(console: Console) -> Iterator[None]:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    # Redrawing rarely keeps this process asleep during timings.
    bars = Progress(*columns, console=console, refresh_per_second=1, disable=not console.is_terminal)
    _showing.append(bars)
    try:
        with bars:
            yield
    finally:
        _showing.pop()


@contextmanager
def stage(title: str, total: int = 1) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each item. Without a terminal, each stage prints one line when it ends."""
    if not _showing:
        yield lambda: None
        return
    bars = _showing[-1]
    task = bars.add_task(title.replace("_", " "), total=total)
    yield lambda: bars.advance(task)
    bars.update(task, completed=total)
    if bars.disable:
        done = bars.tasks[task]
        bars.console.print(f"{done.description}: {total} in {done.elapsed or 0:.0f} s", markup=False, highlight=False)


def say(message: str) -> None:
    if _showing:
        _showing[-1].console.print(message, markup=False, highlight=False)
