"""The transposition table: bounds on the score of each position searched, and its best move.

An entry holds the whole position, so a hit is never false. One thread at a time may use a table.
"""

import numpy as np

from plylake.games.othello.board import Board
from plylake.games.othello.solver.leaves import SQUARES
from plylake.rules.bits import highest_bit, lowest_bit, prefetch
from plylake.rules.interface import State
from plylake.support.jit import helper

NO_MOVE = -1

ENTRY = np.dtype(
    {
        "names": ["own", "other", "lower", "upper", "move", "effort"],
        "formats": ["u8", "u8", "i1", "i1", "i1", "i1"],
        "itemsize": 32,  # so that a pair is one line of the cache
    },
    align=True,
)
_LINE = 64


def new_table(bits: int) -> np.ndarray:
    room = np.zeros(2**bits * ENTRY.itemsize + _LINE, np.uint8)
    return room[-room.ctypes.data % _LINE :][: len(room) - _LINE].view(ENTRY)


@helper
def pair_of(table: np.ndarray, own: Board, other: Board) -> Board:
    """The first of the two places that a position may have."""
    key = own * Board(0x9E3779B97F4A7C15) ^ other * Board(0xC2B2AE3D27D4EB4F)
    key = (key ^ key >> Board(32)) * Board(0xD6E8FEB86659FD93)
    return key >> Board(64 - lowest_bit(Board(len(table)))) & ~Board(1)


@helper
def expect(table: np.ndarray, own: Board, other: Board) -> None:
    prefetch(table, pair_of(table, own, other))


@helper
def _holds(entry: State, own: Board, other: Board) -> bool:
    return entry.own == own and entry.other == other


@helper
def look_up(table: np.ndarray, own: Board, other: Board) -> tuple[int, int, int]:
    """The lower bound, the upper bound and the move."""
    at = pair_of(table, own, other)
    entry = table[at if _holds(table[at], own, other) else at + Board(1)]
    if _holds(entry, own, other):
        return int(np.int64(entry.lower)), int(np.int64(entry.upper)), int(np.int64(entry.move))
    return -SQUARES, SQUARES, NO_MOVE


@helper
def store(
    table: np.ndarray, own: Board, other: Board, lower: int, upper: int, move: int, nodes: int
) -> None:
    """The first place of a pair keeps what took more effort, and the second takes the rest."""
    at, effort = pair_of(table, own, other), highest_bit(Board(nodes | 1))
    if _holds(table[at], own, other):
        effort = max(effort, table[at].effort)
    elif effort >= table[at].effort:
        table[at + Board(1)] = table[at]
    else:
        at += Board(1)
    entry = table[at]
    entry.own, entry.other, entry.effort = own, other, effort
    entry.lower, entry.upper, entry.move = lower, upper, move
