"""A position as JSON for the web app, and back again."""

from collections.abc import Collection

import numpy as np

from plylake.games.othello.board import SQUARES
from plylake.rules.boards import Board, Cells, Picture, cells_of
from plylake.rules.interface import Game


def _draw(state: np.void, _: Collection[int]) -> Picture:
    return cells_of(state, range(SQUARES), int(state["colour"]))


def _read(game: Game, picture: Picture) -> np.ndarray:
    board = Cells(**picture)
    return game.position(board.cells + "XO"[board.turn])


BOARD = Board(_draw, _read, depth=7)
