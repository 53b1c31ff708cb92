"""Refits, versions, the table of estimates and drift, on a generated game with no rules."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from logs import play, skills, store
from scipy import stats
from served import client_of, said
from typer.testing import CliRunner

from plylake import api
from plylake.cli.commands import app
from plylake.skill import drift, training
from plylake.skill.finding import load_model
from plylake.skill.regression import Regressor
from plylake.skill.scoring import forecasts
from plylake.skill.scoring.replay import replay_source
from plylake.warehouse.workspace import Workspace

BOTS = skills("bot", 60)
NEWCOMERS = {f"bot{100 + n}": skill + 3 for n, skill in enumerate(np.linspace(-1, 1, 40))}
PEOPLE = play(skills("person", 150), rounds=4, seats=2, seed=2).with_columns(
    rating=2000 + 200 * pl.col("skill")
)


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """A workspace on its second night. Stronger bots have joined since its first refit."""
    home = tmp_path_factory.mktemp("nights")
    (home / "id_secret").write_text("0" * 64)  # which decides who is held out
    store(workspace := Workspace.create(home), "duel", play(BOTS, rounds=30, seats=2))
    api.build(home=home)
    first = api.refit("duel", home=home)
    later = play(BOTS | NEWCOMERS, rounds=30, seats=2, seed=1).with_columns(pl.col("match") + 9000)
    store(workspace, "duel", later)
    store(workspace, "duel", PEOPLE, source="people")
    api.build(home=home)
    return home, first


@pytest.fixture
def home(nights, tmp_path):
    return shutil.copytree(nights[0], tmp_path / "home", symlinks=True)


def with_aim(player, *aims):
    return [
        {"id": f"{player}{n}", "seats": [{"player": player, "telemetry": {"aim": aim}}]}
        for n, aim in enumerate(aims)
    ]


def told(client, aim):
    body = {"player": "x", "games": with_aim("x", *[aim] * 12)}
    return said(client.post("/v1/duel/estimate", json=body))


def run(home, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--home", str(home)])


def test_a_better_model_is_promoted_on_the_same_scale_and_can_be_rolled_back(nights, home):
    assert (nights[1].outcome, nights[1].previous) == ("promoted", None)
    with client_of(home) as client:
        before = told(client, -0.5)
        done = api.refit("duel", home=home)
        assert (done.outcome, done.previous) == ("promoted", before["model_version"])
        assert done.error < done.previous_error
        assert told(client, -0.5)["model_version"] == done.version
        # The newcomers raise the field's mean by 1.2 logits, which is 208 Elo.
        assert done.shift == pytest.approx(208, abs=50)
        assert told(client, -0.5)["rating"] == pytest.approx(before["rating"], abs=50)
        assert api.refit("duel", home=home).outcome == "unchanged"

        assert run(home, "rollback", "duel").exit_code == 0
        assert told(client, -0.5) == before
        assert api.refit("duel", home=home).outcome == "refused"
        with pytest.raises(api.PlylakeError, match="replaced no other"):
            api.rollback("duel", home=home)
        with pytest.raises(api.PlylakeError, match=f"no model '../duel'.*{done.version}"):
            api.rollback("duel", "../duel", home=home)
        api.rollback("duel", done.version, home=home)
    listed = json.loads(run(home, "models", "duel", "--json").stdout)
    events = ["promoted", "promoted", "rolled back", "refused", "rolled back"]
    assert ([x["event"] for x in listed["history"]], listed["serving"]) == (events, done.version)


def test_training_again_keeps_the_scale_when_stronger_bots_have_joined(home):
    with client_of(home) as client:
        before = told(client, -0.5)["rating"]
        assert api.train("duel", home=home).promoted
        assert told(client, -0.5)["rating"] == pytest.approx(before, abs=50)
        api.train("duel", force=True, home=home)
        assert told(client, -0.5)["rating"] < before - 150


def test_a_worse_model_is_refused_and_never_saw_the_held_out_players(nights, home, monkeypatch):
    fit, seen = training.fit_on_agents, set()

    def on_shuffled_labels(marts, rows):
        seen.update(rows["player_id"])
        return fit(marts, rows.with_columns(pl.col("rating").shuffle(0)))

    monkeypatch.setattr(training, "fit_on_agents", on_shuffled_labels)
    done = api.refit("duel", home=home)
    assert (done.outcome, len(seen) + done.players) == ("refused", 100)
    assert api.models("duel", home=home).serving == nights[1].version


def test_a_calibration_with_no_ratings_keeps_its_scale(home):
    api.calibrate("duel", mean=1000, spread=300, home=home)
    with client_of(home) as client:
        before = told(client, -0.5)
        assert api.refit("duel", home=home).outcome == "promoted"
        after = told(client, -0.5)
    assert after["scale"] == "site_rating"

    def trees():
        return load_model(Workspace.open(home).model("duel")).regressor.trees.text

    # A later calibration starts from the promoted trees, unless they have been rolled back.
    promoted = trees()
    assert load_model(Workspace.open(home).site_model("duel")).regressor.trees.text == promoted
    assert api.rollback("duel", home=home).version == before["model_version"]
    assert trees() != promoted
    assert after["rating"] == pytest.approx(before["rating"], abs=60)


def test_rollbacks_go_back_past_a_version_that_served_twice(nights, home):
    second = api.refit("duel", home=home).version
    api.calibrate("duel", mean=1000, spread=300, home=home)
    third = api.models("duel", home=home).serving
    api.uncalibrate("duel", home=home)
    served = [api.rollback("duel", home=home).version for _ in range(3)]
    assert served == [third, second, nights[1].version]


@pytest.mark.parametrize("how", ["calibrate", "train"])
def test_a_model_of_people_is_refitted_on_people(home, how, caplog):
    people = {"people": "people"} if how == "train" else {}
    getattr(api, how)("duel", force=True, home=home, **people)
    done = api.refit("duel", force=True, home=home)
    assert "favours it" in caplog.text
    assert (done.shift, 15 < done.players < 45) == (0, True)
    assert done.error < 150  # the mean for everybody would be 200 off
    about = load_model(Workspace.open(home).site_model("duel")).about
    assert (about.on_people, about.scale, about.holds_out) == (how == "train", "site_rating", True)
    assert api.refit("duel", home=home).outcome == "unchanged"


def test_every_person_is_in_the_table_and_its_export(nights, home, tmp_path):
    with client_of(home) as client:
        body = {"games": with_aim("=1+1", 2.0), "keep_names": True}
        said(client.post("/v1/duel/games", json=body))
    done = run(home, "rate", "duel", "--out", tmp_path / "all.csv", "--json")
    assert json.loads(done.stdout) == {"players": 151, "model_versions": [nights[1].version]}
    with (tmp_path / "all.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["name"]) == (151, "'=1+1")
    assert {each["model_version"] for each in rows} == {nights[1].version}
    again = api.rate("duel", source="api", out=tmp_path / "one.parquet", home=home)
    assert pl.read_parquet(tmp_path / "one.parquet").equals(again)
    query = """select corr(estimates.rating, seats.rating), count(distinct player_id)
        from estimates left join seats using (player_id)"""
    assert api.sql(query, home=home).row(0) == (pytest.approx(0.9, abs=0.07), 151)
    with pytest.raises(api.PlylakeError, match=r"\.csv or"):
        api.rate("duel", out=tmp_path / "all.xlsx", home=home)


@pytest.mark.parametrize(("change", "status"), [(0, 0), (2.5, 3)])
def test_drift_is_found_in_the_last_week_when_a_patch_moves_a_feature(home, change, status):
    rng, games = np.random.default_rng(0), []
    for day, shift in (("01", change - 2.5), ("20", change)):
        for number, skill in enumerate(np.linspace(-2, 2, 60)):
            aims = skill + shift + rng.normal(size=5)
            own = with_aim(f"{day}-{number}-", *aims.tolist())
            games += [each | {"played_at": f"2026-03-{day}T10:00"} for each in own]
    with client_of(home) as client:
        said(client.post("/v1/duel/games", json={"games": games}))
    done = run(home, "drift", "duel", "--source", "api", "--json")
    (check,) = json.loads(done.stdout)
    assert (done.exit_code, check["drifted"]) == (status, ["mean_aim"] if status else [])
    assert (check["players"], check["since"], check["n_moves"]) == (60, "2026-03-14", 5)


def test_a_calibrated_model_compares_with_its_people(home):
    assert [(x.reference, x.drifted) for x in api.drift("duel", home=home)] == [("logs", [])]
    api.calibrate("duel", home=home)
    assert [(x.reference, x.drifted) for x in api.drift("duel", home=home)] == [("people", [])]


def test_a_model_without_deciles_serves_and_drift_says_how_to_get_some(home):
    before, path = api.rate("duel", home=home)["rating"], Workspace.open(home).model("duel")
    model = load_model(path)
    horizons = [each.model_copy(update={"deciles": {}}) for each in model.regressor.horizons]
    replace(model, regressor=replace(model.regressor, horizons=horizons)).save(path)
    assert api.rate("duel", home=home)["rating"].equals(before)
    with pytest.raises(api.PlylakeError, match=r"no deciles.*plylake calibrate duel"):
        api.drift("duel", home=home)
    api.calibrate("duel", home=home)
    assert [x.reference for x in api.drift("duel", home=home)] == ["people"]


def test_the_distance_is_kolmogorovs_and_ties_add_nothing():
    rng = np.random.default_rng(0)
    old, new = rng.normal([[0], [0.7]], size=(2, 5000))
    distance = drift.distance(new, np.quantile(old, drift.DECILES))
    assert distance == pytest.approx(stats.ks_2samp(old, new).statistic, abs=0.02)
    flags = (rng.random(5000) < 0.15).astype(float)
    assert drift.distance(flags, np.quantile(flags, drift.DECILES, method="inverted_cdf")) == 0


def test_a_refit_moves_no_running_rating_and_reads_only_new_games(nights, home):
    query = "from rating_history where source = 'people' order by game_no, seat"
    before = api.rate("duel", source="people", home=home)
    history = api.sql(query, home=home)
    done = api.refit("duel", home=home)
    after = api.rate("duel", source="people", home=home)
    assert (done.outcome, after["model_version"][0]) == ("promoted", done.version)
    assert after["rating"].equals(before["rating"])
    assert api.sql(query, home=home).equals(history)
    again = api.rate("duel", source="people", full=True, home=home)["rating"]
    assert not again.equals(before["rating"])
    assert np.corrcoef(again, before["rating"])[0, 1] > 0.95


def test_forecasts_by_a_model_of_people_are_scored_only_on_games_that_it_never_saw(home):
    api.train("duel", people="people", force=True, home=home)
    seen, fit = [], Regressor.fit.__func__

    def watched(cls, rows, folds=None):
        seen.append(rows["source_order"].max())
        return fit(cls, rows, folds)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Regressor, "fit", classmethod(watched))
        patch.setattr(forecasts, "SYSTEMS", {})
        parts = replay_source(Workspace.open(home), "duel", "people", (None, None), None)
        scores = pl.concat(rows for name, rows in parts if name == "forecasts")
    assert (seen, set(scores["half"])) == ([149], {"later"})
    with_play, alone = scores.filter(player_games="all")["log_loss"]
    assert with_play < alone - 0.03
