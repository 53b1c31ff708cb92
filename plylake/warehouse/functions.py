"""The functions that a user's query may call: `player_id`, `agent_id` and `position_key`."""

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Any

from plylake.rules.registry import get_game
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest
from plylake.warehouse.catalog import Connection
from plylake.warehouse.register import Directory
from plylake.warehouse.workspace import Workspace


def _position_key(game: str | None, setup: str | None) -> int:
    # Here, since a query that names no position has no need to load Numba.
    from plylake.rules.facts import position_key

    rules = get_game(str(game))
    try:
        return position_key(rules, rules.position(setup))
    except ValueError as error:
        raise PlylakeError(f"{str(setup)[:100]!r} is not a position in {game}: {error}.") from error


def add_functions(
    connection: Connection, workspace: Workspace, namespaces: Callable[[], Collection[str]]
) -> list[PlylakeError]:
    """Returns a list that collects their errors, which DuckDB would bury in a traceback."""
    failures: list[PlylakeError] = []

    def add(name: str, function: Callable[[Any, Any], int | None], **options: Any) -> None:
        def call(first: Any, second: Any) -> int | None:
            try:
                return function(first, second)
            except PlylakeError as error:
                failures.append(error)
                raise

        connection.create_function(name, call, ["varchar", "varchar"], "bigint", **options)

    directory, known = Directory(workspace), cache(namespaces)

    def find(namespace: str, name: str, *, agent: bool | None = None) -> int:
        if namespace not in known():  # the id would be nobody's, and the query would find nothing
            raise PlylakeError(
                f"No source has the namespace {namespace[:100]!r}.{nearest(namespace, known())}"
            )
        return directory.player_ids(namespace, name, agent=agent)[0]

    add("player_id", find)
    add("agent_id", partial(find, agent=True))
    # As in `games`, a null setup is the usual start.
    add("position_key", _position_key, null_handling="special")
    return failures
