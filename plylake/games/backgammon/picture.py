"""A position as JSON for the web app, and back again."""

from collections.abc import Collection
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from plylake.games.backgammon import board as points
from plylake.rules.boards import Board, Picture, Seat
from plylake.rules.interface import Game


def _draw(state: np.void, _: Collection[int]) -> Picture:
    return {
        "checkers": state["checkers"].tolist(),
        "turn": int(state["turns"]) % 2,
        "roll": int(state["roll"]),
        "cube": 2 ** int(state["doubles"]),
    }


_Counts = list[Annotated[int, Field(ge=0, le=points.CHECKERS)]]
_Side = Annotated[_Counts, Field(min_length=points.BAR + 1, max_length=points.BAR + 1)]


class _Checkers(BaseModel):
    checkers: tuple[_Side, _Side]
    turn: Seat
    roll: int


def _read(game: Game, picture: Picture) -> np.ndarray:
    board, states = _Checkers(**picture), game.start()
    counts, (high, low) = np.array(board.checkers), divmod(board.roll, 10)
    in_play = counts[:, points.OFF + 1 :].sum(axis=1)
    if not ((in_play >= 1) & (in_play <= points.CHECKERS)).all():
        raise ValueError(f"each side needs from 1 to {points.CHECKERS} checkers in play")
    if (counts[0, 1 : points.BAR] * counts[1, points.BAR - 1 : 0 : -1]).any():
        raise ValueError("both sides have checkers on one point")
    if not 6 >= high >= low >= 1:
        raise ValueError("expected a roll such as 31, with the larger die first")
    counts[:, points.OFF] = points.CHECKERS - in_play
    states["checkers"], states["roll"], states["actor"] = counts, board.roll, board.turn
    states["turns"] = 2 + board.turn  # past the opening roll
    return states


BOARD = Board(_draw, _read)
