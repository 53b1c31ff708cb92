"""From records to the lake's tables and back. Agents' games and people's take this one path."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.games.interface import Game
from plylake.games.records import GameRecords, Reject
from plylake.games.replay import FINISHED, Replay, Steps, replay
from plylake.warehouse import ids


def with_player_ids(rows: pl.DataFrame, secret: bytes, namespace: str) -> pl.DataFrame:
    names = rows["name"].drop_nulls().unique()
    hashes = pl.Series([ids.player_id(secret, namespace, name) for name in names], dtype=pl.Int64)
    lookup = pl.DataFrame({"name": names, "player_id": hashes})
    return rows.join(lookup, "name", "left", maintain_order="left")


def described(actions: str, describe: Callable[[int], str], rows: pl.DataFrame) -> pl.Expr:
    """A column of actions as text, asking the game once for each distinct action."""
    texts = {action: describe(action) for action in rows[actions].drop_nulls().unique()}
    return pl.col(actions).replace_strict(texts, return_dtype=pl.String)


def as_map(rows: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Some columns as one map column, without their nulls."""
    maps = [
        [(name, value) for name, value in zip(columns, row, strict=True) if value is not None]
        for row in rows.select(columns).iter_rows()
    ]
    kind = rows.select(columns).to_arrow().schema.types[0] if columns else pa.string()
    return pl.Series(pa.array(maps or [[]] * len(rows), pa.map_(pa.string(), kind)))


def _seats(game: Game, stated: pl.DataFrame, games: pl.DataFrame, replayed: Replay) -> pl.DataFrame:
    seats = stated.join(
        games.select("position", "game_id", "row"), "position", maintain_order="left"
    ).with_columns(pl.col("seat").cast(pl.Int16))
    row, seat = seats["row"].to_numpy(), seats["seat"].to_numpy()
    payoff = np.where(replayed.endings[row] == FINISHED, replayed.payoffs[row, seat], np.nan)
    if "payoff" in seats:
        payoff = seats["payoff"].fill_null(pl.Series(payoff)).to_numpy()
    return seats.drop("position", "row").with_columns(
        team=np.array(game.teams)[seat],
        payoff=pl.Series(payoff, nan_to_null=True),
        score=pl.Series(game.score(payoff), nan_to_null=True),
    )


def _chance_before_each_move(replayed: Replay) -> pl.Series:
    seated, game_of_step = replayed.by_a_seat, replayed.steps.game_of_step
    # Outcomes after a game's last recorded move lead to no move, and are not kept.
    following = np.searchsorted(np.flatnonzero(seated), np.flatnonzero(~seated))
    kept = np.append(game_of_step[seated], -1)[following] == game_of_step[~seated]
    counts = np.bincount(following[kept], minlength=int(seated.sum()))
    offsets = pa.array(np.concatenate([[0], np.cumsum(counts)]), pa.int32())
    outcomes = replayed.steps.actions[~seated][kept]
    return pl.Series(pa.ListArray.from_arrays(offsets, outcomes, mask=pa.array(counts == 0)))


def _moves(game: Game, replayed: Replay, games: pl.DataFrame, seats: pl.DataFrame) -> pl.DataFrame:
    seated = replayed.by_a_seat
    moves = pl.DataFrame(
        {
            "row": replayed.steps.game_of_step[seated],
            "seat": replayed.states["actor"][seated].astype(np.int16),
            "action": replayed.steps.actions[seated],
            "chosen": ~replayed.forced_pass[seated],
            "chance": _chance_before_each_move(replayed),
        }
    )
    chosen = pl.col("chosen")
    return (
        moves.join(games.select("row", "game_id"), "row", maintain_order="left")
        .with_columns(
            ply=pl.int_range(pl.len()).over("row"),
            move_no=pl.when(chosen).then(chosen.cum_sum().over("row", "seat")),
            kind=described("action", game.kind, moves),
            notation=described("action", game.notation, moves),
        )
        .join(
            seats.select("game_id", "seat", "player_id", "is_agent"),
            ["game_id", "seat"],
            maintain_order="left",
        )
        .drop("row", "chosen")
    )


def game_tables(
    game: Game, records: GameRecords, *, source: str, namespace: str, secret: bytes
) -> tuple[dict[str, pl.DataFrame], list[Reject]]:
    """Replay the records. Returns `games`, `seats`, `moves` and `players`, and all the rejects."""
    replayed = replay(game, records.steps)
    positions = records.games["position"]
    illegal = [Reject(positions[row], reason) for row, reason in replayed.faults.items()]
    hashes = [ids.game_id(game.name, source, each) for each in records.games["source_game_id"]]
    moves_by_game = replayed.steps.game_of_step[replayed.by_a_seat]
    games = (
        records.games.drop(records.tags)
        .with_columns(
            row=np.arange(len(positions)),
            game_id=pl.Series(hashes, dtype=pl.Int64),
            n_moves=np.bincount(moves_by_game, minlength=len(positions)),
            ending=np.where(replayed.endings == FINISHED, "finished", "unfinished"),
            tags=as_map(records.games, records.tags),
        )
        .filter(~pl.col("row").is_in(list(replayed.faults)))
        .unique("game_id", keep="first", maintain_order=True)
    )
    seats = _seats(game, with_player_ids(records.seats, secret, namespace), games, replayed)
    tables = {
        "games": games.drop("position", "row"),
        "seats": seats.drop("name"),
        "moves": _moves(game, replayed, games, seats),
        "players": seats.select("player_id", "name").drop_nulls(),
    }
    return tables, sorted([*records.rejects, *illegal], key=lambda reject: reject.position)


def positions_before(game: Game, moves: pl.DataFrame) -> np.ndarray:
    """The position before each row of `moves`, which holds games from ply 0, in order."""
    steps = moves.select(
        "game_id", step=pl.concat_list(pl.col("chance").fill_null([]), "action")
    ).explode("step")
    lengths = steps["game_id"].rle().struct.field("len").to_numpy()
    replayed = replay(game, Steps.of_lengths(steps["step"].to_numpy(), lengths))
    positions = replayed.states[replayed.by_a_seat]
    if len(positions) != len(moves):
        raise ValueError(f"stored games do not replay: {list(replayed.faults.values())[:3]}")
    return positions
