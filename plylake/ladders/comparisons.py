"""Results of any shape as comparisons between two sides: duels, teams and free-for-alls."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

# Up to 12 sides, every pair is compared. In a larger game that would be thousands of pairs.
MOST_RIVALS = 11


def _sides(seats: pl.DataFrame) -> pl.DataFrame:
    """The sides that have a result and a known player, in random order within each game."""
    sides = seats.group_by("game_id", "team", maintain_order=True).agg(
        pl.col("score", "payoff").mean(),
        size=pl.len(),
        known=pl.col("player_id").count(),
        match=pl.first("match_id") if "match_id" in seats else pl.lit(None, pl.String),
    )
    scored = pl.col("score").is_not_null().any().over("game_id")
    sides = sides.with_columns(
        scored=scored,
        result=pl.when(scored).then("score").otherwise("payoff"),
        game=pl.int_range(pl.len()).cast(pl.Int64),
        lot=np.random.default_rng(0).random(len(sides)),
    )
    return (
        sides.filter(pl.col("result").is_finite(), pl.col("known") > 0)
        .with_columns(pl.col("game").min().over("game_id"), n_sides=pl.len().over("game_id"))
        .with_columns(
            match=pl.when(pl.col("match").is_null())
            .then("game")
            .otherwise(pl.min("game").over("match"))
        )
        .sort("game", "lot")
        .with_row_index("side")
    )


def _pairs(game: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gaps = range(1, MOST_RIVALS + 1)
    firsts = [np.flatnonzero(game[gap:] == game[:-gap]) for gap in gaps]
    seconds = [first + gap for first, gap in zip(firsts, gaps, strict=True)]
    return np.concatenate(firsts), np.concatenate(seconds)


def _weights(
    game: np.ndarray, first: np.ndarray, second: np.ndarray, won: np.ndarray
) -> np.ndarray:
    """A game's pairs are not independent. These weights keep the fit's errors honest.

    They make the fit's curvature equal to its slope's variance between equal players: 1 for two
    sides, 3 / (k + 1) for k sides in order, and 2 / k for a winner and k - 1 losers.
    """
    margin = 2 * won - 1
    net = np.bincount(first, margin, len(game)) - np.bincount(second, margin, len(game))
    of_pair = game[first]
    variance = np.maximum(np.bincount(game, net**2)[of_pair], 1)
    return np.asarray(2 * np.bincount(of_pair)[of_pair] / variance)


@dataclass(frozen=True)
class Comparisons:
    players: np.ndarray  # [player] ids, by first appearance
    # [comparison, player]: each player's share of the first side, less that of the second.
    # A side is as strong as the mean of its members, and an unknown member counts as average.
    sides: sparse.csr_array
    score: np.ndarray  # [comparison] the first side's, from 0 to 1
    weight: np.ndarray  # [comparison]
    game: np.ndarray  # [comparison] a number that follows the games' order
    match: np.ndarray  # [comparison] that of its match's first game

    @classmethod
    def of(cls, seats: pl.DataFrame) -> Self:
        """From `game_id`, `team`, `player_id`, `score` and `payoff`, which stands in for it.

        There may be a `match_id` too.
        """
        sides = _sides(seats)
        game, result = sides["game"].to_numpy(), sides["result"].to_numpy()
        first, second = _pairs(game)
        lead = result[first] - result[second]
        duel = sides["n_sides"].to_numpy()[first] == 2
        # Among many sides, a tie usually means only that the log names the winner alone.
        first, second, lead, duel = (
            each[duel | (lead != 0)] for each in (first, second, lead, duel)
        )
        score = (1 + np.where(duel & sides["scored"].to_numpy()[first], lead, np.sign(lead))) / 2
        weight = np.where(duel, 1.0, _weights(game, first, second, score))

        members = seats.drop_nulls("player_id").join(
            sides.select("game_id", "team", "side", "size"),
            ["game_id", "team"],
            maintain_order="left",
        )
        players = members["player_id"].unique(maintain_order=True)
        number = members["player_id"].replace_strict(players, np.arange(len(players)))
        shares = sparse.csr_array(
            (1 / members["size"].to_numpy(), (members["side"].to_numpy(), number.to_numpy())),
            shape=(len(sides), len(players)),
        )
        rest = (score, weight, game[first], sides["match"].to_numpy()[first])
        every = cls(players.to_numpy(), shares[first] - shares[second], *rest)
        return every.where(np.diff(every.sides.indptr) > 0)  # a bot against itself shows nothing

    def __len__(self) -> int:
        return len(self.score)

    def where(self, kept: np.ndarray) -> Self:
        """Some of the comparisons, with only the players who are in them."""
        sides = self.sides[np.flatnonzero(kept)]
        present = np.unique(sides.indices)
        rest = (self.score[kept], self.weight[kept], self.game[kept], self.match[kept])
        return type(self)(self.players[present], sides[:, present], *rest)

    def pools(self) -> np.ndarray:
        """[player] A number shared by the players whom games link, however indirectly."""
        met = abs(self.sides)
        return np.asarray(sparse.csgraph.connected_components(met.T @ met, directed=False)[1])

    def largest_pool(self, among: np.ndarray) -> Self:
        """The comparisons of the pool that has the most of these players."""
        if not len(self):
            return self
        pools = self.pools()
        largest = np.bincount(pools, np.isin(self.players, among)).argmax()
        return self.where(abs(self.sides) @ (pools == largest).astype(float) > 0)

    def games_played(self) -> np.ndarray:
        """[player]"""
        comparison, player = self.sides.nonzero()
        pairs = np.unique(self.game[comparison] * len(self.players) + player)
        return np.bincount(pairs % len(self.players), minlength=len(self.players))

    def one_sided(self) -> np.ndarray:
        """[player] Whether they won every comparison or lost every one."""
        signs = self.sides.sign()
        return np.asarray(np.abs(signs.T @ (2 * self.score - 1)) == abs(signs).sum(axis=0))

    def inseparable(self) -> np.ndarray:
        """[player] Whether they have a teammate who was with them in every game."""
        marks = self.sides.T @ np.random.default_rng(0).random(len(self))
        _, group, sizes = np.unique(marks, return_inverse=True, return_counts=True)
        return sizes[group] > 1
