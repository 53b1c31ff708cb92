"""The AlphaZero family's strength and openings, for the terminal and the report."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from plylake.report import charts
from plylake.report.charts import Axes, as_svg
from plylake.report.page import Chart, Section, Table


def strength(agents: pl.DataFrame) -> Table:
    stages = agents.sort("checkpoint", "simulations").partition_by("checkpoint")
    return Table(
        "Elo by training and by simulations for each move, with 90% intervals.",
        ["checkpoint", "games", "minutes", *(f"{n:.0f} sims" for n in stages[0]["simulations"])],
        [
            [
                f"{stage['checkpoint'][0]:.0f}",
                f"{stage['training_games'][0]:,.0f}",
                f"{stage['training_seconds'][0] / 60:.1f}",
                *(f"{x:.0f} ±{high - x:.0f}" for x, high in stage["rating", "high"].rows()),
            ]
            for stage in stages
        ],
    )


def openings(shares: pl.DataFrame) -> Table:
    return Table.pivot(
        f"The share of games that are on a main line of {shares['source'][0]!r}: in a position "
        "that 1% or more of its games go through. Each agent plays itself.",
        "player",
        ((x["player"], f"{x['plies']} plies", f"{x['share']:.0%}") for x in shares.to_dicts()),
    )


@as_svg
def _chart(agents: pl.DataFrame, best_other: float) -> list[Axes]:
    [axes] = charts.panels()
    rows = agents.with_columns(minutes=pl.col("training_seconds") / 60)
    searches = rows.sort("simulations").partition_by("simulations")
    for own, colour in zip(searches, charts.shades(len(searches)), strict=True):
        charts.line(axes, own, "minutes", "rating", colour, label=f"{own['simulations'][0]:.0f}")
        charts.band(axes, own, "minutes", colour)
    charts.level(axes, best_other, "best of the rest", "left")
    axes.set_xlim(left=0)
    axes.set_xscale("function", functions=(np.sqrt, np.square))
    last = axes.get_xlim()[1]  # evenly spaced on this scale, or the later labels collide
    marks = [float(f"{last * share**2:.1g}") for share in (0, 0.2, 0.45, 0.75)]
    axes.set_xticks(marks, [f"{mark:g}" for mark in marks])
    axes.set(xlabel="Minutes of training", ylabel="Rating (Elo)")
    return charts.legend([axes], "Simulations for each move")


def sections(
    name: str, agents: pl.DataFrame, best_other: float, shares: pl.DataFrame | None
) -> Iterator[Section]:
    ratings = agents.filter(simulations=agents["simulations"].max()).sort("checkpoint")["rating"]
    conclusion = (
        f"With the largest search, training takes it from {ratings[0]:.0f} to {ratings[-1]:.0f} "
        f"Elo. The best of the other agents has {best_other:.0f}."
    )
    yield Section(
        f"AlphaZero's strength in “{name}”",
        "Each checkpoint plays with several numbers of simulations, in the same league as the "
        "other agents. Where the game has a solver, a larger search also turns to it sooner.",
        Chart(conclusion, _chart(agents, best_other)),
        [strength(agents)],
    )
    if shares is not None:
        text = "The networks have seen no game by people."
        yield Section(f"AlphaZero's openings in “{name}”", text, tables=[openings(shares)])
