"""A position as JSON for the web app, and back again."""

import numpy as np

from plylake.games.connect_four.rules import BITS, COLUMNS, STRIDE
from plylake.rules.boards import Board, Cells, Picture, stones_of
from plylake.rules.fours import read_stones
from plylake.rules.interface import Game

_SLOTS = BITS[::-1].ravel().tolist()  # row by row from the top


def _read(game: Game, picture: Picture) -> np.ndarray:
    marks = Cells(**picture).cells
    states = read_stones(game.state, _SLOTS, STRIDE, marks)
    if any(a != "-" == b for a, b in zip(marks, marks[COLUMNS:], strict=False)):
        raise ValueError("a stone has nothing under it")
    return states


BOARD = Board(lambda state, _: stones_of(state, _SLOTS), _read, depth=10)
