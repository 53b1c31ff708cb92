"""What a command's own process can do for its speed, and a library may not do to its caller's."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.abc import MetaPathFinder

from plylake.cli.head_start import blocks_for, touch_memory
from plylake.support.parallel import cores

KEPT_BYTES = 2**27  # of freed memory
_KEEPING = "dirty_decay_ms:3000"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # as glibc numbers them


class _NoPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _set_malloc(option: int, value: int) -> bool:
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None) if sys.platform == "linux" else None
    return bool(mallopt and mallopt(option, value))


def tune_the_process(words: Sequence[str]) -> None:
    """For the command line's words, before any library is imported."""
    gc.set_threshold(100_000)
    # BLAS and Arrow read it. Unlike DuckDB and Polars, they know nothing of a container's quota.
    os.environ.setdefault("OMP_NUM_THREADS", str(cores()))
    # Task after task asks for the same arrays. If they went back to the system in between, it would
    # spend a quarter of an ingest on clearing pages.
    os.environ.setdefault("_RJEM_MALLOC_CONF", _KEEPING)  # Polars's
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "3000")  # Arrow's
    _set_malloc(_M_TRIM_THRESHOLD, KEPT_BYTES)
    _set_malloc(_M_MMAP_THRESHOLD, KEPT_BYTES // 4)
    if "ingest" in words[:3] and "polars" not in sys.modules:  # it may follow --home
        _tune_for_ingest(() if any(each.startswith("--limit") for each in words) else words)


def _tune_for_ingest(paths: Iterable[str]) -> None:
    # Its own threads fill the cores already, and Polars's would spend their time on waiting.
    os.environ.setdefault("POLARS_MAX_THREADS", str(max(1, cores() // 2)))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # One thread frees what another has made, and each pool of memory would grow to its own peak.
    if os.environ.get("_RJEM_MALLOC_CONF") == _KEEPING:
        os.environ["_RJEM_MALLOC_CONF"] += ",narenas:1,oversize_threshold:0"
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")  # arrays have room that is never used
    if _set_malloc(_M_ARENA_MAX, 1):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        if cores() > 1 and (blocks := blocks_for(paths)):
            touch_memory(blocks)


@contextmanager
def importing() -> Iterator[None]:
    """Imports make no garbage that is worth looking for."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def ending_quickly() -> Iterator[None]:
    """After a success, the libraries are spared their teardown, which takes 50 ms."""
    statuses: list[object] = []

    @atexit.register  # before those of the block, so that it is called after them
    def end() -> None:
        with suppress(OSError, ValueError, AttributeError):  # Python's own exit will deal with it
            if statuses == [0]:
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(0)

    try:
        yield
    except SystemExit as ending:
        statuses.append(ending.code)
        raise
    finally:
        gc.freeze()  # or Python would spend half a second on collecting as it exits


def import_arrow_without_pandas() -> None:
    """Arrow looks for it once, in case it is handed a frame. That takes 0.2 s."""
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)
