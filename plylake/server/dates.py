"""When a game was played, to no more precision than its record has."""

import polars as pl

_CHARACTERS = {"year": 4, "month": 7, "day": 10, "second": 16}  # by the tag `date_precision`


def played_on(games: pl.DataFrame) -> pl.Series:
    """From `played_at` and `tags`. A record that gives only midnight is taken to give a day."""
    text = pl.col("played_at").dt.to_string("%Y-%m-%d %H:%M")
    stated = pl.col("tags").map.get("date_precision").replace_strict(_CHARACTERS, default=None)
    shown = pl.coalesce(text.str.head(stated), text.str.strip_suffix(" 00:00"))
    return games.select(played=shown).to_series()
