"""Positions from FEN. Kernels check no bounds, so all that they assume of one is checked here."""

import re

import numpy as np

from plylake.games.chess.board import (
    BLACK,
    CASTLING_HOMES,
    NO_SQUARE,
    NOWHERE,
    ONE_RANK,
    PIECE_LETTERS,
    STATE,
    WHITE,
    Board,
    board_of,
    checkers,
    name_of,
    occupied,
    square_named,
)
from plylake.games.chess.moves import MOST_QUIET_PLIES, enter
from plylake.support.jit import kernel

USUAL_SETUP = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
MOST_PIECES, MOST_PAWNS = 16, 8  # of one side

_EMPTY = "."
_GAPS = str.maketrans({str(length): _EMPTY * length for length in range(1, 9)})
_RANK = re.compile(r"[PNBRQKpnbrqk1-8]{1,8}")
_COLOURS = {"w": WHITE, "b": BLACK}
_RIGHTS = "KQkq"  # in the order of CASTLING_HOMES
_COUNTER = re.compile(r"[0-9]{1,9}")

# What gives a variant away. Others, such as Atomic, have FENs that are also those of chess.
_VARIANTS = {
    "Crazyhouse": re.compile(r"^[^ ]*(\[[A-Za-z-]*\]|[NBRQnbrq]~)|^([^ /]+/){8}[PNBRQpnbrq]* "),
    "Three-check": re.compile(r" \+?[0-3]\+[0-3]( |$)"),
    "Horde": re.compile(r"^[^ K]*/PPPPPPPP/PPPPPPPP "),
    "Racing Kings": re.compile(r"^(8/){6}krbnNBRK/qrbnNBRQ "),
}


def _read_squares(field: str) -> str:
    """A letter for each square, from a1 to h8."""
    ranks = field.split("/")[::-1]
    if len(ranks) != 8:
        raise ValueError(f"a FEN has 8 ranks, not {len(ranks)}")
    for number, rank in enumerate(ranks, 1):
        if not _RANK.fullmatch(rank) or len(rank.translate(_GAPS)) != 8:
            raise ValueError(f"rank {number} of the FEN is not 8 squares: {rank[:10]!r}")
    return "".join(ranks).translate(_GAPS)


def _check_pieces(squares: str) -> None:
    for side, letters in (("White", squares), ("Black", squares.swapcase())):
        if letters.count("K") != 1:
            raise ValueError(f"{side} must have one king, not {letters.count('K')}")
        if letters.count("P") > MOST_PAWNS:
            raise ValueError(f"{side} has more than {MOST_PAWNS} pawns")
        if sum(map(str.isupper, letters)) > MOST_PIECES:
            raise ValueError(f"{side} has more than {MOST_PIECES} pieces")
        if "P" in letters[:ONE_RANK] + letters[-ONE_RANK:]:
            raise ValueError(f"{side} has a pawn on the first or last rank")


def _is_shuffled(squares: str) -> bool:
    """Whether the first and last ranks are full and mirror each other, as Chess960 begins."""
    return squares[:ONE_RANK] == squares[-ONE_RANK:].upper() and _EMPTY not in squares[:ONE_RANK]


def _read_castling(field: str, squares: str) -> int:
    if field == "-":
        return 0
    if re.fullmatch(r"[KQkqA-Ha-h]{1,4}", field) is None or len(set(field)) < len(field):
        raise ValueError(f"expected castling rights such as KQkq or -, found {field[:10]!r}")
    rights = 0
    for letter in field:
        if letter not in _RIGHTS:
            raise ValueError(f"castling rights {field!r} are for Chess960, which is not supported")
        king, rook = CASTLING_HOMES[_RIGHTS.index(letter)]
        own = squares[:ONE_RANK] if letter.isupper() else squares[-ONE_RANK:].swapcase()
        # Position editors leave rights on that no castling could use, and those mean nothing.
        if own[king % ONE_RANK] + own[rook % ONE_RANK] == "KR":
            rights |= 1 << _RIGHTS.index(letter)
        elif _is_shuffled(squares):
            raise ValueError(
                f"castling right {letter} needs its king and rook on their usual squares"
                " (Chess960 is not supported)"
            )
    return rights


def _read_passant(field: str, squares: str, colour: int) -> int:
    if field == "-":
        return NO_SQUARE
    rank, ahead, pawn = ("6", ONE_RANK, "p") if colour == WHITE else ("3", -ONE_RANK, "P")
    if not re.fullmatch(f"[a-h]{rank}", field):
        raise ValueError(f"expected an en passant square on rank {rank} or -, found {field[:10]!r}")
    square = square_named(field)
    if squares[square + ahead] + squares[square] + squares[square - ahead] != _EMPTY * 2 + pawn:
        raise ValueError(f"no pawn can just have skipped the en passant square {field}")
    return square


def _read_quiet_plies(counters: list[str]) -> int:
    if not all(map(_COUNTER.fullmatch, counters)):
        raise ValueError("the FEN's move counters must be whole numbers")
    plies = int(counters[0]) if counters else 0
    return plies if plies < MOST_QUIET_PLIES else 0  # as when a game is played on past the rule


def _bitboards(squares: str, colour: int) -> list[int]:
    own = ones = twos = fours = 0
    for square, letter in enumerate(squares):
        if letter != _EMPTY:
            piece = PIECE_LETTERS.index(letter.upper())
            own |= (letter.islower() == colour) << square
            ones |= (piece & 1) << square
            twos |= (piece >> 1 & 1) << square
            fours |= (piece >> 2) << square
    return [own, ones, twos, fours]


def _as_stated(text: str) -> np.ndarray:
    """The state, with nothing yet worked out about checks or the end of the game."""
    fields = text.split()
    for name, sign in _VARIANTS.items():
        if sign.search(" ".join(fields)):
            raise ValueError(f"the FEN is for {name}, which is not supported")
    if not 4 <= len(fields) <= 6:
        raise ValueError(f"a FEN has 4 to 6 fields, not {len(fields)}")
    squares = _read_squares(fields[0])
    _check_pieces(squares)
    if fields[1] not in _COLOURS:
        raise ValueError(f"expected w or b as the side to move, found {fields[1][:10]!r}")
    colour = _COLOURS[fields[1]]
    castling = _read_castling(fields[2], squares)
    passant = _read_passant(fields[3], squares, colour)
    board = (*_bitboards(squares, colour), colour, castling, passant)
    return np.array([(*board, _read_quiet_plies(fields[4:]), False, False, colour)], STATE)


@kernel
def _settle(states: np.ndarray) -> bool:
    """Work out the rest of the state. False if the side to move could take the king."""
    board = board_of(states[0])
    enter(states[0], board)
    others = occupied(board) & ~board.own
    turned = Board(others, board.ones, board.twos, board.fours, 1 - board.colour, 0, NO_SQUARE)
    return checkers(turned) == NOWHERE


USUAL_START = _as_stated(USUAL_SETUP)


def read_fen(text: str) -> np.ndarray:
    states = _as_stated(text)
    if not _settle(states):
        raise ValueError("the side that is not to move is in check")
    return states


def write_fen(state: np.void) -> str:
    """With fresh move counters, so that equal positions have equal texts."""
    own, ones, twos, fours, colour, castling, passant, *_ = state.item()
    whites = own if colour == WHITE else ~own
    letters = []
    for square in range(64):
        piece = (ones >> square & 1) | (twos >> square & 1) << 1 | (fours >> square & 1) << 2
        letter = PIECE_LETTERS[piece]
        letters.append(letter if whites >> square & 1 else letter.lower())
    ranks = "/".join("".join(letters[at : at + ONE_RANK]) for at in range(56, -1, -ONE_RANK))
    board = re.sub(" +", lambda gap: str(len(gap[0])), ranks)
    rights = "".join(right for bit, right in enumerate(_RIGHTS) if castling >> bit & 1)
    target = "-" if passant == NO_SQUARE else name_of(passant)
    return f"{board} {'wb'[colour]} {rights or '-'} {target} 0 1"
