"""What each part of a reading adds, for a model trained on a ladder and scored on people.

    python benchmarks/ablation.py HOME GAME SOURCE N...

The workspace must be built, with the ladder and only people who may be used for tuning.
"""

import sys

import polars as pl

from plylake.skill import boosting, on_people
from plylake.skill.observations import agent_observations
from plylake.skill.people import people_observations, with_moves
from plylake.skill.regression import inputs_of
from plylake.skill.scoring.ranking import Draws, filled
from plylake.support.parallel import ordered_map
from plylake.warehouse.features import feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Workspace
from plylake.workflows.train import usual_columns


def only(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    return rows.with_columns(features=rows["features"].struct.unnest()[names].to_struct())


def main(home: str, game: str, source: str, *budgets: str) -> None:
    with read_all(Workspace.open(home)) as marts:
        columns = feature_columns(marts, game)
        agents = agent_observations(marts, game, "ladder", columns)
        people = people_observations(marts, game, source, columns)
        people = people.filter(pl.col("n_moves").is_in(list(map(int, budgets))))
        people, moves = with_moves(marts, game, source, people)
    used = pl.Series([each.name for each in agents["features"].struct.unnest() if each.count()])
    varying, used = used, used.filter(used.is_in(list(usual_columns(game, columns))))
    general = [name for name in used if columns[name] == columns["mean_loss"]]
    variants = {
        "as shipped": (agents, used),
        "every feature": (agents, varying),
        "no likelihoods": (agents, used.filter(~used.str.contains("likelihood"))),
        "none of the game's own features": (agents, general),
        **{
            f"only the {family} family": (agents.filter(family=family), used)
            for family in agents["family"].unique().sort()
        },
        "a sixth of the agents, mixed": (agents.filter(pl.col("player") % 6 == 0), used),
    }

    def zero_shot(variant: tuple[pl.DataFrame, list[str]]) -> object:
        rows, names = variant[0], list(variant[1])
        model = boosting.fit_rating(inputs_of(only(rows, names)), rows["rating"].to_numpy())
        return boosting.predict(model, inputs_of(only(people, names)))

    estimates = dict(zip(variants, ordered_map(zero_shot, variants.values()), strict=True))
    estimates["mean loss alone"] = -filled(people["features"].struct["mean_loss"].to_numpy())
    estimates["on people"] = on_people.trained_on_people(people, None)
    estimates["on people, with popularity"] = on_people.trained_on_people(people, moves)
    print(f"{people['player'].n_unique()} players; ρ at {', '.join(budgets)} moves")
    for name, values in estimates.items():
        parts = people.with_columns(estimate=values).sort("n_moves", maintain_order=True)
        scores = (
            Draws(rows["player"].to_numpy(), rows["rating"].to_numpy()).rho(
                rows["estimate"].to_numpy()
            )
            for rows in parts.partition_by("n_moves")
        )
        print(f"{name:35}", *(f"{rho:.3f}" for rho in scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
