"""A query's rows as a table, CSV, JSON or Parquet. All but a table stream, so any size will do."""

import json
import sys
from itertools import islice
from pathlib import Path

from duckdb import DuckDBPyRelation as Result

from plylake.cli.terminal import print_in_utf8, table
from plylake.support.files import replacing
from plylake.warehouse.copying import columns_in, copying
from plylake.warehouse.exports import as_text, plain_rows, write_csv

ROWS_IN_A_TABLE = 200


def as_table(result: Result) -> None:
    rows = plain_rows(result)
    shown = list(islice(rows, ROWS_IN_A_TABLE))
    left = {i for row in shown for i, value in enumerate(row) if isinstance(value, str | dict)}
    cells = ([f"{x:.7g}" if isinstance(x, float) else as_text(x) for x in row] for row in shown)
    table(result.columns, cells, left=left)
    if next(rows, None) is not None:
        print(f"These are the first {ROWS_IN_A_TABLE} rows. Use --csv for all.", file=sys.stderr)


def as_csv(result: Result) -> None:
    print_in_utf8()
    write_csv(result.columns, plain_rows(result), sys.stdout)


def as_json(result: Result) -> None:
    # A join can return two columns of one name, and an object would keep only the last.
    names: list[str] = []
    for name in result.columns:
        while name in names:
            name += "_1"
        names.append(name)
    print("[", end="")
    for index, row in enumerate(plain_rows(result)):
        print(",\n " * bool(index) + json.dumps(dict(zip(names, row, strict=True))), end="")
    print("]")


def as_parquet(result: Result, path: Path) -> None:
    with replacing(path) as draft:
        rows = result.select("*")  # which renames a second column of one name
        rows.query("_rows", copying("from _rows", columns_in(rows), draft))
