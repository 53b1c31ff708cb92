"""Mate in one, found by trying only the moves that might give check."""

from plylake.games.chess.board import (
    KING,
    PAWN,
    Board,
    action_of,
    checkers,
    king_of,
    moved,
    occupied,
    pieces,
    sliders,
)
from plylake.games.chess.moves import (
    attacks,
    can_move,
    passant_squares,
    promotions,
    reach,
    targets,
)
from plylake.games.chess.squares import (
    DIAGONAL_LINES,
    END_RANKS,
    EVERYWHERE,
    KING_ATTACKS,
    NOWHERE,
    ONE,
    STRAIGHT_LINES,
    Squares,
    diagonal_attacks,
    straight_attacks,
)
from plylake.rules.bits import lowest_bit
from plylake.support.jit import helper, subroutine


@helper
def _screens(board: Board, king: int) -> Squares:
    """The squares that both the king and a slider in line with it can see along that line."""
    standing, found = occupied(board), NOWHERE
    straight, diagonal = sliders(board)
    straight &= board.own & STRAIGHT_LINES[king]
    diagonal &= board.own & DIAGONAL_LINES[king]
    while straight:
        found |= straight_attacks(king, standing) & straight_attacks(lowest_bit(straight), standing)
        straight &= straight - ONE
    while diagonal:
        found |= diagonal_attacks(king, standing) & diagonal_attacks(lowest_bit(diagonal), standing)
        diagonal &= diagonal - ONE
    return found


@subroutine
def _mates(board: Board, piece: int, origin: int, wanted: Squares, in_check: bool) -> bool:
    squares = targets(board, origin, wanted, in_check)
    while squares:
        target = lowest_bit(squares)
        squares &= squares - ONE
        for promotion in promotions(piece, target):
            after = moved(board, action_of(origin, target, promotion))
            checking = checkers(after)
            if checking and not can_move(after, checking):
                return True
    return False


@helper
def _piece_can_mate(board: Board, piece: int, king: int, screens: Squares, in_check: bool) -> bool:
    if piece == KING:
        # Only castling, which goes further than a step, lets a king's own move give check.
        checks = ~KING_ATTACKS[king_of(board, board.own)]
    else:
        checks = attacks(piece, 1 - board.colour, king, occupied(board))
    if piece == PAWN:
        checks |= END_RANKS | passant_squares(board)
    origins = pieces(board, piece) & board.own
    while origins:
        origin = lowest_bit(origins)
        uncovers = screens >> Squares(origin) & ONE
        wanted = reach(board, piece, origin) & (EVERYWHERE if uncovers else checks)
        if wanted and _mates(board, piece, origin, wanted, in_check):
            return True
        origins &= origins - ONE
    return False


@subroutine
def can_mate(board: Board, in_check: bool) -> bool:
    king = king_of(board, ~board.own)
    screens = _screens(board, king)
    found = False
    for piece in range(PAWN, KING + 1):
        found = found or _piece_can_mate(board, piece, king, screens, in_check)
    return found
