"""What is believed of a player, and how one measurement changes it.

A player has a `base` skill, a skill in each mode that lies near it, and a `style`: how much better
their play looks to the model than it is. The three are jointly normal. Modes are independent given
the other two, so each is stored as its regression on them, and a game touches only its own.

Skill is in standard deviations of the model's population, from its mean.
"""

from typing import Any

import numpy as np

from plylake.support.jit import helper

BASE, STYLE, SKILL = range(3)
LONGEST_ABSENCE = 3650.0  # days, so that a wrong clock does not wipe out what is known
GAMES_TO_SETTLE = 5.0  # after which a newcomer has half of all experience

Record = Any


def record(*names: str, **arrays: Any) -> np.dtype[np.void]:
    return np.dtype([(name, np.float64) for name in names] + [*arrays.items()])


PLAYER = record("games", "day", mean=(np.float64, 2), cov=(np.float64, (2, 2)))
IN_MODE = record(
    *("games", "day", "intercept", "variance", "company", "owed", "form"),
    "held",  # what the rating that is given has over the belief, since a fit of the settings
    slopes=(np.float64, 2),
)
# A player at the table.
SEATED = record(
    *("seen", "seen_variance"),  # their skill, as the others' updates take it
    *("residual", "lucky", "noise"),  # of their reading
    "experience",  # from 0 for a newcomer towards 1
    "form",  # a running mean of their readings' surprises, in standard deviations
    *("company", "owed", "shared"),  # `shared` is the part of a result that their company explains
    mean=(np.float64, 3),
    cov=(np.float64, (3, 3)),
)


@helper
def _days(last: Record, day: float) -> float:
    """Either day may be NaN."""
    return float(min(day - last.day, LONGEST_ABSENCE)) if last.games and day > last.day else 0.0


@helper
def _drift(own: Record, shared: float, whole: float) -> None:
    """Of the variance that a mode's skill gains, the base gains the `shared` part."""
    cov = own.cov
    cov[BASE, BASE] += shared
    cov[BASE, SKILL] = cov[SKILL, BASE] = cov[BASE, SKILL] + min(shared, whole)
    cov[SKILL, SKILL] += whole


@helper
def seat(own: Record, player: Record, in_mode: Record, day: float, settings: Record) -> None:
    """Join the two stored parts in `own`, with the drift since the player's last game."""
    mean, cov, spread = own.mean, own.cov, settings.spread**2
    for one in range(2):
        mean[one] = player.mean[one]
        for other in range(2):
            cov[one, other] = player.cov[one, other]
    if player.games == 0:
        cov[BASE, BASE], cov[STYLE, STYLE] = spread * (1 - settings.mode_share), 1.0
    own.experience = player.games / (player.games + GAMES_TO_SETTLE)
    is_new, own.form = in_mode.games == 0, in_mode.form
    on_base = 1.0 if is_new else in_mode.slopes[BASE]
    on_style = in_mode.slopes[STYLE]
    mean[SKILL] = in_mode.intercept + on_base * mean[BASE] + on_style * mean[STYLE]
    for one in range(2):
        cov[one, SKILL] = cov[SKILL, one] = on_base * cov[one, BASE] + on_style * cov[one, STYLE]
    cov[SKILL, SKILL] = on_base * cov[BASE, SKILL] + on_style * cov[STYLE, SKILL]
    cov[SKILL, SKILL] += spread * settings.mode_share if is_new else in_mode.variance
    each_day = settings.year_drift**2 / 365
    shared = each_day * _days(player, day) * (1 - settings.mode_share)
    _drift(own, shared, shared if is_new else each_day * _days(in_mode, day))


@helper
def leave(own: Record, player: Record, in_mode: Record, day: float, settings: Record) -> None:
    """Store `own`, with the drift that comes of a game."""
    mean, cov = own.mean, own.cov
    _drift(own, settings.game_drift**2 * (1 - settings.mode_share), settings.game_drift**2)
    determinant = cov[BASE, BASE] * cov[STYLE, STYLE] - cov[BASE, STYLE] ** 2
    in_mode.intercept, in_mode.variance = mean[SKILL], cov[SKILL, SKILL]
    for one in range(2):
        other = 1 - one
        slope = cov[one, SKILL] * cov[other, other] - cov[other, SKILL] * cov[one, other]
        in_mode.slopes[one] = slope = slope / determinant
        in_mode.intercept -= slope * mean[one]
        in_mode.variance -= slope * cov[one, SKILL]
        player.mean[one] = mean[one]
        player.cov[one, one], player.cov[one, other] = cov[one, one], cov[one, other]
    in_mode.company, in_mode.owed, in_mode.form = own.company, own.owed, own.form
    player.games, player.day = player.games + 1, day
    in_mode.games, in_mode.day = in_mode.games + 1, day


@helper
def variance_of(own: Record, skill: float, style: float) -> float:
    """Of a sum of the player's skill and style with these weights."""
    cov = own.cov
    both = 2 * skill * style * cov[SKILL, STYLE]
    return float(skill**2 * cov[SKILL, SKILL] + both + style**2 * cov[STYLE, STYLE])


@helper
def measure(own: Record, skill: float, style: float, pull: float, precision: float) -> None:
    """A Kalman update by a measurement of such a sum. `pull` is its surprise times `precision`."""
    mean, cov = own.mean, own.cov
    damping = 1 / (1 + precision * variance_of(own, skill, style))
    gains = (
        skill * cov[BASE, SKILL] + style * cov[BASE, STYLE],
        skill * cov[STYLE, SKILL] + style * cov[STYLE, STYLE],
        skill * cov[SKILL, SKILL] + style * cov[SKILL, STYLE],
    )
    for one in range(3):
        mean[one] += gains[one] * pull * damping
        for other in range(3):
            cov[one, other] -= gains[one] * gains[other] * precision * damping


@helper
def release(in_mode: Record, change: float) -> None:
    """Let go of what is held, as far as a win still gains and a loss still costs."""
    is_against = in_mode.held * change > 0
    in_mode.held = (
        in_mode.held - change / 2 if is_against and abs(in_mode.held) > abs(change) / 2 else 0.0
    )
