"""Records' moves through the rules."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.rules.interface import CHANCE, NO_ACTION, Game, always_play
from plylake.rules.records import Faults, GameRecords, offsets_of
from plylake.rules.replay import FINISHED, RESTORED, Replay, Steps, final_positions, replay
from plylake.support.coding import as_enum, distinct_numbers, distinct_texts
from plylake.support.errors import PlylakeError
from plylake.support.runs import nulls

FEW = 100  # actions, which are quicker to describe than to sort out
_PLAY = pl.Series(["play"], dtype=pl.Enum(["play"]))


@dataclass(frozen=True)
class Played:
    """A *side* is a seat as the rules number it. A set-up game may not begin with side 0."""

    moves: pl.DataFrame  # `row`, `side`, `action`, `notation`, ... and what the source said of each
    games: pl.DataFrame  # `setup`, `first_side`, `ending`
    payoffs: np.ndarray  # [game, side], NaN unless the game finished


def _coded(codes: np.ndarray, describe: Callable[[int], str]) -> pl.Series:
    """Actions as text, asking the game once for each distinct one. Many come as an Enum."""
    if len(codes) <= FEW:
        return pl.Series(list(map(describe, codes.tolist())), dtype=pl.String)
    distinct, places = distinct_numbers(codes)
    return as_enum(list(map(describe, distinct.tolist())))[pl.Series(places)]


def described(codes: pl.Series, describe: Callable[[int], str]) -> pl.Series:
    return _coded(codes.to_numpy(), describe).cast(pl.String)


@functools.lru_cache(maxsize=2**16)
def code_of(game: Game, token: str) -> int:
    return game.parse_move(token)


def _steps(game: Game, records: GameRecords, faults: Faults) -> Steps:
    if records.steps is not None:
        return records.steps
    if records.moves is None:
        return Steps.of_lists([[]] * len(records))
    tokens, places = distinct_texts(records.moves["move"])
    codes, errors = list[int](), {}
    for token in tokens.to_list():
        try:
            codes.append(code_of(game, token))
        except ValueError as error:
            errors[token] = str(error)
            codes.append(NO_ACTION)
    known = places.fill_null(len(codes)) if places.has_nulls() else places
    given, moves = np.array([*codes, NO_ACTION], np.int64).take(known.to_numpy()), records.moves
    if given.min(initial=0) == NO_ACTION:
        moves = moves["row", "move"].with_columns(is_unread=given == NO_ACTION)
        cause = pl.col("move").cast(pl.String).replace_strict(errors, default="it is missing")
        numbered = moves.with_columns(number=pl.int_range(1, pl.len() + 1).over("row"))
        move_no = pl.col("number") - game.dealt_first
        card = pl.format("card {} of the deal", "number")
        place = pl.when(move_no > 0).then(pl.format("move {}", move_no)).otherwise(card)
        faults.note(numbered, pl.col("is_unread"), pl.format("{}: {}", place, cause))
    return Steps(given, offsets_of(moves, len(records)))


def _starts(game: Game, setups: pl.Series, faults: Faults) -> np.ndarray:
    starts = np.repeat(game.start(), len(setups))
    if not setups.count():
        return starts
    read: dict[str, np.ndarray] = {}
    for row, setup in zip(setups.is_not_null().arg_true(), setups.drop_nulls(), strict=True):
        try:
            if setup not in read:
                read[setup] = game.position(setup)
            starts[row] = read[setup][0]
        except ValueError as error:
            faults.setdefault(row, f"the starting position is refused: {error}")
    return starts


def chance_before_each_move(replayed: Replay) -> pl.Series:
    if (seated := replayed.by_a_seat).all():
        return nulls(len(seated), pl.List(pl.Int64))
    game_of_step = replayed.steps.game_of_step
    # Outcomes after a game's last recorded move lead to no move, and are not kept.
    following = np.searchsorted(np.flatnonzero(seated), np.flatnonzero(~seated))
    kept = np.append(game_of_step[seated], -1)[following] == game_of_step[~seated]
    counts = np.bincount(following[kept], minlength=int(seated.sum()))
    offsets = pa.array(np.concatenate([[0], np.cumsum(counts)]), pa.int32())
    outcomes = replayed.steps.actions[~seated][kept]
    return pl.Series(pa.ListArray.from_arrays(offsets, outcomes, mask=pa.array(counts == 0)))


def play(game: Game, records: GameRecords, faults: Faults) -> Played:
    setups = records.games.get_column("setup", default=None)
    setups = pl.Series([None] * len(records), dtype=pl.String) if setups is None else setups
    starts = _starts(game, setups, faults)
    replayed = replay(game, given := _steps(game, records, faults), starts, with_states=False)
    for row, reason in replayed.faults.items():
        faults.setdefault(row, reason)
    seated = slice(None) if replayed.by_a_seat.all() else replayed.by_a_seat
    actions = replayed.steps.actions[seated]
    chosen = pl.Series(~replayed.forced_pass[seated])
    if game.kind is always_play and len(actions) > FEW:
        kinds = _PLAY.new_from_index(0, len(actions))
    else:
        kinds = _coded(actions, game.kind)
        chosen &= kinds.cast(pl.String) != "cube"  # a move is a turn
    is_as_given = len(actions) == len(given.actions) and np.array_equal(
        replayed.steps.offsets, given.offsets
    )
    rows = records.moves["row"] if is_as_given and records.moves is not None else None
    moves = pl.DataFrame(
        {
            "row": replayed.steps.game_of_step[seated] if rows is None else rows,
            "side": replayed.actors[seated].astype(np.int16),
            "action": actions,
            "kind": kinds,
            "notation": _coded(replayed.written[seated], game.notation),
            "chosen": chosen,
            "chance": chance_before_each_move(replayed),
        }
    )
    if records.moves is not None and set(records.moves.columns) - {"row", "move"}:
        said = records.moves.drop("row", "move")
        places = replayed.given[seated]
        if len(places) != len(said) or places.min(initial=0) == RESTORED:
            said = said.gather(pl.Series(places).replace(RESTORED, None))
        moves = moves.hstack(said)
    finished = replayed.endings == FINISHED
    games = pl.DataFrame(
        {
            "setup": setups.set(pl.Series(starts == game.start()[0]), None)
            if setups.count()
            else setups,
            "first_side": np.maximum(starts["actor"], 0).astype(np.int64),
            "ending": pl.Series(["unfinished", "finished"])[pl.Series(finished.astype(np.uint32))],
        }
    )
    return Played(moves, games, np.where(finished[:, None], replayed.payoffs, np.nan))


def _changed_results(game: Game, replayed: Replay, stored: np.ndarray) -> list[str]:
    """Chance outcomes after the last move are not stored, so a game may stop before one."""
    scores, actors = game.score(replayed.payoffs[:, 0]), final_positions(game, replayed)["actor"]
    differs = np.where(replayed.endings == FINISHED, scores != stored, actors != CHANCE)
    return ["a finished game has another result"] if differs[~np.isnan(stored)].any() else []


def replay_stored(game: Game, moves: pl.DataFrame) -> np.ndarray:
    """The position before each row of `moves`, which holds games from ply 0, in order.

    A `setup` column, if there is one, repeats each game's on all its rows. So does `first_score`,
    which is seat 0's in a game that was stored as finished. The rules must still give it.
    """
    steps = pl.DataFrame({"game_id": moves["game_id"], "step": moves["action"]})
    if moves["chance"].count():
        step = pl.concat_list(pl.col("chance").fill_null([]), "action")
        steps = moves.select("game_id", step=step).explode("step")
    lengths = steps["game_id"].rle().struct.field("len").to_numpy()
    starts = None
    if "setup" in moves and moves["setup"].count():
        starts = _starts(game, moves.filter(pl.col("ply") == 0)["setup"], Faults())
    replayed = replay(game, Steps.of_lengths(steps["step"].to_numpy(), lengths), starts)
    positions = replayed.states[replayed.by_a_seat]
    faults = list(replayed.faults.values())[:3]
    if not faults and "first_score" in moves:
        faults = _changed_results(game, replayed, moves.filter(ply=0)["first_score"].to_numpy())
    if faults or len(positions) != len(moves):
        raise PlylakeError(
            f"Stored games of {game.name} break its rules: {'; '.join(faults)}. "
            "If the rules have changed, restore them, or `plylake remove` the games' source."
        )
    return positions
