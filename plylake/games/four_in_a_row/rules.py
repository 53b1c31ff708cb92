"""Four-in-a-row. An action is a cell's number. The payoff is 1 for a win, -1 for a loss, else 0."""

import re

import numpy as np

from plylake.games.four_in_a_row import patterns
from plylake.games.four_in_a_row.board import (
    CELLS,
    COLUMNS,
    FULL,
    ROWS,
    STRIDE,
    around,
    bit_of,
    winning_cells,
)
from plylake.games.four_in_a_row.columns import FACTS
from plylake.rules import interface
from plylake.rules.bits import popcount
from plylake.rules.engine import View
from plylake.rules.fours import NOBODY, WIN, end_turn, game_of_four, has_line
from plylake.rules.interface import OVER, State
from plylake.support.jit import kernel

STATE = np.dtype([("own", "u8"), ("other", "u8"), ("winner", "i1"), ("actor", "i1")], align=True)


BLACK, WHITE, EMPTY = "X", "O", "-"
PLANES = 4  # the mover's stones, the opponent's, empty cells, and the mover's seat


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


def _observe(state: State, seat: int, out: np.ndarray) -> None:
    for cell in range(CELLS):
        stone, at = bit_of(cell), PLANES * cell
        out[at + (0 if state.other & stone else 1 if state.own & stone else 2)] = 1
        out[at + 3] = seat


def _horizon(state: State) -> int:
    return CELLS - popcount(state.own | state.other)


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


@kernel
def _has_ended(states: np.ndarray) -> bool:
    own, other = states[0].own, states[0].other
    return has_line(own, STRIDE) or has_line(other, STRIDE) or own | other == FULL


def _read_setup(text: str) -> np.ndarray:
    """The cells in their order, as X, O or -. The counts tell whose turn it is."""
    marks = "".join(text.split()).upper()
    if len(marks) != CELLS or set(marks) - {BLACK, WHITE, EMPTY}:
        raise ValueError(f"expected {CELLS} cells, each {BLACK}, {WHITE} or {EMPTY}")
    if (mover := marks.count(BLACK) - marks.count(WHITE)) not in (0, 1):
        raise ValueError("black must have as many stones as white, or one more")
    sides = [
        sum(1 << cell + cell // COLUMNS for cell, mark in enumerate(marks) if mark == side)
        for side in (BLACK, WHITE)
    ]
    states = np.array([(sides[mover], sides[1 - mover], NOBODY, mover)], STATE)
    if _has_ended(states):
        raise ValueError("the game is already over")
    return states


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
    start=lambda: np.array([(0, 0, NOBODY, 0)], STATE),
    operations={
        interface.legal: _legal,
        interface.play: _play,
        interface.measure: _measure,
        interface.horizon: _horizon,
        interface.patterns: patterns.active,
        interface.observe: _observe,
        interface.standing: _standing,
        interface.can_win: _can_win,
    },
    max_actions=CELLS,
    max_steps=CELLS,
    notation=lambda action: _NAMES[action] if 0 <= action < CELLS else str(action),
    parse=_parse,
    facts=FACTS,
    sides=("black", "white"),
    patterns=patterns.PATTERNS,
    view=View((ROWS, COLUMNS, PLANES), symmetries=4, actions=CELLS),
    usual_setup=EMPTY * CELLS,
    read_setup=_read_setup,
    word_pattern=_WORD_PATTERN,
)
