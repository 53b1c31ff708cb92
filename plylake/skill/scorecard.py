"""How good a new model is: its held-out ρ beside the baselines', and what each feature adds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy

from plylake.skill.labels import STATED
from plylake.skill.marts import GameMarts
from plylake.skill.model import SkillModel
from plylake.skill.promotion import can_score, estimates_by
from plylake.skill.regression import CALIBRATION_FOLDS, features_of, group_folds, weights_by_player
from plylake.skill.scoring.ranking import Draws, filled, spearman, with_interval
from plylake.warehouse.results import headline

MOST_PLAYERS = 6000
RIDGE = 5  # as many players who show no effect of any feature
GIVEAWAY, FIXED_GIVEAWAY = 0.95, 0.7  # ρ from one move or game: of any feature, and of a fixed one
FIXED = 0.05  # the share of a feature's variance that lies within players
FAR = 0.5  # of the ratings' spread, between a player and their opponents
FEWEST_MISMATCHED = 50
SMALLEST_LEAK = 0.1  # in ρ. With thousands of players, even a trace is beyond chance

_OPPONENTS = """
    with sides as (
        select game_id, seat, coalesce(team, seat) as team, seats.player_id, rated.rating
        from seats join seat_ratings as rated using (game, source, game_id, seat)
        where game = $game and source = $source
    )
    select game_id, own.player_id, avg(other.rating) as opponent_rating
    from sides as own join sides as other using (game_id)
    where own.team != other.team and other.rating is not null
    group by all
"""


@dataclass(frozen=True)
class Scorecard:
    """Spearman's ρ between estimate and label, for players whom the trees had not seen."""

    n_moves: int  # observed, or games where the model counts those
    players: int
    rho: float
    low: float  # with `high`, a 95% interval
    high: float
    best_feature: str
    best_feature_rho: float
    lead_low: float  # with `lead_high`, a paired 95% interval of the lead over that feature
    lead_high: float
    previous_rho: float | None  # of the model before
    # A dict for each: `feature`, its ρ `alone`, and the ρ that it `adds` to the others.
    features: tuple[dict[str, str | float], ...]
    # In games against a much stronger or weaker side: ρ with the player's rating, and the other's.
    mismatches: tuple[int, float, float] | None
    verdicts: tuple[str, ...]  # what is wrong with it, if anything


def _terms(values: np.ndarray) -> np.ndarray:
    """[observation, term] A curve through its ranks, and whether it is missing."""
    place = scipy.special.ndtri(scipy.stats.rankdata(filled(values)) / (len(values) + 1))
    return np.column_stack([place, place**2 / 2, np.isnan(values)])


def _gains(rows: pl.DataFrame, draws: Draws) -> list[float]:
    """[feature] The held-out ρ that an additive model loses without it.

    Trees fitted again would differ by chance as much as by a feature.
    """
    values, weights = features_of(rows).to_numpy().T, weights_by_player(rows)
    terms = np.hstack([*map(_terms, values.astype(float)), np.ones((len(rows), 1))])
    owners = np.arange(terms.shape[1]) // 3
    ratings = rows["rating"].to_numpy() - rows["rating"].to_numpy().mean()
    estimates = np.empty((len(values) + 1, len(rows)))
    for test in group_folds(rows["player"], CALIBRATION_FOLDS):
        weighted = terms[~test].T * weights[~test]
        squares = weighted @ terms[~test] + RIDGE * np.eye(len(owners))
        products = weighted @ ratings[~test]
        for left_out in range(-1, len(values)):
            kept = owners != left_out
            fitted = np.linalg.solve(squares[kept][:, kept], products[kept])
            estimates[left_out, test] = terms[test][:, kept] @ fitted
    *without, whole = map(draws.rho, estimates)
    return [whole - each for each in without] if len(values) > 1 else [whole]


def _giveaways(rows: pl.DataFrame) -> Iterator[str]:
    """Skill shows slowly and with noise, and a label under another name shows at once."""
    rows = rows.filter(n_moves=rows["n_moves"].min())
    for column in features_of(rows):
        own = rows.select("player", value=filled(column.to_numpy()))
        rho = abs(float(spearman(own["value"].to_numpy(), rows["rating"].to_numpy())))
        within = own.group_by("player").agg(pl.var("value"))["value"].drop_nulls().to_numpy()
        is_fixed = len(within) and within.mean() < FIXED * own["value"].to_numpy().var()
        if rho >= (FIXED_GIVEAWAY if is_fixed else GIVEAWAY):
            yield (
                f"{column.name} gives the label away: alone it has a ρ of {rho:.2f}, from the "
                f"first {rows['unit'][0]}. If a new player would not have it, list it under "
                "`not_features`, or leave it out with --features and --force."
            )


def _mismatched(marts: GameMarts, rows: pl.DataFrame) -> pl.DataFrame:
    """One observation of each player who has met a side far from their own rating."""
    if "label" not in rows or rows["label"][0] != STATED:
        return rows.clear()
    opponents = marts.fetch(_OPPONENTS, source=rows["source"][0])
    rows = rows.join(opponents, ["game_id", "player_id"], maintain_order="left")
    gaps = (pl.col("rating") - pl.col("opponent_rating")).abs()
    return rows.filter(gaps >= FAR * pl.std("rating")).unique("player", keep="first").sort("player")


def _follows(values: np.ndarray, far: pl.DataFrame) -> tuple[float, float]:
    own, other = (spearman(values, far[x].to_numpy()) for x in ("rating", "opponent_rating"))
    return float(own), float(other)


def _leaks(far: pl.DataFrame) -> Iterator[str]:
    """Matchmaking pairs like with like, so what tells of the opponent seems to tell of skill."""
    chance = max(3 * np.sqrt(2 / len(far)), SMALLEST_LEAK)
    for column in (far["estimate"].alias("The estimate"), *features_of(far)):
        own, other = map(abs, _follows(filled(column.to_numpy()), far))
        if other - own > chance:
            yield (
                f"{column.name} follows the opponent's rating (ρ = {other:.2f}) more than the "
                f"player's ({own:.2f}) where the two differ, so it would take a smurf for their "
                "opponents' equal."
            )


def _previous(
    marts: GameMarts, old: SkillModel | None, new: SkillModel, rows: pl.DataFrame, draws: Draws
) -> float | None:
    """A model that learnt from the same players is no stranger to them, so its own score stands."""
    if old is None:
        return None
    before, now = old.about, new.about
    if (before.ladder, before.on_people) == (now.ladder, now.on_people) and before.rhos:
        return before.rhos.get(rows["n_moves"][0]) if before.labels == now.labels else None
    if not can_score(marts, old):
        return None
    names = [name for name in before.columns if name in marts.columns]
    return draws.rho(estimates_by(marts, old, marts.with_features(rows, names))) if names else None


def scorecard(
    marts: GameMarts, model: SkillModel, trained: pl.DataFrame, old: SkillModel | None
) -> Scorecard:
    """`trained` are the observations that it has just been fitted to."""
    trained = trained.with_columns(estimate=model.regressor.held_out)
    trained = trained.filter(~pl.col("is_hidden")) if "is_hidden" in trained else trained
    n_moves = headline(marts.game, model.about.unit, trained["n_moves"].unique())
    rows = trained.filter(n_moves=n_moves)
    far, players = _mismatched(marts, rows), rows["player"].unique().sort()
    rows = rows.filter(np.isin(rows["player"], players.shuffle(seed=0)[:MOST_PLAYERS]))
    draws, values = Draws(rows), {x.name: filled(x.to_numpy()) for x in features_of(rows)}
    alone = {name: draws.rho(each) for name, each in values.items()}
    best = max(alone, key=lambda name: abs(alone[name]))
    resampled = draws.bootstrap(rows["estimate"].to_numpy())
    own = with_interval(resampled)
    lead = with_interval(resampled - draws.bootstrap(values[best] * np.sign(alone[best])))

    verdicts, mismatches = list(_giveaways(trained)), None
    if own["low"] <= 0:
        verdicts.append("It is no better than giving every player the same rating.")
    elif lead["low"] <= 0:
        verdicts.append(f"It is no better than {best} alone.")
    if len(far) >= FEWEST_MISMATCHED:
        mismatches = (len(far), *_follows(far["estimate"].to_numpy(), far))
        verdicts += _leaks(far)
    gains = sorted(zip(_gains(rows, draws), alone, strict=True), reverse=True)
    return Scorecard(
        n_moves=n_moves,
        players=draws.rows.shape[1],
        **own,
        best_feature=best,
        best_feature_rho=abs(alone[best]),
        lead_low=lead["low"],
        lead_high=lead["high"],
        previous_rho=_previous(marts, old, model, rows, draws),
        features=tuple({"feature": x, "alone": alone[x], "adds": gain} for gain, x in gains),
        mismatches=mismatches,
        verdicts=tuple(verdicts),
    )
