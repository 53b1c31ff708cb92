"""Gives a plain `dbt run` the games' packages and the workspace's, before it parses anything.

dbt imports every top-level module whose name starts with `dbt_`, in all projects.
"""

import os
from pathlib import Path

from dbt.flags import get_flags
from dbt.plugins import dbtPlugin


class Packages(dbtPlugin):
    def initialize(self) -> None:
        if self.project_name == "plylake":
            from plylake.warehouse.dbt_packages import warn_of_strays, write_packages
            from plylake.warehouse.workspace import Workspace

            home = os.environ.get("PLYLAKE_HOME", "../plylake-data")  # as in dbt_project.yml
            write_packages(root := Workspace.open(Path(get_flags().PROJECT_DIR) / home).root)
            warn_of_strays(root)


plugins = [Packages]
