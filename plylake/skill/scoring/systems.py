"""Elo, Glicko-2 and OpenSkill, from their own libraries, replaying games by results alone.

elote's Elo and Glicko-2 know only duels. In a team or a crowd, each player meets a stand-in for a
few of the other sides, who is as far from them as that side is from theirs.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import scipy

from plylake.skill.rating_systems import Belief

MOST_STAND_INS = 3
MOST_RIVALS = 8  # in a side's forecast
TRIALS_FOR_A_SETTING = 10
START = 10_000  # out of reach of elote's floor

Side = Sequence[Any]  # its players, as the system has them


class Game(NamedTuple):
    day: float
    sides: list[list[int]]  # each one's players
    results: list[float]  # scores, from 0 to 1


class System(Protocol):
    usual: ClassVar[dict[str, float]]  # its settings

    def __init__(self, **settings: float) -> None: ...
    def newcomer(self) -> Any: ...
    def rating(self, player: Any) -> float: ...
    def chance(self, side: Side, other: Side) -> float: ...
    def after(self, sides: list[Side], game: Game) -> list[Side]: ...


def _rivals(own: int, count: int, most: int) -> list[int]:
    chosen = min(count - 1, most)
    return [(own + 1 + number * (count - 1) // chosen) % count for number in range(chosen)]


def _mean(side: Side) -> float:
    return fmean([each.rating for each in side])


def _duels(
    sides: list[Side], game: Game, stand_in: Callable[[float, Side], Any], *when: Any
) -> None:
    means, duels = list(map(_mean, sides)), []
    if list(map(len, sides)) == [1, 1]:
        duels, sides = [(sides[0][0], sides[1][0], game.results[0] - game.results[1])], []
    for own, side in enumerate(sides):
        for other in _rivals(own, len(sides), MOST_STAND_INS):
            lead = game.results[own] - game.results[other]
            if lead or len(sides) == 2:
                gap = means[other] - means[own]
                duels += [(x, stand_in(x.rating + gap, sides[other]), lead) for x in side]
    for player, rival, lead in duels:
        winner, loser = (player, rival) if lead > 0 else (rival, player)
        (winner.beat if lead else winner.tied)(loser, *when)


class Elo:
    usual: ClassVar = {"k": 40.0}

    def __init__(self, **settings: float) -> None:
        from elote import EloCompetitor  # here, since it is slow to import

        self._player: Callable[..., Any] = lambda rating, _=None: EloCompetitor(
            rating, settings["k"]
        )

    def newcomer(self) -> Any:
        return self._player(START)

    def rating(self, player: Any) -> float:
        return float(player.rating)

    def chance(self, side: Side, other: Side) -> float:
        return float(self._player(_mean(side)).expected_score(self._player(_mean(other))))

    def after(self, sides: list[Side], game: Game) -> list[Side]:
        _duels(sides, game, self._player)
        return sides


class Glicko2(Elo):
    usual: ClassVar = {"deviation": 250.0, "volatility": 0.06, "periods_a_day": 0.03}

    def __init__(self, **settings: float) -> None:
        from elote import Glicko2Competitor

        self._kind, self._settings = Glicko2Competitor, settings

    def newcomer(self) -> Any:
        return self._kind(START, self._settings["deviation"], self._settings["volatility"])

    @staticmethod
    def _deviation(side: Side) -> float:
        return math.hypot(*(each.rd for each in side)) / len(side)

    def chance(self, side: Side, other: Side) -> float:
        """Glickman's forecast counts the doubt about both sides, where elote's counts one."""
        one, two = (Belief(_mean(each), self._deviation(each)) for each in (side, other))
        return one.beats(two)

    def after(self, sides: list[Side], game: Game) -> list[Side]:
        # elote's rating period is a day, so time is made to pass faster or slower.
        when = datetime.min + timedelta(game.day * min(self._settings["periods_a_day"], 10))
        _duels(sides, game, lambda rating, side: self._kind(rating, self._deviation(side)), when)
        return sides


class OpenSkill:
    usual: ClassVar = {"beta": 25 / 6, "tau": 25 / 100}

    def __init__(self, **settings: Any) -> None:
        from openskill.models import PlackettLuce

        self._model = PlackettLuce(**settings)

    def newcomer(self) -> Any:
        return self._model.rating()

    def rating(self, player: Any) -> float:
        return float(player.mu)

    def chance(self, side: Side, other: Side) -> float:
        return self._model.predict_win([list(side), list(other)])[0]

    def after(self, sides: list[Side], game: Game) -> list[Side]:
        return list(self._model.rate(list(map(list, sides)), scores=game.results))


SYSTEMS: dict[str, type[System]] = {"elo": Elo, "glicko2": Glicko2, "openskill": OpenSkill}


def _forecasts(system: System, sides: list[Side], game: Game) -> list[float]:
    if len(sides) == 2:
        return [chance := system.chance(*sides), 1 - chance]
    chances = [
        np.clip(
            [system.chance(x, sides[y]) for y in _rivals(own, len(sides), MOST_RIVALS)], 1e-9, 1
        )
        for own, x in enumerate(sides)
    ]
    paid, count = np.sort(game.results)[::-1], len(sides)
    if np.allclose(paid, np.linspace(1, 0, count)):
        return [each.mean() for each in chances]
    # By Luce's rule for first place, and its like for the first few. It is told what the game paid.
    above, against = np.arange(1, count), np.array([(1 / each - 1).mean() for each in chances])
    return list(paid[-1] - 1 / (1 + against[:, None] * (count - above) / above) @ np.diff(paid))


def replay(system: System, games: Sequence[Game]) -> tuple[np.ndarray, np.ndarray]:
    """Each side's expected score before its game, and each seat's rating after it."""
    players: dict[int, Any] = defaultdict(system.newcomer)
    forecasts, ratings = list[float](), list[float]()
    for game in games:
        sides: list[Side] = [[players[each] for each in side] for side in game.sides]
        forecasts += _forecasts(system, sides, game)
        for keys, side in zip(game.sides, system.after(sides, game), strict=True):
            players.update(zip(keys, side, strict=True))
            ratings += map(system.rating, side)
    return np.array(forecasts), np.array(ratings)


def tuned(
    kind: type[System], games: Sequence[Game], loss: Callable[[np.ndarray], float]
) -> dict[str, float]:
    """The settings with the least `loss` of their forecasts of these games."""

    def settings(doublings: np.ndarray) -> dict[str, float]:
        return {
            x: float(kind.usual[x] * 2**by) for x, by in zip(kind.usual, doublings, strict=True)
        }

    count = len(kind.usual)
    found = scipy.optimize.minimize(
        lambda doublings: loss(replay(kind(**settings(doublings)), games)[0]),
        np.zeros(count),
        method="COBYQA",
        bounds=[(-6, 4)] * count,
        options={"maxfev": TRIALS_FOR_A_SETTING * count, "final_tr_radius": 0.05},
    )
    return settings(found.x)
