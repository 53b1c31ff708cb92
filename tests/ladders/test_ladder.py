import numpy as np
import pytest
from helpers import as_lists
from scipy import stats

from plylake import api
from plylake.agents import roster
from plylake.agents.field import Field
from plylake.agents.policy import DIALS, Policies, play_games
from plylake.agents.settings import Ranges
from plylake.games.othello.rules import OTHELLO
from plylake.ladders import dials as dials_workflow
from plylake.ladders import league
from plylake.rules.facts import rule_facts
from plylake.rules.replay import replay
from plylake.support import parallel

TINY = {"agents": 12, "training_games": 300}
GAMES = """
    select source_game_id, string_agg(notation, '' order by ply)
    from games join moves using (game_id) group by all order by all
"""


def test_every_agent_takes_each_seat_equally_often():
    lineups = league.schedule(20, 7, seed=0)["lineup"].to_numpy()
    assert np.bincount(lineups[:, 0]).tolist() == np.bincount(lineups[:, 1]).tolist() == [7] * 20
    assert (lineups[::2] == lineups[1::2, ::-1]).all()


def test_in_a_duplicate_league_both_legs_have_the_same_luck_and_an_odd_agent_sits_out():
    fixtures = league.schedule(5, 30, seed=0, duplicate=True)
    seeds = fixtures["seed"].to_numpy()
    assert (seeds[::2] == seeds[1::2]).all()
    assert len(set(seeds)) == 60
    assert set(fixtures["lineup"].to_numpy().ravel()) == set(range(5))


def test_dials_vary_independently_within_a_family():
    mixed = [
        agent.dials
        for agent in roster.draw_agents(Ranges(), 3000, seed=0)
        if agent.family == "mixed"
    ]
    names = ("snapshot", "depth", "temperature", "lapse", "greed", "style")
    between = stats.spearmanr([[dials[name] for name in names] for dials in mixed]).statistic
    assert np.abs(between - np.eye(len(names))).max() < 0.15


def own_play(policies, seed=0):
    games = play_games(OTHELLO, policies, np.zeros((200, 2), int), seed + np.arange(200))
    return replay(OTHELLO, games)


def test_a_greedy_agent_flips_more_discs(judge):
    flipped = []
    for greed in (0, 2):
        dials = np.zeros(1, DIALS)
        dials["depth"], dials["temperature"], dials["greed"] = 1, 1, greed
        games = own_play(Policies(dials, np.zeros((1, len(OTHELLO.facts))), judge.weights[None]))
        flipped.append(rule_facts(OTHELLO, games.states, games.steps.actions)["n_flipped"].mean())
    assert flipped[1] > 1.2 * flipped[0]


def test_an_agent_keeps_its_own_style_from_game_to_game(judge):
    def habits(name, seed):
        dials = {"snapshot": 0, "depth": 1, "exact_from": 0, "temperature": 2, "lapse": 0}
        agent = roster.Agent(name, "quirky", {**dials, "greed": 0, "style": 4})
        games = own_play(roster.make_policies(OTHELLO, [agent], judge.weights[None], seed=0), seed)
        opening = [action for game in as_lists(games.steps) for action in game[:16]]
        return np.bincount(opening, minlength=65)

    first, again, other = habits("a", 0), habits("a", 1000), habits("b", 0)
    assert 2 * np.abs(first - again).sum() < np.abs(first - other).sum()


def test_a_league_gives_the_same_games_however_it_was_run(tmp_path, monkeypatch):
    api.ladder("othello", games=8, home=tmp_path / "at_once", **TINY)
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    monkeypatch.setattr("plylake.ladders.dials.Field", lambda *given, **_: Field(*given, 3))
    api.ladder("othello", games=6, home=tmp_path / "in_steps", **TINY)
    extended = api.ladder("othello", games=8, home=tmp_path / "in_steps", **TINY)
    assert extended.games == 48
    assert api.sql(GAMES, home=tmp_path / "at_once").equals(
        api.sql(GAMES, home=tmp_path / "in_steps")
    )


def test_agents_who_never_met_are_not_put_on_one_scale(home):
    with pytest.raises(api.PlylakeError, match="6 groups"):
        api.ladder("othello", games=2, home=home, **TINY)


def test_running_a_finished_ladder_again_adds_nothing(home):
    first = api.ladder("othello", games=8, home=home, **TINY)
    files = set((home / "lake").rglob("*"))
    assert api.ladder("othello", games=8, home=home, **TINY) == first
    assert set((home / "lake").rglob("*")) == files
    with pytest.raises(api.PlylakeError, match="--seed 0"):
        api.ladder("othello", games=8, seed=1, home=home, **TINY)


def test_the_judge_refuses_agents_from_its_own_training_run(home, judge, monkeypatch):
    monkeypatch.setattr(dials_workflow, "_training_run", lambda _: judge.training_runs[0])
    api.ladder("othello", games=8, home=home, **TINY)
    with pytest.raises(api.PlylakeError, match="judge's own training run"):
        api.build(home=home)


@pytest.mark.parametrize(
    "options",
    [
        *({"agents": 13}, {"agents": 2}, {"games": 0}, {"name": "../up"}, {"name": "wthor"}),
        *({"kind": "magic"}, {"kind": "checkpoints", "agents": 20}),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(home, options):
    with pytest.raises(api.PlylakeError):
        api.ladder("othello", home=home, **options)
    assert not home.exists()


def test_a_name_keeps_its_kind_of_ladder(home):
    api.ladder("othello", games=8, home=home, **TINY)
    with pytest.raises(api.PlylakeError, match="--kind dials"):
        api.ladder("othello", kind="checkpoints", home=home)


def test_new_agents_cannot_take_over_a_league_whose_own_are_lost(home):
    api.ladder("othello", games=8, home=home, **TINY)
    (home / "ladders" / "othello" / "ladder" / "rungs.npz").unlink()
    with pytest.raises(api.PlylakeError, match="are gone"):
        api.ladder("othello", games=10, seed=7, home=home, **TINY)
