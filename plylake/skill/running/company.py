"""Players who keep the same company: two friends who only meet each other, or a fixed team.

Their results tell the gap between the friends, or the team's sum, and nothing more. A belief of
each player alone would grow sure of them all the same. That false certainty is `owed`: it is added
to the deviation that is given, and goes back into the belief when their company changes.
"""

import numpy as np

from plylake.skill.running.beliefs import SKILL, Record
from plylake.support.jit import helper, subroutine


@helper
def _mark(seat: Record) -> float:
    return float((seat.player + 1) ** 2 * 2654435761 % 2**32)


@subroutine
def note_company(
    seats: np.ndarray, table: np.ndarray, sides: np.ndarray, in_modes: np.ndarray
) -> None:
    """A player's `company` is their team, or if they have none, everybody in the game."""
    marks, variance = 0.0, 0.0
    for side in sides:
        side.size = side.mark = side.variance = 0.0
    for at, seat in enumerate(seats):
        side, own = sides[seat.side], table[at].cov[SKILL, SKILL]
        side.size, side.mark, side.variance = (
            side.size + 1,
            side.mark + _mark(seat),
            side.variance + own,
        )
        marks, variance = marks + _mark(seat), variance + own
    for at, seat in enumerate(seats):
        own, side, last = table[at], sides[seat.side], in_modes[seat.in_mode]
        own.company, own.owed, own.shared = side.mark if side.size > 1 else marks, last.owed, 0.0
        alone = own.cov[SKILL, SKILL]
        if own.company != last.company:
            own.cov[SKILL, SKILL] += own.owed
            own.owed = 0.0
        elif side.size > 1:
            own.shared = 1 - alone / side.variance
        elif len(seats) > 1:
            others = (variance - alone) / (len(seats) - 1) ** 2
            own.shared = others / (alone + others)
