"""The exact score of a position, by null-window negamax. A side's `wins` are its `winning_cells`.

A score is for the side to move: 0 for a draw, else ±(22 - the winner's stones at the end). So a
question about a high or a low score is about a quick win, and its search is shallow.

A kernel calls `score_within` with a record of `SEARCH` and a transposition table. Each thread needs
its own record. An entry of the table is one word, so threads share a table with no locks:

    bits 16-63   the low 48 bits of the key; the entry's place tells the rest
    bits 12-15   the effort that the bounds took
    bits  6-11   WIDEST + the lower bound on the score
    bits  0-5    WIDEST - the upper bound

Keys are one to one with positions, mirror images aside, so a hit is never false. Bounds hold for
good, so a table is never cleared.
"""

import numpy as np

from plylake.games.connect_four.rules import (
    BOTTOM,
    CELLS,
    CENTRE,
    COLUMNS,
    FULL,
    STRIDE,
    UP,
    cells_of,
    has_four,
    playable,
    winning_cells,
)
from plylake.rules.bits import highest_bit, lowest_bit, popcount, prefetch, reversed_bytes
from plylake.rules.fours import NOBODY, Board
from plylake.rules.interface import State
from plylake.support.jit import helper, subroutine

Word = np.uint64

WIDEST = 32  # beyond every score, so an empty entry says nothing
FEWEST_BITS, USUAL_BITS = 17, 22

_SCRAMBLER = Word(0x9E3779B97F4A7C15)  # odd, so multiplying by it loses nothing
_KEY_AT, _EFFORT_AT, _LOWER_AT = Word(16), Word(12), Word(6)
_EFFORT, _BOUND = Word(15), Word(63)
_ONE = Word(1)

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

EVEN_ROWS = BOTTOM * Board(0b101010)  # as players count them, from 1
_GUARDS = BOTTOM << Board(7)  # each byte's top bit


def new_table(bits: int = USUAL_BITS) -> np.ndarray:
    """An empty table of 2 ** `bits` entries, of 8 bytes each."""
    if bits < FEWEST_BITS:
        raise ValueError(f"a table needs at least {FEWEST_BITS} bits to tell all positions apart")
    return np.zeros(2**bits, Word)


@helper
def key_of(own: Board, occupied: Board) -> Word:
    """The same for a position and its mirror image, and for no other."""
    marked = own + occupied + BOTTOM  # the mover's stones, under a mark on top of each column
    return min(marked, reversed_bytes(marked) >> Word(8)) * _SCRAMBLER


@helper
def _pair(table: np.ndarray, key: Word) -> Word:
    """The first of the two places that a key may have."""
    return key >> Word(64 - lowest_bit(Word(len(table)))) & ~_ONE


@helper
def _holds(entry: Word, key: Word) -> bool:
    return (entry ^ key << _KEY_AT) >> _KEY_AT == 0


@helper
def expect(table: np.ndarray, key: Word) -> None:
    """Start fetching a key's entries from memory."""
    prefetch(table, _pair(table, key))


@helper
def bounds(table: np.ndarray, key: Word) -> tuple[int, int]:
    at = _pair(table, key)
    first, second = table[at], table[at + _ONE]
    entry = first if _holds(first, key) else second if _holds(second, key) else Word(0)
    lower, upper = np.int64(entry >> _LOWER_AT & _BOUND), np.int64(entry & _BOUND)
    return int(lower) - WIDEST, WIDEST - int(upper)


@helper
def store(table: np.ndarray, key: Word, lower: int, upper: int, nodes: int) -> None:
    """Replace the key's own entry, else the one of its pair that took less effort."""
    at = _pair(table, key)
    first, second = table[at], table[at + _ONE]
    cheaper = second >> _EFFORT_AT & _EFFORT < first >> _EFFORT_AT & _EFFORT
    if not _holds(first, key) and (_holds(second, key) or cheaper):
        at += _ONE
    effort = min(Word(highest_bit(Word(nodes) | _ONE)), _EFFORT)
    table[at] = (
        key << _KEY_AT
        | effort << _EFFORT_AT
        | Word(WIDEST + lower) << _LOWER_AT
        | Word(WIDEST - upper)
    )


@helper
def safe_moves(occupied: Board, their_wins: Board) -> Board:
    """The playable cells after which the opponent cannot win at once."""
    cells = playable(occupied)
    forced = cells & their_wins
    if forced:
        cells = forced if popcount(forced) == 1 else Board(0)
    return cells & ~(their_wins >> UP)


@helper
def above(cells: Board) -> Board:
    """Every cell that has one of `cells` under it."""
    # In each byte, subtracting 1 changes the bits up to the lowest one set.
    capped = cells | _GUARDS
    return FULL & ~(capped ^ (capped - BOTTOM))


@helper
def follow_up_ceiling(own: Board, other: Board, their_wins: Board) -> int:
    """The most that the first player, to move, can score if the second only follows them.

    The second player answers a stone in an odd row on top of it. The playable cells in even rows
    are even in number, so one of those is answered with another. That leaves the first player at
    most the odd rows and the cells playable now, and the second is sure of all the rest.
    """
    occupied = own | other
    theirs = EVEN_ROWS & ~occupied & ~playable(occupied)
    out_of_reach = above(their_wins & theirs)
    if has_four(FULL & ~(other | theirs | out_of_reach)):
        return WIDEST
    return -np.int64(has_four(other | theirs)) - popcount(out_of_reach) // 2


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
