"""A game's forecast and what its result says, for duels, teams and free-for-alls alike.

One side beats another by the logistic curve of its lead. Each pair of sides is a measurement, which
is taken in by matching moments as TrueSkill does.
"""

import math

import numpy as np

from plylake.skill.running import crowds
from plylake.skill.running.beliefs import SKILL, Record, measure
from plylake.skill.running.records import FIRST_SEAT, QUITTERS, SIZE
from plylake.skill.running.sides import (
    MOST_RIVALS,
    damping_of,
    has_advantage,
    logistic,
    rival,
    score_of,
)
from plylake.support.jit import helper, subroutine

MOST_SETTLED = 0.9  # of a belief's variance, by one measurement


@subroutine
def forecast(sides: np.ndarray, mode: Record, is_scored: bool, caution: float) -> bool:
    """Set each side's `expected` score and the `score` that it got. True for a ranked crowd."""
    count, rivals = len(sides), min(len(sides) - 1, MOST_RIVALS)
    for own, side in enumerate(sides):
        expected, score, compared = 0.0, 0.0, 0
        for number in range(rivals):
            other = sides[rival(own, number, count)]
            damping = damping_of(caution * (side.variance + other.variance))
            expected += logistic(damping * (side.foreseen - other.foreseen))
            got = score_of(side.result, other.result, is_scored and count == 2)
            if not math.isnan(got):
                score, compared = score + got, compared + 1
        side.expected = expected / rivals if rivals else math.nan
        side.score = score / compared if compared else math.nan
    if count > 2 and mode.by_cuts > 0.5:
        crowds.foresee(sides, mode, caution)
    return count > 2 and crowds.rank(sides, is_scored)


@helper
def _short_handed(side: Record) -> float:
    """The share that quit, if they left anybody behind."""
    return float(side.quitters / side.size) if side.quitters < side.size else 0.0


@subroutine
def _evidence(
    sides: np.ndarray,
    own: int,
    mode: Record,
    is_scored: bool,
    cuts: float,
    quit: bool,
    lead: float,
    variance: float,
    part: float,
) -> tuple[float, float]:
    """The pull and the precision with which the result measures one part of a side's strength.

    That part has the variance `part`. The side is at `lead` and `variance` from how others see it.
    `cuts` is their slope, in a crowd that has them.
    """
    side, count, rivals = sides[own], len(sides), min(len(sides) - 1, MOST_RIVALS)
    lead += side.strength + (0.0 if quit else mode.means[QUITTERS] * _short_handed(side))
    if cuts and not quit:
        slope, curvature = crowds.between_cuts(side, lead, side.variance + variance, cuts)
        left = max(1 - part * curvature, 1 - MOST_SETTLED)
        return slope / left, curvature / left
    pull, precision = 0.0, 0.0
    for number in range(rivals):
        other = sides[rival(own, number, count)]
        score = score_of(side.result, other.result, is_scored and count == 2)
        if not math.isnan(score):
            ahead = lead - other.strength - mode.means[QUITTERS] * _short_handed(other)
            damping = damping_of(side.variance + variance + other.variance)
            expected = logistic(damping * ahead)
            curvature = damping**2 * expected * (1 - expected)
            pull += damping * ((0.0 if quit else score) - expected) / (1 - part * curvature)
            precision += curvature / (1 - part * curvature)
    # Pairs are not independent. This makes the curvature the slope's variance between equals.
    weight = 3 / (count + 1) * (count - 1) / rivals
    return weight * pull, weight * precision


@helper
def _learn_term(
    sides: np.ndarray, own: int, mode: Record, term: int, size: float, scored: bool, cuts: float
) -> None:
    pull, precision = _evidence(sides, own, mode, scored, cuts, False, 0.0, 0.0, 0.0)
    variance = mode.variances[term] / (1 + mode.variances[term] * precision * size**2)
    mode.means[term] += variance * pull * size
    mode.variances[term] = variance


@subroutine
def take_result(
    seats: np.ndarray,
    table: np.ndarray,
    sides: np.ndarray,
    mode: Record,
    odds: float,
    is_ranked: bool,
    settings: Record,
) -> None:
    """Whoever quit has lost to everybody. Those whom they left are judged as a smaller side."""
    if len(sides) < 2:
        return
    is_scored, cuts, weight = seats[0].is_scored, 0.0, settings.result_weight
    mode.first_won += sides[0].result > sides[1].result
    mode.first_lost += sides[0].result < sides[1].result
    if is_ranked:
        crowds.note_payouts(sides, mode)
        cuts = crowds.place_cuts(sides)
    for at, seat in enumerate(seats):
        if seat.counts:
            own, share = table[at], odds / sides[seat.side].size
            before = own.cov[SKILL, SKILL]
            lead, part = share * (own.mean[SKILL] - own.seen), share**2 * before
            more = part - share**2 * own.seen_variance
            pull, precision = _evidence(
                sides, seat.side, mode, is_scored, cuts, seat.quit, lead, more, part
            )
            measure(own, share, 0.0, weight * pull, weight * precision)
            own.owed += own.shared * (before - own.cov[SKILL, SKILL])
    usual = len(seats) / len(sides)
    for number, side in enumerate(sides):
        if side.size != usual:
            _learn_term(sides, number, mode, SIZE, math.log(side.size / usual), is_scored, cuts)
        if _short_handed(side):
            _learn_term(sides, number, mode, QUITTERS, _short_handed(side), is_scored, cuts)
        if has_advantage(mode, side):
            _learn_term(sides, number, mode, FIRST_SEAT + int(side.seat), 1.0, is_scored, cuts)
