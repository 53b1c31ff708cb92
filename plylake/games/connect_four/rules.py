"""Connect Four. An action is a column from 0. The payoff is 1 for a win, -1 for a loss, else 0."""

import re

import numpy as np

from plylake.games.connect_four import patterns
from plylake.games.connect_four.board import (
    CELLS,
    CENTRE,
    COLUMNS,
    FULL,
    ROWS,
    STRIDE,
    UP,
    cells_of,
    playable,
    winning_cells,
)
from plylake.games.connect_four.columns import FACTS
from plylake.rules import interface
from plylake.rules.bits import lowest_bit, popcount
from plylake.rules.engine import View
from plylake.rules.fours import NOBODY, WIN, Board, end_turn, game_of_four
from plylake.rules.interface import OVER, State

STATE = np.dtype([("own", "u8"), ("other", "u8"), ("actor", "i1"), ("winner", "i1")], align=True)


PLANES = 4  # the mover's stones, the opponent's, empty cells, and which seat moved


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


def _observe(state: State, seat: int, out: np.ndarray) -> None:
    for row in range(ROWS):
        for column in range(COLUMNS):
            cell, at = Board(1) << Board(STRIDE * column + row), PLANES * (COLUMNS * row + column)
            out[at + (0 if state.other & cell else 1 if state.own & cell else 2)] = 1
            out[at + 3] = seat


def _horizon(state: State) -> int:
    return CELLS - popcount(state.own | state.other)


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
    start=lambda: np.array([(0, 0, 0, NOBODY)], STATE),
    operations={
        interface.legal: _legal,
        interface.play: _play,
        interface.measure: _measure,
        interface.horizon: _horizon,
        interface.patterns: patterns.active,
        interface.standing: _standing,
        interface.observe: _observe,
        interface.can_win: _can_win,
    },
    max_actions=COLUMNS,
    max_steps=CELLS,
    notation=lambda action: str(action + 1),
    parse=_parse,
    facts=FACTS,
    patterns=patterns.PATTERNS,
    view=View((ROWS, COLUMNS, PLANES), symmetries=2, actions=COLUMNS),
    word_pattern=_WORD_PATTERN,
)
