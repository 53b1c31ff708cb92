"""Whom the evidence lists in generated leagues, when it is looked at again and again."""

import numpy as np
import polars as pl
import pytest
from leagues import league, rate, skills

from plylake.skill.running import smurfs

TRUTH = skills(600)
STRONG = np.argsort(TRUTH)[-120::4].tolist()
IS_CHEAT = pl.col("player_id").is_in(STRONG)
NTH = pl.int_range(1, pl.len() + 1).over("player_id")


def honest(luck=0.5):
    """Stated ratings are on a scale of their own, and a little off."""
    stated = 20 + (TRUTH + np.random.default_rng(1).normal(0, 80, 600)) / 100
    seats = league(TRUTH, 9000, luck=luck)
    return seats.with_columns(stated=stated[seats["player_id"]])


def thrown(seats, when, drop):
    """The cheats lose these games, and play so much worse."""
    seats = seats.with_columns(is_thrown=IS_CHEAT & when)
    is_lost = pl.col("is_thrown").sum().over("game_id") == 1
    return seats.with_columns(
        score=pl.when(is_lost).then(1.0 - pl.col("is_thrown")).otherwise("score"),
        reading=pl.col("reading") - drop * pl.col("is_thrown"),
    ).drop("is_thrown")


def listed(seats, looks):
    """The share of cheats and of others that any look lists, and the cheats' commonest kind."""
    pool, rows = rate(seats)
    by_play = smurfs.by_play_alone(rows, pool)
    found, kinds = set(), []
    for games in looks:
        findings = smurfs.findings_of(*(x.filter(NTH.le(games)) for x in (rows, by_play)), pool)
        found |= {*smurfs.totals_of(findings).filter(pl.col("evidence") >= 100)["player_id"]}
        kinds = [
            (x.filter(IS_CHEAT)["evidence"].log1p().sum(), kind) for kind, x in findings.items()
        ]
    return len(found & {*STRONG}) / len(STRONG), len(found - {*STRONG}) / 570, max(kinds)[1]


@pytest.mark.parametrize("luck", [None, 0.5, 2])
def test_under_one_honest_account_in_a_hundred_is_ever_listed(luck):
    cheats, others, _ = listed(honest(luck), range(1, 41))
    assert (30 * cheats + 570 * others) / 600 < 0.01


@pytest.mark.parametrize(("luck", "games"), [(0.5, 5), (None, 30)])
def test_strong_players_with_a_low_stated_rating_are_listed(luck, games):
    seats = honest(luck).with_columns(stated=pl.when(IS_CHEAT).then(31.0).otherwise("stated"))
    cheats, others, kind = listed(seats, range(1, games + 1))
    assert (cheats >= 0.8, others < 0.01, kind) == (True, True, "above_stated")


def test_five_bad_games_and_then_good_ones_are_listed():
    seats = thrown(honest().with_columns(stated=None), NTH <= 5, 750)
    assert listed(seats, [5])[0] < 0.2
    cheats, others, kind = listed(seats, [9])
    assert (cheats >= 0.9, others < 0.01) == (True, True)
    assert kind in ("changed_play", "throws_games")


def test_an_account_that_a_far_better_player_takes_over_is_listed():
    seats = honest().with_columns(pl.col("reading") + 750 * (IS_CHEAT & (NTH > 20)), stated=None)
    cheats, others, kind = listed(seats, [26])
    assert (cheats >= 0.8, others < 0.01, kind) == (True, True, "changed_play")


@pytest.mark.parametrize(
    ("when", "drop", "expected"),
    [(NTH % 3 == 0, 750, "throws_games"), (NTH > 0, 0, "above_results")],
)
def test_those_who_lose_on_purpose_are_listed(when, drop, expected):
    cheats, others, kind = listed(thrown(honest(), when, drop), [30])
    assert (cheats >= 0.8, others < 0.01, kind) == (True, True, expected)


def test_results_alone_show_an_account_that_stops_losing_on_purpose():
    seats = thrown(honest(None).with_columns(stated=None), NTH <= 12, 0)
    cheats, others, kind = listed(seats, range(20, 42))
    assert (cheats >= 0.5, others < 0.01, kind) == (True, True, "changed_results")
