"""Squares, and what a piece attacks from each. A square's number is its bit in a bitboard.

   a  b  c  d  e  f  g  h
8 56 57 58 59 60 61 62 63
.  .  .  .  .  .  .  .  .
2  8  9 10 11 12 13 14 15
1  0  1  2  3  4  5  6  7

The tables are small on purpose: Numba will not cache a kernel that reads a large global array.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from plylake.rules.bits import highest_bit
from plylake.support.jit import helper

Squares: TypeAlias = np.uint64

FILE_NAMES, RANK_NAMES = "abcdefgh", "12345678"
A1, C1, D1, E1, F1, G1, H1 = 0, 2, 3, 4, 5, 6, 7
ONE_RANK = 8
OTHER_END = 56  # `square ^ OTHER_END` is the same square as the other side sees it
NO_SQUARE = -1

ONE, NOWHERE, EVERYWHERE = Squares(1), Squares(0), ~Squares(0)
FILE_A, RANK_1 = Squares(0x0101010101010101), Squares(0xFF)
END_RANKS = Squares(0xFF000000000000FF)


def square_named(name: str) -> int:
    return ONE_RANK * RANK_NAMES.index(name[1]) + FILE_NAMES.index(name[0])


def name_of(square: int) -> str:
    return FILE_NAMES[square % 8] + RANK_NAMES[square // 8]


def _reached(steps: Sequence[tuple[int, int]], longest: int = 1) -> np.ndarray:
    """[square] Where up to `longest` of the same step, in (files, ranks), lead from it."""
    offsets = np.concatenate([np.array(steps) * count for count in range(1, longest + 1)])
    ranks, files = np.divmod(np.arange(64)[:, None], 8)
    files, ranks = files + offsets[:, 0], ranks + offsets[:, 1]
    on_board = (files >= 0) & (files < 8) & (ranks >= 0) & (ranks < 8)
    bits = ONE << ((ONE_RANK * ranks + files) % 64).astype(Squares)
    return np.bitwise_or.reduce(bits * on_board, axis=1)


_AROUND = [(files, ranks) for files in range(-2, 3) for ranks in range(-2, 3)]
KNIGHT_ATTACKS = _reached([(files, ranks) for files, ranks in _AROUND if abs(files * ranks) == 2])
KING_ATTACKS = _reached([step for step in _AROUND if max(map(abs, step)) == 1])
PAWN_ATTACKS = np.array([_reached([(-1, ahead), (1, ahead)]) for ahead in (1, -1)])  # by colour

# [kind of line, square] The line's squares with higher numbers, and those with lower.
_RANK, _FILE, _DIAGONAL, _ANTIDIAGONAL = np.arange(4)  # Numba would compile once per Python int
_STEPS = ((1, 0), (0, 1), (1, 1), (-1, 1))
_ABOVE = np.array([_reached([(files, ranks)], 7) for files, ranks in _STEPS])
_BELOW = np.array([_reached([(-files, -ranks)], 7) for files, ranks in _STEPS])

# [square] What a rook and a bishop attack on an empty board.
STRAIGHT_LINES, DIAGONAL_LINES = np.bitwise_or.reduce((_ABOVE | _BELOW).reshape(2, 2, 64), axis=1)


@helper
def only(square: int) -> Squares:
    return ONE << Squares(square)


@helper
def file_of(square: int) -> Squares:
    return FILE_A << Squares(square & 7)


@helper
def rank_of(square: int) -> Squares:
    return RANK_1 << Squares(square & ~7)


@helper
def _slide(line: np.integer, square: int, occupied: Squares) -> Squares:
    above, below = _ABOVE[line, square], _BELOW[line, square]
    # Subtracting the nearest piece below flips every bit from it up to the nearest piece above.
    nearest_below = only(highest_bit(below & occupied | ONE))
    blockers = above & occupied
    return (above | below) & (blockers ^ (blockers - nearest_below))


@helper
def straight_attacks(square: int, occupied: Squares) -> Squares:
    return _slide(_RANK, square, occupied) | _slide(_FILE, square, occupied)


@helper
def diagonal_attacks(square: int, occupied: Squares) -> Squares:
    return _slide(_DIAGONAL, square, occupied) | _slide(_ANTIDIAGONAL, square, occupied)
