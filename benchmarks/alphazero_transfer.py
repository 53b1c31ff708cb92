"""Whether a model ranks people better for having seen the AlphaZero family.

    python benchmarks/alphazero_transfer.py HOME

The workspace must be built, with Othello's `ladder` and its family, WTHOR and the rating lists.
"""

import sys

import polars as pl

from plylake.agents.alphazero.family import FAMILY
from plylake.skill import boosting
from plylake.skill.marts import game_marts
from plylake.skill.observations import agents_in, people_in
from plylake.skill.regression import inputs_of
from plylake.skill.scoring.people import scored_period
from plylake.skill.scoring.ranking import Draws, with_interval
from plylake.skill.training import usual_features
from plylake.support.parallel import ordered_map
from plylake.warehouse.workspace import Workspace

HORIZONS = (5, 20, 60)


def main(home: str) -> None:
    with game_marts(Workspace.open(home), "othello") as marts:
        features = usual_features(marts)
        agents = marts.with_features(agents_in(marts, "ladder"), features)
        people = people_in(marts, "wthor", scored_period(marts, "wthor"), features)
    people = people.filter(pl.col("n_moves").is_in(HORIZONS), pl.col("n_whole_games").is_null())
    is_own = pl.col("family") == FAMILY
    ladders = {"without": agents.filter(~is_own), "with": agents, "alone": agents.filter(is_own)}
    models = list(
        ordered_map(
            lambda rows: boosting.fit_rating(inputs_of(rows), rows["rating"].to_numpy()),
            ladders.values(),
        )
    )
    for rows in people.sort("n_moves", maintain_order=True).partition_by("n_moves"):
        draws = Draws(rows)
        scores = [draws.bootstrap(model.predict(inputs_of(rows))) for model in models]
        print(f"{rows['n_moves'][0]} moves, {rows['player'].n_unique()} players")
        for name, each in zip([*ladders, "gain"], [*scores, scores[1] - scores[0]], strict=True):
            print("  {:8} {rho:.3f} ({low:.3f} to {high:.3f})".format(name, **with_interval(each)))


if __name__ == "__main__":
    main(*sys.argv[1:])
