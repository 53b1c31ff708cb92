"""Telling that the marts are what a build would make, so that dbt need not start."""

import hashlib
import re
from importlib.metadata import version
from pathlib import Path

from plylake.support.files import replacing, stamp_of
from plylake.warehouse.batches import live_batches
from plylake.warehouse.dbt_packages import PROJECT
from plylake.warehouse.workspace import Workspace

# SQL that may read a file, the environment or the clock, which change without the lake changing.
_REACHES_OUTSIDE = re.compile(
    rb"""(?ix) \b(read_\w+ | \w+_scan | glob | env_var | getenv | now | today) \s* \(
    | \b(current_date | current_time\w* | localtime\w* | run_started_at | attach | copy) \b
    | \b(from | join) \s+ ("[^"]*\.[^"]*" | ') | external_location"""
)


def _files(*folders: Path) -> list[Path]:
    paths = (path for folder in folders for path in folder.rglob("*"))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def inputs_of(workspace: Workspace) -> str | None:
    """A digest of all that the marts come from, or None if that cannot be told.

    The workspace's packages must be up to date.
    """
    for path in _files(workspace.root / "dbt_packages" / "workspace"):
        if path.suffix == ".py" or _REACHES_OUTSIDE.search(path.read_bytes()):
            return None
    code = (*(PROJECT / each for each in ("models", "macros")), Path(__file__).parent)
    files = [*PROJECT.glob("*.yml"), *_files(*code, workspace.root / "dbt_packages")]
    versions = [version(each) for each in ("duckdb", "dbt-core", "dbt-duckdb")]
    digest = hashlib.sha256(repr((versions, files, live_batches(workspace))).encode())
    for path in files:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _note(workspace: Workspace, inputs: str | None) -> tuple[Path, str]:
    """A plain `dbt run` writes the database too, and may have built only some of it."""
    return workspace.scratch / "built.txt", f"{inputs} {stamp_of(workspace.database)}"


def note_built(workspace: Workspace, inputs: str | None) -> None:
    path, text = _note(workspace, inputs)
    with replacing(path) as draft:
        draft.write_text(text)


def is_fresh(workspace: Workspace, inputs: str | None) -> bool:
    path, text = _note(workspace, inputs)
    return bool(inputs) and path.exists() and path.read_bytes() == text.encode()
