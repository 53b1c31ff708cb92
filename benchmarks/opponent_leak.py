"""Whose rating the shipped chess model follows, on games of another year and time control.

    python benchmarks/opponent_leak.py CORPORA/chess/kaggle_games.csv.gz

Each seat is estimated by itself from 10 moves, with no engine. One seat of each player is scored.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

from plylake import api
from plylake.cli import output

MOVES, FAR = 10, 200
MAPPING = "game: chess\nid: id\nmoves: moves\nseats: [{player: white}, {player: black}]\n"


def main(file: str) -> None:
    games = pl.read_csv(file, infer_schema=False).unique("id", keep="first", maintain_order=True)
    games = games.with_columns(
        pl.format("{}-{}", "id", pl.lit(x)).alias(x) for x in ("white", "black")
    )
    seats = pl.concat(
        games.select(
            player=pl.col(own).str.to_lowercase(),
            person=f"{own}_id",
            own=pl.col(f"{own}_rating").cast(int),
            other=pl.col(f"{other}_rating").cast(int),
        )
        for own, other in (("white", "black"), ("black", "white"))
    )
    with tempfile.TemporaryDirectory() as name:
        (mapping := Path(name) / "games.yml").write_text(MAPPING)
        games["id", "moves", "white", "black"].write_csv(path := Path(name) / "games.csv")
        found = api.estimate("chess", path, moves=MOVES, mapping=mapping, judge="stated", home=name)
    rows = [(x.player.lower(), x.rating) for x in found if x.moves == MOVES]
    seats = seats.join(pl.DataFrame(rows, ["player", "estimate"], orient="row"), "player")
    # Exactly 1500 is a new account's rating.
    seats = seats.filter(pl.col("own") != 1500, pl.col("other") != 1500).sort("player")
    rhos = [pl.corr("estimate", x, method="spearman").round(3).alias(x) for x in ("own", "other")]
    output.frame(
        pl.concat(
            seats.filter((pl.col("own") - pl.col("other")).abs() >= gap)
            .unique("person", keep="first")
            .select(pl.lit(gap).alias("gap"), pl.len().alias("players"), *rhos)
            for gap in (0, FAR)
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
