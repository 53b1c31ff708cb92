"""Opening popularity, which a stored model may have in place of a people's policy.

Its book says how many people played a move, and how strong they were. Moves are a frame in each
player's order, with `position_key`, `action` and `move_no`. An observation is the `span` moves from
row `move_row` on.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plylake.skill.regression import features_of

FEATURES = ("opening_popularity", "opening_company")
OPENING_MOVES = 12  # of each game

_KEY = ["position_key", "action"]
ENTRIES = pl.Schema({**dict.fromkeys(_KEY, pl.Int64), **dict.fromkeys(FEATURES, pl.Float64)})
_IN_OPENING = pl.col("move_no") <= OPENING_MOVES


@dataclass(frozen=True)
class Book:
    entries: pl.DataFrame

    def features(self, moves: pl.DataFrame, observations: pl.DataFrame) -> np.ndarray:
        """[observation, feature] Means over its opening moves. One not in the book counts as 0."""
        found = moves.select(*_KEY, "move_no").join(
            self.entries, _KEY, "left", maintain_order="left"
        )
        counted = found.select(
            *(pl.col(n).fill_null(0) * _IN_OPENING for n in FEATURES), _IN_OPENING
        )
        sums = np.pad(counted.cast(pl.Float64).to_numpy().cumsum(axis=0), ((1, 0), (0, 0)))
        first = observations["move_row"].to_numpy()
        own = sums[first + observations["span"].to_numpy()] - sums[first]
        return np.asarray(own[:, :-1] / np.maximum(own[:, -1:], 1)).round(4)

    def with_popularity(self, moves: pl.DataFrame, observations: pl.DataFrame) -> pl.DataFrame:
        kinds = dict.fromkeys(FEATURES, pl.Float32)
        added = pl.DataFrame(self.features(moves, observations), kinds, orient="row")
        values = features_of(observations).hstack(added)
        return observations.with_columns(features=values.to_struct())
