"""A game's sides: each is as strong as the mean of its members, and has its mode's bonuses."""

import math

import numpy as np

from plylake.skill.running.beliefs import SKILL, Record
from plylake.skill.running.records import FIRST_SEAT, SIZE, TERMS
from plylake.support.jit import helper, subroutine

MOST_RIVALS = 32  # that a side is compared with
FEWEST_UPSETS = 0.05  # of a mode's games, or its log lists the sides by their results
ANCHOR_VARIANCE = 0.2**2


@helper
def damping_of(variance: float) -> float:
    """Doubt about a lead draws its odds towards even."""
    return 1 / math.sqrt(1 + math.pi * variance / 8)


@helper
def has_advantage(mode: Record, side: Record) -> bool:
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
        if has_advantage(mode, side):
            side.bonus += mode.means[FIRST_SEAT + int(side.seat)]
        side.strength = side.mean + side.bonus
        # Experience may tell of a side's chances without being skill, so only forecasts count it.
        side.foreseen = side.strength + side.experience
    return odds


@helper
def rival(own: int, number: int, sides: int) -> int:
    """In a crowd, rivals are spread evenly over it."""
    return (own + 1 + number * (sides - 1) // min(sides - 1, MOST_RIVALS)) % sides


@helper
def score_of(own: float, other: float, is_share: bool) -> float:
    if is_share:
        return min(max((1 + own - other) / 2, 0.0), 1.0)
    return 1.0 if own > other else 0.0 if own < other else 0.5 if own == other else math.nan


@helper
def logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
