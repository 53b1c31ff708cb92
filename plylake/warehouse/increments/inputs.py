"""The tables that a model's SQL reads, through any views, and that SQL on stand-ins for them."""

import re
from dataclasses import dataclass

from plylake.warehouse.catalog import RELATIONS, Connection, quoted
from plylake.warehouse.increments import ledger
from plylake.warehouse.increments.state import LAKE

_NAME = r'(?:"(?:[^"]|"")+"|\w+)'
# As dbt writes it, or as DuckDB keeps it in a view, which is without the view's own database.
_REFERENCE = re.compile(rf'(?<![\w".])(?:({_NAME})\.)?({_NAME})\.({_NAME})')
_VIEW_HEAD = re.compile(rf"\ACREATE VIEW (?:{_NAME}\.)*{_NAME} AS ")
_CATALOG = """
    select database_name, schema_name, table_name, null from duckdb_tables()
    where database_name = current_database()
    union all
    select database_name, schema_name, view_name, sql from duckdb_views()
    where database_name = current_database()
"""


def full_name(*parts: str) -> str:
    return ".".join(map(quoted, parts))


def database_of(marts: Connection) -> str:
    return str(marts.execute("select current_database()").fetchall()[0][0])


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if name[0] == '"' else name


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
        return LAKE if by_ledger else self.name


class Query:
    def __init__(self, marts: Connection, sql: str) -> None:
        self._marts, self._database = marts, database_of(marts)
        self._catalog = {row[:3]: row[3] for row in marts.execute(_CATALOG).fetchall()}
        self._stand_ins: dict[tuple[str, ...], str] = {}
        self.inputs: list[Input] = []
        self.views: dict[str, str] = {}  # each stand-in's SQL, parents first
        self.sql = self.on_stand_ins(sql)

    def _stand_in(self, parts: tuple[str, ...]) -> str:
        # It keeps its bare name if it can, which the SQL may use as an alias.
        name = parts[-1] + "'" * sum(each[-1] == parts[-1] for each in self._stand_ins)
        stand_in = self._stand_ins[parts] = full_name("temp", "main", name)
        if (view := self._catalog.get(parts)) and _VIEW_HEAD.match(view):
            self.views[stand_in] = self.on_stand_ins(_VIEW_HEAD.sub("", view).rstrip(";\n"))
        else:
            columns = tuple(self._marts.sql(f"from {full_name(*parts)}").columns)
            in_lake = parts[-1] if parts[0] == "lake" else None
            self.inputs.append(Input(full_name(*parts), columns, stand_in, in_lake))
        return stand_in

    def on_stand_ins(self, sql: str) -> str:
        def replaced(match: re.Match[str]) -> str:
            parts = tuple(map(_unquoted, match.groups(quoted(self._database))))
            if parts in self._catalog or (parts[:2] == ("lake", "main") and parts[2] in RELATIONS):
                return self._stand_ins.get(parts) or self._stand_in(parts)
            return match[0]

        return _REFERENCE.sub(replaced, sql)
