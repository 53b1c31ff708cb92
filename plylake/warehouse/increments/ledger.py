"""Which games have changed in the lake since the marts last saw it, and which batches hold them.

The ledger has a digest of each game's rows in each batch. Digests add up, so a game whose rows have
only moved to another batch is known not to have changed.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import duckdb

from plylake.warehouse.batches import part_of
from plylake.warehouse.catalog import RELATIONS, Connection, LakeFiles, literal
from plylake.warehouse.increments.state import LAKE, SCHEMA, State, log_of, new_version, save_state
from plylake.warehouse.schema import FORMAT_VERSION

GAMES = f"{SCHEMA}.games"
TABLES = ("games", "seats", "moves", "telemetry", "regrets", "facts")
MOST_CHANGED = 0.5  # of the games; beyond it, starting afresh is quicker

_BATCHES = f"{SCHEMA}.batches"
_SIGNATURE = f"{FORMAT_VERSION} {duckdb.__version__}"  # whose hashes may change
_CREATE = f"""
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
        marts.execute(_CREATE)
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
            marts.execute(f"create or replace table {log_of(LAKE)} as from _changed")
            previous = state.version if changed <= MOST_CHANGED * games else None
            state = replace(state, version=new_version(), previous=previous)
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
