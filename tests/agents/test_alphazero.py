"""Training by self-play, and the family that its checkpoints make on a ladder."""

import shutil

import numpy as np
import pytest
from helpers import write_wthor, wthor_record
from typer.testing import CliRunner

from plylake import api
from plylake.agents.alphazero import family, worker
from plylake.agents.alphazero.family import Recipe, checkpoint_in
from plylake.cli.commands import app
from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.games.othello.rules import OTHELLO
from plylake.ladders.alphazero import MainLines
from plylake.search.network import Resnet
from plylake.server.arcade.opponents import find_opponent
from plylake.support import parallel
from plylake.warehouse.workspace import Workspace

TINY = {"training_games": 10, "blocks": 0, "channels": 4, "simulations": 2}
LADDER = {"agents": 12, "games": 12, "training_games": 100}
# One line from the start, and the same turned by half.
TIGER, TURNED, OTHER = "f5d6c3d3c4f4c5b3c2e6", "c4e3f6e6f5c5f4g6f7d3", "f5f6e6f4e3c5c4e7c6e2"


@pytest.fixture(scope="module")
def joined(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alphazero")
    lines = [TIGER] * 120 + [TURNED, OTHER]
    records = [wthor_record(OTHELLO.parse(x), tournament=n) for n, x in enumerate(lines)]
    write_wthor(folder, records)
    api.ingest("wthor", folder, home=(home := folder / "home"))
    api.ladder("othello", home=home, **LADDER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(family, "BUDGETS", {2: 4, 4: 10})
        patch.setattr("plylake.ladders.alphazero.OPENING_SIMULATIONS", 2)
        yield api.alphazero("othello", games=4, openings="wthor", home=home, **TINY), home


def weights_in(folder, game):
    networks = (Resnet.load(game, checkpoint_in(folder, number))[0] for number in range(10))
    return [b"".join(layer.tobytes() for layer in each.weights) for each in networks]


@pytest.mark.slow
def test_a_run_that_was_interrupted_ends_the_same_on_any_number_of_cores(tmp_path, monkeypatch):
    recipe, played = Recipe(**TINY | {"training_games": 140}), []
    monkeypatch.setattr(worker, "GAMES_PER_TASK", 16)
    monkeypatch.setattr(worker, "SECONDS_BETWEEN_SAVES", 0)
    worker.train(CONNECT_FOUR, recipe, tmp_path / "whole", played.append)
    assert sum(played) == 140

    def interrupt(games):
        played.append(games)
        if len(played) in (5, 10):
            raise KeyboardInterrupt

    monkeypatch.setattr(parallel, "cores", lambda: 1)
    played.clear()
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            worker.train(CONNECT_FOUR, recipe, tmp_path / "parts", interrupt)
    played.clear()
    worker.train(CONNECT_FOUR, recipe, tmp_path / "parts", played.append)
    assert (sum(played), played[0] > 70) == (140, True)
    whole = weights_in(tmp_path / "whole", CONNECT_FOUR)
    assert (whole == weights_in(tmp_path / "parts", CONNECT_FOUR), len(set(whole))) == (True, 10)


def test_the_family_plays_the_ladders_agents_and_is_rated_with_them(joined):
    result, home = joined
    met = """
        select count(*) filter (own = 1), count(*) filter (own = 2), count(*) filter (own = 0)
        from (
            select count(*) filter (family = 'alphazero') as own
            from seats join (select distinct player_id, family from players) using (player_id)
            where source = 'ladder' group by game_id
        )
    """
    assert api.sql(met, home=home).row(0) == (40, 20, 72)
    latest = """
        select name, rating from ratings join (select distinct player_id, name from players)
        using (player_id) qualify as_of = max(as_of) over ()
    """
    ratings = dict(api.sql(latest, home=home).rows())
    assert np.mean(list(ratings.values())) == pytest.approx(1500, abs=0.1)
    assert [ratings.pop(name) for name in result.agents["name"]] == list(result.agents["rating"])
    assert (len(ratings), result.best_other) == (12, max(ratings.values()))


def test_running_it_again_plays_nothing_new_and_more_games_extend_the_league(joined, home):
    shutil.copytree(joined[1], home, symlinks=True)
    assert api.alphazero("othello", games=4, home=home).agents.equals(joined[0].agents)
    done = CliRunner().invoke(app, ["alphazero", "othello", "--games", "8", "--home", str(home)])
    assert "ladder: 20 AlphaZero agents" in done.stdout
    assert api.ladder("othello", home=home, **LADDER).games == 72 + 120
    with pytest.raises(api.PlylakeError, match="made with --training-games 10 --blocks 0"):
        api.alphazero("othello", channels=8, home=home)
    shutil.rmtree(home / "ladders/othello/ladder/alphazero")
    with pytest.raises(api.PlylakeError, match="is gone"):
        api.alphazero("othello", home=home)


def test_a_main_line_is_one_however_it_is_turned_and_a_rare_line_is_none(joined):
    lines = MainLines.of(Workspace.open(joined[1]), OTHELLO, "wthor")
    assert lines.by_people == [121 / 122] * 5

    def follows(line):
        moves = iter(OTHELLO.parse(line))
        return lines.followed(lambda turn: np.full(len(turn.games), next(moves)))

    assert (follows(TURNED), follows(OTHER)) == ([1] * 5, [0] * 5)
    by_chance = joined[0].openings.filter(player="random")["share"]
    assert (by_chance[0], by_chance[-1]) == (pytest.approx(1 / 3, abs=0.1), 0)


def test_it_can_be_played_against(joined):
    opponent = find_opponent(Workspace.open(joined[1]), OTHELLO, "ladder", "alphazero-9-004")
    assert OTHELLO.notation(opponent.choose(OTHELLO.start(), 1)) in ("d3", "c4", "f5", "e6")


@pytest.mark.slow
def test_it_is_judged_trained_on_and_reported(joined, home):
    shutil.copytree(joined[1], home, symlinks=True)
    api.build(source="ladder", home=home)
    assert api.train("othello", home=home).agents == 32
    page = api.report(home=home).read_text()
    assert [word for word in ("s strength in", "4 sims", "10 plies") if word not in page] == []


@pytest.mark.slow
def test_a_short_run_learns_connect_four(home):
    api.ladder("connect_four", home=home, **LADDER)
    agents = api.alphazero(
        "connect_four", training_games=1500, blocks=1, channels=16, games=24, home=home
    ).agents
    first, last = (agents.filter(checkpoint=number)["rating"].mean() for number in (0, 9))
    assert last > first + 150


@pytest.mark.slow
def test_it_joins_a_ladder_of_checkpoints_too(home):
    api.ladder("four_in_a_row", kind="checkpoints", agents=19, training_games=1500, home=home)
    agents = api.alphazero("four_in_a_row", games=4, home=home, **TINY).agents
    assert set(agents["n_games"]) == {4}


@pytest.mark.parametrize(
    ("game", "asked", "cause"),
    [
        ("backgammon", {}, "no dice or cards"),
        ("chess", {}, "no networks"),
        ("othello", {"kernel": 4}, "must be odd"),
        ("othello", {"training_games": 0}, "--training-games must be from 10"),
        ("othello", {"games": 6}, "multiple of 4"),
        ("othello", {"name": "../x"}, "cannot be a ladder's name"),
        ("othello", {"openings": "wthor"}, "no workspace"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_stored(home, game, asked, cause):
    with pytest.raises(api.PlylakeError, match=cause):
        api.alphazero(game, home=home, **asked)
    assert not home.exists()
