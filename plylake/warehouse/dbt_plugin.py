"""The dbt-duckdb plugin that dbt/profiles.yml names. It is how a plain `dbt run` finds the lake."""

from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin

from plylake.warehouse.catalog import Connection, attach_lake
from plylake.warehouse.workspace import Workspace


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._workspace = Workspace.open(plugin_config["home"])

    def configure_connection(self, conn: Connection) -> None:
        attach_lake(conn, self._workspace)
