"""A trained model on disk: a zip of JSON and LightGBM's text format, with no pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Self

import lightgbm as lgb
import numpy as np
import polars as pl
from pydantic import BaseModel

from plylake.models.calibration import Calibration, Line
from plylake.models.popularity import ENTRIES, Book
from plylake.models.ranking import share_as_high
from plylake.models.reader import Budget, Reader
from plylake.support.errors import PlylakeError, Unavailable
from plylake.support.files import replacing

MODEL_FORMAT = 1
_OPTIONAL = ("calibration.json", "book.json")

# The scales that a model can be on.
AGENT_ELO, SUPPLIED_RATING = "agent_elo", "supplied_rating"
SITE_RATING, MINUS_ERROR_RATE = "site_rating", "minus_error_rate"


class About(BaseModel):
    """All that the trees need around them to mean the same thing later."""

    format_version: int = MODEL_FORMAT
    game: str
    ladder: str  # or the source of the people that it was trained on
    on_people: bool = False
    scale: str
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
    base: str | None = None  # the version of the model that was calibrated to give this one


def version_of(file: bytes) -> str:
    return hashlib.sha256(file).hexdigest()[:12]


@dataclass(frozen=True)
class SkillModel:
    about: About
    reader: Reader
    calibration: Calibration | None = None
    book: Book | None = None  # if opening popularity is among the features
    version: str = field(default="", compare=False)  # of the file that it was loaded from

    def check_placeable(self) -> None:
        if not self.reader.budgets[0].weak:
            raise PlylakeError(
                f"The model is from an earlier plylake. Run `plylake train {self.about.game}`."
            )

    def line_for(self, n_moves: int) -> Line | None:
        """As with budgets, that of the largest N not above `n_moves`."""
        lines = self.calibration.lines if self.calibration else []
        return next(
            (each for each in lines[::-1] if each.n_moves <= n_moves), lines[0] if lines else None
        )

    def _read_alike(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Observations of one N."""
        budget, line = self.reader.budget_for(rows["n_moves"][0]), self.line_for(rows["n_moves"][0])
        # A line holds only for readings at its own N.
        read = self.reader.read(rows.with_columns(n_moves=line.n_moves) if line else rows)
        readings, names = read["rating"].to_numpy(), rows["features"].struct.fields
        outside = [list(compress(names, row)) for row in budget.is_outside(rows).tolist()]
        if line:
            rating = line.rating(readings)
            read = read.with_columns(
                rating=rating, low=rating - line.margin, high=rating + line.margin
            )
        shares = pl.Series("weak_share", share_as_high((line or budget).weak, readings))
        return read.hstack([shares, pl.Series("outside", outside, pl.List(pl.String))])

    def read(self, observations: pl.DataFrame) -> pl.DataFrame:
        """For each: `rating`, `low` and `high` on its scale, `tier`, `weak_share` and `outside`."""
        rows = self.completed(observations)
        if rows["n_moves"].n_unique() == 1:
            return self._read_alike(rows)
        parts = rows.with_row_index("place").partition_by("n_moves")
        read = pl.concat(self._read_alike(each).with_columns(each["place"]) for each in parts)
        return read.sort("place").drop("place")

    def effects(self, observations: pl.DataFrame) -> pl.DataFrame:
        """What each feature adds to each observation's rating."""
        rows, slopes = self.completed(observations), np.ones(len(observations))
        if lines := [line for n_moves in rows["n_moves"] if (line := self.line_for(n_moves))]:
            rows = rows.with_columns(n_moves=pl.Series([line.n_moves for line in lines]))
            slopes = np.array([line.slope for line in lines])
        names = rows["features"].struct.fields
        return pl.DataFrame(self.reader.effects(rows) * slopes[:, None], names, orient="row")

    def completed(self, observations: pl.DataFrame) -> pl.DataFrame:
        """The observations with typical values where the trees would not expect a gap."""
        if not self.about.typical:
            return observations
        values = observations["features"].struct.unnest()
        filled = (values[name].fill_null(value) for name, value in self.about.typical.items())
        return observations.with_columns(features=values.with_columns(filled).to_struct())

    def to_bytes(self) -> bytes:
        members = {
            "about.json": self.about.model_dump_json(indent=1),
            "budgets.json": json.dumps([budget.model_dump() for budget in self.reader.budgets]),
            "rating.txt": self.reader.rating.model_to_string(),
            "tier.txt": self.reader.tier.model_to_string(),
        }
        if self.calibration:
            members["calibration.json"] = self.calibration.model_dump_json()
        if self.book:
            members["book.json"] = json.dumps(self.book.entries.to_dict(as_series=False))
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
                about = json.loads(archive.read("about.json"))
                if about["format_version"] > MODEL_FORMAT:
                    raise PlylakeError(f"{path} is from a newer plylake. Upgrade to read it.")
                reader = Reader(
                    rating=lgb.Booster(model_str=archive.read("rating.txt").decode()),
                    tier=lgb.Booster(model_str=archive.read("tier.txt").decode()),
                    budgets=[Budget(**each) for each in json.loads(archive.read("budgets.json"))],
                )
                added = {
                    name: json.loads(archive.read(name))
                    for name in archive.namelist()
                    if name in _OPTIONAL
                }
            fitted, book = (added.get(name) for name in _OPTIONAL)
            return cls(
                About(**about),
                reader,
                fitted and Calibration(**fitted),
                book and Book(pl.DataFrame(book, ENTRIES)),
                version_of(file),
            )
        except (
            zipfile.BadZipFile,
            zlib.error,
            KeyError,
            ValueError,
            lgb.basic.LightGBMError,
        ) as error:
            raise Unavailable(
                f"{path} is damaged. Roll back, train again, or delete it to use the shipped model."
            ) from error
