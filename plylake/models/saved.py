"""A trained model on disk: a zip of JSON and LightGBM's text format, with no pickle."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import lightgbm as lgb
import polars as pl
from pydantic import BaseModel

from plylake.models.reader import Budget, Reader
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing

MODEL_FORMAT = 1


class About(BaseModel):
    """All that the trees need around them to mean the same thing later."""

    format_version: int = MODEL_FORMAT
    game: str
    ladder: str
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


@dataclass(frozen=True)
class SkillModel:
    about: About
    reader: Reader

    def completed(self, observations: pl.DataFrame) -> pl.DataFrame:
        """The observations with typical values where the trees would not expect a gap."""
        values = observations["features"].struct.unnest()
        filled = (values[name].fill_null(value) for name, value in self.about.typical.items())
        return observations.with_columns(features=values.with_columns(filled).to_struct())

    def save(self, path: Path) -> None:
        members = {
            "about.json": self.about.model_dump_json(indent=1),
            "budgets.json": json.dumps([budget.model_dump() for budget in self.reader.budgets]),
            "rating.txt": self.reader.rating.model_to_string(),
            "tier.txt": self.reader.tier.model_to_string(),
        }
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, text in members.items():
                # ZipInfo's fixed date gives the same model the same bytes.
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                about = json.loads(archive.read("about.json"))
                if about["format_version"] > MODEL_FORMAT:
                    raise PlylakeError(f"{path} is from a newer plylake. Upgrade to read it.")
                reader = Reader(
                    rating=lgb.Booster(model_str=archive.read("rating.txt").decode()),
                    tier=lgb.Booster(model_str=archive.read("tier.txt").decode()),
                    budgets=[Budget(**each) for each in json.loads(archive.read("budgets.json"))],
                )
            return cls(About(**about), reader)
        except (
            zipfile.BadZipFile,
            zlib.error,
            KeyError,
            ValueError,
            lgb.basic.LightGBMError,
        ) as error:
            raise PlylakeError(
                f"{path} is damaged. Train again, or delete it to use the shipped model."
            ) from error
