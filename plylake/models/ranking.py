"""Spearman's ρ with each player counted once, and its bootstrap interval over players."""

import numpy as np
import polars as pl

DRAWS = 50
RESAMPLES = 400
TAILS = (0.025, 0.975)


def _centred_ranks(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """[sample, player] ranks less their mean, ties averaged. `counts` repeats players."""
    order = np.argsort(values, kind="stable")
    _, starts, tie_of_player = np.unique(values[order], return_index=True, return_inverse=True)
    tied = np.add.reduceat(counts[:, order], starts, axis=1)
    ranks = np.cumsum(tied, axis=1) - tied / 2 - len(values) / 2
    return ranks[:, tie_of_player[np.argsort(order)]]


def spearman(first: np.ndarray, second: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    """ρ in each sample of `counts` [sample, player]. It is 0 where a side never varies."""
    counts = np.ones((1, len(first))) if counts is None else counts
    x, y = _centred_ranks(first, counts), _centred_ranks(second, counts)
    xy, xx, yy = (np.einsum("sp,sp,sp->s", counts, a, b) for a, b in ((x, y), (x, x), (y, y)))
    return xy / np.sqrt(np.maximum(xx * yy, 1e-12))


def filled(values: np.ndarray) -> np.ndarray:
    """Put missing values in the middle, where they claim nothing."""
    known = ~np.isnan(values)
    return np.where(known, values, np.median(values[known]) if known.any() else 0.0)


class Draws:
    """Seeded draws of one observation per player. Every method is scored on the same ones."""

    def __init__(self, players: np.ndarray, ratings: np.ndarray) -> None:
        rng = np.random.default_rng(0)
        _, sizes = np.unique(players, return_counts=True)
        picks = np.cumsum(sizes) - sizes + rng.integers(sizes, size=(DRAWS, len(sizes)))
        self.n_players = len(sizes)
        self.rows = np.argsort(players, kind="stable")[picks]  # [draw, player]
        self._ratings = ratings
        resampled = rng.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), RESAMPLES)
        self._counts = np.vstack([np.ones(len(sizes)), resampled])

    def _mean(self, estimates: np.ndarray, counts: np.ndarray) -> np.ndarray:
        each = [spearman(estimates[rows], self._ratings[rows], counts) for rows in self.rows]
        return np.mean(each, axis=0)

    def rho(self, estimates: np.ndarray) -> float:
        return float(self._mean(estimates, self._counts[:1])[0])

    def bootstrap(self, estimates: np.ndarray) -> np.ndarray:
        """ρ for the players as they are, then for each resample of them."""
        return self._mean(estimates, self._counts)


def with_interval(bootstrap: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(bootstrap[1:], TAILS)
    return {"rho": float(bootstrap[0]), "low": float(low), "high": float(high)}


def one_draw(rows: pl.DataFrame, estimate: pl.Expr) -> pl.DataFrame:
    """One observation per player, for plotting."""
    draws = Draws(rows["player"].to_numpy(), rows["rating"].to_numpy())
    return rows[draws.rows[0]].select("n_moves", "player_id", "rating", estimate=estimate)
