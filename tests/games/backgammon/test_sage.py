"""The optional judge that knows the cube and the match score."""

import numpy as np
import polars as pl
import pytest

from plylake import api
from plylake.games.backgammon import sage
from plylake.games.backgammon.rules import BACKGAMMON
from plylake.ingest.read_file import tables_in
from plylake.judges.facts import facts_of, with_context
from plylake.judges.finding import shipped_judge
from plylake.judges.lake import Limits, judge_moves
from plylake.judges.protocol import Cases
from plylake.rules.interface import OVER
from plylake.rules.kernel_engine import engine_of
from plylake.rules.playout import random_games
from plylake.rules.replay import Steps, replay
from plylake.support import extras
from plylake.warehouse.workspace import Workspace

MOVES = ["43: 13/10 13/9", "31: 8/5 6/5", "64: 24/14"]
MATCH = """7 point match

 Game 5
 ann : {}                         bo : {}
  1) {:27} {}
  2) {}
"""


def facts(states, actions, length=np.nan, scores=(0, 0)):
    opens, shape = np.arange(len(states)) == 0, (len(states), 2)
    conditions = {"match_length": np.full(shape, length), "match_score": np.full(shape, scores)}
    cases = Cases(states, actions, opens, states["roll"] > 0, {}, conditions)
    return shipped_judge(BACKGAMMON, "sage").facts(cases, lambda _: None)


def facts_in(text, *match):
    played = replay(BACKGAMMON, Steps.of_lists([BACKGAMMON.parse(text)]))
    return facts(played.states[played.by_a_seat], played.steps.actions[played.by_a_seat], *match)


def test_the_engine_finds_the_same_plays_on_the_boards_that_it_is_given():
    played, engine = replay(BACKGAMMON, random_games(BACKGAMMON, 2)), engine_of(BACKGAMMON)
    for state in played.states[played.by_a_seat & ~played.forced_pass, None]:
        actions, (roll,) = engine.options(state).actions, state["roll"].tolist()
        own = state.repeat(len(actions))
        ours = sage._boards(engine.play(own, actions), own["actor"])
        (board,) = sage._boards(state, state["actor"])
        assert sorted(ours) == sorted(sage._engine()[0].possible_moves(board, *divmod(roll, 10)))


def test_either_seat_is_charged_for_passing_up_its_five_point():
    assert facts_in("31: 8/5 6/5 31: 8/5 6/5")["loss"].tolist() == [0, 0]
    assert (facts_in("31: 6/3 6/5 31: 6/3 6/5")["loss"] > 0.15).all()


def test_the_best_opening_43_depends_on_who_needs_a_gammon():
    """Two men down is right for the trailer in the Crawford game, and splitting for the leader."""
    trailing, leading = (facts_in(MOVES[0], 7, x)["loss"][0] for x in ((5, 6), (6, 5)))
    assert trailing == 0
    assert leading > 0.02


def test_a_game_with_a_double_in_it_is_not_the_crawford_game_even_before_the_double():
    """Two from the match, the trailer will double, and then has no use for a gammon."""
    text = f"{MOVES[0]} {MOVES[1]} {{}} {MOVES[2]}"
    crawford, later = (facts_in(text.format(x), 7, (5, 6)) for x in ("", "double take"))
    assert crawford["loss"][0] == 0 < later["loss"][0]


def test_holding_the_cube_is_worth_something_to_either_seat():
    held, centred = (
        facts_in(f"{MOVES[0]} {cube} {MOVES[1]} {MOVES[2]}")["best_value"][1:]
        for cube in ("double take", "")
    )
    assert held[0] < centred[0] - 0.05
    assert held[1] > centred[1] + 0.05


@pytest.mark.parametrize("match", [(99, (0, 0)), (7, (7, 3)), (0, (2, 2)), (7, (np.nan, 1))])
def test_a_score_that_is_unknown_or_out_of_reach_is_a_money_game(match):
    assert facts_in(MOVES[0], *match)["best_value"] == facts_in(MOVES[0])["best_value"]


@pytest.mark.parametrize("match", [(), (25, (0, 3))])
@pytest.mark.parametrize("doubles", [0, 16])
def test_a_games_last_plays_have_values_whatever_the_cube(match, doubles):
    played = replay(BACKGAMMON, random_games(BACKGAMMON, 1))
    states, actions = (x[played.by_a_seat][-6:] for x in (played.states, played.steps.actions))
    states["doubles"], states["cube_owner"] = doubles, 0 if doubles else states["cube_owner"]
    assert engine_of(BACKGAMMON).play(states, actions)["actor"][-1] == OVER
    found = facts(states, actions, *match)
    assert np.isfinite(found["loss"]).all()
    assert found["best_value"][-1] >= 1


@pytest.mark.parametrize("scores", [(5, 6), (6, 5)])
def test_a_files_score_reaches_the_judge_in_a_build_and_in_an_estimate(lake, scores):
    file, judge = lake.write("a.mat", MATCH.format(*scores, *MOVES)), sage.sage(BACKGAMMON)
    expected = facts_in(" ".join(MOVES), 7, scores)["best_value"].tolist()
    assert expected != facts_in(" ".join(MOVES))["best_value"].tolist()
    tables = tables_in("backgammon", file, workspace := Workspace.create(lake.home))
    moves = with_context(judge, tables["moves"].with_columns(wanted=pl.lit(True)), tables)
    assert facts_of(judge, moves)["best_value"].to_list() == expected
    api.ingest("mat", file, home=lake.home)
    judge_moves(workspace, "backgammon", None, Limits(), "sage")
    assert [x for (x,) in lake.rows("select best_value from facts order by ply")] == expected


def test_its_model_ships_and_without_the_engine_the_extra_is_named(lake, monkeypatch):
    file = lake.write("a.mat", MATCH.format(0, 0, *MOVES))
    assert len(api.estimate("backgammon", file, judge="sage", home=lake.home)) == 2
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(api.PlylakeError, match=r"needs bgsage.*\[sage\]"):
        api.estimate("backgammon", file, judge="sage", home=lake.home)
    assert len(api.estimate("backgammon", file, home=lake.home)) == 2
