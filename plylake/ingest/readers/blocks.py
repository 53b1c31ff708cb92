"""Delimited text a block at a time, wherever no line in the block needs a closer look."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from plylake.ingest.readers.header import Row
from plylake.ingest.text import Line, lines_in


class Block(NamedTuple):
    first: int  # its first line's number. Each line is a row
    cells: pl.DataFrame
    size: int

    def rows(self) -> Iterator[Row]:
        return (Row(n, list(cells)) for n, cells in enumerate(self.cells.iter_rows(), self.first))


def _has_indents(data: bytes, separator: str) -> bool:
    codes = np.frombuffer(data, np.uint8)
    before = codes[(codes == ord(" ")).nonzero()[0] - 1]  # the last byte is a line's end
    return bool(((before == ord(separator)) | (before == ord("\n"))).any())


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
    if (has_quotes := b'"' in data) and not _is_well_quoted(data.decode(), separator):
        return None
    names = list(map(str, range(width)))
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
    cells = pl.DataFrame(table)
    if not has_quotes and _has_indents(data, separator):
        cells = cells.select(pl.all().str.strip_chars_start(" "))
    return Block(first, cells, len(data))


class Lines:
    """A file's lines, among which one can look ahead."""

    def __init__(self, blocks: Iterable[tuple[int, bytes]] = (), held: Iterable[Line] = ()) -> None:
        self._blocks, self._held, self._at = iter(blocks), list(held), 0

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
            if (block := next(self._blocks, None)) is None:
                return
            at, self._held, self._at = at - self._at, self._held[self._at :], 0
            self._held += lines_in(*block)

    def taken(self, whole: Callable[[int, bytes], Block | None]) -> Iterator[Line | Block]:
        """One after another, but for blocks that can be taken `whole`."""
        while True:
            while self._at < len(self._held):
                self._at += 1
                yield self._held[self._at - 1]
            if (block := next(self._blocks, None)) is None:
                return
            if found := whole(*block):
                yield found
            else:
                self._held, self._at = list(lines_in(*block)), 0
