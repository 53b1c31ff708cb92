"""How far some players' features lie from those that a model was fitted on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from plylake.skill.careers import PLAYERS_AT_ONCE, Careers
from plylake.skill.regression import DECILES, features_of
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.results import headline

RECENT_DAYS = 7
FEWEST_PLAYERS = 20
# A distance counts as drift when it is this much more than chance explains.
TOLERATED = 0.1
# Kolmogorov's factor at one in a thousand, since a check looks at some dozens of features.
CHANCE_FACTOR = 1.95


@dataclass(frozen=True)
class Drift:
    source: str
    since: date | None  # None if the games have no dates
    players: int
    n_moves: int  # observed of each, or games where the model counts those
    model_version: str
    reference: str  # the source of the players compared with
    features: pl.DataFrame

    @property
    def drifted(self) -> list[str]:
        return self.features.filter("drifted")["feature"].to_list()


def distance(values: np.ndarray, deciles: Sequence[float]) -> float:
    """The Kolmogorov-Smirnov distance, as far as it shows at the deciles."""
    ordered, levels = np.sort(values), np.array(DECILES)
    below = np.searchsorted(ordered, deciles, "left") / len(values)
    up_to = np.searchsorted(ordered, deciles, "right") / len(values)
    return float(max(0, *(below - levels), *(levels - up_to)))


def _compared(
    recent: pl.DataFrame,
    reference: Mapping[str, Sequence[float]],
    n_reference: int,
    never_missing: Collection[str],
) -> pl.DataFrame:
    """A row for each feature, the farthest first. `recent` has a row a player."""
    rows = []
    for name in (each for each in recent.columns if each in reference):
        values, deciles = recent[name].drop_nulls().drop_nans().to_numpy(), reference[name]
        missing = 1 - len(values) / len(recent)
        far, count = (distance(values, deciles), len(values)) if len(values) else (0.0, len(recent))
        if name in never_missing and missing > far:
            far, count = missing, len(recent)
        limit = TOLERATED + CHANCE_FACTOR * np.sqrt(1 / count + 1 / max(n_reference, 1))
        median = float(np.median(values)) if len(values) else None
        rows.append((name, deciles[len(deciles) // 2], median, missing, far, limit, far > limit))
    numbers = dict.fromkeys(("trained", "recent", "missing", "distance", "limit"), pl.Float64)
    schema = {"feature": pl.String, **numbers, "drifted": pl.Boolean}
    return pl.DataFrame(rows, schema, orient="row").sort(-pl.col("distance"), "feature")


def _recent(careers: Careers, since: date | None) -> tuple[int, pl.DataFrame] | None:
    """The largest N up to the headline one that enough people reach, and their windows."""
    about, horizons = careers.model.about, careers.model.regressor.trained_at
    most = headline(about.game, about.unit, horizons)
    for steps in (each for each in reversed(horizons) if each <= most):
        windows = careers.windows(steps, since=since)
        players = windows.group_by("player_id").agg(
            pl.sum("steps"), pl.max("played_at", "source_order")
        )
        if len(players := players.filter(pl.col("steps") >= steps)) >= FEWEST_PLAYERS:
            latest = players.top_k(PLAYERS_AT_ONCE, by=["played_at", "source_order", "player_id"])
            return steps, windows.join(latest, "player_id", "semi")
    return None


def drift_in(careers: Careers, since: date | None) -> Drift | None:
    """None if too few people have played recently."""
    if since is None and (last := careers.latest_day()):
        since = last - timedelta(days=min(RECENT_DAYS - 1, last.toordinal() - 1))
    if (recent := _recent(careers, since)) is None:
        return None
    steps, windows = recent
    with progress.task(f"Estimating the recent players in {careers.source}"):
        estimates = careers.estimate(windows, steps)
    model, about = estimates.model, estimates.model.about
    fit, whose = model.fit_for(steps), model.calibration and model.calibration.source
    if not (whose and fit.deciles and fit.n_moves == steps):
        fit, whose = model.regressor.horizon_for(steps), about.ladder
    if not fit.deciles:
        raise PlylakeError(
            f"The model {model.version} keeps no deciles to compare with. Run `plylake calibrate "
            f"{about.game}` or `plylake train {about.game}` to make one that does."
        )
    features = features_of(estimates.players)[list(about.columns)]
    rows = _compared(features, fit.deciles, fit.n_players, about.typical)
    return Drift(careers.source, since, len(features), steps, model.version, whose, rows)
