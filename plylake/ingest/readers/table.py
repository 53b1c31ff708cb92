"""Rows of cells under a header, as chunks."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import POSITION, Chunk, Options
from plylake.ingest.readers.blocks import Block
from plylake.ingest.readers.chunks import CHUNK_CELLS, CHUNK_CHARACTERS, CHUNK_RECORDS, frame
from plylake.ingest.readers.header import Header, Row, column_names, extent, keys
from plylake.ingest.text import TRUNCATED
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError
from plylake.support.runs import stacked
from plylake.support.texts import Edges

TOTAL = "the last row is a total of the others, not a record"

_RULING = " \t\u00a0-–—_=:"  # all that an empty row has, or a line under the header
_TOTAL_LABEL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)


def _column(column: pl.Series) -> pl.Series:
    if not Edges(column).may_begin("=", ""):
        return column
    # Exports write ="007" to stop a spreadsheet from dropping the zeros.
    if column.str.starts_with('="').any():
        column = column.str.replace(r'^="([^"]*)"$', "$1")
    return column.set(is_empty, None) if (is_empty := column == "").any() else column


def _is_header_again(file: DataFile, row: Row, header_keys: list[str]) -> bool:
    found = keys(row.cells)
    if found != header_keys and sorted(found) == sorted(header_keys):
        raise PlylakeError(
            f"{file.name}, row {row.position}: the header comes again with its columns in another "
            "order. Split the file there."
        )
    return found == header_keys


def _misfit(row: Row, width: int) -> Reject:
    count = len(row.cells)
    if count < width and not row.ended:
        return Reject(row.position, TRUNCATED)
    return Reject(row.position, f"the row has {count} field{'s' * (count > 1)}, not {width}")


def _is_total(cells: list[str]) -> bool:
    """A label, then only numbers: several, or with gaps where a column cannot be added up."""
    label, *rest = filled = [cell.strip() for cell in cells if cell.strip()]
    has_words = any(each.isalpha() for each in "".join(rest))
    return (
        bool(_TOTAL_LABEL.fullmatch(label))
        and not has_words
        and (len(rest) > 1 or len(filled) < len(cells))
    )


class _Filling:
    """A chunk."""

    def __init__(self, width: int) -> None:
        self._names, self._frames = list(map(str, range(width))), list[pl.DataFrame]()
        self._positions, self._cells = list[int](), list[str]()  # of rows that are in no frame yet
        self.rejects, self.count, self.size = list[Reject](), 0, 0

    def add(self, row: Row | Reject, size: int = 0) -> None:
        if isinstance(row, Reject):
            self.rejects.append(row)
        else:
            self._positions.append(row.position)
            self._cells += row.cells[: len(self._names)]
        self.count, self.size = self.count + 1, self.size + size

    def _end_frame(self) -> None:
        if self._positions or not self._frames:
            width = len(self._names)
            cells = {
                x: pl.Series(self._cells[n::width], dtype=pl.String)
                for n, x in enumerate(self._names)
            }
            self._frames.append(frame(self._positions, cells))
            self._positions, self._cells = [], []

    def add_block(self, block: Block) -> None:
        if self._positions:
            self._end_frame()
        positions = pl.Series(POSITION, np.arange(len(block.cells)) + block.first)
        self._frames.append(block.cells.clone().insert_column(0, positions))
        self.count, self.size = self.count + len(positions), self.size + block.size

    def chunk(self, names: Sequence[str], separator: str | None, *, is_last: bool) -> Chunk:
        self._end_frame()
        rows = stacked(self._frames)
        if is_last and len(rows) and _is_total(list((last := rows.row(-1))[1:])):
            rows, self.rejects = rows[:-1], [*self.rejects, Reject(last[0], TOTAL)]
        columns = {name: _column(rows[str(place)]) for place, name in enumerate(names)}
        rows = frame(rows[POSITION], columns)
        return Chunk(rows, self.rejects, separator=separator, on_lines=bool(separator))


def _looked_at(
    rows: Iterable[Row | Reject | Block], labels: Collection[str]
) -> Iterator[Row | Reject | Block]:
    """A block comes as rows if one of them may be empty, or be the header again."""
    space, again = r"\s\x1c-\x1f", "|".join(map(pl.escape_regex, labels))
    doubtful = rf"(?i)^(?:[{space}{pl.escape_regex(_RULING)}]*|[{space}]*(?:{again})[{space}]*)$"
    starts = {"", *_RULING, *(x for each in labels for x in (each[:1].lower(), each[:1].upper()))}

    def is_doubtful(cells: pl.Series) -> bool:
        may_be = (edges := Edges(cells)).may_be_padded or edges.may_begin(*starts)
        return may_be and cells.str.contains(doubtful).any()

    for each in rows:
        if isinstance(each, Block) and is_doubtful(each.cells.to_series()):
            yield from each.rows()
        else:
            yield each


def table_chunks(
    file: DataFile,
    header: Header,
    rows: Iterable[Row | Reject | Block],
    options: Options,
    *,
    separator: str | None = None,
) -> Iterator[Chunk]:
    """At least one chunk. `rows` are those below the header."""
    names = column_names(file, header, options)
    width, header_keys = len(names), keys(header.cells)
    labels = {cell.strip().casefold() for cell in header.cells}
    most, filling = min(CHUNK_RECORDS, CHUNK_CELLS // width), _Filling(width)
    for row in _looked_at(rows, {*labels, *(cell.strip() for cell in header.cells)}):
        if filling.count >= most or filling.size >= CHUNK_CHARACTERS:
            yield filling.chunk(names, separator, is_last=False)
            filling = _Filling(width)
        if isinstance(row, Block):
            while len(row.cells) > (room := most - filling.count):
                filling.add_block(row._replace(cells=row.cells[:room]))
                yield filling.chunk(names, separator, is_last=False)
                filling, row = _Filling(width), Block(row.first + room, row.cells[room:], 0)
            filling.add_block(row)
        elif isinstance(row, Reject):
            filling.add(row)
        elif (text := "".join(row.cells)).strip().strip(_RULING):
            if row.cells[0].strip().casefold() in labels and _is_header_again(
                file, row, header_keys
            ):
                continue
            fits = len(row.cells) == width or len(row.cells) > width >= extent(row.cells)
            filling.add(row if fits else _misfit(row, width), len(text) * fits)
    yield filling.chunk(names, separator, is_last=True)
