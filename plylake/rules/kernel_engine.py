"""The engine of a game whose rules are kernels.

An option's view is the position that it leads to. So a network learns one value for a position
however it was reached, and needs no output for each of backgammon's countless turns.
"""

import math
from dataclasses import dataclass

import numpy as np

from plylake.rules.engine import Choices, Engine, Options
from plylake.rules.interface import Game, horizon, legal, measure, observe, payoff, play, spell
from plylake.support.jit import kernel


@kernel
def _list_all(states: np.ndarray, actions: np.ndarray, offsets: np.ndarray) -> None:
    for row, state in enumerate(states):
        offsets[row + 1] = offsets[row] + legal(state, actions[offsets[row] :])


@kernel
def _play_all(states: np.ndarray, actions: np.ndarray) -> None:
    for row, state in enumerate(states):
        play(state, actions[row])


@kernel
def _pay_all(states: np.ndarray, payoffs: np.ndarray) -> None:
    for row, state in enumerate(states):
        for seat in range(payoffs.shape[1]):
            payoffs[row, seat] = payoff(state, seat)


@kernel
def _view_all(
    states: np.ndarray, actions: np.ndarray, offsets: np.ndarray, spare: np.ndarray, out: np.ndarray
) -> None:
    for row, state in enumerate(states):
        for option in range(offsets[row], offsets[row + 1]):
            spare[0] = state
            play(spare[0], actions[option])
            observe(spare[0], state.actor, out[option])


@kernel
def _observe_all(states: np.ndarray, out: np.ndarray) -> None:
    for row, state in enumerate(states):
        observe(state, 1 - state.actor, out[row])


@kernel
def _horizons(states: np.ndarray, out: np.ndarray) -> None:
    for row, state in enumerate(states):
        out[row] = horizon(state)


@kernel
def _measure_all(
    before: np.ndarray, actions: np.ndarray, after: np.ndarray, out: np.ndarray
) -> None:
    for row, action in enumerate(actions):
        measure(before[row], action, after[row], out[row])


@kernel
def _spell_all(before: np.ndarray, codes: np.ndarray, after: np.ndarray) -> None:
    for row, action in enumerate(codes):
        codes[row] = spell(before[row], action, after[row])


@dataclass(frozen=True)
class KernelEngine:
    game: Game

    def options(self, states: np.ndarray) -> Options:
        room = self.game.action_buffer(len(states)).ravel()
        offsets = np.zeros(len(states) + 1, np.int64)
        _list_all(np.ascontiguousarray(states), room, offsets)
        return Options(room[: offsets[-1]].copy(), offsets)

    def play(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        after = states.copy()
        _play_all(after, np.array(actions, np.int64))
        return after

    def payoffs(self, states: np.ndarray) -> np.ndarray:
        payoffs = np.empty((len(states), self.game.seats))
        _pay_all(np.ascontiguousarray(states), payoffs)
        return payoffs

    def measure(self, states: np.ndarray, actions: np.ndarray) -> dict[str, np.ndarray]:
        facts = np.zeros((len(states), len(self.game.facts)), np.int64)
        _measure_all(states, actions, self.play(states, actions), facts)
        return dict(zip(self.game.facts, facts.T, strict=True))

    def choices(self, states: np.ndarray) -> Choices:
        assert self.game.view is not None
        options, shape = self.options(states), self.game.view.shape
        count, spare = len(options.actions), np.zeros(1, self.game.state)
        views = np.zeros((count, np.prod(shape)), np.float32)
        _view_all(np.ascontiguousarray(states), options.actions, options.offsets, spare, views)
        return Choices(
            options, views.reshape(count, *shape), np.arange(count), np.zeros(count, int)
        )

    def views(self, states: np.ndarray) -> np.ndarray:
        assert self.game.view is not None
        views = np.zeros((len(states), math.prod(self.game.view.shape)), np.float32)
        _observe_all(np.ascontiguousarray(states), views)
        return views.reshape(-1, *self.game.view.shape)

    def horizons(self, states: np.ndarray) -> np.ndarray:
        out = np.empty(len(states), np.int64)
        _horizons(np.ascontiguousarray(states), out)
        return out


def engine_of(game: Game) -> Engine:
    return game.adapter or KernelEngine(game)


def spelled(game: Game, states: np.ndarray, actions: np.ndarray) -> list[str]:
    """Legal actions in the game's standard notation."""
    codes = np.array(actions, np.int64)
    if not game.adapter:
        _spell_all(np.ascontiguousarray(states), codes, KernelEngine(game).play(states, codes))
    return list(map(game.notation, codes.tolist()))
