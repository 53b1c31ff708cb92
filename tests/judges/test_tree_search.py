"""The judge of plain rules."""

import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from helpers import ROOT
from plain_games import Noughts, Pig, Reversi

from plylake.judges.tree_search import TreeSearchJudge, fast, strong
from plylake.plugin import game_spec
from plylake.rules.playout import random_games
from plylake.rules.replay import Steps, replay


def game_of(rules, **settings):
    return game_spec("toy", type("Toy", (rules,), settings)()).rules()


def moves_of(game, count):
    played = replay(game, random_games(game, count))
    return played.states[played.by_a_seat], played.steps.actions[played.by_a_seat]


@cache
def minimax(state):
    rules = Noughts()
    if points := rules.outcome(state):
        return points[0] - points[1]
    values = [minimax(rules.apply(state, move)) for move in rules.legal_moves(state)]
    return (max, min)[rules.to_move(state)](values)


def test_exact_values_are_minimaxs_and_the_best_move_is_nearly_always_right():
    game, rules = game_of(Noughts), Noughts()
    positions, _ = moves_of(game, 8)
    options, values, is_exact = strong(game).value(positions)
    true = np.array(
        [
            minimax(rules.apply(state, game.notation(action))) * (1 - 2 * rules.to_move(state))
            for state, action in zip(
                positions["state"][options.position], options.actions.tolist(), strict=True
            )
        ]
    )
    assert 20 < is_exact.sum() < len(positions)
    assert (values == true)[is_exact[options.position]].all()
    assert np.mean(true[options.best(values)] == true[options.best(true)]) > 0.95


def test_it_rolls_when_a_roll_will_likely_win():
    game = game_of(Pig)
    played = replay(game, Steps.of_lists([game.parse("roll 3 roll 3 hold " * 2)]))
    # Three rolls in four win at once, and after a hold the rival has that chance.
    verdict = TreeSearchJudge(game, "long", 10).verdicts(
        played.states[-1:], played.steps.actions[-1:]
    )
    assert game.notation(verdict.best_action[0]) == "roll"
    assert verdict.best_value[0] > 0.4 and verdict.loss[0] > 0.5


@pytest.mark.parametrize("rules", [Noughts, Reversi, Pig])
def test_a_moves_facts_do_not_depend_on_its_batch(rules):
    judge = fast(game := game_of(rules, playouts=12))
    positions, played = moves_of(game, 2)
    together = judge.verdicts(positions, played)
    for row in reversed(range(len(played))):
        alone = judge.verdicts(positions[[row]], played[[row]])
        assert [column[0] for column in alone] == [column[row] for column in together]


def losses():
    judge = fast(game := game_of(Noughts, playouts=12))
    positions, played = moves_of(game, 3)
    return str(
        (judge.version, game.adapter.keys(positions), judge.verdicts(positions, played).loss)
    )


def test_another_process_gives_the_same_keys_and_facts():
    paths = os.pathsep.join(str(ROOT / each) for each in ("", "tests", "tests/judges"))
    other = subprocess.check_output(
        [sys.executable, "-c", "import test_tree_search as t; print(t.losses(), end='')"],
        env=os.environ | {"PYTHONPATH": paths, "PYTHONHASHSEED": "7"},
        text=True,
    )
    assert other == losses()


def test_its_version_changes_with_the_rules_and_its_playouts():
    def misere(self, state):
        return (points := Noughts.outcome(self, state)) and points[::-1]

    changes = [{}, {}, {"version": 2}, {"playouts": 7}, {"outcome": misere}]
    usual, again, *others = (fast(game_of(Noughts, **each)).version for each in changes)
    assert usual == again
    assert len({usual, *others}) == 4
