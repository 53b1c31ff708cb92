"""A game's forecast and what its result says, for duels, teams and free-for-alls alike.

A side is as strong as the mean of its members, and beats another by the logistic curve of its lead.
Each pair of sides is a measurement, which is taken in by matching moments as TrueSkill does.
"""

import math

import numpy as np

from plylake.skill.running.beliefs import SKILL, Record, measure
from plylake.skill.running.records import FIRST_SEAT, QUITTERS, SIZE, TERMS
from plylake.support.jit import helper, subroutine

MOST_RIVALS = 32  # that a side is compared with
FEWEST_UPSETS = 0.05  # of a mode's games, or its log lists the sides by their results
ANCHOR_VARIANCE = 0.2**2


@helper
def damping_of(variance: float) -> float:
    """Doubt about a lead draws its odds towards even."""
    return 1 / math.sqrt(1 + math.pi * variance / 8)


@helper
def chance_of(lead: float, variance: float) -> float:
    return 1 / (1 + math.exp(-lead * damping_of(variance)))


@helper
def _has_advantage(mode: Record, side: Record) -> bool:
    """In a log of winners and losers, the first seat always wins, and that is no advantage."""
    fewer, games = min(mode.first_won, mode.first_lost), mode.first_won + mode.first_lost
    return bool(fewer > FEWEST_UPSETS * games and FIRST_SEAT + side.seat < TERMS)


@subroutine
def line_up(
    seats: np.ndarray, table: np.ndarray, sides: np.ndarray, mode: Record, settings: Record
) -> float:
    """Sum up each side, in logits. Returns what a unit of a side's mean skill is worth."""
    odds = float(settings.odds * (len(seats) / len(sides)) ** settings.team_power)
    for side in sides:
        side.size = side.experience = side.quitters = side.mean = side.variance = 0.0
    for at, seat in enumerate(seats):
        own, side, is_anchored = table[at], sides[seat.side], not math.isnan(seat.anchor)
        own.seen = seat.anchor if is_anchored else own.mean[SKILL]
        own.seen_variance = ANCHOR_VARIANCE if is_anchored else own.cov[SKILL, SKILL]
        side.size += 1
        side.quitters += seat.quit
        side.experience += own.experience
        side.mean += own.seen
        side.variance += own.seen_variance
        side.result, side.seat = seat.result, seat.seat
    for side in sides:
        side.mean *= odds / side.size
        side.experience *= settings.experience / side.size
        side.variance *= (odds / side.size) ** 2
        side.bonus = mode.means[SIZE] * math.log(side.size) if side.size > 1 else 0.0
        if _has_advantage(mode, side):
            side.bonus += mode.means[FIRST_SEAT + int(side.seat)]
    return odds


@helper
def _rival(own: int, number: int, sides: int) -> int:
    """In a crowd, rivals are spread evenly over it."""
    return (own + 1 + number * (sides - 1) // min(sides - 1, MOST_RIVALS)) % sides


@helper
def _score(own: float, other: float, is_share: bool) -> float:
    if is_share:
        return min(max((1 + own - other) / 2, 0.0), 1.0)
    return 1.0 if own > other else 0.0 if own < other else 0.5 if own == other else math.nan


@helper
def _strength(side: Record) -> float:
    return float(side.mean + side.bonus)


@helper
def _foreseen(side: Record) -> float:
    """Experience may tell of a side's chances without being skill, so only forecasts count it."""
    return float(_strength(side) + side.experience)


@subroutine
def first_place(sides: np.ndarray, own: int, caution: float) -> float:
    """The chance of it, by Luce's rule."""
    variance, total = 0.0, 0.0
    for side in sides:
        variance += 2 * caution * side.variance / len(sides)
    for side in sides:
        total += math.exp(damping_of(variance) * (_foreseen(side) - _foreseen(sides[own])))
    return 1 / total


@subroutine
def forecast(
    sides: np.ndarray, own: int, mode: Record, is_scored: bool, caution: float
) -> tuple[float, float]:
    """A side's expected score, and the one that it got.

    A score is the share of the other sides beaten, unless the mode's games name only a winner.
    """
    side, count, rivals = sides[own], len(sides), min(len(sides) - 1, MOST_RIVALS)
    expected, score, compared, is_first = 0.0, 0.0, 0, True
    for number in range(rivals):
        other = sides[_rival(own, number, count)]
        expected += chance_of(
            _foreseen(side) - _foreseen(other), caution * (side.variance + other.variance)
        )
        got = _score(side.result, other.result, is_scored and count == 2)
        if not math.isnan(got):
            score, compared, is_first = score + got, compared + 1, is_first and got == 1
    expected = expected / rivals if rivals else math.nan
    score = score / compared if compared else math.nan
    if count > 2 and 2 * mode.lone_winners > mode.crowds:
        return first_place(sides, own, caution), 1.0 * is_first if compared else math.nan
    return expected, score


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
    quit: bool,
    lead: float,
    variance: float,
    part: float,
) -> tuple[float, float]:
    """The pull and the precision with which the result measures one part of a side's strength.

    That part has the variance `part`. The side is at `lead` and `variance` from how others see it.
    """
    side, count = sides[own], len(sides)
    lead += _strength(side) + (0.0 if quit else mode.means[QUITTERS] * _short_handed(side))
    pull, precision = 0.0, 0.0
    for number in range(min(count - 1, MOST_RIVALS)):
        other = sides[_rival(own, number, count)]
        score = _score(side.result, other.result, is_scored and count == 2)
        # Among many sides, a tie usually means only that the log names the winner alone.
        if math.isnan(score) or (count > 2 and score == 0.5 and not quit):
            continue
        ahead = lead - _strength(other) - mode.means[QUITTERS] * _short_handed(other)
        damping = damping_of(side.variance + variance + other.variance)
        expected = 1 / (1 + math.exp(-damping * ahead))
        curvature = damping**2 * expected * (1 - expected)
        pull += damping * ((0.0 if quit else score) - expected) / (1 - part * curvature)
        precision += curvature / (1 - part * curvature)
    return pull, precision


@helper
def _note_shape(sides: np.ndarray, mode: Record) -> float:
    """Returns the weight of each pair of sides, which are not independent."""
    count, best, scorers, worst = len(sides), -math.inf, 0, math.inf
    mode.first_won += sides[0].result > sides[1].result
    mode.first_lost += sides[0].result < sides[1].result
    for side in sides:
        best, worst = max(best, side.result), min(worst, side.result)
    if count == 2 or not best > worst:
        return 1.0
    for side in sides:
        scorers += side.result > worst
    mode.crowds += 1
    mode.lone_winners += scorers == 1
    # These make the curvature equal to the slope's variance between equal players.
    weight = 2 / count if scorers == 1 else 3 / (count + 1)
    return weight * (count - 1) / min(count - 1, MOST_RIVALS)


@helper
def _learn_term(
    sides: np.ndarray, own: int, mode: Record, term: int, size: float, weight: float, scored: bool
) -> None:
    pull, precision = _evidence(sides, own, mode, scored, False, 0.0, 0.0, 0.0)
    variance = mode.variances[term] / (1 + mode.variances[term] * weight * precision * size**2)
    mode.means[term] += variance * weight * pull * size
    mode.variances[term] = variance


@subroutine
def take_result(
    seats: np.ndarray,
    table: np.ndarray,
    sides: np.ndarray,
    mode: Record,
    odds: float,
    settings: Record,
) -> None:
    """Whoever quit has lost to everybody. Those whom they left are judged as a smaller side."""
    if len(sides) < 2:
        return
    weight, is_scored = _note_shape(sides, mode), seats[0].is_scored
    for at, seat in enumerate(seats):
        if seat.counts:
            own, share = table[at], odds / sides[seat.side].size
            lead, part = share * (own.mean[SKILL] - own.seen), share**2 * own.cov[SKILL, SKILL]
            more = part - share**2 * own.seen_variance
            pull, precision = _evidence(
                sides, seat.side, mode, is_scored, seat.quit, lead, more, part
            )
            counted = weight * settings.result_weight
            before = own.cov[SKILL, SKILL]
            measure(own, share, 0.0, counted * pull, counted * precision)
            own.owed += own.shared * (before - own.cov[SKILL, SKILL])
    usual = len(seats) / len(sides)
    for number, side in enumerate(sides):
        if side.size != usual:
            _learn_term(sides, number, mode, SIZE, math.log(side.size / usual), weight, is_scored)
        if _short_handed(side):
            _learn_term(sides, number, mode, QUITTERS, _short_handed(side), weight, is_scored)
        if _has_advantage(mode, side):
            _learn_term(sides, number, mode, FIRST_SEAT + int(side.seat), 1.0, weight, is_scored)
