"""Monte Carlo tree search guided by a network, for two seats with nothing hidden and no luck.

It searches many positions at once, so that each call of the network has a leaf from every one.
Each game has a tree, and the kernels that walk the trees know no rules. Moves are picked as in
Danihelka and others, "Policy improvement by planning with Gumbel" (2022). A worth runs from -1 to
1. A node's is for seat 0, and an edge's for the seat that would play it.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from plylake.rules.engine import Options
from plylake.rules.interface import OVER, Game, State
from plylake.rules.kernel_engine import engine_of
from plylake.support.chance import lots, offshoots
from plylake.support.jit import helper, kernel
from plylake.support.parallel import slices

NONE = -1
# A worth of 1 counts for (CAUTION + the most visits of any move) * TRUST in a policy's logits.
CAUTION, TRUST = 50, 0.5

NODE = np.dtype(
    [
        ("first", "i8"),  # of its edges
        ("stop", "i8"),  # one past its last; a finished game has none
        ("worth", "f8"),  # by the network alone
        ("sign", "f8"),  # 1 if seat 0 is to move, else -1
        ("entry", "i8"),  # the edge that leads here
    ]
)
EDGE = np.dtype(
    [
        ("action", "i8"),
        ("parent", "i8"),
        ("child", "i8"),
        ("visits", "i8"),
        ("total", "f8"),  # of the worths that its visits found
        ("logit", "f8"),
        ("prior", "f8"),
        ("worth", "f8"),  # this and the next are as `_improve` last left them
        ("share", "f8"),
    ]
)

MOST_CANDIDATES = 16  # moves at a root that get a visit
BYTES_AT_ONCE = 2**27  # of trees

# From views to [view, output]: a logit for each action, and last the worth to the seat to move.
Evaluator = Callable[[np.ndarray], np.ndarray]


class Forest(NamedTuple):
    """The roots are the first nodes, and so their edges are the first edges."""

    nodes: np.ndarray
    edges: np.ndarray
    noise: np.ndarray  # [edge of a root] Gumbel's


@helper
def _goes_on(node: State) -> bool:
    return node.stop > node.first


@helper
def _improve(edges: np.ndarray, node: State) -> tuple[int, float]:
    """Give each edge its worth, and its share in the improved policy.

    Returns the visits in all, and the logits that a worth of 1 counts for.
    """
    visits, most, seen, weighted = 0, 0, 1e-30, 0.0
    for edge in edges:
        if edge.visits:
            edge.worth = edge.total / edge.visits
            visits, most = visits + edge.visits, max(most, edge.visits)
            seen, weighted = seen + edge.prior, weighted + edge.prior * edge.worth
    unvisited = (node.sign * node.worth + visits * weighted / seen) / (1 + visits)
    scale, top, total = (CAUTION + most) * TRUST, -np.inf, 0.0
    for edge in edges:
        if not edge.visits:
            edge.worth = unvisited
        top = max(top, edge.logit + scale * edge.worth)
    for edge in edges:
        edge.share = np.exp(edge.logit + scale * edge.worth - top)
        total += edge.share
    for edge in edges:
        edge.share /= total
    return visits, scale


@helper
def _pick_at_root(forest: Forest, node: State, turn: int) -> int:
    """The best of the moves that have had `turn` visits, which are those still in the running."""
    edges, pick, best = forest.edges[node.first : node.stop], 0, -np.inf
    scale = _improve(edges, node)[1]
    for index, edge in enumerate(edges):
        merit = forest.noise[node.first + index] + edge.logit + scale * edge.worth
        if edge.visits == turn and merit > best:
            pick, best = index, merit
    return node.first + pick


@helper
def _pick_below(forest: Forest, node: State) -> int:
    """The move whose visits lag furthest behind its share."""
    edges, pick, best = forest.edges[node.first : node.stop], 0, -np.inf
    visits = _improve(edges, node)[0]
    for index, edge in enumerate(edges):
        if edge.share - edge.visits / (1 + visits) > best:
            pick, best = index, edge.share - edge.visits / (1 + visits)
    return node.first + pick


@helper
def _back_up(forest: Forest, at: int, worth: float) -> None:
    while at != NONE:
        edge = forest.edges[at]
        parent = forest.nodes[edge.parent]
        edge.visits += 1
        edge.total += parent.sign * worth
        at = parent.entry


@kernel
def _descend(forest: Forest, turns: np.ndarray, leaves: np.ndarray) -> int:
    """Walk each tree to an edge that has no child yet, list those, and return their number.

    A walk that meets a finished game is backed up at once.
    """
    count = 0
    for root, turn in enumerate(turns):
        at = _pick_at_root(forest, forest.nodes[root], turn)
        while forest.edges[at].child != NONE and _goes_on(forest.nodes[forest.edges[at].child]):
            at = _pick_below(forest, forest.nodes[forest.edges[at].child])
        if forest.edges[at].child == NONE:
            leaves[count], count = at, count + 1
        else:
            _back_up(forest, at, forest.nodes[forest.edges[at].child].worth)
    return count


@kernel
def _sprout(forest: Forest, start: int, stop: int, actions: np.ndarray, logits: np.ndarray) -> None:
    """Give these new nodes their edges, which `actions` and `logits` list, and back them up."""
    for number in range(start, stop):
        node = forest.nodes[number]
        edges = forest.edges[node.first : node.stop]
        listed = node.first - forest.nodes[start].first
        top, total = -np.inf, 0.0
        for index, edge in enumerate(edges):
            edge.action, edge.logit = actions[listed + index], logits[listed + index]
            edge.parent, edge.child, edge.visits, edge.total = number, NONE, 0, 0
            top = max(top, edge.logit)
        for edge in edges:
            edge.prior = np.exp(edge.logit - top)
            total += edge.prior
        for edge in edges:
            edge.prior /= total
        if node.entry != NONE:
            forest.edges[node.entry].child = number
            _back_up(forest, node.entry, node.worth)


@kernel
def _conclude(forest: Forest, merits: np.ndarray, roots: int) -> None:
    """Bring the roots' edges up to date, and write how the last halving would rank them."""
    for node in forest.nodes[:roots]:
        edges = forest.edges[node.first : node.stop]
        scale = _improve(edges, node)[1]
        for index, edge in enumerate(edges):
            at = node.first + index
            merits[at] = forest.noise[at] + edge.logit + scale * edge.worth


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
        _sprout(self.forest, start, self._nodes, options.actions, logits)

    def simulate(self, turns: np.ndarray) -> None:
        leaves = np.empty(len(turns), np.int64)
        if len(leaves := leaves[: _descend(self.forest, turns, leaves)]):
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
    _conclude(trees.forest, merits, len(states))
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
