"""Excel workbooks. A cell becomes the text of its value, and a formula that of its last result."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from plylake.ingest import limits
from plylake.ingest.files import WORKBOOK_SUFFIXES, ZIP_MAGIC, DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import empty_file
from plylake.ingest.readers.header import SAMPLE_ROWS, Header, Row, extent, find_header
from plylake.ingest.readers.table import table_chunks
from plylake.ingest.text import TOO_LONG, excerpt
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError

SHEET_ROWS = 2**20  # Excel's own limit
SHEETS_SHOWN = 10
EXACT_WHOLE = 2**53
OLD_MAGIC = b"\xd0\xcf\x11\xe0"  # of .xls, and of a workbook with a password


class Table(NamedTuple):
    title: str
    header: Header
    rows: Iterator[Row]  # from the top of the sheet


@contextmanager
def _reading(file: DataFile) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except PlylakeError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers meet
        raise PlylakeError(
            f"{file.name} is damaged, or is not a workbook: {excerpt(str(error))}. "
            "Open it in a spreadsheet program and save it again as .xlsx."
        ) from error


def _duration(value: timedelta) -> str:
    minutes, seconds = divmod(abs(value), timedelta(minutes=1))
    fraction = f".{seconds.microseconds:06}".rstrip("0.")
    sign = "-" * (value < timedelta())
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds.seconds:02}{fraction}"


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        return _duration(value)
    style = cell.number_format.lower()
    if isinstance(value, datetime) and value.time() == time() and "h" not in style:
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if abs(value) > EXACT_WHOLE or value != int(value):
        return str(value)
    # A format of zeros is how a sheet keeps an id such as 007.
    return str(int(value)).zfill(0 if style.strip("0") else len(style))


def _rows(file: DataFile, sheet: Any) -> Iterator[Row]:
    """Those that are not blank."""
    sheet.reset_dimensions()  # some programs state too small a size, which would lose rows
    numbered, count = enumerate(sheet.iter_rows(), 1), 0
    while True:
        with _reading(file):
            rows = [Row(n, list(map(_text, cells))) for n, cells in islice(numbered, SAMPLE_ROWS)]
            if rows and rows[-1].position > SHEET_ROWS:
                raise ValueError("too many rows for a sheet")
        if not rows:
            return
        count += sum(len(row.cells) for row in rows)  # one styled cell can pad a row to 16,384
        limits.CELLS.check(file.name, count, file.size)
        yield from (row for row in rows if extent(row.cells))


def _padded(row: Row, width: int) -> Row:
    cells = row.cells[: max(extent(row.cells), width)]
    return Row(row.position, cells + [""] * (width - len(cells)))


def _table(file: DataFile, sheet: Any, options: Options) -> Table | None:
    rows = _rows(file, sheet)
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        return None
    width = max(len(options.columns or ()), *(extent(row.cells) for row in sample))
    header = find_header([_padded(row, width) for row in sample], options)
    return Table(sheet.title, header, chain(sample, rows))


def _listed(titles: list[str]) -> str:
    return " or ".join(map(excerpt, titles[:SHEETS_SHOWN]))


def _sheets(file: DataFile, sheets: list[Any], name: str | None) -> list[Any]:
    if name is None:
        return [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    name = name.strip().casefold()
    named = [sheet for sheet in sheets if sheet.title.strip().casefold() == name]
    if found := named or [sheet for n, sheet in enumerate(sheets, 1) if str(n) == name]:
        return found
    titles = _listed([sheet.title for sheet in sheets])
    raise PlylakeError(f"{file.name} has no sheet {excerpt(name)}. Set `sheet` to {titles}.")


def _chosen(file: DataFile, sheets: list[Any], options: Options) -> Table:
    """The sheet that has most of the mapping's columns."""
    if not (tables := [table for each in sheets if (table := _table(file, each, options))]):
        raise empty_file(file)

    def fit(table: Table) -> tuple[int, ...]:
        return tuple(map(bool, table.header.fit)) if options.columns else table.header.fit[:2]

    best = max(map(fit, tables))
    first, *others = (table for table in tables if fit(table) == best)
    if others:
        titles = _listed([table.title for table in (first, *others)])
        raise PlylakeError(
            f"{file.name} has several sheets that could be the table. Set `sheet` to {titles}."
        )
    return first


def _check(file: DataFile, stream: IO[bytes]) -> None:
    if not (magic := stream.read(len(OLD_MAGIC))):
        raise empty_file(file)
    if magic == OLD_MAGIC:
        raise PlylakeError(
            f"{file.name} is an old .xls workbook, or has a password. Save it as a plain .xlsx."
        )
    if magic not in ZIP_MAGIC:
        raise PlylakeError(f"{file.name} is not an Excel workbook. Check the file, and `format`.")
    with _reading(file), zipfile.ZipFile(stream) as archive:
        sizes = {part.filename: part.file_size for part in archive.infolist()}
    for name, size in sizes.items():
        is_held = name.endswith("xml") and not name.startswith("xl/worksheets/")
        if is_held and size > limits.WORKBOOK_PART_BYTES:
            raise PlylakeError(
                f"{file.name} holds more than {limits.WORKBOOK_PART_BYTES // 2**20} MB of shared "
                "text or styles. Save the sheet as CSV."
            )
    limits.WORKBOOK.check(file.name, sum(sizes.values()), file.size)


def _below(table: Table) -> Iterator[Row | Reject]:
    for row in (each for each in table.rows if each.position > table.header.position):
        is_long = sum(map(len, row.cells)) > limits.RECORD_BYTES
        yield Reject(row.position, TOO_LONG) if is_long else _padded(row, len(table.header.cells))


def read_xlsx(file: DataFile, options: Options) -> Iterator[Chunk]:
    import openpyxl  # slow to import, and seldom needed

    with file.open_seekable() as stream:
        _check(file, stream)
        with _reading(file):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            table = _chosen(file, _sheets(file, book.worksheets, options.sheet), options)
            yield from table_chunks(file, table.header, _below(table), options)


XLSX = Format("xlsx", "an Excel workbook", WORKBOOK_SUFFIXES, read_xlsx, resumable=True)
