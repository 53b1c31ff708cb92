"""Taking every trace of some players out of a workspace's Parquet files."""

import json
import re
import shutil
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from plylake.support.files import exchanged, replacing, sync
from plylake.warehouse import estimates
from plylake.warehouse.batches import (
    naming_damage,
    part_of,
    read_columns,
    row_groups,
    scan,
    tables_in,
)
from plylake.warehouse.commits import drafting
from plylake.warehouse.keys import key_of
from plylake.warehouse.lake import BatchWriter, new_batch
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.rewriting import among, copy_without
from plylake.warehouse.shares import erase_shares
from plylake.warehouse.workspace import Workspace

# The columns in which somebody else's rows may mention a player.
_FREE_TEXT = {
    "games": ("source_game_id", "match_id", "tags"),
    "shares": ("rows",),
    "logs": ("name",),
}


def _files(batches: Sequence[Path], table: str) -> list[Path]:
    return [files[table] for files in map(tables_in, batches) if table in files]


@dataclass(frozen=True)
class People:
    ids: Collection[int]
    names: Collection[str]
    sources: Collection[tuple[str, str]]  # in whose text the names mean them, by game and name
    redactor: Redactor

    def _are_in(self, path: Path) -> bool:
        return (part_of(path.parents[2]), part_of(path.parents[1])) in self.sources

    def _is_theirs(self, table: str) -> pl.Expr:
        if table != "rejects":
            return among(pl.col("player_id"), self.ids)
        # A reason may quote a cell.
        names = "|".join(pl.escape_regex(name) for name in self.names)
        return pl.col("reason").str.contains(rf"(?i)(^|\W)({names})($|\W)")

    def keys_in(self, batches: Sequence[Path]) -> dict[str, set[int]]:
        """By table, the games that they played in and their other rows."""
        keys: dict[str, set[int]] = {"games": set()}
        for table, path in (each for batch in batches for each in tables_in(batch).items()):
            if table not in ("seats", "moves", "telemetry", "ratings", "players", "rejects"):
                continue
            if table == "rejects" and not self._are_in(path):
                continue
            with naming_damage(path):
                rows = scan(path).filter(self._is_theirs(table)).collect()
            if "game_id" in rows:
                keys["games"].update(rows["game_id"].drop_nulls())
                rows = rows.filter(pl.col("game_id").is_null())
            if len(rows):
                keys.setdefault(table, set()).update(rows.select(key_of(table)).to_series())
        return keys

    def shares_in(self, batches: Sequence[Path], games: Collection[int]) -> pl.DataFrame:
        """Those of these games, and of any of theirs that was never stored."""
        columns = ["shared_id", "per", "log_id", "state", "game_id", "last", "contents", "name_ids"]
        shares = read_columns(_files(batches, "shares"), "shares", columns)
        stored = read_columns(_files(batches, "games") if len(shares) else [], "games", ["game_id"])
        is_named = pl.col("name_ids").list.eval(among(pl.element(), self.redactor.name_ids))
        waiting = shares.filter(is_named.list.any()).join(stored, "game_id", "anti")
        return shares.filter(among(pl.col("game_id"), {*games, *waiting["game_id"]}))

    def _may_mention(self, column: str) -> pl.Expr:
        """Far quicker than the redactor, which has only hashes to go by."""
        words = (
            max(re.findall(r"[A-Za-z0-9]+", x) or re.findall(r"[^\W_]", x) or [x], key=len)
            for x in self.names
        )
        texts = pl.col(column).map.values().list.join(" ") if column == "tags" else pl.col(column)
        return texts.str.normalize("NFD").str.contains(
            "(?i)" + "|".join(pl.escape_regex(unicodedata.normalize("NFD", x)) for x in words)
        )

    def _without_names(self, table: str, column: str, value: Any) -> Any:
        tags = self.redactor.tags
        if column == "tags":
            return list(tags(dict(value)).items())
        if table == "games":
            return tags({column: value})[column]
        if table == "logs":
            return json.dumps([tags({column: each})[column] for each in json.loads(value)])
        rows = json.loads(value)
        redacted = [x | tags({k: v for k, v in x.items() if isinstance(v, str)}) for x in rows]
        return value if redacted == rows else json.dumps(redacted, ensure_ascii=False)

    def _redacted(self, table: str, rows: pa.Table) -> pa.Table:
        for column in _FREE_TEXT[table]:
            found = (
                pl.DataFrame(rows.select([column])).select(self._may_mention(column)).to_series()
            )
            if found.any():
                values, field = rows[column].to_pylist(), rows.field(column)
                for at in found.arg_true():
                    values[at] = self._without_names(table, column, values[at])
                rows = rows.set_column(
                    rows.column_names.index(column), field, pa.array(values, field.type)
                )
        return rows

    def amend(self, path: Path) -> Callable[[pa.Table], pa.Table] | None:
        """Their names give way to a mark wherever others' rows mention them."""
        if path.stem not in _FREE_TEXT or not self._are_in(path):
            return None
        change = partial(self._redacted, path.stem)
        return change if any(not change(rows).equals(rows) for rows in row_groups(path)) else None

    def quoting_rejects(self, batches: Sequence[Path]) -> pl.DataFrame:
        """Those that have a name in another spelling or as their file's, each with its `key`."""
        files = [path for path in _files(batches, "rejects") if self._are_in(path)]
        rows = read_columns(files, "rejects", ["file", "position", "reason"])
        rows = rows.filter(~self._is_theirs("rejects"))
        redacted = self.redactor.rejects(rows.with_columns(key=key_of("rejects")))
        return redacted.filter(pl.col("key") != key_of("rejects"))


def _erase(writer: BatchWriter, people: People) -> None:
    batches = sorted(writer.folder.glob("batch=*/"))
    keys, rejects = people.keys_in(batches), people.quoting_rejects(batches)
    for table, unwanted in keys.items():
        writer.drop(table, unwanted)
    erase_shares(writer, people.shares_in(batches, keys["games"]))
    writer.drop("rejects", rejects["key"].to_list())
    writer.add({"rejects": rejects.drop("key")})
    if (writer.game, writer.source) in people.sources and batches:
        writer.amend = people.amend


def erase_from_source(workspace: Workspace, game: str, source: str, people: People) -> None:
    with new_batch(workspace, game, source) as writer:
        writer.keeps_a_copy = False
        _erase(writer, people)


def erase_from_removed(workspace: Workspace, people: People) -> None:
    """The caller holds the lock `judge`, without which nothing is set aside."""
    with drafting(workspace, "judge") as drafts:
        for source in sorted(workspace.removed.glob("*/lake/game=*/source=*/")):
            batches = sorted(source.glob("batch=*/"))
            unwanted = people.keys_in(batches)
            shares = people.shares_in(batches, unwanted["games"])
            unwanted["shares"] = set(shares.select(key_of("shares")).to_series())
            unwanted.setdefault("rejects", set()).update(people.quoting_rejects(batches)["key"])
            # Facts go first: once a game's seats have gone, nothing says whose they were.
            for batch in sorted(batches, key=lambda each: "seats" in tables_in(each)):
                kept = drafts.new(part_of(source.parent))
                if not copy_without(batch, unwanted, kept, None, people.amend):
                    continue
                if (successor := kept.seal()) is None or not exchanged(successor, batch):
                    if successor:
                        shutil.move(successor, source)
                    drafts.folder.mkdir(parents=True, exist_ok=True)
                    shutil.move(batch, drafts.folder)
                sync(source)


def erase_from_results(workspace: Workspace, people: People) -> None:
    estimates.drop(workspace, among(pl.col("player_id"), people.ids))
    for path in workspace.results.glob("*/eval_estimates.parquet"):
        with naming_damage(path):
            rows = scan(path).collect()
        if len(others := rows.filter(~among(pl.col("player_id"), people.ids))) < len(rows):
            with replacing(path) as draft:
                others.write_parquet(draft)


def writing_sources(workspace: Workspace) -> list[tuple[str, str]]:
    """Every source that has had a writer, even one that has yet to commit."""
    names = (re.fullmatch(r"source-(\w+)-(\w+)", path.stem) for path in workspace.locks.iterdir())
    return sorted((each[1], each[2]) for each in names if each)
