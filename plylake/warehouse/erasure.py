"""Taking every trace of some players out of a workspace's Parquet files."""

import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from plylake.support.files import exchanged, replacing, sync
from plylake.warehouse import estimates
from plylake.warehouse.batches import naming_damage, part_of, scan, tables_in
from plylake.warehouse.commits import drafting
from plylake.warehouse.keys import key_of
from plylake.warehouse.lake import new_batch
from plylake.warehouse.rewriting import among, copy_without
from plylake.warehouse.workspace import Workspace


@dataclass(frozen=True)
class People:
    ids: Collection[int]
    names: Collection[str]
    sources: Collection[tuple[str, str]]  # in whose rejects the names mean them, by game and name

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
            source = (part_of(path.parents[2]), part_of(path.parents[1]))
            if table == "rejects" and source not in self.sources:
                continue
            with naming_damage(path):
                rows = scan(path).filter(self._is_theirs(table)).collect()
            if "game_id" in rows:
                keys["games"].update(rows["game_id"].drop_nulls())
                rows = rows.filter(pl.col("game_id").is_null())
            if len(rows):
                keys.setdefault(table, set()).update(rows.select(key_of(table)).to_series())
        return keys


def erase_from_source(workspace: Workspace, game: str, source: str, people: People) -> None:
    with new_batch(workspace, game, source) as writer:
        writer.keeps_a_copy = False
        for table, keys in people.keys_in(sorted(writer.folder.glob("batch=*/"))).items():
            writer.drop(table, keys)


def erase_from_removed(workspace: Workspace, people: People) -> None:
    """The caller holds the lock `judge`, without which nothing is set aside."""
    with drafting(workspace, "judge") as drafts:
        for source in sorted(workspace.removed.glob("*/lake/game=*/source=*/")):
            batches = sorted(source.glob("batch=*/"))
            unwanted = people.keys_in(batches)
            # Facts go first: once a game's seats have gone, nothing says whose they were.
            for batch in sorted(batches, key=lambda each: "seats" in tables_in(each)):
                kept = drafts.new(part_of(source.parent))
                if not copy_without(batch, unwanted, kept, None):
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
