"""Evaluation results: a Parquet file for each table and game, replaced by each evaluation."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from plylake.rules.registry import spec_of
from plylake.support.files import replacing
from plylake.warehouse.catalog import Connection, create_table, file_list
from plylake.warehouse.workspace import Workspace

_TEXT, _COUNT, _NUMBER = pl.String(), pl.Int64(), pl.Float64()

_COLUMNS: dict[str, dict[str, pl.DataType]] = {
    "agents": {
        "split": _TEXT,
        "n_observations": _COUNT,
        **dict.fromkeys(("accuracy", "within_one", "likeliest_accuracy", "rho"), _NUMBER),
        "best_feature": _TEXT,
        "best_feature_rho": _NUMBER,
        **dict.fromkeys(("mean_error", "interval_coverage", "interval_width"), _NUMBER),
    },
    "people": {
        **dict.fromkeys(("player_games", "method", "feature"), _TEXT),
        **dict.fromkeys(("rho", "low", "high"), _NUMBER),
        **dict.fromkeys(("n_players", "n_seats"), _COUNT),
        **dict.fromkeys(("since", "until"), pl.Date()),
        "label": _TEXT,
        "judge": _TEXT,
    },
    "labels": {"method": _TEXT, "n_players": _COUNT, "rho": _NUMBER, "worth_players": _NUMBER},
    "intervals": {
        **dict.fromkeys(("method", "players"), _TEXT),
        "n_rated": _COUNT,
        **dict.fromkeys(("coverage", "width", "mean_error"), _NUMBER),
    },
    "smurfs": {
        "n_rated": _COUNT,
        **dict.fromkeys(("rate", "weak_flagged", "strong_flagged"), _NUMBER),
    },
    "launch": {
        "method": _TEXT,
        "n_players": _COUNT,
        **dict.fromkeys(("rho", "log_loss", "worth_games"), _NUMBER),
    },
    "partners": {
        "whose": _TEXT,
        **dict.fromkeys(("tier", "n_observations"), _COUNT),
        **dict.fromkeys(("estimate", "margin", "score"), _NUMBER),
    },
    "coverage": {"feature": _TEXT, "share_inside": _NUMBER},
    "estimates": {
        "player_id": _COUNT,
        **dict.fromkeys(("rating", "estimate"), _NUMBER),
        "is_agent": pl.Boolean(),
    },
}

# What results from before a column existed would have held in it.
_ADDED = {
    "unit": "'move'",
    "label": "'stated'",
    "judge": "null::varchar",
    "likeliest_accuracy": "null::double",
    "is_agent": "source in (select source from lake.players where family is not null)",
}

TABLE_NAMES = tuple(_COLUMNS)

# How much is seen in a headline figure, by unit, unless the game says otherwise.
_HEADLINES = {"move": 20, "game": 5}


def headline(game: str, unit: str, amounts: Iterable[int]) -> int:
    """The one of `amounts` that is nearest to the usual."""
    usual = spec_of(game).headline.get(unit, _HEADLINES[unit])
    return min(sorted(set(amounts)), key=lambda amount: abs(amount - usual))


def result_table(name: str, game: str, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The parts as one table. It has all its columns even when there are no parts."""
    schema = pl.Schema({"game": _TEXT, "source": _TEXT, "n_moves": _COUNT})
    schema.update({**_COLUMNS[name], "unit": _TEXT})
    typed = [
        part.with_columns(game=pl.lit(game)).select(list(schema)).cast(schema) for part in parts
    ]
    return pl.concat([pl.DataFrame(schema=schema), *typed])


def save_results(workspace: Workspace, game: str, tables: Mapping[str, pl.DataFrame]) -> None:
    for name, rows in tables.items():
        with replacing(workspace.results / game / f"eval_{name}.parquet") as draft:
            rows.write_parquet(draft)


def drop_results(workspace: Workspace, game: str) -> None:
    for path in (workspace.results / game).glob("eval_*.parquet"):
        path.unlink()


def _select(connection: Connection, name: str, file: Path) -> str:
    rows = f"read_parquet({file_list([file])}, hive_partitioning = false)"
    stored = connection.sql(f"from {rows}").columns
    lacking = [each for each in result_table(name, "", []).columns if each not in stored]
    added = "".join(f", {_ADDED[each]} as {each}" for each in lacking)
    return f"select *{added} from {rows}"


def attach_results(connection: Connection, workspace: Workspace) -> None:
    connection.execute("attach ':memory:' as results")
    for name in _COLUMNS:
        relation = f"results.main.eval_{name}"
        if files := sorted(workspace.results.glob(f"*/eval_{name}.parquet")):
            selects = " union all by name ".join(_select(connection, name, file) for file in files)
            connection.execute(f"create view {relation} as {selects}")
        else:
            create_table(connection, relation, result_table(name, "", []).to_arrow())
