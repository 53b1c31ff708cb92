"""The dbt-duckdb plugin that dbt/profiles.yml names.

It is how a plain `dbt run` finds the lake, and how the incremental models are kept up to date.
"""

import threading
from contextlib import ExitStack
from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError

from plylake.support.errors import PlylakeError
from plylake.support.parallel import cores
from plylake.warehouse.catalog import Connection, LakeFiles, attach_lake
from plylake.warehouse.commits import reading
from plylake.warehouse.increments import Marts, Model
from plylake.warehouse.workspace import Workspace

BYTES_PER_MOVE = 1000  # of DuckDB's memory, while a slice is computed
MOST_MOVES = 4_000_000


def _slice_size(connection: Connection) -> int:
    query = "select parse_formatted_bytes(current_setting('memory_limit'))"
    ((limit,),) = connection.execute(query).fetchall()
    return min(int(limit) // BYTES_PER_MOVE, MOST_MOVES)


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._workspace = Workspace.open(plugin_config["home"])
        self._size = int(plugin_config["slice_moves"] or 0)
        self._until_dbt_ends, self._one_at_a_time = ExitStack(), threading.Lock()

    def configure_connection(self, conn: Connection) -> None:
        self._until_dbt_ends.enter_context(reading(self._workspace))
        conn.execute(f"set threads = {cores()}")
        attach_lake(conn, files := LakeFiles(self._workspace))
        self._marts = Marts(conn, files, self._size or _slice_size(conn))

    def store(self, target_config: Any) -> None:
        """Called by dbt/macros/increments.sql."""
        given = target_config.config
        try:
            with self._one_at_a_time:
                self._marts.start(given["incremental"], given["others"])
                self._marts.update(Model(**given["model"]))
        except (duckdb.Error, PlylakeError) as error:
            raise DbtRuntimeError(str(error)) from error
