"""Games in their order: forecast each, then take in its result and its play."""

import math

import numpy as np

from plylake.skill.running import beliefs
from plylake.skill.running.beliefs import SKILL, Record
from plylake.skill.running.company import note_company
from plylake.skill.running.play import take_readings
from plylake.skill.running.records import NOBODY
from plylake.skill.running.results import forecast, take_result
from plylake.skill.running.sides import line_up
from plylake.support.jit import kernel


@kernel
def rate_games(
    all_seats: np.ndarray,
    players: np.ndarray,
    in_modes: np.ndarray,
    modes: np.ndarray,
    settings: Record,
    all_rated: np.ndarray,
    room_for_seats: np.ndarray,
    room_for_sides: np.ndarray,
) -> None:
    """Fills `all_rated`, and brings `players`, `in_modes` and `modes` up to date."""
    end = 0
    while end < len(all_seats):
        start, end = end, end + 1
        while end < len(all_seats) and not all_seats[end].opens:
            end += 1
        seats, rated, table = all_seats[start:end], all_rated[start:end], room_for_seats
        sides, mode, is_read = room_for_sides[: seats[-1].side + 1], modes[seats[0].mode], False
        for at, seat in enumerate(seats):
            beliefs.seat(
                table[at], players[seat.player], in_modes[seat.in_mode], seat.day, settings
            )
            is_read |= not math.isnan(seat.reading)
        note_company(seats, table, sides, in_modes)
        odds = line_up(seats, table, sides, mode, settings)
        is_ranked = forecast(sides, mode, seats[0].is_scored, settings.caution)
        for at, seat in enumerate(seats):
            own, row = table[at], rated[at]
            row.before = own.mean[SKILL] + in_modes[seat.in_mode].held
            row.variance_before = own.cov[SKILL, SKILL] + own.owed
            row.expected, row.score = sides[seat.side].expected, sides[seat.side].score
            row.games = players[seat.player].games
            row.is_rematch = own.shared > 0 and len(sides) == len(seats)
            row.shown = row.foreseen = row.doubt = row.performance = row.luck = row.level = math.nan
        take_result(seats, table, sides, mode, odds, is_ranked, settings)
        if is_read:
            take_readings(seats, table, sides, players, in_modes, mode, settings, rated)
        for at, seat in enumerate(seats):
            own, row, in_mode = table[at], rated[at], in_modes[seat.in_mode]
            has_result = seat.counts and not math.isnan(row.score)
            if seat.player != NOBODY and (has_result or not math.isnan(seat.reading)):
                beliefs.leave(own, players[seat.player], in_mode, seat.day, settings)
                beliefs.release(in_mode, own.mean[SKILL] + in_mode.held - row.before)
            row.after = own.mean[SKILL] + in_mode.held
            row.variance = own.cov[SKILL, SKILL] + own.owed
