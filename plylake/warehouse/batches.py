"""The lake's batches: finding them, reading them and telling damage.

    lake/game=othello/source=wthor/batch=b20260101T120000000000/games.parquet, moves.parquet, ...

A batch is written under drafts/, and one commit adds all its tables. It never changes afterwards.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Self

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from plylake.support.errors import PlylakeError, StoreFailure, Unavailable
from plylake.support.ranges import chunks, opened, size_of
from plylake.support.working_copy import address, is_pointer
from plylake.warehouse.schema import STORED, TableName
from plylake.warehouse.workspace import Workspace

MANIFEST = "_batch.json"  # Parquet readers pass over a name that begins like this


class Stamp(BaseModel):
    rows: int
    bytes: int
    sha256: str

    @classmethod
    def of(cls, path: Path) -> Self:
        digest = hashlib.sha256()
        with naming_damage(path):
            for chunk in chunks(path):
                digest.update(chunk)
            return cls(rows=rows_in(path), bytes=size_of(path), sha256=digest.hexdigest())


class Manifest(BaseModel):
    tables: dict[str, Stamp]
    supersedes: list[str]  # the batches whose place this one took


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, pl.exceptions.PolarsError, ValidationError, OSError) as error:
        if getattr(error, "errno", None) or isinstance(error, StoreFailure):
            raise
        raise damaged(path, str(error).splitlines()[0][:100]) from error


def damaged(what: Path | str, cause: str = "") -> PlylakeError:
    what = address(what) if isinstance(what, Path) else what
    return Unavailable(
        f"A stored file cannot be read: {what}{f' ({cause})' if cause else ''}. Restore it, or "
        "delete the folder that it is in and repeat the command that made it."
    )


def manifest_of(batch: Path) -> Manifest:
    if not (path := batch / MANIFEST).exists():
        raise damaged(path, "it is missing")
    with naming_damage(path):
        return Manifest.model_validate_json(b"".join(chunks(path)))


def part_of(folder: Path) -> str:
    """`othello` for game=othello."""
    return folder.name.partition("=")[2]


def name_of(batch: Path) -> str:
    """GAME/SOURCE/BATCH."""
    return "/".join(map(part_of, (batch.parents[1], batch.parent, batch)))


def live_batches(workspace: Workspace, game: str = "*", source: str = "*") -> list[Path]:
    return sorted(workspace.lake.glob(f"game={game}/source={source}/batch=*/"))


def live_files(
    workspace: Workspace, table: TableName, game: str = "*", source: str = "*"
) -> list[Path]:
    return sorted(workspace.lake.glob(f"game={game}/source={source}/batch=*/{table}.parquet"))


def removed_sources(workspace: Workspace) -> list[list[Path]]:
    """The batches of each source's folder under removed/."""
    folders = sorted(workspace.removed.glob("*/lake/game=*/source=*/"))
    return [sorted(folder.glob("batch=*/")) for folder in folders]


def live_sources(workspace: Workspace) -> list[tuple[str, str]]:
    folders = workspace.lake.glob("game=*/source=*/")
    return sorted((part_of(each.parent), part_of(each)) for each in folders)


def tables_in(batch: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(batch.glob("*.parquet"))}


def files_in(batches: Iterable[Path], table: TableName) -> list[Path]:
    return [path for batch in batches if (path := batch / f"{table}.parquet").exists()]


@contextmanager
def parquet_file(path: Path) -> Iterator[pq.ParquetFile]:
    with (
        naming_damage(path),
        opened(path) if is_pointer(path) else nullcontext(path) as source,
        pq.ParquetFile(source) as file,
    ):
        yield file


def rows_in(path: Path) -> int:
    with parquet_file(path) as file:
        return int(file.metadata.num_rows)


def schema_of(path: Path) -> pa.Schema:
    with parquet_file(path) as file:
        return file.schema_arrow


def scan(path: Path, needed: Collection[str] = ()) -> pl.LazyFrame:
    """From S3 it is fetched at once, so say which columns are `needed` if not all are."""
    if not is_pointer(path):
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
    with parquet_file(path) as file:
        columns = [name for name in file.schema_arrow.names if name in needed] or None
        return pl.DataFrame(file.read(columns)).lazy()


def among(values: pl.Expr, numbers: Collection[int] | pl.Series) -> pl.Expr:
    if not len(numbers):
        return values.is_null() & False
    listed = numbers if isinstance(numbers, pl.Series) else pl.Series(list(numbers), dtype=pl.Int64)
    return values.is_in(pl.lit(listed.cast(pl.Int64)).implode()).fill_null(False)


@cache
def _no_rows(table: TableName) -> pl.DataFrame:
    return pl.DataFrame(schema=pl.Schema(STORED[table].schema))  # Arrow's would import pandas


def no_rows(table: TableName) -> pl.DataFrame:
    return _no_rows(table).clone()


def read_columns(
    paths: Sequence[Path],
    table: TableName,
    columns: Sequence[str] = (),
    where: pl.Expr | bool = True,
) -> pl.DataFrame:
    """By default, all of them."""
    columns = columns or STORED[table].schema.names
    parts = [no_rows(table)[list(columns)]]
    needed = {*columns, *(where.meta.root_names() if isinstance(where, pl.Expr) else ())}
    for path in paths:
        with naming_damage(path):
            parts.append(scan(path, needed).filter(where).select(columns).collect())
    return pl.concat(parts)


def row_groups(path: Path) -> Iterator[pa.Table]:
    with parquet_file(path) as file:
        for number in range(file.num_row_groups):
            yield file.read_row_group(number)


def verify(batch: Path) -> None:
    """Call it before copying a batch, whose damage would otherwise get a sound checksum."""
    manifest, present = manifest_of(batch), tables_in(batch)
    for name in sorted(present.keys() | manifest.tables.keys()):
        if name not in present:
            raise damaged(batch / f"{name}.parquet", "it is missing")
        if name not in manifest.tables:
            raise damaged(present[name], "it was not written with its batch")
        if Stamp.of(present[name]) != manifest.tables[name]:
            raise damaged(present[name], "it has changed since it was written")
