"""The two passes over every byte of the moves: one drops the variations, and one finds the tokens.

The same few thousand tokens come again and again, so regular expressions can read each one once.
"""

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.ingest import limits
from plylake.support.jit import helper, kernel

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

_OPEN, _CLOSE, _BRANCH, _RETURN, _COMMAND, _SEMICOLON, _SPACE, _DOT, _ZERO = b"{}()[; .0"
# Each is [byte] whether it is one of these.
_PUNCTUATION, _BRACE, _BRACKET, _LINE_END, _WORD_END, _DIGIT, _LAST_RANK, _PIECE = (
    np.isin(np.arange(256), list(members))
    for members in (b"{}()[];", b"{}", b"[]}", b"\n", b" \t\n{", b"0123456789", b"18", b"QRBN")
)


@helper
def _next(text: np.ndarray, at: int, end: int, wanted: np.ndarray) -> int:
    while at < end and not wanted[text[np.uint64(at)]]:
        at += 1
    return at


@helper
def _closing_brace(text: np.ndarray, at: int, end: int) -> int:
    """A `{` in a comment means nothing, unless there is also a `}` too many."""
    at, is_nested = _next(text, at, end, _BRACE), False
    while at < end and text[at] == _OPEN:
        at, is_nested = _next(text, at + 1, end, _BRACE), True
    outer = _next(text, at + 1, end, _BRACE) if is_nested else end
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
        if not _PUNCTUATION[byte]:
            continue
        if byte == _OPEN:
            at = _closing_brace(text, at, end) + 1
            fault = max(fault, _CUT if at > end else _SOUND)
        elif byte == _SEMICOLON:
            at = _next(text, at, end, _LINE_END)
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


@helper
def _past_number(text: np.ndarray, start: int, end: int) -> int:
    """After the move number or the space at `start`, or else `start`."""
    at = start
    while at < end and _DIGIT[text[at]] and text[start] != _ZERO:
        at += 1
    after_digits = at
    while at < end and text[at] in (_DOT, _SPACE):
        at += 1
    return at if at > after_digits else start


@helper
def _token_end(text: np.ndarray, start: int, end: int) -> int:
    """A comment is cut before its second command, since each command alone is seldom new."""
    if text[start] not in (_OPEN, _COMMAND):
        return _next(text, start + 1, end, _WORD_END)
    at, has_command = _next(text, start + 1, end, _BRACKET), False
    while at < end and text[at] != _CLOSE and not (has_command and text[at] == _COMMAND):
        has_command |= text[at] != _COMMAND
        at = _next(text, at + 1, end, _BRACKET)
    return at + (at < end and text[at] == _CLOSE)


@kernel
def _tokens(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, firsts: np.ndarray) -> None:
    """Packs the tokens at the front of `text`. `firsts` is [game] its first token."""
    count = size = ends[0] = 0
    for game in range(len(starts) - 1):
        at, end = starts[game], starts[game + 1]
        while at < end:
            start, at = at, at + 1 if text[at] <= _SPACE else _past_number(text, at, end)
            if at == start:
                at, count = _token_end(text, start, end), count + 1
                for each in range(start, at):
                    text[np.uint64(size)], size = text[np.uint64(each)], size + 1
                ends[count] = size
        firsts[game + 1] = count


def _bytes(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """A copy of the texts end to end, and [text + 1] where each starts."""
    _, starts, data = texts.rechunk().to_arrow().buffers()
    return np.frombuffer(data, np.uint8).copy(), np.frombuffer(starts, np.int64)[: len(texts) + 1]


def strings(text: np.ndarray, starts: np.ndarray) -> pa.Array:
    """The bytes between each of `starts` and the next, without a copy."""
    return pa.LargeStringArray.from_buffers(len(starts) - 1, *map(pa.py_buffer, (starts, text)))


def main_lines(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each game with its main line alone, and its fault. One that has a fault is all blank."""
    (text, starts), faults = _bytes(texts), np.zeros(len(texts), np.int64)
    _main_lines(text, starts, faults)
    return pl.Series(strings(text, starts)), pl.Series(_FAULTS).gather(faults)


def tokens(texts: pl.Series) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """The distinct words and comments, [token] which of them it is, and [game + 1] its first."""
    text, starts = _bytes(texts)
    ends, firsts = np.empty(len(text) + 1, np.int64), np.zeros(len(starts), np.int64)
    _tokens(text, starts, ends, firsts)
    encoded = strings(text, ends[: firsts[-1] + 1]).dictionary_encode()
    return pl.Series(encoded.dictionary), encoded.indices.to_numpy().astype(np.intp), firsts
