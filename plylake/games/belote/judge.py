"""Belote's judge: the solver, on the deal as it was. The mover could not see all that it does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plylake.games.belote.auction import PASS
from plylake.games.belote.cards import BELOTE, HAND, KING, QUEEN
from plylake.games.belote.search.double_dummy import first_leads, for_seats, outcomes
from plylake.judges.protocol import Cases
from plylake.judges.verdicts import REVISION, Valued, ValuingJudge
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.support.parallel import ordered_map, slices

DEALS_PER_TASK = 50


def team_belote(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """[position] The seat's team's, in the position's trump suit."""
    hands = states["dealt"][np.arange(len(states))[:, None], (seats[:, None] + [0, 2]) % 4]
    pair = (KING | QUEEN) << HAND * states["trump"][:, None].astype(int)
    return BELOTE * (hands & pair == pair).any(axis=1)


@dataclass(frozen=True)
class DoubleDummyJudge(ValuingJudge):
    """A card's value is its team's outcome, in card points. Calls have none."""

    game: Game
    training_runs: Sequence[str] = ()

    @property
    def version(self) -> str:
        return f"solver-{REVISION}.{self.game.version}"

    def value(self, positions: np.ndarray) -> Valued:
        options = engine_of(self.game).options(positions)
        values, is_card = np.zeros(len(options.actions)), options.actions < PASS
        states = positions[options.position[is_card]]
        values[is_card] = for_seats(outcomes(states, options.actions[is_card]), states["actor"])
        return Valued(options, values, options.total(is_card) > 0)

    def _takers_points(self, after: np.ndarray) -> np.ndarray:
        """[position] What the highest bidders can make in their suit, with their belote."""
        contracts = np.column_stack([after["dealt"], after["trump"]])
        distinct, place = np.unique(contracts, axis=0, return_inverse=True)
        starts = first_leads(distinct[:, :-1], distinct[:, -1])
        solved = ordered_map(lambda x: outcomes(starts[x]), slices(len(starts), DEALS_PER_TASK))
        points = for_seats(np.concatenate([np.empty(0), *solved])[place], after["taker"])
        return points.clip(0) + team_belote(after, after["taker"])

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        played = cases.played[cases.wanted]
        points, is_bid = np.full(len(played), np.nan, np.float32), played > PASS
        after = engine_of(self.game).play(cases.positions[cases.wanted][is_bid], played[is_bid])
        points[is_bid] = self._takers_points(after)
        facts = super().facts(cases, advance)
        for column in facts.values():
            if column.dtype.kind == "f":
                column[played >= PASS] = np.nan
        return facts | {"makeable_points": points}
