"""A query's rows as a table, CSV or JSON. The last two stream, so any size will do."""

import csv
import json
import math
import re
import sys
from collections.abc import Callable, Iterator
from datetime import date, time
from decimal import Decimal
from typing import Any

import numpy as np
from duckdb import DuckDBPyRelation as Result

from plylake.cli import output

ROWS_IN_A_TABLE = 200
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.]*\Z)")  # a signed number is harmless


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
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


def _names(result: Result) -> list[str]:
    return [column[0] for column in result.description]


def _rows(result: Result) -> Iterator[list[Any]]:
    readers: list[Callable[[Any], Any]] = [
        _plain_single if str(column[1]) == "FLOAT" else _plain for column in result.description
    ]
    for row in result.iter_rows():
        yield [read(value) for read, value in zip(readers, row, strict=True)]


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def as_table(result: Result) -> None:
    rows = _rows(result)
    shown = [row for _, row in zip(range(ROWS_IN_A_TABLE), rows, strict=False)]
    left = {i for row in shown for i, value in enumerate(row) if isinstance(value, str | dict)}
    cells = ([f"{x:.7g}" if isinstance(x, float) else _text(x) for x in row] for row in shown)
    output.table(_names(result), cells, left=list(left))
    if next(rows, None) is not None:
        print(
            f"Only the first {ROWS_IN_A_TABLE} rows are shown. Use --csv for all.", file=sys.stderr
        )


def _cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    risky = isinstance(value, str) and _FORMULA.match(value)
    return f"'{value}" if risky else _text(value)


def as_csv(result: Result) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_cell, _names(result)))
    writer.writerows(map(_cell, row) for row in _rows(result))


def as_json(result: Result) -> None:
    # A join can return two columns of one name, and an object would keep only the last.
    names: list[str] = []
    for name in _names(result):
        while name in names:
            name += "_1"
        names.append(name)
    print("[", end="")
    for index, row in enumerate(_rows(result)):
        print(",\n " * bool(index) + json.dumps(dict(zip(names, row, strict=True))), end="")
    print("]")
