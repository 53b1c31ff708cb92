"""What the model and its judge say of one game, from the lake or pasted."""

import re
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from plylake.ingest.read_file import tables_in
from plylake.judges.facts import facts_of, with_context
from plylake.judges.finding import (
    RULES,
    STATED,
    choices_of,
    current_judge,
    find_judge,
    name_of,
    shipped_judge,
)
from plylake.judges.protocol import Judge
from plylake.judges.verdicts import ValuingJudge
from plylake.rules.boards import as_players_say
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.record_replay import replay_stored
from plylake.rules.registry import get_game, spec_of
from plylake.server.arcade.match import Json, frame_of, move_of
from plylake.server.dates import played_on
from plylake.skill.estimator import Estimates, estimate_tables, serving_model
from plylake.skill.reasons import of_features
from plylake.skill.regression import Observed
from plylake.skill.running.scale import Scale
from plylake.support import notices
from plylake.support.errors import NotFound, PlylakeError
from plylake.warehouse.catalog import LakeFiles, fetch
from plylake.warehouse.queries import read_files
from plylake.warehouse.rules import has_rules
from plylake.warehouse.schema import PARTITIONS, RECORDED, Tables
from plylake.warehouse.workspace import Workspace

MOST_MOVES_JUDGED = 600
MOST_PASTED = 100_000  # characters


def _judge(workspace: Workspace, game: Game, notes: list[str]) -> Judge:
    """The workspace's, but one that can name a better move if there is one."""
    usual, *others = choices_of(game.name)
    if usual == STATED:
        try:
            return shipped_judge(game, others[0])
        except PlylakeError as error:
            notes.append(
                f"Only evaluations in the record can be shown, and no better moves. {error}"
            )
            return shipped_judge(game)
    judge = current_judge(workspace, game)
    return shipped_judge(game) if name_of(judge.version) == RULES else judge


def _by_seat(tables: Tables) -> Tables:
    """Each seat as a person of its own, whoever sat there."""
    own = {"player_id": pl.col("seat").cast(pl.Int64), "is_agent": pl.lit(False)}
    seated = {
        name: rows.drop(PARTITIONS, strict=False).with_columns(
            **{
                column: value
                for column, value in own.items()
                if {column, "seat"} <= {*rows.columns}
            }
        )
        for name, rows in tables.items()
    }
    return seated | {"players": seated["seats"].select("player_id", name=pl.format("{}", "seat"))}


def _estimates(
    workspace: Workspace, game: str, tables: Tables, notes: list[str]
) -> Estimates | None:
    """As `estimate` and the API would give them for this game alone."""
    limits = MOST_MOVES_JUDGED // len(tables["seats"]) or 1, None
    try:
        with notices.collected():
            model = serving_model(workspace, game)
            return estimate_tables(workspace, model, _by_seat(tables), "This game", limits)
    except NotFound:
        notes.append("There are no ratings, since no model has been trained for this game.")
    except PlylakeError as error:
        notes.append(f"There are no ratings. {error}")
    return None


def _readings(estimates: Estimates) -> dict[int, Json]:
    """By seat."""
    model, scale = estimates.model, Scale.of(estimates.model)
    reasons = of_features(model, Observed.of(estimates.players))
    return {
        row["player_id"]: {
            **{name: row[name] for name in ("rating", "low", "high", "moves")},
            "scale": scale.model_dump(include={"name", "decimals", "is_elo"}),
            "mean_loss": row["features"].get("mean_loss"),
            "is_unusual": bool(row["outside"]),
            "reasons": told,
        }
        for row, told in zip(estimates.rounded().to_dicts(), reasons, strict=True)
    }


def _facts(
    workspace: Workspace, game: Game, tables: Tables, estimates: Estimates | None, notes: list[str]
) -> tuple[pl.DataFrame, str]:
    """And how they were found. Losses are those that the ratings go by, if they go by any."""
    known = estimates.tables.get("facts", pl.DataFrame()) if estimates else pl.DataFrame()
    if "best_action" in known and known["best_action"].count():
        return known, _method(find_judge(workspace, game, known["judge"][0]))
    wanted = pl.col("move_no").is_not_null() & (pl.col("ply") < MOST_MOVES_JUDGED)
    judge = _judge(workspace, game, notes)
    moves = with_context(judge, tables["moves"].with_columns(wanted=wanted), tables)
    facts = facts_of(judge, moves) if moves["wanted"].any() else pl.DataFrame()
    if "loss" in known and known["loss"].count() and name_of(judge.version) != STATED:
        notes.append("Losses go by the record's own evaluations, and better moves by the engine.")
        facts = facts.drop("loss").join(known["ply", "loss"], "ply")
    return facts, _method(judge)


def _method(judge: Judge) -> str:
    called = f"the {name_of(judge.version)} judge"
    method = judge.method if isinstance(judge, ValuingJudge) else called
    return called if {*method.split()} <= {*called.split()} else f"{called} ({method})"


def _frames(game: Game, tables: Tables, facts: pl.DataFrame) -> list[Json]:
    moves = tables["moves"].with_columns(setup=pl.lit(tables["games"].to_dicts()[0].get("setup")))
    positions = replay_stored(game, moves)
    texts = as_players_say(game, positions, moves["notation"])
    played = moves.select("seat", "action", text=pl.Series(texts)).to_dicts()
    for row in facts.drop_nulls("loss").to_dicts() if "loss" in facts else ():
        move, before = played[row["ply"]], positions[row["ply"] :][:1]
        move["loss"] = round(row["loss"], 3)
        if row["loss"] > 0 and row.get("best_action") not in (None, -1, move["action"]):
            move["better"] = move_of(game, before, row["best_action"])
    end = engine_of(game).play(positions[-1:], moves["action"].to_numpy()[-1:])
    states = np.concatenate([positions, end])
    return [
        frame_of(game, states[at : at + 1], range(game.seats), last)
        for at, last in enumerate([None, *played])
    ]


def _review(workspace: Workspace, game: str, tables: Tables, notes: list[str]) -> Json:
    tables = tables | {"moves": tables["moves"].sort("ply")}
    names = tables["players"].select("player_id", "name").unique("player_id")
    seats = tables["seats"].join(names, "player_id", "left").sort("seat")
    who = seats.select(
        "seat", "name", "is_agent", "rating", "score", id=pl.format("{}", "player_id")
    )
    estimates = _estimates(workspace, game, tables, notes)
    readings = _readings(estimates) if estimates else {}
    review = {
        "game": game,
        "seats": [each | {"reading": readings.get(each["seat"])} for each in who.to_dicts()],
        "notes": notes,
    }
    if not (len(tables["moves"]) and has_rules(workspace, game)):
        notes.append("There is nothing to judge: a game needs rules and moves for that.")
        moves = tables["moves"].select("seat", text=pl.col("notation").fill_null("")).to_dicts()
        return review | {"frames": [{"board": None, "last": each} for each in (None, *moves)]}
    if len(tables["moves"]) > MOST_MOVES_JUDGED:
        notes.append(f"Only the first {MOST_MOVES_JUDGED} moves are judged.")
    rules, spec = get_game(game), spec_of(game)
    facts, method = _facts(workspace, rules, tables, estimates, notes)
    return review | {
        "frames": _frames(rules, tables, facts),
        "method": method,
        "unit": spec.loss_unit,
        "mistake": spec.thresholds.get("mistake_loss", 3 * rules.small_loss),
    }


def review_stored(workspace: Workspace, game: str, source: str, game_id: int) -> Json:
    workspace.source(game, source)  # checks the names
    with read_files(workspace) as connection:
        select = LakeFiles(workspace, game, source).select
        tables = {
            name: fetch(connection, f"from ({select(name)}) where game_id = ?", [game_id])
            for name in RECORDED
        }
        named = f"from ({select('players')}) where player_id in ?"
        seated = [0, *tables["seats"]["player_id"].drop_nulls()]
        tables["players"] = fetch(connection, named, [seated])
    if tables["games"].is_empty():
        raise NotFound(f"The source {source!r} of {game} has no such game.")
    about = tables["games"].select(
        "source", played_on(tables["games"]), termination=pl.col("tags").map.get("termination")
    )
    return _review(workspace, game, tables, []) | about.row(0, named=True)


def _tables_in_text(workspace: Workspace, game: str, text: str) -> tuple[Tables, list[str]]:
    with tempfile.TemporaryDirectory() as folder, notices.collected() as notes:
        (path := Path(folder, "The text")).write_text(text, encoding="utf-8")
        return tables_in(game, path, workspace, with_results=True), notes


def _read_pasted(workspace: Workspace, game: str, text: str) -> tuple[Tables, list[str]]:
    """Bare moves on several lines are one game, if they can be."""
    if len(lines := text.strip().splitlines()) > 1 and not re.search(r"(?m)^\s*[\[#]", text):
        with suppress(PlylakeError):
            return _tables_in_text(workspace, game, " ".join(lines))
    return _tables_in_text(workspace, game, text)


def review_pasted(workspace: Workspace, game: str, text: str) -> Json:
    """The first game in anything that `estimate` could read from a file."""
    get_game(game)
    tables, notes = _read_pasted(workspace, game, text)
    if "moves" not in tables:
        raise PlylakeError("The text has no moves.")
    if len(tables["games"]) > 1:
        notes.append(f"This is the first of {len(tables['games'])} games.")
    first = pl.col("game_id") == tables["games"]["game_id"][0]
    tables = {name: x.filter(first) if "game_id" in x else x for name, x in tables.items()}
    is_made_up = pl.col("name").str.contains(r"^[0-9]+:[0-9]+$")  # for a player with no name
    return _review(
        workspace, game, tables | {"players": tables["players"].remove(is_made_up)}, notes
    )
