"""Kuhn poker's cards."""

from plylake.rules.interface import Game
from plylake.rules.pgx_adapter import pgx_game
from plylake.rules.pgx_adapter.cards import Cards

KUHN = Cards(
    deck=(0, 1, 2),
    dealt=2,
    words=("bet", "pass"),
    synonyms={"call": "bet", "check": "pass", "fold": "pass"},
    most_actions=3,
    stake=2,
)


def kuhn_poker() -> Game:
    return pgx_game("kuhn_poker", KUHN)
