"""A chess position on bitboards: what its pieces attack, and what a move does to it.

       a  b  c  d  e  f  g  h
    8 56 57 58 59 60 61 62 63
    .  .  .  .  .  .  .  .  .       A square's number is its bit.
    2  8  9 10 11 12 13 14 15
    1  0  1  2  3  4  5  6  7

An action is `origin + 64 * target + 4096 * promotion`, so it fits 15 bits. The promotion is 0, or
the new piece from KNIGHT (2) to QUEEN (5). Castling is the king's move, such as e1g1. Lakes store
these numbers, so they must never change.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plylake.rules.bits import highest_bit, lowest_bit
from plylake.rules.interface import State
from plylake.support.jit import helper

Squares: TypeAlias = np.uint64

FILE_NAMES, RANK_NAMES = "abcdefgh", "12345678"
A1, C1, E1, G1, H1 = 0, 2, 4, 6, 7
ONE_RANK = 8
OTHER_END = 56  # `square ^ OTHER_END` is the same square as the other side sees it
NO_SQUARE = -1

ONE, NOWHERE, EVERYWHERE = Squares(1), Squares(0), ~Squares(0)
FILE_A, RANK_1 = Squares(0x0101010101010101), Squares(0xFF)
END_RANKS = Squares(0xFF000000000000FF)

WHITE, BLACK = 0, 1
NO_PIECE, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(7)
PIECE_LETTERS = " PNBRQK"

TARGET_SHIFT, PROMOTION_SHIFT = 6, 12
SQUARE_MASK, PIECE_MASK = 63, 7

# Castling rights are bits: White's two, then Black's. Each needs its king and its rook at home.
SHORT, LONG, RIGHTS_PER_SIDE = 1, 2, 2
CASTLING_HOMES = [(E1 ^ end, rook ^ end) for end in (0, OTHER_END) for rook in (H1, A1)]
_RIGHTS_AT = np.array(
    [sum(1 << n for n, homes in enumerate(CASTLING_HOMES) if at in homes) for at in range(64)],
    np.int64,
)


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


# The tables are small on purpose: Numba will not cache a kernel that reads a large global array.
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
# [square, square] The whole line that both are on, if there is one.
_THROUGH = (_ABOVE | _BELOW)[:, :, None] | (_EACH := ONE << np.arange(64, dtype=Squares))[:, None]
_THROUGH = np.bitwise_or.reduce(_THROUGH * ((_ABOVE | _BELOW)[:, :, None] & _EACH > 0), axis=0)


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
def line_through(one: int, other: int) -> Squares:
    return _THROUGH[Squares(one), Squares(other)]


@helper
def between(one: int, other: int) -> Squares:
    squares = line_through(one, other) & (EVERYWHERE << Squares(one) ^ EVERYWHERE << Squares(other))
    return squares & squares - ONE


@helper
def _slide(line: np.integer, square: int, occupied: Squares) -> Squares:
    above, below = _ABOVE[line, Squares(square)], _BELOW[line, Squares(square)]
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


class Board(NamedTuple):
    """A position as a value, so that a kernel can try a move without room to write it in.

    `ones`, `twos` and `fours` hold the three bits of the number of the piece on each square.
    """

    own: Squares  # the pieces of the side to move
    ones: Squares
    twos: Squares
    fours: Squares
    colour: int
    castling: int
    passant: int  # the square that a pawn has just skipped, or NO_SQUARE


# It starts with the fields of `Board`. `colour` outlasts the end of the game.
STATE = np.dtype(
    [
        ("own", "u8"),
        ("ones", "u8"),
        ("twos", "u8"),
        ("fours", "u8"),
        ("colour", "i1"),
        ("castling", "i1"),
        ("passant", "i1"),  # set only when the capture is legal, so equal positions are equal
        ("quiet", "u1"),  # plies since a capture or a pawn's move
        ("in_check", "?"),
        ("mated", "?"),
        ("actor", "i1"),
    ],
    align=True,
)


@helper
def board_of(state: State) -> Board:
    small: Any = np.int64(state.colour), np.int64(state.castling), np.int64(state.passant)
    return Board(state.own, state.ones, state.twos, state.fours, *small)


@helper
def action_of(origin: int, target: int, promotion: int) -> int:
    return origin | target << TARGET_SHIFT | promotion << PROMOTION_SHIFT


@helper
def parts_of(action: int) -> tuple[int, int, int]:
    """The origin, the target and the promotion."""
    target, promotion = action >> TARGET_SHIFT, action >> PROMOTION_SHIFT
    return action & SQUARE_MASK, target & SQUARE_MASK, promotion & PIECE_MASK


@helper
def occupied(board: Board) -> Squares:
    return board.ones | board.twos | board.fours


@helper
def piece_on(board: Board, square: int) -> int:
    at = Squares(square)
    ones, twos, fours = board.ones >> at & ONE, board.twos >> at & ONE, board.fours >> at & ONE
    return int(np.int64(ones) + 2 * np.int64(twos) + 4 * np.int64(fours))


@helper
def _bits_of(piece: int) -> tuple[Squares, Squares, Squares]:
    """Each of the three, on every square."""
    return Squares(-(piece & 1)), Squares(-(piece >> 1 & 1)), Squares(-(piece >> 2 & 1))


@helper
def pieces(board: Board, piece: int) -> Squares:
    """Both sides' pieces of one kind."""
    ones, twos, fours = _bits_of(piece)
    return ~(board.ones ^ ones | board.twos ^ twos | board.fours ^ fours)


@helper
def king_of(board: Board, side: Squares) -> int:
    return lowest_bit(pieces(board, KING) & side)


@helper
def sliders(board: Board) -> tuple[Squares, Squares]:
    """The pieces that slide along ranks and files, and those that slide along diagonals."""
    queens = pieces(board, QUEEN)
    return pieces(board, ROOK) | queens, pieces(board, BISHOP) | queens


@helper
def in_line_with(board: Board, square: int) -> Squares:
    """Both sides' sliders that would attack `square` on an empty board."""
    straight, diagonal = sliders(board)
    return STRAIGHT_LINES[Squares(square)] & straight | DIAGONAL_LINES[Squares(square)] & diagonal


@helper
def attackers(board: Board, square: int, standing: Squares) -> Squares:
    """The opponent's pieces that attack `square`, if only the `standing` squares are occupied."""
    rivals, at = standing & ~board.own, Squares(square)
    found = PAWN_ATTACKS[Squares(board.colour), at] & pieces(board, PAWN)
    found |= KNIGHT_ATTACKS[at] & pieces(board, KNIGHT)
    found |= KING_ATTACKS[at] & pieces(board, KING)
    straight, diagonal = sliders(board)
    found |= straight_attacks(square, standing) & straight
    found |= diagonal_attacks(square, standing) & diagonal
    return found & rivals


@helper
def checkers(board: Board) -> Squares:
    return attackers(board, king_of(board, board.own), occupied(board))


@helper
def is_castling(piece: int, origin: int, target: int) -> bool:
    return (piece == KING) & (abs(target - origin) == 2)


@helper
def taken_en_passant(board: Board, piece: int, target: int) -> Squares:
    """The pawn that a move takes en passant, if it takes one."""
    return only(target ^ ONE_RANK) if target == board.passant and piece == PAWN else NOWHERE


@helper
def moved(board: Board, action: int) -> Board:
    """The position after a legal action."""
    origin, target, promotion = parts_of(action)
    piece, landing = piece_on(board, origin), only(target)
    kept = ~(only(origin) | landing | taken_en_passant(board, piece, target))
    halfway, rook = (origin + target) >> 1, NOWHERE
    if is_castling(piece, origin, target):
        kept &= ~only(origin - E1 + (H1 if target > origin else A1))
        rook = only(halfway)
    ones, twos, fours = _bits_of(promotion or piece)
    return Board(
        occupied(board) & ~board.own & kept,
        board.ones & kept | landing & ones,
        board.twos & kept | landing & twos,
        board.fours & kept | landing & fours | rook,
        1 - board.colour,
        board.castling & ~(_RIGHTS_AT[Squares(origin)] | _RIGHTS_AT[Squares(target)]),
        halfway if (piece == PAWN) & (target ^ origin == 2 * ONE_RANK) else NO_SQUARE,
    )
