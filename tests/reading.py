"""Running a reader on some bytes, for the readers' tests."""

import io
from pathlib import Path
from typing import NamedTuple

import openpyxl
import polars as pl
import polars.selectors as cs
import pyarrow.parquet as pq

from plylake.ingest.files import DataFile
from plylake.ingest.formats import FORMATS
from plylake.ingest.readers.base import POSITION, Options, column_key


class Read(NamedTuple):
    rows: pl.DataFrame
    rejects: dict[int, str]

    @property
    def records(self):
        return self.rows.drop(POSITION).to_dicts()

    def __getitem__(self, name):
        return self.rows[name].to_list()


def saved(data, name="sample"):
    """A file in the working folder, which is a fresh one in each test."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def read(format_name, data, *, wanted=(), **options):
    """Also checks what every reader promises of its chunks."""
    reader = FORMATS[format_name]
    file = DataFile(data if isinstance(data, Path) else saved(data))
    chunks = list(reader.read(file, Options(wanted=frozenset(map(column_key, wanted)), **options)))
    finish = reader.finish or (lambda rows: rows)
    rows = pl.concat(
        [finish(chunk.rows).cast({cs.list(cs.enum()): pl.List(pl.String)}) for chunk in chunks],
        how="diagonal",
    )
    rejects = [reject for chunk in chunks for reject in chunk.rejects]
    positions = [*rows[POSITION], *(reject.position for reject in rejects)]
    assert len(set(positions)) == len(positions)
    assert rows[POSITION].is_sorted()
    assert rows.schema[POSITION] == pl.Int64
    return Read(rows, {reject.position: reject.reason for reject in rejects})


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def workbook_bytes(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet_bytes(table, **options):
    pq.write_table(table, buffer := io.BytesIO(), **options)
    return buffer.getvalue()
