"""What a judge has found of common positions, so that it need not search them again."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.lib.recfunctions import repack_fields

from plylake.rules.engine import Options

GENERATION = 2**16  # positions, at about 300 bytes each
JUDGES_KEPT = 4


def as_bytes(positions: np.ndarray) -> np.ndarray:
    """[position] Without its padding, which may hold anything."""
    packed = repack_fields(positions)
    return np.asarray(packed.view(np.dtype((np.void, packed.itemsize))))


class Memo:
    """A position is forgotten once two generations have passed without it. Threads may share it."""

    def __init__(self) -> None:
        self._young, self._old = dict[bytes, bytes](), dict[bytes, bytes]()

    def values(
        self,
        positions: np.ndarray,
        options: Options,
        is_common: np.ndarray,
        search: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """[option] As `search` gives them. Only the positions that may be common are kept."""
        young, old, values = self._young, self._old, np.empty(len(options.actions))
        rows = np.flatnonzero(is_common).tolist()
        keys = dict(zip(rows, as_bytes(positions[is_common]).tolist(), strict=True))
        known = {row: x for row, key in keys.items() if (x := young.get(key) or old.get(key))}
        is_new = np.ones(len(positions), bool)
        is_new[list(known)] = False
        values[~is_new[options.position]] = np.frombuffer(b"".join(known.values()))
        if len(known) < len(positions):
            values[is_new[options.position]] = search(positions[is_new])
        found, bounds = values.tobytes(), (options.offsets * values.itemsize).tolist()
        young.update({key: found[bounds[row] : bounds[row + 1]] for row, key in keys.items()})
        if len(young) >= GENERATION and young is self._young:
            self._young, self._old = {}, young
        return values


@lru_cache(JUDGES_KEPT)
def memo_of(_version: str) -> Memo:
    """It is no part of the judge, which is pickled for every task."""
    return Memo()
