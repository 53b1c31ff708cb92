"""The exact score of a position, by null-window negamax.

A score is for the side to move: 0 for a draw, else ±(22 - the winner's stones at the end). So a
question about a high or a low score is about a quick win, and its search is shallow.

A kernel calls `score` with a record of `SEARCH` and a table. Each thread needs its own record.
"""

import numpy as np

from plylake.games.connect_four.board import (
    CELLS,
    CENTRE,
    COLUMNS,
    FULL,
    STRIDE,
    cells_of,
    playable,
    winning_cells,
)
from plylake.games.connect_four.solver.table import WIDEST, bounds, expect, key_of, store
from plylake.games.connect_four.solver.tactics import above, follow_up_ceiling, safe_moves
from plylake.rules.bits import lowest_bit, popcount
from plylake.rules.fours import NOBODY, Board
from plylake.rules.interface import State
from plylake.support.jit import helper, subroutine

UNKNOWN = -100  # in place of a score, when the budget ran out
NO_LIMIT = 2**62

# The search gives up when `nodes` reaches `limit`, which another thread may lower to stop it.
# `moves` has room for a position's moves at each number of empty cells.
SEARCH = np.dtype([("nodes", "i8"), ("limit", "i8"), ("moves", "u8", (CELLS + 1) * COLUMNS)])

# Depths are the points of score between the goal and the quickest win or loss left.
TABLE_FROM_DEPTH = 1
LOOK_AHEAD_FROM_DEPTH = 3
FOLLOW_UP_FROM_GOAL = -2  # following seldom proves a quicker loss
STEP = 2  # of score, between one question and the next

# A move is one word that sorts by promise: its rank, its column, and the mover's wins after it.
_RANK_AT, _COLUMN_AT, _COLUMN = Board(57), Board(54), Board(7)


@helper
def _quickest_win(empty: int) -> int:
    """The score of winning with the stone that is played when `empty` cells are left."""
    return (empty + 1) >> 1


@helper
def _move(column: int, wins: Board, useless: Board) -> Board:
    """Moves rank by the winning cells that they leave, then by nearness to the centre."""
    rank = (CENTRE + 1) * popcount(wins & ~useless) + CENTRE - abs(column - CENTRE)
    return Board(rank) << _RANK_AT | Board(column) << _COLUMN_AT | wins


@helper
def _stone(move: Board, occupied: Board) -> Board:
    return playable(occupied) & cells_of(int(move >> _COLUMN_AT & _COLUMN))


@helper
def _insert(moves: np.ndarray, count: int, move: Board) -> None:
    while count and moves[count - 1] < move:
        moves[count] = moves[count - 1]
        count -= 1
    moves[count] = move


@helper
def _ceiling(own: Board, other: Board, their_wins: Board, empty: int, goal: int) -> int:
    is_first_player = empty & 1 == 0
    if is_first_player and goal >= FOLLOW_UP_FROM_GOAL:
        return follow_up_ceiling(own, other, their_wins)
    return WIDEST


@helper
def _known_floor(own: Board, other: Board, moves: np.ndarray, goal: int, table: np.ndarray) -> int:
    """A score of `goal` or more, if some move is known to reach it without a search."""
    for move in moves:
        stones = own | _stone(move, own | other)
        empty = CELLS - popcount(stones | other)
        _, upper = bounds(table, key_of(other, stones | other))
        floor = -min(upper, _ceiling(other, stones, move & FULL, empty, 1 - goal))
        if floor >= goal:
            return floor
    return -WIDEST


@subroutine
def _bound(
    own: Board,
    other: Board,
    own_wins: Board,
    their_wins: Board,
    goal: int,
    search: State,
    table: np.ndarray,
) -> int:
    """A lower bound of `goal` or more, else an upper bound below it, else `UNKNOWN`.

    The mover must have a safe move, and no win at once.
    """
    occupied = own | other
    empty = CELLS - popcount(occupied)
    if empty <= 2:
        return 0
    started = search.nodes
    if started >= search.limit:
        return UNKNOWN
    search.nodes = started + 1

    lower, upper = -_quickest_win(empty - 3), _quickest_win(empty - 2)
    depth = min(upper - goal, goal - 1 - lower)
    if lower >= goal:
        return lower
    ceiling = _ceiling(own, other, their_wins, empty, goal)
    if ceiling < goal:
        return ceiling

    cells, key = safe_moves(occupied, their_wins), key_of(own, occupied)
    worth_storing = depth >= TABLE_FROM_DEPTH and popcount(cells) > 1
    if worth_storing:
        lower, upper = bounds(table, key)
        if lower >= goal or upper < goal:
            return lower if lower >= goal else upper

    moves, count = search.moves[COLUMNS * empty :], 0
    is_last_chance = _quickest_win(empty - 4) < goal
    useless = above(their_wins)
    while cells:
        cell = lowest_bit(cells)
        stone = Board(1) << Board(cell)
        cells ^= stone
        wins = winning_cells(own | stone, occupied | stone)
        if not safe_moves(occupied | stone, wins):
            return _quickest_win(empty - 2)
        if not is_last_chance:
            if depth >= TABLE_FROM_DEPTH:
                expect(table, key_of(other, occupied | stone))
            _insert(moves, count, _move(cell // STRIDE, wins, useless))
            count += 1
    if is_last_chance:
        return _quickest_win(empty - 4)

    best = -WIDEST
    if depth >= LOOK_AHEAD_FROM_DEPTH:
        best = _known_floor(own, other, moves[:count], goal, table)
    for move in moves[:count]:
        if best >= goal:
            break
        stone = _stone(move, occupied)
        reply = _bound(
            other, own | stone, their_wins & ~stone, move & FULL, 1 - goal, search, table
        )
        if reply == UNKNOWN:
            return UNKNOWN
        best = max(best, -reply)
    if worth_storing:
        lower, upper = (best, upper) if best >= goal else (lower, best)
        store(table, key, lower, upper, search.nodes - started)
    return best


@helper
def _next_goal(lower: int, upper: int) -> int:
    """Close in on a draw from both ends, so that no search goes much deeper than the game does."""
    if upper - lower <= STEP:
        return (lower + upper + 1) >> 1
    return max(upper - STEP + 1, 1) if upper >= -lower else min(lower + STEP, 0)


@subroutine
def score_within(state: State, reach: int, search: State, table: np.ndarray) -> int:
    """The score of a position from a replay, or `UNKNOWN`. A finished game has one too.

    Beyond ±`reach` it is only a bound, so a reach of 1 tells who wins and not how soon. What a
    search learns before it gives up stays in the table for the next.
    """
    own, other = state.own, state.other
    occupied = own | other
    empty = CELLS - popcount(occupied)
    own_wins, their_wins = winning_cells(own, occupied), winning_cells(other, occupied)
    if state.winner != NOBODY:
        return -_quickest_win(empty + 1)
    if own_wins & playable(occupied):
        return _quickest_win(empty)
    if empty <= 1:
        return 0
    if not safe_moves(occupied, their_wins):
        return -_quickest_win(empty - 1)
    lower, upper = max(-_quickest_win(empty - 3), -reach), min(_quickest_win(empty - 2), reach)
    while lower < upper:
        goal = _next_goal(lower, upper)
        bound = _bound(own, other, own_wins, their_wins, goal, search, table)
        if bound == UNKNOWN:
            return UNKNOWN
        lower, upper = (bound, upper) if bound >= goal else (lower, bound)
    return lower


@helper
def score(state: State, search: State, table: np.ndarray) -> int:
    return score_within(state, np.int64(WIDEST), search, table)  # type: ignore[arg-type]
