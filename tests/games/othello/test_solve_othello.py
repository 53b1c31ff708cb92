"""Othello's endgame solver."""

import csv
from functools import cache

import numpy as np
import pytest
from helpers import BEFORE_A_PASS, WIPEOUT, after, legal, payoff, random_othello, transcript
from typer.testing import CliRunner

from plylake import api
from plylake.cli.commands import app
from plylake.games.othello.rules import OTHELLO
from plylake.games.othello.solver import batch
from plylake.games.othello.solver.leaves import stable_discs
from plylake.judges.finding import shipped_judge
from plylake.rules.interface import NO_ACTION, OVER
from plylake.rules.kernel_engine import engine_of
from plylake.rules.playout import random_games
from plylake.rules.replay import replay
from plylake.support.jit import kernel

PLAYED = replay(OTHELLO, random_games(OTHELLO, 60, seed=8))
EMPTY = 64 - np.bitwise_count(PLAYED.states["own"] | PLAYED.states["other"])


@cache
def minimax(fields):
    """Each move's worth to the mover, by the rules alone."""
    state, worth = np.array([fields], OTHELLO.state)[0], {}
    for action in legal(OTHELLO, state):
        child = after(OTHELLO, state, action)
        is_over = child["actor"] == OVER
        worth[action] = (
            payoff(OTHELLO, child, state["actor"])
            if is_over
            else -max(minimax(child.item()).values())
        )
    return worth


def test_late_positions_have_the_scores_and_moves_of_plain_minimax(judge):
    positions = np.concatenate(
        [PLAYED.states[EMPTY <= 5], PLAYED.states[EMPTY == 8][:25]], dtype=OTHELLO.state
    )
    assert (positions["moves"] == 0).sum() > 5  # passes
    exact, quick = (
        batch.solutions(positions, judge.weights, outcome_only=x) for x in (False, True)
    )
    for state, (score, action), (rough, its_action) in zip(positions, exact, quick, strict=True):
        worth = minimax(state.item())
        assert score == worth[action] == max(worth.values())
        assert np.sign(rough) == np.sign(score)
        assert (
            its_action == NO_ACTION if score < 0 else np.sign(worth[its_action]) == np.sign(score)
        )


def test_with_its_table_and_ordering_it_agrees_with_plain_alpha_beta(judge):
    positions = PLAYED.states[EMPTY == 13][:40]
    values = judge._search(positions, 1, 13)
    best = values[engine_of(OTHELLO).options(positions).best(values)].tolist()
    for weights in (judge.weights, -judge.weights):  # the worst order changes nothing
        assert [each.score for each in batch.solutions(positions, weights)] == best


def test_no_disc_that_is_called_stable_is_ever_turned():
    @kernel
    def stable(own, other):
        return stable_discs(own, ~(own | other))

    black = np.where(PLAYED.states["colour"], PLAYED.states["other"], PLAYED.states["own"])
    white, counts = (PLAYED.states["own"] | PLAYED.states["other"]) ^ black, []
    for step, game in enumerate(PLAYED.steps.game_of_step):
        discs = np.uint64(stable(black[step], white[step]))
        assert (black[step : PLAYED.steps.offsets[game + 1]] & discs == discs).all()
        counts.append(int(discs).bit_count())
    assert max(counts) > 25


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("fforum-1-19", 19),
        ("fforum-40-59", 1),
        pytest.param("fforum-40-59", 5, marks=pytest.mark.slow),
    ],
)
def test_the_ffo_positions_have_their_published_scores(corpora, lake, name, count):
    lines = (corpora / "endgames" / f"{name}.obf").read_text().splitlines()[:count]
    for line, solved in zip(
        lines, api.solve("othello", lake.write("a.obf", "\n".join(lines))), strict=True
    ):
        assert solved.score == int(line.split(";")[1].split(":")[1])
        assert f"{solved.move.upper()}:{solved.score:+}" in line


def test_a_wipeout_is_a_finished_game_in_which_the_empty_squares_go_to_the_winner(lake):
    boards = ["XO" + "-" * 60 + "XX X", "XO" + "-" * 60 + "XX O", "XXXO" + "-" * 59 + "O X"]
    solved = api.solve("othello", lake.write("a.txt", "\n".join([WIPEOUT, *boards])))
    assert [(x.score, x.move) for x in solved] == [
        (-64, None),
        (64, "c1"),
        (-64, "pass"),
        (62, "e1"),
    ]


def test_a_position_that_takes_too_long_is_unknown_and_the_rest_are_solved(lake):
    late = transcript(random_othello(1)[0][:-4])
    file = lake.write("a.txt", f"% a comment\n{BEFORE_A_PASS}\n{late}\n")
    done = CliRunner().invoke(app, ["solve", "othello", str(file), "--seconds", "1", "--csv"])
    first, second = csv.DictReader(done.stdout.splitlines())
    assert first == {"position": BEFORE_A_PASS, "score": "unknown", "move": ""}
    again = lake.write("c.csv", done.stdout.replace(BEFORE_A_PASS, late))
    assert [str(each.score) for each in api.solve("othello", again)] == [second["score"]] * 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("f5a1", r"line 2: move 2 \(a1\) is illegal"),
        ("-" * 63 + " X", "line 2: expected 64 squares"),
        ("1.", "line 2: expected a board"),
    ],
)
def test_a_wrong_line_is_named(lake, line, cause):
    with pytest.raises(api.PlylakeError, match=cause):
        api.solve("othello", lake.write("a.txt", f"{WIPEOUT}\n{line}"))


def test_the_judge_gets_from_the_solver_what_its_own_search_would_find(judge):
    positions = PLAYED.states[EMPTY <= 12][:300]
    solved, searched = judge.value(positions), judge._search(positions, judge.depth, 10)
    assert solved.is_exact.tolist() == (EMPTY[EMPTY <= 12] <= 10)[:300].tolist()
    assert solved.values.tobytes() == searched.tobytes()


def test_the_deep_judge_is_exact_from_18_empty_squares(corpora):
    lines = (corpora / "endgames" / "fforum-1-19.obf").read_text().splitlines()
    board, *answers = lines[18].strip("; ").split(";")
    valued = shipped_judge(OTHELLO, "deep").value(OTHELLO.position(board))
    found = zip(valued.options.actions, valued.values, strict=True)
    assert {f"{OTHELLO.notation(x).upper()}:{worth:+.0f}" for x, worth in found} == {
        each.strip() for each in answers
    }
