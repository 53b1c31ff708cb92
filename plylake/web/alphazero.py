"""The AlphaZero family's strength and openings, for the terminal and the report."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from plylake.web.charts import HEIGHT, PLAIN, WIDTH, chart_of, to_svg
from plylake.web.page import Section
from plylake.web.summaries import Summary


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


def _chart(agents: pl.DataFrame, best_other: float) -> str:
    rows = agents.select(
        "rating", "low", "high", "simulations", minutes=pl.col("training_seconds") / 60
    )
    elo = alt.Y("rating:Q", title="Elo", scale=alt.Scale(zero=False), axis=alt.Axis(format=PLAIN))
    base = chart_of(rows).encode(
        x=alt.X("minutes:Q", title="Minutes of training", scale=alt.Scale(type="sqrt")),
        color=alt.Color(
            "simulations:O",
            title="Simulations",
            scale=alt.Scale(scheme="viridis"),
            legend=alt.Legend(symbolOpacity=1),
        ),
    )
    bands = base.mark_area(opacity=0.12).encode(y=alt.Y("low:Q", title="Elo"), y2="high:Q")
    other = chart_of(pl.DataFrame({"rating": [best_other]})).encode(y=elo)
    label = other.mark_text(text="best of the rest", align="left", x=6, dy=-8, color="#666")
    chart = base.mark_line(point=True).encode(y=elo) + bands
    chart += other.mark_rule(strokeDash=[4, 4], color="#666") + label
    return to_svg(chart.properties(width=WIDTH, height=HEIGHT + 60))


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
