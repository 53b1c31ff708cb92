"""Pools of worker processes: loky's on this machine, or Dask's on a cluster."""

import logging
import os
import secrets
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from plylake.support import bucket, storage
from plylake.support.errors import PlylakeError
from plylake.support.extras import require_extra
from plylake.support.working_copy import address as address_of
from plylake.support.working_copy import in_store

log = logging.getLogger(__name__)

Settings = dict[str, str]  # environment variables

ADDRESS = "PLYLAKE_SCHEDULER"
CONNECT_SECONDS = 10
PATIENCE_SECONDS = 60  # for a cluster with no workers

# The workers share the cores among themselves.
_ONE_THREAD = dict.fromkeys(
    ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)
# A file in the current folder must not take the place of a module that they import.
_USUAL = {**_ONE_THREAD, "PYTHONSAFEPATH": "1"}


@dataclass(frozen=True)
class Pool:
    submit: Callable[..., Any]  # a function and its arguments, for a future
    width: int  # how many tasks it runs at once
    result: Callable[[Any], Any] = Future.result
    memory: int = 0  # bytes for each task, if there is a limit
    sharing: Callable[[Path], Settings | None] = lambda _: None
    submit_leader: Callable[..., Any] | None = None  # for a task that hands out others


def end_with(parent: int) -> None:
    """Make this process exit when the one that asked for it has, even if that was killed.

    In a virtual environment on Windows, a launcher stands between the two.
    """
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent decides when to stop
    end_with(parent)


def _give_way(parent: int, work: Callable[[], object]) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    _start(parent)
    work()


def humble_process(work: Callable[[], object]) -> Any:
    """It is started, and gives way to this one where the two want a core."""
    from loky.backend import get_context

    arguments = os.getpid(), work
    process = get_context("loky").Process(target=_give_way, args=arguments, daemon=True, env=_USUAL)
    process.start()
    return process


@contextmanager
def process_pool(count: int, **environment: str) -> Iterator[Pool]:
    # Unlike the standard library's, these workers neither fork nor run the caller's script again.
    from loky import ProcessPoolExecutor

    env = _USUAL | environment
    executor = ProcessPoolExecutor(count, initializer=_start, initargs=(os.getpid(),), env=env)
    try:
        yield Pool(executor.submit, count)
    finally:
        executor.shutdown(kill_workers=True)


def landmark_in(folder: Path, suffix: str = "") -> Path:
    """A new folder. With a usual name, a worker's own at that path might be taken for it."""
    with storage.adding_to(landmark := folder / f"{secrets.token_hex(8)}{suffix}") as local:
        (local / "landmark").touch()
    return landmark


def hindrance(landmark: Path, duckdb: str) -> str | None:
    """Why this process cannot work in the workspace of another, which has just made that."""
    if in_store(landmark):
        try:
            bucket.size_of(address_of(landmark / "landmark"))
        except (OSError, PlylakeError) as error:
            cause = "" if isinstance(error, FileNotFoundError) else f" ({str(error).rstrip('.')})"
            return f"does not find the workspace with its AWS settings{cause}"
    elif not os.access(landmark, os.W_OK):
        return "cannot write in the workspace"
    elif hasattr(os, "geteuid") and landmark.stat().st_uid != os.geteuid():
        return "runs as another user"
    return None if version("duckdb") == duckdb else f"has DuckDB {version('duckdb')}, not {duckdb}"


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    require_extra("cluster", "distributed", "--cluster needs Dask")
    from distributed import Client

    advice = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    if not address.strip():  # Dask would start a cluster of its own
        raise PlylakeError(f"--cluster is empty. {advice}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise PlylakeError(f"No Dask scheduler answers at {address!r}. {advice}") from error
    with client:
        yield _pool_of(client, address)


@contextmanager
def leaders_pool() -> Iterator[Pool]:
    """Inside a task, which gives up its thread's place. It stops once nobody waits for it."""
    from distributed import get_worker, worker_client

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with worker_client() as client:
        pool = _pool_of(client, worker.scheduler.address)

        def result(future: Any) -> Any:
            found = pool.result(future)
            if task.state in ("cancelled", "resumed"):
                raise CancelledError
            return found

        yield replace(pool, result=result)


def _pool_of(client: Any, address: str) -> Pool:
    import dask.config
    from distributed import KilledWorker

    def wait_for_a_worker() -> None:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError as error:
            raise PlylakeError(
                f"The cluster at {address} has no workers. Start some with `dask worker`."
            ) from error

    def submit(*call: Any, **options: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a task brings its own data
            return client.submit(*call, pure=False, **options)

    def result(future: Any) -> Any:
        try:
            while not future.done():
                with suppress(TimeoutError):
                    return future.result(timeout=CONNECT_SECONDS)
                wait_for_a_worker()
            return future.result()
        except ModuleNotFoundError as error:
            raise PlylakeError(
                f"A worker lacks {error.name}. Install plylake there, with the same extras and "
                "plug-ins."
            ) from error
        except (KilledWorker, CancelledError, OSError) as error:
            if isinstance(error, OSError) and future.status == "error":  # the task's own
                raise
            raise PlylakeError(
                f"The cluster at {address} lost a task ({type(error).__name__}). What is stored is "
                "whole: run the command again to go on."
            ) from error

    def sharing(folder: Path) -> Settings | None:
        landmark = landmark_in(folder)
        try:
            said = client.run(hindrance, landmark, version("duckdb"), on_error="return")
        finally:
            storage.delete_folder(landmark)
        if hindered := [f"{worker} {why}" for worker, why in sorted(said.items()) if why]:
            log.warning(
                "Only this machine reads and writes the workspace, since the worker %s.",
                hindered[0],
            )
        if hindered or address.startswith("inproc://"):
            return None
        inherited = dask.config.serialize(dask.config.config)
        return {ADDRESS: address, "DASK_INTERNAL_INHERIT_CONFIG": inherited}

    wait_for_a_worker()
    workers = client.scheduler_info(n_workers=-1)["workers"]
    limits = [x["memory_limit"] // x["nthreads"] for x in workers.values() if x["memory_limit"]]
    # Twice, to hide the time that tasks spend on the network.
    width = 2 * sum(each["nthreads"] for each in workers.values())
    # Always the same one if it can be, since it has the workspace's caches.
    leader = partial(submit, workers=sorted(workers)[:1], allow_other_workers=True)
    return Pool(submit, width, result, min(limits, default=0), sharing, leader)
