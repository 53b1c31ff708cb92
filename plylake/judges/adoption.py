"""Which judge a workspace uses for a game, and whom that judge may score."""

import logging
from datetime import UTC, datetime

import polars as pl

from plylake.judges.finding import (
    RULES,
    choices_of,
    find_judge,
    keep_judge,
    name_of,
    shipped_judge,
)
from plylake.judges.protocol import Judge
from plylake.rules.interface import Game
from plylake.rules.registry import spec_of
from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection, fetch, has_rows
from plylake.warehouse.queries import read_lake
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import appending

log = logging.getLogger(__name__)


def adopted(workspace: Workspace, game: Game, *, but: str = "") -> str | None:
    """The version last chosen, passing over the judges called `but`."""
    query = "select arg_max(judge, chosen_at) from judges where game = ? and judge not like ?"
    with read_lake(workspace) as lake:
        version: str | None = fetch(lake, query, [game.name, f"{but}-%"]).item()
        return version


def current_judge(workspace: Workspace, game: Game, name: str | None = None) -> Judge:
    """The shipped one of that name, else of the name last used.

    A game that has none is judged by its last ladder's reference.
    """
    version = adopted(workspace, game)
    wishes = (each for each in (name, name_of(version)) if each in choices_of(game.name))
    judge = shipped_judge(game, next(wishes, None))
    if not spec_of(game.name).judges and name_of(judge.version) != RULES:
        version = adopted(workspace, game, but=RULES)
        return find_judge(workspace, game, version) if version else judge
    return judge


def adopt_judge(workspace: Workspace, judge: Judge) -> None:
    """Record that the marts are to use this judge's facts. The caller holds the lock `judge`."""
    keep_judge(workspace, judge)
    if (current := adopted(workspace, judge.game)) == judge.version:
        return
    if current is not None:
        log.warning(
            "The judge changes from %s to %s. The marts will hold only the moves that it has "
            "judged, and models must be trained again to be evaluated.",
            current,
            judge.version,
        )
    row = {"judge": judge.version, "chosen_at": datetime.now(UTC).replace(tzinfo=None)}
    with appending(workspace, judge.game.name, OWN_SOURCE) as writer:
        writer.write("judges", pl.DataFrame([row]))


def refuse_contestant(lake: Connection, judge: Judge, source: str) -> None:
    query = "select 1 from players where game = ? and source = ? and training_run in ?"
    if has_rows(lake, query, [judge.game.name, source, list(judge.training_runs)]):
        raise PlylakeError(
            f"The agents in {source!r} come from the judge's own training run, so it would "
            "favour them. Make a ladder with another seed."
        )
