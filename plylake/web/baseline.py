"""The report's sections on the free baseline, from the marts of the same names."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from plylake.web.charts import COLOURS, WIDTH, chart_of, to_svg
from plylake.web.page import Section
from plylake.web.summaries import Summary

AXES = {"speed_rho": "speed", "efficiency_rho": "efficiency", "combined_rho": "both"}
COHORTS_SHOWN = 12
CELL = 42


def _largest(cohorts: pl.DataFrame) -> list[str]:
    """Sources take turns, so that one with many time controls cannot crowd out the others."""
    by_size = cohorts.sort("n_players", "cohort", descending=[True, False])
    turns = by_size.sort(pl.int_range(pl.len()).over("game", "source"), maintain_order=True)
    return sorted(turns["cohort"][:COHORTS_SHOWN])


def _scores_table(scores: pl.DataFrame) -> Summary:
    return Summary(
        "Spearman's ρ with the label. “Both” adds the two ranks.",
        ["cohort", "players", *AXES.values()],
        [
            [cohort, f"{players:,}", *("n/a" if rho is None else f"{rho:z.3f}" for rho in rhos)]
            for cohort, players, *rhos in scores.sort("cohort")
            .select("cohort", "n_players", *AXES)
            .iter_rows()
        ],
    )


def _players_table(curve: pl.DataFrame) -> Summary:
    budgets = sorted(set(curve["n_games"]))
    counts = {(row["cohort"], row["n_games"]): f"{row['n_players']:,}" for row in curve.to_dicts()}
    return Summary(
        "The players at each point.",
        ["games seen", *map(str, budgets)],
        [
            [cohort, *(counts.get((cohort, games), "") for games in budgets)]
            for cohort in sorted(set(curve["cohort"]))
        ],
    )


def _heat_map(matrix: pl.DataFrame) -> str:
    cells = chart_of(matrix.select("fitted_on", "scored_on", "rho").drop_nulls()).encode(
        x=alt.X("scored_on:N", title="Scored on", axis=alt.Axis(labelAngle=-40, labelLimit=220)),
        y=alt.Y("fitted_on:N", title="Fitted on", axis=alt.Axis(labelLimit=220)),
    )
    shades = alt.Scale(domain=[-1, 0, 1], range=[COLOURS[1], "#fff", COLOURS[0]], interpolate="rgb")
    fills = cells.mark_rect(stroke="#fff").encode(
        color=alt.Color("rho:Q", scale=shades, legend=None)
    )
    labels = cells.mark_text(fontSize=12).encode(
        text=alt.Text("rho:Q", format=".2f"),
        color=alt.condition(alt.datum.rho > 0.75, alt.value("#fff"), alt.value("#1c1c1c")),
    )
    return to_svg((fills + labels).properties(width=alt.Step(CELL), height=alt.Step(CELL * 0.7)))


def _curves(curve: pl.DataFrame) -> str:
    rows = curve.rename(AXES).unpivot(
        list(AXES.values()), index=["cohort", "n_games"], variable_name="axis", value_name="rho"
    )
    budgets = sorted(set(curve["n_games"]))
    columns = min(3, curve["cohort"].n_unique())
    chart = (
        chart_of(rows)
        .mark_line(point=True, strokeWidth=1.5)
        .encode(
            x=alt.X(
                "n_games:Q",
                title="Games seen",
                scale=alt.Scale(type="log", domain=[budgets[0], budgets[-1]], nice=False),
                axis=alt.Axis(values=budgets),
            ),
            y=alt.Y("rho:Q", title="Spearman's ρ"),
            color=alt.Color(
                "axis:N", title=None, scale=alt.Scale(domain=list(AXES.values()), range=COLOURS)
            ),
        )
        .properties(width=WIDTH // columns - 20, height=200)
        .facet(
            alt.Facet("cohort:N", title=None, header=alt.Header(labelFontSize=12)), columns=columns
        )
    )
    return to_svg(chart)


def sections(scores: pl.DataFrame, matrix: pl.DataFrame, curve: pl.DataFrame) -> Iterator[Section]:
    """Each section that there is enough data for."""
    if scores.is_empty():
        return
    yield Section(
        "Speed and efficiency",
        "How well two plain numbers rank players, with no model: how fast they act, and how much "
        "each action achieves. Cohorts differ in their labels and in how much of each player they "
        "hold, so compare along a row.",
        tables=[_scores_table(scores)],
    )
    if len(shown := _largest(scores)) > 1:
        rest = " The mart baseline_matrix has the smaller cohorts too."
        yield Section(
            "Fitted on one cohort, scored on another",
            "Spearman's ρ after fitting the two axes' weights by least squares on ranks. Each "
            "player is scored by a fit that leaves them out, so the diagonal is held out too."
            + (rest if len(shown) < len(scores) else ""),
            _heat_map(
                matrix.filter(pl.col("fitted_on").is_in(shown), pl.col("scored_on").is_in(shown))
            ),
        )
    if len(lines := curve.filter(pl.len().over("cohort") > 1)):
        shown = _largest(lines.filter(n_games=pl.col("n_games").min().over("cohort")))
        lines = lines.filter(pl.col("cohort").is_in(shown))
        yield Section(
            "By games seen",
            "The same axes from each player's first games. A point has only the players with that "
            "many games, so later points are of fewer and more active players.",
            _curves(lines),
            [_players_table(lines)],
        )
