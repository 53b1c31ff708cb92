"""Telling whom some names mean, and taking every trace of them out of a workspace's files."""

import json
import re
import shutil
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from plylake.support import storage
from plylake.support.errors import PlylakeError
from plylake.support.files import exchanged, replacing, sync
from plylake.support.working_copy import fetched
from plylake.warehouse import estimates
from plylake.warehouse.bans import erased_players
from plylake.warehouse.batches import (
    MANIFEST,
    among,
    files_in,
    live_batches,
    live_files,
    live_sources,
    manifest_of,
    naming_damage,
    part_of,
    read_columns,
    removed_sources,
    row_groups,
    scan,
    tables_in,
)
from plylake.warehouse.commits import reading
from plylake.warehouse.drafts import copy_without, drafting
from plylake.warehouse.kept_rows import names_of_texts
from plylake.warehouse.keys import Keys, key_of
from plylake.warehouse.log import Kind
from plylake.warehouse.parquet import write_frame
from plylake.warehouse.redaction import SIDES, WINNERS, Redactor
from plylake.warehouse.register import Directory
from plylake.warehouse.schema import OF_A_PLAYER, OWN_SOURCE, STORED, TableName
from plylake.warehouse.shares import erase_shares
from plylake.warehouse.sources import Source, fitting
from plylake.warehouse.turns import drop_retired, overtake, persistent
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import appending, new_batch

# The columns in which somebody else's rows may mention a player.
_FREE_TEXT = {
    "games": ("source_game_id", "match_id", "tags"),
    "shares": ("texts",),
    "logs": ("name",),
}
_NOT_FREE = ("name", "family", "move")  # among a share's texts


@dataclass(frozen=True)
class People:
    ids: Mapping[int, set[Source]]  # each with the sources that share their namespace
    names: Collection[str]
    redactor: Redactor

    def _are_in(self, path: Path) -> bool:
        """Whether the names mean them in this file's text."""
        source = part_of(path.parents[2]), part_of(path.parents[1])
        return any(source in sources for sources in self.ids.values())

    def _rejects(self, batches: Sequence[Path], *, theirs: bool) -> pl.DataFrame:
        """A reason may quote a cell."""
        names = "|".join(pl.escape_regex(name) for name in self.names)
        is_theirs = pl.col("reason").str.contains(rf"(?i)(^|\W)({names})($|\W)")
        files = list(filter(self._are_in, files_in(batches, "rejects")))
        rows = read_columns(files, "rejects", where=is_theirs == theirs)
        return rows.with_columns(key=key_of("rejects"))

    def keys_in(self, batches: Sequence[Path]) -> dict[TableName, set[int]]:
        """By table, the games that they played in and their other rows."""
        keys: dict[TableName, set[int]] = {"games": set()}
        keys["rejects"] = set(self._rejects(batches, theirs=True)["key"])
        is_theirs = among(pl.col("player_id"), self.ids)
        for table in OF_A_PLAYER:
            rows = read_columns(files_in(batches, table), table, STORED[table].key, is_theirs)
            if "game_id" in rows:
                keys["games"].update(rows["game_id"].drop_nulls())
                rows = rows.filter(pl.col("game_id").is_null())
            keys[table] = set(rows.select(key_of(table)).to_series())
        return keys

    def traces_in(self, batches: Sequence[Path]) -> tuple[Keys, pl.DataFrame, pl.DataFrame]:
        """The keys of all that must go. Also those shares, and others' rejects with no name left.

        The shares are of their games, even of any that was never stored.
        """
        keys = self.keys_in(batches)
        columns = ["shared_id", "per", "log_id", "state", "game_id", "last", "contents", "name_ids"]
        shares = read_columns(files_in(batches, "shares"), "shares", columns)
        games = files_in(batches, "games") if len(shares) else []
        stored = read_columns(games, "games", ["game_id"])
        is_named = pl.col("name_ids").list.eval(among(pl.element(), self.redactor.name_ids))
        waiting = shares.filter(is_named.list.any()).join(stored, "game_id", "anti")
        shares = shares.filter(among(pl.col("game_id"), {*keys["games"], *waiting["game_id"]}))
        keys["shares"] = set(shares.select(key_of("shares")).to_series())
        # A reject may have the name in another spelling, or as its file's.
        rejects = self.redactor.rejects(self._rejects(batches, theirs=False))
        rejects = rejects.filter(pl.col("key") != key_of("rejects"))
        keys["rejects"].update(rejects["key"])
        return keys, shares, rejects.drop("key")

    def _may_mention(self, column: str) -> pl.Expr:
        """Far quicker than the redactor, which has only hashes to go by."""
        words = (
            max(re.findall(r"[A-Za-z0-9]+", x) or re.findall(r"[^\W_]", x) or [x], key=len)
            for x in self.names
        )
        texts = pl.col(column).map.values() if column == "tags" else pl.col(column)
        texts = texts.list.join(" ") if column in ("tags", "texts") else texts
        return texts.str.normalize("NFD").str.contains(
            "(?i)" + "|".join(pl.escape_regex(unicodedata.normalize("NFD", x)) for x in words)
        )

    def _without_names(self, table: str, column: str, row: Mapping[str, Any]) -> Any:
        tags, value = self.redactor.tags, row[column]
        if column == "tags":
            return list(tags(dict(value)).items())
        if table == "games":
            return tags({column: value})[column]
        if table == "logs":
            return json.dumps([tags({column: each})[column] for each in json.loads(value)])
        seals = self.redactor.seals(filter(None, value))
        return [
            seals.get(text, text)
            if name in (*SIDES, *WINNERS)
            else (text if name in _NOT_FREE else text and tags({name: text})[name])
            for name, text in zip(names_of_texts(row), value, strict=True)
        ]

    def _redacted(self, table: str, rows: pa.Table) -> pa.Table:
        for column in _FREE_TEXT[table]:
            texts = pl.DataFrame(rows.select([column]))
            if (found := texts.select(self._may_mention(column)).to_series()).any():
                values, field = rows[column].to_pylist(), rows.field(column)
                for at in found.arg_true():
                    values[at] = self._without_names(table, column, *rows[at : at + 1].to_pylist())
                place = rows.column_names.index(column)
                rows = rows.set_column(place, field, pa.array(values, field.type))
        return rows

    def amend(self, path: Path) -> Callable[[pa.Table], pa.Table] | None:
        """Their names give way to a mark wherever others' rows mention them."""
        if path.stem not in _FREE_TEXT or not self._are_in(path):
            return None
        change = partial(self._redacted, path.stem)
        return change if any(not change(rows).equals(rows) for rows in row_groups(path)) else None


def _known(workspace: Workspace, candidates: Collection[int]) -> set[int]:
    """Those who are in the lake, in removed/, or already erased."""
    with reading(workspace):
        batches = [*live_batches(workspace), *chain(*removed_sources(workspace))]
        shares = read_columns(files_in(batches, "shares"), "shares", ["name_ids"])
        known = {*erased_players(workspace), *shares["name_ids"].explode().unique()}
        is_one = among(pl.col("player_id"), candidates)
        for table in OF_A_PLAYER:
            rows = read_columns(files_in(batches, table), table, ["player_id"], is_one)
            known.update(rows["player_id"].unique())
    return known


def _is_quoted(workspace: Workspace, name: str, sources: set[Source]) -> bool:
    """Somebody whose every record was rejected has no id in the lake."""
    with reading(workspace):
        files = [path for each in sources for path in live_files(workspace, "rejects", *each)]
        reasons = read_columns(files, "rejects", ["reason"])["reason"].str.to_lowercase()
    return bool(reasons.str.contains(f'"{name.lower()}"', literal=True).any())


def identify(
    workspace: Workspace,
    namespaces: Mapping[str, set[Source]],
    names: Sequence[str],
    source: str | None,
    game: str | None,
) -> People:
    """`namespaces` are all of the workspace's, each with the sources that use it."""
    directory = Directory(workspace)
    meant = fitting({each for users in namespaces.values() for each in users}, source, game)
    readings = {
        name: {
            directory.player_ids(namespace, name, source=source)[0]: users
            for namespace, users in namespaces.items()
            if users.intersection(meant)
        }
        for name in names
    }
    known = _known(workspace, [player for each in readings.values() for player in each])
    players: dict[int, set[Source]] = {}
    for name, reading_of_name in readings.items():
        found = {player: users for player, users in reading_of_name.items() if player in known}
        found = found or {
            x: y for x, y in reading_of_name.items() if _is_quoted(workspace, name, y)
        }
        if not found:
            raise PlylakeError(f"{source or 'The lake'} has nobody called {name!r}.")
        if len(places := {min(users.intersection(meant)) for users in found.values()}) > 1:
            where = " and ".join(sorted(f"{each} ({of_game})" for of_game, each in places))
            raise PlylakeError(
                f"{where} each have a player called {name!r}, who need not be the same person. "
                f"Give {'--game' if source else '--source'}."
            )
        players |= found
    theirs = [
        x for x, users in namespaces.items() if any(users & each for each in players.values())
    ]
    return People(players, names, Redactor(workspace.secret(), theirs, directory.name_ids(players)))


def _ban(workspace: Workspace, people: People) -> None:
    now = datetime.now(UTC).replace(tzinfo=None)
    with workspace.lock("judge"):
        for player in sorted(people.ids):
            with appending(workspace, min(people.ids[player])[0], OWN_SOURCE) as writer:
                writer.erases = True
                if player not in erased_players(workspace):
                    row = {"player_id": [player], "erased_at": [now]}
                    writer.write("erasures", pl.DataFrame(row))


def _erase_from_lake(workspace: Workspace, people: People) -> None:
    # A source whose first writer was killed, and left drafts, is known only by its lock.
    locks = (re.fullmatch(r"source-(\w+)-(\w+)", path.stem) for path in workspace.locks.iterdir())
    for game, source in sorted({*((x[1], x[2]) for x in locks if x), *live_sources(workspace)}):
        if source == OWN_SOURCE:
            continue
        with new_batch(workspace, game, source) as writer:
            writer.erases = True
            batches = live_batches(workspace, game, source)
            keys, shares, rejects = people.traces_in(batches)
            for table, unwanted in keys.items():
                writer.drop(table, unwanted)
            erase_shares(writer, shares)
            writer.add({"rejects": rejects})
            if batches and any((game, source) in sources for sources in people.ids.values()):
                writer.amend = people.amend


def _drop_unfinished(workspace: Workspace) -> None:
    """Copies under removed/ whose writers were killed. Their rows are whole somewhere else."""
    for draft in workspace.removed.glob("*/lake/game=*/.*/"):
        shutil.rmtree(draft)
    for batches in removed_sources(workspace) if workspace.in_store else ():
        if begun := [each for each in batches if not (each / MANIFEST).exists()]:
            overtake(workspace, Kind.ERASURE)  # in case one is alive, and about to rely on them
            workspace.refresh()
        whole = [each for each in batches if (each / MANIFEST).exists()]
        outdated = {name for each in whole for name in manifest_of(each).supersedes}
        for batch in batches:
            if (batch in begun and batch not in whole) or part_of(batch) in outdated:
                storage.delete_folder(batch)


def _erase_from_removed(workspace: Workspace, people: People) -> None:
    # Without that lock, nothing is set aside.
    with workspace.lock("judge"), drafting(workspace, "judge") as drafts:
        _drop_unfinished(workspace)
        for batches in removed_sources(workspace):
            unwanted, _, _ = people.traces_in(batches)
            # Facts go first: once a game's seats have gone, nothing says whose they were.
            for batch in sorted(batches, key=lambda each: "seats" in tables_in(each)):
                if not copy_without(batch, unwanted, kept := drafts.new(), None, people.amend):
                    continue
                successor = kept.seal([batch] if workspace.in_store else ())
                if workspace.in_store:
                    if successor:
                        storage.move_in(successor, batch.parent / successor.name)
                    storage.delete_folder(batch)
                    continue
                if successor is None or not exchanged(successor, batch):
                    if successor:
                        shutil.move(successor, batch.parent)
                    drafts.folder.mkdir(parents=True, exist_ok=True)
                    shutil.move(batch, drafts.folder)
                sync(batch.parent)


@persistent
def erase_people(workspace: Workspace, people: People) -> None:
    _ban(workspace, people)  # first, so that no writer stores them from now on
    workspace.refresh(-1)
    _erase_from_lake(workspace, people)
    workspace.refresh(-1)
    _erase_from_removed(workspace, people)
    drop_retired(workspace, grace=0)
    estimates.drop(workspace, is_theirs := among(pl.col("player_id"), people.ids))
    for path in fetched(workspace.results).glob("*/eval_estimates.parquet"):
        with naming_damage(path), replacing(path) as draft:
            write_frame(scan(path).filter(~is_theirs).collect(), draft)
