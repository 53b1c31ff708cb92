"""The tables that are worth listing, with their columns and what each holds."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from plylake.warehouse.catalog import RELATIONS, quoted
from plylake.warehouse.copying import columns_of
from plylake.warehouse.marts.builds import Mart
from plylake.warehouse.queries import read_build
from plylake.warehouse.tables import worth_listing
from plylake.warehouse.workspace import Workspace


@cache
def _written() -> dict[str, dict[str, str]]:
    return dict(yaml.safe_load(Path(__file__).with_suffix(".yml").read_text("utf-8")))


def comments_on(table: str, marts: dict[str, Mart]) -> dict[str, str]:
    """By column, and under "" its own. dbt has those of the marts, and of a game's own facts."""
    if table in marts:
        return marts[table].comments
    kind, game, _ = RELATIONS.get(table, (table, None, None))
    moves = marts.get(f"{game}_moves")
    return (moves.comments if moves else {}) | _written()["everywhere"] | _written().get(kind, {})


def _place(table: str, marts: dict[str, Mart]) -> int:
    """The lake comes first, as its schema has it, then the marts, and then the results."""
    return (
        [*RELATIONS].index(table) if table in RELATIONS else len(RELATIONS) + (table not in marts)
    )


def tables_of(workspace: Workspace) -> list[dict[str, Any]]:
    with read_build(workspace) as (connection, build):
        marts = {f"{x.schema_name}.{x.name}".removeprefix("main."): x for x in build.marts.values()}
        found = []
        for table in sorted(worth_listing(connection, build), key=lambda x: _place(x, marts)):
            kinds = (
                marts[table].columns
                if table in marts
                else columns_of(connection, f"from {quoted(table)}")
            )
            comments = comments_on(table, marts)
            columns = [
                {"name": name, "type": kind, "description": comments.get(name)}
                for name, kind in kinds.items()
            ]
            found.append({"name": table, "description": comments.get(""), "columns": columns})
    return found
