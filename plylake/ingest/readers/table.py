"""Rows of cells under a header, as chunks."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Options
from plylake.ingest.readers.chunks import CHUNK_CELLS, CHUNK_CHARACTERS, CHUNK_RECORDS, frame
from plylake.ingest.readers.header import Header, Row, column_names, extent, keys
from plylake.ingest.text import TRUNCATED
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError

TOTAL = "the last row is a total of the others, not a record"

_RULING = " \t\u00a0-–—_=:"  # all that an empty row has, or a line under the header
_TOTAL_LABEL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)


def _column(cells: Iterable[str]) -> pl.Series:
    column = pl.Series("cell", cells, pl.String)
    # Exports write ="007" to stop a spreadsheet from dropping the zeros.
    if column.str.starts_with('="').any():
        column = column.str.replace(r'^="([^"]*)"$', "$1")
    return column.replace("", None)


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


def table_chunks(
    file: DataFile,
    header: Header,
    rows: Iterable[Row | Reject],
    options: Options,
    *,
    separator: str | None = None,
) -> Iterator[Chunk]:
    """At least one chunk. `rows` are those below the header."""
    names = column_names(file, header, options)
    width, header_keys = len(names), keys(header.cells)
    labels = {cell.strip().casefold() for cell in header.cells}
    most = min(CHUNK_RECORDS, CHUNK_CELLS // width)
    positions: list[int] = []
    cells: list[str] = []  # row after row
    rejects: list[Reject] = []
    size = 0

    def chunk() -> Chunk:
        columns = {name: _column(cells[place::width]) for place, name in enumerate(names)}
        return Chunk(
            frame(positions, columns), rejects, separator=separator, on_lines=bool(separator)
        )

    for row in rows:
        if len(positions) + len(rejects) >= most or size >= CHUNK_CHARACTERS:
            yield chunk()
            positions, cells, rejects, size = [], [], [], 0
        if isinstance(row, Reject):
            rejects.append(row)
            continue
        text = "".join(row.cells)
        if not text.strip().strip(_RULING):
            continue
        if row.cells[0].strip().casefold() in labels and _is_header_again(file, row, header_keys):
            continue
        if len(row.cells) == width or len(row.cells) > width >= extent(row.cells):
            positions.append(row.position)
            cells += row.cells[:width]
            size += len(text)
        else:
            rejects.append(_misfit(row, width))
    if positions and _is_total(cells[-width:]):
        rejects.append(Reject(positions.pop(), TOTAL))
        del cells[-width:]
    yield chunk()
