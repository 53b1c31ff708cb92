"""A position as JSON for the web app, and back again."""

import numpy as np

from plylake.games.connect_four import board as columns
from plylake.rules.boards import Board, Cells, Picture, stones_of
from plylake.rules.fours import NOBODY
from plylake.rules.interface import Game

# Each cell's bit, row by row from the top.
_SLOTS = [
    each * columns.STRIDE + row
    for row in reversed(range(columns.ROWS))
    for each in range(columns.COLUMNS)
]


def _read(game: Game, picture: Picture) -> np.ndarray:
    marks = Cells(**picture).cells
    if len(marks) != len(_SLOTS) or set(marks) - set("XO-"):
        raise ValueError(f"expected {len(_SLOTS)} cells, each X, O or -")
    if any(a != "-" == b for a, b in zip(marks, marks[columns.COLUMNS :], strict=False)):
        raise ValueError("a stone has nothing under it")
    if (turn := marks.count("X") - marks.count("O")) not in (0, 1):
        raise ValueError("the first player must have as many stones as the second, or one more")
    sides = [sum(1 << bit for bit, x in zip(_SLOTS, marks, strict=True) if x == y) for y in "XO"]
    steps = map(int, (columns.UP, columns.ACROSS, columns.RISING, columns.FALLING))
    if "-" not in marks or any(x & x >> n & x >> 2 * n & x >> 3 * n for n in steps for x in sides):
        raise ValueError("the game is already over")
    return np.array([(sides[turn], sides[1 - turn], turn, NOBODY)], game.state)


BOARD = Board(lambda state, _: stones_of(state, _SLOTS), _read, depth=10)
