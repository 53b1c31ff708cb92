"""Delimited text a block at a time, wherever no line in the block needs a closer look."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl
import pyarrow as pa
from pyarrow import csv

from plylake.ingest.files import count_lines
from plylake.ingest.readers.header import Row
from plylake.ingest.text import Line, lines_in
from plylake.support.texts import Edges

ROWS_AROUND = 1000
MOST_JOINED = 12  # blocks, since each call to a parser costs as much as a small one


class Block(NamedTuple):
    first: int  # its first line's number. Each line is a row
    cells: pl.DataFrame
    size: int

    def without(self, doubtful: pl.Series) -> Iterator["Block | Row"]:
        """In parts, and as rows around those that are marked."""
        if not doubtful.any():
            yield self
            return
        for start in range(0, len(self.cells), ROWS_AROUND):
            first, cells = self.first + start, self.cells.slice(start, ROWS_AROUND)
            if doubtful.slice(start, ROWS_AROUND).any():
                yield from (Row(n, list(each)) for n, each in enumerate(cells.iter_rows(), first))
            else:
                yield Block(first, cells, self.size * len(cells) // len(self.cells))


def _quoted(data: bytes, separator: str, names: list[str]) -> pl.DataFrame:
    table = csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())),
    )
    return pl.DataFrame(table)


def _unquoted(data: bytes, separator: str, names: list[str]) -> pl.DataFrame:
    """Polars is four times as fast as Arrow, but refuses only rows that are too long."""
    schema = dict.fromkeys(names, pl.String)
    # It would take the first bytes for a sign of compression.
    cells = pl.read_csv(
        b"\n" + data,
        has_header=False,
        skip_lines=1,
        separator=separator,
        quote_char=None,
        schema=schema,
    )
    if (len(cells), count_lines(data, separator.encode())) != (
        rows := count_lines(data),
        rows * (len(names) - 1),
    ):
        raise pl.exceptions.ComputeError
    return cells.fill_null("") if any(each.has_nulls() for each in cells) else cells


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
        cells = (_quoted if has_quotes else _unquoted)(data, separator, names)
    except (pa.ArrowInvalid, pl.exceptions.PolarsError):
        return None
    if not has_quotes and any(Edges(each).may_begin(" ") for each in cells):
        cells = cells.select(pl.all().str.strip_chars_start(" "))
    return Block(first, cells, len(data))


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
                for _ in group:
                    self._next()
                yield found
            elif len(group) == 1:
                self._held, self._at = list(lines_in(*self._peeked.popleft())), 0
