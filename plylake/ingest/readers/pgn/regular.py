"""The quick way through text that is laid out as sites do it: a line for each tag, then one for
all the moves. The columns point into the text, which is not copied.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.ingest.readers.pgn.scanner import AHEAD
from plylake.rules.bits import lowest_bit, places_of, word_at
from plylake.support.jit import helper, kernel
from plylake.support.texts import FILLED, stretches

_MOST_NAMES = 63
_BEGIN, _END, _QUOTE, _SPACE, _PERCENT, _SEMICOLON, _TILDE, _LINE = b'[]" %;~\n'
_IS_LETTER = np.array([chr(byte).isalpha() and byte < 128 for byte in range(256)])


class Regular(NamedTuple):
    tags: dict[str, pl.Series]  # by name, as written, and null where a game has none
    movetext: pl.Series
    lines: np.ndarray  # [game] its first. The last entry is where the text that is left begins
    last_line: int  # of these games
    left: bytes
    has_escapes: bool


class _Found(NamedTuple):
    spans: np.ndarray  # [name, game] where its value starts and ends. Name 0 stands for the moves
    present: np.ndarray  # [game] a bit for each name that it has
    names: np.ndarray  # [name] where it starts and ends in the text
    games: np.ndarray  # [game] its first line, where that starts, and the line of its moves


@helper
def _is_name(text: np.ndarray, start: int, end: int, known: np.ndarray) -> bool:
    same: bool = known[1] - known[0] == end - start
    for at in range(0, end - start if same else 0, 8):
        differs = word_at(text, start + at) ^ word_at(text, known[0] + at)
        same &= not differs & FILLED[min(end - start - at, 8)]
    return same


@helper
def _name(text: np.ndarray, start: int, end: int, names: np.ndarray, last: int) -> int:
    """Its number, or 0 if there is no room for it. It is mostly the one after the `last`."""
    if last < _MOST_NAMES and _is_name(text, start, end, names[last + 1]):
        return last + 1
    for name in range(1, len(names)):
        if not names[name, 1]:
            names[name, 0], names[name, 1] = start, end
        if _is_name(text, start, end, names[name]):
            return name
    return 0


@helper
def _line_end(text: np.ndarray, at: int) -> int:
    while places_of(text, at, _LINE) == 0:
        at += 32
    return at + int(lowest_bit(places_of(text, at, _LINE)))


@helper
def _after_the_name(text: np.ndarray, start: int, end: int) -> int:
    """Or 0, unless the line is one whole tag."""
    at = start + 1
    while _IS_LETTER[text[np.uint64(at)]]:
        at += 1
    if at == start + 1 or at + 4 > end or text[at] != _SPACE or text[at + 1] != _QUOTE:
        return 0
    for closing in range(at + 1, end, 32):
        found = places_of(text, closing, _QUOTE) & places_of(text, closing + 1, _END)
        if found:
            return at if closing + lowest_bit(found) + 2 == end else 0
    return 0


@helper
def _are_moves(first: int, last: int) -> bool:
    """Whether a line with these ends is no remark, ends in no tag and needs no trimming."""
    is_trimmed = _SPACE < first <= _TILDE and _SPACE < last <= _TILDE
    return is_trimmed and first not in (_BEGIN, _PERCENT, _SEMICOLON) and last != _END


@kernel
def _find(text: np.ndarray, size: int, found: _Found) -> int:
    """How many games begin in the text, or 0 if it is not regular. A line end follows it."""
    game, has_moves, line, end, last = -1, True, -1, -1, int(np.int64(0))
    while end < size:
        start, line, name = end + 1, line + 1, int(np.int64(0))
        stop = end = _line_end(text, start)
        if text[start] == _BEGIN:
            at = _after_the_name(text, start, end)
            last = name = _name(text, start + 1, at, found.names, last) if at else 0
            game, is_first, has_moves = game + has_moves, has_moves, False
            if not name or game + 1 == len(found.present):
                return 0
            if is_first:
                found.games[game, 0], found.games[game, 1], found.present[game] = line, start, 0
            start, stop = at + 2, end - 2
        else:
            while text[start] == _SPACE:
                start += 1
            if start == end:
                continue
            if has_moves or not _are_moves(text[start], text[end - 1]):
                return 0
            found.games[game, 2], has_moves, last = line, True, int(np.int64(0))
        if found.present[game] >> name & 1:
            return 0
        found.present[game] |= 1 << name
        found.spans[name, game, 0], found.spans[name, game, 1] = start, stop
    found.games[game + 1, 0], found.games[game + 1, 1] = line + 1, size + 1
    return game + 1


def _column(text: bytes, found: _Found, name: int, games: int) -> pl.Series:
    """Null for an empty value."""
    starts, ends = found.spans[name, :games].T * (found.present[:games] >> name & 1)
    return stretches(text, starts, ends, ends > starts)


def regular_games(parts: Sequence[bytes], *, is_last: bool) -> Regular | None:
    """Unless the text is a file's last, its last game is left, since that may go on."""
    text, size = b"".join([*parts, b"\n" * AHEAD]), sum(map(len, parts))
    if not text.startswith(b"[") or b"\0" in text:
        return None
    room = min(size // 8, size // 100 + 1000) + 2  # games, which are seldom as short
    found = _Found(
        spans=np.empty((1 + _MOST_NAMES, room, 2), np.uint32),
        present=np.empty(room, np.int64),
        names=np.zeros((1 + _MOST_NAMES, 2), np.int64),
        games=np.empty((room, 3), np.int64),
    )
    games = _find(np.frombuffer(text, np.uint8), size, found) - (not is_last)
    if games < 1 or not found.present[games - 1] & 1:
        return None
    (lines, starts, _), present = (
        found.games[: games + 1].T,
        np.bitwise_or.reduce(found.present[:games]),
    )
    spans = enumerate(found.names.tolist())
    names = {text[start:end].decode(): n for n, (start, end) in spans if n and present >> n & 1}
    if len(set(map(str.lower, names))) < len(names) or np.diff(starts).max() > limits.RECORD_BYTES:
        return None
    return Regular(
        tags={written: _column(text, found, name, games) for written, name in names.items()},
        movetext=_column(text, found, 0, games),
        lines=lines.copy(),
        last_line=int(found.games[games - 1, 2]),
        left=text[starts[-1] : size],
        has_escapes=b"\\" in text,
    )
