"""What each part of a reading adds, for a model trained on a ladder and scored on people.

    python benchmarks/ablation.py HOME GAME SOURCE N...

The workspace must be built, with the ladder and only people who may be used for tuning.
"""

import sys

import polars as pl

from plylake.skill import boosting
from plylake.skill.marts import game_marts
from plylake.skill.observations import agents_in, people_in
from plylake.skill.regression import inputs_of, only_features
from plylake.skill.scoring import on_people
from plylake.skill.scoring.ranking import Draws, filled
from plylake.skill.training import usual_features
from plylake.support.parallel import ordered_map
from plylake.warehouse.workspace import Workspace


def main(home: str, game: str, source: str, *horizons: str) -> None:
    with game_marts(Workspace.open(home), game) as marts:
        columns, usual = marts.columns, usual_features(marts)
        agents = marts.with_features(agents_in(marts, "ladder"), None)
        people = people_in(marts, source)
        people = people.filter(pl.col("n_moves").is_in(list(map(int, horizons))))
    used = pl.Series([each.name for each in agents["features"].struct.unnest() if each.count()])
    varying, used = used, used.filter(used.is_in(usual))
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
        model = boosting.fit_rating(
            inputs_of(only_features(rows, names)), rows["rating"].to_numpy()
        )
        return model.predict(inputs_of(only_features(people, names)))

    estimates = dict(zip(variants, ordered_map(zero_shot, variants.values()), strict=True))
    estimates["mean loss alone"] = -filled(people["features"].struct["mean_loss"].to_numpy())
    estimates["on people"] = on_people.trained_on_people(people)
    print(f"{people['player'].n_unique()} players; ρ at {', '.join(horizons)} moves")
    for name, values in estimates.items():
        parts = people.with_columns(estimate=values).sort("n_moves", maintain_order=True)
        scores = (
            Draws(rows).rho(rows["estimate"].to_numpy()) for rows in parts.partition_by("n_moves")
        )
        print(f"{name:35}", *(f"{rho:.3f}" for rho in scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
