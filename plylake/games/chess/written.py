"""Written codes: a move as algebraic notation gives it, and the action that it means.

    bits  0-14  as in an action, with 0 for a part of the origin that is not given
         15-17  the piece
         18-23  the flags below

A code with no piece is a plain action. Castling is written as White's, whoever castles.
"""

import numpy as np

from plylake.games.chess.board import (
    KING,
    PAWN,
    PIECE_MASK,
    action_of,
    is_castling,
    occupied,
    parts_of,
    piece_on,
    pieces,
)
from plylake.games.chess.moves import movers, promotions
from plylake.games.chess.squares import OTHER_END, Squares, file_of, only, rank_of
from plylake.games.chess.state import board_of
from plylake.rules.bits import lowest_bit, popcount
from plylake.rules.interface import NO_ACTION, OVER, SEVERAL_ACTIONS, State
from plylake.support.jit import helper

PIECE_SHIFT = 15
ACTIONS = 1 << PIECE_SHIFT  # plain actions are below this
GIVES_FILE, GIVES_RANK, CASTLES, CAPTURES, CHECKS, MATES, CODES = (1 << n for n in range(18, 25))
GIVES_ORIGIN = GIVES_FILE | GIVES_RANK
FILE_BITS, RANK_BITS = 0o07, 0o70


@helper
def _allowed_origins(code: int, piece: int, origin: int, target: int) -> Squares:
    squares = ~Squares(0)
    if code & GIVES_FILE:
        squares = file_of(origin)
    elif piece == PAWN:
        squares = ~file_of(target) if code & CAPTURES else file_of(target)
    return squares & rank_of(origin) if code & GIVES_RANK else squares


@helper
def meaning(state: State, code: int) -> int:
    """Marks of capture and check are not held against a move, since records get them wrong."""
    if not 0 <= code < CODES:
        return NO_ACTION
    board = board_of(state)
    origin, target, promotion = parts_of(code)
    if code & CASTLES:
        origin, target = origin ^ OTHER_END * board.colour, target ^ OTHER_END * board.colour
    if code < ACTIONS:
        piece, origins = piece_on(board, origin), only(origin)
    else:
        piece = code >> PIECE_SHIFT & PIECE_MASK
        origins = pieces(board, piece) & _allowed_origins(code, piece, origin, target)
    origins = movers(board, origins, only(target), state.in_check)
    if not origins or promotion not in promotions(piece, target):
        return NO_ACTION
    if popcount(origins) > 1:
        return SEVERAL_ACTIONS
    origin = lowest_bit(origins)
    # Kg1 is a king's step. Only O-O, e1g1 and Ke1-g1 castle.
    if is_castling(piece, origin, target) and code >= ACTIONS and ~code & GIVES_ORIGIN:
        return NO_ACTION
    return action_of(origin, target, promotion)


def resolve(state: State, code: int, actions: np.ndarray) -> int:
    return NO_ACTION if state.actor == OVER else meaning(state, code)


@helper
def _telling_apart(origin: int, rivals: Squares) -> int:
    """The least that must be given of `origin`: nothing, else its file, else its rank, or both."""
    if not rivals & file_of(origin):
        return GIVES_FILE if rivals else 0
    return GIVES_ORIGIN if rivals & rank_of(origin) else GIVES_RANK


def spell(before: State, action: int, after: State) -> int:
    """The action in standard algebraic notation (SAN)."""
    board = board_of(before)
    origin, target, promotion = parts_of(action)
    piece = piece_on(board, origin)
    flags = CAPTURES if occupied(board) & only(target) else 0
    if is_castling(piece, origin, target):
        flags, origin, target = CASTLES | GIVES_ORIGIN, origin & FILE_BITS, target & FILE_BITS
    elif piece == PAWN:
        flags = CAPTURES | GIVES_FILE if (origin ^ target) & FILE_BITS else 0
    elif piece != KING:
        twins = pieces(board, piece) ^ only(origin)
        flags |= _telling_apart(origin, movers(board, twins, only(target), before.in_check))
    if after.in_check:
        flags |= MATES if after.mated else CHECKS
    origin &= (FILE_BITS if flags & GIVES_FILE else 0) | (RANK_BITS if flags & GIVES_RANK else 0)
    return action_of(origin, target, promotion) | piece << PIECE_SHIFT | flags
