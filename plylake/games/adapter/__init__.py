"""Two-player games from pgx. Only `loading` and `engine` import it, and with it JAX."""

from plylake.games.interface import Game
from plylake.support.extras import require_study

# Those for which plylake has no kernels.
PGX_GAMES = (
    "leduc_holdem",
    "animal_shogi",
    "gardner_chess",
    "go_9x9",
    "go_19x19",
    "hex",
    "kuhn_poker",
    "shogi",
    "tic_tac_toe",
)


def pgx_game(name: str) -> Game:
    require_study("pgx", f"The rules of {name} come from pgx")
    from plylake.games.adapter.loading import adapted

    return adapted(name)
