import numpy as np
import pytest
from helpers import BEFORE_A_PASS, WIPEOUT, as_lists, legal
from perft import perft

from plylake.games.othello.rules import OTHELLO
from plylake.rules.facts import rule_facts
from plylake.rules.playout import random_games
from plylake.rules.replay import FINISHED, Steps, replay

# From the tests of Edax (abulmo/edax-reversi).
PERFT = [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284]


def replayed(text):
    return replay(OTHELLO, Steps.of_lists([OTHELLO.parse(text)]))


def last_facts(text):
    game = replayed(text)
    return {k: v[-1] for k, v in rule_facts(OTHELLO, game.states, game.steps.actions).items()}


def test_perft_matches_the_published_counts():
    assert [perft(OTHELLO, depth) for depth in range(1, 11)] == PERFT


def test_every_move_of_random_games_agrees_with_pgx():
    import jax
    import pgx

    games, env = 300, pgx.make("othello")
    ours = replay(OTHELLO, random_games(OTHELLO, games))
    actions = as_lists(ours.steps)
    theirs = jax.vmap(env.init)(jax.random.split(jax.random.key(0), games))
    black, step = np.array(theirs.current_player), jax.jit(jax.vmap(env.step))
    rewards = np.zeros((games, 2))
    # pgx plays two passes at the end of a game that leaves squares empty.
    for ply in range(max(map(len, actions)) + 2):
        masks, boards = np.array(theirs.legal_action_mask), np.array(theirs.observation)
        movers = np.array(theirs.current_player)
        for index in (index for index in range(games) if ply < len(actions[index])):
            state = ours.states[ours.steps.offsets[index] + ply]
            assert legal(OTHELLO, state) == np.flatnonzero(masks[index]).tolist()
            assert state["actor"] == (movers[index] != black[index])
            for plane, side in enumerate(("own", "other")):
                squares = np.flatnonzero(boards[index, :, :, plane]).tolist()
                assert state[side] == sum(1 << square for square in squares)
        theirs = step(theirs, np.array([game[ply] if ply < len(game) else 64 for game in actions]))
        rewards += np.array(theirs.rewards)
    assert np.array(theirs.terminated).all()
    assert (rewards[np.arange(games), black] == np.sign(ours.payoffs[:, 0])).all()


def test_empty_squares_go_to_the_winner():
    assert replayed(WIPEOUT).payoffs.tolist() == [[64, -64]]


def test_move_after_an_omitted_pass_belongs_to_the_same_seat():
    game = replayed(BEFORE_A_PASS + "e3")
    assert game.states["actor"][-3:].tolist() == [1, 0, 1]
    assert game.forced_pass[-3:].tolist() == [False, True, False]


def test_a_pass_with_a_move_available_is_illegal():
    assert replayed("f5 pass").faults == {0: "move 2 (pass) is illegal"}


def test_the_facts_of_the_first_move():
    expected = {"n_legal": 4, "n_flipped": 1, "own_discs": 4, "opponent_discs": 1}
    expected |= {"opponent_mobility": 3, "own_frontier": 4, "opponent_frontier": 1}
    assert expected.items() <= last_facts("f5").items()


@pytest.mark.parametrize(
    ("text", "true"),
    [
        ("d3c3b3b2", {"on_x_square"}),
        ("d3c3b3b2b1", {"on_c_square", "on_edge", "corners_opened"}),
        ("d3c3b3b2f5a3", {"on_edge"}),
        ("d3c3b3b2f5a3a1", {"took_corner"}),
    ],
)
def test_special_squares_are_recognised(text, true):
    facts = last_facts(text)
    names = ("took_corner", "corners_opened", "on_x_square", "on_c_square", "on_edge")
    assert {name for name in names if facts[name]} == true


def test_a_wipeout_shows_in_both_plies():
    assert last_facts(WIPEOUT[:-2])["gave_win"]
    assert last_facts(WIPEOUT)["took_win"]


def test_about_one_random_position_in_a_hundred_is_decided_within_two_plies():
    games = replay(OTHELLO, random_games(OTHELLO, 5000))
    chosen = ~games.forced_pass
    facts = rule_facts(OTHELLO, games.states[chosen], games.steps.actions[chosen])
    assert facts["had_win"].mean() == pytest.approx(0.0106, abs=0.002)
    assert facts["could_give_win"].mean() == pytest.approx(0.0087, abs=0.002)


@pytest.mark.parametrize("text", ["F5D6C3", "1. f5 d6 2. c3", "f5, d6; c3"])
def test_transcripts_may_be_spelled_several_ways(text):
    assert OTHELLO.parse(text) == [37, 43, 18]


@pytest.mark.parametrize("text", ["f5 i9", "f5d", "f56", "hello"])
def test_text_that_names_no_square_is_refused(text):
    with pytest.raises(ValueError, match="expected a square"):
        OTHELLO.parse(text)


def test_a_setup_takes_any_marks_and_white_space():
    after_f5 = "........\n" * 3 + "---o*--- ---xXX--" + "-" * 24 + "\tO"
    expected = replay(OTHELLO, Steps.of_lists([OTHELLO.parse("f5 d6")])).states[1]
    assert OTHELLO.position(after_f5)[0] == expected


def test_a_setup_may_be_a_ggf_board():
    board = "8 -------- -------- -------- ---O*--- ---*O--- -------- -------- -------- *"
    assert OTHELLO.position(board) == OTHELLO.start()


def test_a_setup_may_open_with_a_pass_or_be_over():
    starts = np.concatenate([OTHELLO.position(f"{row:-<64}O") for row in ("XOOO", "XXXX")])
    played = replay(OTHELLO, Steps.of_lists([OTHELLO.parse("e1"), []]), starts)
    assert as_lists(played.steps) == [OTHELLO.parse("pass e1"), []]
    assert played.endings.tolist() == [FINISHED, FINISHED]
    assert played.payoffs.tolist() == [[64, -64], [64, -64]]


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        (f"{'XOO':-<64}X", "at least 4 discs"),
        (f"{'XOOO':-<64}", "64 squares and the side to move"),
        (f"{'XOOO':-<64}-", "side to move"),
        (f"{'XOOB':-<64}X", "found 'B'"),
        (f"10 {'XOOO':-<100} X", "size 10 is not supported"),
    ],
)
def test_a_bad_setup_is_refused_with_its_reason(setup, reason):
    with pytest.raises(ValueError, match=reason):
        OTHELLO.position(setup)
