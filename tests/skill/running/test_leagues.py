"""The running rating on generated leagues, against the skills that made them."""

import numpy as np
import polars as pl
import pytest
from leagues import POINTS, READ, SPREAD, dated, joined, league, rate, ratings, skills, worst_tenth

from plylake.skill.running import pool as pools
from plylake.skill.running.odds import fairest_teams, odds_of
from plylake.skill.running.seats import in_order
from plylake.skill.scoring import forecasts, systems

TRUTH = skills(200)
ONLY_THE_WINNER = (pl.col("score") == 1).cast(pl.Float64)
LEAGUES = {
    "duels": lambda: league(TRUTH, 3000),
    "five a side": lambda: league(TRUTH, 3000, (5, 5)),
    "free-for-all": lambda: league(TRUTH, 1000, (1,) * 8),
    "only a winner": lambda: league(TRUTH, 3000, (1,) * 5).with_columns(score=ONLY_THE_WINNER),
    "a podium": lambda: league(TRUTH, 1500, (1,) * 8).with_columns(pl.col("score").clip(4 / 7)),
    "the top half": lambda: league(TRUTH, 1000, (1,) * 8).with_columns(pl.col("score").round()),
    "three teams": lambda: league(TRUTH, 2000, (2, 2, 2)),
    "unequal": lambda: joined(
        league(TRUTH, 1000, (2, 3), bonus=np.array([0, 1.5])),
        league(TRUTH, 1000, (3, 2), bonus=np.array([1.5, 0]), seed=1),
        league(TRUTH, 1000, (2, 2), seed=2),
        mixed=True,
    ),
}


def against(truth, pool, mode=None):
    """The correlation, and the share of 90% intervals that hold. Results cannot tell the mean."""
    rating, deviation = ratings(pool, len(truth), mode)
    errors = rating - truth - np.mean(rating - truth)
    return np.corrcoef(rating, truth)[0, 1], np.mean(abs(errors) < 1.645 * deviation)


def scores_of(seats, scale=None, truth=None):
    parts = list(forecasts.score_forecasts(seats, scale, truth))
    return {name: pl.concat(x for own, x in parts if own == name) for name, _ in parts}


@pytest.mark.parametrize("shape", LEAGUES)
def test_results_find_the_true_skills_and_forecast_no_worse_than_openskill(shape, monkeypatch):
    pool, rows = rate(seats := LEAGUES[shape]())
    correlation, inside = against(TRUTH, pool)
    assert correlation > 0.8
    assert 0.78 < inside < 0.98
    assert ratings(pool, 200)[0].mean() == pytest.approx(1500, abs=30)
    assert worst_tenth(rows) < 0.04
    monkeypatch.setattr(forecasts, "SYSTEMS", {"openskill": systems.OpenSkill})
    monkeypatch.setattr(systems, "TRIALS_FOR_A_SETTING", 4)
    losses = scores_of(seats)["forecasts"].filter(half="both", player_games="all")
    assert losses["method"].to_list() == ["plylake_results", "openskill"]
    assert losses["log_loss"][0] < losses["log_loss"][1]


def test_a_crowd_of_a_hundred_is_ranked_after_a_few_games():
    assert against(TRUTH, rate(league(TRUTH, 20, (1,) * 100))[0])[0] > 0.95


@pytest.mark.parametrize("narrowing", [0.3, 2])
def test_ratings_are_in_elos_points_however_wide_the_pool_is(narrowing):
    truth = 1500 + narrowing * (TRUTH - 1500)
    pool, rows = rate(league(truth, 7000))
    assert np.polyfit(ratings(pool, len(truth))[0], truth, 1)[0] == pytest.approx(1, abs=0.3)
    assert worst_tenth(rows) < 0.04


def test_a_rating_moves_only_in_a_game_up_for_a_win_and_down_for_a_loss():
    rows = rate(league(1500 + (TRUTH - 1500) / 3, 2000))[1]  # which crosses five fits
    steps = rows.select(
        between=pl.col("rating_before") - pl.col("rating").shift().over("player_id"),
        within=(pl.col("rating") - pl.col("rating_before")) * (2 * pl.col("score") - 1),
    )
    assert steps["between"].abs().max() < 1e-6
    assert steps["within"].min() > 0


def test_no_later_game_changes_a_row(monkeypatch):
    monkeypatch.setattr(pools, "MOST_SEATS_TO_FIT", 300)
    modes = [league(TRUTH, 300, luck=1, seed=n, mode=pl.lit(str(n))) for n in range(3)]
    seats = dated(joined(*modes))
    whole = rate(seats)[1]
    for games in (1, 100, 401, 650):
        assert rate(seats[: 2 * games])[1].equals(whole[: 2 * games])
    other = seats.with_columns(score=pl.when(pl.col("source_order") < 500).then("score"))
    assert rate(other)[1]["win_probability"][:1000].equals(whole["win_probability"][:1000])


def test_a_draw_is_half_a_win():
    seats = league(TRUTH[:2], 30, lineups=np.tile([0, 1], (30, 1)))
    wins = seats.with_columns(score=1.0 - pl.col("seat"))
    rows = rate(joined(wins[:6], seats.with_columns(score=0.5)))[1].filter(player_id=0)
    assert rows["win_probability"][3] > 0.7
    assert rows["rating"][3] < rows["rating_before"][3]
    assert rows["win_probability"][-1] == pytest.approx(0.5, abs=0.06)


def test_a_seats_advantage_is_learnt_in_each_mode():
    first = league(TRUTH, 2000, bonus=np.array([1.0, 0]), mode=pl.lit("hill"))
    pool, _ = rate(joined(first, league(TRUTH, 2000, seed=1, mode=pl.lit("flat")), mixed=True))
    hill, flat = (odds_of(pool, [[-1], [-2]], x, None).chances[0] for x in ("hill", "flat"))
    assert (hill, flat) == pytest.approx((0.63, 0.5), abs=0.04)  # between two unknown players


def test_a_log_that_lists_winners_first_gives_that_seat_no_advantage():
    seats = league(TRUTH, 2000)
    pool, _ = rate(in_order(seats.with_columns(team=(1 - pl.col("score")).cast(pl.Int16))))
    assert odds_of(pool, [[-1], [-2]], None, None).chances == pytest.approx([0.5, 0.5])
    assert against(TRUTH, pool)[0] > 0.9


def test_own_play_tells_apart_teammates_who_always_win_and_lose_together():
    rng, teams = np.random.default_rng(0), np.arange(200).reshape(40, 5)
    lineups = np.array([teams[rng.choice(40, 2, replace=False)].ravel() for _ in range(800)])
    within = {}
    for luck in (None, 1.5):
        pool, _ = rate(league(TRUTH, 800, (5, 5), lineups=lineups, luck=luck))
        rating = ratings(pool, 200)[0][teams]
        own, true = (x - x.mean(axis=1, keepdims=True) for x in (rating, TRUTH[teams]))
        within[luck] = (own * true).sum() / (true**2).sum()
        assert against(TRUTH, pool)[1] > 0.8
    assert abs(within[None]) < 0.01
    assert within[1.5] > 0.7


def test_two_friends_who_meet_only_each_other_stay_uncertain():
    seats = league(TRUTH[:2], 300, lineups=np.tile([0, 1], (300, 1)))
    # Their gap is known, and their mean is as unknown as at the start: 350 / √2.
    assert ratings(rate(seats)[0], 2)[1] == pytest.approx([247, 247], rel=0.2)


def test_a_quitter_loses_whatever_the_team_does_and_those_left_lose_little():
    seats = league(TRUTH[:6], 1, (3, 3), lineups=np.arange(6)[None])

    def changes(first_wins, quitter):
        score = ((pl.col("team") == 0) == first_wins).cast(pl.Float64)
        rows = rate(seats.with_columns(score=score, quit=pl.col("seat") == quitter))[1]
        return (rows["rating"] - rows["rating_before"]).to_numpy()

    usual, lost, won = changes(False, -1), changes(False, 0), changes(True, 0)
    assert lost[0] == won[0] == pytest.approx(usual[0])
    assert usual[1] / 2 < lost[1] < 0
    assert 0 < lost[3] < usual[3] / 2
    assert won[1] > -usual[1]


@pytest.mark.parametrize("scores", [[None, None], [None, 1], [None, 0]])
def test_a_quitter_whose_log_gives_them_no_result_loses(scores):
    seats = league(TRUTH, 1).with_columns(
        score=pl.Series(scores, dtype=float), quit=pl.col("seat") == 0
    )
    assert rate(seats)[1]["rating"][0] < 1400


def test_a_team_that_won_has_won_though_its_leaver_is_logged_as_losing():
    seats = league(TRUTH, 1, (2, 2)).with_columns(
        score=pl.Series([0.0, 1, 0, 0]), quit=pl.col("seat") == 0
    )
    assert rate(seats)[1]["outcome"].to_list() == [1, 1, 0, 0]


def test_regions_that_share_no_players_keep_the_gap_that_their_play_shows():
    truth, regions = np.r_[TRUTH[:100], TRUTH[100:] + 300], []
    for number in range(2):
        seats = league(truth[100 * number :][:100], 1000, luck=0.5, seed=number)
        regions.append(
            seats.with_columns(pl.col("player_id") + 100 * number, mode=pl.lit(str(number)))
        )
    pool, _ = rate(joined(*regions, mixed=True))
    for number in range(2):
        errors = (ratings(pool, 200, str(number))[0] - truth)[100 * number :][:100]
        assert errors.mean() == pytest.approx(0, abs=50)


def test_a_new_mode_starts_from_the_others_and_then_goes_its_own_way():
    other = TRUTH + np.random.default_rng(5).normal(0, 200, 200)
    first = league(TRUTH, 4000, mode=pl.lit("old"))
    pool, _ = rate(first)
    (old, sure), (new, unsure) = ratings(pool, 200, "old"), ratings(pool, 200, "new")
    assert np.corrcoef(old, new)[0, 1] > 0.99
    assert (sure < unsure).all() and (unsure < 300).all()
    pool, _ = rate(joined(first, league(other, 4000, seed=1, mode=pl.lit("new")), mixed=True))
    gaps = ratings(pool, 200, "new")[0] - ratings(pool, 200, "old")[0]
    assert np.corrcoef(gaps, other - TRUTH)[0, 1] > 0.7


def test_a_mode_in_which_play_looks_better_raises_nobody():
    easy = league(TRUTH, 1500, luck=0.7, seed=1, mode=pl.lit("easy"))
    pool, _ = rate(
        joined(league(TRUTH, 1500, luck=0.7), easy.with_columns(pl.col("reading") + 400))
    )
    assert np.mean(ratings(pool, 200, "easy")[0] - TRUTH) == pytest.approx(0, abs=40)


@pytest.mark.parametrize("step", [-300, 100, 300])
def test_a_patch_that_changes_how_all_play_looks_moves_nobody(step):
    before, after = league(TRUTH, 2000, luck=0.7), league(TRUTH, 2000, luck=0.7, seed=1)
    means = [
        ratings(rate(joined(before, after.with_columns(pl.col("reading") + x)))[0], 200)[0].mean()
        for x in (0, step)
    ]
    assert abs(means[1] - means[0]) < 30


def test_readings_that_only_repeat_the_result_count_for_nothing_more():
    seats = league(TRUTH, 4000, luck=0.5)
    echo = seats.with_columns(
        reading=1500 + 600 * (pl.col("score") - 0.5) + np.random.default_rng(1).normal(0, 150, 8000)
    )
    losses = [
        forecasts.log_losses(rows["win_probability"].to_numpy(), rows["score"].to_numpy())[
            4000:
        ].mean()
        for rows in (rate(x)[1] for x in (echo, league(TRUTH, 4000), seats))
    ]
    assert losses[0] == pytest.approx(losses[1], abs=0.015)
    assert losses[2] < losses[1] - 0.015


def test_drift_is_fitted_and_doubt_grows_while_a_player_is_away():
    rng, seasons, truth = np.random.default_rng(0), [], TRUTH
    for number in range(8):
        seasons.append(league(truth := truth + rng.normal(0, 120, 200), 800, luck=0.7, seed=number))
    still, moving = (
        rate(dated(x, hours=2)) for x in (league(TRUTH, 6400, luck=0.7), joined(*seasons))
    )
    assert ratings(moving[0], 200)[1].mean() > 1.3 * ratings(still[0], 200)[1].mean()
    assert against(truth, moving[0])[0] > 0.95
    rows = moving[1].filter(player_id=0)
    assert (rows["deviation_before"][1:] > rows["deviation"][:-1]).mean() > 0.9


def test_a_rating_recovers_within_four_games_of_sandbagging():
    seats = joined(league(TRUTH, 1000, luck=0.5), league(TRUTH, 9, luck=0.5, seed=1))
    is_new, is_bad = (
        (pl.col("source_order") > 1000) & (pl.col("seat") == 0),
        pl.col("source_order") <= 1005,
    )
    seats = seats.with_columns(
        player_id=pl.when(is_new).then(999).otherwise("player_id"),
        reading=pl.when(is_new).then(2100 - 1200 * is_bad).otherwise("reading"),
        score=pl.when(pl.col("source_order") > 1000).then(is_new != is_bad).otherwise("score"),
    )
    rating = rate(seats)[1].filter(player_id=999)["rating"]
    assert rating[4] < 1100 and rating[8] > 1900


def test_a_stranger_is_a_newcomer_every_time_and_self_play_counts_for_nothing():
    seats = league(TRUTH, 3, lineups=np.array([[0, 1], [0, 1], [2, 2]]))
    rows = rate(seats.with_columns(pl.col("player_id").replace(1, None)))[1]
    assert rows["rating_before"][1::2].to_list() == [1500] * 3
    assert rows["deviation_before"][3] == rows["deviation"][5] == pytest.approx(350)


@pytest.mark.parametrize(("players", "teams"), [(7, 2), (10, 2), (9, 3), (30, 2)])
def test_the_fairest_teams_are_fairer_than_any_of_many_drawn_by_lot(players, teams):
    pool, rng = rate(league(TRUTH, 2000, (2, 2), luck=0.5))[0], np.random.default_rng(0)
    found = fairest_teams(pool, range(players), teams, None, None)
    assert np.ptp(np.bincount(found)) <= 1

    def spread(team):
        sides = [np.flatnonzero(team == each).tolist() for each in range(teams)]
        return odds_of(pool, sides, None, None).chances.std()

    assert spread(found) <= min(spread(rng.permutation(found)) for _ in range(30)) + 1e-3


def test_odds_are_the_forecast_of_the_next_game_and_quality_needs_known_equals():
    pool, _ = rate((seats := league(TRUTH, 3001, (2, 2), luck=0.5))[:-4])
    sides = seats["player_id"][-4:].to_numpy().reshape(2, 2).tolist()
    odds = odds_of(pool, sides, None, None)
    assert odds.chances == pytest.approx(rate(seats)[1]["win_probability"][-4::2].to_numpy())
    order = np.argsort(ratings(pool, 200)[0]).tolist()
    even, unknown, lopsided = (
        odds_of(pool, [[one], [other]], None, None).quality
        for one, other in (order[100:102], (-1, -2), (order[0], order[-1]))
    )
    assert 1 > even > 0.9 > 0.7 > unknown > 0.1 > lopsided


def test_a_newcomer_wins_a_lobby_as_often_as_anybody_does():
    pool, rng = rate(league(TRUTH, 1000, (1,) * 8))[0], np.random.default_rng(0)
    lobbies = ([[-1], *rng.choice(200, (7, 1), replace=False).tolist()] for _ in range(40))
    chances = np.array([odds_of(pool, each, None, None).chances for each in lobbies])
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances[:, 0].mean() == pytest.approx(1 / 8, abs=0.05)


def test_each_system_is_tuned_and_readings_beat_them_all_on_new_players():
    truth = pl.DataFrame({"player_id": range(100), "rating": TRUTH[:100]})
    scores = scores_of(league(TRUTH[:100], 600, luck=0.5), READ, truth)
    new = scores["forecasts"].filter(half="both", player_games="all 1-10").sort("log_loss")
    assert (len(new), new["method"][0]) == (5, "plylake")
    assert new["log_loss"][1] - new["log_loss"][0] > 0.04
    assert new["log_loss"].max() < np.log(2)
    k = float(new.filter(method="elo")["settings"][0].strip('{"k: }'))
    assert 60 < k < SPREAD**2 / POINTS  # more than the usual, for a pool in which nobody is rated
    assert scores["calibration"].filter(method="elo")["n_games"].sum() >= 600
    launch = {(x["method"], x["n_moves"]): x for x in scores["launch"].to_dicts()}
    assert launch["both", 1]["rho"] > 0.8 > launch["results", 3]["rho"]
    assert launch["both", 1]["log_loss"] > 0.6 > launch["both", 3]["log_loss"]
