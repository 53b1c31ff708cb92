"""The lake's one schema, for agents and people alike.

docs/reference/schema.md describes every column. `game`, `source` and `batch` are in the folder
names, not in the files.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import polars as pl
import pyarrow as pa

from plylake.rules.registry import spec_of

# Goes up with any change that an older plylake could misread. Format 2 has no BOOKKEEPING.
FORMAT_VERSION, OLDEST_FORMAT = 3, 2

PARTITIONS = ("game", "source", "batch")

# The source of `judges`, `policies` and `erasures`. No corpus or ladder may take its name.
OWN_SOURCE = "plylake"

TableName = Literal[
    "games",
    "seats",
    "moves",
    "telemetry",
    "ratings",
    "players",
    "judges",
    "erasures",
    "voids",
    "regrets",
    "policies",
    "policy_facts",
    "rejects",
    "facts",
    "spellings",
    "logs",
    "shares",
    "marks",
]

# Rows in memory, on their way into the lake or out of it. A table with none may be left out.
Tables = dict[TableName, pl.DataFrame]

_TIME = pa.timestamp("us")  # UTC
# Millions of rows have a few thousand words in these. On their way in they may be an Enum.
CODED = ("kind", "notation", "name", "layout")
CODED_WORDS = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Table:
    schema: pa.Schema
    # No two rows of a source share it. Rows that come with their game are stored or dropped
    # with it.
    key: tuple[str, ...] = ()


def _schema(required: Mapping[str, pa.DataType], **optional: pa.DataType) -> pa.Schema:
    return pa.schema(
        [pa.field(name, kind, nullable=False) for name, kind in required.items()]
        + [pa.field(name, kind) for name, kind in optional.items()]
    )


TABLES: dict[TableName, Table] = {
    "games": Table(
        _schema(
            {"game_id": pa.int64(), "source_game_id": pa.string(), "source_order": pa.int64()},
            match_id=pa.string(),
            played_at=_TIME,
            setup=pa.string(),
            n_moves=pa.int32(),
            ending=pa.string(),
            tags=pa.map_(pa.string(), pa.string()),
        ),
        key=("game_id",),
    ),
    "seats": Table(
        _schema(
            {"game_id": pa.int64(), "seat": pa.int16(), "is_agent": pa.bool_()},
            team=pa.int16(),
            player_id=pa.int64(),
            rating=pa.float64(),
            payoff=pa.float64(),
            score=pa.float64(),
        ),
        key=("game_id", "seat"),
    ),
    "moves": Table(
        _schema(
            {
                "game_id": pa.int64(),
                "ply": pa.int32(),
                "seat": pa.int16(),
                "is_agent": pa.bool_(),
                "kind": pa.string(),
            },
            player_id=pa.int64(),
            move_no=pa.int32(),
            action=pa.int64(),
            notation=pa.string(),
            chance=pa.list_(pa.int32()),
            think_ms=pa.int64(),
            clock_ms=pa.int64(),
        ),
        key=("game_id", "ply"),
    ),
    "telemetry": Table(
        _schema(
            {"name": pa.string(), "value": pa.float64(), "is_feature": pa.bool_()},
            player_id=pa.int64(),
            game_id=pa.int64(),
            seat=pa.int16(),
            ply=pa.int32(),
            as_of=_TIME,
        ),
        key=("player_id", "game_id", "seat", "ply", "as_of", "name"),
    ),
    "ratings": Table(
        _schema(
            {"player_id": pa.int64(), "rating": pa.float64(), "method": pa.string()},
            as_of=_TIME,
            low=pa.float64(),
            high=pa.float64(),
            n_games=pa.int32(),
        ),
        key=("player_id", "as_of", "method"),
    ),
    "players": Table(
        _schema(
            {"player_id": pa.int64(), "name": pa.string()},
            family=pa.string(),
            training_run=pa.string(),
            dials=pa.map_(pa.string(), pa.float64()),
        ),
        key=("player_id",),
    ),
    "judges": Table(
        _schema({"judge": pa.string(), "chosen_at": _TIME}), key=("judge", "chosen_at")
    ),
    "erasures": Table(_schema({"player_id": pa.int64(), "erased_at": _TIME})),
    "voids": Table(_schema({"game_id": pa.int64(), "is_void": pa.bool_(), "changed_at": _TIME})),
    "regrets": Table(
        _schema(
            {"game_id": pa.int64(), "ply": pa.int32(), "reference": pa.string()},
            regret=pa.float32(),
        ),
        key=("game_id", "ply"),
    ),
    "policies": Table(
        _schema({"policy": pa.string(), "chosen_at": _TIME}), key=("policy", "chosen_at")
    ),
    "policy_facts": Table(
        _schema(
            {
                "game_id": pa.int64(),
                "ply": pa.int32(),
                "policy": pa.string(),
                **{f"{x}_log_likelihood": pa.float32() for x in ("weak", "middle", "strong")},
            }
        ),
        key=("game_id", "ply", "policy"),
    ),
    "rejects": Table(
        _schema({"file": pa.string(), "position": pa.int64(), "reason": pa.string()}),
        key=("file", "position", "reason"),
    ),
}

_IDS = pa.list_(pa.int64())

# What ingest has to remember from one run to the next. Queries and dbt do not see these.
BOOKKEEPING: dict[TableName, Table] = {
    "spellings": Table(
        _schema(
            {"name_id": pa.int64(), "spelling_id": pa.int64(), "shape": pa.int8()},
            is_agent=pa.bool_(),
            own_id=pa.int64(),
        )
    ),
    "logs": Table(
        _schema(
            {
                **dict.fromkeys(("log_id", "bytes", "digest", "head", "last"), pa.int64()),
                **dict.fromkeys(("path_id", "folder_id"), pa.int64()),
                "is_ended": pa.bool_(),
                "read_at": _TIME,
            },
            name=pa.string(),
            tail=pa.string(),
        )
    ),
    "shares": Table(
        _schema(
            {
                **dict.fromkeys(("shared_id", "log_id", "digest", "last"), pa.int64()),
                **dict.fromkeys(("per", "state"), pa.string()),
                **dict.fromkeys(("is_correction", "is_source", "starts", "ends"), pa.bool_()),
                "number": pa.int32(),
                "contents": _IDS,
                "name_ids": _IDS,
            },
            game_id=pa.int64(),
            layout=pa.string(),
            numbers=pa.binary(),
            texts=pa.list_(pa.string()),
        ),
        key=("shared_id", "per", "log_id", "state"),
    ),
    "marks": Table(
        _schema(
            {"mark": pa.string(), "key": pa.int64(), "marked_at": _TIME},
            **dict.fromkeys(("log_id", "position", "other"), pa.int64()),
        )
    ),
}

# What every game's facts have. A game's own facts follow these in the same file.
FACTS = _schema(
    {
        "game_id": pa.int64(),
        "ply": pa.int32(),
        "judge": pa.string(),
        "position_key": pa.int64(),
        "n_legal": pa.int16(),
        "had_win": pa.bool_(),
        "took_win": pa.bool_(),
        "gave_win": pa.bool_(),
    },
    could_give_win=pa.bool_(),
    best_action=pa.int64(),
    best_move=pa.string(),
    best_value=pa.float32(),
    loss=pa.float32(),
    average_loss=pa.float32(),
    n_better=pa.int16(),
    is_exact=pa.bool_(),
    expected_loss=pa.float32(),
    weak_likelihood=pa.float32(),
    middle_likelihood=pa.float32(),
    strong_likelihood=pa.float32(),
)


# All that a batch may hold, as far as it is the same in every game.
STORED: dict[TableName, Table] = {
    **TABLES,
    "facts": Table(FACTS, key=("game_id", "ply", "judge")),
    **BOOKKEEPING,
}

# What a source says of a game. Facts and regrets are worked out from it.
RECORDED: tuple[TableName, ...] = ("games", "seats", "moves", "telemetry")
OF_A_GAME: tuple[TableName, ...] = (*RECORDED, "facts", "regrets", "policy_facts")
OF_A_PLAYER: tuple[TableName, ...] = ("seats", "moves", "telemetry", "ratings", "players")


def table_of(name: TableName, game: str) -> Table:
    """The table for new rows. Stored facts may have other columns, from other rules of the game."""
    if name != "facts":
        return STORED[name]
    spec = spec_of(game)
    measured, judged = (
        {fact: pa.from_numpy_dtype(kind) for fact, kind in facts.items()}
        for facts in (spec.facts, spec.judged_facts)
    )
    own = _schema(measured, **judged)
    return Table(pa.schema([*FACTS, *own]), STORED[name].key)


@lru_cache(maxsize=16)
def _nulls(room: int, kind: pa.DataType) -> pa.Array:
    """Polars's share one buffer, which takes no memory, and Arrow would fill one for each."""
    if pa.types.is_primitive(kind):
        _, zeros = pl.Series(dtype=pl.Int64).clear(room).to_arrow().buffers()
        return pa.Array.from_buffers(kind, room, [zeros, zeros], room)
    return pa.nulls(room, kind)


def conform(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Give `rows` exactly this schema, or raise ValueError. Optional columns may be left out.

    Text that is `CODED` stays so.
    DuckDB reads every file with the first one's types and says nothing, so this is the only guard.
    """
    if unknown := (names := set(rows.column_names)) - set(schema.names):
        raise ValueError(f"the schema has no column {', '.join(sorted(unknown))}")
    columns = []
    for field in schema:
        if field.name not in names or (column := rows[field.name]).null_count == len(rows):
            column = _nulls(1 << len(rows).bit_length(), field.type).slice(0, len(rows))
        if column.null_count and not field.nullable:
            raise ValueError(f"{field.name} may not be empty")
        try:
            is_coded = pa.types.is_dictionary(column.type) and field.name in CODED
            kind = CODED_WORDS if is_coded else field.type
            columns.append(column if column.type == kind else column.cast(kind))
        except pa.ArrowException as error:
            raise ValueError(f"{field.name} must be {field.type}: {error}") from error
    fields = (field.with_type(x.type) for field, x in zip(schema, columns, strict=True))
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))
