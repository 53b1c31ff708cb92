"""What Belote's three networks learn from. They share the training loop of every other game."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from plylake.agents.field import Chooser, by_mover
from plylake.agents.settings import Profile
from plylake.agents.training.lessons import ILLEGAL, Examples, Lesson
from plylake.agents.training.model import Model
from plylake.agents.training.runs import BIDDING_LESSON, Run
from plylake.games.belote.agents import bid_network
from plylake.games.belote.agents.player import Player
from plylake.games.belote.agents.rule_bidders import RULE_BIDDERS
from plylake.games.belote.auction import CALLS, leads_of
from plylake.games.belote.cards import ALL_POINTS, CARDS, HAND, SEATS, SUITS
from plylake.games.belote.search import belief_network
from plylake.games.belote.search.beliefs import by_constraints
from plylake.games.belote.search.double_dummy import for_seats
from plylake.games.belote.state import BIDDING, PLAYING, as_seen
from plylake.rules.engine import View
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.lockstep import Turn, play_out
from plylake.rules.replay import Steps, replay
from plylake.search.weights import load_arrays
from plylake.support.chance import lots, offshoots


@dataclass(frozen=True)
class CardPlay:
    """Deep Monte-Carlo: a card's target is its team's lead in card points at the deal's end."""

    game: Game
    profile: Profile

    def examples(self, target: Model, seeds: np.ndarray) -> Examples:
        engine, kept, leads = engine_of(self.game), [], np.zeros(len(seeds), np.float32)

        def choose(turn: Turn) -> np.ndarray:
            actions = np.empty(len(turn.games), int)
            is_call = turn.states["phase"] == BIDDING
            if is_call.any():
                actions[is_call] = Player.bidder.choose(self.game, *turn.where(is_call)[1:])
            if not is_call.all():
                actions[~is_call] = play(turn.where(~is_call))
            return actions

        def play(turn: Turn) -> np.ndarray:
            options, views, _, _ = engine.choices(turn.states)
            explores = lots(offshoots(turn.seeds, 0)) < self.profile.exploration
            best = options.best(target.outputs(views)[:, 0])
            chosen = np.where(explores, options.drawn(lots(turn.seeds)), best)
            free = options.counts > 1
            shown = views[chosen[free]].astype(np.float16)
            kept.append((shown, turn.games[free], turn.states["actor"][free]))
            points = engine.play(turn.states, options.actions[chosen])["points"]
            leads[turn.games] = (points[:, 0] - points[:, 1]) / ALL_POINTS
            return options.actions[chosen]

        while not kept:  # a few deals may all be passed out
            play_out(self.game, seeds, choose)
            seeds = offshoots(seeds, 0)
        views, games, seats = map(np.concatenate, zip(*kept, strict=True))
        return views, np.where(seats % 2, -leads[games], leads[games])

    def loss(self, model: Model, *examples: Tensor) -> Tensor:
        views, targets = examples
        return functional.mse_loss(model(views)[:, 0], targets)


@dataclass(frozen=True)
class Bidding:
    """Every legal call is tried: the auction is played on, and the contract scored by the solver.

    Half of the other seats bid by rules, so that it gets on with partners who are not its copies.
    """

    game: Game
    profile: Profile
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
        bidders: list[Chooser] = [bid_network.NetworkBidder(target.outputs), *RULE_BIDDERS.values()]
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
        options, views, owners, slots = bid_network.choices_of(self.game, states)
        seats, tried = states["actor"][owners], lineups[rows[owners]]
        tried[np.arange(len(tried)), seats] = 0  # whoever sat there, the network goes on
        ends = engine.play(states[owners], options.actions)
        ends = self._auctions(ends, lambda rows, own: call(tried, rows, own))
        points = for_seats(self.solved[deals[rows[owners]], ends["trump"]], ends["taker"])
        targets = np.full((len(states), CALLS), np.nan, np.float32)
        targets[owners, slots] = leads_of(ends, points, seats) / bid_network.UNIT
        return views.astype(np.float16), targets

    def loss(self, model: Model, *examples: Tensor) -> Tensor:
        views, targets = examples
        is_legal = ~targets.isnan()
        return functional.mse_loss(bid_network.q_values(model(views))[is_legal], targets[is_legal])


@dataclass(frozen=True)
class Beliefs:
    """From recorded deals, each time with the suits in another order."""

    game: Game
    deals: Steps

    def examples(self, target: Model, seeds: np.ndarray) -> Examples:
        rng, (actions, offsets) = np.random.default_rng(seeds), self.deals
        drawn = rng.integers(len(offsets) - 1, size=len(seeds))
        steps = Steps.of_lists([actions[offsets[n] : offsets[n + 1]].tolist() for n in drawn])
        states = replay(self.game, steps).states
        states = states[states["phase"] == PLAYING]
        orders = belief_network.suit_orders(states, rng.random((len(states), SUITS)))
        places, seen = belief_network.places_of(states, orders), as_seen(states)
        is_held = (states["dealt"] & ~seen["dealt"])[..., None] >> np.arange(CARDS) & 1 > 0
        views = belief_network.views_of(seen, orders).astype(np.float16)
        return views, by_constraints(seen)[places] > 0, is_held[places]

    def loss(self, model: Model, *examples: Tensor) -> Tensor:
        views, is_possible, is_held = examples
        logits = model(views).view(-1, SUITS, SEATS - 1, HAND).masked_fill(~is_possible, ILLEGAL)
        return -torch.log_softmax(logits, dim=2)[is_held].mean()


def lesson_of(game: Game, profile: Profile, run: Run) -> tuple[View, Profile, Lesson]:
    assert game.view is not None
    if run.lesson is None:
        return game.view, profile, CardPlay(game, profile)
    arrays, _ = load_arrays(Path(str(run.teacher)))
    if run.lesson == BIDDING_LESSON:
        profile = replace(profile, hidden=(128, 128), batch=128, moves=20)
        return bid_network.VIEW, profile, Bidding(game, profile, **arrays)
    profile = replace(profile, hidden=(256, 128), learning_rate=2e-3)
    return belief_network.VIEW, profile, Beliefs(game, Steps(**arrays))
