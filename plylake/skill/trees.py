"""Predicting with LightGBM's trees, to the same bits, but without LightGBM and many rows at a time.

The method is QuickScorer's (Lucchese and others, 2015). A tree's leaves are bits, from left to
right. Each test that fails rules out the leaves to its left, and the first that is left is reached.
"""

import re
from typing import NamedTuple

import numpy as np

from plylake.rules.bits import lowest_bit
from plylake.support.jit import kernel

MOST_LEAVES, ROWS_AT_ONCE = 32, 256
_ALL = np.uint32(2**MOST_LEAVES - 1)
_DEFAULTS_LEFT, _KNOWS_NAN = 2, 8  # the only bits that a `decision_type` may have


class _Forest(NamedTuple):
    firsts: np.ndarray  # [tree + 1] its first test
    features: np.ndarray  # [test]
    thresholds: np.ndarray  # [test] above which it fails
    if_above: np.ndarray  # [test] the leaves that are then left
    if_missing: np.ndarray  # [test]
    leaves: np.ndarray  # [tree, bit] its value


@kernel
def _add_up(
    forest: _Forest, inputs: np.ndarray, columns: np.ndarray, left: np.ndarray, sums: np.ndarray
) -> None:
    for first in range(0, len(inputs), ROWS_AT_ONCE):
        rows = min(ROWS_AT_ONCE, len(inputs) - first)
        for row in range(rows):
            for feature in range(len(columns)):
                columns[feature, row] = inputs[first + row, feature]
        for tree, leaves in enumerate(forest.leaves):
            left[:rows] = _ALL
            for test in range(forest.firsts[tree], forest.firsts[tree + 1]):
                column, threshold = columns[forest.features[test]], forest.thresholds[test]
                if_above, if_missing = forest.if_above[test], forest.if_missing[test]
                for row in range(rows):
                    kept = if_above if column[row] > threshold else _ALL
                    left[row] &= if_missing if column[row] != column[row] else kept
            own = sums[tree % len(sums), first:]
            for row in range(rows):
                own[row] += leaves[np.uint64(lowest_bit(left[row]))]


def _in_order(lefts: list[int], rights: list[int]) -> tuple[list[int], list[int]]:
    """The leaves from left to right, and for each test a bit for each leaf on its left."""
    order, below = list[int](), [0] * len(lefts)

    def visit(node: int) -> int:
        if node < 0:
            order.append(~node)
            return 1 << len(order) - 1
        if 0 <= lefts[node] <= node or 0 <= rights[node] <= node or below[node]:
            raise ValueError("the tests form no tree")
        below[node] = visit(lefts[node])
        return below[node] | visit(rights[node])

    if len(lefts) >= MOST_LEAVES:
        raise ValueError("a tree has too many leaves")
    visit(0 if lefts else ~0)
    return order, below


def _forest(text: str) -> _Forest:
    def lists(key: str) -> list[list[str]]:
        return [each.split() for each in re.findall(f"\n{key}=(.*)", text)]

    def joined(key: str, kind: type) -> np.ndarray:
        return np.array([kind(x) for each in lists(key) for x in each], kind)

    values, below = lists("leaf_value"), list[int]()
    leaves, firsts = np.zeros((len(values), MOST_LEAVES)), [0]
    for own, *texts, given in zip(
        leaves, lists("left_child"), lists("right_child"), values, strict=True
    ):
        order, bits = _in_order(*([*map(int, each)] for each in texts))
        own[: len(order)] = [float(given[each]) for each in order]
        below += bits
        firsts.append(len(below))
    exact, kinds = joined("threshold", float), joined("decision_type", int)
    if (kinds & ~(_DEFAULTS_LEFT | _KNOWS_NAN)).any() or "\nend of trees" not in text:
        raise ValueError("the trees are cut off, or of another kind")
    with np.errstate(over="ignore"):
        rounded = exact.astype(np.float32)
    rounded = np.where(rounded > exact, np.nextafter(rounded, -np.float32("inf")), rounded)
    if_above = ~np.array(below, np.uint32)
    goes_left = np.where(kinds & _KNOWS_NAN, kinds & _DEFAULTS_LEFT, exact >= 0)
    tests = joined("split_feature", int), rounded, if_above, np.where(goes_left, _ALL, if_above)
    if len({*map(len, tests)}) > 1:
        raise ValueError("a test lacks a part")
    return _Forest(np.array(firsts), *tests, leaves)


class Trees:
    def __init__(self, text: str) -> None:
        """From LightGBM's text format. Raises ValueError or LookupError if that is damaged."""
        self.text, self._forest = text, _forest(text)
        about = dict(re.findall(r"\n(\w+)=(.*)", text.partition("\nTree=")[0]))
        self._width, self._classes = int(about["max_feature_idx"]) + 1, int(about["num_class"])
        if self._classes < 1 or not np.isin(self._forest.features, range(self._width)).all():
            raise ValueError("the trees do not fit their heading")

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """[row], or for a classifier [row, class] its chance. `inputs` are [row, feature]."""
        if inputs.shape[1] != self._width:
            raise ValueError(f"the trees take {self._width} features, not {inputs.shape[1]}")
        given = np.require(inputs, np.float32, ["C", "W"])
        columns, left = (
            np.empty((self._width, ROWS_AT_ONCE), np.float32),
            np.empty(ROWS_AT_ONCE, np.uint32),
        )
        _add_up(self._forest, given, columns, left, sums := np.zeros((self._classes, len(inputs))))
        if self._classes == 1:
            return np.asarray(sums[0])
        odds = np.exp(sums - sums.max(axis=0))
        return np.asarray((odds / odds.sum(axis=0)).T)
