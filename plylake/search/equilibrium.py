"""An equilibrium of a small two-player game with hidden cards, by CFR+.

A *decision* is an action at an information set: all that a seat can see, and what it does there.
A strategy gives each decision its probability.
"""

from typing import NamedTuple

import numpy as np

from plylake.rules.interface import CHANCE, OVER, Game

ITERATIONS = 1000
# Every action keeps this much probability, so that a seat has beliefs wherever play may lead.
TREMBLE = 1e-4


class _Level(NamedTuple):
    """The moves made after a given number of steps, each of which leads to a node."""

    parent: np.ndarray  # [move] a node of the level before
    seat: np.ndarray  # [move]
    decision: np.ndarray  # [move]
    payoff: np.ndarray  # [move] seat 0's if the move ends the game, else 0


class Tree:
    """The whole game: a deal, and then only the seats' actions."""

    def __init__(self, game: Game) -> None:
        engine = game.adapter
        assert engine is not None and game.start()["actor"] == CHANCE
        deals, ways = np.unique(engine.options(game.start()).actions, return_counts=True)
        self._chances = ways / ways.sum()
        states = engine.play(np.repeat(game.start(), len(deals)), deals)
        levels, choices = [], []
        while len((options := engine.options(states)).actions):
            before = states[options.position]
            states = engine.play(before, options.actions)
            payoff = np.where(states["actor"] == OVER, engine.payoffs(states)[:, 0], 0)
            levels.append((options.position, before["actor"], payoff))
            choices.append(np.column_stack([engine.keys(before), options.actions, before["actor"]]))
        decisions, numbers = np.unique(np.concatenate(choices), axis=0, return_inverse=True)
        by_level = np.split(numbers, np.cumsum([len(each) for each in choices])[:-1])
        self._levels = [
            _Level(parent, seat, decision, payoff)
            for (parent, seat, payoff), decision in zip(levels, by_level, strict=True)
        ]
        self.keys, self.actions, self.seats = decisions.T  # [decision], sorted in that order
        self._sets = np.unique(self.keys, return_inverse=True)[1]

    def _by_set(self, numbers: np.ndarray) -> np.ndarray:
        """[decision] The sum over its information set."""
        return np.bincount(self._sets, numbers)[self._sets]

    def shares(self, weights: np.ndarray) -> np.ndarray:
        """The strategy that is proportional to `weights`, and even where they are all zero."""
        weights = weights + (self._by_set(weights) == 0)
        return weights / self._by_set(weights)

    def _reaches(self, strategy: np.ndarray, seat: int) -> list[np.ndarray]:
        """For each level's moves, how likely chance and `seat` are to allow them."""
        reaches = [self._chances]
        for level in self._levels:
            own = np.where(level.seat == seat, strategy[level.decision], 1)
            reaches.append(reaches[-1][level.parent] * own)
        return reaches[1:]

    def _summed(self, numbers: list[np.ndarray]) -> np.ndarray:
        """[decision] The sum of a number for each move."""
        decisions = np.concatenate([level.decision for level in self._levels])
        return np.bincount(decisions, np.concatenate(numbers), len(self.keys))

    def _walk(self, strategy: np.ndarray, seat: int, *, best: bool) -> tuple[np.ndarray, float]:
        """The counterfactual values of `seat`'s decisions, and its mean payoff.

        With `best`, it plays the best response in place of its part of the strategy.
        """
        reaches, total = self._reaches(strategy, 1 - seat), np.zeros(len(self.keys))
        sizes = [len(self._chances), *map(len, reaches)]
        below: np.ndarray = np.zeros(sizes[-1])
        for depth, level in reversed(list(enumerate(self._levels))):
            worth = below + level.payoff * (-1 if seat else 1)
            total += np.bincount(level.decision, reaches[depth] * worth, len(total))
            played = strategy
            if best:
                top = np.full(len(total), -np.inf)
                np.maximum.at(top, self._sets, total)
                played = np.where(self.seats == seat, self.shares(total == top[self._sets]), played)
            below = np.bincount(level.parent, played[level.decision] * worth, sizes[depth])
        return total, float(below @ self._chances)

    def payoff(self, strategy: np.ndarray) -> float:
        """Seat 0's mean when both seats play `strategy`."""
        return self._walk(strategy, 0, best=False)[1]

    def exploitability(self, strategy: np.ndarray) -> float:
        """What a best response wins in a hand, on average over the two seats."""
        return sum(self._walk(strategy, seat, best=True)[1] for seat in (0, 1)) / 2

    def values(self, strategy: np.ndarray) -> np.ndarray:
        """[decision] What its seat can expect of it, given what it sees."""
        values = np.empty(len(self.keys))
        for seat in (0, 1):
            own = self.seats == seat
            reach = self._summed(self._reaches(strategy, 1 - seat))
            values[own] = self._walk(strategy, seat, best=False)[0][own] / reach[own]
        return values

    def solve(self, iterations: int = ITERATIONS) -> np.ndarray:
        regrets, average = np.zeros((2, len(self.keys)))
        for iteration in range(1, iterations + 1):
            for seat in (0, 1):
                own, intended = self.seats == seat, self.shares(regrets)
                strategy = self.shares(intended + TREMBLE)
                values, _ = self._walk(strategy, seat, best=False)
                gains = values - self._by_set(intended * values)
                regrets[own] = np.maximum(regrets + gains, 0)[own]
                average[own] += iteration * self._summed(self._reaches(strategy, seat))[own]
        return self.shares(average)
