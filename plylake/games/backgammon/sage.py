"""Backgammon judged by Open Sage (bgsage), an optional engine that knows the cube and the score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from typing import Any

import numpy as np

from plylake.games.backgammon.board import BAR, CENTRED, OFF, STATE
from plylake.games.backgammon.plays import DOUBLE
from plylake.judges import verdicts
from plylake.judges.network import VALUE_STEP, deepened
from plylake.judges.protocol import Cases
from plylake.judges.verdicts import Valued, ValuingJudge
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.support.extras import require_extra

REVISION = 1  # goes up with any change here that could change a fact
LONGEST_MATCH, MOST_DOUBLES = 25, 6  # as far as the engine's match equity table goes

# A position, the play that was made in it, and the points that each seat needs for the match. Both
# need 0 in a money game.
_FIELDS = list(STATE.names or ())
_OF_A_CASE = [("played", "i8"), ("needs", "i1", (2,)), ("is_crawford", "?")]
_CASE = np.dtype([*((x, STATE[x]) for x in _FIELDS), *_OF_A_CASE])


@cache
def _engine() -> tuple[Any, Any, Any]:
    """Its module, its networks, and its database of bear-offs."""
    import bgbot_cpp as sage
    from bgsage.weights import bearoff_db_path, default_weights

    own, bearoffs = default_weights(), sage.BearoffDB()
    bearoffs.load(bearoff_db_path())
    networks = sage.create_strategy(own.strategy_type, own.weight_paths_list, own.hidden_sizes_list)
    return sage, sage.BearoffStrategy(networks, bearoffs), bearoffs


def _boards(states: np.ndarray, seats: np.ndarray) -> list[list[int]]:
    """As those seats see them: the other's checkers are negative, and its bar comes first."""
    own, others = (states["checkers"][np.arange(len(seats)), x] for x in (seats, 1 - seats))
    boards = own - others[:, ::-1]
    boards[:, OFF], boards[:, BAR] = others[:, BAR], own[:, BAR]
    return boards.tolist()


def _equities(before: np.ndarray, after: np.ndarray, plies: int) -> np.ndarray:
    """[play] For its mover, as if the cube showed 1. One ply is the networks alone."""
    (sage, networks, bearoffs), movers = _engine(), before["actor"]
    owners = sage.CubeOwner.OPPONENT, sage.CubeOwner.PLAYER  # as the next to roll sees it
    equities = np.empty(len(before))
    plays = zip(
        _boards(before, movers),
        _boards(after, 1 - movers),
        before[["actor", "cube_owner", "doubles", "is_crawford"]].tolist(),
        before["needs"].tolist(),
        strict=True,
    )
    for row, (root, board, (mover, owner, doubles, crawford), needs) in enumerate(plays):
        equities[row] = -sage.cubeful_probs_and_equity_nply(
            board,
            sage.CubeOwner.CENTERED if owner == CENTRED else owners[owner != mover],
            networks,
            plies,
            cube_value=1 << min(doubles, MOST_DOUBLES),
            away1=needs[1 - mover],
            away2=needs[mover],
            is_crawford=crawford,
            jacoby=False,
            beaver=False,
            bearoff_db=bearoffs,
            root_board=root,
        )["equity"]
    return equities


def _in_matches(cases: Cases) -> np.ndarray:
    """The wanted positions. A game whose score is not known, or not possible, is one for money."""
    needs = cases.conditions["match_length"] - cases.conditions["match_score"]
    is_match = ((needs >= 1) & (needs <= LONGEST_MATCH)).all(axis=1, keepdims=True)
    positions = np.zeros(cases.wanted.sum(), _CASE)
    positions[_FIELDS] = cases.positions[cases.wanted]
    positions["needs"] = np.where(is_match, needs, 0)[cases.wanted]
    # Records do not mark the Crawford game, but in a later one the trailer nearly always doubles.
    games = np.cumsum(cases.opens_game)
    has_cube = np.isin(games, games[(cases.played == DOUBLE) | (cases.positions["doubles"] > 0)])
    positions["is_crawford"] = (positions["needs"] == 1).any(axis=1) & ~has_cube[cases.wanted]
    positions["played"] = cases.played[cases.wanted]
    return positions


@dataclass(frozen=True)
class SageJudge(ValuingJudge):
    """It values a `_CASE`, so that it always looks ahead from the play that was made."""

    game: Game
    training_runs: Sequence[str] = ()
    conditions = ("match_length", "match_score")

    @cached_property
    def version(self) -> str:
        return (
            f"sage-{metadata.version('bgsage')}-{REVISION}.{verdicts.REVISION}.{self.game.version}"
        )

    def remedy(self, version: str) -> str:
        return (
            f"The model needs judge {version}, and the bgsage here gives {self.version}. Install "
            "the bgsage that it names, or make a model for yours: `plylake ladder backgammon`, "
            "`plylake build --judge sage` and `plylake train backgammon`."
        )

    @property
    def method(self) -> str:
        return "Open Sage, looking a roll ahead"

    def value(self, positions: np.ndarray) -> Valued:
        engine, states = engine_of(self.game), positions[_FIELDS].astype(STATE)
        options = engine.options(states)
        before, after = positions[options.position], states[options.position]
        after = engine.play(after, options.actions)
        values = deepened(
            self.game,
            options,
            _equities(before, after, 1),
            after,
            lambda rows: _equities(before[rows], after[rows], 2),
            also=options.actions == before["played"],
        )
        steps = np.rint(values / VALUE_STEP)
        return Valued(options, steps * VALUE_STEP, np.zeros(len(positions), np.bool_))

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        return self.verdicts(_in_matches(cases), cases.played[cases.wanted], advance)._asdict()


def sage(game: Game) -> SageJudge:
    require_extra("sage", "bgsage", "The judge `sage` needs bgsage")
    return SageJudge(game)
