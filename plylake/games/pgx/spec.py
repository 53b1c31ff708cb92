"""They write moves as numbers that no log would use, so their rules serve only agents."""

from functools import partial

from plylake.rules.pgx_adapter import Cards, pgx_game
from plylake.rules.spec import GameSpec, lazily

_KUHN = Cards(
    deck=(0, 1, 2),
    dealt=2,
    words=("bet", "pass"),
    synonyms={"call": "bet", "check": "pass", "fold": "pass"},
    most_actions=3,
    stake=2,
)


def _spec(name: str) -> GameSpec:
    return GameSpec(name, partial(pgx_game, name), checks_logs=False, shared_marts="pgx")


ANIMAL_SHOGI = _spec("animal_shogi")
GARDNER_CHESS = _spec("gardner_chess")
GO_9X9 = _spec("go_9x9")
GO_19X19 = _spec("go_19x19")
HEX = _spec("hex")
SHOGI = _spec("shogi")
TIC_TAC_TOE = _spec("tic_tac_toe")
KUHN_POKER = GameSpec(
    name="kuhn_poker",
    rules=partial(pgx_game, "kuhn_poker", _KUHN),
    checks_logs=False,
    shared_marts="pgx",
    has_hidden_information=True,
    judges={"fast": lazily("plylake.judges.equilibrium:EquilibriumJudge")},
)
