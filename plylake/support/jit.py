"""Numba, with a cache that lives outside the package and notices every edit.

Numba checks only the file of the function that it cached, not those of the functions that it
calls. So the cache folder is named after a digest of all the kernels' sources.
"""

import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL_PACKAGES = ("support", "games", "search", "agents")

# Without Numba's runtime a kernel cannot allocate, and so need not count references to arrays.
# In a search, that counting costs more than the rules do.
OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy"}
INLINED = {**OPTIONS, "forceinline": True, "no_cpython_wrapper": True}


@functools.cache
def _cache_folder() -> Path | None:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in KERNEL_PACKAGES:
        for source in sorted((package / name).rglob("*.py")):
            digest.update(source.read_bytes())
    root = Path(os.environ.get("PLYLAKE_CACHE") or platformdirs.user_cache_dir("plylake"))
    folder = root / "kernels" / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


class _Cache(FunctionCache):
    """Numba's own would first import all that it can compile, which takes a second.

    A compiled kernel needs none of it, since it does without Numba's runtime.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def helper(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, numba.njit(**INLINED)(function))


def subroutine(function: Function) -> Function:
    """Compile a large helper. Copying it into every caller would only slow the compiler down."""
    return cast(Function, numba.njit(**{**INLINED, "forceinline": False})(function))


def kernel(function: Function) -> Function:
    """Compile and cache a function that Python calls. It writes into arrays that it is given."""
    compiled: Any = numba.njit(**OPTIONS)(function)
    if folder := _cache_folder():
        # A cache reads this setting as it is made, so the user's own functions are not affected.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = _Cache(function)
        finally:
            numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)
