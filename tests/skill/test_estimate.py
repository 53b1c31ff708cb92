import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import WIPEOUT, plylake, random_othello, ship_from, transcript, write_wof

from plylake import api
from plylake.judges.patterns import PatternJudge
from plylake.skill.finding import find_model, shipped_model
from plylake.skill.model import SkillModel
from plylake.warehouse.workspace import Workspace

GAME = transcript(random_othello(1)[0])


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "games.txt"
    path.write_text(f"# two games\n{GAME}\n\n{WIPEOUT.upper()}\n")
    return path


def test_a_fresh_install_rates_a_file_and_stores_nothing(file, tmp_path):
    done = plylake("estimate", "othello", file, "--moves", 20, "--json")
    players = json.loads(done.stdout)
    assert [(p["player"], p["games"], p["moves"]) for p in players] == [
        ("2:0", 1, 20),
        ("2:1", 1, 20),
        ("4:0", 1, 5),
        ("4:1", 1, 4),
    ]
    assert " ".join(players[0]) == "player games moves rating low high tier scale"
    assert all(p["low"] < p["rating"] < p["high"] and p["tier"] in range(1, 7) for p in players)
    assert max(players[0]["rating"], players[1]["rating"]) < 1300  # they moved at random
    assert "2:1 lies outside the people's range" in done.stderr
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("moves", [1, 20, 60])
def test_an_estimate_has_the_warehouses_features(built, people, moves):
    file = people / "WTH_2020.wtb"
    estimates = api.estimate("othello", file, moves=moves, zero_shot=True, home=built)
    query = """
        select columns('^mean_') from observations as o
        join observation_features using (observation_id)
        join othello_observation_features using (observation_id)
        where o.player_id = player_id('wof', ?) and o.n_moves = ? order by source_order limit 1
    """
    for estimate in estimates[:4]:
        stored = api.sql(query, [estimate.player, moves], home=built).row(0, named=True)
        assert len(estimate.features) > 20
        assert estimate.features.items() <= stored.items()


def test_an_estimate_uses_nothing_after_the_moves_that_it_reads(file, tmp_path):
    (tmp_path / "cut.txt").write_text("\n" + GAME[: 2 * 23])
    assert (
        api.estimate("othello", "cut.txt", moves=12)[0]
        == api.estimate("othello", file, moves=12)[0]
    )


def test_only_the_moves_needed_are_judged(people, monkeypatch):
    judged, verdicts = [], PatternJudge.verdicts

    def counting(self, positions, *others):
        judged.append(len(positions))
        return verdicts(self, positions, *others)

    monkeypatch.setattr(PatternJudge, "verdicts", counting)
    assert len(api.estimate("othello", people / "WTH_2020.wtb", moves=7)) == 40
    assert judged == [40 * 7]


@pytest.mark.parametrize("zero_shot", [False, True])
def test_the_shipped_models_rank_the_stand_in_people(people, zero_shot):
    estimates = api.estimate("othello", people / "WTH_2020.wtb", zero_shot=zero_shot)
    lapses = [int(estimate.player.split()[1]) for estimate in estimates]
    assert np.corrcoef(lapses, [estimate.rating for estimate in estimates])[0, 1] < -0.8


def test_the_shipped_model_has_todays_judge_and_features(demo, judge):
    shipped = SkillModel.load(shipped_model("othello", zero_shot=True)).about
    fresh = SkillModel.load(demo[0].trained.path).about
    advice = "run `make shipped PARTS=model`"
    assert (shipped.judge, shipped.columns) == (judge.version, fresh.columns), advice


def test_the_workspaces_model_outlives_a_release_with_another_judge(
    demo, built_copy, file, tmp_path, judge, monkeypatch
):
    api.rollback("othello", demo[0].trained.path.stem, home=built_copy)
    before = api.estimate("othello", file, home=built_copy)
    assert before != api.estimate("othello", file)
    replace(judge, depth=1).save(tmp_path / "othello" / "judge.npz")
    ship_from(tmp_path, monkeypatch)
    assert api.estimate("othello", file, home=built_copy) == before


def test_a_models_sql_cannot_read_files(file, home):
    model = find_model(Workspace.create(home), "othello")
    steps, name = dict(model.about.steps), model.about.columns["mean_loss"]
    steps[name] = f"from ({steps[name]}\n) where exists (from read_text('{file}'))"
    spy = replace(model, about=model.about.model_copy(update={"steps": steps}))
    spy.save(home / "models" / "othello.zip")
    with pytest.raises(api.PlylakeError, match="feature SQL failed: Permission"):
        api.estimate("othello", file, home=home)


def test_bad_lines_are_named_and_the_rest_are_rated(file, caplog):
    file.write_text(f"f5f5\n{WIPEOUT}\nhello\n")
    assert [estimate.player for estimate in api.estimate("othello", file)] == ["2:0", "2:1"]
    assert "record 1 is left out: move 2 (f5) is illegal" in caplog.text
    assert "record 3 is left out: move 1: expected a square" in caplog.text


@pytest.mark.parametrize(
    "content",
    [b"", b"a1", b"pass", b"\0\1\2", b"name,rating\n", b'[Event "x"]\n1. f5 d6\n2. f5 f6\n'],
)
def test_a_file_with_no_games_is_refused(file, content):
    file.write_bytes(content)
    with pytest.raises(api.PlylakeError, match=r"games\.txt"):
        api.estimate("othello", file)


@pytest.mark.parametrize(
    "text",
    [
        '[Black "ann"]\n[White "bob"]\n\n1. f5 d6\n2. c3 d3\n',
        "(;GM[Othello]PB[ann]PW[bob]B[f5]W[d6]B[c3]W[d3];)",
    ],
)
def test_a_file_may_be_in_any_format_of_the_game_whatever_its_name(file, text):
    file.write_text(text)
    read = [(each.player, each.moves) for each in api.estimate("othello", file)]
    assert read == [("ann", 2), ("bob", 2)]


def test_a_rating_list_is_not_taken_for_games(tmp_path):
    with pytest.raises(api.PlylakeError, match="has no games"):
        api.estimate("othello", write_wof(tmp_path, [("A", 1)]))


def test_games_may_come_from_a_pipe():
    done = plylake("estimate", "othello", "/dev/stdin", "--json", input=WIPEOUT)
    assert [player["moves"] for player in json.loads(done.stdout)] == [5, 4]
