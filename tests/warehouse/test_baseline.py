"""The free baseline's marts against NumPy and SciPy, and its sections of the report."""

import numpy as np
import polars as pl
import pytest
from doc_pages import examples
from generated_chess import BOT
from mixed_lake import mixed_lake
from polars import col
from scipy.stats import rankdata, spearmanr

from plylake import api
from plylake.report import baseline

AXES = ["speed", "efficiency", "label"]


@pytest.fixture
def lake(tmp_path_factory):
    return mixed_lake(tmp_path_factory.getbasetemp())


def lichess(lake, control, games=None):
    moves = lake.chess.filter(col("name") != BOT, time_control=control)
    moves = moves.with_columns(game_no=col("number").rank("dense", descending=True).over("name"))
    seen = col("game_no") <= (games or col("game_no").max())
    return (
        moves.filter(col("game_no").max().over("name") >= (games or 1))
        .group_by("name")
        .agg(
            speed=60 / col("think_s").filter(seen).mean(),
            efficiency=-col("loss").filter(seen).mean(),
            label=col("rating").filter(col("ply") < 2).mean(),
        )
    )


def nethack(lake, games=None):
    rows = []
    counted = lake.nethack.filter(col("turns") >= 100, col("realtime") >= 10, col("points") <= 1e7)
    for career in counted.sort("starttime").partition_by("name"):
        half = len(career) // 2
        if len(career) >= 20 and half >= (games or 1):
            seen = career[: games or half]
            speed, efficiency = seen["turns"] / seen["realtime"], seen["points"] / seen["turns"]
            label = np.log10(1 + career["points"][half:].mean())
            rows.append((career["name"][0], speed.mean(), efficiency.mean(), label))
    return pl.DataFrame(rows, ["name", *AXES], orient="row")


def skillcraft(lake):
    return lake.skillcraft.filter(col("APM") > 0).select(
        speed="APM", efficiency=col("SelectByHotkeys") / (col("APM") / 60), label="LeagueIndex"
    )


def leaderboard(lake):
    return lake.leaderboard.filter(col("pps") > 0).select(
        name="username", speed="pps", efficiency=col("apm") / (60 * col("pps")), label="rating"
    )


def league(lake):
    return lake.league.group_by("name").agg(
        speed=col("pps").mean(),
        efficiency=(col("apm") / (60 * col("pps"))).mean(),
        label=col("tr").first(),
    )


def darts(lake):
    return pl.concat(
        lake.darts.select(speed=f"{side}_pace", efficiency=f"{side}_aim", label=f"{side}_elo")
        for side in ("first", "second")
    )


COHORTS = {
    "chess/lichess 60+0": lambda lake: lichess(lake, "60+0"),
    "chess/lichess 180+2": lambda lake: lichess(lake, "180+2"),
    "nethack games": nethack,
    "starcraft/skillcraft players": skillcraft,
    "tetrio players": leaderboard,
    "tetrio games": league,
    "darts games": darts,
}


def rho(values, labels):
    return None if len(set(values)) == 1 else pytest.approx(spearmanr(values, labels)[0], abs=1e-6)


def scores(players):
    speed, efficiency, label = players.select(AXES).to_numpy().T
    both = rankdata(speed) + rankdata(efficiency)
    return len(players), rho(speed, label), rho(efficiency, label), rho(both, label)


def mart(lake, name):
    return api.sql(f"from baseline_{name}", home=lake.home)


def test_each_source_or_time_control_with_enough_players_is_a_cohort(lake):
    found = mart(lake, "scores").filter(col("source") != "real")["cohort"]
    assert set(found) == {*COHORTS, "chess/lichess 600+0 no clocks"}


def test_chess_with_no_clocks_is_scored_on_efficiency_alone(lake):
    players = lichess(lake, "600+0")
    found = mart(lake, "scores").filter(col("cohort").str.ends_with("no clocks"))
    expected = (len(players), None, rho(players["efficiency"], players["label"]), None)
    assert found.drop("game", "source", "cohort").row(0) == expected


@pytest.mark.parametrize("cohort", COHORTS)
def test_axes_labels_and_scores_are_as_defined(lake, cohort):
    expected = COHORTS[cohort](lake)
    found = mart(lake, "players").filter(cohort=cohort)
    for axis in AXES:
        assert sorted(found[axis]) == pytest.approx(sorted(expected[axis]))
    assert mart(lake, "scores").filter(cohort=cohort).row(0)[3:] == scores(expected)


@pytest.mark.parametrize(
    ("cohort", "players"),
    [("nethack games", nethack), ("chess/lichess 60+0", lambda lake, n: lichess(lake, "60+0", n))],
)
def test_the_curve_scores_the_first_games_of_those_who_have_that_many(lake, cohort, players):
    seen = {games: players(lake, games) for games in (1, 2, 3, 5, 8, 12, 20)}
    expected = [(games, *scores(rows)) for games, rows in seen.items() if len(rows) >= 30]
    assert len(expected) >= 3
    curve = mart(lake, "curve").filter(cohort=cohort).sort("n_games")
    assert [row[3:] for row in curve.rows()] == expected


def test_the_matrix_never_scores_a_player_with_a_fit_that_saw_them(lake):
    players, matrix = mart(lake, "players"), mart(lake, "matrix")
    assert len(matrix) == players["cohort"].n_unique() ** 2
    ranks = {}
    for cohort in COHORTS:
        rows = players.filter(cohort=cohort)
        places = rankdata(rows.select(AXES).to_numpy(), axis=0)
        ranks[cohort] = rows["player_id"].to_numpy(), (places - places.mean(axis=0)) / len(rows)
    for fitted_on, (fitted_ids, fitted) in ranks.items():
        for scored_on, (ids, scored) in ranks.items():
            estimates = []
            for player, own in zip(ids, scored, strict=True):
                others = fitted[fitted_ids != player]
                estimates.append(own[:2] @ np.linalg.lstsq(others[:, :2], others[:, 2])[0])
            found = matrix.filter(fitted_on=fitted_on, scored_on=scored_on)["rho"].item()
            assert found == rho(np.round(estimates, 12), scored[:, 2]), (fitted_on, scored_on)


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize(
    ("game", "players", "speed", "efficiency"),
    [
        ("starcraft", 3395, 0.676, 0.445),
        ("tetrio", 14775, 0.883, 0.852),
        ("nethack", 175, 0.057, 0.552),
    ],
)
def test_the_public_corpora_give_their_known_figures(lake, game, players, speed, efficiency):
    found = mart(lake, "scores").filter(game=game, source="real")
    assert found.select("n_players", "speed_rho", "efficiency_rho").row(0) == pytest.approx(
        (players, speed, efficiency), abs=0.01
    )


def test_the_guides_queries_have_answers(lake):
    for query in examples("sql", "guide/features", "A baseline with no model"):
        assert len(api.sql(query, home=lake.home)) > 0


def test_the_report_has_the_sections_that_there_is_data_for(lake):
    marts = [mart(lake, name) for name in ("scores", "matrix", "curve")]
    table, matrix, curve = baseline.sections(*marts)
    assert ["darts games", "36", "n/a"] in [row[:3] for row in table.tables[0].rows]
    assert "tetrio" in matrix.chart.panels[0]
    assert "nethack games" in "".join(curve.chart.panels)
    assert len(list(baseline.sections(marts[0][:1], marts[1], marts[2].clear()))) == 1
    assert list(baseline.sections(*(each.clear() for each in marts))) == []
