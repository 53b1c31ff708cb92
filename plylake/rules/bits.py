"""Bit counts and vector arithmetic for kernels. `support/jit/instructions.py` describes each."""

from typing import Any

import numpy as np

from plylake.support.jit import helper, instruction

popcount = instruction("instructions:popcount")
lowest_bit = instruction("instructions:lowest_bit")
highest_bit = instruction("instructions:highest_bit")
reversed_bytes = instruction("instructions:reversed_bytes")
prefetch = instruction("instructions:prefetch")
word_at = instruction("instructions:word_at")
places_of = instruction("instructions:places_of")
lanes = instruction("instructions:lanes")
lanes_in = instruction("instructions:lanes_in")
leading_zeros = instruction("instructions:leading_zeros")
kept_where = instruction("instructions:kept_where")
merged = instruction("instructions:merged")


@helper
def in_every_lane(board: Any) -> Any:
    return lanes(board, board, board, board)


ROW_LENGTH = 64  # a power of two, so that a row is found by a shift


def paired_rows(worth: np.ndarray) -> np.ndarray:
    """A table for `sum_rows`, from [square, place] what a piece of the mover's adds to a place.

    The other's adds twice that.
    """
    bits = np.arange(16)[:, None] >> np.arange(4) & 1
    padded = np.pad(worth, ((0, 0), (0, ROW_LENGTH - worth.shape[1])))
    own = (bits @ padded.reshape(16, 4, -1)).astype(np.uint16)
    return (own[:, None] + 2 * own[:, :, None]).reshape(16, 256, -1)


def row_summer(width: int) -> Any:
    """Make `sum_rows(table, own, other, starts, out)`, which reads boards four squares at a time.

    `table` is from `paired_rows`. The first `width` uint32 entries of `out` get the places' sums,
    each on top of its entry in `starts`.
    """
    return instruction("instructions:row_summer", width, ROW_LENGTH)
