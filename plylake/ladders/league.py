"""Play a league into the lake, resuming it if some of its games are there."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Protocol

import polars as pl

from plylake.agents import league
from plylake.agents.field import Field
from plylake.ingest.corpora import BUILT_IN
from plylake.ingest.tables import Naming, as_map, game_tables
from plylake.judges.stated import EVALUATIONS
from plylake.rules.interface import Game
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices
from plylake.support.workers import Advance, spread
from plylake.warehouse.batches import live_files
from plylake.warehouse.rules import note_rules, require_rules
from plylake.warehouse.schema import OWN_SOURCE, Tables
from plylake.warehouse.workspace import Workspace, checked_name
from plylake.warehouse.writers import new_batch

TASKS_AT_ONCE = 4  # of a field's, for one worker


class Entrant(Protocol):
    @property
    def family(self) -> str: ...

    @property
    def dials(self) -> Mapping[str, float]: ...


def check_name(workspace: Workspace, game: Game, name: str) -> None:
    if checked_name(name, "a ladder's name") in (*BUILT_IN, OWN_SOURCE):
        raise PlylakeError(f"{name!r} is taken. Give the ladder another name.")
    if workspace.mappings(game.name, name).exists():
        raise PlylakeError(f"{name!r} is a corpus in this workspace. Give the ladder another name.")
    require_rules(workspace, game.name)
    note_rules(workspace, game.name)


def refuse_orphans(workspace: Workspace, game: Game, name: str, lost: object) -> None:
    """Call it before making a ladder's agents."""
    if live_files(workspace, "games", game.name, name):
        raise PlylakeError(
            f"The lake has games of {name!r}, but its agents ({lost}) are gone. Restore "
            "them, or give --name to start another ladder."
        )


def check_settings(name: str, stored: Mapping[str, object], asked: Mapping[str, object]) -> None:
    if stored != asked:
        flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in stored.items())
        raise PlylakeError(
            f"The ladder {name!r} was made with {flags}. Repeat those to extend it, or give "
            "--name to start another."
        )


def naming_of(workspace: Workspace, game: Game, name: str) -> Naming:
    return Naming(name, f"{game.name}/{name}", workspace.secret())


def players_of(
    names: Sequence[str], agents: Sequence[Entrant], training_runs: Sequence[str]
) -> pl.DataFrame:
    dials = pl.DataFrame([agent.dials for agent in agents], infer_schema_length=None)
    return pl.DataFrame(
        {
            "name": names,
            "family": [agent.family for agent in agents],
            "training_run": training_runs,
            "dials": as_map(dials.cast(pl.Float64), dials.columns),
        }
    )


def _play(
    game: Game, field: Field, naming: Naming, fixtures: pl.DataFrame, advance: Advance
) -> Tables:
    records = league.play_fixtures(field, fixtures, advance)
    return game_tables(game, records, naming, EVALUATIONS)[0]


def play_league(
    workspace: Workspace,
    game: Game,
    name: str,
    field: Field,
    players: pl.DataFrame,
    fixtures: pl.DataFrame,
) -> None:
    naming = naming_of(workspace, game, name)
    players = naming.with_player_ids(players)
    with new_batch(workspace, game.name, name) as writer:
        ids = naming.game_ids(game.name, fixtures["source_game_id"])
        played = [*writer.index.find(ids.to_list())["key"], *writer.bans.games]
        fixtures = fixtures.filter(~ids.is_in(played))
        if not (total := len(fixtures)):
            return
        parts = (fixtures[each] for each in slices(total, TASKS_AT_ONCE * field.games_per_task))
        with progress.task(f"Playing {total:,} games of {name}", total) as advance:
            play = partial(_play, game, field, naming)
            for tables in spread(play, parts, advance, holds_gil=game.holds_gil):
                writer.add({**tables, "players": players})
                writer.commit_if_due()
