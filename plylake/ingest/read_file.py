"""One file's games as the lake's tables, in memory and with no labels, for `estimate`."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from plylake.ingest import limits
from plylake.ingest.corpora import BUILT_IN, load_corpus
from plylake.ingest.files import DataFile, find_files
from plylake.ingest.filters import Filters
from plylake.ingest.formats import patterns_of
from plylake.ingest.mapping.references import MissingColumn
from plylake.ingest.mapping.spec import Mapping, Mover, Value
from plylake.ingest.mapping.unlabelled import unlabelled
from plylake.ingest.parts import Part, rejects_of_games
from plylake.ingest.readers.base import POSITION, Options
from plylake.ingest.readers.lines import OfGames
from plylake.ingest.stream import Stream
from plylake.ingest.tables import Naming, game_tables
from plylake.rules.records import GameRecords
from plylake.rules.registry import get_game
from plylake.support import notices
from plylake.support.errors import PlylakeError
from plylake.warehouse.rules import has_rules
from plylake.warehouse.schema import Tables
from plylake.warehouse.workspace import Workspace

log = notices.logger(__name__)

REJECTS_SHOWN = 10


class _NotGames(PlylakeError):
    """A mapping did read the file, so this says more than the others' complaints."""


@dataclass(frozen=True)
class _Reading:
    tables: Tables
    rejects: pl.DataFrame

    @property
    def share_read(self) -> float:
        return len(self.tables["games"]) / (len(self.tables["games"]) + len(self.rejects))


class _BareMoves(Mapping):
    @property
    def has_rules(self) -> bool:
        return True

    def options(self, wanted: frozenset[str]) -> Options:
        return OfGames(game=get_game(self.game))


def _known_mappings(game: str, workspace: Workspace) -> Iterator[Mapping]:
    """People's mappings come before bots', and newer ones before older."""
    stored = sorted(
        workspace.mappings(game).glob("*/*.yml"), key=lambda path: -path.stat().st_mtime
    )
    mappings = [each for path in stored for each in load_corpus(path).mappings]
    yield from sorted(mappings, key=lambda each: any(seat.agent for seat in each.seat_specs))
    if has_rules(workspace, game):
        keys: dict[str, Any] = {"format": "lines", "id": POSITION, "moves": "line"}
        keys |= {"winning_seat": "result"}
        yield _BareMoves(game=game, source="file", **keys)
    for name in BUILT_IN:
        yield from (each for each in load_corpus(name).mappings if each.game == game)


def _with_everybody_named(tables: Tables, records: GameRecords, naming: Naming) -> Tables:
    """A player with no name is called LINE:SEAT."""
    lines = records.games.select("source_game_id", line=pl.col(POSITION).list.first())
    games = tables["games"].join(lines.unique("source_game_id", keep="first"), "source_game_id")
    seats = tables["seats"].filter(pl.col("player_id").is_null()).join(games, "game_id")
    names = naming.with_player_ids(
        seats.select("game_id", "seat", name=pl.format("{}:{}", "line", "seat"))
    )
    named = {
        "players": pl.concat([tables["players"], names.select("player_id", "name")], how="diagonal")
    }
    for table in {"seats", "moves", "telemetry"} & tables.keys():
        ids = names.select(
            "game_id", pl.col("seat").cast(tables[table]["seat"].dtype), unnamed="player_id"
        )
        rows = tables[table].join(ids, ["game_id", "seat"], "left", maintain_order="left")
        named[table] = rows.with_columns(pl.coalesce("player_id", "unnamed")).drop("unnamed")
    return tables | named


def _unless_mostly_rejects(file: DataFile, parts: Iterable[Part]) -> Iterator[Part]:
    rejected = others = 0
    for part in parts:
        rejected += len(part.rejects)
        others += part.filtered + (0 if part.records is None else len(part.records))
        if limits.is_mostly_rejects(rejected, rejected + others):
            raise PlylakeError(
                f"{file.name}: {rejected:,} of its first {rejected + others:,} records cannot be "
                "read. Check the file, and the mapping."
            )
        yield part


def _with_bots(mapping: Mapping, labelled: Mapping) -> Mapping:
    """A column that marks bots stays, since it tells a bot from a person with the same id."""

    def column(spec: Mover) -> Value | None:
        text = (spec.agent and spec.agent.column) or ""
        return spec.agent if re.fullmatch(r"(?i)(?!true$|false$)\w+", text) else None

    pairs = zip(mapping.seats, labelled.seats, strict=True)
    seats = [own.model_copy(update={"agent": column(whole)}) for own, whole in pairs]
    marks = (each.column for each in map(column, (labelled, *labelled.seats)) if each)
    optional = [*mapping.optional, *marks]
    return mapping.model_copy(
        update={"agent": column(labelled), "seats": seats, "optional": optional}
    )


def _as_players(tables: Tables) -> Tables:
    """Bots are read as anybody is. One that has a person's name is called NAME (bot)."""
    bots = tables["seats"].filter("is_agent")["player_id"].implode()
    name = pl.col("name")
    marked = pl.when(name.is_duplicated(), pl.col("player_id").is_in(bots)).then(name + " (bot)")
    players = tables["players"].with_columns(
        name=marked.otherwise(name), family=pl.lit(None, pl.String)
    )
    plain = {
        x: rows.with_columns(is_agent=False) for x, rows in tables.items() if "is_agent" in rows
    }
    return tables | plain | {"players": players}


def _parts(file: DataFile, mapping: Mapping) -> list[Part]:
    try:
        pieces = Stream(mapping, [file], [file]).pieces(Filters(), lambda _: None)
        return list(_unless_mostly_rejects(file, (piece.done()[0] for piece in pieces)))
    except MissingColumn as error:
        if error.key not in ("where", "reject"):
            raise
        # It may look at a result, which new players' logs need not have.
        parts = _parts(file, mapping.model_copy(update={error.key: None}))
        log.warning("%s lacks a column for `%s`, so that is not applied.", file.name, error.key)
        return parts


def _read(file: DataFile, mapping: Mapping, with_results: bool) -> _Reading:
    try:
        parts = _parts(
            file, _with_bots(unlabelled(mapping, file, with_results=with_results), mapping)
        )
    except MissingColumn:
        if not with_results:
            raise
        reading = _read(file, mapping, with_results=False)
        log.warning(
            "%s lacks a column for the results, so those it states are not used.", file.name
        )
        return reading
    if mapping.per == "player" and parts:
        raise _NotGames(f"{file.name} is a list of players, which has no games.")
    found = [part.records for part in parts if isinstance(part.records, GameRecords)]
    rejects = [part.rejects for part in parts]
    tables: Tables = {}
    if any(map(len, found)):
        records = GameRecords.joined(found)
        naming = Naming("file", mapping.namespace or "", b"", mapping.ignore_case)
        tables, faults = game_tables(mapping.rules, records, naming, mapping.hidden)
        tables = _with_everybody_named(_as_players(tables), records, naming)
        rejects.append(rejects_of_games(records.games, faults))
    refused = pl.concat(rejects).sort("position") if rejects else pl.DataFrame()
    if not tables or tables["games"].is_empty():
        first = " Record {1}: {2}.".format(*refused.row(0)) if len(refused) else ""
        raise PlylakeError(f"{file.name} has no game that can be read.{first}")
    return _Reading(tables, refused)


def _best_reading(file: DataFile, mappings: list[Mapping], with_results: bool) -> _Reading:
    """By the first mapping that reads every record, else by the one that reads the most."""
    readings, errors = [], []
    for mapping in sorted(
        mappings, key=lambda each: not any(map(file.matches, patterns_of(each.format)))
    ):
        try:
            readings.append(_read(file, mapping, with_results))
        except PlylakeError as error:
            errors.append(error)
        if readings and readings[-1].rejects.is_empty():
            break
    if not readings:
        raise next((each for each in errors if isinstance(each, _NotGames)), errors[0])
    return max(readings, key=lambda each: each.share_read)


def tables_in(
    game: str,
    path: Path,
    workspace: Workspace,
    mapping: str | os.PathLike[str] | None = None,
    *,
    with_results: bool = False,
) -> Tables:
    """Without `mapping`, the file may be in any form that a corpus of this game has."""
    given = list(load_corpus(mapping).mappings if mapping else _known_mappings(game, workspace))
    if not (mappings := [each for each in given if each.game == game]):
        raise PlylakeError(f"No mapping of {game} is known. Give one with --mapping.")
    if path.is_dir():
        raise PlylakeError(f"{path} is not a file.")
    files = find_files(
        [path], [each for one in mappings for each in one.files or patterns_of(one.format)]
    )
    if len(files) != 1:
        raise PlylakeError(f"{path} stands for {len(files)} files of games. Give one.")
    reading = _best_reading(files[0], mappings, with_results)
    for file, position, reason in reading.rejects.head(REJECTS_SHOWN).iter_rows():
        log.warning("%s, record %d is left out: %s.", file, position, reason)
    if len(reading.rejects) > REJECTS_SHOWN:
        log.warning("%d more records are left out.", len(reading.rejects) - REJECTS_SHOWN)
    return reading.tables | {"games": reading.tables["games"].with_row_index("source_order")}
