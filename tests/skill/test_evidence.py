"""What an estimate may claim from what it has seen: tiers, reasons, repeats, results and flags."""

import re
from dataclasses import replace

import pytest
from helpers import random_othello, transcript

from plylake import api
from plylake.rules.registry import games_with, spec_of
from plylake.skill.calibration import Calibration, by_ladder
from plylake.skill.finding import find_model, load_model
from plylake.skill.scales import normal_cuts
from plylake.skill.wording import label_of
from plylake.warehouse.workspace import Workspace

# One opening in the four ways that the board allows.
OPENING = (
    "f5d6c3d3c4f4f6f3e6e7",
    "c4e3f6e6f5c5c3c6d3d2",
    "e6f4c3c4d3d6f6c6f5g5",
    "d3c5f6f5e6e3c3f3c4b4",
)
MAPPING = "{game: othello, id: id, moves: moves, seats: [{player: a}, {player: b}]}"


@pytest.fixture(scope="module")
def openings():
    return [transcript(game)[: 2 * (2 + n % 25)] for n, game in enumerate(random_othello(100))]


@pytest.fixture
def lenient(lake):
    """A site's model that has seen people, and finds nearly everybody too strong."""
    workspace = Workspace.create(lake.home)
    model = find_model(workspace, "othello")
    lines = [by_ladder(horizon, 1500, 350) for horizon in model.regressor.horizons]
    lines = [x.model_copy(update={"weak": [0.0] * len(x.weak), "n_players": 500}) for x in lines]
    fitted = Calibration(source="site", is_rated=False, lines=lines, cuts=normal_cuts(1500, 350))
    replace(model, calibration=fitted).save(workspace.site_model("othello"))


def placed(lake, games, **settings):
    rows = [{"id": n, "a": "ann", "b": f"b{n}", "moves": game} for n, game in enumerate(games)]
    files = {"file": lake.write("games.jsonl", rows), "mapping": lake.write("m.yml", MAPPING)}
    return api.place("othello", **files, home=lake.home, **settings)[0]


@pytest.mark.parametrize("is_calibrated", [False, True])
def test_a_higher_rating_never_has_a_lower_tier(lake, openings, is_calibrated):
    if is_calibrated:
        api.calibrate("othello", mean=1000, spread=200, home=lake.home)
    found = api.estimate("othello", lake.write("games.txt", "\n".join(openings)), home=lake.home)
    tiers = [tier for _, tier in sorted((each.rating, each.tier) for each in found)]
    assert tiers == sorted(tiers)
    assert len(set(tiers)) > 3


def test_each_reason_agrees_with_its_own_numbers(lake, openings):
    pattern = r"(.*) (\S+?)%?, where (\S+?)%? is typical.*: that (adds|takes) (\S+) .*"
    directions, count = {}, 0
    for player in api.place("othello", lake.write("games.txt", "\n".join(openings))):
        for reason in (each.replace(" discs a move", "") for each in player.reasons):
            assert not re.search("[_“]|log ", reason)
            if found := re.fullmatch(pattern, reason):
                what, value, typical, verb, effect = found.groups()
                assert float(value) != float(typical) and float(effect) > 0
                more_is_better = (float(value) > float(typical)) == (verb == "adds")
                directions.setdefault(what, set()).add(more_is_better)
                count += 1
    assert directions["They lose"] == {False}
    assert count > 200


def test_an_opening_counts_once_however_often_and_whichever_way_round(lake, lenient):
    once, often = placed(lake, OPENING[:1]), placed(lake, OPENING * 6)
    assert (often.rating, often.deviation, often.smurf) == (once.rating, once.deviation, False)
    assert (often.games, often.moves) == (24, 120)
    assert "115 of their 120 moves repeat earlier ones, and do not count again." in often.reasons


def test_the_flag_needs_people_and_more_moves_than_are_learnt_by_heart(lake, lenient):
    games = [transcript(game)[:60] for game in random_othello(1)]
    assert [placed(lake, games, moves=n).smurf for n in (9, 10)] == [False, True]
    api.uncalibrate("othello", home=lake.home)
    strong = placed(lake, ["f5d6c3d3c4f4f6f3e6e7d7g6f8f7g5h6h4g4h3h5"], smurf_rate=0.5)
    assert (strong.rating > 1600, strong.smurf, strong.weak_share) == (True, False, 1)


def test_moves_after_the_120th_count(lake):
    games = [transcript(game)[:64] for game in random_othello(16)]
    early, whole = placed(lake, games[:8], results=False), placed(lake, games, results=False)
    assert early.moves > 120 and whole.moves > 240
    assert whole.deviation < early.deviation
    assert whole.rating != early.rating


@pytest.mark.parametrize("game", games_with(lambda spec: spec.files("shipped/*.zip")))
def test_every_feature_of_a_shipped_model_has_plain_words(game):
    features = {
        x for path in spec_of(game).files("shipped/*.zip") for x in load_model(path).about.columns
    }
    assert [each for each in features if "“" in label_of(game, each).words] == []
