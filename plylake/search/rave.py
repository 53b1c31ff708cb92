"""Monte Carlo tree search on plain rules, for the few playouts that Python can afford.

A playout counts a little for every move that a seat made in it, whenever it made it (RAVE: Gelly
and Silver, 2007), so a hundred playouts say something of fifty moves. Each move starts from what
it is worth in random games as a whole. Wins and losses that the tree proves are exact. Values are
seat 0's, from -1 to 1, and margins count for nothing.
"""

import math
from collections import defaultdict
from functools import cache
from random import Random
from typing import Any, NamedTuple

import numpy as np

from plylake.rules.engine import Options
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.plain.engine import PlainEngine

REVISION = 2  # goes up with any change here that could change a value

EXPLORATION = 0.4
# The most playouts of its own that a move's later appearances are worth, for each legal move.
RAVE_WORTH = 8
PRIOR = 60  # playouts that a move's usual worth counts for
OPENING_EFFORT = 10  # that worth comes from so many searches' playouts, made from the start
# To rank or to try so many moves takes about as long as a playout. So among many moves the search
# plays out several for each ranking, and waits longer before it lets a leaf grow.
MOVES_PER_PLAYOUT = 4


def _sign(payoff: float) -> int:
    return (payoff > 0) - (payoff < 0)


class _Node:
    __slots__ = ("actor", "children", "edge", "exact", "gained", "seen", "state", "total", "visits")

    def __init__(self, rules: PlainEngine, state: Any, edge: float = 0) -> None:
        self.edge = edge  # what its move is usually worth
        self.state, (self.actor, payoff) = state, rules.status(state)
        self.exact: float | None = _sign(payoff) if self.actor == OVER else None
        self.children: dict[Any, _Node] = {}
        self.visits, self.total = 0, 0.0  # playouts through it
        self.seen, self.gained = 0, 0.0  # playouts through its parent that had its move at all

    def values(self) -> list[float]:
        """[child] For the seat to move."""
        mean, side = self.total / (self.visits or 1), 1 - 2 * self.actor
        values, worth = [], RAVE_WORTH * len(self.children)
        for child in self.children.values():
            if (value := child.exact) is None:
                seen, prior = child.seen + PRIOR, PRIOR * (mean + child.edge * (1 - mean**2))
                weight = worth / (seen + worth)
                value = (child.total + weight * (child.gained + prior)) / (
                    child.visits + weight * seen
                )
            values.append(side * value)
        return values

    def ranking(self) -> list[Any]:
        """The moves, from the one that is most worth looking into."""
        spread = EXPLORATION**2 * math.log(self.visits + 1)
        bounds = {
            move: value + (math.sqrt(spread / (child.visits + 1)) if child.exact is None else 0)
            for (move, child), value in zip(self.children.items(), self.values(), strict=True)
        }
        return sorted(bounds, key=bounds.__getitem__, reverse=True)

    def settle(self) -> None:
        proven = [child.exact for child in self.children.values() if child.exact is not None]
        side = 1 - 2 * self.actor
        if side in proven or len(proven) == len(self.children):
            self.exact = side * max(side * each for each in proven)


@cache
def _usual_edges(rules: PlainEngine, seed: int) -> dict[tuple[int, Any], float]:
    """By seat and move: how much better seat 0 does in the random games that have it."""
    rng, results, games = Random(seed), defaultdict(list), []
    for _ in range(OPENING_EFFORT * rules.playouts):
        payoff, played = rules.playout(rules.rules.start(), rng)
        games.append(_sign(payoff))
        for seat in (0, 1):
            for move in set(played[seat]):
                results[seat, move].append(games[-1])
    mean = sum(games) / len(games)
    return {key: (sum(x) - mean * len(x)) / (len(x) + PRIOR) for key, x in results.items()}


class _Search(NamedTuple):
    rules: PlainEngine
    rng: Random
    edges: dict[tuple[int, Any], float]
    trust: float  # in those

    def grow(self, node: _Node, moves: list[Any]) -> None:
        self.rng.shuffle(moves)  # or ties would always go to the same side of the board
        for move in moves:
            edge = self.trust * self.edges.get((node.actor, move), 0)
            node.children[move] = _Node(self.rules, self.rules.after(node.state, move), edge)
        node.settle()

    def simulate(self, root: _Node, move: Any, patience: int) -> None:
        rules, node, path = self.rules, root.children[move], [(root, move)]
        while node.exact is None and node.visits > patience:
            if node.actor == CHANCE:
                if (move := self.rng.choice(rules.moves(node.state))) not in node.children:
                    node.children[move] = _Node(rules, rules.after(node.state, move))
            else:
                if not node.children:
                    self.grow(node, rules.moves(node.state))
                move = node.ranking()[0]
            path.append((node, move))
            node = node.children[move]
        if node.exact is None:
            _back_up(path, *rules.playout(node.state, self.rng))
        else:
            _back_up(path, node.exact, ((), ()))

    def tree(self, state: Any, moves: list[Any], playouts: int) -> _Node:
        self.grow(root := _Node(self.rules, state), moves.copy())
        stride = 1 + len(moves) // MOVES_PER_PLAYOUT
        while root.visits < playouts:
            # Every move needs a value, even beside a sure win.
            if not (unproven := [x for x in root.ranking() if root.children[x].exact is None]):
                break
            for move in unproven[: min(stride, playouts - root.visits)]:
                self.simulate(root, move, stride)
        return root


def _back_up(path: list[tuple[_Node, Any]], payoff: float, played: Any) -> None:
    value, made = _sign(payoff), (set(played[0]), set(played[1]))
    for parent, move in reversed(path):
        chosen = parent.children[move]
        chosen.visits, chosen.total = chosen.visits + 1, chosen.total + value
        if parent.actor != CHANCE:
            made[parent.actor].add(move)
            for each in made[parent.actor] & parent.children.keys():
                child = parent.children[each]
                child.seen, child.gained = child.seen + 1, child.gained + value
            if chosen.exact is not None:
                parent.settle()
    parent.visits, parent.total = parent.visits + 1, parent.total + value


def engine_for(game: Game) -> PlainEngine:
    assert isinstance(game.adapter, PlainEngine), f"{game.name} has no plain rules"
    return game.adapter


def search(
    game: Game,
    positions: np.ndarray,
    options: Options,
    playouts: np.ndarray,
    seeds: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """[option] Its value for the mover, and [position] whether all of its values are proven.

    A position's values depend only on it, on its `playouts` and on its seed. With no `seeds` it
    is the judge's search, which shares no playout with an agent's.
    """
    rules, values = engine_for(game), np.empty(len(options.actions))
    keys, is_exact = rules.keys(positions).view(np.uint64), np.empty(len(positions), bool)
    with rules.guarded():
        edges = _usual_edges(rules, seeds is not None)
    for row, state in enumerate(positions["state"]):
        moves = rules.moves_of(options.actions[own := slice(*options.offsets[row : row + 2])])
        rng = Random(int(keys[row] if seeds is None else keys[row] ^ seeds[row]))
        trust = min(math.sqrt(playouts[row] / rules.playouts), 1)
        with rules.guarded(state):
            root = _Search(rules, rng, edges, trust).tree(state, moves, int(playouts[row]))
        found = dict(zip(root.children, root.values(), strict=True))
        values[own] = [found[move] for move in moves]
        is_exact[row] = all(child.exact is not None for child in root.children.values())
    return values, is_exact
