"""Gives a plain `dbt run` the games' packages and the workspace's, before it parses anything.

dbt imports every top-level module whose name starts with `dbt_`, in all projects.
"""

import os
from pathlib import Path

from dbt.flags import get_flags
from dbt.plugins import dbtPlugin


class Packages(dbtPlugin):
    def initialize(self) -> None:
        if self.project_name == "plylake" and not os.environ.get("PLYLAKE_PREPARED"):
            from plylake.warehouse.dbt_packages import warn_of_strays
            from plylake.warehouse.dbt_project import home_of
            from plylake.warehouse.dbt_runner import prepare
            from plylake.warehouse.workspace import Workspace

            prepare(workspace := Workspace.open(home_of(Path(get_flags().PROJECT_DIR))))
            warn_of_strays(workspace.root)


plugins = [Packages]
