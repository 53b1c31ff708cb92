"""Standard chess. Seat 0 is White. The payoff is 1 for giving mate, -1 for being mated, else 0."""

import numpy as np

from plylake.games.chess import fen, notation
from plylake.games.chess.board import (
    KING,
    NO_PIECE,
    PAWN,
    STATE,
    WHITE,
    Board,
    Squares,
    board_of,
    is_castling,
    moved,
    occupied,
    parts_of,
    piece_on,
    pieces,
)
from plylake.games.chess.columns import FACTS
from plylake.games.chess.moves import MOST_QUIET_PLIES, can_mate, enter, write_moves
from plylake.rules import interface
from plylake.rules.bits import popcount
from plylake.rules.interface import OVER, Game, State
from plylake.support.chance import mix
from plylake.support.jit import helper

# Bounds that hold from every setup: a queen has at most 27 moves and a king 8, and only a capture
# or one of a pawn's 6 moves holds off the 75-move rule.
MAX_ACTIONS = (fen.MOST_PIECES - 1) * 27 + 8
MAX_STEPS = (2 * (fen.MOST_PIECES - 1) + 2 * fen.MOST_PAWNS * 6 + 1) * MOST_QUIET_PLIES

WORTH = (0, 1, 3, 3, 5, 9)  # by piece


def _legal(state: State, actions: np.ndarray) -> int:
    return 0 if state.actor == OVER else write_moves(board_of(state), state.in_check, actions)


def _play(state: State, action: int) -> None:
    board = board_of(state)
    origin, target, _ = parts_of(action)
    is_quiet = (piece_on(board, origin) != PAWN) & (piece_on(board, target) == NO_PIECE)
    state.quiet = (state.quiet + 1) * is_quiet
    enter(state, moved(board, action))


def _interrupt(state: State, code: int) -> None:
    """People play on past the 75-move rule, which dates from 2014. The count then starts again."""
    if state.actor == OVER and notation.meaning(state, code) >= 0:
        state.actor, state.quiet = state.colour, 0


def _payoff(state: State, seat: int) -> float:
    if not state.mated:
        return 0.0
    return -1.0 if seat == state.colour else 1.0


def _view_key(state: State, seat: int) -> np.int64:
    board = board_of(state)
    key = mix(Squares(board.colour | board.castling << 1 | (board.passant + 1) << 8))
    for squares in (board.own, board.ones, board.twos, board.fours):
        key = mix(key ^ squares)
    return np.int64(key)


def _can_win(state: State, spare: np.ndarray, actions: np.ndarray) -> bool:
    return state.actor != OVER and can_mate(board_of(state), state.in_check)


@helper
def _material(board: Board, side: Squares) -> int:
    total = 0
    for piece in range(PAWN, KING):
        total += WORTH[piece] * popcount(pieces(board, piece) & side)
    return total


def _measure(before: State, action: int, after: State, facts: np.ndarray) -> None:
    old, new = board_of(before), board_of(after)
    origin, target, promotion = parts_of(action)
    piece = piece_on(old, origin)
    facts[0] = old.colour == WHITE
    facts[1] = piece
    facts[2] = popcount(occupied(old)) - popcount(occupied(new))
    facts[3] = is_castling(piece, origin, target)
    facts[4] = promotion != NO_PIECE
    facts[5] = before.in_check
    facts[6] = after.in_check
    facts[7] = _material(new, ~new.own)
    facts[8] = _material(new, new.own)


CHESS = Game(
    name="chess",
    version=1,
    state=STATE,
    start=fen.USUAL_START.copy,
    operations={
        interface.legal: _legal,
        interface.play: _play,
        interface.payoff: _payoff,
        interface.view_key: _view_key,
        interface.measure: _measure,
        interface.interrupt: _interrupt,
        interface.resolve: notation.resolve,
        interface.spell: notation.spell,
        interface.can_win: _can_win,
    },
    max_actions=MAX_ACTIONS,
    max_steps=MAX_STEPS,
    notation=notation.notation,
    parse=notation.parse,
    facts=FACTS,
    sides=("white", "black"),
    win_payoff=1,
    small_loss=30,
    usual_setup=fen.USUAL_SETUP,
    read_setup=fen.read_fen,
    word_pattern=notation.WORD_PATTERN,
    filler_pattern=notation.FILLER_PATTERN,
)
