"""A `Game` from pgx's name for it."""

import pgx

from plylake.rules.interface import Game
from plylake.rules.pgx_adapter.cards import Cards
from plylake.rules.pgx_adapter.engine import PgxEngine

MOST_STEPS = 1024  # pgx ends its longest game, Go on 19 × 19, after 722


def _numbers(text: str) -> list[int]:
    for word in text.split():
        if not (word.isascii() and word.isdecimal() and len(word) < 10):
            raise ValueError(f"expected one of pgx's action numbers, found {word[:20]!r}")
    return [int(word) for word in text.split()]


def adapted(name: str, cards: Cards | None = None) -> Game:
    env = pgx.make(name)
    engine, stake = PgxEngine(env, cards), cards.stake if cards else 1
    return Game(
        name=name,
        version=1 + int(env.version.removeprefix("v")),
        teams=(0, 1),
        state=engine.start.dtype,
        start=engine.start.copy,
        operations={},
        adapter=engine,
        max_actions=max(engine.view.outputs, len(cards.deals) if cards else 0),
        max_steps=cards.most_actions + 1 if cards else MOST_STEPS,
        notation=cards.notation if cards else str,
        parse=cards.parse if cards else _numbers,
        kind=lambda action: "play",
        score=lambda payoffs: 0.5 + payoffs.clip(-stake, stake) / (2 * stake),
        facts=cards.facts if cards else {},
        stake=stake,
        win_payoff=None if cards else 1,
        view=engine.view,
        has_secrets=cards is not None,
    )
