"""Rules: one module per game, behind the interface in `interface.py`, and an adapter for pgx."""

from plylake.games.adapter import PGX_GAMES, pgx_game
from plylake.games.backgammon.rules import BACKGAMMON
from plylake.games.belote.rules import BELOTE
from plylake.games.chess.rules import CHESS
from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.games.four_in_a_row.rules import FOUR_IN_A_ROW
from plylake.games.interface import Game
from plylake.games.othello.rules import OTHELLO
from plylake.support.errors import PlylakeError

# The games with kernels.
GAMES = {
    game.name: game for game in (OTHELLO, CHESS, CONNECT_FOUR, FOUR_IN_A_ROW, BACKGAMMON, BELOTE)
}
PLAYABLE = (*GAMES, *PGX_GAMES)
# The games whose rules check a corpus. pgx's others write moves as numbers that no log would use,
# so a mapping with one of their names is read like any game with no rules.
CHECKED = (*GAMES, "leduc_holdem")
# Of those, the ones that users' mappings and lakes may know as games with no rules. There a mapping
# must ask for them.
ON_REQUEST = (BELOTE.name,)


def get_game(name: str) -> Game:
    if name not in PLAYABLE:
        names = ", ".join(PLAYABLE)
        raise PlylakeError(f"There is no game called {name!r}. Choose from: {names}.")
    return GAMES.get(name) or pgx_game(name)
