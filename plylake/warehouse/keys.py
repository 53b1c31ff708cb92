"""A row's key, and the figure that tells a duplicate of it from a correction."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from plylake.rules.records import MODE
from plylake.warehouse.batches import (
    among,
    no_rows,
)
from plylake.warehouse.schema import RECORDED, STORED, TableName, Tables, conform

Keys = Mapping[TableName, Collection[int]]  # from `key_of`, by table

# The tables whose rows stand alone, each with a figure that tells a duplicate from a correction.
FIGURES: dict[TableName, str] = {
    "games": "n_moves",
    "ratings": "rating",
    "telemetry": "value",
    "players": "family",
    "rejects": "position",
    "shares": "digest",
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


def with_modes(games: pl.LazyFrame) -> pl.LazyFrame:
    """A mode that only repeats the tag `speed` is left out: a stored game may have that alone."""
    if "tags" not in games.collect_schema():
        return games
    mode, speed = (pl.col("tags").map.get(name) for name in (MODE, "speed"))
    return games.with_columns(pl.when(mode.ne_missing(speed)).then(mode).alias(MODE))


def _odd_hashes(rows: pl.DataFrame, name: str, kind: pl.DataType, seed: int) -> np.ndarray:
    column = rows.get_column(name, default=pl.Series([None]))
    if isinstance(column.dtype, pl.Enum):
        words = column.dtype.categories.extend_constant(None, 1)
        places = column.to_physical().cast(pl.UInt32).fill_null(len(words) - 1)
        return np.asarray((words.hash(seed).to_numpy() | 1).take(places.to_numpy()))
    return np.asarray(column.cast(kind).hash(seed).to_numpy() | 1)


def _sums(rows: pl.DataFrame, kinds: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """For each run of rows with one `key`, a sum that does not depend on their order."""
    products = np.ones(len(rows), np.uint64)
    for seed, (name, kind) in enumerate(kinds.items(), len(kinds) * 100):
        products *= _odd_hashes(rows, name, kind, seed)
    keys = rows["game_id"].cast(pl.Int64).fill_null(0).to_numpy()
    starts = np.append(0, (keys[1:] != keys[:-1]).nonzero()[0] + 1)
    return pl.DataFrame({"key": keys[starts], "figure": np.add.reduceat(products, starts)})


def keyed_games(tables: Mapping[TableName, pl.DataFrame | pl.LazyFrame]) -> pl.DataFrame:
    """The same for games, in their order."""
    parts = [pl.DataFrame(schema={"key": pl.Int64, "figure": pl.UInt64})]
    tables = {**tables, "games": with_modes(tables["games"].lazy())}
    for name, kinds in _IN_A_GAMES_FIGURE.items():
        if name in tables and "game_id" in (present := (rows := tables[name]).collect_schema()):
            if isinstance(rows, pl.LazyFrame):
                rows = rows.select("game_id", *(x for x in kinds if x in present)).collect()
            parts += [_sums(rows, kinds)] if len(rows) else []
    games = tables["games"].lazy().select(key=pl.col("game_id").cast(pl.Int64))
    figures = pl.concat(parts).lazy().group_by("key").agg(pl.sum("figure").reinterpret(signed=True))
    return games.join(figures, "key", "left", maintain_order="left").collect()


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
