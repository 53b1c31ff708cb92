"""Run a job's tasks in threads, in worker processes or on a Dask cluster, with the same results.

Nothing that a task does counts until whoever handed it out commits it, so a worker may die at any
time.
"""

import logging
import pickle
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, lru_cache, partial
from importlib.metadata import entry_points
from itertools import chain, islice
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from plylake.support.errors import PlylakeError
from plylake.support.parallel import Item, Result, confine, cores, one_blas_thread, read_ahead
from plylake.support.pools import Pool, Settings, cluster_pool, leaders_pool, process_pool

Advance = Callable[[int], None]

# Each task's own steps spread over the cores too, and more tasks at once would only take memory.
MOST_THREADS = 4

_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)
_task: ContextVar[object] = ContextVar("task", default=None)


@contextmanager
def _spreading(making: AbstractContextManager[Pool]) -> Iterator[None]:
    with making as pool:
        token = _pool.set(pool)
        try:
            yield
        finally:
            _pool.reset(token)


@contextmanager
def using(workers: int | None, cluster: str | None) -> Iterator[None]:
    """Inside this block `spread` uses so many processes, or the cluster at that address."""
    if workers is not None and cluster is not None:
        raise PlylakeError("Give --workers or --cluster, not both.")
    if workers is not None and workers < 1:
        raise PlylakeError("--workers must be at least 1.")
    if workers is None and cluster is None:
        yield
        return
    with _spreading(process_pool(workers) if workers else cluster_pool(str(cluster))):
        yield


def cluster_sharing(folder: Path) -> Settings | None:
    """What another process needs to use this block's cluster, if every worker can write there."""
    pool = _pool.get()
    return pool.sharing(folder) if pool else None


def _in_order(
    submit: Callable[[Any], Any], items: Iterable[Any], width: int, feeds: bool
) -> Generator[Any, None, None]:
    """Futures, with no more under way than keeps the workers busy, so that memory is bounded."""
    waiting: deque[Any] = deque()

    def begin(item: Any) -> bool:
        waiting.append(submit(item))
        return True

    submitted = (begin(item) for item in items)
    try:
        with closing(read_ahead(submitted, width + 1) if feeds else submitted) as steps:
            for _ in steps:
                # One more than there are workers, so that none runs dry.
                if feeds or len(waiting) > width or waiting[0].done():
                    yield waiting.popleft()
        while waiting:
            yield waiting.popleft()
    finally:
        for future in waiting:
            future.cancel()


def _in_threads(
    work: Callable[[Item, Advance], Result], items: Iterable[Item], advance: Advance, feeds: bool
) -> Iterator[Result]:
    stopped, width = threading.Event(), min(cores(), MOST_THREADS)

    def step(amount: int) -> None:
        if stopped.is_set():  # or Ctrl-C would wait for whole tasks
            raise CancelledError
        advance(amount)

    with one_blas_thread(), ThreadPoolExecutor(width) as threads:
        futures = _in_order(lambda item: threads.submit(work, item, step), items, width, feeds)
        try:
            yield from map(Future.result, futures)  # a loop would hold on to the last result
        finally:
            stopped.set()
            futures.close()
            threads.shutdown(cancel_futures=True)


@cache
def _release() -> str:
    """plylake's version and its plug-ins'. Without one, a game's name may mean other rules."""
    packages = filter(None, (each.dist for each in entry_points(group="plylake.games")))
    return ", ".join(sorted({f"{each.name} {each.version}" for each in set(packages)}))


@lru_cache(maxsize=1)
def _unpacked(release: str, work: bytes) -> Any:
    if release != _release():
        raise PlylakeError(
            f"A worker has {_release()}, and this machine has {release}. Install the same."
        )
    confine()
    return pickle.loads(work)


def _run(release: str, work: bytes, item: bytes) -> bytes:
    steps: list[int] = []
    heard, token = BufferingHandler(sys.maxsize), _task.set(steps)
    heard.addFilter(lambda _: _task.get() is steps)  # a worker may run others in other threads
    logging.getLogger("plylake").addHandler(heard)
    try:
        result = _unpacked(release, work)(pickle.loads(item), steps.append)
    finally:
        logging.getLogger("plylake").removeHandler(heard)
        _task.reset(token)
    return pickle.dumps((result, sum(steps), [(x.levelno, x.getMessage()) for x in heard.buffer]))


def in_pool(
    pool: Pool,
    work: Callable[[Item, Advance], Result],
    items: Iterable[Item],
    advance: Advance,
    feeds: bool = False,
) -> Iterator[Result]:
    import cloudpickle

    submit = partial(pool.submit, _run, _release(), cloudpickle.dumps(work))
    try:
        for future in _in_order(submit, map(cloudpickle.dumps, items), pool.width, feeds):
            result, steps, said = pickle.loads(pool.result(future))
            for level, message in said:
                logging.getLogger(__name__).log(level, "%s", message)
            advance(steps)
            yield result
    except BrokenExecutor as error:
        raise PlylakeError(
            "A worker died, perhaps for lack of memory. What is stored is whole: run the command "
            "again to go on."
        ) from error


def _leading(work: Callable[[], Result], _advance: Advance) -> Result:
    with _spreading(leaders_pool()):
        return work()


def led_by_a_worker(work: Callable[[], Result]) -> Result:
    """Have one of this block's Dask workers do a whole job, and `spread` its tasks over them all.

    If that worker is lost, another starts the job again.
    """
    pool = _pool.get()
    assert pool and pool.submit_leader
    (result,) = in_pool(replace(pool, submit=pool.submit_leader), _leading, [work], lambda _: None)
    return result


def spread(
    work: Callable[[Item, Advance], Result],
    items: Iterable[Item],
    advance: Advance,
    *,
    holds_gil: bool = False,
    feeds: bool = False,
) -> Iterator[Result]:
    """`work(item, advance)` for each item, in the items' order.

    Threads cannot share work that `holds_gil`, so it gets processes even if none were asked for.
    If it `feeds`, a thread makes the items and hands them out while the caller is busy.
    """
    with ExitStack() as stack:
        pool, items = _pool.get(), iter(items)
        if pool is None and holds_gil and cores() > 1:
            items = chain(first := list(islice(items, 2)), items)
            if len(first) > 1:
                pool = stack.enter_context(process_pool(cores()))
        yield from (partial(in_pool, pool) if pool else _in_threads)(work, items, advance, feeds)
