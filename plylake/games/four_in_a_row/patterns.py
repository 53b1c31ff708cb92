"""The patterns (n-tuples) that a four-in-a-row evaluator gives weights to.

A pattern is a few cells read as a number in base 3: empty, the mover's, the opponent's. The shapes
are every line of four and every block of eight or nine, and a shape shares its weights with its
three mirror images.
"""

from collections.abc import Iterator

import numpy as np

from plylake.games.four_in_a_row.board import COLUMNS, FIRST_ROW, ROWS, STRIDE
from plylake.rules.fours import WIN, Board, Shape, layout_of
from plylake.rules.interface import Patterns, State


def _images(shape: Shape) -> list[Shape]:
    return [
        [(abs(top - row), abs(left - column)) for row, column in shape]
        for top in (0, ROWS - 1)
        for left in (0, COLUMNS - 1)
    ]


def _shapes() -> Iterator[Shape]:
    lines = [
        [(n * down, n * across) for n in range(4)] for down, across in ((0, 1), (1, 0), (1, 1))
    ]
    blocks = [list(np.ndindex(size)) for size in ((3, 3), (2, 4), (4, 2))]
    seen: set[frozenset[tuple[int, int]]] = set()
    for cells in (*lines, *blocks):
        for top, left in np.ndindex(ROWS, COLUMNS):
            shape = [(top + row, left + column) for row, column in cells]
            fits = all(row < ROWS and column < COLUMNS for row, column in shape)
            if fits and frozenset(shape) not in seen:
                seen.update(map(frozenset, _images(shape)))
                yield shape


_PLACE_STARTS, _WORTH, _WEIGHTS = layout_of(
    list(map(_images, _shapes())), base=3, size=(ROWS, COLUMNS)
)
_N_PLACES = len(_PLACE_STARTS)
# [row, its stones, place]: what the mover's stones there add to the place's number.
_DIGITS = ((np.arange(2**COLUMNS)[:, None] >> np.arange(COLUMNS) & 1) @ _WORTH).astype(np.uint16)


def active(state: State, indices: np.ndarray) -> int:
    for place in range(_N_PLACES):
        indices[place] = _PLACE_STARTS[place]
    for row in range(ROWS):
        own = _DIGITS[row, state.own >> Board(STRIDE * row) & FIRST_ROW]
        other = _DIGITS[row, state.other >> Board(STRIDE * row) & FIRST_ROW]
        for place in range(_N_PLACES):
            indices[place] += np.uint32(own[place] + other[place] + other[place])
    return _N_PLACES


PATTERNS = Patterns(
    weights=_WEIGHTS,
    active=_N_PLACES,
    twins=lambda: np.arange(_WEIGHTS, dtype=np.uint32),
    per_payoff=WIN,
)
