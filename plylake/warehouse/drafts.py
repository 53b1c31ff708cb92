"""Batches that are being written, under drafts/: new ones, and copies with rows left out."""

import hashlib
import os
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

GROUPS_BEHIND = 2  # of each table
BYTES_IN_A_GROUP = 2**24  # that are enough, however few the rows

# These come in runs or never repeat, so zstd packs them better than a dictionary does.
_PLAIN = {"game_id", "player_id", "ply", "move_no", "source_order", "position_key", "seat", "team"}
_PLAIN |= {"source_game_id", "shared_id", "digest", "last", "numbers", "played_at"}
# Every row group has nearly their whole range, so it would rule none out.
_WITHOUT_RANGE: tuple[str, ...] = ("kind", "notation", "name", "value", "action", "layout")
_WITHOUT_RANGE += ("ply", "move_no", "seat", "team", "is_feature", "is_agent", "numbers")
_HASHES: tuple[str, ...] = ("game_id", "player_id")  # of which that holds in any but a small file

# For a stored table, what is to stand in place of some of its rows. None if it stays as it is.
Amend = Callable[[Path], Callable[[pa.Table], pa.Table] | None]


def _coded(rows: pa.Table) -> pa.Table:
    """Parquet takes a dictionary over as it is, if all of a row group has the same."""
    for place, field in enumerate(rows.schema):
        if field.name in CODED and field.type == pa.string():
            coded = rows[place].dictionary_encode()
            rows = rows.set_column(place, field.with_type(CODED_WORDS), coded)
    return rows


def _writer(path: Path, rows: pa.Table) -> pq.ParquetWriter:
    schema = rows.schema
    unranged = _WITHOUT_RANGE + _HASHES * (len(rows) >= ROWS_IN_A_GROUP)
    writer = pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name not in _PLAIN],
        write_statistics=[name for name in schema.names if name not in unranged],
        write_batch_size=2**14,
        max_rows_per_page=4 * ROWS_IN_A_GROUP,
        store_schema=False,
    )
    # Readers are to find plain text, and no categories.
    plain = pa.schema(x.with_type(pa.string()) if x.type == CODED_WORDS else x for x in schema)
    plain = with_metadata(plain, {"plylake.format_version": str(FORMAT_VERSION)})
    writer.add_key_value_metadata(plain.metadata | {b"ARROW:schema": b64encode(plain.serialize())})
    return writer


class _File:
    """It is hashed and forced onto the disk as it grows, so a commit has little to wait for."""

    def __init__(self, path: Path, rows: pa.Table) -> None:
        self.writer, self._path = _writer(path, rows), path
        self._written, self._digest = path.open("r+b", buffering=0), hashlib.sha256()

    def take_in(self) -> None:
        hashlib.file_digest(self._written, lambda: self._digest)
        os.fsync(self._written.fileno())

    def stamped(self) -> Stamp:
        self.writer.close()
        self.take_in()
        size, digest = self._written.tell(), self._digest.hexdigest()
        return Stamp(rows=rows_in(self._path), bytes=size, sha256=digest)

    def close(self) -> None:
        with suppress(OSError):  # a full disk may be why
            self.writer.close()
        self.writer.is_open = False
        self._written.close()


class Draft:
    """Each table keeps the columns that its rows come with."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rows = Counter[str]()
        self._files: dict[str, _File] = {}
        self._waiting: dict[str, list[pa.Table]] = defaultdict(list)
        self._sizes = defaultdict[str, float](float)  # of those, in row groups
        # Each table's row groups are packed in a thread, while the next rows are checked.
        self._packers = defaultdict[str, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1))
        self._packing = defaultdict[str, deque[Future[None]]](deque)

    def _path(self, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{name}.parquet"

    def write(self, name: str, rows: pa.Table) -> None:
        if len(rows):
            self._waiting[name].append(rows)
            self.rows[name] += len(rows)
            self._sizes[name] += max(len(rows) / ROWS_IN_A_GROUP, rows.nbytes / BYTES_IN_A_GROUP)
            if self._sizes[name] >= 1:
                self._catch_up(name, GROUPS_BEHIND - 1)
                self._hand_over(name)

    def _hand_over(self, name: str) -> None:
        parts, self._sizes[name] = self._waiting.pop(name), 0
        packing = self._packers[name].submit(lambda: self._pack(name, parts).take_in())
        self._packing[name].append(packing)

    def pack_all(self) -> None:
        """Begin on the last rows, if they are worth threads."""
        for name in list(self._waiting) if self._packers else ():
            self._hand_over(name)

    def _catch_up(self, name: str, behind: int = 0) -> None:
        while len(self._packing[name]) > behind:
            self._packing[name].popleft().result()

    def keep(self, path: Path) -> None:
        """Take over a whole table of another batch."""
        if is_pointer(path):
            with opened(path) as file, self._path(path.stem).open("wb") as copy:
                shutil.copyfileobj(file, copy, CHUNK_BYTES)
            sync(self._path(path.stem))
        else:
            link_or_copy(path, self._path(path.stem))
        self.rows[path.stem] = rows_in(path)

    def _pack(self, name: str, parts: list[pa.Table]) -> _File:
        rows = pa.concat_tables(map(_coded, parts))
        if name not in self._files:
            self._files[name] = _File(self._path(name), rows)
        if any(field.type == CODED_WORDS for field in rows.schema):
            rows = rows.unify_dictionaries()
        self._files[name].writer.write_table(rows)
        return self._files[name]

    def seal(self, supersedes: Sequence[Path] = ()) -> Path | None:
        """The finished batch, on the disk and under its name. None if it has no rows."""
        if not self.rows:
            return None
        for name in list(self._packers):
            self._catch_up(name)
            self._packers.pop(name).shutdown()
        for name in list(self._waiting):
            self._pack(name, self._waiting.pop(name))
        stamps = {
            name: self._files[name].stamped() if name in self._files else Stamp.of(path)
            for name, path in tables_in(self.folder).items()
        }
        self.close()
        if Counter({name: each.rows for name, each in stamps.items()}) != self.rows:
            raise Overtaken(f"Another command has deleted files in {self.folder}.")
        manifest = Manifest(tables=stamps, supersedes=list(map(part_of, supersedes)))
        (self.folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))
        for path in (self.folder / MANIFEST, self.folder):
            sync(path)
        # The letter keeps readers from taking the id for a number.
        name = f"batch=b{datetime.now(UTC):%Y%m%dT%H%M%S%f}"
        return self.folder.rename(self.folder.with_name(name))

    def close(self) -> None:
        for packer in self._packers.values():
            packer.shutdown(cancel_futures=True)
        while self._files:
            self._files.popitem()[1].close()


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
            self._made.pop().close()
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
