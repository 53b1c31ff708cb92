"""Connections for reading: the lake, the marts and the evaluation results, by their bare names."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from plylake.support.errors import PlylakeError
from plylake.warehouse.batches import damaged
from plylake.warehouse.catalog import Connection, LakeFiles, attach_lake, literal, new_connection
from plylake.warehouse.commits import reading
from plylake.warehouse.estimates import attach_estimates
from plylake.warehouse.results import attach_results
from plylake.warehouse.studies import attach_studies
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)


@contextmanager
def read_files(workspace: Workspace) -> Iterator[Connection]:
    """A connection with nothing attached, for which the lake's batches stay where they are."""
    try:
        with reading(workspace), new_connection() as connection:
            if os.access(workspace.scratch, os.W_OK):  # else DuckDB spills into the current folder
                spill = workspace.scratch / f"spill-{secrets.token_hex(4)}"
                connection.execute(f"set temp_directory = {literal(str(spill))}")
            yield connection
    except duckdb.Error as error:
        if ".parquet" not in str(error):
            raise
        raise damaged(str(error).splitlines()[0]) from error
    except RuntimeError as error:
        if "Query interrupted" in str(error):  # how DuckDB reports Ctrl-C
            raise KeyboardInterrupt from error
        raise


@contextmanager
def read_lake(workspace: Workspace) -> Iterator[Connection]:
    with read_files(workspace) as connection:
        attach_lake(connection, LakeFiles(workspace))
        connection.execute("use lake")
        yield connection


@contextmanager
def read_all(workspace: Workspace, *, need_marts: bool = True) -> Iterator[Connection]:
    with read_files(workspace) as connection:
        attach_lake(connection, LakeFiles(workspace))
        attach_results(connection, workspace)
        attach_estimates(connection, workspace)
        attach_studies(connection, workspace)
        schemas = ["memory.main", "lake.main", "results.main"]
        try:
            _attach_marts(connection, workspace)
            schemas.append("warehouse.main")
        except PlylakeError as error:
            if need_marts:
                raise
            if workspace.database.exists():
                log.warning("%s", error)
        connection.execute(f"set search_path = '{','.join(schemas)}'")
        yield connection


def _attach_marts(connection: Connection, workspace: Workspace) -> None:
    if not workspace.database.exists():
        raise PlylakeError("The marts have not been built. Run `plylake build`.")
    try:
        connection.execute(f"attach {literal(str(workspace.database))} as warehouse (read_only)")
    except duckdb.Error as error:
        raise PlylakeError(
            f"The marts cannot be opened ({str(error).splitlines()[0]}). If `dbt run` is at "
            "work, wait for it; otherwise run `plylake build`."
        ) from error


def explained(error: duckdb.Error, workspace: Workspace) -> str:
    """A user's failed query, in one line."""
    message = " ".join(str(error).split("\n\nLINE")[0].split())
    if isinstance(error, duckdb.CatalogException) and not workspace.database.exists():
        return f"{message} (The marts exist only after `plylake build`.)"
    return message
