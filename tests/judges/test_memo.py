"""A judge searches a common position once, and finds the same with a memo or with help."""

import numpy as np
from helpers import random_othello

from plylake.games.othello.rules import OTHELLO
from plylake.judges import memo, patterns
from plylake.judges.finding import shipped_judge
from plylake.rules.kernel_engine import engine_of
from plylake.rules.replay import Steps, replay

POSITIONS = replay(OTHELLO, Steps.of_lists([x[:14] for x in random_othello(3)])).states


def test_a_position_is_searched_again_only_if_it_is_rare_or_forgotten(monkeypatch):
    def values_of(positions):
        return engine_of(OTHELLO).options(positions).actions + 0.5

    def searched(rows, rare=()):
        positions, asked = POSITIONS[rows], []
        options, is_common = engine_of(OTHELLO).options(positions), ~np.isin(rows, rare)
        found = kept.values(
            positions, options, is_common, lambda x: asked.extend(x) or values_of(x)
        )
        assert found.tolist() == values_of(positions).tolist()
        return len(asked)

    monkeypatch.setattr(memo, "GENERATION", 3)
    kept = memo.Memo()
    assert [searched([1, 2], rare=[2]), searched([2, 1, 3], rare=[2]), searched([3])] == [2, 2, 0]
    assert [searched([4, 1]), searched([5, 6, 1]), searched([7, 8, 9])] == [1, 2, 3]
    assert [searched([3]), searched([9])] == [1, 0]


def test_values_do_not_depend_on_what_was_judged_before_or_on_a_second_thread(monkeypatch):
    judge = shipped_judge(OTHELLO, "strong")
    memo.memo_of.cache_clear()
    judge.value(POSITIONS[::2])
    found = judge.value(POSITIONS).values
    monkeypatch.setattr(patterns, "FEW_POSITIONS", 0)
    assert found.tobytes() == judge._search(POSITIONS, judge.depth, judge.exact_from).tobytes()
