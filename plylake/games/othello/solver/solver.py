"""Null-window alpha-beta to the end of the game. A score is the final disc margin for the mover.

A transposition table has bounds on the score of each position searched, and its best move, which
goes first. The rest go by how few replies they leave, by parity, by being the last move to cut a
search short at this depth, and far from the end by a shallow evaluation.
"""

from typing import Any, NamedTuple

import numpy as np

from plylake.games.othello.board import (
    CORNERS,
    SQUARES,
    Board,
    around,
    disc_at,
    final_score,
    flips,
    moves,
)
from plylake.games.othello.rules import OTHELLO, PASS, enter
from plylake.games.othello.solver.leaves import (
    MOST_EMPTY,
    NO_SCORE,
    ceiling,
    first_of,
    in_odd_quadrants,
    near_the_end,
)
from plylake.rules.bits import highest_bit, lowest_bit, popcount, prefetch
from plylake.rules.interface import NO_ACTION, State
from plylake.search.alphabeta import UNBOUNDED, Scratch, new_scratch, worth
from plylake.support.jit import helper, subroutine

# From so many empty squares on, each of these pays.
TABLE_FROM, CHILDREN_FROM, EVALUATE_FROM, DEEPEN_FROM = 9, 12, 12, 15
EMPTIES_PER_PLY = 2
DEEPEST = 7  # a shallow search cannot be stopped
HOPELESS = 12  # discs below alpha, from where a shallow search need not tell moves apart

# What a move's rank owes to each reply, to each empty square beside the mover's discs, and so on.
REPLY, OPENING, PARITY, KILLER, CORNER, DISC = 64, 8, 16, 8, 32, 32

PROGRESS = np.dtype([("nodes", "i8"), ("is_stopped", "?")], align=True)
CHILD = np.dtype(
    [("own", "u8"), ("other", "u8"), ("replies", "u8"), ("rank", "i4"), ("move", "i4")]
)

NO_MOVE = -1

# An entry holds the whole position, so a hit is never false. One thread at a time may use a table.
ENTRY = np.dtype(
    {
        "names": ["own", "other", "lower", "upper", "move", "effort"],
        "formats": ["u8", "u8", "i1", "i1", "i1", "i1"],
        "itemsize": 32,  # so that a pair is one line of the cache
    },
    align=True,
)
_LINE = 64


def new_table(bits: int) -> np.ndarray:
    room = np.zeros(2**bits * ENTRY.itemsize + _LINE, np.uint8)
    return room[-room.ctypes.data % _LINE :][: len(room) - _LINE].view(ENTRY)


@helper
def pair_of(table: np.ndarray, own: Board, other: Board) -> Board:
    """The first of the two places that a position may have."""
    key = own * Board(0x9E3779B97F4A7C15) ^ other * Board(0xC2B2AE3D27D4EB4F)
    key = (key ^ key >> Board(32)) * Board(0xD6E8FEB86659FD93)
    return key >> Board(64 - lowest_bit(Board(len(table)))) & ~Board(1)


@helper
def expect(table: np.ndarray, own: Board, other: Board) -> None:
    prefetch(table, pair_of(table, own, other))


@helper
def _holds(entry: State, own: Board, other: Board) -> bool:
    return entry.own == own and entry.other == other


@helper
def look_up(table: np.ndarray, own: Board, other: Board) -> tuple[int, int, int]:
    """The lower bound, the upper bound and the move."""
    at = pair_of(table, own, other)
    entry = table[at if _holds(table[at], own, other) else at + Board(1)]
    if _holds(entry, own, other):
        return int(np.int64(entry.lower)), int(np.int64(entry.upper)), int(np.int64(entry.move))
    return -SQUARES, SQUARES, NO_MOVE


@helper
def store(
    table: np.ndarray, own: Board, other: Board, lower: int, upper: int, move: int, nodes: int
) -> None:
    """The first place of a pair keeps what took more effort, and the second takes the rest."""
    at, effort = pair_of(table, own, other), highest_bit(Board(nodes | 1))
    if _holds(table[at], own, other):
        effort = max(effort, table[at].effort)
    elif effort >= table[at].effort:
        table[at + Board(1)] = table[at]
    else:
        at += Board(1)
    entry = table[at]
    entry.own, entry.other, entry.effort = own, other, effort
    entry.lower, entry.upper, entry.move = lower, upper, move


class Solver(NamedTuple):
    """The memory that one thread solves in."""

    table: np.ndarray
    children: np.ndarray  # [empty squares, move]
    killers: np.ndarray  # [empty squares]
    progress: np.ndarray  # [1]
    weights: np.ndarray  # a pattern evaluator's, which only order moves
    scratch: Scratch


def new_solver(weights: np.ndarray, table_bits: int, progress: np.ndarray) -> Solver:
    children = np.zeros((SQUARES + 1, SQUARES), CHILD)
    killers = np.full(SQUARES + 1, NO_MOVE)
    return Solver(new_table(table_bits), children, killers, progress, weights, new_scratch(OTHELLO))


@subroutine
def _guess(solver: Solver, own: Board, other: Board, depth: int, low: float, high: float) -> float:
    enter(solver.scratch.states[0], own, other)
    return worth(solver.scratch, solver.weights, depth, low, high)


@helper
def _list_children(solver: Solver, own: Board, other: Board, legal: Board, empties: int) -> int:
    count, odd = 0, in_odd_quadrants(~(own | other))
    while legal:
        disc, child = first_of(legal), solver.children[empties, count]
        turned = flips(disc, own, other)
        theirs, ours = other ^ turned, own | turned | disc
        if empties > TABLE_FROM:
            expect(solver.table, theirs, ours)
        replies, move = moves(theirs, ours), lowest_bit(disc)
        rank = -REPLY * (popcount(replies) + popcount(replies & CORNERS))
        rank -= OPENING * popcount(around(ours) & ~(ours | theirs))
        rank += PARITY * (disc & odd != 0) + CORNER * (disc & CORNERS != 0)
        child.own, child.other, child.replies, child.move = theirs, ours, replies, move
        child.rank = rank + KILLER * (move == solver.killers[empties])
        count, legal = count + 1, legal ^ disc
    return count


@helper
def _evaluate(solver: Solver, children: np.ndarray, empties: int, alpha: int) -> None:
    depth = min(max(0, (empties - DEEPEN_FROM) // EMPTIES_PER_PLY + 1), DEEPEST)
    for child in children:
        if solver.progress[0].is_stopped:
            return
        guess = _guess(solver, child.own, child.other, depth, -UNBOUNDED, float(HOPELESS - alpha))
        child.rank -= int(DISC * guess)


@helper
def _bring_best_to(children: np.ndarray, place: int) -> Any:
    best = place
    for index in range(place + 1, len(children)):
        if children[index].rank > children[best].rank:
            best = index
    found = children[best]
    own, other, replies, move = found.own, found.other, found.replies, found.move
    children[best] = children[place]
    return own, other, replies, np.int64(move)


@subroutine
def _search(solver: Solver, own: Board, other: Board, legal: Board, alpha: Any) -> int:
    """Above `alpha` a lower bound, else an upper one. Once it is stopped, it means nothing."""
    empties, progress = popcount(~(own | other)), solver.progress[0]
    if empties <= MOST_EMPTY:
        return near_the_end(own, other, alpha)
    if not legal:
        replies = moves(other, own)
        return -_search(solver, other, own, replies, ~alpha) if replies else final_score(own, other)
    most = ceiling(own, other, alpha)
    if most <= alpha:
        return most
    lower, upper, known = -SQUARES, SQUARES, NO_MOVE
    if empties >= TABLE_FROM:
        lower, upper, known = look_up(solver.table, own, other)
        if lower > alpha or upper <= alpha:
            return lower if lower > alpha else upper
    began, best, best_move = progress.nodes, NO_SCORE, known
    progress.nodes += 1
    if known != NO_MOVE:  # which mostly spares listing the others
        disc = disc_at(known)
        turned = flips(disc, own, other)
        theirs, ours, legal = other ^ turned, own | turned | disc, legal ^ disc
        best = -_search(solver, theirs, ours, moves(theirs, ours), ~alpha)
    if best <= alpha:
        children = solver.children[empties, : _list_children(solver, own, other, legal, empties)]
        if empties >= CHILDREN_FROM:
            for child in children:
                least = -look_up(solver.table, child.own, child.other)[1]
                if least > max(alpha, best):
                    best, best_move = least, child.move
        if best <= alpha and empties >= EVALUATE_FROM and len(children) > 1:
            _evaluate(solver, children, empties, alpha)
        for place in range(len(children)):
            if best > alpha or progress.is_stopped:
                break
            theirs, ours, replies, move = _bring_best_to(children, place)
            score = -_search(solver, theirs, ours, replies, ~alpha)
            if score > best:
                best, best_move = score, move
    if best > alpha:
        solver.killers[empties] = best_move
    if empties >= TABLE_FROM and not progress.is_stopped:
        lower, upper, move = (best, upper, best_move) if best > alpha else (lower, best, known)
        store(solver.table, own, other, lower, upper, move, progress.nodes - began)
    return best


@subroutine
def score_within(solver: Solver, own: Board, other: Board, low: int, high: int) -> int:
    """The score, held to between `low` and `high`, which are even as all scores are."""
    legal, empties = moves(own, other), popcount(~(own | other))
    depth = max(0, min(DEEPEST, empties // 2 - 2))
    score = 2 * round(_guess(solver, own, other, depth, -UNBOUNDED, UNBOUNDED) / 2)
    while low < high and not solver.progress[0].is_stopped:
        alpha = min(max(score - 1, low + 1), high - 1)
        score = _search(solver, own, other, legal, alpha)
        low, high = (min(score, high), high) if score > alpha else (low, max(score, low))
    return low


@subroutine
def move_worth(solver: Solver, own: Board, other: Board, score: int) -> int:
    """A move that gets `score` or more, which one must."""
    legal, known = moves(own, other), look_up(solver.table, own, other)[2]
    if not legal:
        return PASS if moves(other, own) else NO_ACTION
    while True:
        disc = disc_at(known) if known != NO_MOVE else first_of(legal)
        turned = flips(disc, own, other)
        theirs, ours, legal, known = other ^ turned, own | turned | disc, legal ^ disc, NO_MOVE
        if not legal or -_search(solver, theirs, ours, moves(theirs, ours), -score) >= score:
            return lowest_bit(disc)
