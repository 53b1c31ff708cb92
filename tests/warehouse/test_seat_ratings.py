"""Which list rates a seat. The model's SQL runs on a few rows, without dbt."""

import duckdb
import jinja2
from helpers import ROOT

TABLES = """
    create table stg_games as
        select 'g' as game, 1 as game_id, timestamp '2024-06-01' as played_at, 0 as source_order;
    create table stg_seats as
        select 'g' as game, 'club' as source, 1 as game_id, n as seat, n as player_id,
            false as is_agent, null::double as rating
        from range(5) as players(n);
    create table tiers (game text, source text, player_id bigint, tier int, rating double,
        rating_method text, rating_as_of timestamp);
    create table stg_ratings (player_id bigint, as_of timestamp, rating double,
        game text default 'g', source text default 'list', method text default 'stated');
"""


def rated(*lists):
    """Each list is its day, the rating that it gives, and its players."""
    model = jinja2.Template((ROOT / "dbt" / "models" / "marts" / "seat_ratings.sql").read_text())
    with duckdb.connect() as connection:
        connection.execute(TABLES).executemany(
            "insert into stg_ratings (player_id, as_of, rating) values (?, ?, ?)",
            [(player, day, rating) for day, rating, players in lists for player in players],
        )
        select = model.render(config=lambda **_: "", ref=str, var=lambda _: 2500)
        return [
            x for (x,) in connection.sql(f"select rating from ({select}) order by seat").fetchall()
        ]


def test_a_player_whom_the_nearest_whole_list_lacks_is_unrated():
    lists = ("2020-01-01", 1000, range(5)), ("2024-01-01", 1500, range(4))
    assert rated(*lists) == [1500, 1500, 1500, 1500, None]


def test_a_supplement_leaves_the_others_their_ratings():
    lists = ("2024-01-01", 1500, range(5)), ("2024-05-30", 1600, [1])
    assert rated(*lists) == [1500, 1600, 1500, 1500, 1500]


def test_ratings_that_each_have_their_own_date_all_count():
    lists = [(f"2024-0{1 + n}-01", 1000 + n, [n]) for n in range(5)]
    assert rated(*lists, ("2021-01-01", 900, [0])) == [1000, 1001, 1002, 1003, 1004]
