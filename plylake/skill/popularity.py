"""Opening popularity: how many people play a move, and how strong they are.

It is learnt from other people's games, so it is part of a model and not of the marts. Moves are a
frame in each player's order, with `player`, `position_key`, `action`, `move_no`, `game_id` and, to
learn from, `rating`. An observation is the `span` moves from row `move_row` on.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from plylake.skill.regression import features_of, group_folds

FEATURES = ("opening_popularity", "opening_company")
OPENING_MOVES = 12  # of each game
FEWEST_PLAYERS = 3  # of a move that is kept, so that a book tells nothing of any one of them
SHRINKAGE = 5  # players of average strength are added to each move's
INNER_FOLDS = 4

_KEY = ["position_key", "action"]
ENTRIES = pl.Schema({**dict.fromkeys(_KEY, pl.Int64), **dict.fromkeys(FEATURES, pl.Float64)})
_IN_OPENING = pl.col("move_no") <= OPENING_MOVES


@dataclass(frozen=True)
class Book:
    entries: pl.DataFrame

    @classmethod
    def of(cls, moves: pl.DataFrame) -> Self:
        plays = moves.filter(_IN_OPENING).unique([*_KEY, "player"], maintain_order=True)
        ratings = plays.unique("player", maintain_order=True)["rating"].cast(pl.Float64)
        entries = plays.group_by(_KEY, maintain_order=True).agg(
            n=pl.len(), lead=(pl.col("rating") - ratings.mean()).sum()
        )
        # Shares, and not counts, mean the same in books of different sizes.
        popularity = (1000 * pl.col("n") / max(1, len(ratings))).log1p()
        company = pl.col("lead") / (pl.col("n") + SHRINKAGE)
        metrics = dict(zip(FEATURES, (popularity, company), strict=True))
        return cls(entries.filter(pl.col("n") >= FEWEST_PLAYERS).select(*_KEY, **metrics))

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
        return _with(observations, self.features(moves, observations))


def learn(moves: pl.DataFrame, training: pl.DataFrame) -> tuple[Book, pl.DataFrame]:
    """A book of these players' games, and the players with features from books without them."""
    seats = training.select("player", "game_id", "rating").unique(
        ["player", "game_id"], maintain_order=True
    )
    rated = moves.join(seats, ["player", "game_id"], maintain_order="left")
    features = np.empty((len(training), len(FEATURES)))
    for held in group_folds(training["player"], INNER_FOLDS):
        own = training.filter(held)
        others = rated.join(own, "player", "anti", maintain_order="left")
        features[held] = Book.of(others).features(moves, own)
    return Book.of(rated), _with(training, features)


def _with(observations: pl.DataFrame, values: np.ndarray) -> pl.DataFrame:
    added = pl.DataFrame(values, dict.fromkeys(FEATURES, pl.Float32), orient="row")
    return observations.with_columns(features=features_of(observations).hstack(added).to_struct())
