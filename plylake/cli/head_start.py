"""Work for the core that is idle while `ingest` imports its libraries.

The first write to a page of memory is slow. Such writes are a tenth of a short ingest. So this core
writes to the memory that a large file will need, and frees it. The allocators keep it for reuse.
"""

import ctypes
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

BLOCK_BYTES = 30 * 2**20  # glibc gives any that is over 32 MB back to the system
MOST_BLOCKS = 9
POLARS_SHARE = 0.6  # of that again, since Polars has an allocator of its own
NEED = 4  # times a file's size
_PAGE_BYTES, _MADV_HUGEPAGE = 4096, 14


def blocks_for(paths: Iterable[str]) -> int:
    size = 0
    for path in paths:
        with suppress(OSError, ValueError):  # ingest will say what is wrong with it
            size += Path(path).stat().st_size
    return min(NEED * size // BLOCK_BYTES, MOST_BLOCKS)


def touch_memory(blocks: int) -> None:
    """For glibc. It returns once it has imported Polars."""
    libc, helper = ctypes.CDLL(None), ThreadPoolExecutor(1)
    libc.malloc.restype, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
    libc.madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    held = list(filter(None, (libc.malloc(BLOCK_BYTES) for _ in range(blocks))))
    huge, small = held[: (len(held) + 1) // 2], held[(len(held) + 1) // 2 :]
    for block in small:
        helper.submit(ctypes.memset, block, 0, BLOCK_BYTES)

    import_module("numpy")  # first, since it adds to the environment, which Polars reads
    import polars as pl

    helper.submit(list, map(libc.free, small))
    numbers = int(POLARS_SHARE * len(held) * BLOCK_BYTES) // 8
    # An expression would hold up Polars's own thread, and the first rows with it.
    helper.submit(lambda: len(pl.Series([1]).new_from_index(0, numbers)))
    # Huge pages come last. They are the quickest, unless a virtual machine has handed them back.
    for block in huge:
        libc.madvise(block - block % _PAGE_BYTES, BLOCK_BYTES + _PAGE_BYTES, _MADV_HUGEPAGE)
        helper.submit(ctypes.memset, block, 0, BLOCK_BYTES)
        helper.submit(libc.free, block)
    helper.shutdown(wait=False)
