"""Search trees, one for each game, and the kernels that walk them. They know no rules.

Moves are picked as in Danihelka and others, "Policy improvement by planning with Gumbel" (2022).
A worth runs from -1 to 1. A node's is for seat 0, and an edge's for the seat that would play it.
"""

from typing import NamedTuple

import numpy as np

from plylake.rules.interface import State
from plylake.support.jit import helper, kernel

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
def descend(forest: Forest, turns: np.ndarray, leaves: np.ndarray) -> int:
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
def sprout(forest: Forest, start: int, stop: int, actions: np.ndarray, logits: np.ndarray) -> None:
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
def conclude(forest: Forest, merits: np.ndarray, roots: int) -> None:
    """Bring the roots' edges up to date, and write how the last halving would rank them."""
    for node in forest.nodes[:roots]:
        edges = forest.edges[node.first : node.stop]
        scale = _improve(edges, node)[1]
        for index, edge in enumerate(edges):
            at = node.first + index
            merits[at] = forest.noise[at] + edge.logit + scale * edge.worth
