"""Dropping a game's variations, and finding where its brackets do not match."""

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.ingest import limits
from plylake.support.jit import helper, kernel

AHEAD = 72  # bytes past a text's end that kernels may look at

CUT = "the game is cut off: its moves do not end with a result"
# Of several faults in a game, the last of these is reported.
_FAULTS = (
    None,
    "a tag is cut off, or a square bracket is out of place",
    CUT,
    "the braces of a comment do not match",
    "the parentheses of a variation do not match",
    f"variations are nested more than {limits.NESTING} deep",
)
_SOUND, _STRAY_BRACKET, _CUT, _BRACES, _PARENTHESES, _TOO_DEEP = range(len(_FAULTS))

_OPEN, _CLOSE, _BRANCH, _RETURN, _SEMICOLON, _SPACE = b"{}(); "


def one_of(members: bytes) -> np.ndarray:
    """[byte] Whether it is."""
    return np.bincount(list(members), minlength=256) > 0


PUNCTUATION = one_of(b"{}()[];")
_BRACE, _LINE_END, _LAST_RANK, _PIECE = map(one_of, (b"{}", b"\n", b"18", b"QRBN"))


@helper
def next_of(text: np.ndarray, at: int, end: int, wanted: np.ndarray) -> int:
    while at < end and not wanted[text[np.uint64(at)]]:
        at += 1
    return at


@helper
def _closing_brace(text: np.ndarray, at: int, end: int) -> int:
    """A `{` in a comment means nothing, unless there is also a `}` too many."""
    at, is_nested = next_of(text, at, end, _BRACE), False
    while at < end and text[at] == _OPEN:
        at, is_nested = next_of(text, at + 1, end, _BRACE), True
    outer = next_of(text, at + 1, end, _BRACE) if is_nested else end
    if outer < end and text[outer] == _CLOSE:
        text[at], at = _SPACE, outer
    return at


@helper
def _is_promotion(text: np.ndarray, at: int) -> bool:
    """As in e8(Q), with `at` on the piece."""
    return at > 1 and _LAST_RANK[text[at - 2]] and _PIECE[text[at]] and text[at + 1] == _RETURN


@helper
def _main_line(text: np.ndarray, at: int, end: int) -> int:
    """Blanks the variations and the `;` comments, and gives the game's fault."""
    depth = branch = fault = _SOUND
    while at < end:
        start, byte, at = at, text[np.uint64(at)], at + 1
        if not PUNCTUATION[byte]:
            continue
        if byte == _OPEN:
            at = _closing_brace(text, at, end) + 1
            fault = max(fault, _CUT if at > end else _SOUND)
        elif byte == _SEMICOLON:
            at = next_of(text, at, end, _LINE_END)
            text[start:at] = _SPACE
        elif byte == _BRANCH and at + 1 < end and _is_promotion(text, at):
            at += 2
        elif byte in (_BRANCH, _RETURN):
            branch = branch if depth else start
            depth += 1 if byte == _BRANCH else -1
            if not 0 <= depth <= limits.NESTING:
                return _PARENTHESES if depth < 0 else _TOO_DEEP
            if not depth:
                text[branch:at] = _SPACE
        elif not depth:
            fault = max(fault, _BRACES if byte == _CLOSE else _STRAY_BRACKET)
    return _PARENTHESES if depth else fault


@kernel
def _main_lines(text: np.ndarray, starts: np.ndarray, faults: np.ndarray) -> None:
    for game in range(len(faults)):
        faults[game] = _main_line(text, starts[game], starts[game + 1])
        if faults[game]:
            text[starts[game] : starts[game + 1]] = _SPACE


def bytes_of(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The texts end to end, and [text + 1] where each starts."""
    _, starts, data = texts.rechunk().to_arrow().buffers()
    return np.frombuffer(data, np.uint8), np.frombuffer(starts, np.int64)[: len(texts) + 1]


def strings(text: np.ndarray, starts: np.ndarray) -> pa.Array:
    """The bytes between each of `starts` and the next, without a copy."""
    return pa.LargeStringArray.from_buffers(len(starts) - 1, *map(pa.py_buffer, (starts, text)))


def main_lines(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each game with its main line alone, and its fault. One that has a fault is all blank."""
    (text, starts), faults = bytes_of(texts), np.zeros(len(texts), np.int64)
    _main_lines(text := text.copy(), starts, faults)
    return pl.Series(strings(text, starts)), pl.Series(_FAULTS).gather(faults)
