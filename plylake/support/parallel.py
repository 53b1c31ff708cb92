"""Spread work over the cores. Kernels release the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_is_confined = False


def confine() -> None:
    """Keep this process to one core, because it is one worker among others."""
    global _is_confined
    _is_confined = True


def cores() -> int:
    """The cores that this process may use, by its affinity and its container's quota."""
    from loky import cpu_count

    return 1 if _is_confined else cpu_count()


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on every core. Results keep the items' order, whatever the number of cores."""
    if isinstance(items, list) and len(items) == 1:  # not worth starting a thread
        yield work(items[0])
        return
    pool = ThreadPoolExecutor(cores())
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def stoppable_map(
    work: Callable[[Item], Result], items: Iterable[Item], stop: Callable[[], object]
) -> list[Result]:
    """For tasks that may take minutes, which `ordered_map` would wait for even on Ctrl-C.

    This thread only waits, and so is free to call `stop`, which must make every task end soon.
    """
    with ThreadPoolExecutor(1) as waiter:
        try:
            return waiter.submit(list, ordered_map(work, items)).result()
        finally:
            stop()


@cache
def _spare_thread() -> ThreadPoolExecutor | None:
    return ThreadPoolExecutor(1) if cores() > 1 else None


def with_help(work: Callable[[], object], helping: Callable[[], object]) -> None:
    """For a millisecond's work. Another core does `helping`, unless `work` is over before that."""
    future = spare.submit(helping) if (spare := _spare_thread()) else None
    work()
    if future and not future.cancel():
        future.result()


def read_ahead(items: Iterator[Item], depth: int = 1) -> Generator[Item, None, None]:
    """Make so many next items while the caller works on this one. No item may be None."""
    context, pool = copy_context(), ThreadPoolExecutor(1)

    def make() -> Item | None:
        return context.run(lambda: next(items, None))

    try:
        coming = deque(pool.submit(make) for _ in range(depth))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(make))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)


def slices(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into pieces of at most `size`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


@cache
def _libraries() -> Any:
    """Finding them takes milliseconds. NumPy's is loaded by the time that this is called."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """For matrix products inside `ordered_map`, where BLAS's own threads would fight ours."""
    limited: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limited
