"""The lake's batches: finding them, and writing one.

    lake/game=othello/source=wthor/batch=b20260101T120000000000/games.parquet, moves.parquet, ...

A batch is written under drafts/ and then renamed into the lake, which commits all its tables at
once. It never changes afterwards.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from plylake.support.errors import PlylakeError, Unavailable
from plylake.support.files import link_or_copy, sync
from plylake.warehouse.schema import FORMAT_VERSION, conform, table_of
from plylake.warehouse.workspace import Workspace

MANIFEST = "_batch.json"  # Parquet readers pass over a name that begins like this
FORMAT_KEY = "plylake.format_version"  # in each file's metadata
ROWS_IN_A_GROUP = 2**17  # at least, but for a file's last

# These come in runs, which zstd packs better than a dictionary does, and in half the time.
_PLAIN = ("game_id", "player_id", "ply", "move_no", "source_order", "position_key")
# Every row group has nearly their whole range, so it would rule none out.
_WITHOUT_RANGE = ("kind", "notation", "name", "value")


class Stamp(BaseModel):
    rows: int
    bytes: int
    sha256: str

    @classmethod
    def of(cls, path: Path) -> Self:
        with naming_damage(path), path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            return cls(rows=rows_in(path), bytes=path.stat().st_size, sha256=digest)


class Manifest(BaseModel):
    tables: dict[str, Stamp]
    supersedes: list[str]  # the batches whose place this one took


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, pl.exceptions.PolarsError, ValidationError, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise damaged(path, str(error).splitlines()[0][:100]) from error


def damaged(path: Path, cause: str) -> PlylakeError:
    return Unavailable(
        f"A stored file cannot be read: {path} ({cause}). Restore it, or delete the folder that "
        "it is in and repeat the command that made it."
    )


def manifest_of(batch: Path) -> Manifest | None:
    """A batch from format 1 has none."""
    if not (path := batch / MANIFEST).exists():
        return None
    with naming_damage(path):
        return Manifest.model_validate_json(path.read_bytes())


def part_of(folder: Path) -> str:
    """`othello` for game=othello."""
    return folder.name.partition("=")[2]


def live_batches(workspace: Workspace, game: str = "*", source: str = "*") -> list[Path]:
    return sorted(workspace.lake.glob(f"game={game}/source={source}/batch=*/"))


def live_files(workspace: Workspace, table: str, game: str = "*", source: str = "*") -> list[Path]:
    return sorted(workspace.lake.glob(f"game={game}/source={source}/batch=*/{table}.parquet"))


def live_sources(workspace: Workspace) -> list[tuple[str, str]]:
    folders = workspace.lake.glob("game=*/source=*/")
    return sorted((part_of(each.parent), part_of(each)) for each in folders)


def tables_in(batch: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(batch.glob("*.parquet"))}


def rows_in(path: Path) -> int:
    with naming_damage(path):
        return pq.read_metadata(path).num_rows


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def read_columns(paths: Sequence[Path], table: str, columns: Sequence[str]) -> pl.DataFrame:
    parts = [pl.DataFrame(table_of(table, "").schema.empty_table().select(columns))]
    for path in paths:
        with naming_damage(path):
            parts.append(scan(path).select(columns).collect())
    return pl.concat(parts)


def row_groups(path: Path) -> Iterator[pa.Table]:
    with naming_damage(path), pq.ParquetFile(path) as file:
        for number in range(file.num_row_groups):
            yield file.read_row_group(number)


def verify(batch: Path) -> None:
    """Call it before copying a batch, whose damage would otherwise get a sound checksum."""
    if (manifest := manifest_of(batch)) is None:
        return
    present = tables_in(batch)
    for name in sorted(present.keys() | manifest.tables.keys()):
        if name not in present:
            raise damaged(batch / f"{name}.parquet", "it is missing")
        if name not in manifest.tables:
            raise damaged(present[name], "it was not written with its batch")
        if Stamp.of(present[name]) != manifest.tables[name]:
            raise damaged(present[name], "it has changed since it was written")


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name not in _PLAIN],
        write_statistics=[name for name in schema.names if name not in _WITHOUT_RANGE],
        write_batch_size=2**14,
    )


class Draft:
    """A batch that is being written."""

    def __init__(self, folder: Path, game: str) -> None:
        self.folder, self._game = folder, game
        self.rows = Counter[str]()
        self._files: dict[str, pq.ParquetWriter] = {}
        self._waiting: dict[str, list[pa.Table]] = defaultdict(list)

    def _schema(self, name: str) -> pa.Schema:
        schema = table_of(name, self._game).schema
        return schema.with_metadata({FORMAT_KEY: str(FORMAT_VERSION)})

    def _path(self, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{name}.parquet"

    def write(self, name: str, rows: pa.Table) -> None:
        if len(rows):
            self._waiting[name].append(conform(rows, self._schema(name)))
            self.rows[name] += len(rows)
            if sum(map(len, self._waiting[name])) >= ROWS_IN_A_GROUP:
                self._flush(name)

    def keep(self, path: Path) -> None:
        """Take over a whole table of another batch."""
        link_or_copy(path, self._path(path.stem))
        self.rows[path.stem] = rows_in(path)

    def _flush(self, name: str) -> None:
        if name not in self._files:
            self._files[name] = _writer(self._path(name), self._schema(name))
        self._files[name].write_table(pa.concat_tables(self._waiting.pop(name)))

    def seal(self, supersedes: Sequence[Path] = ()) -> Path | None:
        """The finished batch, on the disk and under its name. None if it has no rows."""
        if not self.rows:
            return None
        for name in list(self._waiting):
            self._flush(name)
        while self._files:
            self._files.popitem()[1].close()
        stamps = {name: Stamp.of(path) for name, path in tables_in(self.folder).items()}
        manifest = Manifest(tables=stamps, supersedes=list(map(part_of, supersedes)))
        (self.folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))
        for path in (*self.folder.iterdir(), self.folder):
            sync(path)
        # The letter keeps readers from taking the id for a number.
        name = f"batch=b{datetime.now(UTC):%Y%m%dT%H%M%S%f}"
        return self.folder.rename(self.folder.with_name(name))

    def abandon(self) -> None:
        for file in self._files.values():
            with suppress(OSError):  # a full disk may be why
                file.close()
            file.is_open = False
