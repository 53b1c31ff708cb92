"""Reading features, and the SQL behind them, out of the marts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection, Node, fetch, has_rows, literal, parsed, quoted

# Columns of a feature model that say which observation a row is, and are never features.
KEYS = ("observation_id", "game", "source", "player_id", "game_id", "seat", "n_moves")

# What the marts work out from the whole lake. For an estimate, the caller supplies it.
UNITS = '"warehouse"."main"."int_units"'
OBSERVATIONS = '"warehouse"."main"."int_observations"'
STEPS = '"warehouse"."main"."int_career_steps"'


@dataclass(frozen=True)
class FeatureSql:
    """Some features and all the SQL behind them. Relations are named as dbt quotes them."""

    columns: dict[str, str]  # each feature's relation
    steps: dict[str, str]  # each relation's compiled SQL, parents first

    def __hash__(self) -> int:
        return hash((*self.columns, *self.steps.values()))

    @classmethod
    def of(cls, marts: Connection, columns: Mapping[str, str]) -> Self:
        models, steps = {row["id"]: row for row in _definitions(marts)}, {}

        def add(model: Mapping[str, Any]) -> None:
            for parent in sorted(models.keys() & json.loads(model["parents"])):
                if models[parent]["relation"] not in steps:
                    add(models[parent])
            if model["sql"]:  # else it is inlined
                steps[model["relation"]] = model["sql"]

        for model in models.values():
            if model["relation"] in columns.values():
                add(model)
        return cls(dict(columns), steps)

    def needed(self) -> dict[str, str]:
        """The steps between what is supplied and the features, parents first."""
        needed, readers = {}, list(self.columns.values())
        for relation, select in reversed(self.steps.items()):
            if relation not in (UNITS, OBSERVATIONS, STEPS) and any(relation in x for x in readers):
                needed[relation] = select
                readers.append(select)
        return dict(reversed(needed.items()))

    def is_current(self, marts: Connection, game: str) -> bool:
        """Whether the marts' SQL is the same, but for layout, comments and other games' cases."""

        def for_game(node: Node) -> Node:
            cases = {_game_tested(x["when_expr"]): x for x in node.get("case_checks", ())}
            if cases and None not in cases:
                return dict(cases[game]["then_expr"] if game in cases else node["else_expr"])
            return {key: each for key, each in node.items() if "query_location" not in key}

        before, now = (
            {name: parsed(marts, text, for_game) or text for name, text in sql.needed().items()}
            for sql in (self, self.of(marts, self.columns))
        )
        return before == now


def _game_tested(test: Node) -> str | None:
    """The name in `game = 'name'`."""
    match test:
        case {
            "type": "COMPARE_EQUAL",
            "left": {"column_names": ["game"]},
            "right": {"literal": {"text": str(name)}},
        }:
            return name
    return None


def _definitions(marts: Connection) -> list[dict[str, Any]]:
    return fetch(marts, "select * from warehouse.model_definitions order by id").to_dicts()


def unit_of(marts: Connection, game: str) -> str:
    """What N counts in the game's observations."""
    units = fetch(marts, "select unit from int_units where game = ?", [game])["unit"]
    return units[0] if len(units) else "move"


def _is_long(columns: Sequence[str]) -> bool:
    """Whether it has a row for each feature, as it must when the data decides what they are."""
    return {"feature", "feature_value"} <= set(columns)


def _names_in(marts: Connection, model: Mapping[str, Any], game: str) -> list[str]:
    relation = model["relation"]
    schema = fetch(marts, f"select * from {relation} limit 0").schema
    long = _is_long(schema.names())
    own = f"{relation} semi join (from observations where game = ?) using (observation_id)"
    key = "observation_id, feature" if long else "observation_id"
    repeats = f"select 1 from {own} group by {key} having count(*) > 1"
    if "observation_id" not in schema or has_rows(marts, repeats, [game]):
        raise PlylakeError(
            f"The model {model['name']} is tagged `features`, so it needs one row per "
            "`observation_id`. Use the macro plylake.means_over_first_moves."
        )
    if long:
        return sorted(fetch(marts, f"select distinct feature from {own}", [game])["feature"])
    if not has_rows(marts, f"select 1 from {own}", [game]):
        return []
    numbers = (name for name, kind in schema.items() if kind.is_numeric() or kind == pl.Boolean)
    return [name for name in numbers if name not in KEYS]


def feature_columns(marts: Connection, game: str) -> dict[str, str]:
    """The game's features in the models tagged `features`, each with its relation."""
    columns: dict[str, str] = {}
    for model in _definitions(marts):
        if not (model["is_features"] and (relation := model["relation"])):
            continue
        for name in _names_in(marts, model, game):
            if name in columns:
                raise PlylakeError(
                    f"The feature {name} is in both {columns[name]} and {relation}. Rename one."
                )
            columns[name] = relation
    return columns


def wide_query(marts: Connection, relation: str, names: Sequence[str]) -> str:
    """For `observation_id`, and the features as `value_0` and so on."""
    if _is_long(marts.sql(f"from {relation}").columns):
        values = [f"max(feature_value) filter (feature = {literal(name)})" for name in names]
        rest = f"where feature in ({', '.join(map(literal, names))}) group by observation_id"
    else:
        values, rest = [quoted(name) for name in names], ""
    casts = ", ".join(f"({value})::float as value_{place}" for place, value in enumerate(values))
    return f"select observation_id, {casts} from {relation} {rest}"


def with_features(
    marts: Connection, columns: Mapping[str, str], observations: pl.DataFrame
) -> pl.DataFrame:
    """Add the features as one struct column, where a user's names can clash with nothing."""
    rows = observations.select("observation_id")
    for relation in dict.fromkeys(columns.values()):
        names = [name for name, home in columns.items() if home == relation]
        found = fetch(marts, wide_query(marts, relation, names))
        found.columns = ["observation_id", *names]
        rows = rows.join(found, "observation_id", "left", maintain_order="left")
    return observations.with_columns(features=rows.select(list(columns)).to_struct())
