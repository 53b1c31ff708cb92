"""A position as JSON for the web app, and back again."""

import numpy as np

from plylake.games.chess.fen import write_fen
from plylake.games.chess.judge import action_of, clipped
from plylake.rules.boards import Advice, Board
from plylake.rules.interface import Game
from plylake.search.uci import borrowed, find_program

DEPTH, LINES = 14, 5


def _advise(game: Game, states: np.ndarray) -> Advice:
    with borrowed(find_program(), "advice") as engine:
        lines = engine.search(write_fen(states[0]), DEPTH, {"MultiPV": LINES})
        values = {
            action_of(game, states[0], each.move): {"value": clipped(each), "mate": each.mate}
            for each in lines
        }
        return Advice(values, f"{engine.name} at depth {DEPTH}")


BOARD = Board(
    draw=lambda state, _: {"fen": write_fen(state)},
    read=lambda game, picture: game.position(str(picture.get("fen"))),
    advise=_advise,
)
