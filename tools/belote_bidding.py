"""What Belote's shipped bidder learns from. Only a worker imports this, and torch with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from torch import Tensor
from torch.nn import functional

from plylake.agents.field import Chooser, by_mover
from plylake.agents.settings import Profile
from plylake.agents.training.lessons import Examples, Lesson
from plylake.agents.training.model import Model
from plylake.agents.training.runs import Run
from plylake.games.belote.agents.bidders import (
    RULE_BIDDERS,
    UNIT,
    VIEW,
    NetworkBidder,
    choices_of,
    q_values,
)
from plylake.games.belote.auction import CALLS, leads_of
from plylake.games.belote.cards import SEATS
from plylake.games.belote.search.double_dummy import for_seats
from plylake.games.belote.state import BIDDING
from plylake.rules.engine import View
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.lockstep import Turn
from plylake.search.weights import load_arrays


@dataclass(frozen=True)
class Bidding:
    """Every legal call is tried: the auction is played on, and the contract scored by the solver.

    Half of the other seats bid by rules, so that it gets on with partners who are not its copies.
    """

    game: Game
    dealt: np.ndarray  # [deal, seat]
    solved: np.ndarray  # [deal, trump] outcomes

    def _auctions(
        self, states: np.ndarray, choose: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Play them to their ends. `choose` gets the rows and the positions."""
        states = states.copy()
        while len(live := np.flatnonzero((states["phase"] == BIDDING) & (states["actor"] != OVER))):
            states[live] = engine_of(self.game).play(own := states[live], choose(live, own))
        return states

    def examples(self, target: Model, seeds: np.ndarray) -> Examples:
        rng, engine = np.random.default_rng(seeds), engine_of(self.game)
        bidders: list[Chooser] = [NetworkBidder(target.outputs), *RULE_BIDDERS.values()]
        deals, shape = rng.integers(len(self.dealt), size=len(seeds)), (len(seeds), SEATS)
        lineups = rng.integers(1, len(bidders), shape) * rng.integers(2, size=shape)
        states, met = np.repeat(self.game.start(), len(seeds)), []
        states["dealt"], states["phase"], states["actor"] = self.dealt[deals], BIDDING, 0

        def call(lineups: np.ndarray, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
            turn = Turn(rows, own, np.zeros(len(rows), np.uint64))
            return by_mover(self.game, bidders, lineups[rows, own["actor"]], turn)

        def noting(rows: np.ndarray, own: np.ndarray) -> np.ndarray:
            met.append((rows, own))
            return call(lineups, rows, own)

        self._auctions(states, noting)
        rows = np.concatenate([each for each, _ in met])
        states = np.concatenate([each for _, each in met], dtype=self.game.state)
        options, views, owners, slots = choices_of(self.game, states)
        seats, tried = states["actor"][owners], lineups[rows[owners]]
        tried[np.arange(len(tried)), seats] = 0  # whoever sat there, the network goes on
        ends = engine.play(states[owners], options.actions)
        ends = self._auctions(ends, lambda rows, own: call(tried, rows, own))
        points = for_seats(self.solved[deals[rows[owners]], ends["trump"]], ends["taker"])
        targets = np.full((len(states), CALLS), np.nan, np.float32)
        targets[owners, slots] = leads_of(ends, points, seats) / UNIT
        return views.astype(np.float16), targets

    def loss(self, model: Model, views: Tensor, targets: Tensor) -> Tensor:
        is_legal = ~targets.isnan()
        return functional.mse_loss(q_values(model(views))[is_legal], targets[is_legal])


def lesson_of(game: Game, profile: Profile, run: Run) -> tuple[View, Profile, Lesson]:
    profile = replace(profile, hidden=(128, 128), batch=128, moves=20)
    return VIEW, profile, Bidding(game, **load_arrays(Path(str(run.teacher)))[0])
