"""Estimate the players in some games with a model. `side_by_side` is a short way for requests."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from plylake.ingest.read_file import tables_in
from plylake.judges.facts import facts_of, with_context
from plylake.judges.finding import FAST, STATED, STRONG, check_choice, find_judge, name_of
from plylake.judges.stated import EVALUATIONS
from plylake.rules.registry import get_game
from plylake.skill import repeats
from plylake.skill.finding import find_model, load_model, shipped_model
from plylake.skill.marts import has_features, with_evidence
from plylake.skill.model import SkillModel
from plylake.skill.policy.model import Policy
from plylake.skill.regression import Observed, features_of
from plylake.support import notices, progress
from plylake.support.errors import NotFound, PlylakeError
from plylake.warehouse.batches import among
from plylake.warehouse.memory import first_features
from plylake.warehouse.rules import require_rules
from plylake.warehouse.schema import TableName, Tables
from plylake.warehouse.workspace import Workspace

log = notices.logger(__name__)

MOVES_WORTH_A_BAR = 5000
FEW_MOVES = 20_000  # which a strong judge values in seconds
OUTLIERS_SHOWN = 3
NO_LIMIT = 2**31 - 1

Limits = tuple[int | None, int | None]  # on each player's first moves, and on their first games

# The table that has a row for each unit.
STEPS: dict[str, TableName] = {"move": "moves", "game": "seats"}


class NothingToEstimate(PlylakeError):
    pass


@dataclass(frozen=True)
class Estimates:
    model: SkillModel
    players: pl.DataFrame  # `name`, how much was observed, `features`, and what the model says
    moves: pl.DataFrame  # those that count, with their facts and `game_no`; empty without rules
    tables: Tables  # with the facts that were worked out
    steps: pl.DataFrame  # all the moves, or seats, and whether each is `own` and `wanted`

    def rounded(self) -> pl.DataFrame:
        """The players, with as many decimals as are worth giving."""
        return self.players.with_columns(
            pl.Series(name, [round(each, self.model.about.decimals) for each in self.players[name]])
            for name in ("rating", "low", "high")
        )


def _in_order(tables: Tables, name: TableName) -> pl.DataFrame:
    order = [each for each in ("played_at", "source_order") if each in tables["games"]]
    rows = tables[name].join(tables["games"][["game_id", *order]], "game_id")
    return rows.sort(*order, "seat", *["ply"] * (name == "moves"), nulls_last=True)


def _first_steps(tables: Tables, unit: str, is_within: pl.Expr) -> pl.DataFrame:
    """All the moves, or seats, with each player's first ones marked `wanted`."""
    own = pl.col("move_no" if unit == "move" else "seat").is_not_null()
    own &= among(pl.col("player_id"), tables["players"]["player_id"])
    # A game in which the player chose nothing, such as one for practice, is not counted.
    opens = own & pl.struct("player_id", "game_id", own).is_first_distinct()
    game_no, step_no = pl.col("opens").cum_sum().over("player_id"), own.cum_sum().over("player_id")
    return (
        _in_order(tables, STEPS[unit])
        .with_columns(opens=opens)
        .with_columns(own=own, game_no=game_no, career_move_no=step_no)
        .with_columns(wanted=own & is_within)
        .sort("source_order", "ply" if unit == "move" else "seat")
    )


def _without_repeats(game: str, judged: pl.DataFrame) -> pl.DataFrame:
    """The moves left are renumbered."""
    judged = judged.sort("player_id", "career_move_no")
    columns = {name: judged[name].to_numpy() for name in repeats.COLUMNS if name in judged}
    if (counts := repeats.counted(game, columns)).all():
        return judged
    renumbered = pl.int_range(1, pl.len() + 1).over("player_id")
    return judged.filter(counts).with_columns(career_move_no=renumbered)


def _policy_facts(policy: Policy, tables: Tables, marked: pl.DataFrame) -> pl.DataFrame:
    keys, facts = ["game_id", "ply"], []
    if "policy_facts" in tables:
        facts.append(tables["policy_facts"].join(marked.filter("wanted"), keys, "semi"))
        is_known = pl.struct(keys).is_in(facts[0][keys].to_struct().implode())
        marked = marked.with_columns(pl.col("wanted") & ~is_known)
    if "setup" in tables["games"]:
        marked = marked.join(tables["games"]["game_id", "setup"], "game_id", maintain_order="left")
    unread = marked.filter(pl.col("wanted").any().over("game_id"))
    return pl.concat([*facts, policy.facts(unread)], how="diagonal_relaxed")


def _inputs(
    workspace: Workspace, model: SkillModel, tables: Tables, marked: pl.DataFrame
) -> Tables:
    """The lake that the feature SQL is to see, in which only the wanted steps can be observed."""
    about = model.about
    lake: Tables = {name: rows for name, rows in tables.items() if name != "players"}
    if model.policy:
        lake["policy_facts"] = _policy_facts(model.policy, tables, marked)
    if about.judge is None:
        name = STEPS[about.unit]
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
    """Each player's name, where they begin, how much of theirs is observed, and how much counts."""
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


def warn_of_oddities(
    model: SkillModel,
    observed: Observed,
    names: Sequence[str],
    outside: Sequence[Sequence[str]],
    where: str,
) -> None:
    """Each player has a name, and the features that lie `outside`."""
    on_people = model.has_learnt_from_people
    missing = set(compress(observed.names, np.any(observed.lacks, axis=0)))
    if lacking := [name for name in model.about.typical if name in missing]:
        whose = "people's" if on_people else "bots'"
        log.warning(
            f"Players in {where} lack {', '.join(lacking)}. The {whose} median stands in, and "
            "their intervals are wider for it."
        )
    odd = [place for place, features in enumerate(outside) if features]
    for row in odd[:OUTLIERS_SHOWN]:
        name, whose = outside[row][0], "people's" if on_people else "agents'"
        low, high = model.regressor.horizon_for(observed.n_moves[row]).usual[name]
        at = row, observed.names.index(name)
        value = 0 if observed.lacks[at] else observed.values[at]
        log.warning(
            f"{names[row]} lies outside the {whose} range, so the estimate is less sure than its "
            f"interval says: {name} is {value or 0:.3g}, and theirs runs from {low:.3g} to "
            f"{high:.3g}."
        )
    if len(odd) > OUTLIERS_SHOWN:
        log.warning("So do %d more of the %d players.", len(odd) - OUTLIERS_SHOWN, len(names))


def _with_telemetry(rows: pl.DataFrame, model: SkillModel, where: str) -> pl.DataFrame:
    """Without its features a model would still give a number, and that would mean nothing."""
    values, is_known = features_of(rows), has_features(rows)
    whose = "people's" if model.about.on_people else "bots'"
    if not is_known.any() and model.policy:
        raise NothingToEstimate(
            f"{where} has no game of the moves that the model knows, such as "
            f"{', '.join(model.policy.names[:3])}. Check the notation, and the size of the board."
        )
    if not is_known.any():
        raise NothingToEstimate(
            f"{where} has none of the model's features: {', '.join(values.columns)}. Give "
            "them under `telemetry`, in a file's mapping or in a request."
        )
    if len(names := rows["name"].filter(~is_known)):
        log.warning(f"{len(names)} players, such as {names[0]}, have no features and are left out.")
    if outside := [
        name
        for name, (low, high) in model.about.ranges.items()
        if 2 * (~values[name].is_between(low, high)).sum() > values[name].count()
    ]:
        log.warning(
            f"Most players in {where} lie outside the {whose} range of {', '.join(outside)}, so "
            "their estimates mean little. Check its units, and that --mapping is the right one."
        )
    return rows.filter(is_known)


def _for_stated_model(
    workspace: Workspace, model: SkillModel, tables: Tables, where: str, *, may_change: bool
) -> tuple[SkillModel, Tables]:
    """Games in which most moves have no evaluation go to an engine, if there is one.

    Failing that, only a people's policy can read them.
    """
    if "moves" not in tables:
        return model, tables
    told = tables["telemetry"].filter(pl.col("name").is_in(EVALUATIONS))
    counts = told.group_by("game_id").agg(told=pl.col("ply").n_unique())
    stated = tables["games"].join(counts, "game_id").filter(2 * pl.col("told") >= pl.col("n_moves"))
    played = tables["moves"]["game_id"].n_unique()
    if (lacking := played - len(stated)) <= 0:
        return model, tables
    try:
        if may_change:  # for all the games, so that every player is on one scale
            by_engine = find_model(workspace, model.about.game, FAST, zero_shot=not model.policy)
            find_judge(workspace, get_game(model.about.game), str(by_engine.about.judge))
            return by_engine, {name: rows for name, rows in tables.items() if name != "facts"}
        advice = "This model reads stated evaluations. `--judge fast` uses one for an engine."
    except PlylakeError as error:
        advice = str(error)
    if model.policy:
        if may_change:
            log.warning(f"{lacking} games in {where} are read with no evaluations. {advice}")
        return model, tables
    if lacking == played:
        raise NothingToEstimate(f"{where} has no evaluations of most of a game's moves. {advice}")
    log.warning("%d games in %s lack evaluations, and are left out. %s", lacking, where, advice)
    is_stated = pl.col("game_id").is_in(stated["game_id"].implode())
    return model, {name: x.filter(is_stated) if "game_id" in x else x for name, x in tables.items()}


def _with_losses(rows: pl.DataFrame, where: str) -> pl.DataFrame:
    """An unknown loss would be read as none at all."""
    known = with_evidence(rows.with_columns(judge=pl.lit(STATED)))
    if known.is_empty():
        raise NothingToEstimate(
            f"None of the moves observed in {where} has an evaluation before and after."
        )
    if len(known) < len(rows):
        log.warning("%d players have no evaluated move, and are left out.", len(rows) - len(known))
    return known


def serving_model(
    workspace: Workspace, game: str, judge: str | None = None, *, zero_shot: bool = False
) -> SkillModel:
    """The site's, else the workspace's, else the shipped one."""
    check_choice(game, judge)
    model = find_model(workspace, game, judge, for_site=True, zero_shot=zero_shot)
    if not (model.is_sites or zero_shot) and workspace.site_model(game).exists():
        log.warning(
            "The site's model is for another judge, so these are not on the site's scale. `plylake "
            "calibrate` takes --judge too."
        )
    return model


def model_if_any(
    workspace: Workspace, game: str, judge: str | None = None, *, zero_shot: bool = False
) -> SkillModel | None:
    """A running rating can do without one, unless one was asked for."""
    try:
        return serving_model(workspace, game, judge, zero_shot=zero_shot)
    except NotFound:
        if judge or zero_shot:
            raise
        return None


def for_few_moves(model: SkillModel) -> SkillModel:
    """The shipped model of people gives way to its twin for the strong judge, if it has one."""
    usual, twin = (shipped_model(model.about.game, each) for each in (None, STRONG))
    has_twin = model.about.publisher and twin.exists()
    return load_model(twin) if has_twin and model.version == load_model(usual).version else model


def bounded(limits: Limits) -> list[int]:
    return [min(limit or NO_LIMIT, NO_LIMIT) for limit in limits]


def check_limits(limits: Limits) -> None:
    for unit, limit in zip(STEPS, limits, strict=True):
        if limit is not None and limit < 1:
            raise PlylakeError(f"An estimate needs at least one {unit}.")


def estimate_file(
    workspace: Workspace,
    model: SkillModel,
    file: Path,
    limits: Limits,
    judge: str | None,
    **options: Any,
) -> Estimates:
    game = model.about.game
    if model.about.judge:
        require_rules(workspace, game)
    with ThreadPoolExecutor(1) as spare:
        if model.policy:
            spare.submit(model.policy.prepare)
        tables = tables_in(game, file, workspace, **options)
    return estimate_tables(workspace, model, tables, str(file), limits, any_judge=not judge)


def estimate_tables(
    workspace: Workspace,
    model: SkillModel,
    tables: Tables,
    where: str,
    limits: Limits = (None, None),
    *,
    any_judge: bool = True,
) -> Estimates:
    """Of everybody who is in `players`. Messages call the games `where`.

    `games` has `source_order`, and `facts`, if it is given, only those of the model's judge.
    """
    game = model.about.game
    if name_of(model.about.judge) == STATED:
        may_change = any_judge and not model.is_sites
        model, tables = _for_stated_model(workspace, model, tables, where, may_change=may_change)
    about = model.about
    if about.unit == "game" and limits[0] is not None:
        log.warning("The model of %s reads whole games, so the limit on moves counts games.", game)
    if len(tables.get(STEPS[about.unit], ())) == 0:
        raise NothingToEstimate(f"{where} has no {about.unit}s.")
    if about.judge and "action" not in tables.get("moves", ()):
        require_rules(workspace, game)
        raise PlylakeError(f"The model of {game} judges moves, and no rules checked {where}.")
    steps, games = bounded(limits)
    is_within = (pl.col("career_move_no") <= steps) & (pl.col("game_no") <= games)
    marked = _first_steps(tables, about.unit, is_within)
    if (wanted := marked.filter(marked["wanted"])).is_empty():
        raise NothingToEstimate(f"{where} has no {about.unit}s.")
    if any_judge and len(wanted) <= FEW_MOVES and "facts" not in tables:
        about = (model := for_few_moves(model)).about

    inputs, sql = _inputs(workspace, model, tables, marked), model.sql
    judged, counted = pl.DataFrame(), wanted
    if about.judge:
        judged = counted = _without_repeats(game, wanted.join(inputs["facts"], ["game_id", "ply"]))
    players = _players(tables, wanted, counted, about.unit)
    rows = players.with_columns(first_features(sql, game, inputs, about.unit, players, counted))
    if about.judge is None:
        rows = _with_telemetry(rows, model, where)
    elif name_of(about.judge) == STATED and not model.policy:
        rows = _with_losses(rows, where)
    if model.book:
        first = np.searchsorted(judged["player_id"], rows["player_id"])
        rows = model.book.with_popularity(judged, rows.with_columns(span="n_moves", move_row=first))
    rows = rows.hstack(model.estimate(rows))
    told = rows["name"].to_list(), rows["outside"].to_list()
    warn_of_oddities(model, Observed.of(rows), *told, where)
    facts: Tables = {name: each for name, each in inputs.items() if name.endswith("facts")}
    return Estimates(model, rows, judged, tables | facts, marked)
