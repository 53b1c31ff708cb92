"""A build: one whole state of the marts, as a manifest that names files which never change.

    builds/7.json, builds/parts/18f3c2a91b7e04d25a1c-6.parquet, ...

The manifest with the highest number is the marts, so creating one commits all of them at once.
Builds share the parts that did not change.
"""

import re
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from plylake.support import storage
from plylake.support.errors import Overtaken, PlylakeError
from plylake.support.files import sync
from plylake.support.ranges import size_of
from plylake.support.working_copy import awaited, fetched
from plylake.warehouse import log
from plylake.warehouse.batches import Stamp
from plylake.warehouse.catalog import Connection, file_list, quoted
from plylake.warehouse.commits import locked
from plylake.warehouse.copying import Columns, columns_of, copying, restored
from plylake.warehouse.dbt_packages import OWN
from plylake.warehouse.workspace import Workspace

DATABASE = "warehouse"  # in dbt's compiled SQL, and so in stored models
PART = re.compile(r"[0-9a-f]{20}(-\d+)?\.parquet")  # a part's name


def full_name(name: str, schema: str = "main", database: str = DATABASE) -> str:
    return ".".join(map(quoted, (database, schema, name)))


class Part(Stamp):
    name: str


class Log(BaseModel):
    """The keys of the rows that changed on the way to one version of a table.

    It is kept until a build has brought every model up to date.
    """

    version: int
    games: list[str]
    part: Part


class State(BaseModel):
    """What keeps a table up to date. Its versions count from 0 in each `epoch`."""

    signature: str  # of how it is made
    epoch: str
    version: int = 0
    logs: list[Log] = []
    # For each input, its epoch and version, or where it has none, a digest for each `game`.
    seen: dict[str, tuple[str, int] | dict[str, str]] = {}


class Mart(BaseModel):
    """A table, which has at least one part, or a view."""

    name: str
    schema_name: str = "main"
    columns: dict[str, str]
    parts: list[Part] = []
    view: str | None = None
    state: State | None = None
    comments: dict[str, str] = {}  # by column, and under "" its own

    @property
    def full_name(self) -> str:
        return full_name(self.name, self.schema_name)

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    @property
    def files(self) -> list[Part]:
        return [*self.parts, *(log.part for log in (self.state.logs if self.state else ()))]


class Node(BaseModel):
    """A dbt model or seed."""

    name: str
    package: str
    file: str  # its name
    materialized: str
    relation: str | None  # None if it is inlined
    parents: list[str]  # as dbt knows them
    mentioned: list[str] = []  # what its SQL may read without a ref
    games: list[str] | None = None  # the only ones that it can have rows of
    is_features: bool = False
    is_volatile: bool = False  # whether it may read files or the clock, or has to do with hooks
    sql: str | None = None
    stamp: str | None = None  # of all that it was made from

    @property
    def holds_rows(self) -> bool:
        """A view is the same whatever the rows are, unless a user's Jinja looks at them."""
        return self.materialized != "view" or self.package == OWN


class Build(BaseModel):
    number: int = 0
    committed_at: float = 0  # in Unix time
    erasures: int = 0  # `log.erasures`, when it looked at the lake
    root: str = ""  # where the workspace was, which the catalogue has in its paths
    marts: dict[str, Mart] = {}  # by full name
    ledger: Mart | None = None
    batches: list[str] = []  # those in the ledger
    nodes: dict[str, Node] = {}  # by dbt's id
    code: dict[str, str] = {}  # a digest for each model's file
    statements: list[str] = []  # that make users' own macros and types

    def files(self) -> set[str]:
        marts = [*self.marts.values(), *filter(None, [self.ledger])]
        return {part.name for mart in marts for part in mart.files}


class Parts:
    """The files of all builds. New ones are for the build after number `base`."""

    def __init__(self, workspace: Workspace, base: int = 0) -> None:
        self.folder, self.base = workspace.builds / "parts", base

    def write(self, connection: Connection, select: str, columns: Columns) -> Part:
        name = f"{time.time_ns():016x}{secrets.token_hex(2)}-{self.base}.parquet"
        with storage.adding_to(self.folder) as folder:
            connection.execute(copying(select, columns, folder / name))
            return Part(name=name, **Stamp.of(folder / name).model_dump())

    def kept(self, connection: Connection, select: str) -> str:
        """A query for its rows that other processes can run, until the next `sweep`."""
        columns = columns_of(connection, select)
        return self.read(columns, self.paths([self.write(connection, select, columns)]))

    def paths(self, parts: Iterable[Part]) -> list[Path]:
        return [self.folder / part.name for part in parts]

    def source(self, paths: Sequence[Path]) -> str:
        return f"read_parquet({file_list(paths)}, hive_partitioning = false)"

    def read(self, columns: Columns, paths: Sequence[Path], more: str = "") -> str:
        """A query for their rows, with their own types. `more` adds to the columns."""
        return f"select {restored(columns)}, {more} from {self.source(paths)}"

    def select(self, mart: Mart, parts: Sequence[Part] = ()) -> str:
        return self.read(mart.columns, self.paths(parts or mart.parts))

    def placed(self, mart: Mart, paths: Sequence[Path], test: str = "true") -> str:
        """Each row with the name of its `_part`, and its `_row` there."""
        names = [path.name for path in paths]
        place = f"{names}[file_index::int + 1] as _part, file_row_number as _row"
        return f"{self.read(mart.columns, paths, place)} where {test}"

    def are_whole(self, mart: Mart, *, thorough: bool = False) -> bool:
        def is_whole(part: Part, path: Path) -> bool:
            return part.bytes == size_of(path) and (
                not thorough or part.sha256 == Stamp.of(path).sha256
            )

        with suppress(FileNotFoundError, PlylakeError):
            return all(is_whole(part, self.folder / part.name) for part in mart.files)
        return False


def manifests(workspace: Workspace) -> list[Path]:
    """The oldest first."""
    paths = {*workspace.builds.glob("*.json"), *awaited(workspace.builds / "*.json")}
    found = (path for path in paths if path.stem.isdecimal())
    return sorted(found, key=lambda path: int(path.stem))


def has_marts(workspace: Workspace) -> bool:
    return bool(manifests(workspace)) or workspace.database.exists()


def are_a_releases(workspace: Workspace) -> bool:
    """Whether the marts are still the tables that an earlier release kept in warehouse.duckdb."""
    return workspace.database.exists() and not manifests(workspace)


def load(manifest: Path) -> Build:
    """A damaged one has no marts, so the next build makes them all."""
    try:
        return Build.model_validate_json(fetched(manifest).read_bytes())
    except ValueError:
        return Build(number=int(manifest.stem))


@contextmanager
def latest(workspace: Workspace) -> Iterator[Build]:
    """Its files stay during this block, whatever is built meanwhile."""
    while found := manifests(workspace):
        with locked(fetched(found[-1]), shared=True, create=False):
            try:
                build = load(found[-1])
            except FileNotFoundError:
                continue
            yield build
            return
    yield Build()


def sound(workspace: Workspace, *, thorough: bool = False) -> Build:
    """The latest build without its damaged tables, which are then made again."""
    with latest(workspace) as build:
        is_whole = partial(Parts(workspace).are_whole, thorough=thorough)
        build.marts = {name: mart for name, mart in build.marts.items() if is_whole(mart)}
        build.ledger = build.ledger if build.ledger and is_whole(build.ledger) else None
    for node in build.nodes.values():
        node.stamp = node.stamp if node.relation in build.marts else None
    return build


def commit(workspace: Workspace, build: Build, known: set[str]) -> None:
    folder, build.committed_at = Parts(workspace).folder, time.time()
    if not workspace.in_store:
        for path in (*(folder / name for name in build.files() - known), folder):
            sync(path)
    log.check_erasures(workspace, build.erasures)
    manifest = workspace.builds / f"{build.number}.json"
    if not storage.created(manifest, build.model_dump_json().encode(), durably=True):
        raise Overtaken("Another command has built the marts meanwhile.")
