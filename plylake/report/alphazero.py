"""The AlphaZero family's strength and openings, for the terminal and the report."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from plylake.report.figures import HEIGHT, Axes, as_svg, band, legend, level, line, panels, shades
from plylake.report.page import Section
from plylake.report.summaries import Summary


def strength(agents: pl.DataFrame) -> Summary:
    stages = agents.sort("checkpoint", "simulations").partition_by("checkpoint")
    return Summary(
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


def openings(shares: pl.DataFrame) -> Summary:
    players = shares.partition_by("player")
    return Summary(
        f"The share of games that are on a main line of {shares['source'][0]!r}: in a position "
        "that 1% or more of its games go through. Each agent plays itself.",
        ["player", *(f"{plies} plies" for plies in players[0]["plies"])],
        [[own["player"][0], *(f"{share:.0%}" for share in own["share"])] for own in players],
    )


@as_svg
def _chart(agents: pl.DataFrame, best_other: float) -> Axes:
    [axes] = panels(height=HEIGHT + 60)
    rows = agents.with_columns(minutes=pl.col("training_seconds") / 60)
    budgets = rows.sort("simulations").partition_by("simulations")
    for own, colour in zip(budgets, shades(len(budgets)), strict=True):
        line(axes, own, "minutes", "rating", colour, label=f"{own['simulations'][0]:.0f}")
        band(axes, own, "minutes", colour)
    level(axes, best_other, "best of the rest", "left")
    axes.set_xlim(left=0)
    axes.set_xscale("function", functions=(np.sqrt, np.square))
    axes.set(xlabel="Minutes of training", ylabel="Elo")
    return legend([axes], "Simulations")


def sections(
    name: str, agents: pl.DataFrame, best_other: float, shares: pl.DataFrame | None
) -> Iterator[Section]:
    yield Section(
        f"AlphaZero's strength in “{name}”",
        "Each checkpoint plays at several budgets, in the same league as the other agents. Where "
        "the game has a solver, a larger budget also turns to it sooner.",
        _chart(agents, best_other),
        [strength(agents)],
    )
    if shares is not None:
        yield Section(
            f"AlphaZero's openings in “{name}”",
            "The networks have seen no game by people.",
            tables=[openings(shares)],
        )
