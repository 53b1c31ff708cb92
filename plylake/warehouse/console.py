"""Queries from people who may only read the lake.

Each runs in a process of its own, which can be killed whatever DuckDB is doing, and which never
loads the id secret. There it must be one SELECT, may call only table functions that touch nothing,
and can open only the lake's, the marts' and the results' own files.
"""

import glob
import io
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import duckdb
from duckdb import DuckDBPyRelation as Result

from plylake.support.errors import PlylakeError, StoreFailure
from plylake.support.working_copy import address
from plylake.warehouse.catalog import Connection, Node, literal, parsed
from plylake.warehouse.copying import columns_in, stored
from plylake.warehouse.exports import plain_rows, write_csv
from plylake.warehouse.id_secret import environment_without
from plylake.warehouse.marts.builds import Parts
from plylake.warehouse.parquet import write_table
from plylake.warehouse.queries import explained, read_build
from plylake.warehouse.tables import prepared
from plylake.warehouse.workspace import Workspace

SECONDS = 10
MOST_ROWS, LONGEST_CELL, MOST_CHARACTERS = 1000, 2000, 2**21
MOST_SAVED_ROWS, MOST_SAVED_BYTES = 200_000, 2**26
MEMORY = "1GB"
# DuckDB's limit does not cover everything that it allocates.
MOST_BYTES = 4 * 2**30
LARGEST_EXACT = 2**53  # in JavaScript
_REFUSED = 65  # the process's status

# A SELECT can hold a COPY or an INSERT, in its WITH.
QUERIES = {"SELECT_NODE", "SET_OPERATION_NODE", "CTE_NODE", "RECURSIVE_CTE_NODE"}
# Others read files, run SQL from text, or, like enable_logging, write from inside a SELECT.
TABLE_FUNCTIONS = (
    *("range", "generate_series", "unnest"),
    *("duckdb_columns", "duckdb_tables", "duckdb_views", "duckdb_functions"),
)


def _check(connection: Connection, query: str) -> None:
    nodes: list[Node] = []

    def note(node: Node) -> Node:
        nodes.append(node)
        return node

    statements = [each.type for each in connection.extract_statements(query)]
    tree = parsed(connection, query, note)
    kinds = {kind for each in nodes if (kind := str(each.get("type"))).endswith("_NODE")}
    if statements != [duckdb.StatementType.SELECT] or tree is None or kinds - QUERIES:
        raise PlylakeError("The console only reads: it takes one SELECT, SHOW or DESCRIBE.")
    for call in (each["function"] for each in nodes if each.get("type") == "TABLE_FUNCTION"):
        if (name := str(call.get("function_name"))).lower() not in TABLE_FUNCTIONS:
            raise PlylakeError(
                f"The console cannot call {name[:50]}(). It reads the tables that `show tables` "
                f"lists, and {', '.join(TABLE_FUNCTIONS)}."
            )


def _without_semicolons(query: str) -> str:
    """One that a comment follows would break the query that the limit puts round it."""
    text = bytearray(query.encode())
    for at, _ in duckdb.tokenize(query):
        if text[at : at + 1] == b";":
            text[at : at + 1] = b" "
    return text.decode()


def _confine(connection: Connection, workspace: Workspace) -> None:
    readable = (workspace.lake, workspace.results, Parts(workspace).folder)
    own = [address(each) + ("/" if workspace.in_store else os.sep) for each in readable]
    folders = ", ".join(map(literal, {*own, *map(glob.escape, own)}))  # the views name them escaped
    connection.execute(
        f"""set temp_directory = ''; set memory_limit = '{MEMORY}'; set threads = 1;
        set python_enable_replacements = false; set autoload_known_extensions = false;
        set allowed_directories = [{folders}]; set enable_external_access = false;
        set lock_configuration = true"""
    )


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, int) and abs(value) > LARGEST_EXACT:
        return str(value)
    is_long = isinstance(value, str) and len(value) > LONGEST_CELL
    return value[:LONGEST_CELL] + "…" if is_long else value


def _shown(result: Result) -> bytes:
    columns, rows, size = [_cell(each[0]) for each in result.description], list[list[Any]](), 0
    for row in plain_rows(result.limit(MOST_ROWS + 1)):
        size += len(json.dumps(cells := list(map(_cell, row))))
        if is_cut := len(rows) == MOST_ROWS or size > MOST_CHARACTERS:
            break
        rows.append(cells)
    return json.dumps({"columns": columns, "rows": rows, "is_cut": size > 0 and is_cut}).encode()


def _refuse_if_over(rows: int, size: int) -> None:
    """A file that was cut short could pass for a whole one."""
    if rows > MOST_SAVED_ROWS or size > MOST_SAVED_BYTES:
        raise PlylakeError(
            f"A download holds up to {MOST_SAVED_ROWS:,} rows and {MOST_SAVED_BYTES >> 20} MB. "
            "`plylake sql` has no limit."
        )


def _csv(result: Result) -> bytes:
    def rows() -> Iterator[list[Any]]:
        for count, row in enumerate(plain_rows(result.limit(MOST_SAVED_ROWS + 1)), 1):
            _refuse_if_over(count, text.tell())
            yield row

    write_csv(result.columns, rows(), text := io.StringIO())
    return text.getvalue().encode("utf-8-sig")  # or Excel would garble names


def _parquet(result: Result) -> bytes:
    rows = result.select("*")  # which renames a second column of one name
    table = rows.project(stored(columns_in(rows))).limit(MOST_SAVED_ROWS + 1).to_arrow_table()
    _refuse_if_over(len(table), table.nbytes)
    write_table(table, file := io.BytesIO())
    return file.getvalue()


_FORMS = {"json": _shown, "csv": _csv, "parquet": _parquet}


def _answer(workspace: Workspace, query: str, form: str) -> bytes:
    with read_build(workspace) as (connection, build):
        _confine(connection, workspace)
        try:
            _check(connection, query)
            query = prepared(connection, build, query)
            return _FORMS[form](connection.sql(_without_semicolons(query)))
        except duckdb.Error as error:
            raise PlylakeError(explained(error, workspace)[:LONGEST_CELL]) from error


def _main() -> None:
    asked = json.load(sys.stdin)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))  # should a write get past the check
    if sys.platform != "win32":  # in case the server dies first
        signal.alarm(2 * int(asked["seconds"]) + 1)
    try:
        answer, status = _answer(Workspace.open(asked["home"]), asked["query"], asked["form"]), 0
    except (PlylakeError, StoreFailure) as error:
        answer, status = str(error).encode(errors="replace"), _REFUSED
    sys.stdout.buffer.write(answer)
    sys.stdout.flush()
    os._exit(status)  # tidying up takes as long as most queries


def download(workspace: Workspace, query: str, form: str, *, seconds: float = SECONDS) -> bytes:
    """The answer as a file of `csv`, `parquet` or `json`."""
    if "\0" in query:
        raise PlylakeError("The query has a null character in it.")
    asked = {"home": str(workspace.root), "query": query, "form": form, "seconds": seconds}
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-B", "-m", __name__],
            input=json.dumps(asked).encode(),
            capture_output=True,
            timeout=seconds,
            env={name: x for name, x in environment_without().items() if name != "PLYLAKE_TOKEN"},
        )
    except subprocess.TimeoutExpired as error:
        raise PlylakeError(
            f"The query was stopped after {seconds:g} seconds. `plylake sql` has no limit."
        ) from error
    if done.returncode == _REFUSED:
        raise PlylakeError(done.stdout.decode())
    if done.returncode:
        raise PlylakeError("The query needs too much memory, or its answer cannot be shown.")
    return done.stdout


def ask(workspace: Workspace, query: str, *, seconds: float = SECONDS) -> dict[str, Any]:
    """`columns`, `rows`, and whether the answer `is_cut` short."""
    return dict(json.loads(download(workspace, query, "json", seconds=seconds)))


if __name__ == "__main__":
    _main()
