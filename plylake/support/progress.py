"""Progress bars on stderr. Silent unless the caller asks for them, as the CLI does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_console: ContextVar[Console | None] = ContextVar("console", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw progress bars on stderr for the work done inside this block."""
    token = _console.set(Console(stderr=True, markup=False, highlight=False, emoji=False))
    try:
        yield
    finally:
        _console.reset(token)


@contextmanager
def task(
    description: str, total: int | None = None, *, show: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar. A log file gets one line in place of the bar."""
    console = _console.get()
    if console is None or not show:
        yield lambda _: None
        return
    started = monotonic()
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        *([MofNCompleteColumn()] if total else []),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        bar = progress.add_task(description, total=total)
        yield lambda steps: progress.advance(bar, steps)
    console.print(f"{description} ({monotonic() - started:.0f} s)", style="dim", soft_wrap=True)
