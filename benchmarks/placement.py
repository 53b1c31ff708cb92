"""How often `place`'s 90% intervals hold the ratings of WTHOR players whom no model has seen.

    python benchmarks/placement.py CORPORA HOME            # 2017-2023
    python benchmarks/placement.py CORPORA HOME --tuning   # 2012-2016, in another HOME

The players are in five folds. Each fold is placed from its first games, results included, by models
that were fitted without it. A player's rating is the listed one at the last game read.
"""

import logging
import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl

from plylake import api
from plylake.skill.careers import careers_in
from plylake.skill.estimator import estimate_tables
from plylake.skill.finding import find_model
from plylake.skill.marts import GameMarts, game_marts
from plylake.skill.model import SkillModel
from plylake.skill.observations import people_folds, people_in
from plylake.skill.placement import USUAL_RATE, placement_of, rows_of
from plylake.skill.running.scale import Scale
from plylake.skill.training import fit_on_people, fit_to_moments, fit_to_ratings
from plylake.warehouse.catalog import fetch
from plylake.warehouse.workspace import Workspace

GAME, SOURCE, GAMES_READ, FEW = "othello", "wthor", (1, 5, 20), 50
RATINGS = """
    select player_id::text as player, rating as listed,
        row_number() over (partition by player_id order by played_at, source_order) as games
    from seat_ratings where source = 'wthor' and not is_agent
"""


def models(
    marts: GameMarts, agents: SkillModel, people: pl.DataFrame
) -> Iterator[tuple[str, SkillModel]]:
    yield "calibrate", fit_to_ratings(marts, agents, people)
    few = pl.col("player").is_in(people["player"].unique().sort().sample(FEW, seed=0).implode())
    yield f"calibrate, on {FEW} people", fit_to_ratings(marts, agents, people.filter(few))
    ratings = people.unique("player", keep="first")["rating"].to_numpy()
    moments = ratings.mean(), ratings.std()
    yield "calibrate --mean --spread", fit_to_moments(agents, people, *moments)
    yield "the same, with no people", fit_to_moments(agents, None, *moments)
    yield "train --people", fit_on_people(marts, SOURCE, people)


def main(corpora: str, home: str, *flags: str) -> None:
    logging.disable(logging.WARNING)
    first, last = (2012, 2016) if "--tuning" in flags else (2017, 2023)
    years = {"since": date(first, 1, 1), "until": date(last, 12, 31)}
    api.ingest(SOURCE, Path(corpora) / "othello/wthor", home=home, **years)
    api.ingest("wof", Path(corpora) / "othello/wof", home=home)
    api.build(home=home)
    agents, placed = find_model(workspace := Workspace.open(home), GAME, zero_shot=True), []
    with careers_in(workspace, agents, SOURCE) as careers:
        tables = careers.tables(careers.windows(10**9))
    with game_marts(workspace, GAME) as marts:
        people = people_in(marts, SOURCE, features=agents.about.columns)
        for _, is_held in people_folds(people):
            held = set(map(str, people["player_id"].filter(is_held)))
            for name, model in models(marts, agents, people.filter(~is_held)):
                for games in GAMES_READ:
                    estimates = estimate_tables(workspace, model, tables, SOURCE, (None, games))
                    unexplained = replace(estimates, moves=pl.DataFrame())
                    rows = rows_of(workspace, unexplained, results=True, smurf_rate=USUAL_RATE)
                    placed += [
                        (name, x.player, x.games, x.rating, x.low, x.high)
                        for x in (placement_of(row, Scale.of(model), USUAL_RATE) for row in rows)
                        if x.player in held and x.games == games
                    ]
        listed = fetch(marts.connection, RATINGS).drop_nulls()
    rows = pl.DataFrame(placed, ["model", "player", "games", "rating", "low", "high"], orient="row")
    rows = rows.join(listed, ["player", "games"], maintain_order="left")
    with pl.Config(tbl_rows=-1, float_precision=3, fmt_str_lengths=40):
        print(
            rows.group_by("model", "games", maintain_order=True).agg(
                players=pl.len(),
                inside=pl.col("listed").is_between("low", "high").mean(),
                width=(pl.col("high") - pl.col("low")).mean(),
                error=(pl.col("listed") - pl.col("rating")).abs().mean(),
            )
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
