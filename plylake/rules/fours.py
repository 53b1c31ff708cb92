"""What the games that are won by four stones in a line have in common.

A board is a run of strips, `stride` bits apart, whose spare bits stop lines from wrapping. A state
has `own` and `other`, where `own` is the side whose turn it is, or would be if the game went on.
"""

import numpy as np

from plylake.rules.bits import lanes, merged
from plylake.rules.interface import State
from plylake.support.chance import mix
from plylake.support.jit import helper

Board = np.uint64

NOBODY = -1
WIN = 16  # in an evaluator's unit, which makes the training's settings suit it as they do Othello


@helper
def has_line(stones: Board, stride: int) -> bool:
    steps = lanes(Board(1), Board(stride), Board(stride + 1), Board(stride - 1))
    each = lanes(stones, stones, stones, stones)
    pairs = each & (each >> steps)
    return merged(pairs & (pairs >> steps >> steps)) != 0


@helper
def completing_bits(stones: Board, stride: int) -> Board:
    """Where one more stone would make four, on the board or off it."""
    steps = lanes(Board(1), Board(stride), Board(stride + 1), Board(stride - 1))
    each = lanes(stones, stones, stones, stones)
    one_behind, one_ahead = each << steps, each >> steps
    two_behind = one_behind & (one_behind << steps)
    two_ahead = one_ahead & (one_ahead >> steps)
    cells = two_behind & (two_behind << steps | one_ahead)
    return merged(cells | two_ahead & (two_ahead >> steps | one_behind))


def payoff(state: State, seat: int) -> float:
    if state.winner == NOBODY:
        return 0.0
    return 1.0 if seat == state.winner else -1.0


def view_key(state: State, seat: int) -> np.int64:
    return np.int64(mix(mix(state.own) ^ state.other))
