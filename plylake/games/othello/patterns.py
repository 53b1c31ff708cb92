"""The patterns (n-tuples) that an Othello evaluator gives weights to.

A pattern is a few squares read as a number in base 3: empty, the mover's, the opponent's. Each
is read wherever a turn or a flip of the board puts it, and each stage of the game has weights of
its own. One more table weighs the two sides' mobility and who will move last.
"""

import numpy as np

from plylake.games.othello.board import moves, square_named
from plylake.rules.bits import paired_rows, popcount, row_summer
from plylake.rules.interface import Patterns, State

STAGES = 6
PLIES_PER_STAGE = 10
MAX_MOBILITY = 15

SHAPES = (
    "a1 b1 c1 d1 e1 f1 g1 h1 b2 g2",
    "a1 b1 c1 a2 b2 c2 a3 b3 c3",
    "a2 b2 c2 d2 e2 f2 g2 h2",
    "a3 b3 c3 d3 e3 f3 g3 h3",
    "a4 b4 c4 d4 e4 f4 g4 h4",
    "a1 b2 c3 d4 e5 f6 g7 h8",
    "a2 b3 c4 d5 e6 f7 g8",
    "a3 b4 c5 d6 e7 f8",
    "a4 b5 c6 d7 e8",
    "a5 b6 c7 d8",
    "a1 b1 c1 d1 e1 a2 b2 c2 d2 e2",
)


def _images(shape: str) -> list[list[int]]:
    """The shape's squares, in order, under each of the board's eight symmetries."""
    grid = np.arange(64).reshape(8, 8)
    squares = [square_named(name) for name in shape.split()]
    boards = [np.rot90(side, turns) for turns in range(4) for side in (grid, grid.T)]
    return [board.ravel()[squares].tolist() for board in boards]


_SIZES = [3 ** len(shape.split()) for shape in SHAPES]
_TABLE_STARTS = np.cumsum([0, *_SIZES])
_MOBILITY_START = int(_TABLE_STARTS[-1])
_STAGE_SIZE = _MOBILITY_START + 2 * (MAX_MOBILITY + 1) ** 2

# Each place where a shape is read. Images that cover the same squares count once.
_PLACES = [
    (table, squares)
    for table, shape in enumerate(SHAPES)
    for squares in {frozenset(image): image for image in _images(shape)}.values()
]
_N_PLACES = len(_PLACES)
_WIDTH = 48  # the places, padded to whole vectors
# [discs on the board, place] After the places comes the table of mobility.
_STARTS = np.add.outer(
    ((np.arange(65) - 4) // PLIES_PER_STAGE).clip(0, STAGES - 1) * _STAGE_SIZE,
    [_TABLE_STARTS[table] for table, _ in _PLACES] + [_MOBILITY_START] * (_WIDTH - _N_PLACES),
).astype(np.uint32)


def _digit_table() -> np.ndarray:
    worth = np.zeros((64, _WIDTH), np.int64)
    for place, (_, squares) in enumerate(_PLACES):
        worth[squares, place] = 3 ** np.arange(len(squares))
    return paired_rows(worth)


_DIGITS = _digit_table()
_sum_rows = row_summer(_WIDTH)


def active(state: State, indices: np.ndarray) -> int:
    discs = np.uint64(popcount(state.own | state.other))
    _sum_rows(_DIGITS, state.own, state.other, _STARTS[discs], indices)
    own_moves = min(popcount(state.moves), MAX_MOBILITY)
    other_moves = min(popcount(moves(state.other, state.own)), MAX_MOBILITY)
    mobility = own_moves * (MAX_MOBILITY + 1) + other_moves
    indices[_N_PLACES] += 2 * mobility + np.int64(discs) % 2
    return _N_PLACES + 1


def _twins() -> np.ndarray:
    twins = np.arange(_STAGE_SIZE)
    for shape, start, size in zip(SHAPES, _TABLE_STARTS, _SIZES, strict=False):
        squares, *others = _images(shape)
        codes = np.arange(size)
        for image in others:
            if image != squares and set(image) == set(squares):
                digits = (codes // 3 ** squares.index(square) % 3 for square in image)
                twins[start + codes] = start + sum(d * 3**n for n, d in enumerate(digits))
    stages = np.arange(STAGES, dtype=np.uint32)[:, None] * np.uint32(_STAGE_SIZE)
    return (stages + twins.astype(np.uint32)).ravel()


PATTERNS = Patterns(weights=STAGES * _STAGE_SIZE, active=_WIDTH, twins=_twins)
