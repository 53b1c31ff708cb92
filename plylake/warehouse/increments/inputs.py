"""The tables that a model's SQL reads, through any views, and that SQL on stand-ins for them."""

import json
from dataclasses import dataclass

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import RELATIONS, Connection, Node, parsed, quoted
from plylake.warehouse.increments import ledger

MARTS = ("warehouse", "main")  # their database and schema
_CATALOG = """
    select database_name, schema_name, table_name, null from duckdb_tables()
    where database_name = current_database()
    union all
    select database_name, schema_name, view_name, sql from duckdb_views()
    where database_name = current_database()
"""


def full_name(*parts: str) -> str:
    return ".".join(map(quoted, parts))


@dataclass(frozen=True)
class Input:
    name: str  # in full
    columns: tuple[str, ...]
    stand_in: str  # a temporary view
    in_lake: str | None = None  # its relation there

    @property
    def state_name(self) -> str:
        """Of the state whose log tells its changes, if it has one."""
        by_ledger = self.in_lake and RELATIONS[self.in_lake][0] in ledger.TABLES
        return ledger.LAKE if by_ledger else self.name


class Query:
    def __init__(self, marts: Connection, sql: str) -> None:
        self._marts = marts
        self._catalog = {row[:3]: row[3] for row in marts.execute(_CATALOG).fetchall()}
        self._catalog |= {("lake", "main", name): None for name in RELATIONS}
        self._stand_ins: dict[tuple[str, ...], str] = {}
        self.inputs: list[Input] = []
        self.views: dict[str, str] = {}  # each stand-in's SQL, parents first
        self.sql = self._on_stand_ins(sql)

    def stand_in(self, *parts: str) -> str:
        """The name of the temporary view for a table or a view."""
        if parts not in self._stand_ins:
            # It keeps its bare name if it can, which the SQL may use as an alias.
            name = parts[-1] + "'" * sum(each[-1] == parts[-1] for each in self._stand_ins)
            self._stand_ins[parts], stand_in = name, full_name("temp", "main", name)
            if view := self._catalog[parts]:  # CREATE VIEW name AS select
                self.views[stand_in] = self._on_stand_ins(view.partition(" AS ")[2])
            else:
                columns = tuple(self._marts.sql(f"from {full_name(*parts)}").columns)
                in_lake = parts[-1] if parts[0] == "lake" else None
                self.inputs.append(Input(full_name(*parts), columns, stand_in, in_lake))
        return self._stand_ins[parts]

    def _redirected(self, node: Node) -> Node:
        # DuckDB keeps a view's SQL without the name of the view's own database.
        if node.get("type") == "BASE_TABLE":
            parts = (MARTS[0], *node["qualified_name"]["path"])[-3:]
            if parts in self._catalog:
                node["qualified_name"]["path"] = path = ["temp", "main", self.stand_in(*parts)]
                node["catalog_name"], node["schema_name"], node["table_name"] = path
        elif node.get("type") == "COLUMN_REF":  # it may be named by way of its table
            *table, column = node["column_names"]
            if (parts := (MARTS[0], *table)[-3:]) in self._catalog:
                node["column_names"] = [self.stand_in(*parts), column]
        return node

    def _on_stand_ins(self, sql: str) -> str:
        if (tree := parsed(self._marts, sql, self._redirected)) is None:
            raise PlylakeError("An incremental model is one select, and a pivot lists its values.")
        found = self._marts.execute("select json_deserialize_sql(?)", [json.dumps(tree)])
        return str(found.fetchall()[0][0])
