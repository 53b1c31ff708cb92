"""Move text to written codes and back. Nothing here looks at a position."""

import functools
import re

from plylake.games.chess.board import (
    KING,
    KNIGHT,
    NO_PIECE,
    PAWN,
    PIECE_LETTERS,
    PIECE_MASK,
    PROMOTION_SHIFT,
    QUEEN,
    SQUARE_MASK,
    TARGET_SHIFT,
)
from plylake.games.chess.squares import C1, E1, G1, name_of, square_named
from plylake.games.chess.written import (
    ACTIONS,
    CAPTURES,
    CASTLES,
    CHECKS,
    CODES,
    GIVES_FILE,
    GIVES_ORIGIN,
    GIVES_RANK,
    MATES,
    PIECE_SHIFT,
)
from plylake.ingest.spellings.annotations import DASHES, SYMBOLS, VERDICT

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
