"""Shows a build to DuckDB as views, the same for dbt, queries and the catalogue."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import duckdb

from plylake.warehouse.catalog import Connection, create_views, literal, quoted
from plylake.warehouse.marts.builds import DATABASE, Build, Mart, Parts, full_name

_RELATIONS = f"""
    select schema_name, table_name, null from duckdb_tables() where database_name = '{DATABASE}'
    union all
    select schema_name, view_name, sql from duckdb_views() where database_name = '{DATABASE}'
"""


def show(connection: Connection, parts: Parts, marts: Iterable[Mart]) -> None:
    create_views(connection, {mart.full_name: mart.view or parts.select(mart) for mart in marts})


def define(connection: Connection, build: Build) -> None:
    """Users' macros and types, in the current database, once the marts are shown."""
    for statement in build.statements:
        with suppress(duckdb.Error):  # what it reads is gone
            connection.execute(statement)


def describe(connection: Connection, marts: Iterable[Mart]) -> None:
    """This reads each one's columns, which takes a while."""
    for mart in marts:
        name = mart.full_name
        statements = (
            f"comment on {f'column {name}.{quoted(column)}' if column else f'view {name}'} "
            f"is {literal(text)}"
            for column, text in mart.comments.items()
        )
        with suppress(duckdb.Error):  # a view whose parent has changed under it
            connection.execute(";".join(statements))


def relations_in(
    connection: Connection, stored: Mapping[str, Mart]
) -> dict[tuple[str, str], Mart | str | None]:
    """By schema and name: the mart that a view shows, any other's select, or None for a table."""
    found: dict[tuple[str, str], Mart | str | None] = {}
    for schema, name, sql in connection.execute(_RELATIONS).fetchall():
        mart = stored.get(full_name(name, schema))
        is_shown = sql and mart and mart.parts and mart.parts[0].name in sql
        found[schema, name] = mart if is_shown else sql and sql.partition(" AS ")[2].rstrip(";")
    return found
