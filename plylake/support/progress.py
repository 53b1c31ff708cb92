"""Progress bars on stderr. Silent unless the caller asks for them, as the CLI does."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from time import monotonic
from typing import Any

_is_shown = ContextVar("is_shown", default=False)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw progress bars on stderr for the work done inside this block."""
    token = _is_shown.set(True)
    try:
        yield
    finally:
        _is_shown.reset(token)


@cache
def _console() -> Any:
    """Bars that are nested get a line each only if they share it."""
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False)


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich import progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        *([progress.MofNCompleteColumn()] if total else []),
        progress.TimeElapsedColumn(),
        console=_console(),
        transient=True,
        redirect_stdout=False,
    ) as bars:
        bar = bars.add_task(description, total=total)
        yield lambda steps: bars.advance(bar, steps)


@contextmanager
def task(
    description: str, total: int | None = None, *, show: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar. A log file gets one line in place of the bar."""
    started, show = monotonic(), show and _is_shown.get() and sys.stderr is not None
    has_a_bar = show and sys.stderr.isatty()
    with _bar(description, total) if has_a_bar else nullcontext(lambda _: None) as advance:
        yield advance
    if show:
        print(f"{description} ({monotonic() - started:.0f} s)", file=sys.stderr, flush=True)
