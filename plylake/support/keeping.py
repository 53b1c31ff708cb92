"""What is slow to make and the same every time is kept in the cache folder, with the kernels."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from plylake.support.files import replacing
from plylake.support.working_copy import cache_folder

Made = TypeVar("Made")


def kept(name: str, make: Callable[[], Made], may_keep: Callable[[Made], bool]) -> Made:
    """Each name has a file, so that processes can fill the cache side by side."""
    path = cache_folder() / "kernels" / name
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # a cut file is made again
        return cast(Made, pickle.loads(path.read_bytes()))
    if may_keep(made := make()):
        with suppress(OSError), replacing(path) as draft:
            draft.write_bytes(pickle.dumps(made))
    return made
