"""What a judge says of a game, from the lake or pasted, and of a position that has been set up."""

import re
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import ValidationError

from plylake.ingest.read_file import tables_in
from plylake.judges.facts import facts_of, with_context
from plylake.judges.finding import RULES, STATED, choices_of, current_judge, name_of, shipped_judge
from plylake.judges.patterns import PatternJudge
from plylake.judges.protocol import Judge
from plylake.judges.verdicts import ValuingJudge
from plylake.rules.boards import Advice, Board, Picture
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.kernel_engine import engine_of, spelled
from plylake.rules.record_replay import replay_stored
from plylake.rules.registry import games_with, get_game, spec_of
from plylake.server.arcade.match import Json, frame_of, move_of
from plylake.support import notices
from plylake.support.errors import NotFound, PlylakeError
from plylake.warehouse.catalog import LakeFiles, fetch
from plylake.warehouse.queries import read_files
from plylake.warehouse.rules import has_rules
from plylake.warehouse.schema import RECORDED, Tables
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


def _verdicts(game: Game, facts: pl.DataFrame, positions: np.ndarray) -> dict[int, Json]:
    verdicts = {}
    for row in facts.drop_nulls("loss").iter_rows(named=True):
        verdicts[ply := row["ply"]] = {"loss": round(row["loss"], 3)}
        if row["loss"] > 0 and (best := row.get("best_action")) not in (None, -1):
            (text,) = spelled(game, positions[ply : ply + 1], np.array([best]))
            verdicts[ply]["better"] = {"action": best, "text": text}
    return verdicts


def _judged(workspace: Workspace, game: Game, tables: Tables, notes: list[str]) -> Json:
    judge, moves, everybody = _judge(workspace, game, notes), tables["moves"], range(game.seats)
    wanted = pl.col("move_no").is_not_null() & (pl.col("ply") < MOST_MOVES_JUDGED)
    moves = with_context(judge, moves.with_columns(wanted=wanted), tables)
    if len(moves) > MOST_MOVES_JUDGED:
        notes.append(f"Only the first {MOST_MOVES_JUDGED} moves are judged.")
    positions = replay_stored(game, moves)
    verdicts = _verdicts(game, facts_of(judge, moves), positions) if moves["wanted"].any() else {}
    end = engine_of(game).play(positions[-1:], moves["action"].to_numpy()[-1:])
    played = [
        {"seat": seat, "action": action, "text": text, **verdicts.get(ply, {})}
        for ply, seat, action, text in moves.select("ply", "seat", "action", "notation").rows()
    ]
    states = np.concatenate([positions, end])
    frames = [
        frame_of(game, states[at : at + 1], everybody, last)
        for at, last in enumerate([None, *played])
    ]
    unit = spec_of(game.name).loss_unit
    return {"frames": frames, "judge": judge.version, "unit": unit, "small_loss": game.small_loss}


def _review(workspace: Workspace, game: str, tables: Tables, notes: list[str]) -> Json:
    tables = tables | {"moves": tables["moves"].sort("ply")}
    names = tables["players"].select("player_id", "name").unique("player_id")
    seats = tables["seats"].join(names, "player_id", "left").sort("seat")
    review = {
        "game": game,
        "seats": seats.select("name", "is_agent", "rating", "score").to_dicts(),
        "notes": notes,
    }
    if len(tables["moves"]) and has_rules(workspace, game):
        return review | _judged(workspace, get_game(game), tables, notes)
    notes.append("There is nothing to judge: a game needs rules and moves for that.")
    moves = tables["moves"].select("seat", text=pl.col("notation").fill_null("")).to_dicts()
    return review | {"frames": [{"board": None, "last": each} for each in (None, *moves)]}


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
    return _review(workspace, game, tables, [])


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
    return _review(workspace, game, tables, notes)


def _pictured(game: str) -> tuple[Game, Board]:
    if (board := spec_of(game).board) is None:
        names = ", ".join(games_with(lambda spec: spec.board))
        raise NotFound(f"{game!r} has no board. Choose from: {names}.")
    return get_game(game), board()


def _by_the_judge(game: Game, states: np.ndarray, depth: int) -> Advice:
    judge = shipped_judge(game)
    assert isinstance(judge, ValuingJudge)
    if isinstance(judge, PatternJudge):
        judge = replace(judge, depth=depth)
    valued = judge.value(states)
    order = np.argsort(-valued.values, kind="stable")
    ranked = zip(valued.options.actions[order].tolist(), valued.values[order].tolist(), strict=True)
    values = {action: {"value": round(value, 3)} for action, value in ranked}
    return Advice(values, "a search to the end" if valued.is_exact[0] else judge.method)


def _position(game: Game, board: Board, picture: Picture) -> np.ndarray:
    try:
        return board.read(game, picture)
    except ValidationError as error:
        first = error.errors()[0]
        raise PlylakeError(
            f"The position is refused: `{first['loc'][0]}`: {first['msg']}."
        ) from error
    except ValueError as error:
        raise PlylakeError(f"The position is refused: {error}.") from error


def usual_board(game: str) -> Json:
    """To set a position up from. What chance gives is always the same."""
    rules, board = _pictured(game)
    states, engine = rules.start(), engine_of(rules)
    for step in range(rules.max_steps):
        if states["actor"][0] != CHANCE:
            break
        possible = engine.options(states).actions
        states = engine.play(states, possible[[step * step % len(possible)]])
    return frame_of(rules, states, range(rules.seats) if board.is_set_up_as_record else [0], None)


def advise(game: str, picture: Picture) -> Json:
    """The mover's moves with their values, the best first."""
    rules, board = _pictured(game)
    if (states := _position(rules, board, picture))["actor"][0] == OVER:
        raise PlylakeError("The game is over in this position.")
    own = board.advise(rules, states) if board.advise else None
    values, method = own or _by_the_judge(rules, states, board.depth)
    legal = engine_of(rules).options(states).actions
    moves = [move_of(rules, states, action) | x for action, x in values.items() if action in legal]
    found: Json = {"moves": moves, "method": method, "unit": spec_of(game).loss_unit}
    if board.is_set_up_as_record:
        found["board"] = board.draw(states[0], range(rules.seats))
    return found
