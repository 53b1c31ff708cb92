"""What the people's policy sees of a chess move: where it goes, and what it risks and threatens.

Stored policies have a weight for each of these numbers, so none may change.
"""

from typing import Any

import numpy as np

from plylake.games.chess.board import (
    FILE_A,
    KING,
    KING_ATTACKS,
    NO_PIECE,
    ONE,
    OTHER_END,
    PAWN,
    Board,
    Squares,
    attackers,
    board_of,
    checkers,
    king_of,
    moved,
    occupied,
    parts_of,
    piece_on,
    pieces,
)
from plylake.games.chess.moves import attacks
from plylake.rules.bits import lowest_bit, popcount
from plylake.rules.engine import Context, Options
from plylake.support.chance import mix
from plylake.support.jit import helper, kernel, subroutine

TRAITS = 22
WORTH = (0, 1, 3, 3, 5, 9, 20)  # by piece
CENTRE_FILES = FILE_A * Squares(0b00111100)
OPENING_MOVES = 12
MOVES_PER_PHASE, LAST_PHASE = 4, 6


@helper
def _turned(board: Board) -> Board:
    """With the other side to move."""
    own = occupied(board) & ~board.own
    rest = (1 - board.colour, board.castling, board.passant)
    return Board(own, board.ones, board.twos, board.fours, *rest)


@subroutine
def _cheapest_attacker(board: Board, square: int) -> int:
    found, cheapest = attackers(board, square, occupied(board)), NO_PIECE
    for piece in range(KING, NO_PIECE, -1):
        if found & pieces(board, piece):
            cheapest = piece
    return cheapest


@subroutine
def _at_stake(board: Board, square: int) -> int:
    """What the mover's piece on this square would lose in one exchange."""
    attacker, worth = _cheapest_attacker(board, square), WORTH[piece_on(board, square)]
    if attacker == NO_PIECE:
        return 0
    is_defended = attackers(_turned(board), square, occupied(board))
    return max(0, worth - WORTH[attacker]) if is_defended else worth


@subroutine
def _most_at_stake(board: Board) -> int:
    squares, most = board.own & ~pieces(board, KING), 0
    while squares:
        most = max(most, _at_stake(board, lowest_bit(squares)))
        squares &= squares - ONE
    return most


@helper
def _pair(first: Any, second: Any) -> np.int64:
    return np.int64(mix(Squares(first)) + Squares(second))


@helper
def _four(first: Any, second: Any, third: Any, fourth: Any) -> np.int64:
    return _pair(_pair(_pair(first, second), third), fourth)


@helper
def _describe(
    board: Board,
    action: int,
    context: tuple[int, int, int],
    stakes: tuple[int, int],
    out: np.ndarray,
) -> None:
    move_no, last_target, own_last_target = context
    origin, target, promotion = parts_of(action)
    reply = moved(board, action)
    after, piece, victim = _turned(reply), piece_on(board, origin), piece_on(board, target)
    was_at_stake, is_at_stake = _at_stake(board, origin), _at_stake(after, target)
    attacker, defender = _cheapest_attacker(after, target), _cheapest_attacker(reply, target)
    hanging, is_safe = _most_at_stake(after), is_at_stake == 0
    reached = attacks(piece, board.colour, target, occupied(after))
    left = attacks(piece, board.colour, origin, occupied(board))
    hit = 0
    for kind in range(PAWN, KING + 1):
        hit = 2 * hit + (reached & reply.own & pieces(after, kind) != 0)
    side, phase = OTHER_END * board.colour, min(move_no // MOVES_PER_PHASE, LAST_PHASE)
    landing, early = _pair(piece, target ^ side), min(move_no, OPENING_MOVES)
    pawns, near = pieces(after, PAWN), KING_ATTACKS[target]

    # Where it goes, and when
    out[0] = _four(piece, origin ^ side, target ^ side, promotion)
    out[1] = _four(piece, action, early // 2, 0)
    out[2], out[3] = _pair(landing, phase), _pair(piece, early)
    out[4] = _four(piece, origin ^ side, phase, 0)
    out[5] = _pair(landing, king_of(board, board.own) ^ side)
    out[6] = _pair(landing, king_of(board, ~board.own) ^ side)
    # What it wins, saves, risks and threatens
    out[7] = _four(piece, victim, attacker, defender)
    out[8] = _four(piece, victim, was_at_stake, is_at_stake)
    out[9], out[10] = _four(stakes[0], hanging, victim, 0), _pair(hanging, victim)
    out[11] = _four(stakes[1], _most_at_stake(reply), is_safe, victim)
    out[12] = _four(piece, checkers(reply) != 0, is_safe, victim != NO_PIECE)
    out[13] = _four(piece, hit, is_safe, 0)
    out[14] = _four(landing, victim, 2 * (attacker != NO_PIECE) + (defender != NO_PIECE), hit)
    # Whether it takes back, or moves the same piece again
    out[15] = _four(piece, target == last_target, victim, is_safe)
    out[16] = _four(piece, origin == own_last_target, phase, 2 * (was_at_stake > 0) + (victim > 0))
    # The position that it builds
    out[17] = _four(piece, popcount(reached & ~after.own), popcount(left & ~board.own), is_safe)
    out[18] = _four(piece, near & board.own, near & reply.own, 0)
    out[19] = _four(piece, action, pieces(board, PAWN) & CENTRE_FILES, 0)
    out[20] = _pair(pawns & after.own, pawns)
    own = after.own if move_no <= OPENING_MOVES else Squares(0)
    out[21] = _four(own & after.ones, own & after.twos, own & after.fours, 0)


@kernel
def _describe_all(
    states: np.ndarray, actions: np.ndarray, offsets: np.ndarray, context: Context, out: np.ndarray
) -> None:
    for row, state in enumerate(states):
        board = board_of(state)
        stakes = _most_at_stake(board), _most_at_stake(_turned(board))
        last, own_last = parts_of(context.earlier[row, 0]), parts_of(context.earlier[row, 1])
        known = context.move_no[row], last[1], own_last[1]
        for option in range(offsets[row], offsets[row + 1]):
            _describe(board, actions[option], known, stakes, out[option])


def traits(states: np.ndarray, options: Options, context: Context) -> np.ndarray:
    out = np.empty((len(options.actions), TRAITS), np.int64)
    _describe_all(states, options.actions, options.offsets, context, out)
    return out
