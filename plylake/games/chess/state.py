"""The record that holds a chess position, and the ways in which a game ends.

Repetition and insufficient material end nothing, since real records play on past both.
"""

from typing import Any

import numpy as np

from plylake.games.chess.board import PAWN, Board, checkers, pieces
from plylake.games.chess.moves import can_move, movers
from plylake.games.chess.squares import NO_SQUARE, NOWHERE, PAWN_ATTACKS, only
from plylake.rules.interface import OVER, State
from plylake.support.jit import helper

MOST_QUIET_PLIES = 150  # the 75-move rule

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
def _can_take_en_passant(board: Board, in_check: bool) -> bool:
    if board.passant == NO_SQUARE:
        return False
    pawns = PAWN_ATTACKS[1 - board.colour, board.passant] & pieces(board, PAWN)
    return movers(board, pawns, only(board.passant), in_check) != NOWHERE


@helper
def enter(state: State, board: Board) -> None:
    """Make `state` hold `board`, and work out how the game stands. `quiet` must be up to date."""
    checking = checkers(board)
    stuck = not can_move(board, checking)
    state.own, state.ones, state.twos, state.fours = board.own, board.ones, board.twos, board.fours
    state.colour, state.castling = board.colour, board.castling
    state.in_check = checking != NOWHERE
    state.passant = board.passant if _can_take_en_passant(board, state.in_check) else NO_SQUARE
    state.mated = stuck and state.in_check
    state.actor = OVER if stuck or state.quiet >= MOST_QUIET_PLIES else board.colour
