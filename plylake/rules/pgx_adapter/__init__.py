"""Two-player games from pgx. Only `loading` and `engine` import it, and with it JAX."""

from plylake.rules.interface import Game
from plylake.rules.pgx_adapter.cards import Cards
from plylake.support.extras import require_study


def pgx_game(name: str, cards: Cards | None = None) -> Game:
    require_study("pgx", f"The rules of {name} come from pgx")
    from plylake.rules.pgx_adapter.loading import adapted

    return adapted(name, cards)
