"""Four-in-a-row. An action is a cell's number. The payoff is 1 for a win, -1 for a loss, else 0.

In a bitboard a row is ten bits, and the spare one stops lines from wrapping.

    row 1     0  1  2  3  4  5  6  7  8
    row 2    10 11 12 13 14 15 16 17 18
    row 3    20 21 22 23 24 25 26 27 28
    row 4    30 31 32 33 34 35 36 37 38
    column    a  b  c  d  e  f  g  h  i

A cell's number is 9 × row + column, with both counted from 0.
"""

import re

import numpy as np

from plylake.games.four_in_a_row.columns import FACTS
from plylake.rules import interface
from plylake.rules.bits import popcount
from plylake.rules.fours import (
    WIN,
    Board,
    completing_bits,
    end_turn,
    game_of_four,
    layout_of,
    patterns_of,
    read_stones,
)
from plylake.rules.interface import OVER, State
from plylake.support.jit import helper

ROWS, COLUMNS = 4, 9
CELLS = ROWS * COLUMNS
STRIDE = COLUMNS + 1

BITS = np.add.outer(STRIDE * np.arange(ROWS), np.arange(COLUMNS))  # [row, column]
FIRST_ROW = Board(2**COLUMNS - 1)
FULL = Board(sum(int(FIRST_ROW) << STRIDE * row for row in range(ROWS)))

STATE = np.dtype([("own", "u8"), ("other", "u8"), ("winner", "i1"), ("actor", "i1")], align=True)
BLACK, WHITE, EMPTY = "X", "O", "-"


@helper
def bit_of(cell: int) -> Board:
    return Board(1) << Board(cell + cell // COLUMNS)


@helper
def winning_cells(stones: Board, occupied: Board) -> Board:
    """The empty cells that would make four with `stones`."""
    return completing_bits(stones, STRIDE) & FULL & ~occupied


@helper
def around(stones: Board) -> Board:
    """The stones, and every cell that touches one."""
    wide = (stones | stones << Board(1) | stones >> Board(1)) & FULL
    return (wide | wide << Board(STRIDE) | wide >> Board(STRIDE)) & FULL


def _legal(state: State, actions: np.ndarray) -> int:
    if state.actor == OVER:
        return 0
    occupied, count = state.own | state.other, 0
    for cell in range(CELLS):
        if not occupied & bit_of(cell):
            actions[count] = cell
            count += 1
    return count


def _play(state: State, action: int) -> None:
    end_turn(state, state.own | bit_of(action), STRIDE, FULL)


def _standing(state: State, seat: int) -> float:
    if state.actor == OVER:
        return WIN * interface.payoff(state, seat)
    # Greed here is for threats of one's own, with no eye for the opponent's.
    stones = state.own if seat == state.actor else state.other
    return float(popcount(winning_cells(stones, state.own | state.other)))


def _can_win(state: State, spare: np.ndarray, actions: np.ndarray) -> bool:
    return state.actor != OVER and winning_cells(state.own, state.own | state.other) != 0


def _measure(before: State, action: int, after: State, facts: np.ndarray) -> None:
    old, stone = before.own | before.other, bit_of(action)
    theirs, ours = winning_cells(before.other, old), winning_cells(before.own, old)
    facts[0] = abs(action % COLUMNS - COLUMNS // 2)
    facts[1] = not COLUMNS <= action < CELLS - COLUMNS
    facts[2] = popcount(around(stone) & before.own)
    facts[3] = popcount(around(stone) & before.other)
    facts[4] = popcount(theirs)
    facts[5] = popcount(theirs & stone)
    facts[6] = (after.actor != OVER) * popcount(winning_cells(after.other, old | stone) & ~ours)


def _read_setup(text: str) -> np.ndarray:
    return read_stones(STATE, BITS.ravel().tolist(), STRIDE, "".join(text.split()).upper())


# A cell's digit in a pattern is 0 if it is empty, 1 for the mover and 2 for the opponent.
_PLACE_STARTS, _WORTH, _WEIGHTS = layout_of(
    (ROWS, COLUMNS),
    lines=[(0, 1), (1, 0), (1, 1)],
    blocks=[(3, 3), (2, 4), (4, 2)],
    corners=[(0, 0), (0, COLUMNS - 1), (ROWS - 1, 0), (ROWS - 1, COLUMNS - 1)],
    base=3,
)
_N_PLACES = len(_PLACE_STARTS)
# [row, its stones, place]: what the mover's stones there add to the place's number.
_DIGITS = ((np.arange(2**COLUMNS)[:, None] >> np.arange(COLUMNS) & 1) @ _WORTH).astype(np.uint16)


def _patterns(state: State, indices: np.ndarray) -> int:
    for place in range(_N_PLACES):
        indices[place] = _PLACE_STARTS[place]
    for row in range(ROWS):
        own = _DIGITS[row, state.own >> Board(STRIDE * row) & FIRST_ROW]
        other = _DIGITS[row, state.other >> Board(STRIDE * row) & FIRST_ROW]
        for place in range(_N_PLACES):
            indices[place] += np.uint32(own[place] + other[place] + other[place])
    return _N_PLACES


_NAMES = [f"{column}{row + 1}" for row in range(ROWS) for column in "abcdefghi"]
_ACTIONS = {word: cell for cell, name in enumerate(_NAMES) for word in (name, str(cell))}
_WORD_PATTERN = r"[A-Za-z][0-9]*|[^\s,;]+"


def _parse(text: str) -> list[int]:
    try:
        return [_ACTIONS[word.lower()] for word in re.findall(_WORD_PATTERN, text)]
    except KeyError as error:
        found = error.args[0][:10]
        raise ValueError(f"expected a cell from a1 to i4 or 0 to 35, found {found!r}") from None


FOUR_IN_A_ROW = game_of_four(
    name="four_in_a_row",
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
    max_actions=CELLS,
    notation=lambda action: _NAMES[action] if 0 <= action < CELLS else str(action),
    parse=_parse,
    facts=FACTS,
    sides=("black", "white"),
    patterns=patterns_of(_WEIGHTS, _N_PLACES),
    symmetries=4,
    usual_setup=EMPTY * CELLS,
    read_setup=_read_setup,
    word_pattern=_WORD_PATTERN,
)
