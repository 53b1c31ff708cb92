"""The tables besides the lake's and the marts, and which of them all are worth listing."""

import re
from functools import cache

import polars as pl

from plylake.warehouse import estimates, rating_history, results, studies
from plylake.warehouse.catalog import Connection, any_files, has_rows, literal, types_of
from plylake.warehouse.dbt_packages import OWN
from plylake.warehouse.marts import views
from plylake.warehouse.marts.builds import Build, Mart
from plylake.warehouse.workspace import Workspace

DEFINITIONS = "model_definitions"
_INTERNAL = ("stg_", "int_", DEFINITIONS)

# Each one's columns, and its files under results/.
_RESULTS: dict[str, tuple[pl.Schema, str]] = {
    **results.TABLES,
    **studies.TABLES,
    "estimates": (estimates.SCHEMA, f"*/{estimates.FILE}"),
    "rating_history": (rating_history.SCHEMA, rating_history.FILES),
}


def result_tables(workspace: Workspace) -> dict[str, str]:
    """A query for each."""
    return {
        name: any_files(types_of(schema.to_frame().to_arrow().schema), workspace.results, pattern)
        for name, (schema, pattern) in _RESULTS.items()
    }


def _is_users(build: Build, mart: Mart) -> bool:
    return any(x.package == OWN and x.relation == mart.full_name for x in build.nodes.values())


def is_internal(build: Build, mart: Mart) -> bool:
    """A step on the way to the marts. It can be queried all the same."""
    return mart.name.startswith(_INTERNAL) and not _is_users(build, mart)


def worth_listing(connection: Connection, build: Build) -> list[str]:
    """The lake's tables, marts and results that have rows, and all of a user's models."""
    query = """
        select view_name, database_name from duckdb_views()
        where database_name in ('lake', 'results')
    """
    stored = connection.execute(query).fetchall()
    filled = {name for name, home in stored if has_rows(connection, f"from {home}.main.{name}")}

    if not build.marts:  # those of an earlier release, if any
        query = """
            select table_name from duckdb_tables() where schema_name = 'main' and estimated_size > 0
        """
        filled |= {
            x for (x,) in connection.execute(query).fetchall() if not x.startswith(_INTERNAL)
        }

    @cache
    def may_have_rows(key: str) -> bool:
        """A view is judged by its parents, since its first row can take long to find."""
        if (node := build.nodes.get(key)) is None:
            return key.rpartition(".")[2] in filled
        mart = build.marts.get(node.relation or "")
        return mart.rows > 0 if mart and mart.parts else any(map(may_have_rows, node.parents))

    for key, node in build.nodes.items():
        mart = build.marts.get(node.relation or "")
        if mart and not is_internal(build, mart) and (node.package == OWN or may_have_rows(key)):
            filled.add(f"{mart.schema_name}.{mart.name}".removeprefix("main."))
    return sorted(filled)


def prepared(connection: Connection, build: Build, query: str) -> str:
    """A user's query as it is to be run, with what it may ask of the catalogue in place."""
    if re.fullmatch(r"(?i)\s*show\s+tables[\s;]*", re.sub(r"--.*|(?s:/\*.*?\*/)", " ", query)):
        names = ", ".join(map(literal, worth_listing(connection, build)))
        return f"select unnest([{names}]::varchar[]) as name"
    if re.search(r"(?i)duckdb_|information_schema|pg_", query):
        views.describe(connection, build.marts.values())
    return query
