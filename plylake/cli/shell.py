"""`plylake sql` at a terminal: one connection, and a query up to each semicolon."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

import duckdb

from plylake.cli.terminal import printable
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Workspace
from plylake.workflows.connect import connected
from plylake.workflows.sql import running

_LEAVING = ("exit", "quit", ".exit", ".quit", r"\q")


def _is_whole(text: str) -> bool:
    """A semicolon in a string or a comment ends nothing."""
    starts = [at for at, kind in duckdb.tokenize(text) if kind != duckdb.token_type.comment]
    return bool(starts) and text.encode()[starts[-1] :].startswith(b";")


def _queries() -> Iterator[str]:
    text = ""
    while True:
        try:
            text += input("      ... " if text.strip() else "plylake> ") + "\n"
        except KeyboardInterrupt:
            print()
            text = ""
        except EOFError:
            print()
            return
        if text.strip("; \n").lower() in _LEAVING:
            return
        if _is_whole(text):
            yield text
            text = ""


def shell(workspace: Workspace, show: Callable[[duckdb.DuckDBPyRelation], None]) -> None:
    with suppress(ImportError):  # Windows has none, and its console edits lines by itself
        import readline  # noqa: F401
    connection, build, failures = connected(workspace)
    print("End a query with a semicolon. `show tables;` lists the tables, and `exit` leaves.")
    for query in _queries():
        try:
            with running(connection, workspace, build, failures, query) as rows:
                show(rows)
        except PlylakeError as error:
            print(f"Error: {printable(str(error))}", file=sys.stderr)
        except (KeyboardInterrupt, RuntimeError):  # the second is how DuckDB reports Ctrl-C
            connection.interrupt()
            print("Stopped.", file=sys.stderr)
