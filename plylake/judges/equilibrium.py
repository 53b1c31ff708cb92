"""The judge of a card game: what each action is worth against the equilibrium."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from plylake.judges.verdicts import Valued, ValuingJudge
from plylake.rules.interface import Game
from plylake.search.equilibrium import Tree

REVISION = 2  # goes up with any change here, in the solver or in verdicts that could change a fact
# The actions that an equilibrium mixes are worth the same, and the solver comes only near that.
SMALLEST_LOSS = 0.02
DECIMALS = 3


@cache
def _solved(game: Game) -> tuple[Tree, np.ndarray]:
    tree = Tree(game)
    return tree, tree.values(tree.solve()).round(DECIMALS)


@dataclass(frozen=True)
class EquilibriumJudge(ValuingJudge):
    """Values are chips, and use only what the mover could see."""

    game: Game
    training_runs: Sequence[str] = ()
    method = "the equilibrium"

    def __post_init__(self) -> None:
        _solved(self.game)  # now, or each thread would solve it

    @property
    def version(self) -> str:
        return f"equilibrium-{REVISION}.{self.game.version}"

    def value(self, positions: np.ndarray) -> Valued:
        (tree, worth), adapter = _solved(self.game), self.game.adapter
        assert adapter is not None
        options = adapter.options(positions)
        # An information set's decisions lie together, in the order of its options.
        firsts = np.searchsorted(tree.keys, adapter.keys(positions)) - options.offsets[:-1]
        values = worth[firsts[options.position] + np.arange(len(options.actions))]
        best = values[options.best(values)][options.position]
        values = np.where(best - values < SMALLEST_LOSS, best, values)
        return Valued(options, values, np.zeros(len(positions), np.bool_))
