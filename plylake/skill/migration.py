"""A model file of format 1 in today's format.

Format 1 took tiers from a second set of trees, and took every site's scale for Elo. It kept no
distribution of the ratings, so that is worked out from what it did keep.
"""

import json
import zipfile
from typing import Any

import numpy as np
import scipy

from plylake.judges.finding import shipped_file
from plylake.rules.registry import spec_of
from plylake.skill import scales
from plylake.skill.calibration import CORRELATIONS, DEVIATIONS_IN_A_MARGIN
from plylake.skill.scoring.ranking import SHARES

_HALF_MEAN = np.sqrt(2 / np.pi)  # of the upper half of a standard normal distribution
_STEPS = 10


def _cuts_of_training(horizon: dict[str, Any]) -> list[float]:
    """From the held-out estimates, which lie nearer to their mean than the ratings do."""
    mean, bands = horizon["mean"], horizon["estimates"]
    cuts = scales.normal_cuts(mean, horizon["spread"])
    if len(bands) >= scales.TIERS - 1:  # each is the median of an equal share
        shares = (np.arange(len(bands)) + 0.5) / len(bands)
        cuts = np.interp(scales.TIER_SHARES, shares, bands).tolist()
    return [mean + (cut - mean) / max(horizon["correlation"], CORRELATIONS[0]) for cut in cuts]


def _cuts_of_site(line: dict[str, Any]) -> list[float]:
    """From the line for the fewest moves: ratings vary as its estimates and its errors do.

    It kept only the weaker half's estimates, which lie lower and closer together than everybody's,
    the more so the better they correlate with the ratings.
    """
    scores = np.interp(scipy.special.ndtr([-1, 0, 1]), SHARES, line["weak"])
    low, middle, high = line["intercept"] + line["slope"] * scores
    error, correlation = line["margin"] / DEVIATIONS_IN_A_MARGIN, 0.0
    for _ in range(_STEPS):
        estimates = (high - low) / 2 / np.sqrt(1 - (_HALF_MEAN * correlation) ** 2)
        spread = np.hypot(estimates, error)
        correlation = estimates / (spread or 1)
    return scales.normal_cuts(middle + _HALF_MEAN * correlation * estimates, spread)


def _win_odds(game: str) -> float:
    """They follow from how a game's scores count points, so its shipped model has them."""
    if not (path := shipped_file(game, "model.zip")).exists():
        return 1
    with zipfile.ZipFile(path) as archive:
        return float(json.loads(archive.read("about.json")).get("win_odds", 1))


def migrate(members: dict[str, Any]) -> None:
    """`members` are the file's JSON documents, by name."""
    about = members["about"]
    if usual := spec_of(about["game"]).ranges:
        for horizon in members["budgets"]:  # only shipped models lack it, which had usual ladders
            horizon["n_players"] = horizon.get("n_players") or usual.agents
    cuts = members["cuts"] = _cuts_of_training(members["budgets"][-1])
    if fitted := members.get("calibration"):
        cuts = fitted["cuts"] = _cuts_of_site(fitted["lines"][0])
    about["is_elo"] = about["scale"] == scales.AGENT_ELO or (
        about["scale"] == scales.SITE_RATING and scales.could_be_elo(*scales.moments_of(cuts))
    )
    if about["scale"] == scales.AGENT_ELO and about["judge"]:
        about["win_odds"] = _win_odds(about["game"])
    about["format_version"] = 2
