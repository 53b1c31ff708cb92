"""Ratings from results of every shape, against players whose true strength is known."""

import numpy as np
import polars as pl
import pytest

from plylake.ladders import bradley_terry as ratings
from plylake.ladders.bradley_terry import (
    ELO_PER_LOGIT,
    Comparisons,
    fit_ratings,
    split_half_reliability,
)

TRUE = np.random.default_rng(0).normal(0, 200, 300)


def results(lineups, scores, teams=None, column="score"):
    """`lineups` and `scores` are [game, seat]."""
    games, seats = np.shape(lineups)
    rows = {
        "game_id": np.repeat(np.arange(games), seats),
        "team": np.tile(teams or range(seats), games),
        "player_id": pl.Series([player for each in lineups for player in each], dtype=pl.Int64),
        **dict.fromkeys(("score", "payoff"), pl.Series([None] * games * seats, dtype=pl.Float64)),
        column: np.ravel(scores).astype(float),
    }
    return Comparisons.of(pl.DataFrame(rows))


def league(games, sides, size=1, *, winner_only=False, seed=1):
    """Sides finish in the order of their mean strength plus Gumbel noise."""
    rng = np.random.default_rng(seed)
    lineups = np.argsort(rng.random((games, len(TRUE))))[:, : sides * size]
    strength = TRUE[lineups].reshape(games, sides, size).mean(axis=2) / ELO_PER_LOGIT
    scores = (strength + rng.gumbel(size=strength.shape)).argsort().argsort() / (sides - 1)
    scores = scores == 1 if winner_only else scores
    return results(lineups, scores.repeat(size, axis=1), np.repeat(range(sides), size).tolist())


def test_three_wins_in_four_is_a_gap_of_191_elo():
    fit = fit_ratings(results([[0, 1]] * 4000, [[1, 0], [1, 0], [1, 0], [0, 1]] * 1000))
    assert fit.rating.tolist() == pytest.approx([1595.4, 1404.6], abs=0.1)


@pytest.mark.parametrize(
    "shape",
    [
        {"games": 12_000, "sides": 2},
        {"games": 30_000, "sides": 2, "size": 3},
        {"games": 3000, "sides": 6},
        {"games": 12_000, "sides": 4, "winner_only": True},
        {"games": 8000, "sides": 4, "size": 2},
        {"games": 400, "sides": 40},
    ],
    ids=["duels", "teams", "places", "winners", "squads", "crowds"],
)
def test_ratings_are_on_the_true_scale_and_intervals_cover_about_nine_in_ten(shape):
    games = league(**shape)
    fit, true = fit_ratings(games), TRUE[games.players] - TRUE.mean()
    assert np.corrcoef(true, fit.rating)[0, 1] > 0.93
    assert np.polyfit(true, fit.rating, 1)[0] == pytest.approx(1, abs=0.08)
    assert 0.84 < (np.abs(fit.rating - 1500 - true) < fit.margin).mean() < 0.96
    assert games.games_played().sum() == shape["games"] * shape["sides"] * shape.get("size", 1)


def test_a_large_field_gets_nearly_the_same_errors_without_a_dense_inverse(monkeypatch):
    games = league(12_000, 2)
    exact = fit_ratings(games).error
    monkeypatch.setattr(ratings, "MOST_FOR_EXACT_ERRORS", 10)
    assert fit_ratings(games).error == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("games", [1200, 6000])
def test_split_half_reliability_is_how_well_two_whole_leagues_agree(games):
    first, second = league(games, 2, seed=1), league(games, 2, seed=2)
    both = np.intersect1d(first.players, second.players)
    x, y = (
        fit_ratings(each).rating[np.intersect1d(each.players, both, return_indices=True)[1]]
        for each in (first, second)
    )
    assert split_half_reliability(first, both) == pytest.approx(np.corrcoef(x, y)[0, 1], abs=0.1)


def test_results_that_are_coin_tosses_have_no_reliability():
    rng = np.random.default_rng(0)
    lineups, won = np.argsort(rng.random((9000, 200)))[:, :2], rng.integers(2, size=9000)
    assert split_half_reliability(results(lineups, np.c_[won, 1 - won]), np.arange(200)) < 0.2


def test_a_player_who_never_lost_has_a_finite_rating_and_is_marked():
    games = results([[0, 1]] * 20 + [[1, 2], [2, 1]], [[1, 0]] * 22)
    assert 1700 < fit_ratings(games).rating[0] < 2500
    assert games.one_sided().tolist() == [True, False, False]


def test_players_who_never_met_are_in_different_pools():
    games = results([[5, 6], [7, 8], [8, 9]], [[1, 0]] * 3)
    assert games.largest_pool(games.players).players.tolist() == [7, 8, 9]
    assert games.largest_pool(np.array([5])).players.tolist() == [5, 6]


def test_partners_who_never_part_are_marked():
    games = results([[0, 1, 2, 3], [0, 1, 2, 4], [3, 4, 1, 0]], [[1, 1, 0, 0]] * 3, [0, 0, 1, 1])
    assert games.players[games.inseparable()].tolist() == [0, 1]


def test_a_payoff_stands_in_for_a_missing_score():
    games = results([[0, 1]] * 4, [[70, 20], [9, 8], [30, -5], [2, 900]], column="payoff")
    assert np.diff(fit_ratings(games).rating)[0] == pytest.approx(-191, abs=5)


@pytest.mark.parametrize(
    ("lineups", "scores"),
    [([[0, 0]], [[1, 0]]), ([[0, None]], [[1, 0]]), ([[0]], [[1]]), ([[0, 1]], [[np.nan] * 2])],
    ids=["self-play", "unknown opponent", "one seat", "no result"],
)
def test_games_that_compare_nobody_are_left_out(lineups, scores):
    games = results(lineups, scores).largest_pool(np.array([0]))
    assert (len(games), len(games.players)) == (0, 0)
    assert split_half_reliability(games, np.array([0])) == 0
