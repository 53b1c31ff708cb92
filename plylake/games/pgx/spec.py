"""They write moves as numbers that no log would use, so their rules serve only agents."""

from functools import partial

from plylake.rules.spec import GameSpec, lazily


def _spec(name: str) -> GameSpec:
    rules = partial(lazily("plylake.rules.pgx_adapter:pgx_game"), name)
    return GameSpec(name, rules, checks_logs=False, shared_marts="pgx")


ANIMAL_SHOGI = _spec("animal_shogi")
GARDNER_CHESS = _spec("gardner_chess")
GO_9X9 = _spec("go_9x9")
GO_19X19 = _spec("go_19x19")
HEX = _spec("hex")
SHOGI = _spec("shogi")
TIC_TAC_TOE = _spec("tic_tac_toe")
KUHN_POKER = GameSpec(
    name="kuhn_poker",
    rules=lazily("plylake.games.pgx.kuhn_poker:kuhn_poker"),
    checks_logs=False,
    shared_marts="pgx",
    has_hidden_information=True,
    judges={"fast": lazily("plylake.judges.equilibrium:EquilibriumJudge")},
)
