"""A model's SQL runs on rows in memory just as it is written."""

import polars as pl
import pytest
from helpers import random_othello, transcript

from plylake import api
from plylake.skill.finding import load_model, shipped_model
from plylake.support.errors import PlylakeError
from plylake.warehouse import memory, shortcuts
from plylake.warehouse.features import OBSERVATIONS, FeatureSql

OWN = '"warehouse"."main"."own"'
GAMES = '"lake"."main"."games"'


@pytest.fixture(params=[memory.MOST_ROWS_FOR_A_PLAN, 0], ids=["few rows", "many rows"])
def value_of(request, monkeypatch):
    monkeypatch.setattr(memory, "MOST_ROWS_FOR_A_PLAN", request.param)
    tags = pl.Series([{"mode": "blitz"}], dtype=pl.Map(pl.String, pl.String))
    rows = {"games": pl.DataFrame({"game_id": [7], "n_moves": [40], "tags": tags})}
    starts = pl.DataFrame({"player_id": [1], "game_id": [7], "seat": [0], "n_moves": [1]})

    def value_of(expression):
        select = f"select observation_id, {expression}\n as x from {OBSERVATIONS}, {GAMES} -- {OWN}"
        sql = FeatureSql({"x": OWN}, {OWN: select})
        return memory.first_features(sql, "darts", rows, "game", starts, starts)[0]["x"]

    return value_of


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (f"length('{GAMES}')", 21),
        (f"{GAMES}.game_id", 7),
        ("games.tags['mode'] = 'blitz'", 1),
        ("games.n_moves", None),  # known only once the game is over
        ("(select darts from (pivot (select game from lake.games) on game using count(*)))", 1),
    ],
)
def test_an_expression_has_its_value(value_of, expression, value):
    assert value_of(expression) == value


def test_a_models_sql_cannot_read_a_file(value_of, tmp_path):
    (file := tmp_path / "private.txt").write_text("secret")
    with pytest.raises(PlylakeError, match="disabled"):
        value_of(f"(select size from read_text('{file}'))")


def test_the_shortcuts_fit_a_shipped_model_and_change_no_feature(lake, monkeypatch):
    def features():
        return [
            each.features for each in api.estimate("othello", games, judge="fast", home=lake.home)
        ]

    sql = load_model(shipped_model("othello")).sql
    steps = sql.needed()
    assert all(shortcuts.means_in(steps[relation]) for relation in sql.columns.values())
    assert sum(shortcuts.for_one_judge(name, x) != x for name, x in steps.items()) == 3
    games = lake.write("games.txt", "\n".join(transcript(x)[:50] for x in random_othello(3)))
    by_shortcuts = features()
    monkeypatch.setattr(memory, "MOST_ROWS_FOR_A_PLAN", 0)
    assert features() == by_shortcuts


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("avg(", "max("),
        ("n_moves)) as step", "n_moves, 2)) as step"),
        ("group by", "where 0 group by"),
    ],
)
def test_sql_that_is_only_like_the_macros_gets_no_shortcut(old, new):
    sql = load_model(shipped_model("othello")).sql
    select = sql.steps[sql.columns["mean_loss"]]
    assert shortcuts.means_in(f"-- A remark\n{select}")
    assert shortcuts.means_in(select.replace(old, new, 1)) is None
