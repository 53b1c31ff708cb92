"""A lock between processes that many may share. The system frees it when its holder dies."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, sleep

if sys.platform != "win32":
    import fcntl

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


def _opened(path: Path, *, shared: bool) -> int | None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        if not shared or error.errno not in _READ_ONLY:
            raise
    return os.open(path, os.O_RDONLY) if os.access(path, os.R_OK) else None


def _take(descriptor: int, kind: int, patience: float) -> None:
    deadline = monotonic() + patience
    while True:
        try:
            return fcntl.flock(descriptor, kind if patience < 0 else kind | fcntl.LOCK_NB)
        except BlockingIOError as error:
            if monotonic() > deadline:
                raise TimeoutError from error
            sleep(0.001)


@contextmanager
def held(path: Path, *, shared: bool, patience: float = -1) -> Iterator[None]:
    """Shares may nest. Asking for the whole lock inside a share would wait for ever.

    On Windows it does nothing: a folder cannot be renamed there while its files are open.
    """
    descriptor = _opened(path, shared=shared)
    try:
        if sys.platform != "win32" and descriptor is not None:
            _take(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX, patience)
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)
