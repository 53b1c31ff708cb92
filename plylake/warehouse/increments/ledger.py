"""What the marts remember between runs, in a schema of their own database.

Each table has a state. The lake's goes with a ledger, which has a digest of each game's rows in
each batch, and so tells which games have changed and which batches hold them. Digests add up, so a
game whose rows have only moved to another batch is known not to have changed.
"""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import duckdb

from plylake.warehouse.batches import part_of
from plylake.warehouse.catalog import RELATIONS, Connection, LakeFiles, literal, quoted
from plylake.warehouse.schema import FORMAT_VERSION

SCHEMA = "increments"
LAKE = "lake"  # the state of all the lake's tables that have a row's game

_CREATE_STATES = f"""
    create schema if not exists {SCHEMA};
    create table if not exists {SCHEMA}.states (
        name varchar, signature varchar, version varchar, previous varchar, seen varchar
    );
"""

GAMES = f"{SCHEMA}.games"
TABLES = ("games", "seats", "moves", "telemetry", "regrets", "facts")
MOST_CHANGED = 0.5  # of the games; beyond it, starting afresh is quicker

_BATCHES = f"{SCHEMA}.batches"
_SIGNATURE = f"{FORMAT_VERSION} {duckdb.__version__}"  # whose hashes may change
_CREATE_LEDGER = f"""
    create or replace table {_BATCHES} (batch varchar);
    create or replace table {GAMES} (
        batch varchar, game varchar, source varchar, game_id bigint,
        digest bigint, n_rows bigint, source_order bigint
    );
"""
_LOG = f"""
    create or replace temp table _changed as
    select game, source, game_id from {GAMES}
    where batch in $new or batch in $gone
    group by all having sum(if(batch in $new, digest, -digest)) != 0
"""


@dataclass(frozen=True)
class State:
    """A table's log names the rows that differ between its `previous` version and this one."""

    name: str
    signature: str  # of how it is made
    version: str = field(default_factory=lambda: secrets.token_hex(8))
    previous: str | None = None
    # For each input, its version, or where it has none, a digest for each `game`.
    seen: dict[str, str | dict[str, str]] = field(default_factory=dict)

    @property
    def log(self) -> str:
        return f"{SCHEMA}.{quoted('log of ' + self.name)}"


def load_states(marts: Connection) -> dict[str, State]:
    marts.execute(_CREATE_STATES)
    rows = marts.execute(f"from {SCHEMA}.states").fetchall()
    return {row[0]: State(row[0], row[1], row[2], row[3], json.loads(row[4])) for row in rows}


def save_state(marts: Connection, state: State) -> None:
    marts.execute(f"delete from {SCHEMA}.states where name = ?", [state.name])
    row = [state.name, state.signature, state.version, state.previous, json.dumps(state.seen)]
    marts.execute(f"insert into {SCHEMA}.states values (?, ?, ?, ?, ?)", row)


def drop_state(marts: Connection, state: State) -> None:
    marts.execute(f"delete from {SCHEMA}.states where name = ?", [state.name])
    marts.execute(f"drop table if exists {state.log}")


def row_hash(excluded: str = "") -> str:
    columns = f"* exclude ({excluded})" if excluded else "*"
    return f"hash(hash(*columns({columns})))"


def _name(batch: Path) -> str:
    return "/".join(map(part_of, (batch.parents[1], batch.parent, batch)))


def _enter(marts: Connection, files: LakeFiles, batches: Sequence[Path]) -> None:
    for folder, of_source in groupby(batches, lambda batch: batch.parent):
        own, game, parts = list(of_source), part_of(folder.parent), []
        for table in TABLES:
            relation = f"{game}_{table}" if f"{game}_{table}" in RELATIONS else table
            place = "source_order" if table == "games" else "null"
            parts.append(
                f"""select batch, game_id, sum({row_hash("game, source, batch")} >> 24) as digest,
                    count(*) as n_rows, max({place}) as place
                from ({files.select(marts, relation, own)})
                where game_id is not null group by batch, game_id"""
            )
        game, source = literal(game), literal(part_of(folder))
        marts.execute(
            f"""insert into {GAMES}
            select concat_ws('/', {game}, {source}, batch), {game}, {source}, game_id,
                sum(digest), max(n_rows), max(place)
            from ({" union all ".join(parts)}) group by batch, game_id order by batch"""
        )


def update_ledger(marts: Connection, files: LakeFiles, state: State | None) -> State:
    if is_new := state is None or state.signature != _SIGNATURE:
        marts.execute(_CREATE_LEDGER)
    state = State(LAKE, _SIGNATURE) if is_new or state is None else state
    live = {_name(batch): batch for batch in files.batches}
    known = {name for (name,) in marts.execute(f"from {_BATCHES}").fetchall()}
    new, gone = sorted(live.keys() - known), sorted(known - live.keys())
    _enter(marts, files, [live[name] for name in new])
    if not is_new and (new or gone):
        marts.execute(_LOG, {"new": [*new, ""], "gone": [*gone, ""]})
        ((changed,),) = marts.execute("select count(*) from _changed").fetchall()
        ((games,),) = marts.execute(f"select count(source_order) from {GAMES}").fetchall()
        if changed:
            marts.execute(f"create or replace table {state.log} as from _changed")
            previous = state.version if changed <= MOST_CHANGED * games else None
            state = State(LAKE, _SIGNATURE, previous=previous)
    for table in (GAMES, _BATCHES) if gone else ():
        marts.execute(f"delete from {table} where batch in ?", [gone])
    marts.execute(f"insert into {_BATCHES} select unnest(?::varchar[])", [new])
    save_state(marts, state)
    return state


def batches_with(marts: Connection, files: LakeFiles, games: str) -> list[Path]:
    """`games` is a table with `game_id`."""
    query = f"select distinct batch from {GAMES} semi join {games} using (game_id)"
    names = {name for (name,) in marts.execute(query).fetchall()}
    return [batch for batch in files.batches if _name(batch) in names]
