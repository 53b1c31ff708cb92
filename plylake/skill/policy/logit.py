"""A conditional logit over a move's options: `logit = Σ (usual + skill × slope)` over their traits.

A trait is a slot in a table of weights. Several policies are learnt side by side, each in a *lane*
of the same row, so that one pass over the moves fits every fold:

    usual × 8 lanes | slope × 8 lanes | the squared gradients of those sixteen, for Adagrad
"""

from typing import NamedTuple

import numpy as np

from plylake.support.jit import helper, instruction, kernel

LANES = 8
WIDTH = 2 * LANES
NO_TRAIT = 0  # a slot whose weights stay zero
SKILLS = (-1.0, 0.0, 1.0)  # in standard deviations, at which likelihoods are given

USUAL_RATE, SLOPE_RATE = 0.1, 0.05
CAUTION = 3.0  # squared gradients that a slot starts with, so that a rare trait moves little
SMALLEST_GRADIENT = 0.003  # an option below it is not worth a step
LARGEST_LOGIT = 60.0  # whose exponential fits single precision

# LLVM does not turn loops this short into vectors by itself.
_add = instruction("instructions:adder", WIDTH)
_adagrad_step = instruction("instructions:adagrad", *[USUAL_RATE] * LANES, *[SLOPE_RATE] * LANES)


class Choices(NamedTuple):
    """Move m has the options `offsets[m]:offsets[m + 1]`, and `played[m]` counts among those."""

    traits: np.ndarray  # [option, trait] slots, as uint32
    offsets: np.ndarray
    played: np.ndarray


@helper
def _to_gradients(sums: np.ndarray, lane: int, skill: float, played: int, weight: float) -> None:
    """Replace one lane of the options' summed weights by the log likelihood's gradients."""
    total = 0.0
    for own in sums:
        logit = own[lane] + skill * own[LANES + lane]
        own[lane] = np.exp(np.float32(min(max(logit, -LARGEST_LOGIT), LARGEST_LOGIT)))
        total += own[lane]
    for option, own in enumerate(sums):
        own[lane] = weight * ((option == played) - own[lane] / total)
        own[LANES + lane] = skill * own[lane]


@kernel
def _learn(
    choices: Choices, skills: np.ndarray, teaches: np.ndarray, table: np.ndarray, room: np.ndarray
) -> None:
    for move, played in enumerate(choices.played):
        traits = choices.traits[choices.offsets[move] : choices.offsets[move + 1]]
        sums = room[: len(traits)]
        for option, slots in enumerate(traits):
            for place in range(WIDTH):
                sums[option, place] = 0
            for slot in slots:
                _add(sums[option], table[slot])
        for lane in range(LANES):
            _to_gradients(sums, lane, skills[move], played, teaches[move, lane])
        for option, slots in enumerate(traits):
            for lane in range(LANES):
                if abs(sums[option, lane]) < SMALLEST_GRADIENT:
                    sums[option, lane] = sums[option, LANES + lane] = 0
            is_moved = False
            for lane in range(LANES):
                is_moved |= sums[option, lane] != 0
            for slot in slots[: len(slots) * is_moved]:
                if slot != NO_TRAIT:
                    _adagrad_step(table[slot], sums[option])


@kernel
def _sum_all(
    choices: Choices, lanes: np.ndarray, table: np.ndarray, apart: int, sums: np.ndarray
) -> None:
    for move, lane in enumerate(lanes):
        for option in range(choices.offsets[move], choices.offsets[move + 1]):
            usual = slope = np.float32(0)
            for slot in choices.traits[option]:
                usual += table[slot, lane]
                slope += table[slot, lane + apart]
            sums[0, option], sums[1, option] = usual, slope


def new_table(slots: int) -> np.ndarray:
    table = np.zeros((slots, 2 * WIDTH), np.float32)
    table[:, WIDTH:] = CAUTION
    return table


def learn(table: np.ndarray, choices: Choices, skills: np.ndarray, teaches: np.ndarray) -> None:
    """One pass over some moves. `teaches` says by [move, lane] which policies may see each."""
    room = np.empty((np.diff(choices.offsets).max(initial=0), WIDTH), np.float32)
    _learn(choices, skills.astype(np.float32), teaches.astype(np.float32), table, room)


def log_likelihoods(table: np.ndarray, choices: Choices, lanes: np.ndarray) -> np.ndarray:
    """[skill, move] of the option played. The table may also be one lane's, as [slot, 2]."""
    sums, starts = np.empty((2, len(choices.traits)), np.float32), choices.offsets[:-1]
    _sum_all(choices, lanes.astype(np.int64), table, min(LANES, table.shape[1] // 2), sums)
    logits = sums[0] + np.array(SKILLS)[:, None] * sums[1]
    totals = np.add.reduceat(np.exp(logits), starts, axis=1)
    return np.asarray(logits[:, starts + choices.played] - np.log(totals), np.float32)
