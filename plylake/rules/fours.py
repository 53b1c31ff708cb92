"""What the games that are won by four stones in a line have in common.

A board is a run of strips, `stride` bits apart, whose spare bits stop lines from wrapping. A state
has `own` and `other`, where `own` is the side whose turn it is, or would be if the game went on.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from plylake.rules import interface
from plylake.rules.bits import lanes, merged
from plylake.rules.interface import OVER, Game, State
from plylake.support.chance import mix
from plylake.support.jit import helper

Board = np.uint64
Shape = Sequence[tuple[int, int]]  # the strip of each cell, and its place in the strip

NOBODY = -1
WIN = 16  # in an evaluator's unit, which makes the training's settings suit it as they do Othello


@helper
def has_line(stones: Board, stride: int) -> bool:
    steps = lanes(Board(1), Board(stride), Board(stride + 1), Board(stride - 1))
    each = lanes(stones, stones, stones, stones)
    pairs = each & (each >> steps)
    return merged(pairs & (pairs >> steps >> steps)) != 0


@helper
def completing_bits(stones: Board, stride: int) -> Board:
    """Where one more stone would make four, on the board or off it."""
    steps = lanes(Board(1), Board(stride), Board(stride + 1), Board(stride - 1))
    each = lanes(stones, stones, stones, stones)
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


def game_of_four(operations: Mapping[Callable[..., Any], Any], **fields: Any) -> Game:
    return Game(
        teams=(0, 1),
        operations={interface.payoff: _payoff, interface.view_key: _view_key, **operations},
        kind=lambda action: "play",
        score=interface.win_draw_loss,
        stake=1,
        win_payoff=1,
        **fields,
    )


class Layout(NamedTuple):
    """Where the weights of an evaluator's patterns lie. A place is one image of a shape."""

    starts: np.ndarray  # [place] its first weight
    worth: np.ndarray  # [strip, cell in it, place] what a digit of 1 there adds to its number
    weights: int


def layout_of(images: Sequence[Sequence[Shape]], base: int, size: tuple[int, int]) -> Layout:
    """`images` has each shape's mirror images, which share its weights."""
    places = [image for own in images for image in own]
    worth = np.zeros((*size, len(places)), np.int64)
    for place, shape in enumerate(places):
        for digit, cell in enumerate(shape):
            worth[(*cell, place)] = base**digit
    ends = np.cumsum([0, *(base ** len(own[0]) for own in images)])
    return Layout(np.repeat(ends[:-1], len(images[0])).astype(np.uint32), worth, int(ends[-1]))
