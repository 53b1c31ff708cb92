"""A row's key, and the figure that tells a duplicate of it from a correction."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from plylake.rules.records import MODE
from plylake.support.chance import mix
from plylake.support.coding import distinct_numbers, frozen
from plylake.support.jit import kernel
from plylake.warehouse.batches import among, no_rows
from plylake.warehouse.schema import RECORDED, STORED, TableName, Tables, conform

Keys = Mapping[TableName, Collection[int]]  # from `key_of`, by table

# The tables whose rows stand alone, each with a figure that tells a duplicate from a correction.
FIGURES: dict[TableName, str] = {
    "games": "n_moves",
    "ratings": "rating",
    "telemetry": "value",
    "players": "family",
    "rejects": "position",
}
# A game's figure covers these. Other tags than its mode are left out, since two exports of a game
# often differ in them.
_IN_A_GAMES_FIGURE: dict[TableName, dict[str, pl.DataType]] = {
    "games": {"n_moves": pl.Int64(), "played_at": pl.Datetime("us"), MODE: pl.String()},
    "seats": dict.fromkeys(("seat", "player_id"), pl.Int64())
    | dict.fromkeys(("rating", "payoff", "score"), pl.Float64()),
    "moves": {"ply": pl.Int32(), "notation": pl.String()},
    "telemetry": {"seat": pl.Int16(), "ply": pl.Int32(), "value": pl.Float64()},
}
ROWS_AT_ONCE = 2**18  # which stay in the processor's cache
_NULL = 0x6A09E667F3BCC908  # any number that no column is likely to have
IN_FIGURES = {"game_id", "tags"}.union(*_IN_A_GAMES_FIGURE.values())


def _hash(*columns: str | pl.Expr) -> pl.Expr:
    return pl.struct(*columns).hash().reinterpret(signed=True)


def conformed(table: TableName, rows: pl.DataFrame) -> pl.DataFrame:
    """With the schema's types, and a game without its place in the source."""
    rows = rows.with_columns(source_order=pl.lit(0, pl.Int64)) if table == "games" else rows
    rows, kinds = rows.cast({pl.Enum: pl.String}), no_rows(table).schema
    if rows.schema.items() <= kinds.items():  # what may not be empty is checked as it is written
        nulls = {name: pl.lit(None, kind) for name, kind in kinds.items() if name not in rows}
        return rows.with_columns(**nulls)[kinds.names()]
    return pl.DataFrame(conform(rows.to_arrow(), STORED[table].schema))


def key_of(table: TableName) -> pl.Expr:
    """One number for a row's key. The row must be `conformed`."""
    if table == "games":
        return pl.col("game_id")
    return _hash(pl.lit(table).alias("table"), *STORED[table].key)


def keyed(table: TableName, rows: pl.DataFrame) -> pl.DataFrame:
    """Each row's `key` and `figure`."""
    return rows.select(key=key_of(table), figure=_hash(FIGURES[table]))


def with_modes(games: pl.DataFrame) -> pl.DataFrame:
    """A mode that only repeats the tag `speed` is left out: a stored game may have that alone."""
    if "tags" not in games:
        return games
    mode, speed = (pl.col("tags").map.get(name) for name in (MODE, "speed"))
    return games.with_columns(pl.when(mode.ne_missing(speed)).then(mode).alias(MODE))


def _numbers(rows: pl.DataFrame, name: str, kind: pl.DataType) -> np.ndarray:
    """One for each value, whatever its type is at present."""
    column = rows.get_column(name, default=None)
    if column is None or not column.count():
        return np.full(len(rows), _NULL)
    if isinstance(column.dtype, pl.Enum):
        numbers = column.dtype.categories.hash().reinterpret(signed=True)[column.to_physical()]
    elif kind.is_float():  # adding zero turns minus zero into zero
        numbers = pl.Series((column.cast(kind).to_numpy() + 0.0).view(np.int64))
    elif kind.is_integer():
        numbers = column if column.dtype.is_integer() else column.cast(kind)
    else:
        numbers = column.cast(kind).hash().reinterpret(signed=True)
    if column.has_nulls():
        numbers = numbers.cast(pl.Int64).set(column.is_null(), _NULL)
    return numbers.to_numpy()


@kernel
def _fold_in(folded: np.ndarray, numbers: np.ndarray) -> None:
    for row in range(len(folded)):
        folded[row] = mix(folded[row] + np.uint64(numbers[row]))


@kernel
def _add_up(ids: np.ndarray, folded: np.ndarray, keys: np.ndarray) -> int:
    """Each run's sum takes the place of one of `folded`. Says how many there are."""
    runs, total = 0, np.uint64(0)
    for row in range(len(ids)):
        total += folded[row]
        if row + 1 == len(ids) or ids[row + 1] != ids[row]:
            keys[runs], folded[runs], runs, total = ids[row], total, runs + 1, np.uint64(0)
    return runs


def _sums(rows: pl.DataFrame, kinds: Mapping[str, pl.DataType]) -> tuple[np.ndarray, np.ndarray]:
    """The game of each run of rows, and a sum that does not depend on their order."""
    folded = np.full(len(rows), len(kinds), np.uint64)
    for name, kind in kinds.items():
        _fold_in(folded, frozen(_numbers(rows, name, kind)))
    ids = (ids.fill_null(0) if (ids := rows["game_id"]).has_nulls() else ids).to_numpy()
    runs = _add_up(frozen(ids, np.int64), folded, keys := np.empty(len(rows), np.int64))
    return keys[:runs].copy(), folded[:runs].view(np.int64).copy()


def keyed_games(tables: Mapping[TableName, pl.DataFrame | pl.LazyFrame]) -> pl.DataFrame:
    """The same for games, in their order."""
    games = tables["games"]
    games = with_modes(games.collect() if isinstance(games, pl.LazyFrame) else games)
    ids, figures = games["game_id"].cast(pl.Int64).to_numpy(), np.zeros(len(games), np.int64)
    for name, kinds in _IN_A_GAMES_FIGURE.items() if len(games) else ():
        rows = games if name == "games" else tables.get(name, pl.DataFrame())
        if isinstance(rows, pl.LazyFrame):
            rows = rows.select(pl.selectors.by_name("game_id", *kinds, require_all=False)).collect()
        if "game_id" not in rows or rows.is_empty():
            continue
        keys, sums = np.hstack([_sums(each, kinds) for each in rows.iter_slices(ROWS_AT_ONCE)])
        if not len(keys) % len(ids) and (keys.reshape(-1, len(ids)) == ids).all():
            figures += sums.reshape(-1, len(ids)).sum(axis=0)
        else:
            distinct, places = distinct_numbers(np.append(ids, keys))
            np.add.at(totals := np.zeros(len(distinct), np.int64), places[len(ids) :], sums)
            figures += totals[places[: len(ids)]]
    return pl.DataFrame({"key": ids, "figure": figures})


def digests(tables: Tables, ids: Collection[int]) -> pl.DataFrame:
    """For each of these games, a `digest` of all that is recorded."""
    parts = []
    for name in RECORDED:
        if "game_id" in tables.get(name, ()):
            rows = conformed(name, tables[name].filter(among(pl.col("game_id"), ids)))
            if name == "games":  # the order of a map's entries means nothing
                tags = [str(sorted(dict(each or ()).items())) for each in rows["tags"].to_list()]
                rows = rows.with_columns(tags=pl.Series(tags, dtype=pl.String))
            parts.append(rows.select("game_id", digest=rows.hash_rows() // 2**24))  # room for a sum
    return pl.concat(parts).group_by("game_id").sum()
