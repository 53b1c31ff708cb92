"""Remembering that nothing waits to be judged or rated, which takes seconds to find out."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plylake.rules.registry import installed
from plylake.support.files import replacing, stamp_of
from plylake.warehouse.batches import live_batches, tables_in
from plylake.warehouse.workspace import Workspace

_WORKED_OUT = {"facts", "judges", "policies", "policy_facts", "ratings"}


def _settings(workspace: Workspace) -> str:
    """All but the lake that decides the work: the code with its judges, and the site models."""
    package = Path(__file__).parents[1]
    others = {x.folder for x in installed() if x.folder and not x.folder.is_relative_to(package)}
    files = [*package.rglob("*.py"), *package.glob("games/*/shipped/*")]
    files += (x for folder in others for own in ("*.py", "shipped/*") for x in folder.glob(own))
    files += (*workspace.root.glob("models/*.zip"), *workspace.root.glob("ladders/*/*/*.txt"))
    variables = sorted(each for each in os.environ.items() if each[0].startswith("PLYLAKE_"))
    games = [spec.name for spec in installed()]
    return repr((games, variables, sorted((str(path), stamp_of(path)) for path in files)))


def _digest(settings: str, batches: list[Path]) -> str:
    return hashlib.sha256(repr((settings, batches)).encode()).hexdigest()


def is_clear(workspace: Workspace) -> bool:
    note = workspace.scratch / "judged.txt"
    now = _digest(_settings(workspace), live_batches(workspace))
    return note.exists() and note.read_bytes() == now.encode()


@contextmanager
def clearing(workspace: Workspace) -> Iterator[None]:
    """For a block that judges and rates all that there is. More may arrive meanwhile."""
    settings, before = _settings(workspace), set(live_batches(workspace))
    yield
    batches = live_batches(workspace)
    if all(tables_in(batch).keys() <= _WORKED_OUT for batch in batches if batch not in before):
        with replacing(workspace.scratch / "judged.txt") as draft:
            draft.write_text(_digest(settings, batches))
