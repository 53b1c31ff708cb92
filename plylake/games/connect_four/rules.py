"""Connect Four. An action is a column from 0. The payoff is 1 for a win, -1 for a loss, else 0.

In a bitboard a column is a byte, and its two spare bits stop lines from wrapping.

    row 6    5 13 21 29 37 45 53
    row 5    4 12 20 28 36 44 52
    row 4    3 11 19 27 35 43 51
    row 3    2 10 18 26 34 42 50
    row 2    1  9 17 25 33 41 49
    row 1    0  8 16 24 32 40 48
    column   1  2  3  4  5  6  7

In code, columns and rows count from 0.
"""

import re

import numpy as np

from plylake.games.connect_four.columns import FACTS
from plylake.rules import interface
from plylake.rules.bits import lowest_bit, popcount
from plylake.rules.fours import (
    WIN,
    Board,
    completing_bits,
    end_turn,
    game_of_four,
    has_line,
    layout_of,
    patterns_of,
)
from plylake.rules.interface import OVER, State
from plylake.support.jit import helper

COLUMNS, ROWS = 7, 6
CELLS = COLUMNS * ROWS
CENTRE = COLUMNS // 2
STRIDE = 8  # from a cell to its neighbour in the next column

BITS = np.add.outer(np.arange(ROWS), STRIDE * np.arange(COLUMNS))  # [row, column]
FIRST_COLUMN = Board(2**ROWS - 1)
BOTTOM = Board(sum(1 << STRIDE * column for column in range(COLUMNS)))
FULL = BOTTOM * FIRST_COLUMN
UP = Board(1)

STATE = np.dtype([("own", "u8"), ("other", "u8"), ("actor", "i1"), ("winner", "i1")], align=True)


@helper
def cells_of(column: int) -> Board:
    return FIRST_COLUMN << Board(STRIDE * column)


@helper
def playable(occupied: Board) -> Board:
    """The lowest empty cell of each column."""
    return (occupied + BOTTOM) & FULL


@helper
def has_four(stones: Board) -> bool:
    return has_line(stones, STRIDE)


@helper
def winning_cells(stones: Board, occupied: Board) -> Board:
    """The empty cells that would make four with `stones`, whether or not they are playable yet."""
    return completing_bits(stones, STRIDE) & FULL & ~occupied


def _legal(state: State, actions: np.ndarray) -> int:
    if state.actor == OVER:
        return 0
    cells, count = playable(state.own | state.other), 0
    for column in range(COLUMNS):
        if cells & cells_of(column):
            actions[count] = column
            count += 1
    return count


def _play(state: State, action: int) -> None:
    end_turn(state, state.own | playable(state.own | state.other) & cells_of(action), STRIDE, FULL)


def _standing(state: State, seat: int) -> float:
    if state.actor == OVER:
        return WIN * interface.payoff(state, seat)
    occupied = state.own | state.other
    lead = popcount(winning_cells(state.own, occupied))
    lead -= popcount(winning_cells(state.other, occupied))
    return float(lead if seat == state.actor else -lead)


def _can_win(state: State, spare: np.ndarray, actions: np.ndarray) -> bool:
    occupied = state.own | state.other
    return state.actor != OVER and winning_cells(state.own, occupied) & playable(occupied) != 0


def _measure(before: State, action: int, after: State, facts: np.ndarray) -> None:
    old, new = before.own | before.other, after.own | after.other
    stone = old ^ new
    theirs, ours = winning_cells(before.other, old), winning_cells(before.own, old)
    ours_now = winning_cells(after.other, new)
    goes_on = after.actor != OVER
    facts[0] = abs(action - CENTRE)
    facts[1] = lowest_bit(stone) % STRIDE
    facts[2] = popcount(theirs & playable(old))
    facts[3] = popcount(theirs & stone)
    facts[4] = goes_on * popcount(theirs & stone << UP)
    facts[5] = goes_on * popcount(ours_now & playable(new) & ~(ours & playable(old)))
    facts[6] = goes_on * popcount(ours_now & ~ours)


_OUT_OF_REACH, _PLAYABLE, _OWN, _OTHER = range(4)  # a cell's digit in a pattern
_MARKED_COLUMNS = 2 << ROWS  # the mover's stones in a column, under a mark on top of it

_PLACE_STARTS, _WORTH, _SEAT_SIZE = layout_of(
    (COLUMNS, ROWS),
    lines=[(1, 0), (0, 1), (1, 1), (1, -1)],
    blocks=[(3, 2), (2, 3)],
    corners=[(0, 0), (COLUMNS - 1, 0)],
    base=4,
)
_N_PLACES = len(_PLACE_STARTS)


def _digit_table() -> np.ndarray:
    """[column, its marked stones, place]: what that column adds to the place's number."""
    above = np.arange(_MARKED_COLUMNS)[:, None] >> np.arange(ROWS)  # a cell and all over it
    kinds = [_OUT_OF_REACH, _PLAYABLE, _OWN]
    cells = np.select([above == 0, above == 1, above & 1 == 1], kinds, _OTHER)
    return (cells @ _WORTH).astype(np.uint16)


_DIGITS = _digit_table()


def _patterns(state: State, indices: np.ndarray) -> int:
    """Each seat has its own weights: threats in odd rows serve the first, in even the second."""
    marked = state.own + (state.own | state.other) + BOTTOM
    for place in range(_N_PLACES):
        indices[place] = _PLACE_STARTS[place] + state.actor * _SEAT_SIZE
    for column in range(COLUMNS):
        digits = _DIGITS[column, marked >> Board(STRIDE * column) & Board(_MARKED_COLUMNS - 1)]
        for place in range(_N_PLACES):
            indices[place] += digits[place]
    return _N_PLACES


_WORD_PATTERN = r"[1-7]-|[^\s,;]"
_ACTIONS = {str(column + 1): column for column in range(COLUMNS)}


def _parse(text: str) -> list[int]:
    try:
        return [_ACTIONS[word[0]] for word in re.findall(_WORD_PATTERN, text)]
    except KeyError as error:
        raise ValueError(f"expected a column from 1 to {COLUMNS}, found {error}") from None


# It has no `sides`: sources disagree on which colour starts.
CONNECT_FOUR = game_of_four(
    name="connect_four",
    version=1,
    state=STATE,
    bits=BITS,
    operations={
        interface.legal: _legal,
        interface.play: _play,
        interface.measure: _measure,
        interface.patterns: _patterns,
        interface.standing: _standing,
        interface.can_win: _can_win,
    },
    max_actions=COLUMNS,
    notation=lambda action: str(action + 1),
    parse=_parse,
    facts=FACTS,
    patterns=patterns_of(2 * _SEAT_SIZE, _N_PLACES),
    symmetries=2,
    word_pattern=_WORD_PATTERN,
)
