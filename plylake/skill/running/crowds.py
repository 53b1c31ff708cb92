"""Three sides or more, of which many tie: only a winner is named, a podium, or the top half.

Such ties say nothing of the order within them, so pairs of sides will not do. Each side instead
performs above or below a cut, which lies where as many sides are expected above it as were.
"""

import math

import numpy as np

from plylake.skill.running.beliefs import Record
from plylake.skill.running.records import CUTS
from plylake.skill.running.sides import damping_of, logistic
from plylake.support.jit import helper, subroutine

FEW_GROUPS = 0.75  # of the sides. With more distinct results than that, pairs are compared
EXACT_CUTS = CUTS // 2  # the others stand for stretches of a larger crowd
GAMES_REMEMBERED = 50
STEPS = 12  # of Newton's method


@helper
def _slope(above: float, count: int) -> float:
    """Of the log-odds of being above a cut, under the Gumbel noise that gives Elo's odds."""
    return -math.log1p(-above / count) * count / above * math.sqrt(count / (count - 1))


@helper
def _steepness(slope: float, variance: float) -> float:
    return slope * damping_of(slope**2 * variance)


@subroutine
def _cut(sides: np.ndarray, above: float, slope: float, to_foresee: bool) -> float:
    cut = math.log(len(sides) / above - 1) / slope
    for side in sides:
        cut += side.strength / len(sides)
    for _ in range(STEPS):
        excess, change = -above, 1e-9
        for side in sides:
            steepness = _steepness(slope, side.variance)
            chance = logistic(steepness * ((side.foreseen if to_foresee else side.strength) - cut))
            excess, change = excess + chance, change + steepness * chance * (1 - chance)
        cut += min(max(excess / change, -2.0), 2.0)
        if abs(excess) < 1e-9:
            break
    return cut


@subroutine
def rank(sides: np.ndarray, is_scored: bool) -> bool:
    """Count the sides `above` and `level` with each, and set its `score`. False if one has none."""
    for side in sides:
        if math.isnan(side.result):
            return False
    for side in sides:
        side.above = side.level = 0.0
        for other in sides:
            side.above += other.result > side.result
            side.level += other.result == side.result
        beaten = 1 - (side.above + (side.level - 1) / 2) / (len(sides) - 1)
        side.score = min(max(side.result, 0.0), 1.0) if is_scored else beaten
    return True


@helper
def _cut_at(number: int, count: int) -> float:
    """How many sides are above one of a mode's cuts."""
    if number < EXACT_CUTS or count <= CUTS + 1:
        return number + 1.0
    return EXACT_CUTS + (number - EXACT_CUTS + 0.5) * (count - EXACT_CUTS) / (CUTS - EXACT_CUTS)


@subroutine
def note_payouts(sides: np.ndarray, mode: Record) -> None:
    """Keep the mean step in score at each cut, and how often scores are not evenly spaced."""
    count, is_usual, mode.crowds = len(sides), True, min(mode.crowds + 1, GAMES_REMEMBERED)
    for number in range(CUTS):
        mode.steps[number] *= 1 - 1 / mode.crowds
    mode.least *= 1 - 1 / mode.crowds
    for side in sides:
        is_usual &= abs(side.score - (1 - side.above / (count - 1))) < 0.6 / (count - 1)
        is_usual &= side.level < max(3, count / 4) and side.level <= count / 2
        # Over a group of ties, these come to its score less that of the group below.
        share, under = side.score / side.level / mode.crowds, side.above + side.level
        for above, sign in ((under, 1), (side.above, -1)):
            if above == count:
                mode.least += share
            elif above > EXACT_CUTS and count > CUTS + 1:
                stretch = (above - EXACT_CUTS) * (CUTS - EXACT_CUTS) / (count - EXACT_CUTS)
                mode.steps[EXACT_CUTS + int(stretch)] += sign * share
            elif above:
                mode.steps[int(above) - 1] += sign * share
    mode.by_cuts += (1 - is_usual - mode.by_cuts) / mode.crowds


@subroutine
def foresee(sides: np.ndarray, mode: Record, caution: float) -> None:
    """Each side's `expected` score, if the game pays as the mode's earlier ones did."""
    count, doubt = len(sides), 0.0
    for side in sides:
        side.expected, doubt = mode.least, doubt + 2 * side.variance / count
    for number in range(min(CUTS, count - 1)):
        if mode.steps[number] > 1e-4:
            above = _cut_at(number, count)
            slope = _slope(above, count) * damping_of(caution * doubt) / damping_of(doubt)
            cut = _cut(sides, above, slope, True)
            for side in sides:
                lead = _steepness(slope, side.variance) * (side.foreseen - cut)
                side.expected += mode.steps[number] * logistic(lead)


@subroutine
def place_cuts(sides: np.ndarray) -> float:
    """Set the cuts `over` and `under` each side. Returns their slope, or 0 if pairs will do."""
    count, groups, above = len(sides), 0.0, 0.0
    for side in sides:
        groups, above = groups + 1 / side.level, above + side.above / side.level
    if not 1.5 < groups < FEW_GROUPS * count + 1e-6:
        return 0.0
    slope = _slope(above / (groups - 1), count)
    for at, side in enumerate(sides):
        first = 0
        while sides[first].above != side.above:
            first += 1
        if first < at:
            side.over, side.under = sides[first].over, sides[first].under
            continue
        lower = side.above + side.level
        side.over = _cut(sides, side.above, slope, False) if side.above else math.inf
        side.under = _cut(sides, lower, slope, False) if lower < count else -math.inf
    return slope


@helper
def between_cuts(
    side: Record, strength: float, variance: float, slope: float
) -> tuple[float, float]:
    """The slope and the curvature of the log of the chance of ending there."""
    steepness = _steepness(slope, variance)
    over, under = (
        logistic(steepness * (strength - side.over)),
        logistic(steepness * (strength - side.under)),
    )
    return steepness * (1 - under - over), steepness**2 * (under * (1 - under) + over * (1 - over))
