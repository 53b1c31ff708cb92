"""What the games that are won by four stones in a line have in common.

A board is a run of strips, `stride` bits apart, whose spare bits stop lines from wrapping. A state
has `own` and `other`, where `own` is the side whose turn it is, or would be if the game went on.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from plylake.rules import interface
from plylake.rules.bits import in_every_lane, lanes, merged, popcount
from plylake.rules.engine import View
from plylake.rules.interface import OVER, Game, Patterns, State
from plylake.support.chance import mix
from plylake.support.jit import helper

Board = np.uint64
Cell = tuple[int, int]  # its strip, and its place in the strip

NOBODY = -1
PLANES = 4  # the mover's stones, the opponent's, empty cells, and the mover's seat
WIN = 16  # in an evaluator's unit, which makes the training's settings suit it as they do Othello


@helper
def has_line(stones: Board, stride: int) -> bool:
    steps = lanes(Board(1), Board(stride), Board(stride + 1), Board(stride - 1))
    each = in_every_lane(stones)
    pairs = each & (each >> steps)
    return merged(pairs & (pairs >> steps >> steps)) != 0


@helper
def completing_bits(stones: Board, stride: int) -> Board:
    """Where one more stone would make four, on the board or off it."""
    steps = lanes(Board(1), Board(stride), Board(stride + 1), Board(stride - 1))
    each = in_every_lane(stones)
    one_behind, one_ahead = each << steps, each >> steps
    two_behind = one_behind & (one_behind << steps)
    two_ahead = one_ahead & (one_ahead >> steps)
    cells = two_behind & (two_behind << steps | one_ahead)
    return merged(cells | two_ahead & (two_ahead >> steps | one_behind))


@helper
def end_turn(state: State, stones: Board, stride: int, full: Board) -> None:
    """`stones` are the mover's, with the new one."""
    state.own, state.other = state.other, stones
    if has_line(stones, stride):
        state.winner, state.actor = state.actor, OVER
    else:
        state.actor = OVER if state.own | stones == full else 1 - state.actor


def _payoff(state: State, seat: int) -> float:
    if state.winner == NOBODY:
        return 0.0
    return 1.0 if seat == state.winner else -1.0


def _view_key(state: State, seat: int) -> np.int64:
    return np.int64(mix(mix(state.own) ^ state.other))


def game_of_four(
    state: np.dtype,
    bits: np.ndarray,
    operations: Mapping[Callable[..., Any], Any],
    *,
    max_actions: int,
    symmetries: int,
    **fields: Any,
) -> Game:
    """`bits` has each cell's bit, as [row, column]."""
    cells, start = Board(1) << bits.ravel().astype(Board), np.zeros(1, state)
    start["winner"] = NOBODY

    def horizon(state: State) -> int:
        return len(cells) - popcount(state.own | state.other)

    def observe(state: State, seat: int, out: np.ndarray) -> None:
        for index in range(len(cells)):
            cell, at = cells[index], PLANES * index
            out[at + (0 if state.other & cell else 1 if state.own & cell else 2)] = 1
            out[at + 3] = seat

    return Game(
        state=state,
        start=start.copy,
        operations={
            interface.payoff: _payoff,
            interface.view_key: _view_key,
            interface.horizon: horizon,
            interface.observe: observe,
            **operations,
        },
        max_actions=max_actions,
        max_steps=bits.size,
        stake=1,
        win_payoff=1,
        view=View((*bits.shape, PLANES), symmetries=symmetries, actions=max_actions),
        **fields,
    )


def read_stones(state: np.dtype, bits: Sequence[int], stride: int, marks: str) -> np.ndarray:
    """An array of one state, from X, O or - for each of `bits`. The counts tell who is to move."""
    if len(marks) != len(bits) or set(marks) - set("XO-"):
        raise ValueError(f"expected {len(bits)} cells, each X, O or -")
    if (turn := marks.count("X") - marks.count("O")) not in (0, 1):
        raise ValueError("the first player must have as many stones as the second, or one more")
    sides = [sum(1 << bit for bit, x in zip(bits, marks, strict=True) if x == y) for y in "XO"]
    steps = (1, stride - 1, stride, stride + 1)
    if "-" not in marks or any(x & x >> n & x >> 2 * n & x >> 3 * n for n in steps for x in sides):
        raise ValueError("the game is already over")
    states = np.zeros(1, state)
    states[["own", "other", "actor", "winner"]] = sides[turn], sides[1 - turn], turn, NOBODY
    return states


def _places(
    size: Cell, lines: Sequence[Cell], blocks: Sequence[Cell], corners: Sequence[Cell]
) -> Iterator[list[np.ndarray]]:
    """The images of each shape, wherever it fits and is not an image of an earlier one."""
    shapes = [np.outer(range(4), step) for step in lines]
    shapes += [np.array(list(np.ndindex(block))) for block in blocks]
    seen: set[frozenset[Cell]] = set()
    for shape, origin in product(shapes, np.ndindex(size)):
        cells = shape + origin
        if ((cells >= 0) & (cells < size)).all() and frozenset(map(tuple, cells)) not in seen:
            images = [abs(cells - corner) for corner in corners]
            seen.update(frozenset(map(tuple, image)) for image in images)
            yield images


def layout_of(
    size: Cell, *, lines: Sequence[Cell], blocks: Sequence[Cell], corners: Sequence[Cell], base: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Where the weights of an evaluator's patterns (n-tuples) lie.

    A pattern is a few cells read as a number in `base`. The shapes are every line of four with a
    step in `lines`, and every block with a size in `blocks`. A *place* is a shape's mirror image
    as seen from one of `corners`, and a shape's places share their weights.

    Returns [place] its first weight, [strip, cell in it, place] what a digit of 1 there adds to
    the place's number, and the number of weights.
    """
    images = list(_places(size, lines, blocks, corners))
    places = [image for own in images for image in own]
    worth = np.zeros((*size, len(places)), np.int64)
    for place, cells in enumerate(places):
        worth[cells[:, 0], cells[:, 1], place] = base ** np.arange(len(cells))
    ends = np.cumsum([0, *(base ** len(own[0]) for own in images)])
    return np.repeat(ends[:-1], len(corners)).astype(np.uint32), worth, int(ends[-1])


def patterns_of(weights: int, places: int) -> Patterns:
    """No weight has a twin, since mirror images already share theirs."""
    return Patterns(weights, places, lambda: np.arange(weights, dtype=np.uint32), per_payoff=WIN)
