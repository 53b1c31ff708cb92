"""Delimited text a block at a time, wherever no line in the block needs a closer look."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from plylake.ingest.readers.header import Row
from plylake.ingest.text import Line, lines_in
from plylake.rules.bits import lowest_bit, places_of, popcount
from plylake.support.jit import kernel
from plylake.support.texts import count_lines, stretches

_LINE, _SPACE = b"\n "
MOST_JOINED = 12  # blocks, since each call to a parser costs as much as a small one


class Block(NamedTuple):
    first: int  # its first line's number. Each line is a row
    cells: pl.DataFrame
    size: int

    def rows(self) -> Iterator[Row]:
        return (Row(n, list(cells)) for n, cells in enumerate(self.cells.iter_rows(), self.first))


def _quoted(data: bytes, separator: str, names: list[str]) -> pl.DataFrame | None:
    if not _is_well_quoted(data.decode(), separator):
        return None
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    return pl.DataFrame(table)


@kernel
def _find_ends(text: np.ndarray, size: int, separator: int, width: int, ends: np.ndarray) -> int:
    """[cell + 1] Where the one before it ends.

    Says how many begin with a space, or -1 unless every line has so many cells.
    """
    count, left, is_sound, indented = np.uint64(1), width, True, np.int64(text[0] == _SPACE)
    for at in range(0, size, 32):
        lines = places_of(text, at, _LINE)
        found = lines | places_of(text, at, separator)
        indented += popcount(found & places_of(text, at + 1, _SPACE))
        while found and count < len(ends):
            place, left = lowest_bit(found), left - 1
            is_sound &= (lines >> np.uint64(place) & np.uint64(1) != 0) == (left == 0)
            ends[count], count, left = at + place, count + np.uint64(1), left or width
            found &= found - np.uint64(1)
    return int(indented) if is_sound & (count == len(ends)) else -1


def _unquoted(data: bytes, separator: str, names: list[str]) -> pl.DataFrame | None:
    """It takes a fifth of the time that Arrow's parser does."""
    text, width, lines = data + bytes(64), len(names), count_lines(data)
    if lines * width > len(data):
        return None
    ends = np.empty(lines * width + 1, np.int32)
    indented = _find_ends(np.frombuffer(text, np.uint8), len(data), ord(separator), width, ends)
    if indented < 0:
        return None
    ends[0] = -1
    starts = ends[:-1] + 1
    cells = pl.DataFrame(
        {
            x: stretches(text, starts[n::width], ends[n + 1 :: width], to_keep=True)
            for n, x in enumerate(names)
        }
    )
    return cells.select(pl.all().str.strip_chars_start(" ")) if indented else cells


def _is_well_quoted(text: str, separator: str) -> bool:
    """Each cell lies on one line, and has quotes all round it or neither quotes nor an indent."""
    mark = rf"\x{ord(separator):02x}"
    cell = rf'"(?:[^"\n]|"")*"|[^"{mark}\n ][^"{mark}\n]*|'
    return bool(pl.Series([text]).str.contains(rf"^(?:(?:{cell})[{mark}\n])*$").item())


def regular_block(separator: str, width: int, first: int, data: bytes) -> Block | None:
    """None unless every line is a whole row of that width."""
    if width < 2 or separator == " " or not separator.isascii():
        return None
    if not data.endswith(b"\n") or b"\0" in data:
        return None
    cells = (_quoted if b'"' in data else _unquoted)(data, separator, list(map(str, range(width))))
    return None if cells is None else Block(first, cells, len(data))


def _in_a_row(blocks: Iterable[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    """Up to any lines that are passed over."""
    row: list[tuple[int, bytes]] = []
    for number, data in blocks:
        if row and number != row[-1][0] + count_lines(row[-1][1]):
            break
        row.append((number, data))
    return row


class Lines:
    """A file's lines, among which one can look ahead."""

    def __init__(self, blocks: Iterable[tuple[int, bytes]] = (), held: Iterable[Line] = ()) -> None:
        self._blocks, self._held, self._at = iter(blocks), list(held), 0
        self._peeked = deque[tuple[int, bytes]]()

    def _next(self) -> tuple[int, bytes] | None:
        return self._peeked.popleft() if self._peeked else next(self._blocks, None)

    def put_back(self, lines: Iterable[Line]) -> None:
        self._held, self._at = [*lines, *self._held[self._at :]], 0

    def skip(self, count: int) -> None:
        """Of those that `ahead` has given."""
        self._at += count

    def ahead(self) -> Iterator[Line]:
        at = self._at
        while True:
            while at < len(self._held):
                yield self._held[at]
                at += 1
            if (block := self._next()) is None:
                return
            at, self._held, self._at = at - self._at, self._held[self._at :], 0
            self._held += lines_in(*block)

    def taken(self, whole: Callable[[int, bytes], Block | None]) -> Iterator[Line | Block]:
        """One after another, but for blocks that can be taken `whole`."""
        streak = 0  # of blocks that could. The longer it is, the more are tried at once
        while True:
            while self._at < len(self._held):
                self._at += 1
                yield self._held[self._at - 1]
            wanted = min(max(streak, 1), MOST_JOINED)
            self._peeked += islice(self._blocks, max(wanted - len(self._peeked), 0))
            if not (group := _in_a_row(islice(self._peeked, wanted))):
                return
            found = whole(group[0][0], b"".join(data for _, data in group))
            streak = streak + len(group) if found else 0
            if found:
                starts = [first - found.first for first, _ in group]
                for start, end in pairwise([*starts, len(found.cells)]):
                    first, data = self._peeked.popleft()
                    yield Block(first, found.cells.slice(start, end - start), len(data))
            elif len(group) == 1:
                self._held, self._at = list(lines_in(*self._peeked.popleft())), 0
