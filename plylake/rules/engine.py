"""Rules applied to whole arrays of positions, for networks and games without kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np


@dataclass(frozen=True)
class View:
    """What a network is shown: a vector, or a board as [row, column, plane]."""

    shape: tuple[int, ...]
    outputs: int = 1  # values that a network gives for one view
    symmetries: int = 1  # 2 if columns may be mirrored, 4 if rows may too, 8 if it may be turned
    unit: float | None = None  # what an output of 1 is worth, if not the game's stake
    actions: int = 0  # action numbers lie below this, where a policy can have an output for each

    @property
    def action_grid(self) -> tuple[int, ...]:
        """The rows and columns that the actions lie on, if they do. One more may be a pass."""
        for grid in (self.shape[:2], (1, self.shape[1])) if len(self.shape) == 3 else ():
            if self.actions - grid[0] * grid[1] in (0, 1):
                return grid
        return ()


@dataclass(frozen=True)
class Options:
    """Positions' legal actions, end to end. Position p has `offsets[p]:offsets[p + 1]`."""

    actions: np.ndarray
    offsets: np.ndarray

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def position(self) -> np.ndarray:
        """[option] Whose it is."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def of(self, positions: np.ndarray) -> tuple["Options", np.ndarray]:
        """Some positions' options, and where each lies among these."""
        counts = self.counts[positions]
        offsets = np.concatenate([[0], np.cumsum(counts)])
        picked = np.arange(offsets[-1]) + np.repeat(self.offsets[positions] - offsets[:-1], counts)
        return Options(self.actions[picked], offsets), picked

    def total(self, values: np.ndarray) -> np.ndarray:
        """[position] The sum of its options' values."""
        return np.bincount(self.position, values, len(self.counts))

    def first(self, marked: np.ndarray) -> np.ndarray:
        """[position] Its first marked option. Every position must have one."""
        found = np.flatnonzero(marked)
        return found[np.searchsorted(found, self.offsets[:-1])]

    def best(self, values: np.ndarray) -> np.ndarray:
        """[position] Its first option of the highest value."""
        return self.first(values == np.maximum.reduceat(values, self.offsets[:-1])[self.position])

    def drawn(self, lots: np.ndarray) -> np.ndarray:
        """[position] The option that a number in [0, 1) falls on."""
        return self.offsets[:-1] + (lots * self.counts).astype(np.int64)


class Context(NamedTuple):
    """What went before each of some positions."""

    move_no: np.ndarray  # [position] of the mover's own moves, from 1
    earlier: np.ndarray  # [position, lag] the actions before it, the latest first, or -1


class Choices(NamedTuple):
    """Options as a network takes them: option i is worth `network(views)[rows[i], slots[i]]`."""

    options: Options
    views: np.ndarray
    rows: np.ndarray
    slots: np.ndarray


class Engine(Protocol):
    """Actions must be legal, and `choices` and `views` need a seat to move in every position."""

    def options(self, states: np.ndarray) -> Options: ...

    def play(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The positions after the actions, in a new array."""

    def payoffs(self, states: np.ndarray) -> np.ndarray:
        """[position, seat]"""

    def measure(self, states: np.ndarray, actions: np.ndarray) -> dict[str, np.ndarray]:
        """A column for each of the game's own facts."""

    def choices(self, states: np.ndarray) -> Choices: ...

    def views(self, states: np.ndarray) -> np.ndarray:
        """[position, ...] The positions themselves, as a network is shown them."""


class Adapter(Engine, Protocol):
    """The engine of a game with no kernels."""

    width: int  # about the most legal moves that a seat has

    def keys(self, states: np.ndarray) -> np.ndarray:
        """[position] A 64-bit key of all that the seat to move can see."""
