from typing import NamedTuple

import numpy as np

from plylake.support.jit import by_reference, helper, kernel


class Memory(NamedTuple):
    step: float
    totals: np.ndarray
    is_on: bool


@helper
def add_up(memory, level):
    if memory.is_on and level < len(memory.totals):
        memory.totals[level] = memory.totals[level - 1] + memory.step
        add_up(memory, level + 1)


@kernel
def add_up_by_reference(memory, level):
    add_up(by_reference(memory), level)


def test_a_reference_has_the_tuples_fields_and_shares_its_arrays():
    for is_on, totals in ((True, [0, 0.5, 1, 1.5]), (False, [0, 0, 0, 0])):
        add_up_by_reference(memory := Memory(0.5, np.zeros(4), is_on), 1)
        assert memory.totals.tolist() == totals
