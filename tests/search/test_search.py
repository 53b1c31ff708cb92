from dataclasses import replace

import numba
import numpy as np
import pytest
from helpers import after, legal, payoff, random_othello

from plylake.agents.policy import DIALS, Policies, play_games
from plylake.games.othello import board
from plylake.games.othello.rules import OTHELLO
from plylake.judges.patterns import PatternJudge
from plylake.rules.interface import OVER
from plylake.rules.replay import Steps, replay
from plylake.search.alphabeta import evaluate, new_scratch
from plylake.search.selfplay import train_evaluator
from plylake.search.weights import save_weights
from plylake.support.errors import PlylakeError


@numba.njit
def _evaluate(states, seat, weights, indices):
    return evaluate(states[0], seat, weights, indices)


def minimax(state, seat, depth, weights):
    if state["actor"] == OVER:
        return payoff(OTHELLO, state, seat)
    if depth == 0:
        states = np.array([state], OTHELLO.state)
        return _evaluate(states, seat, weights, new_scratch(OTHELLO).indices)
    actions = legal(OTHELLO, state)
    depth -= len(actions) > 1
    values = [minimax(after(OTHELLO, state, action), seat, depth, weights) for action in actions]
    return max(values) if state["actor"] == seat else min(values)


@pytest.mark.parametrize(("ply", "depth", "exact"), [(6, 4, False), (30, 3, False), (53, 1, True)])
def test_the_judge_agrees_with_plain_minimax(judge, ply, depth, exact):
    judge = replace(judge, depth=depth)
    for actions in random_othello(4):
        game = replay(OTHELLO, Steps.of_lists([actions]))
        step = np.flatnonzero(~game.forced_pass)[ply]
        state, played = game.states[step], actions[step]
        values = {
            action: minimax(
                after(OTHELLO, state, action),
                state["actor"],
                99 if exact else depth - 1,
                judge.weights,
            )
            for action in legal(OTHELLO, state)
        }
        verdict = judge.verdicts(game.states[step : step + 1], np.array([played]))
        best = max(values.values())
        assert verdict.is_exact[0] == exact
        assert verdict.best_value[0] == best == values[verdict.best_action[0]]
        assert verdict.loss[0] == best - values[played]
        assert verdict.n_better[0] == sum(value > values[played] for value in values.values())
        assert verdict.average_loss[0] == pytest.approx(best - np.mean(list(values.values())))


@numba.njit
def _moves(own, other):
    return board.moves(own, other)


def test_exact_search_gives_the_published_ffo_scores(judge, corpora):
    for line in (corpora / "endgames" / "fforum-1-19.obf").read_text().splitlines()[:7]:
        position, *scores = line.strip("; ").split(";")
        squares, mover = position.split()
        own, other = (
            np.uint64(sum(1 << n for n, disc in enumerate(squares) if disc == side))
            for side in (mover, "XO".replace(mover, ""))
        )
        move, score = scores[0].split(":")
        states = np.array([(own, other, _moves(own, other), 0, 0)], OTHELLO.state)
        verdict = replace(judge, exact_from=16).verdicts(states, np.array(OTHELLO.parse(move)))
        assert (verdict.best_value[0], verdict.loss[0]) == (int(score), 0)


def test_a_mirrored_game_has_the_same_losses(judge):
    grid = np.arange(64).reshape(8, 8)
    (actions,) = random_othello(1)
    losses = []
    for image in (grid, grid.T, grid[::-1, ::-1], grid[::-1, ::-1].T):
        game = replay(OTHELLO, Steps.of_lists([np.append(image, 64)[actions]]))
        losses.append(judge.verdicts(game.states, game.steps.actions).loss.tolist())
    assert max(losses[0]) > 0
    assert losses == [losses[0]] * 4


def test_self_play_is_seeded_and_makes_a_stronger_player():
    early, late = train_evaluator(OTHELLO, run="a", snapshots=[20, 3000])
    assert (early == next(train_evaluator(OTHELLO, run="a", snapshots=[20]))).all()
    assert (early != next(train_evaluator(OTHELLO, run="b", snapshots=[20]))).any()
    dials = np.zeros(2, DIALS)
    dials["snapshot"], dials["depth"], dials["temperature"] = [0, 1], 1, 0.1
    policies = Policies(dials, np.zeros((2, len(OTHELLO.facts))), np.stack([early, late]))
    lineups = np.array([[0, 1], [1, 0]] * 100)
    games = replay(OTHELLO, play_games(OTHELLO, policies, lineups, np.arange(200)))
    assert OTHELLO.score(games.payoffs[lineups == 1]).mean() > 0.8


def test_the_version_follows_the_weights_and_the_search(judge, tmp_path):
    judge.save(tmp_path / "judge.npz")
    assert PatternJudge.load(OTHELLO, tmp_path / "judge.npz").version == judge.version
    changes = ({"depth": 2}, {"exact_from": 2}, {"weights": judge.weights + 1}, {})
    assert len({replace(judge, **change).version for change in changes}) == 4


def test_damaged_weights_are_refused_before_a_kernel_sees_them(tmp_path):
    save_weights(tmp_path / "short.npz", np.zeros(5, np.int16), {})
    with pytest.raises(PlylakeError, match="does not hold weights"):
        PatternJudge.load(OTHELLO, tmp_path / "short.npz")
    (tmp_path / "junk.npz").write_bytes(b"PK\x03\x04junk")
    with pytest.raises(PlylakeError, match="damaged"):
        PatternJudge.load(OTHELLO, tmp_path / "junk.npz")
