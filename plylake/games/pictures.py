"""Positions as JSON for a board to draw, and back again for a position that somebody has set up.

Reading one raises ValueError unless the kernels are safe on it.
"""

from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from plylake.games.adapter.cards import RANKS
from plylake.games.adapter.leduc import BOARD, LEDUC
from plylake.games.backgammon import board as points
from plylake.games.belote import picture as belote
from plylake.games.chess.fen import write_fen
from plylake.games.connect_four import board as columns
from plylake.games.four_in_a_row import board as grid
from plylake.games.fours import NOBODY
from plylake.games.interface import CHANCE, OVER, Game
from plylake.games.kernel_engine import engine_of

Picture = dict[str, Any]
Seat = Annotated[int, Field(ge=0, le=1)]

# Each cell's bit, row by row from the top.
_SQUARES = range(64)
_CELLS = [row * grid.STRIDE + each for row in range(grid.ROWS) for each in range(grid.COLUMNS)]
_SLOTS = [
    each * columns.STRIDE + row
    for row in reversed(range(columns.ROWS))
    for each in range(columns.COLUMNS)
]


class _Cells(BaseModel):
    cells: str
    turn: Seat = 0


def _cells(state: np.void, bits: Collection[int], turn: int) -> Picture:
    """X is the side that usually starts."""
    first, second = (int(state[name]) for name in ("own", "other")[:: -1 if turn else 1])
    marks = ("X" if first >> bit & 1 else "O" if second >> bit & 1 else "-" for bit in bits)
    return {"cells": "".join(marks), "turn": turn}


def _stones(state: np.void, bits: Collection[int]) -> Picture:
    return _cells(state, bits, int(state["own"] | state["other"]).bit_count() % 2)


def _read_othello(game: Game, picture: Picture) -> np.ndarray:
    board = _Cells(**picture)
    return game.position(board.cells + "XO"[board.turn])


def _read_columns(game: Game, picture: Picture) -> np.ndarray:
    marks = _Cells(**picture).cells
    if len(marks) != len(_SLOTS) or set(marks) - set("XO-"):
        raise ValueError(f"expected {len(_SLOTS)} cells, each X, O or -")
    if any(a != "-" == b for a, b in zip(marks, marks[columns.COLUMNS :], strict=False)):
        raise ValueError("a stone has nothing under it")
    if (turn := marks.count("X") - marks.count("O")) not in (0, 1):
        raise ValueError("the first player must have as many stones as the second, or one more")
    sides = [sum(1 << bit for bit, x in zip(_SLOTS, marks, strict=True) if x == y) for y in "XO"]
    steps = map(int, (columns.UP, columns.ACROSS, columns.RISING, columns.FALLING))
    if "-" not in marks or any(x & x >> n & x >> 2 * n & x >> 3 * n for n in steps for x in sides):
        raise ValueError("the game is already over")
    return np.array([(sides[turn], sides[1 - turn], turn, NOBODY)], game.state)


def _draw_checkers(state: np.void, _: Collection[int]) -> Picture:
    return {
        "checkers": state["checkers"].tolist(),
        "turn": int(state["turns"]) % 2,
        "roll": int(state["roll"]),
        "cube": 2 ** int(state["doubles"]),
    }


_Counts = list[Annotated[int, Field(ge=0, le=points.CHECKERS)]]
_Side = Annotated[_Counts, Field(min_length=points.BAR + 1, max_length=points.BAR + 1)]


class _Checkers(BaseModel):
    checkers: tuple[_Side, _Side]
    turn: Seat
    roll: int


def _read_checkers(game: Game, picture: Picture) -> np.ndarray:
    board, states = _Checkers(**picture), game.start()
    counts, (high, low) = np.array(board.checkers), divmod(board.roll, 10)
    in_play = counts[:, points.OFF + 1 :].sum(axis=1)
    if not ((in_play >= 1) & (in_play <= points.CHECKERS)).all():
        raise ValueError(f"each side needs from 1 to {points.CHECKERS} checkers in play")
    if (counts[0, 1 : points.BAR] * counts[1, points.BAR - 1 : 0 : -1]).any():
        raise ValueError("both sides have checkers on one point")
    if not 6 >= high >= low >= 1:
        raise ValueError("expected a roll such as 31, with the larger die first")
    counts[:, points.OFF] = points.CHECKERS - in_play
    states["checkers"], states["roll"], states["actor"] = counts, board.roll, board.turn
    states["turns"] = 2 + board.turn  # past the opening roll
    return states


def _draw_cards(state: np.void, seats: Collection[int]) -> Picture:
    ranks, is_over = [RANKS[rank] for rank in state["_cards"]], state["actor"] == OVER
    is_dealt = state["actor"] != CHANCE
    return {
        "cards": [ranks[x] if is_over or (is_dealt and x in seats) else None for x in range(2)],
        "public": ranks[BOARD] if state["_round"] else None,
        "chips": state["_chips"].tolist(),
        "bets": [LEDUC.words[each - 1] for each in state["bets"] if each],
    }


_Rank = Literal["J", "Q", "K"]


class _Hand(BaseModel):
    cards: tuple[_Rank | None, _Rank | None]
    public: _Rank | None = None
    bets: list[Literal["call", "raise", "fold"]] = Field(default=[], max_length=LEDUC.most_actions)


def _read_cards(game: Game, picture: Picture) -> np.ndarray:
    """A card that is not given is any that is left, and must be one that the mover cannot see."""
    hand, engine = _Hand(**picture), engine_of(game)
    wanted = [*hand.cards, hand.public]
    deals = [
        deal
        for deal in LEDUC.deals.tolist()
        if all(x in (None, y) for x, y in zip(wanted, LEDUC.names[deal], strict=True))
    ]
    if not deals:
        raise ValueError("the deck has only two cards of each rank")
    states = game.start()
    for action in (deals[0], *map(LEDUC.words.index, hand.bets)):
        if action not in engine.options(states).actions:
            raise ValueError(f"nobody may {LEDUC.words[action]} there")
        states = engine.play(states, np.array([action]))
    mover, lacks_public = states["actor"][0], states["_round"][0] and hand.public is None
    if mover != OVER and (hand.cards[mover] is None or lacks_public):
        raise ValueError("the mover's card is needed, and in the second round the public one")
    return states


class _Painter(NamedTuple):
    draw: Callable[[np.void, Collection[int]], Picture]
    read: Callable[[Game, Picture], np.ndarray]


_PAINTERS = {
    "othello": _Painter(lambda x, _: _cells(x, _SQUARES, int(x["colour"])), _read_othello),
    "connect_four": _Painter(lambda x, _: _stones(x, _SLOTS), _read_columns),
    "four_in_a_row": _Painter(
        lambda x, _: _stones(x, _CELLS), lambda game, x: game.position(_Cells(**x).cells)
    ),
    "backgammon": _Painter(_draw_checkers, _read_checkers),
    "leduc_holdem": _Painter(_draw_cards, _read_cards),
    "belote": _Painter(belote.draw, belote.read),
    "chess": _Painter(
        lambda x, _: {"fen": write_fen(x)}, lambda game, x: game.position(str(x.get("fen")))
    ),
}
PICTURED = tuple(_PAINTERS)


def picture_of(game: Game, state: np.void, seats: Collection[int]) -> Picture | None:
    """With only what `seats` can see, until the game is over."""
    return _PAINTERS[game.name].draw(state, seats) if game.name in _PAINTERS else None


def position_in(game: Game, picture: Picture) -> np.ndarray:
    """An array of one state."""
    return _PAINTERS[game.name].read(game, picture)
