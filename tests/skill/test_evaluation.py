import zipfile
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import stats

from plylake import api
from plylake.skill.model import SkillModel
from plylake.skill.observations import people_folds
from plylake.skill.regression import Regressor, group_folds
from plylake.skill.scoring.ranking import Draws, resampled_ranks, spearman


def test_rho_agrees_with_scipy_with_ties_and_repeated_players():
    rng = np.random.default_rng(0)
    x, y = rng.integers(5, size=(2, 40)).astype(float)
    counts = rng.multinomial(40, np.full(40, 1 / 40), 3)
    expected = [stats.spearmanr(np.repeat(x, n), np.repeat(y, n)).statistic for n in counts]
    weighted = counts.T * resampled_ranks(x, counts.T) * resampled_ranks(y, counts.T)
    assert weighted.sum(axis=0) == pytest.approx(expected)
    assert spearman(x, y) == pytest.approx(stats.spearmanr(x, y).statistic)


def test_a_player_with_many_games_counts_once():
    players = np.array([0] * 500 + [1, 2, 3])
    ratings, estimates = np.array([4.0, 1, 2, 3])[players], np.array([0.0, 1, 2, 3])[players]
    assert Draws(pl.DataFrame({"player": players, "rating": ratings})).rho(
        estimates
    ) == pytest.approx(-0.2)


def test_folds_test_each_row_once_and_keep_groups_whole():
    groups = np.random.default_rng(0).integers(20, size=300)
    folds = group_folds(pl.Series(groups), 4)
    assert (np.sum(folds, axis=0) == 1).all()
    assert not any(set(groups[test]) & set(groups[~test]) for test in folds)


def test_training_on_people_drops_every_game_that_a_test_player_is_in():
    pairs = np.random.default_rng(0).integers(30, size=(400, 2))
    people = pl.DataFrame(
        {"player": pairs[:, 0], "player_id": pairs[:, 0], "present": pairs.tolist()}
    )
    for train, test in people_folds(people):
        assert train.tolist() == (~np.isin(pairs, pairs[test, 0]).any(axis=1)).tolist()


def test_intervals_cover_new_players_and_narrow_with_more_moves():
    def observations(seed):
        rng = np.random.default_rng(seed)
        player, n_moves = np.repeat(np.arange(400), 20), np.tile([1, 16], 4000)
        skill = rng.normal(size=400)[player]
        signal = pl.DataFrame({"signal": skill + rng.normal(size=8000) / np.sqrt(n_moves)})
        columns = {"player": player, "n_moves": n_moves, "rating": 1500 + 300 * skill}
        return pl.DataFrame({**columns, "features": signal.to_struct()})

    regressor, widths = Regressor.fit(observations(0)), []
    for rows in map(regressor.with_estimates, observations(1).partition_by("n_moves")):
        assert 0.86 < rows["rating"].is_between(rows["low"], rows["high"]).mean() < 0.94
        widths.append((rows["high"] - rows["low"]).mean())
    assert widths[1] < widths[0] / 2


def test_a_model_of_agents_ranks_the_stand_in_people_and_a_shuffled_one_does_not(built):
    query = "from eval_people where n_moves = 20 and player_games = 'all'"
    scores = {row["method"]: row for row in api.sql(query, home=built).to_dicts()}
    assert scores["zero_shot"]["n_players"] == 39
    assert (
        0.4 < scores["zero_shot"]["low"] < scores["zero_shot"]["rho"] < scores["zero_shot"]["high"]
    )
    assert abs(scores["shuffled_labels"]["rho"]) < 0.15
    assert scores["best_feature"]["rho"] >= scores["mean_loss"]["rho"] - 1e-9
    assert "trained_on_people" in scores


def test_agents_are_read_above_chance_under_all_three_splits(built):
    scores = api.sql("from eval_agents where n_moves = 60", home=built)
    assert set(scores["split"]) == {"opponent", "agent", "family"}
    assert min(scores["accuracy"].min(), scores["likeliest_accuracy"].min()) > 1 / 6 + 0.05
    assert scores["rho"].min() > 0.5


def test_the_tables_in_sql_are_those_that_evaluate_returns(demo):
    result, home = demo
    for name in ("agents", "people", "coverage", "estimates"):
        assert api.sql(f"from eval_{name}", home=home).equals(getattr(result.evaluation, name))


@pytest.mark.slow
def test_people_in_the_workspace_change_nothing_in_the_model(demo, home):
    api.ladder("othello", name="quick", agents=36, games=24, training_games=20_000, home=home)
    api.build(home=home)
    alone = api.train("othello", home=home).path
    assert alone.read_bytes() == demo[0].trained.path.read_bytes()


def test_a_saved_model_is_text_with_its_sql_and_its_judge(demo, judge):
    with zipfile.ZipFile(demo[0].trained.path) as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert judge.version in texts["about.json"]
    assert "ln(1 + chosen_loss)" in texts["about.json"]
    assert texts["rating.txt"].startswith("tree")


def test_a_model_refuses_facts_from_another_judge(demo, built_copy, tmp_path):
    path = built_copy / "models" / "othello.zip"
    model = SkillModel.load(demo[0].trained.path)
    replace(model, about=model.about.model_copy(update={"judge": "fast-other"})).save(path)
    (tmp_path / "game.txt").write_text("f5d6")
    with pytest.raises(api.PlylakeError, match="judge fast-other"):
        api.evaluate("othello", home=built_copy)
    with pytest.raises(api.PlylakeError, match="judge fast-other"):
        api.estimate("othello", "game.txt", home=built_copy)


def test_a_misspelled_feature_gets_the_nearest_name(built):
    with pytest.raises(api.PlylakeError, match="nearest is 'mean_loss'"):
        api.train("othello", features=["mean_los"], home=built)


def test_the_report_has_its_charts_and_loads_nothing(demo):
    page = demo[0].report.read_text()
    sections = page.split("<h3>")
    for title in ("The ladder", "Accuracy against", "The tells", "Estimate against true"):
        assert any(each.startswith(title) and '"Chart: ' in each for each in sections), title
    assert "mean_" not in page
    assert "<script" not in page
    assert "http" not in page.replace("http-equiv", "").split("base64,")[0]
    assert page.count("src=") == page.count('src="data:')


@pytest.mark.slow
def test_baselines_come_from_all_features_and_observations_stay_within_the_dates(built_copy):
    api.build(home=built_copy)
    api.train("othello", features=["mean_on_edge"], force=True, home=built_copy)
    people = api.evaluate("othello", until=date(2016, 12, 31), home=built_copy).people
    assert people["n_moves"].max() == 30  # nearly everybody has one game by then
    at_20 = people.filter(n_moves=20, player_games="all")
    rho = dict(at_20.select("method", "rho").rows())
    assert rho["best_feature"] >= rho["mean_loss"] > rho["zero_shot"]
    with pytest.raises(api.PlylakeError, match="earlier results are kept"):
        api.evaluate("othello", since=date(2030, 1, 1), home=built_copy)
