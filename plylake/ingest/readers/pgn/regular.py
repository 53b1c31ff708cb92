"""The quick way through text that is laid out as sites do it: a line for each tag, then one for
all the moves. Each block is searched as it comes, while it is in the processor's cache.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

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
    values: np.ndarray  # of the tags, in words. Among the moves, each would be a miss in the cache
    spans: np.ndarray  # [name, game] where it lies in `values`. Name 0 is the moves, in the text
    present: np.ndarray  # [game] a bit for each name that it has
    names: np.ndarray  # [name] where it starts and ends in the text
    games: np.ndarray  # [game] its first line, where that starts, and the line of its moves
    counts: np.ndarray  # of the games, the lines and the words of `values`, so far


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


@helper
def _copy(text: np.ndarray, start: int, end: int, values: np.ndarray, words: int) -> int:
    for at in range(start, end, 8):
        values[np.uint64(words)], words = word_at(text, at), words + 1
    return words


@kernel
def _find(text: np.ndarray, first: int, size: int, found: _Found) -> bool:
    """Whether the lines from `first` on are regular. A line end follows them."""
    game, line, words = found.counts[0] - 1, found.counts[1] - 1, found.counts[2]
    has_moves, end, last = game < 0 or found.present[game] & 1 > 0, first - 1, int(np.int64(0))
    while end + 1 < size:
        start, line, name = end + 1, line + 1, int(np.int64(0))
        stop = end = _line_end(text, start)
        if text[start] == _BEGIN:
            at = _after_the_name(text, start, end)
            last = name = _name(text, start + 1, at, found.names, last) if at else 0
            game, is_first, has_moves = game + has_moves, has_moves, False
            if not name or game + 1 == len(found.present):
                return False
            if is_first:
                found.games[game, 0], found.games[game, 1], found.present[game] = line, start, 0
            start, stop = 8 * words, 8 * words + end - at - 4
            words = _copy(text, at + 2, end - 2, found.values, words)
        else:
            while text[start] == _SPACE:
                start += 1
            if start == end:
                continue
            if has_moves or not _are_moves(text[start], text[end - 1]):
                return False
            found.games[game, 2], has_moves, last = line, True, int(np.int64(0))
        if found.present[game] >> name & 1:
            return False
        found.present[game] |= 1 << name
        found.spans[name, game, 0], found.spans[name, game, 1] = start, stop
    found.games[game + 1, 0], found.games[game + 1, 1] = line + 1, size
    found.counts[0], found.counts[1], found.counts[2] = game + 1, line + 1, words
    return True


def _column(text: bytes | memoryview, found: _Found, name: int, games: int) -> pl.Series:
    """Null for an empty value."""
    starts, ends = found.spans[name, :games].T * (found.present[:games] >> name & 1)
    return stretches(text, starts, ends, ends > starts)


class Text:
    """Blocks of whole lines, end to end. `room` is how many more bytes it can take."""

    def __init__(self, room: int) -> None:
        self.room, self._size, self._has_escapes = room, 0, False
        self._bytes = np.frombuffer(pa.allocate_buffer(room + AHEAD), np.uint8)
        games = min(room // 8, room // 100 + 1000) + 2  # which are seldom as short
        # One large array gets pages of its own, and those that it never uses cost nothing.
        # A tag's value in whole words is no longer than its line.
        spare = np.empty((places := (1 + _MOST_NAMES) * games) + room // 8 + 1, np.uint64)
        self._found: _Found | None = _Found(  # None once it is not regular
            values=spare[places:],
            spans=spare[:places].view(np.uint32).reshape(-1, games, 2),
            present=np.empty(games, np.int64),
            names=np.zeros((1 + _MOST_NAMES, 2), np.int64),
            games=np.empty((games, 3), np.int64),
            counts=np.zeros(3, np.int64),
        )

    def add(self, block: bytes) -> None:
        assert len(block) <= self.room
        first, self._size, self.room = self._size, self._size + len(block), self.room - len(block)
        text = self._bytes
        text[first : self._size], text[self._size :][:AHEAD] = np.frombuffer(block, np.uint8), _LINE
        if self._found and block:
            self._has_escapes |= b"\\" in block
            is_sound = text[0] == _BEGIN and b"\0" not in block
            if not (is_sound and _find(text, first, self._size, self._found)):
                self._found = None

    def after(self, start: int) -> bytes:
        return self._bytes[start : self._size].tobytes()

    def regular_games(self, *, is_last: bool) -> Regular | None:
        """Unless the text is a file's last, its last game is left, since that may go on."""
        if not (found := self._found):
            return None
        games, _, words = found.counts.tolist()
        if (games := games - (not is_last)) < 1 or not found.present[games - 1] & 1:
            return None
        lines, starts, _ = found.games[: games + 1].T
        present, text = np.bitwise_or.reduce(found.present[:games]), self._bytes.data.toreadonly()
        spans = enumerate(found.names.tolist())
        names = {str(text[x:y], "ascii"): n for n, (x, y) in spans if n and present >> n & 1}
        is_too_long = np.diff(starts).max() > limits.RECORD_BYTES
        if is_too_long or len(set(map(str.lower, names))) < len(names):
            return None
        values = found.values[:words].tobytes() + bytes(AHEAD)
        is_half_full = self._size > self.room  # or else a copy lets the rest be freed
        moves = text if is_half_full else bytes(text[: self._size + AHEAD])
        return Regular(
            tags={written: _column(values, found, name, games) for written, name in names.items()},
            movetext=_column(moves, found, 0, games),
            lines=lines.copy(),
            last_line=int(found.games[games - 1, 2]),
            left=self.after(starts[-1]),
            has_escapes=self._has_escapes,
        )
