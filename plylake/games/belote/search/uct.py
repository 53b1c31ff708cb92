"""Information-set MCTS (Cowling, Powley and Whitehouse, 2012), with one tree for all the deals.

Each iteration draws a deal, and a card's exploration counts only the iterations in which it could
be played. With the true deal every time, that is plain UCT.
"""

from typing import NamedTuple

import numpy as np

from plylake.games.belote.auction import lead_of
from plylake.games.belote.cards import CARDS, lowest, named, nth, size
from plylake.games.belote.search.habits import roll_out
from plylake.games.belote.search.worlds import WORLD, draw_deal, set_table
from plylake.games.belote.tricks import TABLE, lay, playable
from plylake.rules.interface import OVER, State
from plylake.support.chance import below
from plylake.support.jit import helper, kernel

EXPLORATION = 300  # points
RANDOMNESS = 0.15  # of a rollout's cards
PER_POINT = 2  # what a card point adds to the score, or all would be one once a contract is settled

NODE = np.dtype(
    [(name, "i4") for name in ("child", "sibling", "parent", "card", "team")]
    + [(name, "f4") for name in ("visits", "offers", "total")]
)


class _Room(NamedTuple):
    nodes: np.ndarray
    tables: np.ndarray  # [1]
    worlds: np.ndarray  # [1]


@helper
def _descend(nodes: np.ndarray, used: int, table: State, stream: np.ndarray) -> int:
    """Play down the tree, and return the last node. It is the new node `used` if one was made."""
    at = 0
    while table.actor != OVER:
        untried, child, pick, best = playable(table), nodes[at].child, 0, -np.inf
        while child:
            node = nodes[child]
            if untried >> node.card & 1:
                untried ^= 1 << node.card
                node.offers += 1
                doubt = np.sqrt(np.log(node.offers) / node.visits)
                if node.total / node.visits + EXPLORATION * doubt > best:
                    pick, best = child, node.total / node.visits + EXPLORATION * doubt
            child = node.sibling
        if untried:
            node = nodes[used]
            node.child, node.sibling, node.parent = 0, nodes[at].child, at
            node.card, node.team = nth(untried, below(stream, size(untried))), table.actor & 1
            node.visits, node.offers, node.total, nodes[at].child = 0, 1, 0, used
            lay(table, node.card)
            return used
        at = pick
        lay(table, nodes[at].card)
    return at


@helper
def _grow(state: State, chances: np.ndarray, stream: np.ndarray, room: _Room) -> None:
    nodes, table, world, takers = room.nodes, room.tables[0], room.worlds[0], state.taker & 1
    nodes[0].child, used = 0, 1
    for _ in range(len(nodes) - 1):
        if chances.size:
            draw_deal(state, chances, stream, world)
        dealt = world.dealt if chances.size else state.dealt
        set_table(state, dealt, table)
        at = _descend(nodes, used, table, stream)
        used += at == used
        roll_out(table, takers, RANDOMNESS, stream)
        points = table.points[takers]
        gain = lead_of(state, dealt, points, takers) + PER_POINT * points
        while at:
            node = nodes[at]
            node.visits += 1
            node.total += gain if node.team == takers else -gain
            at = node.parent


@kernel
def _visit_all(
    states: np.ndarray, chances: np.ndarray, streams: np.ndarray, room: _Room, visits: np.ndarray
) -> None:
    for row, state in enumerate(states):
        _grow(state, chances[row], streams[row : row + 1], room)
        child = room.nodes[0].child
        while child:
            node = room.nodes[child]
            visits[row, lowest(named(1 << node.card, state.trump))] = node.visits
            child = node.sibling


def visits_by_card(
    states: np.ndarray, chances: np.ndarray | None, seeds: np.ndarray, iterations: int
) -> np.ndarray:
    """[position, named card] With no `chances` it looks at every hand."""
    room = _Room(np.zeros(iterations + 1, NODE), np.zeros(1, TABLE), np.zeros(1, WORLD))
    chances = np.empty((len(states), 0, 0)) if chances is None else chances
    visits = np.zeros((len(states), CARDS))
    _visit_all(np.array(states), chances, np.array(seeds, np.uint64), room, visits)
    return visits
