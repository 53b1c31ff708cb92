"""Batches that are being written, under drafts/: new ones, and copies with rows left out."""

import secrets
import shutil
from base64 import b64encode
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from plylake.support.errors import Overtaken
from plylake.support.files import link_or_copy, sync
from plylake.support.parallel import ordered_map
from plylake.support.ranges import CHUNK_BYTES, opened
from plylake.support.working_copy import is_pointer
from plylake.warehouse.batches import (
    MANIFEST,
    Manifest,
    Stamp,
    among,
    naming_damage,
    part_of,
    row_groups,
    rows_in,
    scan,
    tables_in,
    verify,
)
from plylake.warehouse.commits import reading
from plylake.warehouse.keys import Keys, key_of
from plylake.warehouse.parquet import ROWS_IN_A_GROUP, with_metadata
from plylake.warehouse.schema import (
    BOOKKEEPING,
    CODED,
    CODED_WORDS,
    FORMAT_VERSION,
    OF_A_GAME,
    TableName,
)
from plylake.warehouse.workspace import Workspace

GROUPS_BEHIND = 3

# These come in runs, which zstd packs better than a dictionary does, and in half the time.
_PLAIN = {"game_id", "player_id", "ply", "move_no", "source_order", "position_key", "seat", "team"}
_PLAIN |= {"source_game_id", "shared_id", "digest", "last"}  # these never come again
# Every row group has nearly their whole range, so it would rule none out.
_WITHOUT_RANGE: tuple[str, ...] = ("kind", "notation", "name", "value", "action", "layout")
_WITHOUT_RANGE += ("ply", "move_no", "seat", "team", "is_feature")

# For a stored table, what is to stand in place of some of its rows. None if it stays as it is.
Amend = Callable[[Path], Callable[[pa.Table], pa.Table] | None]


def _coded(rows: pa.Table) -> pa.Table:
    """Parquet takes a dictionary over as it is, if all of a row group has the same."""
    for place, field in enumerate(rows.schema):
        if field.name in CODED and field.type == pa.string():
            coded = rows[place].dictionary_encode()
            rows = rows.set_column(place, field.with_type(CODED_WORDS), coded)
    return rows


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    writer = pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name not in _PLAIN],
        write_statistics=[name for name in schema.names if name not in _WITHOUT_RANGE],
        write_batch_size=2**14,
        max_rows_per_page=4 * ROWS_IN_A_GROUP,
        store_schema=False,
    )
    # Readers are to find plain text, and no categories.
    plain = pa.schema(x.with_type(pa.string()) if x.type == CODED_WORDS else x for x in schema)
    plain = with_metadata(plain, {"plylake.format_version": str(FORMAT_VERSION)})
    writer.add_key_value_metadata(plain.metadata | {b"ARROW:schema": b64encode(plain.serialize())})
    return writer


def _stamped(path: Path) -> Stamp:
    sync(path)
    return Stamp.of(path)


class Draft:
    """Each table keeps the columns that its rows come with."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rows = Counter[str]()
        self._files: dict[str, pq.ParquetWriter] = {}
        self._waiting: dict[str, list[pa.Table]] = defaultdict(list)
        # Each table's row groups are packed in a thread, while the next rows are checked.
        self._packers = defaultdict[str, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1))
        self._packing = deque[Future[None]]()

    def _path(self, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{name}.parquet"

    def write(self, name: str, rows: pa.Table) -> None:
        if len(rows):
            self._waiting[name].append(rows)
            self.rows[name] += len(rows)
            if sum(map(len, self._waiting[name])) >= ROWS_IN_A_GROUP:
                self._catch_up(GROUPS_BEHIND - 1)
                self._hand_over(name)

    def _hand_over(self, name: str) -> None:
        self._packing.append(self._packers[name].submit(self._pack, name, self._waiting.pop(name)))

    def pack_all(self) -> None:
        """Begin on the last rows, if they are worth threads."""
        for name in list(self._waiting) if self._packers else ():
            self._hand_over(name)

    def _catch_up(self, behind: int = 0) -> None:
        while len(self._packing) > behind:
            self._packing.popleft().result()

    def keep(self, path: Path) -> None:
        """Take over a whole table of another batch."""
        if is_pointer(path):
            with opened(path) as file, self._path(path.stem).open("wb") as copy:
                shutil.copyfileobj(file, copy, CHUNK_BYTES)
        else:
            link_or_copy(path, self._path(path.stem))
        self.rows[path.stem] = rows_in(path)

    def _pack(self, name: str, parts: list[pa.Table]) -> None:
        rows = pa.concat_tables(map(_coded, parts))
        if name not in self._files:
            self._files[name] = _writer(self._path(name), rows.schema)
        if any(field.type == CODED_WORDS for field in rows.schema):
            rows = rows.unify_dictionaries()
        self._files[name].write_table(rows)

    def seal(self, supersedes: Sequence[Path] = ()) -> Path | None:
        """The finished batch, on the disk and under its name. None if it has no rows."""
        if not self.rows:
            return None
        self._catch_up()
        while self._packers:
            self._packers.popitem()[1].shutdown()
        for name in list(self._waiting):
            self._pack(name, self._waiting.pop(name))
        while self._files:
            self._files.popitem()[1].close()
        tables = tables_in(self.folder)
        spread = ordered_map if self.rows.total() > ROWS_IN_A_GROUP else map
        stamps = dict(zip(tables, spread(_stamped, tables.values()), strict=True))
        if Counter({name: each.rows for name, each in stamps.items()}) != self.rows:
            raise Overtaken(f"Another command has deleted files in {self.folder}.")
        manifest = Manifest(tables=stamps, supersedes=list(map(part_of, supersedes)))
        (self.folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))
        for path in (self.folder / MANIFEST, self.folder):
            sync(path)
        # The letter keeps readers from taking the id for a number.
        name = f"batch=b{datetime.now(UTC):%Y%m%dT%H%M%S%f}"
        return self.folder.rename(self.folder.with_name(name))

    def abandon(self) -> None:
        for packer in self._packers.values():
            packer.shutdown(cancel_futures=True)
        for file in self._files.values():
            with suppress(OSError):  # a full disk may be why
                file.close()
            file.is_open = False


class Drafts:
    """One writer's folder of drafts, on this machine."""

    def __init__(self, workspace: Workspace, writer: str) -> None:
        self.folder = workspace.drafts / f"{writer}.{secrets.token_hex(4)}"
        self._made: list[Draft] = []

    def new(self) -> Draft:
        self._made.append(Draft(self.folder / str(len(self._made))))
        return self._made[-1]

    def clear(self) -> None:
        while self._made:
            self._made.pop().abandon()
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def drafting(workspace: Workspace, writer: str) -> Iterator[Drafts]:
    """For the holder of the writer's lock."""
    with reading(workspace):  # which finishes a swap that was cut short
        drafts = Drafts(workspace, writer)
    for folder in (workspace.drafts / writer, *workspace.drafts.glob(f"{writer}.*")):
        shutil.rmtree(folder, ignore_errors=True)  # left by a writer that was killed
    try:
        yield drafts
    finally:
        drafts.clear()


def _marks(path: Path, unwanted: Keys) -> np.ndarray:
    """[row] of a stored table. A game takes its rows with it, except those in `voids`."""
    table, tests = cast(TableName, path.stem), []
    if unwanted.get("games") and table in OF_A_GAME:
        tests.append(among(pl.col("game_id"), unwanted["games"]))
    if unwanted.get(table) and table != "games":
        tests.append(among(key_of(table), unwanted[table]))
    if not tests:
        return np.zeros(0, np.bool_)
    with naming_damage(path):
        rows = scan(path, {name for test in tests for name in test.meta.root_names()})
        return rows.select(pl.any_horizontal(tests)).collect().to_series().to_numpy()


def copy_without(
    batch: Path, unwanted: Keys, kept: Draft, left_out: Draft | None, amend: Amend | None = None
) -> bool:
    """Says whether the batch has any rows to leave out or amend. If not, nothing is written."""
    marks = {path: _marks(path, unwanted) for path in tables_in(batch).values()}
    changes = {path: change for path in marks if amend and (change := amend(path))}
    if not changes and not any(each.any() for each in marks.values()):
        return False
    verify(batch)
    for path, gone in marks.items():
        if not gone.any() and path not in changes:
            kept.keep(path)
            continue
        for rows in row_groups(path):
            own, gone = gone[: len(rows)], gone[len(rows) :]
            staying = rows.filter(pa.array(~own)) if own.any() else rows
            kept.write(path.stem, changes[path](staying) if path in changes else staying)
            if left_out and own.any() and path.stem not in BOOKKEEPING:
                left_out.write(path.stem, rows.filter(pa.array(own)))
    return True
