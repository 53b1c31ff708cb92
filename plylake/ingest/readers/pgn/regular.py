"""A quick way through text as sites lay it out: a line for each tag, then one for all the moves.

It gives up on anything else, and split.py then goes through that text line by line.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.ingest.readers.pgn.scanner import strings
from plylake.support.jit import helper, kernel

_MOST_NAMES = 64
_BEGIN, _END, _QUOTE, _SPACE, _PERCENT, _SEMICOLON, _TILDE = b'[]" %;~'
_IS_LETTER = np.array([chr(byte).isalpha() and byte < 128 for byte in range(256)])


class Regular(NamedTuple):
    tags: dict[str, pl.Series]  # by name, as written, and null where a game has none
    movetext: pl.Series
    lines: np.ndarray  # [game] its first. The last entry is where the text that is left begins
    last_line: int  # of these games
    left: bytes


class _Found(NamedTuple):
    cuts: np.ndarray  # line l has its value or its moves from cuts[2l + 1] to cuts[2l + 2]
    pieces: np.ndarray  # [name, game] 2l + 1, or 0 if it has none. Name 0 stands for the moves
    names: np.ndarray  # [name] where it starts and ends in the text
    lines: np.ndarray  # [game] its first


@helper
def _is_name(text: np.ndarray, start: int, end: int, known: np.ndarray) -> bool:
    same: bool = known[1] - known[0] == end - start
    for at in range(end - start if same else 0):
        same &= text[start + at] == text[known[0] + at]
    return same


@helper
def _name(text: np.ndarray, start: int, end: int, names: np.ndarray) -> int:
    """Its number, or 0 if there is no room for it."""
    for name in range(1, len(names)):
        if not names[name, 1]:
            names[name, 0], names[name, 1] = start, end
        if _is_name(text, start, end, names[name]):
            return name
    return 0


@helper
def _after_the_name(text: np.ndarray, start: int, end: int) -> int:
    """Or 0, unless the line is one whole tag."""
    at = start + 1
    while at < end and _IS_LETTER[text[at]]:
        at += 1
    if at == start + 1 or at + 4 > end or text[at] != _SPACE or text[at + 1] != _QUOTE:
        return 0
    closing = at + 1
    while closing + 1 < end and not (text[closing] == _QUOTE and text[closing + 1] == _END):
        closing += 1
    return at if closing + 2 == end else 0


@helper
def _are_moves(first: int, last: int) -> bool:
    """Whether a line with these ends is no remark, ends in no tag and needs no trimming."""
    is_trimmed = _SPACE < first <= _TILDE and _SPACE < last <= _TILDE
    return is_trimmed and first not in (_BEGIN, _PERCENT, _SEMICOLON) and last != _END


@kernel
def _find(text: np.ndarray, ends: np.ndarray, found: _Found) -> int:
    """How many games begin in the text, or 0 if it is not regular."""
    games, has_moves = 0, True
    for line, end in enumerate(ends):
        start, name = ends[line - 1] + 1 if line else 0, 0
        if start < end and text[start] == _BEGIN:
            at = _after_the_name(text, start, end)
            name = _name(text, start + 1, at, found.names) if at else 0
            if not name:
                return 0
            if has_moves:
                found.lines[games] = line
                games, has_moves = games + 1, False
            start, end = at + 2, end - 2
        else:
            while start < end and text[start] == _SPACE:
                start += 1
            if start < end and (has_moves or not _are_moves(text[start], text[end - 1])):
                return 0
            has_moves |= start < end
        found.cuts[2 * line + 1], found.cuts[2 * line + 2] = start, end
        if name or start < end:
            if found.pieces[name, games - 1]:
                return 0
            found.pieces[name, games - 1] = 2 * line + 1
    return games


def regular_games(text: bytes, *, is_last: bool) -> Regular | None:
    """Unless the text is a file's last, its last game is left, since that may go on."""
    if not text.startswith(b"[") or b"\0" in text:
        return None
    codes = np.frombuffer(text, np.uint8)
    ends = np.append(np.flatnonzero(codes == ord("\n")), len(text))
    room = len(ends) // 2 + 2
    found = _Found(
        cuts=np.zeros(2 * len(ends) + 1, np.int64),
        pieces=np.zeros((1 + _MOST_NAMES, room), np.uint32),
        names=np.zeros((1 + _MOST_NAMES, 2), np.int64),
        lines=np.full(room, len(ends)),
    )
    games = _find(codes, ends, found) - (not is_last)
    if games < 1 or not found.pieces[0, games - 1]:
        return None
    lines, pieces = found.lines[: games + 1], found.pieces[:, :games]
    starts = np.append(0, ends + 1)[lines]
    places = {
        text[start:end].decode(): pl.Series(each)
        for (start, end), each in zip(found.names[1:], pieces[1:], strict=True)
        if each.any()
    }
    if len(set(map(str.lower, places))) < len(places) or max(np.diff(starts)) > limits.RECORD_BYTES:
        return None
    found.cuts[0] = found.cuts[1]  # so that piece 0 is empty, and with that null
    values = pl.Series(strings(codes, found.cuts)).replace("", None)
    tags = {name: values[each] for name, each in places.items()}
    last_line = int(pieces[0, -1]) // 2
    return Regular(tags, values[pl.Series(pieces[0])], lines, last_line, text[starts[-1] :])
