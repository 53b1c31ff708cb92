"""What a command's own process can do for its speed, and a library may not do to its caller's."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.util import LazyLoader, find_spec, module_from_spec

from plylake.support.parallel import cores

KEPT_BYTES = 2**27  # of freed memory
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # as glibc numbers them


class _NoPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def tune_the_process() -> None:
    # BLAS and Arrow read it. Unlike DuckDB and Polars, they know nothing of a container's quota.
    os.environ.setdefault("OMP_NUM_THREADS", str(cores()))
    gc.set_threshold(100_000)
    # Task after task asks for the same arrays. If they went back to the system in between, it would
    # spend a quarter of an ingest on clearing pages.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:3000")  # Polars's
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "3000")  # Arrow's
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, KEPT_BYTES // 4)


@contextmanager
def importing(workflow: str = "") -> Iterator[None]:
    """Imports make no garbage that is worth looking for."""
    if workflow == "ingest" and "polars" not in sys.modules:
        # Its own threads fill the cores already, and Polars's would spend their time on waiting.
        os.environ.setdefault("POLARS_MAX_THREADS", str(max(1, cores() // 2)))
    gc.disable()
    try:
        _import_without_pandas(workflow)
        yield
    finally:
        gc.freeze()
        gc.enable()


def _put_off(*parts: str) -> None:
    """SciPy copies all of NumPy's names, which would import these parts of it."""
    import numpy as np

    for part in parts:
        if part not in vars(np) and (spec := find_spec(f"numpy.{part}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            vars(np)[part] = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(vars(np)[part])


def _import_without_pandas(workflow: str) -> None:
    """Arrow and LightGBM look for it once, in case they are handed a frame. That takes 0.2 s."""
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0])
        if workflow in ("estimate", "place"):
            _put_off("f2py", "testing", "polynomial")
            import_module("plylake.support.gbm")
    finally:
        sys.meta_path.remove(finder)
