"""Search many positions at once, so that each call of the network has a leaf from every one."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from plylake.rules.engine import Options
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.search.mcts.forest import EDGE, NODE, NONE, Forest, conclude, descend, sprout
from plylake.support.chance import lots, offshoots
from plylake.support.parallel import slices

MOST_CANDIDATES = 16  # moves at a root that get a visit
BYTES_AT_ONCE = 2**27  # of trees

# From views to [view, output]: a logit for each action, and last the worth to the seat to move.
Evaluator = Callable[[np.ndarray], np.ndarray]


class Found(NamedTuple):
    options: Options
    ranks: np.ndarray  # [option] the highest is the one to play
    policy: np.ndarray  # [option] the network's, improved by the search
    worths: np.ndarray  # [option] to its mover


def worth_of(game: Game, payoffs: np.ndarray) -> np.ndarray:
    """From -1 to 1. Winning matters most, and yet a smaller loss is always better."""
    return np.cbrt(payoffs / game.most_payoff)


@cache
def _halving(simulations: int) -> np.ndarray:
    """[candidates, simulation] The visits so far of the move whose turn it is.

    The candidates take turns, and the worse half drops out after each equal part of the budget.
    """
    table = np.tile(np.arange(simulations), (MOST_CANDIDATES + 1, 1))
    for candidates in range(2, MOST_CANDIDATES + 1):
        turns: list[int] = []
        left, parts = candidates, math.ceil(math.log2(candidates))
        while len(turns) < simulations:
            for _ in range(max(1, simulations // (parts * left))):
                turns += [turns[-1] + 1 if turns else 0] * left
            left = max(2, left // 2)
        table[candidates] = turns[:simulations]
    return table


class _Search:
    def __init__(self, game: Game, evaluate: Evaluator, noise: np.ndarray, nodes: int) -> None:
        self._game, self._engine, self._evaluate = game, engine_of(game), evaluate
        # Room for edges that are never made takes no memory.
        edges = np.empty(nodes * game.max_actions, EDGE)
        self.forest = Forest(np.empty(nodes, NODE), edges, noise)
        self._states, self._nodes, self._edges = np.empty(nodes, game.state), 0, 0

    def add(self, states: np.ndarray, entries: np.ndarray | int) -> None:
        """A finished game gets its result. No network is asked about it."""
        options, live = self._engine.options(states), states["actor"] != OVER
        outputs = self._evaluate(self._engine.views(states[live])) if live.any() else None
        start, self._nodes = self._nodes, self._nodes + len(states)
        self._states[start : self._nodes], nodes = states, self.forest.nodes[start : self._nodes]
        bounds = self._edges + options.offsets
        nodes["first"], nodes["stop"] = bounds[:-1], bounds[1:]
        nodes["sign"], nodes["entry"] = 1 - 2 * states["actor"], entries
        logits, self._edges = np.empty(0, np.float32), bounds[-1]
        if outputs is not None:
            nodes["worth"][live] = nodes["sign"][live] * outputs[:, -1]
            logits = outputs[(live.cumsum() - 1)[options.position], options.actions]
        if not live.all():
            nodes["worth"][~live] = worth_of(self._game, self._engine.payoffs(states[~live])[:, 0])
        sprout(self.forest, start, self._nodes, options.actions, logits)

    def simulate(self, turns: np.ndarray) -> None:
        leaves = np.empty(len(turns), np.int64)
        if len(leaves := leaves[: descend(self.forest, turns, leaves)]):
            parents, actions = (self.forest.edges[name][leaves] for name in ("parent", "action"))
            self.add(self._engine.play(self._states[parents], actions), leaves)


def _search_together(
    game: Game, evaluate: Evaluator, states: np.ndarray, seeds: np.ndarray, simulations: int
) -> np.ndarray:
    options = engine_of(game).options(states)
    noise = -np.log(-np.log(lots(offshoots(seeds[options.position], options.actions))))
    trees = _Search(game, evaluate, noise, len(states) * (simulations + 1))
    trees.add(states, NONE)
    candidates = np.minimum(options.counts, np.clip(simulations // 2, 2, MOST_CANDIDATES))
    for turns in _halving(simulations)[candidates].T.copy():
        trees.simulate(turns)
    merits = np.empty(len(noise))
    conclude(trees.forest, merits, len(states))
    edges = trees.forest.edges[: len(noise)]
    # The budget may end in the middle of a round, so a finalist may be one visit short.
    most = np.maximum.reduceat(edges["visits"], options.offsets[:-1])[options.position]
    standing = np.minimum(edges["visits"], np.maximum(most - 1, 1))
    ranks = np.lexsort((merits, standing)).argsort()
    return np.stack([ranks, edges["share"], edges["worth"]])


def search(
    game: Game, evaluate: Evaluator, states: np.ndarray, seeds: np.ndarray, simulations: int
) -> Found:
    """Every position must have a seat to move. Its seed decides which moves are tried."""
    tree = (simulations + 1) * (game.max_actions * EDGE.itemsize + game.state.itemsize)
    parts = slices(len(states), max(1, BYTES_AT_ONCE // tree))
    columns = [_search_together(game, evaluate, states[x], seeds[x], simulations) for x in parts]
    return Found(engine_of(game).options(states), *np.hstack(columns))
