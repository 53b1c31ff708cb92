"""The patterns (n-tuples) that a Connect Four evaluator gives weights to.

A pattern is a few cells read as a number in base 4: out of reach, playable, the mover's, the
opponent's. The shapes are every line of four and every block of six, and a shape shares its
weights with its mirror image. Each seat has weights of its own, since threats in odd rows serve
the first player and those in even rows the second.
"""

from collections.abc import Iterator

import numpy as np

from plylake.games.connect_four.board import BOTTOM, COLUMNS, ROWS, STRIDE
from plylake.rules.fours import WIN, Board, Shape, layout_of
from plylake.rules.interface import Patterns, State

_OUT_OF_REACH, _PLAYABLE, _OWN, _OTHER = range(4)
_MARKED_COLUMNS = 2 << ROWS  # the mover's stones in a column, under a mark on top of it


def _mirrored(shape: Shape) -> Shape:
    return tuple((COLUMNS - 1 - column, row) for column, row in shape)


def _shapes() -> Iterator[Shape]:
    lines = [[(n * dx, n * dy) for n in range(4)] for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1))]
    seen = set()
    for cells in (*lines, list(np.ndindex(3, 2)), list(np.ndindex(2, 3))):
        for left, bottom in np.ndindex(COLUMNS, ROWS):
            shape = tuple((left + dx, bottom + dy) for dx, dy in cells)
            fits = all(column < COLUMNS and 0 <= row < ROWS for column, row in shape)
            if fits and frozenset(_mirrored(shape)) not in seen:
                seen.add(frozenset(shape))
                yield shape


_PLACE_STARTS, _WORTH, _SEAT_SIZE = layout_of(
    [(shape, _mirrored(shape)) for shape in _shapes()], base=4, size=(COLUMNS, ROWS)
)
_N_PLACES = len(_PLACE_STARTS)


def _digit_table() -> np.ndarray:
    """[column, its marked stones, place]: what that column adds to the place's number."""
    above = np.arange(_MARKED_COLUMNS)[:, None] >> np.arange(ROWS)  # a cell and all over it
    kinds = [_OUT_OF_REACH, _PLAYABLE, _OWN]
    cells = np.select([above == 0, above == 1, above & 1 == 1], kinds, _OTHER)
    return (cells @ _WORTH).astype(np.uint16)


_DIGITS = _digit_table()


def active(state: State, indices: np.ndarray) -> int:
    marked = state.own + (state.own | state.other) + BOTTOM
    for place in range(_N_PLACES):
        indices[place] = _PLACE_STARTS[place] + state.actor * _SEAT_SIZE
    for column in range(COLUMNS):
        digits = _DIGITS[column, marked >> Board(STRIDE * column) & Board(_MARKED_COLUMNS - 1)]
        for place in range(_N_PLACES):
            indices[place] += digits[place]
    return _N_PLACES


PATTERNS = Patterns(
    weights=2 * _SEAT_SIZE,
    active=_N_PLACES,
    twins=lambda: np.arange(2 * _SEAT_SIZE, dtype=np.uint32),
    per_payoff=WIN,
)
