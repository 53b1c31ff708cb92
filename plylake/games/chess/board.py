"""A chess position, and what a move does to it.

An action is `origin + 64 * target + 4096 * promotion`, so it fits 15 bits. The promotion is 0, or
the new piece from KNIGHT (2) to QUEEN (5). Castling is the king's move, such as e1g1. Lakes store
these numbers, so they must never change.
"""

from typing import NamedTuple

import numpy as np

from plylake.games.chess.squares import (
    A1,
    DIAGONAL_LINES,
    E1,
    H1,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    NO_SQUARE,
    NOWHERE,
    ONE,
    ONE_RANK,
    OTHER_END,
    PAWN_ATTACKS,
    STRAIGHT_LINES,
    Squares,
    diagonal_attacks,
    only,
    straight_attacks,
)
from plylake.rules.bits import lowest_bit
from plylake.support.jit import helper, subroutine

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
def pieces(board: Board, piece: int) -> Squares:
    """Both sides' pieces of one kind."""
    ones = board.ones if piece & 1 else ~board.ones
    twos = board.twos if piece & 2 else ~board.twos
    return ones & twos & (board.fours if piece & 4 else ~board.fours)


@helper
def king_of(board: Board, side: Squares) -> int:
    return lowest_bit(pieces(board, KING) & side)


@helper
def sliders(board: Board) -> tuple[Squares, Squares]:
    """The pieces that slide along ranks and files, and those that slide along diagonals."""
    queens = pieces(board, QUEEN)
    return pieces(board, ROOK) | queens, pieces(board, BISHOP) | queens


@subroutine
def attackers(board: Board, square: int, standing: Squares) -> Squares:
    """The opponent's pieces that attack `square`, if only the `standing` squares are occupied."""
    rivals = standing & ~board.own
    straight, diagonal = sliders(board)
    found = PAWN_ATTACKS[board.colour, square] & pieces(board, PAWN)
    found |= KNIGHT_ATTACKS[square] & pieces(board, KNIGHT)
    found |= KING_ATTACKS[square] & pieces(board, KING)
    if STRAIGHT_LINES[square] & straight & rivals:
        found |= straight_attacks(square, standing) & straight
    if DIAGONAL_LINES[square] & diagonal & rivals:
        found |= diagonal_attacks(square, standing) & diagonal
    return found & rivals


@helper
def checkers(board: Board) -> Squares:
    return attackers(board, king_of(board, board.own), occupied(board))


@helper
def is_castling(piece: int, origin: int, target: int) -> bool:
    return piece == KING and abs(target - origin) == 2


@helper
def taken_en_passant(board: Board, piece: int, target: int) -> Squares:
    """The pawn that a move takes en passant, if it takes one."""
    return only(target ^ ONE_RANK) if piece == PAWN and target == board.passant else NOWHERE


@subroutine
def moved(board: Board, action: int) -> Board:
    """The position after a legal action."""
    origin, target, promotion = parts_of(action)
    piece, landing = piece_on(board, origin), only(target)
    kept = ~(only(origin) | landing | taken_en_passant(board, piece, target))
    halfway, rook = (origin + target) >> 1, NOWHERE
    if is_castling(piece, origin, target):
        kept &= ~only(origin - E1 + (H1 if target > origin else A1))
        rook = only(halfway)
    placed = promotion or piece
    return Board(
        occupied(board) & ~board.own & kept,
        board.ones & kept | (landing if placed & 1 else NOWHERE),
        board.twos & kept | (landing if placed & 2 else NOWHERE),
        board.fours & kept | (landing if placed & 4 else NOWHERE) | rook,
        1 - board.colour,
        board.castling & ~(_RIGHTS_AT[origin] | _RIGHTS_AT[target]),
        halfway if piece == PAWN and abs(target - origin) == 2 * ONE_RANK else NO_SQUARE,
    )
