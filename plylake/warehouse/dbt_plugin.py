"""The dbt-duckdb plugin that dbt/profiles.yml names.

It shows dbt the lake and the marts, keeps the incremental models up to date, and commits a build
when dbt has succeeded. `plylake build` and a plain `dbt run` both go through it.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.flags import get_flags
from dbt_common.events.functions import fire_event
from dbt_common.events.types import Note
from dbt_common.exceptions import DbtRuntimeError

from plylake.support import bucket
from plylake.support.errors import Overtaken, PlylakeError, StoreFailure
from plylake.support.parallel import cores
from plylake.support.pools import ADDRESS, cluster_pool
from plylake.warehouse import log
from plylake.warehouse.batches import rows_in
from plylake.warehouse.catalog import Connection, LakeFiles, attach, lake_tables, literal, reaching
from plylake.warehouse.commits import reading
from plylake.warehouse.copying import columns_of, copying
from plylake.warehouse.dbt_process import ASKED, TRIAL
from plylake.warehouse.dbt_project import home_of
from plylake.warehouse.increments import Increments, Model
from plylake.warehouse.increments.cluster import Cluster
from plylake.warehouse.limits import limit_memory, memory_limit
from plylake.warehouse.marts import builds, freshness, publishing, runs
from plylake.warehouse.marts.builds import DATABASE, Parts
from plylake.warehouse.marts.descriptions import Graph
from plylake.warehouse.workspace import Workspace

BYTES_PER_MOVE = 1000  # of DuckDB's memory, while a slice is computed
MOST_MOVES = 4_000_000
_CHOOSING = ("SELECT", "EXCLUDE", "SELECTOR", "RESOURCE_TYPES")
_GOOD = ("success", "pass", "warn", "no-op")


def _tell(message: str) -> None:
    fire_event(Note(msg=message))


@contextmanager
def _naming_kinds() -> Iterator[None]:
    """dbt passes on only an error's text, in which `quoted_in` looks for these kinds."""
    try:
        yield
    except (Overtaken, StoreFailure) as error:
        raise DbtRuntimeError(f"{type(error).__name__}: {error}") from error
    except (duckdb.Error, PlylakeError, OSError) as error:
        raise DbtRuntimeError(str(error)) from error


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._project = Path(get_flags().PROJECT_DIR)
        self._workspace = Workspace.open(home_of(self._project))
        self._until_dbt_ends = ExitStack()

    def _code_parsed(self) -> dict[str, str]:
        given = (getattr(get_flags(), name, None) for name in ("VARS", "EMPTY", "SAMPLE"))
        return freshness.code_of(self._workspace.root, self._project, [*filter(None, given)])

    def _last_build(self) -> builds.Build:
        workspace, flags = self._workspace, get_flags()
        is_partial = flags.WHICH == "seed" or any(getattr(flags, x, None) for x in _CHOOSING)
        # A part of them would take the place of all.
        if is_partial and TRIAL not in os.environ and builds.are_a_releases(workspace):
            raise DbtRuntimeError(
                "The marts are an earlier release's. Run `plylake build`, or `dbt run` with no "
                "--select or --exclude, once."
            )
        publishing.sweep(workspace)
        is_full = bool(getattr(flags, "FULL_REFRESH", False))
        build = builds.sound(workspace, thorough=is_full)
        if is_full and not is_partial:
            runs.forget_hooks(build)
        return build

    def configure_connection(self, conn: Connection) -> None:
        self._until_dbt_ends.close()  # dbt tries again after a failure
        with _naming_kinds():
            self._connect(conn)

    def _connect(self, conn: Connection) -> None:
        workspace, path = self._workspace, os.environ.get(ASKED)
        asked = json.loads(Path(path).read_bytes()) if path else {}
        # Before the wait for the lock, in which the files that dbt has parsed may change.
        self._code = asked.get("code") or self._code_parsed()
        self._until_dbt_ends.enter_context(workspace.lock("dbt", thread_local=False))
        self._until_dbt_ends.enter_context(reading(workspace))
        for folder in (spill := workspace.scratch / "dbt_spill", workspace.scratch / "dbt_slices"):
            shutil.rmtree(folder, ignore_errors=True)
        memory = limit_memory(conn, memory_limit())
        conn.execute(
            f"""set threads = {cores()}; set temp_directory = {literal(str(spill))};
            set global parquet_metadata_cache = true"""
        )
        if asked.get("is_trifling"):  # waking threads would take longer than the work
            conn.execute(
                "set threads = 1; set async_threads = 0; set enable_external_file_cache = false"
            )
        self._connection, self._files = reaching(conn, workspace.root), LakeFiles(workspace)
        if asked:
            batches = map(Path, asked["batches"])
            self._files.batches = {batch: self._files.batches[batch] for batch in batches}
        self._build = self._last_build()
        self._build.erasures = asked["erasures"] if asked else log.erasures(workspace)
        self._parts, self._on_disk = Parts(workspace, self._build.number), self._build.files()
        attach(conn, "lake", lake_tables(workspace, self._files))
        conn.execute(f"attach ':memory:' as {DATABASE}; use {DATABASE}")
        runs.restore(conn, self._parts, self._build)
        self._increments = self._engine(memory)

    def _engine(self, memory: int) -> Increments:
        workspace, cluster, size = self._workspace, None, MOST_MOVES
        if address := os.environ.get(ADDRESS):
            pool = self._until_dbt_ends.enter_context(cluster_pool(address))
            cluster = Cluster(pool, self._parts, workspace.dealt, memory, _tell)
            moves = sum(bucket.side_by_side(rows_in, self._files.of("moves", None)))
            memory, size = cluster.memory, min(size, cluster.size_for(moves))
        return Increments(
            self._connection,
            self._parts,
            self._files,
            self._build,
            int(os.environ.get("PLYLAKE_SLICE_MOVES") or min(size, memory // BYTES_PER_MOVE)),
            workspace.scratch / "dbt_slices",
            cluster,
        )

    def configure_cursor(self, cursor: Connection) -> None:
        cursor.execute(f"use {DATABASE}")

    def _finish(self, graph: Graph, results: Sequence[Any], selected: Sequence[str]) -> None:
        ran = {
            each.node.unique_id: getattr(each.node, "compiled_code", None) or ""
            for each in results
            if each.node.resource_type in ("model", "seed")
        }
        wanted = {key for key in selected if key in graph and graph[key].get("relation_name")}
        models = {key for key in wanted if key.startswith(("model.", "seed."))}
        if not ran:
            return
        if models - ran.keys() or any(each.status not in _GOOD for each in results):
            _tell("Not everything succeeded, so the marts stay as they were.")
        elif trial := os.environ.get(TRIAL):
            query, path = json.loads(trial)
            self._connection.execute(
                copying(query, columns_of(self._connection, query), Path(path))
            )
        else:
            build = self._build
            runs.conclude(self._connection, self._parts, self._files, build, graph, ran, self._code)
            publishing.publish(self._workspace, build, self._on_disk)
        publishing.sweep(self._workspace)

    def store(self, target_config: Any) -> None:
        """Called by dbt/macros/increments.sql and finish.sql."""
        given: Mapping[str, Any] = target_config.config
        with _naming_kinds():
            if "model" in given:
                self._increments.update(Model(**given["model"]))
            else:
                self._finish(**given)
