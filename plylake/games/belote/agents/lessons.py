"""What Belote's card play and beliefs learn from. They share every game's training loop."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from plylake.agents.settings import Profile
from plylake.agents.training.lessons import ILLEGAL, Examples, Lesson
from plylake.agents.training.model import Model
from plylake.agents.training.runs import Run
from plylake.games.belote.agents.players import Player
from plylake.games.belote.cards import ALL_POINTS, CARDS, HAND, SEATS, SUITS
from plylake.games.belote.rules import VIEW
from plylake.games.belote.search import beliefs
from plylake.games.belote.state import BIDDING, PLAYING, as_seen
from plylake.rules.engine import View
from plylake.rules.interface import Game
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

    def loss(self, model: Model, views: Tensor, targets: Tensor) -> Tensor:
        return functional.mse_loss(model(views)[:, 0], targets)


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
        orders = beliefs.suit_orders(states, rng.random((len(states), SUITS)))
        places, seen = beliefs.places_of(states, orders), as_seen(states)
        is_held = (states["dealt"] & ~seen["dealt"])[..., None] >> np.arange(CARDS) & 1 > 0
        views = beliefs.views_of(seen, orders).astype(np.float16)
        return views, beliefs.by_constraints(seen)[places] > 0, is_held[places]

    def loss(self, model: Model, views: Tensor, is_possible: Tensor, is_held: Tensor) -> Tensor:
        logits = model(views).view(-1, SUITS, SEATS - 1, HAND).masked_fill(~is_possible, ILLEGAL)
        return -torch.log_softmax(logits, dim=2)[is_held].mean()


def card_play(game: Game, profile: Profile, run: Run) -> tuple[View, Profile, Lesson]:
    return VIEW, profile, CardPlay(game, profile)


def from_deals(game: Game, profile: Profile, run: Run) -> tuple[View, Profile, Lesson]:
    deals = Steps(**load_arrays(Path(str(run.teacher)))[0])
    profile = replace(profile, hidden=(256, 128), learning_rate=2e-3)
    return beliefs.VIEW, profile, Beliefs(game, deals)
