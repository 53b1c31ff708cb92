"""Kernels over a column of text, which work on Polars's own memory.

Most of what a file's cells are searched for is in none of them, and these tell so at a glance.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.support.jit import helper, instruction, kernel

FEW = 500  # rows, which are not worth a kernel
# How Arrow points at a text, unless that is so short that it follows the length.
VIEW, INLINE_BYTES = np.dtype([(x, "i4") for x in ("length", "head", "buffer", "start")]), 12
NULL = -1  # as a length

_NOTHING = 256  # the first and the last byte of an empty text
_MINUS, _POINT, _ZERO = b"-.0"
_TENS = 10.0 ** np.arange(16)  # so many digits are exact, and their quotient is rounded rightly

FILLED = (np.tri(9, 8, -1, np.uint8) * 255).view(np.uint64).ravel()  # [length] of a word's bits

byte_at, word_at = instruction("instructions:byte_at"), instruction("instructions:word_at")
places_of, popcount = instruction("instructions:places_of"), instruction("instructions:popcount")


@kernel
def _count(data: np.ndarray, byte: np.uint8) -> int:
    total = 0
    for at in range(0, len(data), 32):
        total += popcount(places_of(data, at, byte))
    return total


def count_lines(data: bytes, end: bytes = b"\n") -> int:
    """Many times as fast as `bytes.count`."""
    whole = len(data) - len(data) % 32 if len(data) >= 32 * FEW else 0
    found = _count(np.frombuffer(data, np.uint8, whole), np.uint8(ord(end))) if whole else 0
    return found + data.count(end, whole)


class Cells(NamedTuple):
    views: np.ndarray
    address: int  # of those
    buffers: np.ndarray  # [buffer] its address
    is_null: np.ndarray  # [row], or empty


@helper
def cell_of(cells: Cells, row: int) -> tuple[int, int]:
    """Its address, and its length or NULL."""
    view = cells.views[np.uint64(row)]
    if len(cells.is_null) and cells.is_null[np.uint64(row)]:
        return cells.address, NULL
    if view.length <= INLINE_BYTES:
        return cells.address + 16 * row + 4, view.length
    return cells.buffers[np.uint64(view.buffer)] + view.start, view.length


def over_cells(work: Callable[..., Any], text: pl.Series, *more: object) -> Any:
    """Call a kernel that takes `Cells` first."""
    array = text.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    _, pointers, *buffers = array.buffers()
    views = np.frombuffer(pointers, VIEW, len(text), array.offset * VIEW.itemsize)
    addresses = np.array([each.address for each in buffers], np.int64)
    is_null = text.is_null().to_numpy(writable=True) if text.has_nulls() else np.empty(0, bool)
    first = pointers.address + array.offset * VIEW.itemsize
    return work(Cells(views, first, addresses, is_null), *more)


@kernel
def _view(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, views: np.ndarray) -> int:
    """As Arrow lays them out, in two words: a short text itself, else its start and its place.

    It gives the greatest length.
    """
    longest = 0
    for row in range(len(views)):
        start = int(np.int64(starts[row]))
        length = int(np.int64(ends[row])) - start
        head = word_at(text, start) & FILLED[np.uint64(min(length, 4))]
        rest = word_at(text, start + 4) & FILLED[np.uint64(min(max(length - 4, 0), 8))]
        views[row, 0], longest = np.uint64(length) | head << np.uint64(32), max(longest, length)
        views[row, 1] = rest if length <= INLINE_BYTES else np.uint64(start << 32)
    return longest


def stretches(
    text: bytes | memoryview,
    starts: np.ndarray,
    ends: np.ndarray,
    is_given: np.ndarray | None = None,
    *,
    to_keep: bool = False,
) -> pl.Series:
    """A column that points into the UTF-8 text, which must go on for INLINE_BYTES after each."""
    views = pa.allocate_buffer(VIEW.itemsize * len(starts))
    words = np.frombuffer(views, np.uint64).reshape(-1, 2)
    longest = _view(np.frombuffer(text, np.uint8), starts, ends, words)
    bits = None if is_given is None or is_given.all() else pa.array(is_given).buffers()[1]
    buffers = [bits, views, *[pa.py_buffer(text)] * (longest > INLINE_BYTES)]
    column = pl.Series(pa.Array.from_buffers(pa.string_view(), len(starts), buffers))
    return copied(column) if to_keep and longest > INLINE_BYTES else column


def copied(text: pl.Series) -> pl.Series:
    """To be kept. Otherwise a single long cell would hold on to all the text that it lies in."""
    return pl.Series(text.name, text.to_arrow())


@kernel
def _mark(cells: Cells, seen: np.ndarray, inside: bool) -> None:
    for row in range(len(cells.views)):
        at, length = cell_of(cells, row)
        if length > 0:
            seen[0, byte_at(at)] = seen[1, byte_at(at + length - 1)] = True
            for place in range(at, at + length * inside):
                seen[2, byte_at(place)] = True
        elif length == 0:
            seen[0, _NOTHING] = seen[1, _NOTHING] = True


def _seen(text: pl.Series, *, inside: bool) -> np.ndarray:
    seen = np.full((3, _NOTHING + 1), len(text) < FEW)
    if len(text) >= FEW:
        over_cells(_mark, text, seen, inside)
    return seen


class Edges:
    """The bytes that a column's cells begin and end with. Only a no is certain."""

    def __init__(self, text: pl.Series) -> None:
        self._firsts, self._lasts, _ = map(bytes, _seen(text, inside=False))

    def may_begin(self, *starts: str) -> bool:
        return any(self._firsts[each.encode()[0] if each else _NOTHING] for each in starts)

    def may_end(self, *ends: str) -> bool:
        return any(self._lasts[each.encode()[-1] if each else _NOTHING] for each in ends)

    @property
    def may_be_padded(self) -> bool:
        return any(
            1 in each[: ord("!")] + each[128:_NOTHING] for each in (self._firsts, self._lasts)
        )

    def may_be(self, word: str) -> bool:
        return self.may_begin(word) and self.may_end(word)


def bytes_in(text: pl.Series) -> set[int]:
    if len(text) < FEW:
        return set(text.str.join("").item().encode())
    return set(_seen(text, inside=True)[2].nonzero()[0].tolist())


@kernel
def _read_decimals(cells: Cells, values: np.ndarray) -> bool:
    for row in range(len(values)):
        at, length = cell_of(cells, row)
        if length == NULL:
            values[row] = np.nan
            continue
        if not 0 < length < len(_TENS):
            return False
        first, end = at + (byte_at(at) == _MINUS), at + length
        whole, point = 0, end - 1
        for place in range(first, end):
            digit = int(np.int64(byte_at(place))) - _ZERO
            if 0 <= digit <= 9:
                whole = 10 * whole + digit
            elif digit == _POINT - _ZERO and first < place < point == end - 1:
                point = place
            else:
                return False
        if first == end:
            return False
        value = whole / _TENS[np.uint64(end - 1 - point)]
        values[row] = -value if first > at else value
    return True


def as_floats(text: pl.Series) -> pl.Series:
    """What Polars's cast gives, with null for no number. Short decimals take a third as long."""
    if len(text) >= FEW and over_cells(_read_decimals, text, values := np.empty(len(text))):
        return pl.Series(text.name, values, nan_to_null=text.has_nulls())
    return text.cast(pl.Float64, strict=False)
