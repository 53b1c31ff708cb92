"""Store games that a program hands over. They are committed by the time this returns."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from typing import Literal, NamedTuple

import polars as pl

from plylake.ingest.given import GivenGame, tables_of
from plylake.ingest.logs.marks import now
from plylake.ingest.namespaces import (
    TYPED,
    check_source,
    ignores_case,
    keep_namespace,
    namespace_of,
    not_features_of,
    redactor_of,
    register_of,
)
from plylake.ingest.spellings.ratings import PLACEHOLDERS
from plylake.ingest.tables import Naming
from plylake.rules.registry import checked_games
from plylake.skill.finding import modelled_games
from plylake.support.errors import Conflict, NotFound, Overtaken, PlylakeError, Unavailable
from plylake.support.names import Shape, normalise, shape_of, straightened
from plylake.warehouse.batches import among, live_sources
from plylake.warehouse.keys import digests
from plylake.warehouse.rules import note_rules
from plylake.warehouse.schema import Tables
from plylake.warehouse.turns import again_if_overtaken
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import BatchWriter, new_batch

PATIENCE = 10  # seconds to wait for another writer of the source

Status = Literal["stored", "duplicate", "barred"]
Stored = list[tuple[int, Status]]


class Handed(NamedTuple):
    games: Sequence[GivenGame]
    kept_names: set[str]


def check_game(workspace: Workspace, game: str) -> None:
    """A misspelt name would otherwise start a new game with no rules."""
    stored = (name for name, _ in live_sources(workspace))
    known = {*checked_games(), *modelled_games(workspace), *stored}
    if game not in known:
        raise NotFound(
            f"There is no game called {game!r}. Choose from: {', '.join(sorted(known))}. Another "
            "begins with `plylake ingest`."
        )


def _check_finished(tables: Tables) -> None:
    if "ending" not in tables["games"]:
        return
    scored = tables["seats"].drop_nulls("score")
    running = tables["games"].filter(ending="unfinished").join(scored, "game_id", "anti")
    if len(running):
        raise PlylakeError(
            f"games[{running['source_order'].min()!s}]: the game is not over. If it was resigned "
            "or lost on time, give a seat's `score`."
        )


def _dated(tables: Tables, stored: pl.DataFrame) -> Tables:
    """A game with no time gets the present one, or on a retry the one that it got before."""
    games = tables["games"].join(stored.select("game_id", then="played_at"), "game_id", "left")
    if_new = pl.when(~among(pl.col("game_id"), stored["game_id"])).then(pl.lit(now()))
    times = pl.coalesce(pl.selectors.by_name("played_at", require_all=False), "then", if_new)
    return tables | {"games": games.with_columns(played_at=times).drop("then").sort("source_order")}


def _tables(writer: BatchWriter, games: Sequence[GivenGame], naming: Naming) -> Tables:
    workspace, game, redactor = writer.workspace, writer.game, redactor_of(writer, naming)
    # A program spells an account in one way, so ids that may be two are two.
    register = register_of(workspace, game, naming, is_final=False)
    games = [each.model_copy(update={"tags": redactor.tags(each.tags)}) for each in games]
    hidden = not_features_of(workspace, game, writer.source)
    tables = tables_of(workspace, game, games, replace(naming, known=register), hidden)
    _check_finished(tables)
    writer.write("spellings", register.unsaved())
    return tables | {"games": redactor.columns(tables["games"], "source_game_id", "match_id")}


def _refuse_others(source: str, tables: Tables, stored: Tables) -> None:
    known = stored["games"]["game_id"].to_list()
    differing = digests(stored, known).join(digests(tables, known), ["game_id", "digest"], "anti")
    if len(clashes := tables["games"].join(differing, "game_id", "semi")):
        raise Conflict(
            f"Another game with the id {clashes['source_game_id'][0]!r} is in {source}, so "
            "nothing is stored. Give each game an id of its own."
        )


def _add(writer: BatchWriter, tables: Tables) -> list[Status]:
    ids = tables["games"]["game_id"].to_list()
    stored = writer.stored_games(ids)
    tables = _dated(tables, stored["games"])
    if len(stored["games"]):
        _refuse_others(writer.source, tables, stored)
    banned = writer.bans.games_in(tables)
    # A barred game leaves no names behind.
    if len(named := tables.pop("players")):
        seats = tables["seats"].filter(~among(pl.col("game_id"), banned))
        tables["players"] = named.join(seats, "player_id", "semi")
    fresh = set(writer.add(tables).fresh["games"]["game_id"])
    return ["stored" if x in fresh else "barred" if x in banned else "duplicate" for x in ids]


def record(
    workspace: Workspace,
    game: str,
    source: str,
    games: Sequence[GivenGame],
    *,
    kept_names: Collection[str] = (),
    namespace: str | None = None,
) -> Stored:
    """Each game's `game_id`, and what became of it. If one is wrong, none is stored.

    `namespace` is for a source that has none yet, and is by default the game.
    """
    check_game(workspace, game)
    check_source(workspace, game, source)
    for row, each in enumerate(games):
        if each.id is None:
            raise PlylakeError(f"games[{row}]: `id` is needed, so that a retry adds nothing.")
        if each.played_at and each.played_at > now() + timedelta(days=1):
            raise PlylakeError(f"games[{row}]: `played_at` lies in the future.")
    namespace = namespace_of(workspace, game, source) or namespace or game
    # In plylake's own app people type their names.
    ignore_case = namespace == TYPED or ignores_case(workspace, game, source)
    naming = Naming(source, namespace, workspace.secret(), ignore_case)

    def store() -> Stored:
        with new_batch(workspace, game, source, patience=PATIENCE) as writer:
            tables = _tables(writer, games, naming)
            tables["players"] = tables["players"].filter(pl.col("name").is_in(list(kept_names)))
            statuses = _add(writer, tables)
            keep_namespace(workspace, game, source, namespace)
            note_rules(workspace, game)
        return list(zip(tables["games"]["game_id"], statuses, strict=True))

    try:
        return again_if_overtaken(workspace, store, PATIENCE)
    except (TimeoutError, Overtaken) as error:
        raise Unavailable(f"Another command is writing {source}. Try again.") from error


def _are_independent(requests: Sequence[Handed]) -> bool:
    """Other games in a call help to tell what a rating of 0 means, or a name's case."""
    seats = [seat for each in requests for game in each.games for seat in game.seats]
    names = {seat.player for seat in seats if seat.player}
    return (
        len({normalise(straightened(name), "") for name in names}) == len(names)
        and Shape.RANDOM not in map(shape_of, names)
        and not any(seat.rating in PLACEHOLDERS for seat in seats)
        and len({bool(each.kept_names) for each in requests}) == 1
    )


def record_each(
    workspace: Workspace, game: str, source: str, requests: Sequence[Handed]
) -> list[Stored | Exception]:
    """With one commit for them all, unless one of them is wrong."""
    if len(requests) == 1 or _are_independent(requests):
        games = [each for request in requests for each in request.games]
        names = set[str]().union(*(each.kept_names for each in requests))
        try:
            done = iter(record(workspace, game, source, games, kept_names=names))
            return [list(islice(done, len(each.games))) for each in requests]
        except Exception as error:
            if len(requests) == 1 or isinstance(error, Unavailable | OSError):
                return [error] * len(requests)
    return [record_each(workspace, game, source, [each])[0] for each in requests]
