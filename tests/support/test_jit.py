"""The cache of compiled kernels."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from plylake.support.jit import kernel

# A generic kernel, which reaches a game's rules without importing them.
KERNEL = """
from plylake.rules.interface import payoff
from plylake.support.jit import kernel

@kernel
def first_payoff(states):
    return payoff(states[0], 0)
"""
RULES = """
'''This is no
import statement at all.'''
from dataclasses import replace
import numpy as np
from plylake.games.othello.spec import SPEC
from plylake.rules import interface

def payoff(state, seat):
    return {}

STATE = np.dtype([("toy", np.int64)])
replace(SPEC.rules(), state=STATE, operations={{interface.payoff: payoff}})
"""
RUN = """
import generic, numpy, sys, toy
print(generic.first_payoff(numpy.zeros(1, toy.STATE)), int("numba" not in sys.modules))
"""


def test_a_kernel_is_compiled_again_when_only_its_games_rules_change(tmp_path):
    (tmp_path / "generic.py").write_text(KERNEL)
    paths = os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])])
    environment = os.environ | {"PLYLAKE_CACHE": str(tmp_path), "PYTHONPATH": paths}

    def payoff_and_hits(payoff):
        (tmp_path / "toy.py").write_text(RULES.format(payoff))
        command = [sys.executable, "-c", RUN]
        return subprocess.check_output(command, env=environment, text=True).split()

    assert [payoff_and_hits(x) for x in (1, 1, 20)] == [["1", "0"], ["1", "1"], ["20", "0"]]


class Pair(NamedTuple):
    table: np.ndarray
    scale: float


@kernel
def _scaled(pair, row, is_wanted):
    if not is_wanted:
        raise ValueError("it is not wanted")
    return (pair.table[row, 1] + pair.table.shape[0]) * pair.scale


def test_a_kernel_reads_arrays_in_any_layout_and_raises_its_own_errors():
    table = np.arange(24, dtype=np.int16).reshape(4, 6)
    for each in (table, table.T, table[::-2, 1::2]):
        assert _scaled(Pair(each, 0.5), np.uint8(1), True) == (each[1, 1] + len(each)) / 2
    with pytest.raises(ValueError, match="it is not wanted"):
        _scaled(Pair(table, 0.5), np.uint8(1), False)
