"""Rows for other programs: as values that JSON can hold, and as files."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation as Result

from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.warehouse.parquet import write_frame

# A spreadsheet would run text that starts like this. A signed number is harmless.
FORMULA = r"^(?:[=@\t\r]|[-+][\d.]*[^\d.])"


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, int | str) else str(value)


def _plain_single(value: float | None) -> Any:
    """A 32-bit float with the digits that it has: 0.1, not 0.10000000149011612."""
    return None if value is None else _plain(float(str(np.float32(value))))


def plain_rows(result: Result) -> Iterator[list[Any]]:
    readers: list[Callable[[Any], Any]] = [
        _plain_single if str(column[1]) == "FLOAT" else _plain for column in result.description
    ]
    for row in result.iter_rows():
        yield [read(value) for read, value in zip(readers, row, strict=True)]


def as_text(value: Any) -> str:
    """Of one of `plain_rows`'s values."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _csv_cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    is_risky = isinstance(value, str) and re.match(FORMULA, value)
    return f"'{value}" if is_risky else as_text(value)


def write_csv(columns: Iterable[str], rows: Iterable[list[Any]], file: TextIO) -> None:
    lines = (map(_csv_cell, row) for row in chain([columns], rows))
    csv.writer(file, lineterminator="\n").writerows(lines)


def _write_csv(rows: pl.DataFrame, path: Path) -> None:
    rows.with_columns(pl.col(pl.String).str.replace(FORMULA, "'$0")).write_csv(path)


_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".csv": _write_csv,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".parquet": write_frame,
}


def check_export(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS or path.is_dir():
        raise PlylakeError(f"{path} must name a file that ends in {' or '.join(_WRITERS)}.")


def export(rows: pl.DataFrame, path: Path) -> None:
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](rows, draft)
