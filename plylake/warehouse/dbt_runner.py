"""Run the dbt project beside the live database, and swap it in when it succeeds."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.user_models import link_user_models
from plylake.warehouse.workspace import Workspace

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the project inside the package. A checkout has it beside the package.
PROJECT = _PACKAGE / "dbt" if (_PACKAGE / "dbt").exists() else _PACKAGE.parent / "dbt"

# Collecting garbage less often saves dbt a tenth of its time.
_START = "import gc; gc.set_threshold(100_000); from dbt.cli.main import cli; cli()"


def _dbt(
    workspace: Workspace, database: Path, arguments: Sequence[str], advance: Callable[[int], None]
) -> None:
    logs = workspace.scratch / "dbt_logs"
    # -P keeps the current folder off the import path. The user's DBT_* settings are for their
    # own projects.
    command = [sys.executable, "-P", "-c", _START, *arguments]
    command += ["--project-dir", str(PROJECT), "--profiles-dir", str(PROJECT)]
    command += ["--target-path", str(workspace.scratch / "dbt_target")]
    command += ["--log-path", str(logs), "--log-format", "json"]
    environment = {name: value for name, value in os.environ.items() if name[:4] != "DBT_"}
    environment |= {"PLYLAKE_HOME": str(workspace.root), "PLYLAKE_DATABASE": str(database)}
    problems = []
    with subprocess.Popen(
        command,
        cwd=workspace.scratch,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            try:
                event = json.loads(line)["info"]
            except (ValueError, KeyError, TypeError):
                continue
            if event["name"] in ("LogModelResult", "LogTestResult"):
                advance(1)
            if event["name"] in ("RunResultFailure", "RunResultError", "MainEncounteredError"):
                problems.append(" ".join(event["msg"].split()))
    if process.returncode:
        raise PlylakeError(
            f"dbt failed, so the marts are as they were. {' '.join(problems[:2])} "
            f"(The whole log is {logs / 'dbt.log'}.)"
        )


@contextmanager
def draft_marts(workspace: Workspace, description: str, *arguments: str) -> Iterator[Path]:
    """Run a dbt command into a new database, which lasts until the block ends."""
    folder = workspace.scratch / "marts"
    with workspace.lock("dbt"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        link_user_models(workspace.root)
        draft = folder / workspace.database.name  # compiled SQL has the file's name in it
        try:
            with progress.task(description) as advance:
                _dbt(workspace, draft, ["--no-use-colors", *arguments], advance)
            if draft.with_suffix(".duckdb.wal").exists():  # dbt does not insist on its checkpoint
                duckdb.connect(draft).close()
            yield draft
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def rebuild_marts(workspace: Workspace, *, test: bool = False) -> None:
    """Any reader of a database file makes dbt fail, so it never works on the live one."""
    with draft_marts(workspace, "Building the marts with dbt", "build" if test else "run") as draft:
        # A log left by an interrupted `dbt run` would be replayed into the new file.
        workspace.database.with_suffix(".duckdb.wal").unlink(missing_ok=True)
        draft.replace(workspace.database)
