"""The lake's tables, from games or from figures about players."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.ingest import limits
from plylake.ingest.tables.naming import Naming
from plylake.ingest.tables.scoring import referee, score
from plylake.ingest.tables.seating import seat
from plylake.rules.interface import Game
from plylake.rules.record_replay import play
from plylake.rules.records import QUIT, TAG, TELEMETRY, Faults, GameRecords, offsets_of
from plylake.support.coding import as_enum, frozen
from plylake.support.jit import kernel
from plylake.support.runs import nulls, places_in_runs
from plylake.warehouse.batches import no_rows
from plylake.warehouse.schema import TABLES, TableName, Tables


def as_map(rows: pl.DataFrame, columns: Sequence[str], prefix: str = "") -> pl.Series:
    """Some columns of one type as one map column, without their nulls."""
    if not columns:
        none = pa.array([], pa.string())
        return pl.Series(pa.MapArray.from_arrays(np.zeros(len(rows) + 1, np.int32), none, none))
    given = np.column_stack([rows[name].is_not_null().to_numpy() for name in columns])
    row, column = given.nonzero()
    keys = pl.Series([name.removeprefix(prefix) for name in columns])[column]
    items = pl.concat([rows[name] for name in columns], rechunk=True)[column * len(rows) + row]
    offsets = pa.array(np.append(0, given.sum(axis=1).cumsum()), pa.int32())
    entries = (each.to_arrow(compat_level=pl.CompatLevel.newest()) for each in (keys, items))
    return pl.Series(pa.MapArray.from_arrays(offsets, *entries))


def _stored(rows: pl.DataFrame, table: TableName) -> pl.DataFrame:
    return rows[[name for name in TABLES[table].schema.names if name in rows]]


def _prefixed(rows: pl.DataFrame, prefix: str) -> list[str]:
    return [name for name in rows.columns if name.startswith(prefix)]


def _telemetry(frames: Sequence[tuple[pl.DataFrame, Collection[str]]]) -> pl.DataFrame:
    """The frames' telemetry columns, a row for each number. Each has those that are no features."""
    names = [x.removeprefix(TELEMETRY) for rows, _ in frames for x in _prefixed(rows, TELEMETRY)]
    kind = as_enum(names).dtype
    parts = [empty := no_rows("telemetry").cast({"name": kind})]
    for rows, not_features in frames:
        keys = [key for key in ("player_id", "game_id", "seat", "ply", "as_of") if key in rows]
        for column in _prefixed(rows, TELEMETRY):
            if not (count := rows[column].count()):
                continue
            name, part = column.removeprefix(TELEMETRY), rows[[*keys, column]]
            if count < len(part):  # a filter reads every row, however few it keeps
                is_given = part[column].is_not_null()
                part = part[is_given.arg_true()] if 8 * count < len(part) else part.filter(is_given)
            # A figure about a whole game says nothing of one player in it.
            is_feature = name not in not_features and "player_id" in keys
            given = {"name": pl.lit(name, kind), "value": pl.col(column)}
            given |= {key: pl.col(key) for key in keys} | {"is_feature": pl.lit(is_feature)}
            columns = (
                (given[x].cast(y) if x in given else nulls(count, y)).alias(x)
                for x, y in empty.schema.items()
            )
            parts.append(part.select(columns))
    return pl.concat(parts)


def _players(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    named = [_stored(rows, "players") for rows in frames if "name" in rows]
    players = pl.concat(named, how="diagonal").drop_nulls("player_id")
    if "family" not in players or not players["family"].count():
        firsts = players.filter(players["player_id"].is_first_distinct())
        return firsts.select("player_id", "name", family=pl.lit(None, pl.String))
    family = pl.col("family").drop_nulls().first()
    return players.group_by("player_id", maintain_order=True).agg(pl.first("name"), family)


def _numbered(
    moves: pl.DataFrame, games: pl.DataFrame, faults: Faults
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """With `ply`, and the games with `n_moves`."""
    lengths = np.diff(offsets_of(moves, len(games)))
    moves = moves.with_columns(ply=places_in_runs(lengths, kind=np.int32))
    for row in (lengths > limits.MOVES_PER_GAME).nonzero()[0].tolist():
        faults.setdefault(row, f"the game has more than {limits.MOVES_PER_GAME:,} moves")
    if "given_plies" in games:
        given = games["given_plies"].fill_null(0).gather(moves["row"])
        moves = moves.with_columns(pl.col("chosen") & (pl.col("ply") >= given))
    return moves, games.with_columns(n_moves=lengths.astype(np.int32))


@kernel
def _count(groups: np.ndarray, marked: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(groups)):
        totals[groups[row]] += marked[row]
        counts[row] = totals[groups[row]]


def _running_counts(groups: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """[row] The marked rows of its group so far. A window in Polars takes ten times as long."""
    totals, counts = np.zeros(groups.max(initial=0) + 1, np.int32), np.empty(len(groups), np.int32)
    _count(frozen(groups, np.uint32), frozen(marked, np.bool_), totals, counts)
    return counts


def _moves(moves: pl.DataFrame, seats: pl.DataFrame, lengths: np.ndarray) -> pl.DataFrame:
    """With the player of the seat, where the source names no other."""
    # `seats` has all those of the games that are kept, in order, so no join is needed.
    firsts = offsets_of(seats, len(lengths))
    places, sides = firsts[:-1].astype(np.uint32).repeat(lengths), moves["side"]
    sides = sides.fill_null(0) if sides.has_nulls() else sides  # in a game that is not kept
    np.add(places, sides.to_numpy(), out=places, casting="unsafe")
    moves = moves.with_columns(place=places)
    if not (is_kept := np.diff(firsts) > 0).all():
        moves = moves.filter(pl.Series(is_kept.repeat(lengths)))
    own = [
        each.new_from_index(0, len(moves))
        if each.name == "is_agent" and each.n_unique() == 1
        else each[moves["place"]]
        for each in seats["game_id", "seat", "player_id", "is_agent"].cast({"seat": pl.Int16})
    ]
    is_shared = "player_id" in moves
    moves = moves.with_columns(
        moves[each.name].fill_null(each) if each.name in moves else each for each in own
    )
    movers = moves["place", "player_id"].to_struct().rank("dense") if is_shared else moves["place"]
    counts = _running_counts(movers.to_numpy(), moves["chosen"].to_numpy())
    return moves.with_columns(
        move_no=counts if moves["chosen"].all() else pl.when("chosen").then(pl.lit(counts))
    )


def _spelt_out(tables: Tables) -> Tables:
    return {name: rows.cast({pl.Enum: pl.String}) for name, rows in tables.items()}


def game_tables(
    rules: Game | str,
    records: GameRecords,
    naming: Naming,
    not_features: Collection[str] = (),
    *,
    may_code: bool = False,
) -> tuple[Tables, Faults]:
    """Check the records, by the rules unless the game is only a name, and make the lake's tables.

    Of games with one id, only the first is in them. With `may_code`, words that come again and
    again may be an Enum, which is quicker to store.
    """
    game, name = (None, rules) if isinstance(rules, str) else (rules, rules.name)
    records, _ = naming.identified(records)
    faults, games = Faults(), records.games
    seats, moves, payoffs = records.seats, records.moves, None
    if game:
        played = play(game, records, faults)
        games, moves, payoffs = games.with_columns(*played.games), played.moves, played.payoffs
    elif moves is not None:
        moves = moves.rename({"move": "notation"}, strict=False).cast({pl.Enum: pl.String})
        moves = moves.with_columns(kind=pl.lit("play"), chosen=True)
    if moves is not None:
        moves, games = _numbered(moves, games, faults)
    seats, moves = seat(game, seats, moves, len(games), faults)
    seats = score(game, seats, games, faults)
    if game and payoffs is not None:
        seats, games = referee(game, seats, games, payoffs, faults)

    read = games = games.with_columns(
        row=pl.int_range(pl.len()),
        game_id=games["game_id"]
        if "game_id" in games
        else naming.game_ids(name, games["source_game_id"]),
        tags=as_map(games, _prefixed(games, TAG), TAG),
    )
    if faults:
        games = games.filter(~pl.col("row").is_in(list(faults)))
    if games["game_id"].n_unique() < len(games):
        games = games.filter(pl.col("game_id").is_first_distinct())
    of_game = games[["row", "game_id", *_prefixed(games, "first_side")]]
    if len(games) == len(read):
        seats = seats.hstack(of_game.drop("row")[seats["row"]])
    else:
        seats = seats.join(of_game, "row", maintain_order="left")
    seats = seats.with_columns(
        seat=(pl.col("side") - pl.col("first_side")) % game.seats if game else "side"
    )
    frames: Tables = {"games": games, "seats": seats}
    if moves is not None:
        frames["moves"] = _moves(moves, seats, read["n_moves"].to_numpy())
    tables = {table: _stored(rows, table) for table, rows in frames.items()}
    figures = [(rows, not_features) for rows in frames.values()]
    if seats[QUIT].any():
        quits = seats.filter(QUIT).select("player_id", "game_id", "seat", **{TELEMETRY + QUIT: 1.0})
        figures.append((quits, [QUIT]))
    tables["telemetry"] = _telemetry(figures)
    tables["players"] = _players([rows for table, rows in frames.items() if table != "games"])
    return tables if may_code else _spelt_out(tables), faults


def player_tables(rows: pl.DataFrame, method: str, not_features: Collection[str]) -> Tables:
    """`rows` have `name`, `player_id`, `as_of`, `rating` and telemetry."""
    return {
        "ratings": _stored(rows.drop_nulls("rating"), "ratings").with_columns(
            method=pl.lit(method)
        ),
        "telemetry": _telemetry([(rows, not_features)]).cast({pl.Enum: pl.String}),
        "players": _players([rows]),
    }
