"""A network as a judge: a game's own evaluator, or the reference network of any study."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from plylake.judges.verdicts import REVISION, Valued, ValuingJudge
from plylake.rules.engine import Options
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.search.network import Network
from plylake.support.parallel import slices

# Matrix products round differently in batches of different sizes. This hides nearly all of that.
VALUE_STEP = 2**-10

# So many of the best plays are looked into, if within so many times `small_loss` of the first.
CANDIDATES, WINDOW = 5, 8
ROLLS_PER_PASS = 200  # so that the views stay in the processor's cache


def deepened(
    game: Game,
    options: Options,
    values: np.ndarray,
    after: np.ndarray,
    look_ahead: Callable[[np.ndarray], np.ndarray],
    also: np.ndarray | bool = False,
) -> np.ndarray:
    """[option] The values, with `look_ahead`'s for the close options, and `also` for those."""
    own = options.position
    rank = np.empty(len(values), int)
    rank[np.lexsort((-values, own))] = np.arange(len(values)) - options.offsets[own]
    behind = values[options.best(values)][own] - values
    close = (rank < CANDIDATES) & (behind <= WINDOW * game.small_loss) | also
    close &= (options.total(close)[own] > 1) & (after["actor"] != OVER)
    change = np.zeros(len(values))
    if close.any():
        change[close] = look_ahead(close) - values[close]
    # The other plays keep their distance from the candidates.
    usual = options.total(change) / np.maximum(options.total(close), 1)
    return values + np.where(close, change, usual[own])


@dataclass(frozen=True)
class NetworkJudge(ValuingJudge):
    """Values are in the payoff's unit. Where only the winner counts, they run from -1 to 1."""

    game: Game
    name: str
    network: Network
    training_runs: Sequence[str]
    looks_ahead: bool = False  # to the best reply after each roll, where a roll follows every play

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256(
            repr((REVISION, self.game.name, self.game.version, self.looks_ahead)).encode()
        )
        for array in (*self.network.weights, *self.network.biases):
            digest.update(array.astype("<f4").tobytes())
        return f"{self.name}-{digest.hexdigest()[:8]}"

    def save(self, path: Path) -> None:
        fields = ("name", "training_runs", "looks_ahead")
        self.network.save(path, {field: getattr(self, field) for field in fields})

    @classmethod
    def load(cls, game: Game, path: Path) -> Self:
        network, about = Network.load(game, path)
        return cls(game=game, network=network, **about)

    def _at_a_glance(self, positions: np.ndarray) -> tuple[Options, np.ndarray]:
        choices = engine_of(self.game).choices(positions)
        assert self.game.view is not None
        unit = self.game.view.unit or self.game.stake or 1
        return choices.options, self.network.values(choices) * unit

    def _after_the_reply(self, played: np.ndarray) -> np.ndarray:
        """[position] Its worth to the seat that has just played, as a mean over the rolls."""
        engine = engine_of(self.game)
        rolls = engine.options(played)
        keys = rolls.position * (rolls.actions.max() + 1) + rolls.actions
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        owners = rolls.position[first]
        rolled, replies = engine.play(played[owners], rolls.actions[first]), np.empty(len(first))
        for part in slices(len(rolled), ROLLS_PER_PASS):
            options, values = self._at_a_glance(rolled[part])
            replies[part] = np.maximum.reduceat(values, options.offsets[:-1])
        return np.asarray(-np.bincount(owners, counts * replies) / rolls.counts)

    @property
    def method(self) -> str:
        return "the network, looking a roll ahead" if self.looks_ahead else "the network"

    def value(self, positions: np.ndarray) -> Valued:
        options, values = self._at_a_glance(positions)
        if self.looks_ahead:
            after = engine_of(self.game).play(positions[options.position], options.actions)
            values = deepened(
                self.game, options, values, after, lambda rows: self._after_the_reply(after[rows])
            )
        steps = np.rint(values / VALUE_STEP)
        return Valued(options, steps * VALUE_STEP, np.zeros(len(positions), np.bool_))
