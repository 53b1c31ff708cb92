"""Read the players in a file with a model, for `estimate` and `place`."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from plylake.games import get_game
from plylake.models.popularity import with_popularity
from plylake.models.saved import SkillModel
from plylake.search.stated import StatedJudge
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.features import FeatureSql, first_observations
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.assets import FAST, STATED, check_choice, find_judge, find_model, name_of
from plylake.workflows.judging import facts_of, with_context
from plylake.workflows.observations import with_something_to_read
from plylake.workflows.read_file import tables_in

log = logging.getLogger(__name__)

MOVES_WORTH_A_BAR = 5000
OUTLIERS_SHOWN = 3

Tables = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Reading:
    model: SkillModel
    players: pl.DataFrame  # `name`, how much was read, `features`, and what the model says
    moves: pl.DataFrame  # those judged, with their facts and `game_no`; empty without rules
    seats: pl.DataFrame  # in order, with whether the limits let each one's result `counts`


def _first_steps(tables: Tables, unit: str, steps: int, games: int | None) -> pl.DataFrame:
    """All the moves, or seats, with each player's first ones marked `wanted`."""
    order = [name for name in ("played_at", "source_order") if name in tables["games"]]
    rows = tables[_table_of(unit)].join(tables["games"].select("game_id", *order), "game_id")
    within_game = ["ply"] if unit == "move" else []
    own = pl.col("move_no" if unit == "move" else "seat").is_not_null()
    own &= pl.col("player_id").is_not_null()
    # A game in which the player chose nothing, such as one for practice, is not counted.
    opens = own & pl.struct("player_id", "game_id", own).is_first_distinct()
    game_no, step_no = pl.col("opens").cum_sum().over("player_id"), own.cum_sum().over("player_id")
    return (
        rows.sort(*order, "seat", *within_game, nulls_last=True)
        .with_columns(opens=opens)
        .with_columns(own=own, game_no=game_no, step_no=step_no)
        .with_columns(wanted=own & _within(steps, games))
        .sort("source_order", *within_game or ["seat"])
    )


def _within(steps: int | None, games: int | None) -> pl.Expr:
    most = 2**31 - 1
    return (pl.col("step_no") <= min(steps or most, most)) & (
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
    total = int(marked["wanted"].sum())
    with progress.task("Judging", total, show=total >= MOVES_WORTH_A_BAR) as advance:
        return {**lake, "facts": facts_of(judge, with_context(judge, marked, tables), advance)}


def _players(tables: Tables, wanted: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Each player's name, and how much of theirs is read."""
    if unit == "move" or "move_no" not in tables.get("moves", ()):
        wanted = wanted.with_columns(moves=int(unit == "move"))
    else:
        counts = tables["moves"].group_by("game_id", "seat").agg(moves=pl.col("move_no").count())
        wanted = wanted.join(counts, ["game_id", "seat"], "left", maintain_order="left")
    players = wanted.group_by("player_id", maintain_order=True).agg(
        pl.col("moves").sum(), games=pl.col("game_id").n_unique(), n_moves=pl.len().cast(pl.Int64)
    )
    names = tables["players"].select("player_id", "name").unique("player_id", keep="first")
    return players.join(names, "player_id", maintain_order="left")


def _warn_of_gaps(rows: pl.DataFrame, model: SkillModel, file: Path) -> None:
    values = rows["features"].struct.unnest()
    if lacking := [name for name in model.about.typical if values[name].has_nulls()]:
        log.warning(
            "Players in %s lack %s. The %s median stands in, so their intervals are too narrow.",
            file,
            ", ".join(lacking),
            "people's" if model.about.on_people else "bots'",
        )


def _warn_of_outliers(rows: pl.DataFrame, model: SkillModel) -> None:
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


def _readable(rows: pl.DataFrame, model: SkillModel, file: Path) -> pl.DataFrame:
    """Without its features a model would still give a number, and that would mean nothing."""
    values = rows["features"].struct.unnest()
    readable = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    if not readable.any():
        raise PlylakeError(
            f"{file} has none of the model's features: {', '.join(values.columns)}. Give a mapping "
            "that lists them under `telemetry`."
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
            file,
            ", ".join(outside),
        )
    return rows.filter(readable)


def _with_evaluations(tables: Tables) -> Tables:
    """Only the games in which most moves have one."""
    if "moves" not in tables:
        return tables
    told = tables["telemetry"].filter(pl.col("name").is_in(StatedJudge.telemetry))
    counts = told.group_by("game_id").agg(told=pl.col("ply").n_unique())
    stated = tables["games"].join(counts, "game_id").filter(2 * pl.col("told") >= pl.col("n_moves"))
    return {
        name: rows.join(stated, "game_id", "semi", maintain_order="left")
        if "game_id" in rows
        else rows
        for name, rows in tables.items()
    }


def _for_stated_model(
    workspace: Workspace, model: SkillModel, tables: Tables, file: Path, *, may_change: bool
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
            return by_engine, tables
        advice = "This model reads stated evaluations. `--judge fast` uses one for an engine."
    except PlylakeError as error:
        advice = str(error)
    if lacking == played:
        raise PlylakeError(f"{file} has no evaluations of most of a game's moves. {advice}")
    log.warning("%d games in %s lack evaluations, and are left out. %s", lacking, file, advice)
    return model, evaluated


def _with_losses(rows: pl.DataFrame, file: Path) -> pl.DataFrame:
    """An unknown loss would be read as none at all."""
    known = with_something_to_read(rows)
    if known.is_empty():
        raise PlylakeError(f"None of the moves read in {file} has an evaluation before and after.")
    if len(known) < len(rows):
        log.warning("%d players have no evaluated move, and are left out.", len(rows) - len(known))
    return known


def _judged(tables: Tables, marked: pl.DataFrame) -> pl.DataFrame:
    if "facts" not in tables:
        return pl.DataFrame()
    moves = marked.filter("wanted").join(tables["facts"], ["game_id", "ply"])
    return moves.sort("player_id", "step_no")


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
    check_choice(game, judge)
    model = find_model(workspace, game, judge, for_site=True)
    if not model.calibration and not model.about.on_people and workspace.site_model(game).exists():
        log.warning(
            "The site's model is for another judge, so these are on the agents' scale. `plylake "
            "calibrate` takes --judge too."
        )
    tables = tables_in(game, Path(file), workspace, mapping, with_results=with_results)
    if name_of(model.about.judge) == STATED:
        may_change = not (judge or workspace.site_model(game).exists())
        model, tables = _for_stated_model(
            workspace, model, tables, Path(file), may_change=may_change
        )
    about = model.about
    if about.unit == "game" and moves is not None:
        log.warning("The model of %s reads whole games, so the limit on moves counts games.", game)
    steps = moves or (games if about.unit == "game" else None) or model.reader.budgets[-1].n_moves
    if len(tables.get(_table_of(about.unit), ())) == 0:
        raise PlylakeError(f"{file} has no {about.unit}s.")
    marked = _first_steps(tables, about.unit, steps, games)
    if not marked["wanted"].any():
        raise PlylakeError(f"{file} has no {about.unit}s.")

    players = _players(tables, marked.filter("wanted"), about.unit)
    inputs, budgets = (
        _inputs(workspace, model, tables, marked),
        players["n_moves"].unique().to_list(),
    )
    sql = FeatureSql(about.columns, about.steps)
    observations = first_observations(sql, game, inputs, about.unit, budgets)
    rows = players.join(observations, ["player_id", "n_moves"], maintain_order="left")
    if about.judge is None:
        rows = _readable(rows, model, Path(file))
    elif name_of(about.judge) == STATED:
        rows = _with_losses(rows, Path(file))
    judged = _judged(inputs, marked)
    if model.book:
        first = np.searchsorted(judged["player_id"], rows["player_id"])
        spans = rows.select(span="n_moves", move_row=first)
        rows = with_popularity(rows, model.book.features(judged, spans))
    rows = rows.hstack(model.read(rows))
    _warn_of_gaps(rows, model, Path(file))
    _warn_of_outliers(rows, model)
    return Reading(model, rows, judged, _seats(tables, marked, moves, games))
