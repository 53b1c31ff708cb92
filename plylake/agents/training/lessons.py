"""What a network learns from: games against itself (DQN), or a teacher's moves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor
from torch.nn import functional

from plylake.agents.settings import Profile
from plylake.agents.training.model import Model
from plylake.rules.engine import Choices
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.lockstep import Turn, play_out
from plylake.search.network import Network
from plylake.support.chance import lots, offshoots

Examples = tuple[np.ndarray, ...]  # a row for each move; the views come first
Outputs = Callable[[np.ndarray], np.ndarray]

TEACHER_TEMPERATURE = 0.05
ILLEGAL = -1e9


class Lesson(Protocol):
    def examples(self, target: Model, seeds: np.ndarray) -> Examples:
        """From a game for each seed."""

    def loss(self, model: Model, *examples: Any, **_: Any) -> Tensor:
        """Of a batch of those, as tensors."""


class _Step(NamedTuple):
    """A move in each of several games."""

    turn: Turn
    choices: Choices
    values: np.ndarray  # [option]
    best: np.ndarray  # [game] an option
    chosen: np.ndarray  # [game] an option


def _explore(
    game: Game,
    profile: Profile,
    network: Outputs,
    seeds: np.ndarray,
    keep: Callable[[_Step], Examples],
) -> tuple[list[np.ndarray], np.ndarray]:
    """Play ε-greedy games. Returns what was kept of their moves, and results from -1 to 1."""
    engine, kept = engine_of(game), []

    def choose(turn: Turn) -> np.ndarray:
        choices = engine.choices(turn.states)
        values = network(choices.views)[choices.rows, choices.slots]
        best, at_random = choices.options.best(values), choices.options.drawn(lots(turn.seeds))
        chosen = np.where(lots(offshoots(turn.seeds, 0)) < profile.exploration, at_random, best)
        kept.append(keep(_Step(turn, choices, values, best, chosen)))
        return choices.options.actions[chosen]

    payoffs = play_out(game, seeds, choose, random_steps=profile.opening).payoffs
    return list(map(np.concatenate, zip(*kept, strict=True))), 2 * game.score(payoffs) - 1


def negamax_targets(
    games: np.ndarray,
    movers: np.ndarray,
    best_values: np.ndarray,
    cuts: np.ndarray,
    results: np.ndarray,
    n_steps: int,
) -> np.ndarray:
    """What each move turned out to be worth to its mover. Moves are in order, game by game.

    That is the best value `n_steps` moves later, or at the first of the `cuts` on the way, and
    from `results` [game, seat] if the game ends first. The sign flips only if the mover there is
    the other seat, so passes and several actions in a row need no care.
    """
    moves = np.arange(len(games))
    ends = np.searchsorted(games, games, side="right")
    stops = np.append(np.flatnonzero(cuts), len(games))
    later = np.minimum(moves + n_steps, stops[np.searchsorted(stops, moves, side="right")])
    looked = np.minimum(later, ends - 1)
    estimates = np.where(movers[looked] == movers, 1, -1) * best_values[looked]
    return np.where(later < ends, estimates, results[games, movers]).astype(np.float32)


@dataclass(frozen=True)
class SelfPlay:
    """The target network also plays the games, so a target costs no further pass through it."""

    game: Game
    profile: Profile

    def examples(self, target: Model, seeds: np.ndarray) -> Examples:
        def keep(step: _Step) -> Examples:
            turn, choices, values, best, chosen = step
            shown = choices.views[choices.rows[chosen]].astype(np.float16), choices.slots[chosen]
            return turn.games, turn.states["actor"], values[best], chosen != best, *shown

        columns, results = _explore(self.game, self.profile, target.outputs, seeds, keep)
        order = np.argsort(columns[0], kind="stable")
        games, movers, best_values, explored, views, slots = (each[order] for each in columns)
        # What follows a random move says little of the moves before it. But where cards are
        # hidden, the opponent's value at the cut would say even less.
        cuts = explored & (not self.game.has_secrets)
        targets = negamax_targets(games, movers, best_values, cuts, results, self.profile.n_steps)
        return views, slots, targets

    def loss(self, model: Model, views: Tensor, slots: Tensor, targets: Tensor) -> Tensor:
        return functional.mse_loss(model(views).gather(1, slots[:, None])[:, 0], targets)


@dataclass(frozen=True)
class Imitation:
    """Predict the teacher's move, in its own games. For a game whose options each have a view."""

    game: Game
    profile: Profile
    teacher: Network

    def examples(self, target: Model, seeds: np.ndarray) -> Examples:
        def keep(step: _Step) -> Examples:
            options, shown = step.choices.options, step.choices.views
            size = len(step.best), self.game.max_actions
            at = options.position, np.arange(len(shown)) - options.offsets[options.position]
            views, values = np.zeros(size + shown.shape[1:], np.float16), np.full(size, ILLEGAL)
            views[at], values[at] = shown, step.values / TEACHER_TEMPERATURE
            return views, values.astype(np.float32)

        return tuple(_explore(self.game, self.profile, self.teacher, seeds, keep)[0])

    def loss(self, model: Model, views: Tensor, values: Tensor) -> Tensor:
        logits = model(views.flatten(0, 1)).view_as(values).masked_fill(values == ILLEGAL, ILLEGAL)
        return functional.cross_entropy(logits, values.softmax(dim=1))
