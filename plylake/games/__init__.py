"""Rules: one module per game, behind the interface in `interface.py`."""

from plylake.games.backgammon.rules import BACKGAMMON
from plylake.games.chess.rules import CHESS
from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.games.interface import Game
from plylake.games.othello.rules import OTHELLO
from plylake.support.errors import PlylakeError

GAMES = {game.name: game for game in (OTHELLO, CHESS, CONNECT_FOUR, BACKGAMMON)}


def get_game(name: str) -> Game:
    if name not in GAMES:
        raise PlylakeError(f"There is no game called {name!r}. Choose from: {', '.join(GAMES)}.")
    return GAMES[name]
