"""The lake's folders, and the one writer.

    lake/game=othello/source=wthor/batch=b20260101T120000000000/games.parquet, moves.parquet, ...

A batch is written under scratch/ and then renamed into the lake, which commits all its tables at
once. It never changes afterwards.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from plylake.support.files import sync
from plylake.warehouse.schema import FORMAT_VERSION, conform, table_of
from plylake.warehouse.workspace import Workspace, checked_name

Batch = Mapping[str, pl.DataFrame]  # rows by table name


def live_files(workspace: Workspace, table: str, game: str = "*", source: str = "*") -> list[Path]:
    return sorted(workspace.lake.glob(f"game={game}/source={source}/batch=*/{table}.parquet"))


class BatchWriter:
    """Adds rows to one batch, leaving out those that the source already has.

    With no `draft` folder it only tells which rows are new.
    """

    def __init__(self, workspace: Workspace, game: str, source: str, draft: Path | None) -> None:
        self._workspace, self._game, self._source, self._draft = workspace, game, source, draft
        self._files: dict[str, pq.ParquetWriter] = {}
        self._keys: dict[str, pl.DataFrame] = {}

    def known(self, name: str) -> pl.DataFrame:
        """The keys of a table's rows in this source, this batch's included."""
        if name not in self._keys:
            self._keys[name] = self.committed(name, list(table_of(name, self._game).key))
        return self._keys[name]

    def committed(self, name: str, columns: list[str]) -> pl.DataFrame:
        """Some columns of a table's rows in this source, before this batch."""
        parts = [pl.DataFrame(table_of(name, self._game).schema.empty_table().select(columns))]
        for path in live_files(self._workspace, name, self._game, self._source):
            parts.append(pl.read_parquet(path, columns=columns, glob=False))
        return pl.concat(parts)

    def _unseen(self, name: str, rows: pl.DataFrame) -> pl.DataFrame:
        known = self.known(name)
        rows = pl.DataFrame(conform(rows.to_arrow(), table_of(name, self._game).schema))
        rows = rows.unique(known.columns, keep="first", maintain_order=True)
        rows = rows.join(known, known.columns, "anti", nulls_equal=True, maintain_order="left")
        self._keys[name] = pl.concat([known, rows.select(known.columns)])
        return rows

    def add(self, batch: Batch) -> Batch:
        """Write the rows that are new, and return them."""
        fresh = {}
        if "games" in batch:
            # Places are given out after duplicates are dropped, so that they have no gaps.
            places = len(self.known("games")) + pl.int_range(pl.len())
            games = self._unseen("games", batch["games"].with_columns(source_order=0))
            fresh["games"] = games.with_columns(source_order=places)
        for name in batch.keys() - fresh.keys():
            if "games" in batch and "game_id" in batch[name]:
                fresh[name] = batch[name]
                if len(fresh["games"]) < len(batch["games"]):
                    new = fresh["games"]["game_id"].implode()
                    fresh[name] = batch[name].filter(pl.col("game_id").is_in(new))
            else:
                fresh[name] = self._unseen(name, batch[name])
        for name, rows in fresh.items():
            if len(rows):
                self._write(name, rows)
        return fresh

    def _write(self, name: str, rows: pl.DataFrame) -> None:
        schema = table_of(name, self._game).schema
        schema = schema.with_metadata({"plylake.format_version": str(FORMAT_VERSION)})
        table = conform(rows.to_arrow(), schema)
        if self._draft is None:
            return
        if name not in self._files:
            path = self._draft / f"{name}.parquet"
            self._files[name] = pq.ParquetWriter(path, schema, compression="zstd")
        self._files[name].write_table(table)

    def close(self) -> None:
        for file in self._files.values():
            file.close()


@contextmanager
def new_batch(workspace: Workspace, game: str, source: str) -> Iterator[BatchWriter]:
    """Commit what the block adds, or nothing if it fails. A source has one writer at a time."""
    name = f"{checked_name(game, 'a game')}-{checked_name(source, 'a source')}"
    draft = workspace.scratch / "batches" / name
    with workspace.lock(f"source-{name}"):
        shutil.rmtree(draft, ignore_errors=True)  # left by a writer that was killed
        draft.mkdir(parents=True)
        writer = BatchWriter(workspace, game, source, draft)
        try:
            try:
                yield writer
            finally:
                writer.close()
            _commit(draft, workspace.lake / f"game={game}" / f"source={source}")
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _commit(draft: Path, source_folder: Path) -> None:
    if not (files := list(draft.iterdir())):
        return
    for path in (*files, draft):
        sync(path)
    source_folder.mkdir(parents=True, exist_ok=True)
    # The letter keeps readers from taking the id for a number.
    draft.rename(source_folder / f"batch=b{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
    sync(source_folder)
