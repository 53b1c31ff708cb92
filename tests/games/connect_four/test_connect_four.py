"""Connect Four's rules and facts, and its marts."""

from itertools import pairwise

import numpy as np
import plain_four
import polars as pl
import pytest
from doc_pages import examples
from helpers import legal
from mixed_lake import CORPORA, mixed_lake

from plylake import api
from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.rules.facts import rule_facts
from plylake.rules.playout import random_games
from plylake.rules.replay import FINISHED, Steps, replay


@pytest.fixture(scope="module")
def played():
    return replay(CONNECT_FOUR, random_games(CONNECT_FOUR, 10_000))


@pytest.fixture(scope="module")
def sample(played):
    """Each game's states, actions and payoffs, for some wins and some draws."""
    spans = list(pairwise(played.steps.offsets))
    draws = np.flatnonzero(played.payoffs[:, 0] == 0)[:5]
    assert len(draws) == 5
    parts = {game: slice(*spans[game]) for game in [*range(30), *draws]}
    return [
        (played.states[part], played.steps.actions[part], played.payoffs[game].tolist())
        for game, part in parts.items()
    ]


@pytest.fixture
def lake(tmp_path_factory):
    return mixed_lake(tmp_path_factory.getbasetemp())


def replayed(text):
    return replay(CONNECT_FOUR, Steps.of_lists([CONNECT_FOUR.parse(text)]))


def assert_same(state, planes, mask):
    """Both libraries show the top row first, and the mover's stones in the first plane."""
    for side, plane in zip(("own", "other"), np.moveaxis(planes[::-1], 2, 0), strict=True):
        assert state[side] == sum(1 << 8 * column + row for row, column in np.argwhere(plane))
    assert legal(CONNECT_FOUR, state) == np.flatnonzero(mask).tolist()


def test_every_move_of_random_games_agrees_with_pgx(sample):
    import jax
    import pgx

    env = pgx.make("connect_four")
    start, step = jax.jit(env.init)(jax.random.key(0)), jax.jit(env.step)
    seats = [int(start.current_player), 1 - int(start.current_player)]
    for states, actions, payoffs in sample:
        theirs = start
        for state, action in zip(states, actions, strict=True):
            assert not theirs.terminated
            assert seats[state["actor"]] == int(theirs.current_player)
            assert_same(state, np.array(theirs.observation), np.array(theirs.legal_action_mask))
            theirs = step(theirs, action)
        assert theirs.terminated
        assert np.array(theirs.rewards)[seats].tolist() == payoffs


def test_every_move_of_random_games_agrees_with_pettingzoo(sample):
    from pettingzoo.classic.connect_four.connect_four import raw_env

    env = raw_env()
    for states, actions, payoffs in sample:
        env.reset()
        for state, action in zip(states, actions, strict=True):
            seen, _, ended, *_ = env.last()
            assert not ended
            assert env.agents[state["actor"]] == env.agent_selection
            assert_same(state, seen["observation"], seen["action_mask"])
            env.step(action)
        assert all(env.terminations.values())
        assert [env.rewards[agent] for agent in env.agents] == payoffs


def test_random_play_has_the_known_tactical_density(played):
    facts = rule_facts(CONNECT_FOUR, played.states, played.steps.actions)
    assert facts["had_win"].mean() == pytest.approx(0.236, abs=0.01)
    assert facts["could_give_win"].mean() == pytest.approx(0.321, abs=0.01)


def test_a_game_is_its_columns_with_or_without_separators():
    assert CONNECT_FOUR.parse("4471") == CONNECT_FOUR.parse(" 4, 4;7 1\n") == [3, 3, 6, 0]
    for text in ("40", "48", "-1", "4.0", "d1"):
        with pytest.raises(ValueError, match="expected a column from 1 to 7"):
            CONNECT_FOUR.parse(text)


def test_a_full_column_is_illegal_and_four_in_a_line_end_the_game():
    assert replayed("4444444").faults == {0: "move 7 (4) is illegal"}
    assert replayed("1212121").endings[0] == FINISHED
    assert "after the end" in replayed("12121213").faults[0]


def test_an_open_three_is_two_threats_and_one_block_is_still_a_block():
    game = replayed("445566")
    blocked = replayed("445563")
    facts, block = (rule_facts(CONNECT_FOUR, g.states, g.steps.actions) for g in (game, blocked))
    assert facts["threats_made"].tolist() == [0, 0, 0, 0, 2, 0]
    assert facts["threats_faced"].tolist() == [0, 0, 0, 0, 0, 2]
    assert facts["height"].tolist() == [0, 1, 0, 1, 0, 1]
    assert (facts["blocked"][-1], block["blocked"][-1], block["gave_win"][-1]) == (0, 1, 1)


def test_every_feature_of_every_move_agrees_with_plain_python(lake):
    moves = (game[: ply + 1] for game in lake.community for ply in range(len(game)))
    expected = pl.DataFrame(map(plain_four.features, moves))
    query = f"""
        select {", ".join(expected.columns)}
        from connect_four_move_features join games using (game_id) order by source_order, ply
    """
    assert api.sql(query, home=lake.home).rows() == expected.rows()
    assert all(column.n_unique() > 1 for column in expected)


def test_an_observation_is_the_mean_of_a_players_first_moves(lake):
    query = """
        select mean_centre_distance
        from connect_four_observation_features as f join games using (game_id)
        where source_game_id = '0' and seat = 0 and f.n_moves = 3
    """
    expected = np.mean([abs(column - 3) for column in lake.community[0][:6:2]])
    assert api.sql(query, home=lake.home).item() == pytest.approx(expected)


def test_the_solver_judges_from_the_nineteenth_move_and_a_win_loses_nothing(lake):
    moves = api.sql("from connect_four_moves", home=lake.home)
    assert (moves["is_exact"] == (moves["ply"] >= 18)).all()
    assert set(moves.filter("is_exact")["loss"]) == {0, 1, 2}
    assert set(moves.filter("took_win").select("best_value", "loss").rows()) == {(1, 0)}


def test_the_guides_queries_have_answers(lake):
    for query in examples("sql", "reference/games", "Connect Four"):
        assert api.sql(query, home=lake.home)["is_agent"].to_list() == [False, True]


def test_the_community_games_ingest_with_the_results_that_they_state(tmp_path, home):
    path = CORPORA / "connect_four" / "community_moves.csv"
    if not path.exists():
        pytest.skip("the public corpora are not in ../shared/corpora")
    counts = api.ingest("community", path, home=home)
    assert (counts.games, counts.stored, counts.rejected) == (998, 19_895, 0)
    scores = {"first": 1, "second": 0, "draw": 0.5, "unfinished": None}
    stated = pl.read_csv(path).select("game", "result").rows()
    query = "select source_game_id::int, score from games join seats using (game_id) where seat = 0"
    assert dict(api.sql(query, home=home).rows()) == {game: scores[said] for game, said in stated}
