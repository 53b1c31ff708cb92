"""What a seat's own play says, once the result has been taken in.

    reading = skill + style + the mode's level + luck
              + overlap × (score - ½) + rival_effect × (the other sides' skill - skill)

Luck is partly shared: a rout flatters a whole team, and a simple game both sides. So each seat's
surprise is taken net of its teammates' and its rivals'.
"""

import math

import numpy as np

from plylake.skill.running.beliefs import SKILL, STYLE, Record, measure, variance_of
from plylake.support.jit import helper, subroutine

MOST_SURPRISE = 3.0  # standard deviations. One freak game moves a rating no further
UNKNOWN_LEVEL, REFITTED_LEVEL = 1.0, 0.01  # its variance after a patch, and under a new model
GAMES_TO_BE_KNOWN = 3
SURE_VISITS = 3.5  # standard errors
# Play that stays far above the rating, as after sandbagging, puts the rating in doubt again. Play
# far below it does not, or throwing games would work all the faster.
FORM_GAIN, USUAL_FORM, FORM_DOUBT = 0.4, 1.25, 0.4
# Page's test for a step in the level: the slack, and the sum at which it rings.
SLACK, ALARM = 0.25, 60.0


@helper
def _follow_level(mode: Record, surprise: float, doubt: float) -> None:
    """A patch changes how everybody's play looks. That is a step in the level, not in skill."""
    deviations = surprise / math.sqrt(doubt)
    mode.rise = max(mode.rise + deviations - SLACK, 0.0)
    mode.fall = max(mode.fall - deviations - SLACK, 0.0)
    if max(mode.rise, mode.fall) > ALARM:
        mode.level_variance, mode.rise, mode.fall = UNKNOWN_LEVEL, 0.0, 0.0
    gain = mode.level_variance / (mode.level_variance + doubt)
    mode.level += gain * surprise
    mode.level_variance *= 1 - gain


@helper
def _note_visit(mode: Record, surprise: float, doubt: float) -> None:
    """Only players who are known from other modes can tell whether play looks better in this."""
    mode.visits += 1
    mode.visitors_surprise += surprise
    mode.visitors_doubt += doubt
    if mode.visitors_surprise**2 > SURE_VISITS**2 * mode.visitors_doubt:
        mode.level += mode.visitors_surprise / mode.visits
        mode.visits = mode.visitors_surprise = mode.visitors_doubt = 0.0


@subroutine
def take_readings(
    seats: np.ndarray,
    table: np.ndarray,
    sides: np.ndarray,
    players: np.ndarray,
    in_modes: np.ndarray,
    mode: Record,
    settings: Record,
    rated: np.ndarray,
) -> None:
    skill, variance, residual, read = 0.0, 0.0, 0.0, 0.0
    for side in sides:
        side.mean = side.variance = side.residual = side.read = 0.0
    for at, seat in enumerate(seats):
        own, side = table[at], sides[seat.side]
        if math.isnan(seat.anchor):
            own.seen, own.seen_variance = own.mean[SKILL], own.cov[SKILL, SKILL]
        side.mean, skill = side.mean + own.seen, skill + own.seen
        side.variance, variance = side.variance + own.seen_variance, variance + own.seen_variance
    on_rivals = settings.rival_effect if len(sides) > 1 else 0.0
    for at, seat in enumerate(seats):
        own, side, row = table[at], sides[seat.side], rated[at]
        if math.isnan(seat.reading):
            continue
        if mode.reader and mode.reader != seat.reader:  # which may have learnt a patch
            mode.level_variance = REFITTED_LEVEL + mode.level**2
        if not math.isnan(seat.level):
            mode.level, mode.level_variance = seat.level, seat.level_variance
        row.level, row.level_variance = mode.level, mode.level_variance
        mode.reader, rivals = seat.reader, max(len(seats) - side.size, 1.0)
        flattery = 0.0 if math.isnan(row.score) else settings.overlap * (row.score - 0.5)
        lead = own.mean[SKILL] - (skill - side.mean) / rivals
        row.shown = seat.reading - mode.level - flattery + on_rivals * lead
        row.foreseen = own.mean[SKILL] + settings.style * own.mean[STYLE]
        own.residual, row.luck = row.shown - row.foreseen, settings.luck**2 * seat.luck
        own.noise = row.luck + on_rivals**2 * (variance - side.variance) / rivals**2
        # The surprise at somebody who is little known is mostly their skill, and is not shared.
        own.lucky = (
            own.residual * row.luck / (own.noise + variance_of(own, 1 - on_rivals, settings.style))
        )
        side.residual, residual = side.residual + own.lucky, residual + own.lucky
        side.read, read = side.read + 1, read + 1
    for at, seat in enumerate(seats):
        own, side, row = table[at], sides[seat.side], rated[at]
        if math.isnan(seat.reading):
            continue
        row.shown -= settings.team_luck * (side.residual - own.lucky) / max(side.read - 1, 1.0)
        row.shown -= settings.game_luck * (residual - side.residual) / max(read - side.read, 1.0)
        doubt = own.noise + variance_of(own, 1 - on_rivals, settings.style)
        row.doubt = doubt + row.level_variance
        most = MOST_SURPRISE * math.sqrt(row.doubt)
        surprise, noise = row.shown - row.foreseen, own.noise + row.level_variance
        believed = own.mean[SKILL]
        pull, before = min(max(surprise, -most), most) / noise, own.cov[SKILL, SKILL]
        measure(own, 1 - on_rivals, settings.style, pull, 1 / noise)
        own.owed *= (own.cov[SKILL, SKILL] / before) ** 2
        own.form += FORM_GAIN * (min(surprise / math.sqrt(row.doubt), 2 * MOST_SURPRISE) - own.form)
        own.cov[SKILL, SKILL] += FORM_DOUBT * max(own.form - USUAL_FORM, 0.0) ** 2
        # What the game alone says of their skill, whatever was believed of it.
        row.performance = (row.shown - on_rivals * believed) / (1 - on_rivals)
        row.luck /= (1 - on_rivals) ** 2
        games, here = players[seat.player].games, in_modes[seat.in_mode].games
        if here < GAMES_TO_BE_KNOWN <= games - here:
            _note_visit(mode, min(max(own.residual, -most), most), doubt)
        if games >= GAMES_TO_BE_KNOWN:
            _follow_level(mode, min(max(own.residual, -most), most), doubt)
