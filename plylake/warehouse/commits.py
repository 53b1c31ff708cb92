"""Changing which batches are live, in one step that readers see whole or not at all.

A new batch is renamed into place. To take batches out, the source's folder is built again from
hard links and changes places with the live one, at a moment when nobody is reading. Readers share
a lock between processes, which the system frees when its holder dies.
"""

import errno
import os
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, sleep

from plylake.support.files import exchanged, link_or_copy, sync
from plylake.warehouse import receipts
from plylake.warehouse.workspace import Workspace

if sys.platform != "win32":
    import fcntl

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


def _opened(path: Path, *, shared: bool, create: bool) -> int | None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_RDWR | (os.O_CREAT if create else 0), 0o666)
    except FileNotFoundError:
        if create:
            raise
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
def locked(
    path: Path, *, shared: bool, patience: float = -1, create: bool = True
) -> Iterator[None]:
    """Shares may nest. Asking for the whole lock inside a share would wait for ever.

    On Windows a share only opens the file: what is open cannot be renamed or deleted there.
    """
    is_needed = shared or sys.platform != "win32"
    descriptor = _opened(path, shared=shared, create=create) if is_needed else None
    try:
        if sys.platform != "win32" and descriptor is not None:
            _take(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX, patience)
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _finish_swaps(workspace: Workspace) -> None:
    for folder in workspace.swapping.glob("game=*/source=*"):
        if not (live := workspace.lake / folder.relative_to(workspace.swapping)).exists():
            folder.rename(live)
            sync(live.parent)
    shutil.rmtree(workspace.swapping, ignore_errors=True)


@contextmanager
def alone(workspace: Workspace, patience: float = -1) -> Iterator[None]:
    """Wait until nobody reads the lake, and keep readers out."""
    with locked(workspace.locks / "lake.lock", shared=False, patience=patience):
        _finish_swaps(workspace)
        yield


@contextmanager
def reading(workspace: Workspace) -> Iterator[None]:
    """No batch leaves the lake during this block."""
    if not workspace.exists():
        yield
        return
    while True:
        with locked(workspace.locks / "lake.lock", shared=True):
            if not workspace.swapping.exists():
                yield
                return
        with alone(workspace):
            continue


def add_batch(workspace: Workspace, source: Path, batch: Path) -> None:
    """`source` is a source's folder, and `batch` a sealed draft."""
    workspace.upgrade()
    is_new = not source.exists()
    source.mkdir(parents=True, exist_ok=True)
    # Only in the lake must it appear at once. removed/ may be on another file system.
    is_live = source.is_relative_to(workspace.lake)
    move = Path.rename if is_live else shutil.move
    move(batch, source / batch.name)
    for folder in (source, *(source.parents[:3] if is_new else ())):
        sync(folder)
    receipts.give(workspace, [source / batch.name] if is_live else ())


def swap_batches(
    workspace: Workspace,
    source: Path,
    new: Sequence[Path],
    old: Collection[Path],
    drafts: Path,
    patience: float = -1,
) -> None:
    """The caller holds the source's lock and `judge`, so no batch arrives in the meantime."""
    workspace.upgrade()
    copy = drafts / "source"

    def leaving(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name) in old]

    shutil.copytree(source, copy, ignore=leaving, copy_function=link_or_copy)
    for batch in new:
        batch.rename(copy / batch.name)
    for folder in (*copy.glob("*/"), copy):
        sync(folder)
    with alone(workspace, patience):
        receipts.withdraw(workspace, old)
        if not exchanged(copy, source):
            waiting = workspace.swapping / source.relative_to(workspace.lake)
            waiting.parent.mkdir(parents=True)
            copy.rename(waiting)
            sync(waiting.parent)
            source.rename(copy)
            _finish_swaps(workspace)
        sync(source.parent)
        receipts.give(workspace, source.glob("batch=*/"))
    shutil.rmtree(copy)
