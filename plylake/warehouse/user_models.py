"""How dbt finds the models that a user keeps in the workspace."""

import os
import shutil
from pathlib import Path

_USER_PROJECT = "name: workspace\nmodels:\n  workspace:\n    +materialized: table\n"


def link_user_models(user_models: Path, scratch: Path) -> None:
    """Make the workspace's own models a dbt package, in the folder where dbt looks for packages.

    The package only links to them, because `dbt deps` empties that folder. Naming them in
    `model-paths` would be worse: dbt overwrites a model outside its project with the compiled SQL.
    """
    package = scratch / "dbt_packages" / "workspace"
    package.mkdir(parents=True, exist_ok=True)
    user_models.mkdir(exist_ok=True)
    (package / "dbt_project.yml").write_text(_USER_PROJECT)
    models = package / "models"
    if models.is_symlink():
        return
    shutil.rmtree(models, ignore_errors=True)
    try:
        models.symlink_to(os.path.relpath(user_models, package), target_is_directory=True)
    except OSError:  # Windows lets few users make links
        shutil.copytree(user_models, models)
