"""How dbt finds the models, macros and tests that a user keeps in the workspace."""

import logging
import os
import shutil
from pathlib import Path

log = logging.getLogger(__name__)

_PROJECT = """\
name: workspace
model-paths: [dbt/models]
macro-paths: [dbt/macros]
test-paths: [dbt/tests]
models:
  workspace:
    +materialized: table
"""


def link_user_models(root: Path) -> None:
    """Make the workspace's dbt/ folder a package, in the folder where dbt looks for packages.

    The package only links to it, because `dbt deps` empties that folder. Naming it in the main
    project would be worse: dbt overwrites a model outside its project with the compiled SQL.
    """
    own, package = root / "dbt", root / "dbt_packages" / "workspace"
    (own / "models").mkdir(parents=True, exist_ok=True)
    for stray in own.glob("*.sql"):
        log.warning("dbt does not read %s. Move it to %s.", stray, own / "models")
    package.mkdir(parents=True, exist_ok=True)
    (package / "dbt_project.yml").write_text(_PROJECT)
    link = package / "dbt"
    if link.is_symlink():
        return
    shutil.rmtree(link, ignore_errors=True)
    try:
        link.symlink_to(os.path.relpath(own, package), target_is_directory=True)
    except OSError:  # Windows lets few users make links
        shutil.copytree(own, link)
