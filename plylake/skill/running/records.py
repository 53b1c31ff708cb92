"""The records that the kernels share: a seat going in and coming out, a side, and a mode."""

import numpy as np

from plylake.skill.running.beliefs import record

# What adds to a side's strength in a mode, in logits: one for each log of its size, one for the
# share of it that quit, and one for each of the first seats. Each has a normal prior.
SIZE, QUITTERS, FIRST_SEAT = range(3)
SEATS_WITH_AN_ADVANTAGE = 8
TERMS = FIRST_SEAT + SEATS_WITH_AN_ADVANTAGE
_PRIORS = [(2.0, 1.5), (-6.0, 3.0), *[(0.0, 0.3)] * SEATS_WITH_AN_ADVANTAGE]

CUTS = 24
NOBODY = 0  # the player in a seat that names none. They are a newcomer every time

SEAT = record(
    "day",
    "result",  # the side's. Higher is better, and NaN is none
    "reading",  # the skill that the model saw in the seat's play, or NaN
    "luck",  # the variance of that from game to game, by the model
    "anchor",  # the skill that others take this player to have, or NaN
    *("level", "level_variance"),  # of the mode's readings, or NaN to learn them
    player=np.int32,
    in_mode=np.int32,
    mode=np.int32,
    reader=np.int32,  # changes with the model
    side=np.int32,  # a game's seats are in its order, from 0
    seat=np.int32,  # the side's, for its advantage
    opens=np.bool_,  # it is its game's first
    quit=np.bool_,
    is_scored=np.bool_,  # `result` is a share of the stake, and not only a rank
    counts=np.bool_,  # the player takes the result in
)
RATED = record(
    *("before", "variance_before", "expected", "score", "after", "variance"),
    # The reading, less what the mode's level, the result and the other seats account for. And the
    # mean and the variance that were foreseen for that.
    *("shown", "foreseen", "doubt"),
    *("performance", "luck"),  # the skill that this game alone shows, and the variance of that
    *("level", "level_variance"),
    "games",  # that the player had had
    "is_rematch",  # of the same players, each for themselves
)
SIDE = record(
    *("size", "mark", "quitters", "result", "seat"),
    *("mean", "variance", "bonus", "experience", "strength", "foreseen"),  # in logits
    *("expected", "score"),
    *(
        "above",
        "level",
        "over",
        "under",
    ),  # in a crowd: sides ahead and tied, and the cuts around it
    *("residual", "read"),  # its readings' sum, and their number
)
MODE = record(
    *("level", "level_variance", "reader", "rise", "fall"),  # of the readings
    *("visits", "visitors_surprise", "visitors_doubt"),  # by players known from other modes
    *("first_won", "first_lost"),  # against the second side
    *("crowds", "by_cuts", "least"),  # with `steps`, how its games of three sides or more pay
    steps=(np.float64, CUTS),
    means=(np.float64, TERMS),
    variances=(np.float64, TERMS),
)


def new_modes(count: int) -> np.ndarray:
    modes, (means, deviations) = np.zeros(count, MODE), np.transpose(_PRIORS)
    modes["means"], modes["variances"] = means, deviations**2
    return modes
