"""What a network is shown: each side's checkers, much as TD-Gammon saw them, and a summary."""

import numpy as np

from plylake.games.backgammon.board import BAR, CHECKERS, HOME, OFF, POINTS, own_points
from plylake.games.backgammon.facts import DIRECT_RANGE, longest_run, pips, within_reach
from plylake.rules.bits import popcount
from plylake.rules.engine import View
from plylake.rules.interface import State
from plylake.support.jit import subroutine

_PER_POINT = 4  # at least one checker, two, three, and half of the rest
_SUMMARY_AT = _PER_POINT * (BAR - 1)
_PER_SIDE = _SUMMARY_AT + 7
_TYPICAL_PIPS, _TELLING_LEAD = 100, 30

VIEW = View((2 * _PER_SIDE + 2,))


@subroutine
def _show_side(state: State, seat: int, out: np.ndarray) -> None:
    for point in range(1, BAR):
        count, at = state.checkers[seat, point], _PER_POINT * (point - 1)
        out[at], out[at + 1], out[at + 2] = count >= 1, count >= 2, count >= 3
        out[at + 3] = max(count - 3, 0) / 2
    made = own_points(state, seat, 2) & POINTS
    blots = own_points(state, seat, 1) & POINTS & ~made
    summary = out[_SUMMARY_AT:]
    summary[0] = state.checkers[seat, BAR] / 2
    summary[1] = state.checkers[seat, OFF] / CHECKERS
    summary[2] = state.checkers[seat, OFF] > 0
    summary[3] = pips(state, seat) / _TYPICAL_PIPS
    summary[4] = popcount(blots & within_reach(state, seat, DIRECT_RANGE)) / 2
    summary[5] = popcount(made & HOME) / 3
    summary[6] = longest_run(made) / 3


def observe(state: State, seat: int, out: np.ndarray) -> None:
    _show_side(state, seat, out)
    _show_side(state, 1 - seat, out[_PER_SIDE:])
    out[-2] = own_points(state, seat, 1) & within_reach(state, seat, BAR) != 0
    out[-1] = (pips(state, 1 - seat) - pips(state, seat)) / _TELLING_LEAD
