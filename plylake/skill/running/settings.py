"""The running rating's settings, and fitting them so that each game is forecast best."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy

from plylake.skill.running.beliefs import Record, record

Settings = Mapping[str, float]

STEPS = 4  # of Fisher scoring, from the settings in use
NUDGE = 1e-4
LONGEST_STEP = 1.5  # in a prior's standard deviations
# A reading is forecast too, which keeps the deviations honest where results say little. It has far
# more information than a result, and would decide everything at its full weight.
READING_WEIGHT = 0.015


class Setting(NamedTuple):
    usual: float
    deviation: float  # of its prior, after the link
    link: Callable[[float], float] = np.log
    inverse: Callable[[float], float] = np.exp


def _linear(usual: float, deviation: float) -> Setting:
    return Setting(usual, deviation, float, float)


# Skill is in standard deviations of the model's population. docs/guide/rating.md has the meanings.
SETTINGS = {
    "odds": Setting(2.0, 0.4),
    "caution": Setting(1.5, 1.5, lambda value: np.log(value - 0.99), lambda x: np.exp(x) + 0.99),
    "experience": _linear(0.0, 1.0),
    "spread": Setting(1.0, 0.45),
    "game_drift": Setting(0.02, 0.7),
    "year_drift": Setting(0.15, 0.7),
    "team_power": _linear(0.0, 0.4),
    "mode_share": Setting(
        0.25, 1.0, lambda x: scipy.special.logit(x), lambda x: scipy.special.expit(x)
    ),
    "result_weight": Setting(1.0, 0.3),
    "luck": Setting(1.0, 0.2),
    "style": Setting(0.5, 0.4),
    "overlap": _linear(0.0, 0.5),
    "rival_effect": _linear(0.0, 0.15),
    "team_luck": _linear(0.0, 0.3),
    "game_luck": _linear(0.0, 0.3),
}
# With no readings, experience would stand in for what ratings lack, and make long odds too long.
DEVIATIONS_BY_RESULTS = {"experience": 0.3}
_RECORD = record(*SETTINGS)


def as_record(settings: Settings) -> Record:
    return np.array([tuple(settings[name] for name in SETTINGS)], _RECORD)[0]


def _terms(rated: np.ndarray) -> np.ndarray:
    """[term, seat] The expected score, the reading's surprise, and the log of its variance."""
    terms = [rated["expected"], rated["shown"] - rated["foreseen"], np.log(rated["doubt"])]
    return np.nan_to_num(np.array(terms), copy=False)


def fit_settings(
    run: Callable[[Settings], np.ndarray],
    weights: np.ndarray,
    usual: Settings,
    present: Settings,
    deviations: Mapping[str, float],
) -> Settings:
    """The likeliest values of the settings that have `deviations`, which are their priors'.

    `run` rates the seats, whose results have `weights`.
    """
    names, scales = list(deviations), np.array([*deviations.values()])
    chosen = [SETTINGS[name] for name in names]
    centre, start = ([SETTINGS[x].link(each[x]) for x in names] for each in (usual, present))

    def at(place: np.ndarray) -> Settings:
        values = zip(names, chosen, centre + scales * place, strict=True)
        return {**present, **{name: float(each.inverse(x)) for name, each, x in values}}

    place = (np.array(start) - centre) / scales
    rated = run(at(place))
    score, has_reading = np.nan_to_num(rated["score"]), READING_WEIGHT * (rated["doubt"] > 0)
    # Rematches tell of one pair, and would seem to tell of the pool.
    weights = weights * (rated["score"] >= 0) * (1 - rated["is_rematch"])

    def cost(terms: np.ndarray, place: np.ndarray) -> float:
        chance, (surprise, log_doubt) = terms[0].clip(1e-9, 1 - 1e-9), terms[1:]
        results = -score * np.log(chance) - (1 - score) * np.log1p(-chance)
        readings = (surprise**2 * np.exp(-log_doubt) + log_doubt) / 2
        return float((weights * results + has_reading * readings).sum() + place @ place / 2)

    terms = _terms(rated)
    for _ in range(STEPS):
        (chance, surprise, doubt), nudges = (
            (*terms[:2], np.exp(terms[2])),
            NUDGE * np.eye(len(names)),
        )
        slopes = np.array([(_terms(run(at(place + x))) - terms).ravel() / NUDGE for x in nudges])
        precision = (
            weights / (chance * (1 - chance)).clip(1e-6),
            has_reading / doubt,
            has_reading / 2,
        )
        wanted = np.concatenate([score - chance, -surprise, surprise**2 / doubt - 1])
        weighted = slopes * np.concatenate(precision)
        step = np.linalg.solve(weighted @ slopes.T + np.eye(len(names)), weighted @ wanted - place)
        step /= max(1.0, np.abs(step).max() / LONGEST_STEP)
        for share in (1, 0.5, 0.2):
            tried = _terms(run(at(place + share * step)))
            if (gain := cost(terms, place) - cost(tried, place + share * step)) > 0:
                terms, place = tried, place + share * step
                break
        if not gain > 0.5:
            break
    # Rounding keeps the last bits of a sum, which vary with the threads, out of the ratings.
    return {name: float(f"{value:.3g}") for name, value in at(place).items()}
