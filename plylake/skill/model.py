"""A trained model on disk: a zip of JSON and LightGBM's text format, with no pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pydantic import BaseModel

from plylake.skill.calibration import DEVIATIONS_IN_A_MARGIN, Calibration, Line
from plylake.skill.migration import migrate
from plylake.skill.policy.model import Policy
from plylake.skill.popularity import ENTRIES, Book
from plylake.skill.regression import Horizon, Observed, Regressor, features_of, last_reached
from plylake.skill.scales import tiers_of
from plylake.skill.scoring.ranking import share_as_high
from plylake.skill.trees import Trees
from plylake.support.errors import PlylakeError, Unavailable
from plylake.support.files import replacing
from plylake.support.parallel import Result
from plylake.support.periods import ALWAYS, Period
from plylake.warehouse.features import FeatureSql

MODEL_FORMAT = 2
FEWEST_MOVES_TO_FLAG = 10  # since anybody can learn so short an opening by heart
MOST_LUCK = 0.5  # of the variance at the largest N, that still more moves are trusted to remove
MARGINS_IN_THE_USUAL_RANGE = 3.13  # 99% of a normal distribution, in half of its middle 90%

_DAMAGE = (zipfile.BadZipFile, zlib.error, LookupError, ValueError)


class About(BaseModel):
    """All that the trees need around them to mean the same thing later."""

    format_version: int = MODEL_FORMAT
    game: str
    ladder: str  # or the source of the people that it was trained on
    on_people: bool = False  # in this workspace
    publisher: str | None = None  # of the people's games, if it was shipped as trained on those
    scale: str
    is_elo: bool  # whether a lead of 400 on that scale is odds of about ten to one
    win_odds: float = 1  # what a lead is worth in wins, where agents were rated by their points
    judge: str | None  # None for a game with no rules
    columns: dict[str, str]  # the features in the trees' order, each with its relation
    steps: dict[str, str]  # each relation's compiled SQL, parents first
    unit: str = "move"  # what N counts
    decimals: int = 1  # that are worth giving of a rating
    # The median of each logged feature that was never missing in training. LightGBM would read
    # a missing value of such a feature as zero, which may lie far from any real one.
    typical: dict[str, float] = {}
    ranges: dict[str, tuple[float, float]] = {}  # of each logged feature, in training
    # Of the last fit to rated players: the highest `source_order` among their games, whether
    # those whom a refit holds out were left out, and what was added to their ratings.
    last_game: int | None = None
    holds_out: bool = False
    shift: float = 0
    labels: str | None = None  # the method by which those players were labelled
    period: Period = ALWAYS  # of the people's games that it was trained on
    awaits_policy: bool = False  # which it would have had, but for too few moves
    rhos: dict[int, float] = {}  # by N, on held-out players, as `train` gave it
    base: str | None = None  # the version of the model that was calibrated to give this one


_policies = WeakValueDictionary[tuple[str, str, int], Policy]()


def _policy_in(archive: zipfile.ZipFile, game: str, about: dict[str, Any]) -> Policy:
    """It is most of the file, and a game's models for two judges have the same one."""
    key = game, json.dumps(about), archive.getinfo("policy.npz").CRC
    known = _policies.get(key) or Policy.of_members(game, about, archive.read("policy.npz"))
    return _policies.setdefault(key, known)


def version_of(file: bytes) -> str:
    return hashlib.sha256(file).hexdigest()[:12]


@dataclass(frozen=True)
class SkillModel:
    about: About
    regressor: Regressor
    calibration: Calibration | None = None
    book: Book | None = None  # if opening popularity is among the features
    policy: Policy | None = None  # if its facts are behind some of them
    version: str = field(default="", compare=False)  # of the file that it was loaded from

    @cached_property
    def sql(self) -> FeatureSql:
        return FeatureSql(self.about.columns, self.about.steps)

    @property
    def is_sites(self) -> bool:
        return self.calibration is not None or self.about.on_people

    @property
    def is_fitted_to_people(self) -> bool:
        """To their labels, and not only to their spread."""
        return self.about.on_people or bool(self.calibration and self.calibration.is_rated)

    @property
    def has_seen_people(self) -> bool:
        """The site's own."""
        return self.about.on_people or bool(self.calibration and self.calibration.source)

    @property
    def has_learnt_from_people(self) -> bool:
        """Its trees have, whether those were the site's or not."""
        return self.about.on_people or self.about.publisher is not None

    @property
    def source(self) -> str:
        """Of the labels that it was last fitted to."""
        fitted = self.calibration
        return str(fitted.source) if fitted and fitted.is_rated else self.about.ladder

    @property
    def cuts(self) -> list[float]:
        return (self.calibration or self.regressor).cuts

    @property
    def on_its_labels(self) -> Self:
        """On the scale that it was fitted to. A calibration with no ratings lies outside that."""
        is_relative = self.calibration and not self.calibration.is_rated
        return replace(self, calibration=None) if is_relative else self

    def line_for(self, n_moves: int) -> Line | None:
        lines = self.calibration.lines if self.calibration else []
        return lines[last_reached([each.n_moves for each in lines], n_moves)] if lines else None

    def fit_for(self, n_moves: int) -> Line | Horizon:
        return self.line_for(n_moves) or self.regressor.horizon_for(n_moves)

    @cached_property
    def _variances(self) -> dict[int, float]:
        """Of the errors on held-out players, at each N that they were measured at."""
        if self.calibration:
            margins = {line.n_moves: line.margin for line in self.calibration.lines}
        else:
            horizons = self.regressor.horizons
            margins = {x.n_moves: np.subtract(x.above, x.below).mean() / 2 for x in horizons}
        return {n: (margin / DEVIATIONS_IN_A_MARGIN) ** 2 for n, margin in margins.items()}

    def deviation(self, n_moves: ArrayLike) -> np.ndarray:
        """Of an estimate's error. Beyond the largest N, the luck in it goes on falling as 1 / N."""
        horizons, variances = list(self._variances), np.array([*self._variances.values()])
        beyond, luck = np.maximum(1 - horizons[-1] / np.asarray(n_moves), 0), 0
        if len(horizons) > 1:
            luck = (variances[-2] - variances[-1]) / (horizons[-1] / horizons[-2] - 1)
        removed = min(max(luck, 0), MOST_LUCK * variances[-1]) * beyond
        return np.asarray(np.sqrt(variances[last_reached(horizons, n_moves)] - removed))

    def _raw_scores(self, features: np.ndarray, n_moves: int) -> np.ndarray:
        inputs = np.empty((len(features), features.shape[1] + 1), np.float32)
        inputs[:, :-1], inputs[:, -1] = features, n_moves
        return self.regressor.trees.predict(inputs)

    def ratings(self, features: np.ndarray, n_moves: int) -> np.ndarray:
        """On its scale, from [observation, feature]."""
        scores = self._raw_scores(features, self.fit_for(n_moves).n_moves)
        return line.rating(scores) if (line := self.line_for(n_moves)) else scores

    def typical(self, n_moves: int) -> dict[str, float]:
        """Each feature's median: among people, if it has seen any."""
        line = self.line_for(n_moves)
        own = {name: x[len(x) // 2] for name, x in (line.deciles if line else {}).items()}
        return self.regressor.horizon_for(n_moves).typical | own

    def swings(self, names: list[str], n_moves: int) -> np.ndarray:
        """[feature] What a typical player gains from the bottom of its usual range to the top."""
        typical, usual = self.typical(n_moves), self.regressor.horizon_for(n_moves).usual
        probes = np.tile([typical.get(name, np.nan) for name in names], (2, len(names), 1))
        for place, name in enumerate(names):
            probes[:, place, place] = usual.get(name, np.nan)
        low, high = self.ratings(probes.reshape(-1, len(names)), n_moves).reshape(2, -1)
        return np.asarray(high - low)

    def kept(self, key: Hashable, make: Callable[[], Result]) -> Result:
        """For what depends only on the model and the key, which a server would work out anew."""
        known: dict[Hashable, Result] = vars(self).setdefault("_kept", {})
        return known[key] if key in known else known.setdefault(key, make())

    def _doubt(self, observed: Observed) -> np.ndarray | float:
        """The margin that comes of a median standing in for features that a player lacks."""
        if not (self.about.typical and observed.lacks.any()):
            return 0.0
        swings = np.abs(self.swings(observed.names, observed.n_moves[0]))
        is_expected = np.isin(observed.names, list(self.about.typical))
        if not observed.lacks[:, is_expected].any():
            return 0.0
        return np.asarray(observed.lacks @ (swings / MARGINS_IN_THE_USUAL_RANGE * is_expected))

    def _is_outside(self, observed: Observed) -> np.ndarray:
        """[observation, feature] Between two horizons, it has to lie outside the ranges of both."""
        seen, horizons = observed.n_moves, self.regressor.horizons
        reached = self.regressor.horizon_for(seen[0])
        is_outside, is_between = reached.is_outside(observed), (seen > reached.n_moves)[:, None]
        if is_between.any():
            following = next((x for x in horizons if x.n_moves > reached.n_moves), reached)
            is_outside &= following.is_outside(observed) | ~is_between
        return is_outside

    def _estimate_alike(self, observed: Observed) -> dict[str, np.ndarray]:
        complete, seen = observed._replace(values=self.filled(observed)), observed.n_moves
        horizon, line = self.regressor.horizon_for(seen[0]), self.line_for(seen[0])
        fitted = line or horizon
        # A line holds only for raw scores at its own N.
        scores = self._raw_scores(
            complete.values, self.regressor.horizon_for(fitted.n_moves).n_moves
        )
        rating = line.rating(scores) if line else scores
        margins = np.full((2, 1), line.margin) if line else horizon.margins(scores)
        deviations = self.deviation(np.append(seen, fitted.n_moves))
        narrowing = deviations[:-1] / (deviations[-1] or 1)
        below, above = np.hypot(narrowing * margins, self._doubt(observed))
        # How weak people score is unknown until some have been seen, so any of them might score so.
        shares = np.ones(len(seen))
        if self.has_seen_people:
            is_enough = (self.about.judge is None) | (seen >= FEWEST_MOVES_TO_FLAG)
            # Of n weaker people, a newcomer scores the highest one time in n + 1.
            least = round(1 / (fitted.n_players / 2 + 1), 3)
            shares = np.where(is_enough, share_as_high(fitted.weak, scores).clip(least), shares)
        return {
            "rating": rating,
            "low": rating - below,
            "high": rating + above,
            "tier": tiers_of(self.cuts, rating),
            "weak_share": shares,
            "outside": self._is_outside(complete),
        }

    def alike(self, observed: Observed) -> list[np.ndarray]:
        """The rows of parts that reach the same horizon."""
        reached = last_reached(self.regressor.trained_at, observed.n_moves)
        return [(reached == each).nonzero()[0] for each in dict.fromkeys(reached.tolist())]

    def estimates(self, observed: Observed) -> dict[str, list[Any]]:
        """For each: `rating`, `low` and `high` on its scale, `tier`, `weak_share` and `outside`."""
        places = self.alike(observed)
        parts = [self._estimate_alike(observed.only(rows)) for rows in places]
        order = np.concatenate(places).argsort()
        found = {x: np.concatenate([own[x] for own in parts])[order].tolist() for x in parts[0]}
        return found | {"outside": [list(compress(observed.names, x)) for x in found["outside"]]}

    def ratings_of(self, observed: Observed) -> np.ndarray:
        ratings = np.empty(len(observed.n_moves))
        for rows in self.alike(observed):
            ratings[rows] = self._estimate_alike(observed.only(rows))["rating"]
        return ratings

    def estimate(self, observations: pl.DataFrame) -> pl.DataFrame:
        kinds = {"outside": pl.List(pl.String)}
        return pl.DataFrame(self.estimates(Observed.of(observations)), schema_overrides=kinds)

    def filled(self, observed: Observed) -> np.ndarray:
        """The values, with typical ones where the trees would not expect a gap."""
        if not (self.about.typical and observed.lacks.any()):
            return observed.values
        typical = np.array([self.about.typical.get(x, np.nan) for x in observed.names], np.float32)
        return np.where(observed.lacks, typical, observed.values)

    def completed(self, observations: pl.DataFrame) -> pl.DataFrame:
        """The same, for a frame."""
        if not self.about.typical:
            return observations
        values = features_of(observations)
        filled = (values[name].fill_null(value) for name, value in self.about.typical.items())
        return observations.with_columns(features=values.with_columns(filled).to_struct())

    def to_bytes(self) -> bytes:
        members: dict[str, str | bytes] = {
            "about.json": self.about.model_dump_json(indent=1),
            "budgets.json": json.dumps([each.model_dump() for each in self.regressor.horizons]),
            "rating.txt": self.regressor.trees.text,
            "cuts.json": json.dumps(self.regressor.cuts),
        }
        if self.calibration:
            members["calibration.json"] = self.calibration.model_dump_json()
        if self.book:
            members["book.json"] = json.dumps(self.book.entries.to_dict(as_series=False))
        if self.policy:
            members |= self.policy.to_members()
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, text in members.items():
                # ZipInfo's fixed date gives the same model the same bytes.
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
        return file.getvalue()

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with zipfile.ZipFile(io.BytesIO(file := path.read_bytes())) as archive:
                members = {
                    name.removesuffix(".json"): json.loads(archive.read(name))
                    for name in archive.namelist()
                    if name.endswith(".json")
                }
                if (format_version := members["about"]["format_version"]) > MODEL_FORMAT:
                    raise PlylakeError(f"{path} is from a newer plylake. Upgrade to read it.")
                trees = Trees(archive.read("rating.txt").decode())
                if policy := members.get("policy"):
                    policy = _policy_in(archive, members["about"]["game"], policy)
            if format_version < MODEL_FORMAT:
                migrate(members)
            fitted, book = members.get("calibration"), members.get("book")
            return cls(
                About(**members["about"]),
                Regressor(trees, members["cuts"], [Horizon(**x) for x in members["budgets"]]),
                fitted and Calibration(**fitted),
                book and Book(pl.DataFrame(book, ENTRIES)),
                policy,
                version_of(file),
            )
        except _DAMAGE as error:
            raise Unavailable(
                f"{path} is damaged. Roll back, train again, or delete it to use the shipped model."
            ) from error
