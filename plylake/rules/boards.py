"""Positions as JSON for the web app to draw, and back again for one that somebody has set up."""

from collections.abc import Callable, Collection, Iterable
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from plylake.rules.interface import Game
from plylake.rules.registry import spec_of

Picture = dict[str, Any]
Seat = Annotated[int, Field(ge=0, le=1)]


class Advice(NamedTuple):
    values: dict[int, dict[str, Any]]  # what each action is worth to the mover, the best first
    method: str  # how that was found


class Board(NamedTuple):
    draw: Callable[[np.void, Collection[int]], Picture]  # what these seats see, or all at the end
    # An array of one state. It raises ValueError unless the kernels are safe on it.
    read: Callable[[Game, Picture], np.ndarray]
    depth: int = 0  # of a search for advice, which should take a second or two
    advise: Callable[[Game, np.ndarray], Advice | None] | None = None  # where the judge cannot
    is_set_up_as_record: bool = False  # with every hand in it, which only the rules can draw
    word: Callable[[np.void, str], str] | None = None  # what players call a move in this position


class Cells(BaseModel):
    cells: str
    turn: Seat = 0


def cells_of(state: np.void, bits: Collection[int], turn: int) -> Picture:
    """X is the side that usually starts."""
    first, second = (int(state[name]) for name in ("own", "other")[:: -1 if turn else 1])
    marks = ("X" if first >> bit & 1 else "O" if second >> bit & 1 else "-" for bit in bits)
    return {"cells": "".join(marks), "turn": turn}


def stones_of(state: np.void, bits: Collection[int]) -> Picture:
    return cells_of(state, bits, int(state["own"] | state["other"]).bit_count() % 2)


def picture_of(game: Game, state: np.void, seats: Collection[int]) -> Picture | None:
    board = spec_of(game.name).board
    return board().draw(state, seats) if board else None


def as_players_say(game: Game, states: np.ndarray, texts: Iterable[str]) -> list[str]:
    """Moves in the standard notation, each with the position before it."""
    board = spec_of(game.name).board
    word = board().word if board else None
    return list(map(word, states, texts) if word else texts)
