"""Monte Carlo tree search on plain rules, for the few playouts that Python can afford.

A playout counts a little for every move that a seat made in it, whenever it made it (RAVE: Gelly
and Silver, 2007), so a hundred playouts say something of fifty moves. Wins and losses that the
tree proves are exact. Values are seat 0's, from -1 to 1, and margins count for nothing.
"""

import math
from random import Random
from typing import Any

import numpy as np

from plylake.rules.engine import Options
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.plain.engine import PlainEngine

REVISION = 1  # goes up with any change here that could change a value

EXPLORATION = 0.4
RAVE_WORTH = 40  # the most playouts of its own that a move's later appearances can be worth
PRIOR = 4  # playouts at the position's mean, with which every move starts
# To rank or to try so many moves takes about as long as a playout. So among many moves the search
# plays out several for each ranking, and waits longer before it lets a leaf grow.
MOVES_PER_PLAYOUT = 4


def _sign(payoff: float) -> int:
    return (payoff > 0) - (payoff < 0)


class _Node:
    __slots__ = ("actor", "children", "exact", "gained", "seen", "state", "total", "visits")

    def __init__(self, rules: PlainEngine, state: Any) -> None:
        self.state, (self.actor, payoff) = state, rules.status(state)
        self.exact: float | None = _sign(payoff) if self.actor == OVER else None
        self.children: dict[Any, _Node] = {}
        self.visits, self.total = 0, 0.0  # playouts through it
        self.seen, self.gained = 0, 0.0  # playouts through its parent that had its move at all

    def values(self) -> list[float]:
        """[child] For the seat to move."""
        prior, side = PRIOR * self.total / (self.visits or 1), 1 - 2 * self.actor
        values = []
        for child in self.children.values():
            if (value := child.exact) is None:
                seen = child.seen + PRIOR
                weight = RAVE_WORTH / (seen + RAVE_WORTH)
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


def _grow(rules: PlainEngine, node: _Node, moves: list[Any], rng: Random) -> None:
    rng.shuffle(moves)  # or ties would always go to the same side of the board
    node.children = {move: _Node(rules, rules.after(node.state, move)) for move in moves}
    node.settle()


def _simulate(rules: PlainEngine, root: _Node, move: Any, patience: int, rng: Random) -> None:
    node, path = root.children[move], [(root, move)]
    while node.exact is None and node.visits > patience:
        if node.actor == CHANCE:
            if (move := rng.choice(rules.moves(node.state))) not in node.children:
                node.children[move] = _Node(rules, rules.after(node.state, move))
        else:
            if not node.children:
                _grow(rules, node, rules.moves(node.state), rng)
            move = node.ranking()[0]
        path.append((node, move))
        node = node.children[move]
    value, played = rules.playout(node.state, rng) if node.exact is None else (node.exact, ((), ()))
    value, made = _sign(value), (set(played[0]), set(played[1]))
    node.visits, node.total = node.visits + 1, node.total + value
    for parent, move in reversed(path):
        parent.visits, parent.total = parent.visits + 1, parent.total + value
        if parent.actor != CHANCE:
            made[parent.actor].add(move)
            for each in made[parent.actor] & parent.children.keys():
                child = parent.children[each]
                child.seen, child.gained = child.seen + 1, child.gained + value
            if parent.children[move].exact is not None:
                parent.settle()


def _searched(rules: PlainEngine, state: Any, moves: list[Any], count: int, rng: Random) -> _Node:
    _grow(rules, root := _Node(rules, state), moves.copy(), rng)
    stride = 1 + len(moves) // MOVES_PER_PLAYOUT
    while root.visits < count:
        # Every move needs a value, even beside a sure win.
        if not (unproven := [x for x in root.ranking() if root.children[x].exact is None]):
            break
        for move in unproven[: min(stride, count - root.visits)]:
            _simulate(rules, root, move, stride, rng)
    return root


def engine_for(game: Game) -> PlainEngine:
    assert isinstance(game.adapter, PlainEngine), f"{game.name} has no plain rules"
    return game.adapter


def search(
    game: Game, positions: np.ndarray, options: Options, playouts: np.ndarray, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """[option] Its value for the mover, and [position] whether all of its values are proven.

    A position's values depend only on it, on its `playouts` and on its seed.
    """
    rules, values = engine_for(game), np.empty(len(options.actions))
    seeds, is_exact = seeds ^ rules.keys(positions).view(np.uint64), np.empty(len(positions), bool)
    for row, state in enumerate(positions["state"]):
        moves = rules.moves_of(options.actions[own := slice(*options.offsets[row : row + 2])])
        with rules.guarded(state):
            root = _searched(rules, state, moves, int(playouts[row]), Random(int(seeds[row])))
        found = dict(zip(root.children, root.values(), strict=True))
        values[own] = [found[move] for move in moves]
        is_exact[row] = all(child.exact is not None for child in root.children.values())
    return values, is_exact
