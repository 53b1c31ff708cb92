"""Legal moves, and the ways in which a game ends for want of them or by the 75-move rule.

The functions ask about as few squares as they can, since most callers need one. Repetition and
insufficient material end nothing, since real records play on past both.
"""

import numpy as np

from plylake.games.chess.board import (
    BISHOP,
    C1,
    DIAGONAL_LINES,
    E1,
    END_RANKS,
    EVERYWHERE,
    G1,
    KING,
    KING_ATTACKS,
    KNIGHT,
    KNIGHT_ATTACKS,
    LONG,
    NO_PIECE,
    NO_SQUARE,
    NOWHERE,
    ONE,
    ONE_RANK,
    OTHER_END,
    PAWN,
    PAWN_ATTACKS,
    PIECE_MASK,
    QUEEN,
    RIGHTS_PER_SIDE,
    ROOK,
    SHORT,
    STRAIGHT_LINES,
    WHITE,
    Board,
    Squares,
    action_of,
    attackers,
    between,
    checkers,
    diagonal_attacks,
    in_line_with,
    is_castling,
    king_of,
    line_through,
    moved,
    occupied,
    only,
    piece_on,
    pieces,
    sliders,
    straight_attacks,
    taken_en_passant,
)
from plylake.rules.bits import lowest_bit
from plylake.rules.interface import OVER, State
from plylake.support.jit import helper, subroutine

MOST_QUIET_PLIES = 150  # the 75-move rule

# The squares between White's king and each rook.
_SHORT_PATH, _LONG_PATH = Squares(0b01100000), Squares(0b00001110)


def _origins() -> np.ndarray:
    """[colour, whether it takes, piece, target] Where it might come from on an empty board."""
    table = np.zeros((2, 2, PIECE_MASK + 1, 64), Squares)
    table[:, :, KNIGHT:QUEEN] = KNIGHT_ATTACKS, DIAGONAL_LINES, STRAIGHT_LINES
    table[:, :, QUEEN], table[:, :, KING] = DIAGONAL_LINES | STRAIGHT_LINES, KING_ATTACKS
    table[:, 1, PAWN] = PAWN_ATTACKS[::-1]
    steps = [(PAWN, at, at + ONE_RANK) for at in range(ONE_RANK, OTHER_END)]
    steps += [(PAWN, at, at + 2 * ONE_RANK) for at in range(ONE_RANK, 2 * ONE_RANK)]
    for piece, origin, target in (*steps, (KING, E1, C1), (KING, E1, G1)):
        for colour, end in enumerate((0, OTHER_END)):
            table[colour, 0, piece, target ^ end] |= Squares(1 << (origin ^ end))
    return table


_ORIGINS = _origins()


@helper
def passant_squares(board: Board) -> Squares:
    return Squares(board.passant != NO_SQUARE) << Squares(board.passant & 63)


@helper
def attacks(piece: int, colour: int, square: int, standing: Squares) -> Squares:
    if piece == PAWN:
        return PAWN_ATTACKS[colour, square]
    if piece == KNIGHT:
        return KNIGHT_ATTACKS[square]
    if piece == KING:
        return KING_ATTACKS[square]
    straight = NOWHERE if piece == BISHOP else straight_attacks(square, standing)
    return straight | (NOWHERE if piece == ROOK else diagonal_attacks(square, standing))


@helper
def _pushes(colour: int, origin: int, standing: Squares) -> Squares:
    ahead = ONE_RANK if colour == WHITE else -ONE_RANK
    step = only(origin + ahead) & ~standing
    if step and only(origin - ahead) & END_RANKS:
        return step | only(origin + 2 * ahead) & ~standing
    return step


@helper
def _castlings(board: Board, king: int, standing: Squares) -> Squares:
    rights = board.castling >> RIGHTS_PER_SIDE * board.colour
    home_rank = standing >> Squares(OTHER_END * board.colour)
    short = only(king + 2) if rights & SHORT and not home_rank & _SHORT_PATH else NOWHERE
    return short | (only(king - 2) if rights & LONG and not home_rank & _LONG_PATH else NOWHERE)


@helper
def reach(board: Board, piece: int, origin: int) -> Squares:
    """Where the mover's piece could go if its king's safety did not matter."""
    standing = occupied(board)
    squares = attacks(piece, board.colour, origin, standing) & ~board.own
    if piece == PAWN:
        captures = squares & (standing | passant_squares(board))
        return captures | _pushes(board.colour, origin, standing)
    return squares | _castlings(board, origin, standing) if piece == KING else squares


@subroutine
def _is_attacked(board: Board, square: int) -> bool:
    return attackers(board, square, occupied(board)) != NOWHERE


@subroutine
def _is_safe(board: Board, piece: int, origin: int, target: int) -> bool:
    """Whether a move along a clear path keeps its king out of check, and may castle if it does."""
    if is_castling(piece, origin, target) and (
        not _castlings(board, origin, occupied(board)) & only(target)
        or _is_attacked(board, origin)
        or _is_attacked(board, (origin + target) >> 1)
    ):
        return False
    king = target if piece == KING else king_of(board, board.own)
    standing = occupied(board) & ~(only(origin) | taken_en_passant(board, piece, target))
    return not attackers(board, king, standing | only(target)) & ~only(target)


@subroutine
def targets(board: Board, origin: int, wanted: Squares, in_check: bool) -> Squares:
    """Those of the `wanted` squares to which the mover's piece on `origin` may go."""
    piece, king = piece_on(board, origin), king_of(board, board.own)
    squares = reach(board, piece, origin) & wanted
    maybe_pinned = (STRAIGHT_LINES[king] | DIAGONAL_LINES[king]) & only(origin)
    doubtful = squares
    if not (in_check or piece == KING or maybe_pinned):
        doubtful &= passant_squares(board)
    while doubtful:
        target = lowest_bit(doubtful)
        doubtful &= doubtful - ONE
        if not _is_safe(board, piece, origin, target):
            squares ^= only(target)
    return squares


@helper
def movers(board: Board, piece: int, origins: Squares, target: int, in_check: bool) -> Squares:
    """Those of the mover's pieces of one kind on `origins` that may go to `target`."""
    standing, king, found = occupied(board), king_of(board, board.own), NOWHERE
    takes = (standing | passant_squares(board)) >> Squares(target) & ONE
    origins &= _ORIGINS[Squares(board.colour), takes, Squares(piece), Squares(target)]
    origins &= pieces(board, piece) & board.own & (board.own >> Squares(target) & ONE) - ONE
    pinners = in_line_with(board, king) & ~board.own
    while origins:
        origin = lowest_bit(origins)
        origins &= origins - ONE
        may_go = not between(origin, target) & standing
        may_be_pinned = line_through(king, origin) & pinners != NOWHERE
        if in_check | may_be_pinned | (piece == KING) | (target == board.passant):
            may_go &= _is_safe(board, piece, origin, target)
        found |= Squares(may_go) << Squares(origin)
    return found


@helper
def promotes(piece: int, target: int) -> bool:
    return (piece == PAWN) & (only(target) & END_RANKS != NOWHERE)


@helper
def promotions(piece: int, target: int) -> range:
    """The values that a move's promotion may take."""
    first, last = (KNIGHT, QUEEN) if promotes(piece, target) else (NO_PIECE, NO_PIECE)
    return range(first, last + 1)


@helper
def may_become(piece: int, target: int, promotion: int) -> bool:
    """Whether it is one of those."""
    is_due = promotes(piece, target)
    return (KNIGHT * is_due <= promotion) & (promotion <= QUEEN * is_due)


@subroutine
def write_moves(board: Board, in_check: bool, actions: np.ndarray) -> int:
    count, origins = 0, board.own
    while origins:
        origin = lowest_bit(origins)
        origins &= origins - ONE
        piece, squares = piece_on(board, origin), targets(board, origin, EVERYWHERE, in_check)
        while squares:
            target = lowest_bit(squares)
            squares &= squares - ONE
            for promotion in promotions(piece, target):
                actions[count] = action_of(origin, target, promotion)
                count += 1
    return count


@helper
def _answers(board: Board, king: int, checking: Squares) -> Squares:
    """The squares on which a piece other than the king might end a check."""
    if checking & (checking - ONE):
        return NOWHERE
    return checking | between(king, lowest_bit(checking)) | passant_squares(board)


@helper
def can_move(board: Board, checking: Squares) -> bool:
    """Whether the side to move has a legal move. `checking` is `checkers(board)`."""
    # Nearly always, some pawn that cannot be pinned has room to step forward.
    king, step = Squares(king_of(board, board.own)), Squares(ONE_RANK)
    pawns = pieces(board, PAWN) & board.own & ~(STRAIGHT_LINES[king] | DIAGONAL_LINES[king])
    free = (pawns << step if board.colour == WHITE else pawns >> step) & ~occupied(board)
    return (not checking) & (free != NOWHERE) or _finds_a_move(board, checking)


@subroutine
def _finds_a_move(board: Board, checking: Squares) -> bool:
    king, standing = king_of(board, board.own), occupied(board)
    wanted = _answers(board, king, checking) if checking else EVERYWHERE
    # A king that may castle may also take one step, so castling need not be tried.
    steps = KING_ATTACKS[king] & ~board.own
    while steps:
        if not attackers(board, lowest_bit(steps), standing ^ only(king)):
            return True
        steps &= steps - ONE
    origins = board.own ^ only(king)
    while origins and wanted:
        if targets(board, lowest_bit(origins), wanted, checking != NOWHERE):
            return True
        origins &= origins - ONE
    return False


@helper
def _can_take_en_passant(board: Board, in_check: bool) -> bool:
    pawns = PAWN_ATTACKS[Squares(1 - board.colour), Squares(board.passant & 63)]
    pawns &= pieces(board, PAWN) & board.own & Squares(~board.passant >> 63)
    return pawns != NOWHERE and movers(board, PAWN, pawns, board.passant, in_check) != NOWHERE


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
    """Mate in one, found by trying only the moves that might give check."""
    king = king_of(board, ~board.own)
    screens = _screens(board, king)
    found = False
    for piece in range(PAWN, KING + 1):
        found = found or _piece_can_mate(board, piece, king, screens, in_check)
    return found
