"""Card players by rules and by tree search, and `Player`, which is a card player and a bidder.

The rules of thumb look at the mover's hand, and at no other.

`TreePlayer` uses information-set MCTS (Cowling, Powley and Whitehouse, 2012), with one tree for all
the deals. Each iteration draws a deal, and a card's exploration counts only the iterations in which
it could be played. With the true deal every time, that is plain UCT.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plylake.agents.field import Chooser
from plylake.games.belote.agents.bidders import RULE_BIDDERS
from plylake.games.belote.auction import is_taking, lead_of
from plylake.games.belote.cards import (
    CARDS,
    FIRST_TRUMP,
    POINTS,
    SEATS,
    TABLE,
    TRUMPS,
    above,
    beating,
    lay,
    lowest,
    named,
    nth,
    playable,
    ranked,
    size,
    suit_of,
)
from plylake.games.belote.search.beliefs import (
    WORLD,
    Belief,
    draw_deal,
    set_table,
    unseen_by_mover,
)
from plylake.games.belote.state import BIDDING, as_seen
from plylake.rules.interface import OVER, Game, State
from plylake.rules.kernel_engine import engine_of
from plylake.support.chance import below, lots, offshoots, uniform
from plylake.support.jit import helper, kernel, subroutine

EXPLORATION = 300  # points
RANDOMNESS = 0.15  # of a rollout's cards
PER_POINT = 2  # what a card point adds to the score, or all would be one once a contract is settled

NODE = np.dtype(
    [(name, "i4") for name in ("child", "sibling", "parent", "card", "team")]
    + [(name, "f4") for name in ("visits", "offers", "total")]
)


@helper
def _merit_of_lead(hand: int, unseen: int, card: int, is_taking: bool) -> int:
    is_master, length = unseen & suit_of(card) & above(card) == 0, size(hand & suit_of(card))
    if card >= FIRST_TRUMP:
        if not (is_taking and unseen & TRUMPS):
            return 30 * is_master - 40 - POINTS[card]
        return 120 if is_master else 40 * (length > 1) - POINTS[card]
    may_be_ruffed = unseen & TRUMPS != 0 and size(unseen & suit_of(card)) < 3
    if is_master and not may_be_ruffed:
        return 60 + POINTS[card]
    guards_ten = hand & suit_of(card) & 0x404040 != 0 and length == 2
    return 10 - 3 * POINTS[card] - length - 8 * guards_ten


@helper
def _merit_of_answer(table: State, hand: int, unseen: int, card: int) -> int:
    takes, is_trump = beating(table.top) >> card & 1, card >= FIRST_TRUMP
    top = card if takes else table.top
    is_master = unseen & suit_of(card) & above(card) == 0
    is_ruff = top >= FIRST_TRUMP > table.led
    is_safe = table.place == SEATS - 1 or is_ruff or unseen & suit_of(top) & above(top) == 0
    if (takes or table.winner == table.actor ^ 2) and is_safe:
        if is_trump:
            return 60 + POINTS[card] * (not is_master) // 2 - 10 * is_master
        return 100 + POINTS[card] - 14 * (is_master and not takes)
    return -4 * POINTS[card] - 20 * is_trump - 10 * is_master - (card & 7)


@subroutine
def usual_card(table: State, unseen: int, is_taking: bool) -> int:
    """Draw trumps as the takers, cash top cards, load the team's tricks, and else play low."""
    hand, choices, best, most = table.held[table.actor], playable(table), 0, -1000
    while choices:
        card, choices = lowest(choices), choices & (choices - 1)
        if table.place:
            merit = _merit_of_answer(table, hand, unseen, card)
        else:
            merit = _merit_of_lead(hand, unseen, card, is_taking)
        if merit > most:
            best, most = card, merit
    return best


@helper
def any_card(table: State, stream: np.ndarray) -> int:
    choices = playable(table)
    return (
        nth(choices, below(stream, size(choices))) if choices & (choices - 1) else lowest(choices)
    )


@helper
def roll_out(table: State, takers: int, randomness: float, stream: np.ndarray) -> None:
    """Play to the end, each card at random with that chance and else by the rules of thumb."""
    while table.actor != OVER:
        seat = table.actor
        if randomness == 1 or uniform(stream) < randomness:
            lay(table, any_card(table, stream))
        else:
            unseen = table.held[seat ^ 1] | table.held[seat ^ 2] | table.held[seat ^ 3]
            lay(table, usual_card(table, unseen, seat & 1 == takers))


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
    states: np.ndarray, chances: np.ndarray, streams: np.ndarray, room: _Room, roots: np.ndarray
) -> None:
    for row, state in enumerate(states):
        _grow(state, chances[row], streams[row : row + 1], room)
        child = room.nodes[0].child
        while child:
            node = room.nodes[child]
            roots[row, lowest(named(1 << node.card, state.trump))] = node
            child = node.sibling


@dataclass(frozen=True)
class TreePlayer:
    iterations: int
    belief: Belief | None  # with none it must be shown every hand

    def search(self, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """[position, named card] Its node."""
        room = _Room(np.zeros(self.iterations + 1, NODE), np.zeros(1, TABLE), np.zeros(1, WORLD))
        chances = self.belief(states) if self.belief else np.empty((len(states), 0, 0))
        roots = np.zeros((len(states), CARDS), NODE)
        _visit_all(np.array(states), chances, np.array(seeds, np.uint64), room, roots)
        return roots

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return self.search(states, seeds)["visits"].argmax(axis=1)


class RandomPlayer:
    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        options = engine_of(game).options(states)
        return options.actions[options.drawn(lots(seeds))]


@kernel
def _usual_cards(states: np.ndarray, out: np.ndarray) -> None:
    for row, state in enumerate(states):
        unseen = ranked(unseen_by_mover(state), state.trump)
        card = usual_card(state, unseen, is_taking(state, state.actor))
        out[row] = lowest(named(1 << card, state.trump))


class HeuristicPlayer:
    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        out = np.empty(len(states), np.int64)
        _usual_cards(np.array(states), out)
        return out


@dataclass(frozen=True)
class Player:
    cards: Chooser
    bidder: Chooser = RULE_BIDDERS["steady"]
    lapse: float = 0  # the chance of a random card
    peeks: bool = False  # at the other hands, in the play

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        seen = as_seen(states)
        options = engine_of(game).options(seen)
        actions, is_free = options.actions[options.offsets[:-1]], options.counts > 1
        is_call, lapses = seen["phase"] == BIDDING, lots(offshoots(seeds, 1000)) < self.lapse
        for chooser, shown, rows in (
            (self.bidder, seen, is_free & is_call),
            (self.cards, states if self.peeks else seen, is_free & ~is_call & ~lapses),
            (RandomPlayer(), seen, is_free & ~is_call & lapses),
        ):
            if rows.any():
                actions[rows] = chooser.choose(game, shown[rows], seeds[rows])
        return actions
