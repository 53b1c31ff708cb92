"""Read the players in some games with a model. Every estimate comes through here."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from plylake.ingest.read_file import tables_in
from plylake.judges.facts import facts_of, with_context
from plylake.judges.finding import FAST, STATED, check_choice, find_judge, name_of
from plylake.judges.stated import EVALUATIONS
from plylake.rules.registry import get_game
from plylake.skill.finding import find_model
from plylake.skill.model import SkillModel
from plylake.skill.observations import with_something_to_read
from plylake.skill.popularity import with_popularity
from plylake.skill.repeats import without_repeats
from plylake.support import notices, progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.features import FeatureSql
from plylake.warehouse.memory import first_features
from plylake.warehouse.rewriting import among
from plylake.warehouse.rules import require_rules
from plylake.warehouse.schema import Tables
from plylake.warehouse.workspace import Home, Workspace

log = notices.logger(__name__)

MOVES_WORTH_A_BAR = 5000
OUTLIERS_SHOWN = 3


class NothingToRead(PlylakeError):
    pass


@dataclass(frozen=True)
class Reading:
    model: SkillModel
    players: pl.DataFrame  # `name`, how much was read, `features`, and what the model says
    moves: pl.DataFrame  # those that count, with their facts and `game_no`; empty without rules
    # In order, with whether the limits let each one's result `counts`. Few callers need them.
    seats: Callable[[], pl.DataFrame]


def _first_steps(tables: Tables, unit: str, steps: int | None, games: int | None) -> pl.DataFrame:
    """All the moves, or seats, with each player's first ones marked `wanted`."""
    order = [name for name in ("played_at", "source_order") if name in tables["games"]]
    rows = tables[_table_of(unit)].join(tables["games"][["game_id", *order]], "game_id")
    within_game = ["ply"] if unit == "move" else []
    own = pl.col("move_no" if unit == "move" else "seat").is_not_null()
    own &= among(pl.col("player_id"), tables["players"]["player_id"])
    # A game in which the player chose nothing, such as one for practice, is not counted.
    opens = own & pl.struct("player_id", "game_id", own).is_first_distinct()
    game_no, step_no = pl.col("opens").cum_sum().over("player_id"), own.cum_sum().over("player_id")
    return (
        rows.sort(*order, "seat", *within_game, nulls_last=True)
        .with_columns(opens=opens)
        .with_columns(own=own, game_no=game_no, career_move_no=step_no)
        .with_columns(wanted=own & _within(steps, games))
        .sort("source_order", *within_game or ["seat"])
    )


def _within(steps: int | None, games: int | None) -> pl.Expr:
    most = 2**31 - 1
    return (pl.col("career_move_no") <= min(steps or most, most)) & (
        pl.col("game_no") <= min(games or most, most)
    )


def _seats(
    tables: Tables, marked: pl.DataFrame, steps: int | None, games: int | None
) -> pl.DataFrame:
    keys = ["game_id", "seat"]
    whole = marked.filter("own").group_by(keys).agg(counts=_within(steps, games).all())
    order = [name for name in ("played_at", "source_order") if name in tables["games"]]
    seats = tables["seats"].join(tables["games"].select("game_id", *order), "game_id")
    return seats.join(whole, keys, "left").sort(*order, "seat", nulls_last=True)


def _table_of(unit: str) -> str:
    return "moves" if unit == "move" else "seats"


def _inputs(
    workspace: Workspace, model: SkillModel, tables: Tables, marked: pl.DataFrame
) -> Tables:
    """The lake that the feature SQL is to see, in which only the wanted steps can be observed."""
    about = model.about
    lake = {name: rows for name, rows in tables.items() if name != "players"}
    if about.judge is None:
        name = _table_of(about.unit)
        anonymous = marked.with_columns(player_id=pl.when("wanted").then("player_id"))
        return {**lake, name: anonymous.select(tables[name].columns)}
    judge = find_judge(workspace, get_game(about.game), about.judge)
    facts = []
    if "facts" in tables:  # which spares judging those moves again
        keys = ["game_id", "ply"]
        facts.append(tables["facts"].join(marked.filter("wanted"), keys, "semi"))
        is_known = pl.struct(keys).is_in(facts[0][keys].to_struct().implode())
        marked = marked.with_columns(pl.col("wanted") & ~is_known)
    if total := int(marked["wanted"].sum()):
        with progress.task("Judging", total, show=total >= MOVES_WORTH_A_BAR) as advance:
            facts.append(facts_of(judge, with_context(judge, marked, tables), advance))
    return {**lake, "facts": pl.concat(facts, how="diagonal_relaxed")}


def _players(
    tables: Tables, wanted: pl.DataFrame, counted: pl.DataFrame, unit: str
) -> pl.DataFrame:
    """Each player's name, where they begin, how much of theirs is read, and how much counts."""
    if unit == "move" or "move_no" not in tables.get("moves", ()):
        wanted = wanted.with_columns(moves=int(unit == "move"))
    else:
        counts = tables["moves"].group_by("game_id", "seat").agg(moves=pl.col("move_no").count())
        wanted = wanted.join(counts, ["game_id", "seat"], "left", maintain_order="left")
    first = pl.col("career_move_no") == 1
    players = wanted.group_by("player_id", maintain_order=True).agg(
        pl.col("moves").sum(),
        pl.col("game_id", "seat").filter(first).first(),
        games=pl.col("game_id").n_unique(),
    )
    counts = counted.group_by("player_id").agg(n_moves=pl.len().cast(pl.Int64))
    players = players.join(counts, "player_id", maintain_order="left")
    names = tables["players"]["player_id", "name"].unique("player_id", keep="first")
    return players.join(names, "player_id", maintain_order="left")


def _warn_of_gaps(rows: pl.DataFrame, model: SkillModel, where: str) -> None:
    values = rows["features"].struct.unnest()
    if lacking := [name for name in model.about.typical if values[name].has_nulls()]:
        log.warning(
            "Players in %s lack %s. The %s median stands in, and their intervals are wider for it.",
            where,
            ", ".join(lacking),
            "people's" if model.about.on_people else "bots'",
        )


def _warn_of_outliers(rows: pl.DataFrame, model: SkillModel) -> None:
    if not any(rows["outside"].to_list()):
        return
    odd = rows.filter(pl.col("outside").list.len() > 0)
    whose = "the people's" if model.about.on_people else "the agents'"
    for row in odd.head(OUTLIERS_SHOWN).iter_rows(named=True):
        name = row["outside"][0]
        log.warning(
            "%s lies outside %s range, so the estimate is less sure than its interval says: %s is "
            "%.3g, and theirs runs from %.3g to %.3g.",
            row["name"],
            whose,
            name,
            row["features"].get(name) or 0,
            *model.reader.budget_for(row["n_moves"]).usual[name],
        )
    if len(odd) > OUTLIERS_SHOWN:
        log.warning("So do %d more of the %d players.", len(odd) - OUTLIERS_SHOWN, len(rows))


def _readable(rows: pl.DataFrame, model: SkillModel, where: str) -> pl.DataFrame:
    """Without its features a model would still give a number, and that would mean nothing."""
    values = rows["features"].struct.unnest()
    readable = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    if not readable.any():
        raise NothingToRead(
            f"{where} has none of the model's features: {', '.join(values.columns)}. Give "
            "them under `telemetry`, in a file's mapping or in a request."
        )
    if not readable.all():
        names = rows["name"].filter(~readable)
        log.warning(
            "%d players, such as %s, have no features and are left out.", len(names), names[0]
        )
    if outside := [
        name
        for name, (low, high) in model.about.ranges.items()
        if 2 * (~values[name].is_between(low, high)).sum() > values[name].count()
    ]:
        log.warning(
            "Most players in %s lie outside the bots' range of %s, so their estimates mean "
            "little. Check its units, and that --mapping is the right one.",
            where,
            ", ".join(outside),
        )
    return rows.filter(readable)


def _with_evaluations(tables: Tables) -> Tables:
    """Only the games in which most moves have one."""
    if "moves" not in tables:
        return tables
    told = tables["telemetry"].filter(pl.col("name").is_in(EVALUATIONS))
    counts = told.group_by("game_id").agg(told=pl.col("ply").n_unique())
    stated = tables["games"].join(counts, "game_id").filter(2 * pl.col("told") >= pl.col("n_moves"))
    return {
        name: rows.join(stated, "game_id", "semi", maintain_order="left")
        if "game_id" in rows
        else rows
        for name, rows in tables.items()
    }


def _for_stated_model(
    workspace: Workspace, model: SkillModel, tables: Tables, where: str, *, may_change: bool
) -> tuple[SkillModel, Tables]:
    """Games with no evaluations go to an engine, with all the rest, or else are left out."""
    evaluated = _with_evaluations(tables)
    played = tables["moves"]["game_id"].n_unique() if "moves" in tables else 0
    if (lacking := played - len(evaluated["games"])) <= 0:
        return model, tables
    try:
        if may_change:
            by_engine = find_model(workspace, model.about.game, FAST)
            find_judge(workspace, get_game(model.about.game), str(by_engine.about.judge))
            return by_engine, {name: rows for name, rows in tables.items() if name != "facts"}
        advice = "This model reads stated evaluations. `--judge fast` uses one for an engine."
    except PlylakeError as error:
        advice = str(error)
    if lacking == played:
        raise NothingToRead(f"{where} has no evaluations of most of a game's moves. {advice}")
    log.warning("%d games in %s lack evaluations, and are left out. %s", lacking, where, advice)
    return model, evaluated


def _with_losses(rows: pl.DataFrame, where: str) -> pl.DataFrame:
    """An unknown loss would be read as none at all."""
    known = with_something_to_read(rows.with_columns(judge=pl.lit(STATED)))
    if known.is_empty():
        raise NothingToRead(
            f"None of the moves read in {where} has an evaluation before and after."
        )
    if len(known) < len(rows):
        log.warning("%d players have no evaluated move, and are left out.", len(rows) - len(known))
    return known


def serving_model(workspace: Workspace, game: str, judge: str | None = None) -> SkillModel:
    """The site's, else the workspace's, else the shipped one."""
    check_choice(game, judge)
    model = find_model(workspace, game, judge, for_site=True)
    if not model.is_sites and workspace.site_model(game).exists():
        log.warning(
            "The site's model is for another judge, so these are on the agents' scale. `plylake "
            "calibrate` takes --judge too."
        )
    return model


def read_players(
    game: str,
    file: str | os.PathLike[str],
    moves: int | None,
    games: int | None,
    mapping: str | os.PathLike[str] | None,
    judge: str | None,
    home: Home,
    *,
    with_results: bool = False,
) -> Reading:
    for unit, limit in (("move", moves), ("game", games)):
        if limit is not None and limit < 1:
            raise PlylakeError(f"An estimate needs at least one {unit}.")
    workspace = Workspace.locate(home)
    model = serving_model(workspace, game, judge)
    if model.about.judge and mapping is None:
        require_rules(workspace, game)
    tables = tables_in(game, Path(file), workspace, mapping, with_results=with_results)
    return read_tables(workspace, model, tables, str(Path(file)), moves, games, any_judge=not judge)


def read_tables(
    workspace: Workspace,
    model: SkillModel,
    tables: Tables,
    where: str,
    moves: int | None = None,
    games: int | None = None,
    *,
    any_judge: bool = True,
) -> Reading:
    """Read everybody who is in `players`. Messages call the games `where`.

    `games` has `source_order`, and `facts`, if it is given, only those of the model's judge.
    """
    game = model.about.game
    if name_of(model.about.judge) == STATED:
        may_change = any_judge and not workspace.site_model(game).exists()
        model, tables = _for_stated_model(workspace, model, tables, where, may_change=may_change)
    about = model.about
    if about.unit == "game" and moves is not None:
        log.warning("The model of %s reads whole games, so the limit on moves counts games.", game)
    if len(tables.get(_table_of(about.unit), ())) == 0:
        raise NothingToRead(f"{where} has no {about.unit}s.")
    if about.judge and "action" not in tables.get("moves", ()):
        require_rules(workspace, game)
        raise PlylakeError(f"The model of {game} judges moves. Map them with `use_rules: true`.")
    marked = _first_steps(tables, about.unit, moves, games)
    if (wanted := marked.filter(marked["wanted"])).is_empty():
        raise NothingToRead(f"{where} has no {about.unit}s.")

    inputs, sql = _inputs(workspace, model, tables, marked), FeatureSql(about.columns, about.steps)
    judged, counted = pl.DataFrame(), wanted
    if about.judge:
        judged = wanted.join(inputs["facts"], ["game_id", "ply"])
        judged = counted = without_repeats(get_game(game), judged)
    players = _players(tables, wanted, counted, about.unit)
    rows = players.with_columns(first_features(sql, game, inputs, about.unit, players, counted))
    if about.judge is None:
        rows = _readable(rows, model, where)
    elif name_of(about.judge) == STATED:
        rows = _with_losses(rows, where)
    if model.book:
        first = np.searchsorted(judged["player_id"], rows["player_id"])
        spans = rows.select(span="n_moves", move_row=first)
        rows = with_popularity(rows, model.book.features(judged, spans))
    rows = rows.hstack(model.read(rows))
    _warn_of_gaps(rows, model, where)
    _warn_of_outliers(rows, model)
    return Reading(model, rows, judged, partial(_seats, tables, marked, moves, games))
