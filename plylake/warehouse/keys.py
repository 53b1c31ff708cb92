"""Which keys a source holds, and in which batch, so that ingest need not read the source.

The index is a SQLite file in scratch/. It is only a cache: it catches up with the batches whenever
it is opened. It also keeps ingest's bookmarks, which hold only as long as the batches do.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.batches import manifest_of, naming_damage, part_of, scan, tables_in
from plylake.warehouse.schema import TABLES

Keys = Mapping[str, Collection[int]]  # from `key_of`, by table

# The tables whose rows stand alone, each with a figure that tells a duplicate from a correction.
FIGURES = {
    "games": "n_moves",
    "ratings": "rating",
    "telemetry": "value",
    "players": "family",
    "rejects": "position",
}

_STAMP = f"1 {pl.__version__}"  # Polars's hashes may change with its version
_SCHEMA = """
    create table if not exists keys (key integer primary key, figure integer, batch integer);
    create table if not exists batches (id integer primary key, name text, next_place integer);
    create table if not exists notes (name text primary key, text text);
"""
_FOUND = """
    select keys.key, figure, name from keys join batches on batch = id
    where keys.key in (select value from json_each(?))
"""


def _hash(*columns: str | pl.Expr) -> pl.Expr:
    return pl.struct(*columns).hash().reinterpret(signed=True)


def key_of(table: str) -> pl.Expr:
    """One number for a row's key. The row must have the schema's types."""
    if table == "games":
        return pl.col("game_id")
    return _hash(pl.lit(table).alias("table"), *TABLES[table].key)


def keyed(table: str, rows: pl.DataFrame, seats: pl.DataFrame | None = None) -> pl.DataFrame:
    """Each row's `key` and `figure`. A game's figure also covers who played."""
    figure = _hash(FIGURES[table])
    if seats is not None:
        who = _hash(pl.col("seat").cast(pl.Int64), pl.col("player_id").cast(pl.Int64)) // 2**16
        players = seats.group_by("game_id").agg(who=who.sum())
        rows = rows.join(players, "game_id", "left", maintain_order="left")
        figure = _hash(FIGURES[table], "who")
    return rows.select(key=key_of(table), figure=figure)


class KeyIndex:
    """Changes last only if `commit` follows."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._database = connection
        self._draft: int | None = None

    def catch_up(self, batches: Sequence[Path]) -> None:
        self._database.executescript(_SCHEMA)
        if self.note("stamp") != _STAMP:
            for table in ("keys", "batches", "notes"):
                self._database.execute(f"delete from {table}")
        indexed = {name for (name,) in self._database.execute("select name from batches")}
        arrived = [batch for batch in batches if part_of(batch) not in indexed]
        if gone := indexed - set(map(part_of, batches)):
            manifests = filter(None, map(manifest_of, arrived))
            if gone - {name for each in manifests for name in each.supersedes}:
                self._database.execute("delete from notes")
            self.supersede(gone, None)
            self._database.execute("delete from keys where batch not in (select id from batches)")
        for batch in arrived:
            self._read(batch)
        self.set_note("stamp", _STAMP)
        self.commit(None)

    def _read(self, batch: Path) -> None:
        files, places = tables_in(batch), 0
        for table in sorted(FIGURES.keys() & files.keys()):
            with naming_damage(files[table]):
                rows, seats = scan(files[table]), None
                if table == "games":
                    places = rows.select(pl.max("source_order") + 1).collect().item()
                    if "seats" in files:
                        seats = scan(files["seats"]).collect()
                elif table == "telemetry":
                    rows = rows.filter(pl.col("game_id").is_null())
                columns = dict.fromkeys((*TABLES[table].key, FIGURES[table]))
                self.add(keyed(table, rows.select(list(columns)).collect(), seats), places)
        self.commit(part_of(batch))

    def find(self, keys: Collection[int]) -> pl.DataFrame:
        """`key`, `figure` and `batch` of those that are known. The draft's have no batch."""
        found = self._database.execute(_FOUND, [json.dumps(list(keys))]).fetchall()
        columns = {"key": pl.Int64(), "figure": pl.Int64(), "batch": pl.String()}
        return pl.DataFrame(found, columns, orient="row")

    def next_place(self) -> int:
        return self._database.execute("select max(next_place) from batches").fetchone()[0] or 0

    def add(self, keys: pl.DataFrame, next_place: int = 0) -> None:
        """Note keys, with their figures, as the draft's."""
        if self._draft is None:
            self._draft = self._database.execute(
                "insert into batches values (null, null, 0)"
            ).lastrowid
        rows = keys.select("key", "figure", batch=self._draft).sort("key").iter_rows()
        self._database.executemany("insert or replace into keys values (?, ?, ?)", rows)
        query = "update batches set next_place = max(next_place, ?) where id = ?"
        self._database.execute(query, [next_place, self._draft])

    def forget(self, keys: Collection[int]) -> None:
        self._database.executemany("delete from keys where key = ?", ((key,) for key in keys))

    def supersede(self, old: Collection[str], new: str | None) -> None:
        """What is left of these batches' keys is now in `new`."""
        self._database.executemany(
            "update batches set name = ? where name = ?", [(new, n) for n in old]
        )
        self._database.execute(
            "delete from batches where name is null and id is not ?", [self._draft]
        )

    def note(self, name: str) -> str | None:
        found = self._database.execute("select text from notes where name = ?", [name]).fetchone()
        return found and found[0]

    def set_note(self, name: str, text: str) -> None:
        self._database.execute("insert or replace into notes values (?, ?)", [name, text])

    def commit(self, draft: str | None) -> None:
        """`draft` is the name that the draft has got."""
        if draft is None:
            self._database.execute("delete from batches where name is null")
        else:
            self.add(pl.DataFrame(schema={"key": pl.Int64, "figure": pl.Int64}))
            self._database.execute("update batches set name = ? where id = ?", [draft, self._draft])
        self._database.commit()
        self._draft = None


def _caught_up(path: Path | None, batches: Sequence[Path]) -> tuple[sqlite3.Connection, KeyIndex]:
    connection = sqlite3.connect(path or "")  # with no path, SQLite makes a temporary file
    try:
        connection.executescript("pragma cache_size = -131072; pragma secure_delete = on")
        (index := KeyIndex(connection)).catch_up(batches)
    except BaseException:
        connection.close()
        raise
    return connection, index


@contextmanager
def key_index(path: Path | None, batches: Sequence[Path]) -> Iterator[KeyIndex]:
    """The index at `path`, or a passing one, of these batches."""
    try:
        try:
            connection, index = _caught_up(path, batches)
        except sqlite3.DatabaseError as error:
            if path is None or isinstance(error, sqlite3.OperationalError):
                raise
            path.unlink()  # it is damaged
            connection, index = _caught_up(path, batches)
        with closing(connection):
            yield index
    except sqlite3.DatabaseError as error:
        raise PlylakeError(
            f"{path or 'A temporary file'}: {error}. Check that the disk has room. The file is "
            "only a cache, and may be deleted."
        ) from error
