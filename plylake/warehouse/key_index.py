"""Which keys a source holds, and in which batch, so that ingest need not read the source.

The index is a SQLite file in scratch/. It is only a cache: it catches up with the batches whenever
it is opened. It also keeps ingest's bookmarks, which hold only as long as the batches do.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices
from plylake.warehouse.batches import (
    manifest_of,
    naming_damage,
    part_of,
    scan,
    tables_in,
)
from plylake.warehouse.keys import FIGURES, IN_FIGURES, keyed, keyed_games
from plylake.warehouse.schema import RECORDED, STORED
from plylake.warehouse.workspace import Workspace

_STAMP = f"8 {pl.__version__}"  # Polars's hashes may change with its version
_SCHEMA = """
    pragma page_size = 16384;
    pragma cache_size = -65536;
    pragma secure_delete = on;
    create table if not exists keys (key integer primary key, figure integer, batch integer);
    create table if not exists batches (id integer primary key, name text, next_place integer);
    create table if not exists notes (name text primary key, text text);
"""
_FOUND = """
    select keys.key, figure, name from json_each(?) as asked
    cross join keys on keys.key = asked.value cross join batches on batch = batches.id
"""
_FOUND_COLUMNS = pl.Schema({"key": pl.Int64(), "figure": pl.Int64(), "batch": pl.String()})
_NONE_FOUND = _FOUND_COLUMNS.to_frame()
ROWS_AT_ONCE = 3000  # in an insert. After each, the thread has to wait for the GIL
SIEVE_BYTES = 2**24
MOST_HELD = 2**21  # keys, which go in far quicker together and in order than piece by piece


def _bits_of(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 3 & SIEVE_BYTES - 1, (1 << (keys & 7)).astype(np.uint8)


def _is_in(sieve: np.ndarray, keys: np.ndarray) -> np.ndarray:
    places, bits = _bits_of(keys)
    return np.asarray(sieve[places] & bits > 0)


class KeyIndex:
    """Changes last only if `commit` follows."""

    def __init__(self, connection: sqlite3.Connection, batches: Sequence[Path]) -> None:
        self._database = connection
        self._draft: int | None = None
        self._held = np.empty((0, 2), np.int64)  # the draft's latest keys and figures, by key
        # For an index that began empty: a bit for the last bits of each key, so that a key which
        # is new seldom has to be looked for.
        self._sieve: np.ndarray | None = None
        self.began_empty = False
        self._database.executescript(_SCHEMA)
        if self.note("stamp") != _STAMP:
            for table in ("keys", "batches", "notes"):
                self._database.execute(f"delete from {table}")
            self.set_note("stamp", _STAMP)
        indexed = {name for (name,) in self._database.execute("select name from batches")}
        arrived = [batch for batch in batches if part_of(batch) not in indexed]
        if gone := indexed - set(map(part_of, batches)):
            if gone - {name for batch in arrived for name in manifest_of(batch).supersedes}:
                self._database.execute("delete from notes")
            self.supersede(gone, None)
            self._database.execute("delete from keys where batch not in (select id from batches)")
        for batch in arrived:
            self._read(batch)
        self.commit(None)
        self.began_empty = not self._database.execute("select 1 from keys").fetchone()

    def _read(self, batch: Path) -> None:
        files, places = tables_in(batch), 0
        for table in sorted(FIGURES.keys() & files.keys()):
            with naming_damage(files[table]):
                rows = scan(files[table], ["source_order"] if table == "games" else ())
                if table == "games":
                    places = rows.select(pl.max("source_order") + 1).collect().item()
                    tables = {x: scan(files[x], IN_FIGURES) for x in RECORDED if x in files}
                    self.add(keyed_games(tables), places)
                    continue
                if table == "telemetry":
                    rows = rows.filter(pl.col("game_id").is_null())
                columns = dict.fromkeys((*STORED[table].key, FIGURES[table]))
                self.add(keyed(table, rows.select(list(columns)).collect()), places)
        self.commit(part_of(batch))

    def find(self, keys: Collection[int] | pl.Series) -> pl.DataFrame:
        """`key`, `figure` and `batch` of those that are known. The draft's have no batch."""
        asked = keys.to_numpy() if isinstance(keys, pl.Series) else np.fromiter(keys, np.int64)
        if self.began_empty:
            asked = asked[:0] if self._sieve is None else asked[_is_in(self._sieve, asked)]
        if not len(asked):
            return _NONE_FOUND.clone()
        asked, held = np.unique(asked), self._held[:0]
        if len(self._held):
            held = self._held[self._held[:, 0].searchsorted(asked, "right") - 1]
            is_held = held[:, 0] == asked
            asked, held = asked[~is_held], held[is_held]
        found = self._database.execute(_FOUND, [json.dumps(asked.tolist())]).fetchall()
        if not (found or len(held)):
            return _NONE_FOUND.clone()
        found += ((key, figure, None) for key, figure in held.tolist())
        return pl.DataFrame(found, _FOUND_COLUMNS, orient="row")

    def next_place(self) -> int:
        return self._database.execute("select max(next_place) from batches").fetchone()[0] or 0

    def add(self, keys: pl.DataFrame, next_place: int = 0) -> None:
        """Note keys, with their figures, as the draft's."""
        if self._draft is None:
            inserted = self._database.execute("insert into batches values (null, null, 0)")
            self._draft = inserted.lastrowid
        pairs = np.column_stack([keys["key"].to_numpy(), keys["figure"].to_numpy()])
        held = np.concatenate([self._held, pairs[pairs[:, 0].argsort()]])
        self._held = held.take(held[:, 0].argsort(kind="stable"), axis=0)
        if len(held) > MOST_HELD:
            self.flush()
        if self.began_empty and len(pairs):
            self._sieve = np.zeros(SIEVE_BYTES, np.uint8) if self._sieve is None else self._sieve
            np.bitwise_or.at(self._sieve, *_bits_of(pairs[:, 0]))
        query = "update batches set next_place = max(next_place, ?) where id = ?"
        self._database.execute(query, [next_place, self._draft])

    def flush(self) -> None:
        """Insert the keys that are held."""
        pairs, self._held = self._held, np.empty((0, 2), np.int64)
        most = min(self._database.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // 2, ROWS_AT_ONCE)
        for part in (pairs[each] for each in slices(len(pairs), most)):
            values = ", ".join([f"(?, ?, {self._draft})"] * len(part))
            self._database.execute(
                f"insert or replace into keys values {values}", part.ravel().tolist()
            )

    def forget(self, keys: Collection[int]) -> None:
        """They must be committed."""
        self._database.executemany("delete from keys where key = ?", ((key,) for key in keys))

    def supersede(self, old: Collection[str], new: str | None) -> None:
        """What is left of these batches' keys is now in `new`."""
        renamed = [(new, name) for name in old]
        self._database.executemany("update batches set name = ? where name = ?", renamed)
        query = "delete from batches where name is null and id is not ?"
        self._database.execute(query, [self._draft])

    def note(self, name: str) -> str | None:
        found = self._database.execute("select text from notes where name = ?", [name]).fetchone()
        return str(found[0]) if found else None

    def set_note(self, name: str, text: str) -> None:
        self._database.execute("insert or replace into notes values (?, ?)", [name, text])

    def commit(self, draft: str | None) -> None:
        """`draft` is the name that the draft has got."""
        if draft is None:
            self._database.execute("delete from batches where name is null")
        else:
            self.add(pl.DataFrame(schema={"key": pl.Int64, "figure": pl.Int64}))
            self._database.execute("update batches set name = ? where id = ?", [draft, self._draft])
        self.flush()
        self._database.commit()
        self._draft = None


def index_path(workspace: Workspace, game: str, source: str) -> Path:
    return workspace.scratch / "keys" / f"{game}-{source}.sqlite"


@contextmanager
def key_index(path: Path | None, batches: Sequence[Path]) -> Iterator[KeyIndex]:
    """The index at `path` of these batches. With no path, SQLite makes a temporary file."""
    try:
        with ExitStack() as stack:
            try:
                index = KeyIndex(stack.enter_context(closing(sqlite3.connect(path or ""))), batches)
            except sqlite3.DatabaseError as error:
                if path is None or isinstance(error, sqlite3.OperationalError):
                    raise
                stack.close()
                path.unlink()  # it is damaged
                index = KeyIndex(stack.enter_context(closing(sqlite3.connect(path))), batches)
            yield index
    except sqlite3.DatabaseError as error:
        raise PlylakeError(
            f"{path or 'A temporary file'}: {error}. Check that the disk has room. The file is "
            "only a cache, and may be deleted."
        ) from error
