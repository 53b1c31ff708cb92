"""Algebraic notation: text to written codes and back, and the action that a code means.

    bits  0-14  as in an action, with 0 for a part of the origin that is not given
         15-17  the piece
         18-23  the flags below

A code with no piece is a plain action. Castling is written as White's, whoever castles.
"""

import functools
import re

import numpy as np

from plylake.games.chess.board import (
    C1,
    E1,
    G1,
    KING,
    KNIGHT,
    NO_PIECE,
    OTHER_END,
    PAWN,
    PIECE_LETTERS,
    PIECE_MASK,
    PROMOTION_SHIFT,
    QUEEN,
    SQUARE_MASK,
    TARGET_SHIFT,
    Squares,
    action_of,
    board_of,
    file_of,
    is_castling,
    name_of,
    occupied,
    only,
    parts_of,
    piece_on,
    rank_of,
    square_named,
)
from plylake.games.chess.moves import may_become, movers
from plylake.ingest.spellings.annotations import DASHES, SYMBOLS, VERDICT
from plylake.rules.bits import lowest_bit, popcount
from plylake.rules.interface import NO_ACTION, OVER, SEVERAL_ACTIONS, State
from plylake.support.jit import helper

PIECE_SHIFT = 15
ACTIONS = 1 << PIECE_SHIFT  # plain actions are below this
GIVES_FILE, GIVES_RANK, CASTLES, CAPTURES, CHECKS, MATES, CODES = (1 << n for n in range(18, 25))
GIVES_ORIGIN = GIVES_FILE | GIVES_RANK
FILE_BITS, RANK_BITS = 0o07, 0o70

LONGEST_QUOTE = 10

_NULL_MOVES = ("Z0", "--", "0000", "@@@@")
_PLAIN_MARKS = str.maketrans(f"♙♘♗♖♕♔♟♞♝♜♛♚×X{DASHES}", "PNBRQKPNBRQKxx-----")

_MOVE_NUMBER = r"[0-9]{0,5}[.…]{1,4}"
_TO, _HALF = rf" ?[-:{DASHES}] ?", r"(?:1/2|½|0[.,]5)"
_RESULT = rf"(?:1{_TO}0|0{_TO}(?:1|{_HALF})|{_HALF}{_TO}(?:{_HALF}|0)|--\+|\*)"
_GLYPHS = rf"(?:[{SYMBOLS}]|{VERDICT}){{0,5}}"
_SUFFIX = rf"(?:e\.?p\.?)?(?P<check>\+\+?|#)?(?:e\.?p\.?)?{_GLYPHS}"

# A result that does not close the text takes the next word with it, and so is not filler.
WORD_PATTERN = rf"{_RESULT}(?:[\s,]+[^\s,]+|[\s,]*$)|{_MOVE_NUMBER}|[^\s,][^\s,$]*"
FILLER_PATTERN = rf"{_MOVE_NUMBER}|{_RESULT}[\s,]*|\$[0-9]{{1,3}}|{_SUFFIX}"

_WORD, _FILLER = re.compile(WORD_PATTERN), re.compile(FILLER_PATTERN)
_EARLY_RESULT = re.compile(rf"{_RESULT}[\s,]")
_CASTLING = re.compile(rf"(?:[Oo0]-[Oo0]|OO)(?P<long>-[Oo0]|O)?{_SUFFIX}")
# N marks a novelty, unless a pawn may have reached the last rank. Only b is both piece and file.
_MOVE = re.compile(
    r"(?P<piece>[PNBRQKnrqk])?(?P<file>[a-h])?(?P<rank>[1-8])?(?:(?P<captures>[x:])|-)?"
    r"(?P<target>[a-h][1-8])(?:[=/(]?(?P<promotion>[BRQbrqn]|(?<![2-7])N)\)?)?"
    rf":?{_SUFFIX}"
)
_DROP = re.compile(r"[PNBRQK]?@[a-h][1-8]")
_CHECK_FLAGS = {None: 0, "+": CHECKS, "++": CHECKS, "#": MATES}


def _move_code(move: re.Match[str]) -> int:
    origin = square_named((move["file"] or "a") + (move["rank"] or "1"))
    piece = PIECE_LETTERS.index((move["piece"] or "P").upper())
    promotion = PIECE_LETTERS.index(move["promotion"].upper()) if move["promotion"] else NO_PIECE
    if piece != PAWN and promotion == KNIGHT:
        promotion = NO_PIECE
    action = origin | square_named(move["target"]) << TARGET_SHIFT | promotion << PROMOTION_SHIFT
    if move["file"] and move["rank"] and not move["piece"]:
        return action
    flags = _CHECK_FLAGS[move["check"]] | (CAPTURES if move["captures"] else 0)
    flags |= (GIVES_FILE if move["file"] else 0) | (GIVES_RANK if move["rank"] else 0)
    return action | piece << PIECE_SHIFT | flags


def _castling_code(castling: re.Match[str]) -> int:
    action = E1 | (C1 if castling["long"] else G1) << TARGET_SHIFT
    return action | KING << PIECE_SHIFT | CASTLES | GIVES_ORIGIN | _CHECK_FLAGS[castling["check"]]


def _refusal(word: str) -> ValueError:
    quote = repr(word[:LONGEST_QUOTE])
    if _EARLY_RESULT.match(word):
        return ValueError("the text goes on after the result")
    if word.rstrip("+#!?") in _NULL_MOVES:
        return ValueError(f"{quote} is a null move, which standard chess does not have")
    if _DROP.match(word):
        return ValueError(f"{quote} is a drop, which standard chess does not have")
    return ValueError(f"expected a move such as Nf3 or g1f3, found {quote}")


# No move or filler is long, and a refusal is not cached, so the cache stays small.
@functools.lru_cache(maxsize=1 << 16)
def _read_word(word: str) -> int | None:
    if _FILLER.fullmatch(word):
        return None
    plain = word.translate(_PLAIN_MARKS)
    move = _MOVE.fullmatch(plain)
    # In 1e4 the digit is a move number that has lost its dot, not a pawn's rank.
    if move and not word[0].isdigit():
        return _move_code(move)
    if castling := _CASTLING.fullmatch(plain):
        return _castling_code(castling)
    raise _refusal(word)


def parse(text: str) -> list[int]:
    """SAN, long algebraic or UCI, with or without move numbers, glyphs and a closing result."""
    return [code for code in map(_read_word, _WORD.findall(text)) if code is not None]


def _algebraic(code: int, piece: int, origin: str, target: str, promotion: str) -> str:
    check = "#" if code & MATES else "+" if code & CHECKS else ""
    if code & CASTLES:
        return ("O-O-O" if target < origin else "O-O") + check
    parts = (
        PIECE_LETTERS[piece] if piece != PAWN else "",
        origin[0] if code & GIVES_FILE else "",
        origin[1] if code & GIVES_RANK else "",
        "x" if code & CAPTURES else "",
        target,
        promotion and f"={promotion}",
    )
    return "".join(parts) + check


@functools.lru_cache(maxsize=2**16)
def notation(code: int) -> str:
    """UCI for a plain action, algebraic notation for another code, and digits for what is none."""
    origin, target = name_of(code & SQUARE_MASK), name_of(code >> TARGET_SHIFT & SQUARE_MASK)
    promotion, piece = code >> PROMOTION_SHIFT & PIECE_MASK, code >> PIECE_SHIFT & PIECE_MASK
    if not 0 <= code < CODES or not (promotion == NO_PIECE or KNIGHT <= promotion <= QUEEN):
        return str(code)
    letter = PIECE_LETTERS[promotion].strip()
    if code < ACTIONS:
        return origin + target + letter.lower()
    return _algebraic(code, piece, origin, target, letter) if PAWN <= piece <= KING else str(code)


@helper
def _allowed_origins(code: int, piece: int, origin: int, target: int) -> Squares:
    files = file_of(origin) if code & GIVES_FILE else ~Squares(0)
    own = file_of(target) ^ Squares(-(code & CAPTURES > 0))
    files = own if (piece == PAWN) & (code & GIVES_FILE == 0) else files
    return files & rank_of(origin) if code & GIVES_RANK else files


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
        origins = _allowed_origins(code, piece, origin, target)
    origins = movers(board, piece, origins, target, state.in_check)
    if not origins or not may_become(piece, target, promotion):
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
    crosses = (piece == PAWN) & ((origin ^ target) & FILE_BITS != 0)
    flags = CAPTURES * (occupied(board) & only(target) != 0) | (CAPTURES | GIVES_FILE) * crosses
    if is_castling(piece, origin, target):
        flags, origin, target = CASTLES | GIVES_ORIGIN, origin & FILE_BITS, target & FILE_BITS
    else:
        twins = ~only(origin) & Squares(-(piece != PAWN))
        flags |= _telling_apart(origin, movers(board, piece, twins, target, before.in_check))
    flags |= (MATES if after.mated else CHECKS) * after.in_check
    origin &= (FILE_BITS if flags & GIVES_FILE else 0) | (RANK_BITS if flags & GIVES_RANK else 0)
    return action_of(origin, target, promotion) | piece << PIECE_SHIFT | flags
