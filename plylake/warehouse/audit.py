"""What is wrong with the lake's files, and with its rows."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from plylake.support.errors import PlylakeError
from plylake.warehouse.bans import Bans
from plylake.warehouse.batches import (
    FORMAT_KEY,
    MANIFEST,
    damaged,
    manifest_of,
    naming_damage,
    part_of,
    row_groups,
    tables_in,
    verify,
)
from plylake.warehouse.catalog import Connection, LakeFiles, file_list
from plylake.warehouse.schema import BOOKKEEPING, FACTS, TABLES, table_of
from plylake.warehouse.workspace import Workspace

_KEYS = {name: table_of(name, "").key for name in (*TABLES, "facts")}
_STORED = {*_KEYS, *BOOKKEEPING}
_OF_A_GAME = ("seats", "moves", "telemetry", "regrets", "facts")
_OF_A_PLAYER = ("seats", "moves", "telemetry", "ratings", "players")

# Each query gives the rows that are wrong.
_FAULTS = {
    **{
        f"keys that stand twice in `{name}`": f"""
            select {", ".join(key)} from ({{{name}}}) group by all having count(*) > 1"""
        for name, key in _KEYS.items()
        if key
    },
    **{
        f"rows of `{name}` whose game is missing": f"""
            from ({{{name}}}) anti join ({{games}}) using (game_id) where game_id is not null"""
        for name in _OF_A_GAME
    },
    "games that have more or fewer moves than their `n_moves`": """
        from ({games}) left join (select game_id, count(*) as n from ({moves}) group by 1)
            using (game_id)
        where coalesce(n, 0) != coalesce(n_moves, 0)""",
    "moves and facts beyond their game's last move": """
        from (select game_id, ply from ({moves}) union all select game_id, ply from ({facts}))
        join ({games}) using (game_id) where ply not between 0 and n_moves - 1""",
    "games that have no seats": "from ({games}) anti join ({seats}) using (game_id)",
    "games that are void": "from ({games}) where game_id in (select unnest($games::bigint[]))",
    **{
        f"rows of `{name}` that are an erased player's (run `erase` again)": f"""
            from ({{{name}}}) where player_id in (select unnest($players::bigint[]))"""
        for name in _OF_A_PLAYER
    },
}
_OF_SHARES = {
    "keys that stand twice in `shares`": f"""
        select {", ".join(BOOKKEEPING["shares"].key)} from ({{shares}}) group by all
        having count(*) > 1""",
    "rows of `shares` that are an erased player's (run `erase` again)": """
        from ({shares}) anti join ({games}) using (game_id)
        where list_has_any(name_ids, $players::bigint[])""",
}


def stray_files(workspace: Workspace) -> Iterator[str]:
    """Parquet files that a reader's glob might take for the lake's."""
    own = set(workspace.lake.glob("game=*/source=*/batch=*/*.parquet"))
    for path in sorted(workspace.lake.rglob("*.parquet")):
        if path not in own or path.stem not in _STORED:
            yield f"{path} is none of the lake's tables. Move it out of the lake."


def _check_columns(path: Path, game: str) -> None:
    with naming_damage(path):
        stored = pq.read_schema(path)
    schema = table_of(path.stem, game).schema
    for field in schema:
        if field.name in stored.names:
            if (kind := stored.field(field.name).type) != field.type:
                raise damaged(path, f"its {field.name} is {kind}, not {field.type}")
        elif path.stem != "facts" or (field.name in FACTS.names and not field.nullable):
            raise damaged(path, f"it has no {field.name}")


def damage_in(batch: Path) -> str | None:
    tables = [path for name, path in tables_in(batch).items() if name in _STORED]
    try:
        verify(batch)
        for path in tables:
            _check_columns(path, part_of(batch.parents[1]))
            if manifest_of(batch) is None:  # with no checksum, only decoding it can tell
                if (pq.read_schema(path).metadata or {}).get(FORMAT_KEY.encode()) != b"1":
                    raise damaged(batch / MANIFEST, "it is missing")
                for _ in row_groups(path):
                    continue
    except PlylakeError as error:
        return str(error)
    return None if tables else f"{batch} is empty. Restore it."


def faults_in(connection: Connection, files: LakeFiles, bans: Bans) -> Iterator[str]:
    """`files` are one source's."""
    tables, faults = {name: files.select(connection, name) for name in _KEYS}, _FAULTS
    if shares := [each["shares"] for each in files.batches.values() if "shares" in each]:
        tables["shares"] = f"from read_parquet({file_list(shares)}, hive_partitioning = false)"
        faults = faults | _OF_SHARES
    for fault, query in faults.items():
        lists = {"games": list(bans.games), "players": list(bans.players)}
        given = {name: ids for name, ids in lists.items() if f"${name}" in query}
        if all(given.values()):
            counting = f"select count(*) from ({query.format(**tables)})"
            if count := connection.execute(counting, given).fetchall()[0][0]:
                yield f"{fault}: {count:,}"
