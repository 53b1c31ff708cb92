"""Run the dbt project beside the live database, and swap it in when it succeeds."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.files import copy_quickly, sync
from plylake.warehouse.catalog import literal, new_connection
from plylake.warehouse.dbt_packages import PROJECT, warn_of_strays, write_packages
from plylake.warehouse.freshness import inputs_of, is_fresh, note_built
from plylake.warehouse.increments import drop_all_but_incremental
from plylake.warehouse.workspace import Workspace

# Collecting garbage less often saves dbt a tenth of its time.
_START = """
import gc, sys
gc.set_threshold(100_000)
from plylake.support.pools import end_with
end_with(int(sys.argv.pop(1)))
from dbt.cli.main import cli
cli()
"""
_RESULTS = ("LogModelResult", "LogTestResult")
_WITHOUT_A_CAUSE = ("LogCancelLine", "LogSkipBecauseError", "MainStackTrace")


def _dbt(
    workspace: Workspace,
    settings: Mapping[str, str],
    arguments: Sequence[str],
    advance: Callable[[int], None],
) -> None:
    if sys.version_info >= (3, 14):  # uv installs plylake there, whatever its bound says
        raise PlylakeError("dbt does not run on this Python. Install plylake on 3.11 to 3.13.")
    logs = workspace.scratch / "dbt_logs"
    # -P keeps the current folder off the import path. The user's DBT_* settings are for their
    # own projects.
    command = [sys.executable, "-P", "-c", _START, str(os.getpid()), *arguments]
    command += ["--project-dir", str(PROJECT), "--profiles-dir", str(PROJECT)]
    command += ["--target-path", str(workspace.scratch / "dbt_target")]
    command += ["--log-path", str(logs), "--log-format", "json", "--fail-fast", "--no-write-json"]
    command += ["--log-format-file", "text", "--log-level-file", "info"]
    environment = {name: value for name, value in os.environ.items() if name[:4] != "DBT_"}
    environment |= {"PLYLAKE_HOME": str(workspace.root), **settings}
    environment["PYTHONIOENCODING"] = "utf-8"
    errors: list[str] = []
    last_words = deque[str](maxlen=1)  # outside its log, as when Python or a library crashes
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
                last_words.extend(filter(None, [line.strip()]))
                continue
            if event["name"] in _RESULTS:
                advance(1)
            elif event["level"] == "error" and event["name"] not in _WITHOUT_A_CAUSE:
                errors.append(" ".join(event["msg"].split()))
    if code := process.returncode:
        killed = (
            f"It was ended by signal {-code}, perhaps for lack of memory: try a lower --memory."
        )
        said = [*errors[:2]] or [*last_words] or [f"It ended with status {code}."]
        cause = " ".join([*last_words, killed] if code < 0 else said)
        where = f" (The whole log is {logs / 'dbt.log'}.)" if errors else ""
        raise PlylakeError(f"dbt failed, so the marts are as they were. {cause}{where}")


def check_memory(memory: str | None) -> None:
    if memory is not None and not re.fullmatch(r"(?i)[0-9]+(\.[0-9]+)? ?[MGT]i?B", memory):
        raise PlylakeError(f"{memory!r} is not an amount of memory, such as 4GB or 500MB.")


def _copy_marts(workspace: Workspace, draft: Path) -> None:
    """Leaves no copy of marts that are missing, damaged or being written."""
    try:
        with new_connection() as connection:  # which keeps writers out
            connection.execute(f"attach {literal(str(workspace.database))} as live (read_only)")
            copy_quickly(workspace.database, draft)
        with duckdb.connect(draft) as marts:
            drop_all_but_incremental(marts)
    except duckdb.Error:
        draft.unlink(missing_ok=True)
        draft.with_suffix(".duckdb.wal").unlink(missing_ok=True)


@contextmanager
def draft_marts(
    workspace: Workspace,
    description: str,
    *arguments: str,
    full: bool = False,
    memory: str | None = None,
) -> Iterator[Path]:
    """Run a dbt command on a copy of the marts, or with `full` on none, for this block only."""
    folder = workspace.database.with_suffix(".draft")  # a rename cannot cross file systems
    with workspace.lock("dbt"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        write_packages(workspace.root)
        draft = folder / workspace.database.name  # compiled SQL has the file's name in it
        settings = {"PLYLAKE_DATABASE": str(draft)} | ({"PLYLAKE_MEMORY": memory} if memory else {})
        try:
            with progress.task(description) as advance:
                if not full:
                    _copy_marts(workspace, draft)
                _dbt(workspace, settings, ["--no-use-colors", *arguments], advance)
            if draft.with_suffix(".duckdb.wal").exists():  # dbt does not insist on its checkpoint
                with duckdb.connect(draft) as marts:
                    marts.execute("checkpoint")
            yield draft
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def rebuild_marts(
    workspace: Workspace, *, test: bool = False, full: bool = False, memory: str | None = None
) -> bool:
    """False if they were up to date.

    Any reader of a database file makes dbt fail, so it never works on the live one.
    """
    warn_of_strays(workspace.root)
    with workspace.lock("dbt"):
        write_packages(workspace.root)
        inputs = inputs_of(workspace)
        if not (test or full) and is_fresh(workspace, inputs):
            return False
    description, command = "Building the marts with dbt", "build" if test else "run"
    with draft_marts(workspace, description, command, full=full, memory=memory) as draft:
        sync(draft)
        # A log left by an interrupted `dbt run` would be replayed into the new file.
        workspace.database.with_suffix(".duckdb.wal").unlink(missing_ok=True)
        draft.replace(workspace.database)
        note_built(workspace, inputs if inputs == inputs_of(workspace) else None)
    return True
